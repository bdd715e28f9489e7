//! The integrators: direct shading, a Whitted tracer and a path tracer, over the same materials and lights.
//!
//! Direct shading runs within an image's pass. The other two are [`wavefront`]s, which fill a
//! [`Tile`](crate::film::Tile) of samples.

pub mod camera_media;
pub mod direct;
mod path;
mod spawn;
mod stages;
pub mod wavefront;
mod whitted;

pub use stages::Wavefront;
pub use whitted::{Onward, Scattered, Shading, SurfacePoint};

/// The throughput below which the direct and Whitted integrators drop a ray.
const MIN_THROUGHPUT: f32 = crate::math::pow2(-12);
