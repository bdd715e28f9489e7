//! Your own shading in the Whitted tracer, on every backend.
//!
//! ```
//! use bitray::shading::{self, Lanes, Scattered, Shading, SurfacePoint};
//! use bitray::{Backend, Integrator, Renderer, Settings};
//!
//! struct ShowNormals;
//!
//! impl Shading for ShowNormals {
//!     fn shade<L: Lanes>(&self, _: L, point: SurfacePoint<L>, _: Scattered<L>) -> Scattered<L> {
//!         Scattered::glowing(point.normal * 0.5 + 0.5)
//!     }
//! }
//!
//! let scene = bitray::open(Backend::Cpu)?.load(&bitray::house(0))?;
//! let mut renderer = Renderer::new(&scene, Settings { integrator: Integrator::Whitted, ..Settings::default() })?;
//! renderer.set_shading(Some(shading::record(&ShowNormals)?))?;
//! renderer.render()?;
//! # Ok::<(), bitray::Error>(())
//! ```

use crate::Error;
pub use bitray_core::integrators::{Onward, Scattered, Shading, SurfacePoint};
pub use bitray_core::lanes::{Float, Lanes, Mask, Uint, Vec3};
pub use bitray_core::shader::ShaderProgram;

/// Runs a shading function once, and records it for [`Renderer::set_shading`](crate::Renderer::set_shading).
///
/// Its fields become constants of the shader program. A GPU compiles a kernel for each different shader program.
pub fn record(shading: &impl Shading) -> Result<ShaderProgram, Error> {
    bitray_gpu::record::record_shader(|l, (point, standard)| shading.shade(l, point, standard))
}
