//! The part of bitray that decides every output bit, with no std and no allocator.
//!
//! Everything whose bits reach an output is written here once, over [`lanes`]. Backends supply the lanes
//! and the memory, and run a [`Kernel`](kernel::Kernel).
#![no_std]
#![forbid(unsafe_code)]

// The derive names this crate as its users do.
extern crate self as bitray_core;

mod buffer;
pub mod bvh;
pub mod camera;
pub mod color;
pub mod context;
pub mod deformation;
pub mod embedded;
pub mod film;
pub mod hit;
pub mod ids;
pub mod integrators;
pub mod kernel;
pub mod lanes;
pub mod layout;
pub mod light;
pub mod material;
pub mod math;
mod named;
mod output;
pub mod packed;
pub mod parameters;
mod pose;
pub mod records;
pub mod rng;
pub mod sampling;
pub mod screw;
pub mod sensor;
mod settings;
pub mod shader;
pub mod shape;
pub mod surface;
pub mod texture;
pub mod trace;
pub mod variation;
pub mod visibility;
pub mod work_queue;
pub mod xyz;

pub use camera::Camera;
pub use named::UnknownName;
pub use output::{Element, FlowStatus, Output, Outputs};
pub use pose::Pose;
pub use settings::{
    ColorType, Fidelity, Integrator, Lines, OutputFormat, Preset, RollingShutter, Setting, Settings,
    SettingsError, ToneMapping,
};

/// The largest magnitude of a world coordinate, in metres.
pub const MAX_COORDINATE: f32 = 16_777_216.0;

/// Names the pictures that this release makes. It changes whenever any output bit can.
pub const PIXEL_VERSION: u32 = 2;
