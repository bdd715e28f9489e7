//! A device's library: every distinct scene, asset, mesh, tree, material and image, packed and stored once.
//!
//! Blocks are found by a hash of their content, and are freed with the last handle that needs them.

mod asset;
mod capture;
pub(crate) mod deformer;
mod environment;
mod extensions;
mod image;
mod light_tables;
pub(crate) mod lights;
mod material;
mod mesh;
pub(crate) mod packing;
pub(crate) mod palette;
mod phong;
mod rays;
mod reinsertion;
mod scene;
mod store;
mod tree;
mod visuals;

pub use asset::AssetHandle;
pub(crate) use material::features as material_features;
pub use rays::RaysHandle;
pub use scene::{Flatten, SceneHandle};
pub use store::LibraryUsage;
pub(crate) use store::{Block, Hasher, Key, Store};
