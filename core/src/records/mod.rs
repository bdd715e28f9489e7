//! From what users describe to the records of [`layout`](crate::layout), in memory that the caller owns.

mod frame;
mod light;
mod material;
mod mesh;
mod part;
pub(crate) mod ranges;
mod shape;
mod words;

pub use light::{Light, LightKind, PhongLight, light_records};
pub use material::{AlphaMode, Factors};
pub use mesh::MeshData;
pub use part::Joint;
pub use ranges::{MAX_EXPONENT, MAX_IMAGE_SIDE, MAX_NORMAL_SCALE, MAX_RADIANCE, MAX_VERTEX_COLOR};
pub use shape::Shape;
pub use words::{flushed, flushed_pose, flushed3};
