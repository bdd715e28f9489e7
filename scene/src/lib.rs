//! Scenes, assets and their loaders for bitray.
//!
//! Everything here is plain owned data in the FLU frame (+X forward, +Y left, +Z up), in metres.
//! Meshes, materials and images sit behind [`Arc`](std::sync::Arc), so repeating one costs nothing.
#![forbid(unsafe_code)]

mod asset;
mod background;
mod bounds;
mod builtin;
mod decal;
mod deformation;
mod error;
mod load;
mod material;
mod merge;
mod mesh;
mod outline;
mod phong;
mod primitives;
#[cfg(feature = "robots")]
mod robot;
mod scene;
pub mod srgb;
mod texture;
mod validate;

pub use asset::{Asset, Part};
pub use background::{Background, Panorama};
pub use bitray_core::records::{AlphaMode, Joint, Light, LightKind, PhongLight, Shape};
pub use builtin::{House, house, quadrotor, robot_arm};
pub use deformation::{Deformation, MorphTarget, Posture, Rig, Shell};
pub use error::SceneError;
pub use load::{Animation, Clip, Loader, Report, Source, animation_from_bytes, load_animation};
#[cfg(feature = "robots")]
pub use load::{RobotGeometry, RobotOptions, load_robot, load_robot_with};
pub use load::{
    asset_from_bytes, has_address_space, load_asset, load_scene, read_regular_file, scene_from_bytes,
};
pub use material::Material;
pub use mesh::Mesh;
pub use outline::{InstanceOutline, Outline};
pub use phong::{Fog, Haze, PhongMaterial, PhongScene};
#[cfg(feature = "robots")]
pub use robot::{Coupling, Robot, RobotJoint};
pub use scene::{Instance, Scene, Viewpoint};
pub use texture::{Image, Texture, Wrap};
