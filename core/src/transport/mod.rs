//! The integrators: a path tracer and a Whitted tracer, over the same materials.
//!
//! Each writes one [`Texel`](crate::film::Texel) for each sample of a tile, which depends on no other sample. The
//! [`film`] then takes those in order. So any division into tiles gives the same bits.

pub mod bsdf;
mod eye;
mod immersion;
mod media;
pub mod microfacet;
mod panorama;
mod path;
pub mod sampler;
mod shading;
mod shadow;
mod sources;
mod substance;
mod whitted;

pub use media::Media;
pub use panorama::PanoramaSampler;
pub use path::{Connection, Path, PathTracer};
pub use shading::{Onward, Scattered, Shading, SurfacePoint};
pub use whitted::Whitted;

use crate::Outputs;
use crate::film::{self, Job};
use crate::kernel::Context;
use crate::lanes::{Lanes, Uint, lanes};
use crate::trace::Tracer;

/// One of the kernels that make colour by way of the film.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Finds the solids around each view.
    Immerse,
    /// Traces all of a tile's samples, shared among any number of indices.
    Path {
        /// Whether it also notes albedo, normal and distance.
        guides: bool,
    },
    /// Traces one of a tile's samples for each index.
    Whitted(Whitted),
    /// Adds its samples to each pixel of a tile.
    Accumulate {
        /// Whether they have guides.
        guides: bool,
    },
    /// Divides each pixel of the film by its albedo, and estimates its variance.
    Demodulate,
    /// Smooths each pixel of the film once.
    Denoise,
    /// Blends the film into each pixel's reprojected history.
    Temporal,
    /// Spreads each pixel's excess of light once.
    Bloom,
    /// Writes these outputs for each pixel.
    Develop(Outputs),
}

#[lanes]
impl Stage {
    /// Does the work of one index.
    pub fn run<L: Lanes>(self, l: L, context: &Context<L>, tracer: &impl Tracer<L>, index: Uint<L>) {
        match self {
            Self::Immerse => l.outlined(|l| immersion::run(l, context, tracer, index)),
            Self::Path { guides } => l.outlined(|l| PathTracer { context, tracer, guides }.run(l, index)),
            Self::Whitted(whitted) => l.outlined(|l| whitted::run(l, context, tracer, whitted, index)),
            Self::Accumulate { guides } => l.outlined(|l| film::accumulate(l, job(context), guides, index)),
            Self::Demodulate => l.outlined(|l| film::demodulate(l, job(context), index)),
            Self::Denoise => l.outlined(|l| film::denoise(l, job(context), index)),
            Self::Temporal => l.outlined(|l| film::blend_history(l, &context.parameters, index)),
            Self::Bloom => l.outlined(|l| film::bloom(l, &context.parameters, index)),
            Self::Develop(outputs) => l.outlined(|l| film::develop(l, context, outputs, index)),
        }
    }
}

#[lanes]
fn job<L: Lanes>(context: &Context<L>) -> &Job<L> {
    &context.parameters.job
}
