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
mod renderer;
mod settings;

pub use backend::DeviceInfo;
pub use device::Device;
pub use error::Error;
pub use frame::Frame;
pub use input::{DeviceArray, Input, Motion};
pub use library::{AssetHandle, Flatten, LibraryUsage, SceneHandle};
pub use renderer::{All, FreeSpace, Placement, Ray, RayHit, Renderer, Target, probe_direction};
pub use settings::Settings;
