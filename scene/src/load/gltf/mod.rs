//! glTF 2.0.
//!
//! `gltf-json` gives the JSON its types. Its validator, and the readers of the `gltf` crate, panic on some broken
//! files and refuse compressed ones, so every index and byte range is checked here, where it is used.

mod accessor;
mod animation;
mod asset;
mod clips;
mod curve;
mod deform;
mod document;
#[cfg(feature = "draco")]
mod draco;
mod extensions;
mod frame;
mod geometry;
mod instances;
mod layers;
mod materials;
#[cfg(feature = "meshopt")]
mod meshopt;
mod node_poses;
mod nodes;
mod parse;
mod primitive;
mod rig;
mod scene;
mod specular;
mod textures;

pub(super) use animation::animation;
pub use animation::{Animation, Clip};
pub(super) use asset::asset;
#[cfg(feature = "robots")]
pub(super) use materials::default_material;
pub(super) use scene::scene;
