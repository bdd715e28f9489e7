//! The renderer of bitray, and the traits that its backends implement.
//!
//! A [`Device`] wraps a [`backend`] and keeps its library of scenes and assets. A [`Renderer`] holds one
//! batch of cameras and overlays on it. Users reach all this through the `bitray` crate.

pub mod backend;
mod device;
mod error;
mod frame;
pub mod host;
mod input;
mod library;
mod packed;
mod ray_table;
mod renderer;
mod sensor;
mod variation;

pub use backend::DeviceInfo;
pub use bitray_core::kernel::probe_direction;
pub use bitray_core::{Lines, RollingShutter, Settings};
pub use device::Device;
pub use error::Error;
pub use frame::Frame;
pub use input::{DeviceArray, Input, Motion};
pub use library::{AssetHandle, Flatten, LibraryUsage, RaysHandle, SceneHandle};
pub use packed::PackedScene;
pub use ray_table::RayTable;
pub use renderer::{
    All, Ball, Checkpoint, DeviceHits, FreeSpace, Parts, Placement, Plan, Progress, Ray, RayBatch, RayHit,
    RayWorlds, Renderer, Rotations, Selection, Target,
};
pub use sensor::{Focus, Lens, Noise};
pub use variation::{Atmosphere, LightChange, Look, Subject};
