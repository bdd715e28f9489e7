//! The film, where samples accumulate, and the post-processing stages between it and the outputs.
//!
//! [`Buffer::Film`] is a sequence of *planes*, each with one [`Texel`] for each pixel of each camera. The first are
//! those of [`Plane`], at the traced resolution. The renderer lays out the rest, and passes their addresses in each
//! stage's arguments.

mod bloom;
mod denoise;
mod develop;
mod temporal;
mod tile;
mod tone;

pub use bloom::Bloom;
pub use denoise::{Demodulate, Denoise};
pub use develop::Develop;
pub use temporal::{Temporal, jitter};
pub use tile::Tile;
pub use tone::tone_map;

use crate::Outputs;
use crate::context::Context;
use crate::lanes::{Float, Lanes, State, Uint, Vec3, lanes};
use crate::layout::Buffer;
use crate::parameters::Arguments;
use crate::sensor::locate;

/// One pixel of a plane, or one sample.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
pub struct Texel<L: Lanes> {
    /// Three channels.
    pub color: Vec3<L>,
    /// A fourth channel, whose meaning depends on the plane.
    pub extra: Float<L>,
}

/// The planes that samples add to.
#[derive(Clone, Copy)]
pub enum Plane {
    /// The mean radiance and alpha.
    Mean,
    /// The sum of the radiance's squared deviations, and the number of samples.
    Spread,
    /// The mean albedo, if the samples have denoising guides.
    Albedo,
    /// The mean shading normal and distance, if the samples have denoising guides.
    Normal,
}

/// The film of a range of cameras.
#[derive(Clone, Copy, State)]
pub struct Film<L: Lanes> {
    /// The index of the first camera.
    pub first_camera: Uint<L>,
    /// The width and height at which images are traced.
    pub size: [Uint<L>; 2],
    /// The number of texels in a plane at the traced resolution.
    pub pixels: Uint<L>,
    /// The side of a traced pixel, in pixels of the outputs.
    pub upscale: Uint<L>,
}

/// A kernel that works on the film, with one index per pixel. Its arguments are the struct of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FilmStage {
    /// Adds its samples to each pixel of a [`Tile`], which is its argument.
    Accumulate {
        /// Whether the samples have denoising guides: albedo, normal and distance.
        guides: bool,
    },
    /// Divides each traced pixel by its albedo, and estimates its variance.
    Demodulate,
    /// One à-trous pass over the traced pixels.
    Denoise,
    /// Blends the film into each pixel's reprojected history.
    Temporal,
    /// One blur pass over the radiance above 1.
    Bloom,
    /// Writes these outputs for each pixel.
    Develop(Outputs),
}

#[lanes]
impl FilmStage {
    /// Does the work of one index.
    pub fn run<L: Lanes>(self, l: L, context: &Context<L>, index: Uint<L>) {
        match self {
            Self::Accumulate { guides } => l.outlined(|l| Tile::read(l).accumulate(l, guides, index)),
            Self::Demodulate => l.outlined(|l| Demodulate::read(l).run(l, index)),
            Self::Denoise => l.outlined(|l| Denoise::read(l).run(l, index)),
            Self::Temporal => l.outlined(|l| Temporal::read(l).run(l, &context.constants, index)),
            Self::Bloom => l.outlined(|l| Bloom::read(l).run(l, &context.constants, index)),
            Self::Develop(outputs) => l.outlined(|l| Develop::read(l).run(l, context, outputs, index)),
        }
    }
}

#[lanes]
impl<L: Lanes> Film<L> {
    fn address(&self, plane: Plane, pixel: Uint<L>) -> Uint<L> {
        self.pixels * plane as u32 + pixel
    }

    fn read(&self, l: L, plane: Plane, pixel: Uint<L>) -> Texel<L> {
        Texel::load(l, Buffer::Film, self.address(plane, pixel))
    }

    /// The variance of a pixel's mean radiance, if its samples were independent. It is zero for one sample.
    fn variance(&self, l: L, pixel: Uint<L>) -> Vec3<L> {
        let Texel { color, extra: count } = self.read(l, Plane::Spread, pixel);
        (color * (count * (count - 1.0)).max(1.0).recip()).max(Vec3::splat(0.0)).flush_to_zero()
    }
}

/// One of the pixels that a filter reads.
#[derive(Clone, Copy)]
struct Tap<L: Lanes> {
    pixel: Uint<L>,
    /// Its offset from the filter's centre, in taps.
    offset: [Float<L>; 2],
}

#[lanes]
impl<L: Lanes> Tap<L> {
    /// Its weight in a cubic B-spline, which is 36 in the middle.
    fn spline(&self) -> Float<L> {
        let along = |offset: Float<L>| offset.abs().lt(1.5).select(6.0 - offset.abs() * 2.0, 1.0);
        along(self.offset[0]) * along(self.offset[1])
    }
}

/// Folds over a square of taps around `middle`, `step` pixels apart and `radius` taps each way, within the image.
#[lanes]
fn fold_taps<L: Lanes, T: State<L>>(
    l: L,
    size: [Uint<L>; 2],
    middle: Uint<L>,
    (radius, step): (u32, Uint<L>),
    state: T,
    visit: impl Fn(L, Tap<L>, T) -> T,
) -> T {
    let ((_, [x, y]), side) = (locate(size, middle), Uint::from(2 * radius + 1));
    l.fold(side, state, |l, row, state| {
        l.fold(side, state, |l, column, state| {
            let (across, down) = (column - radius, row - radius);
            let inside = (x + across * step).lt(size[0]) & (y + down * step).lt(size[1]);
            let tap = Tap {
                pixel: middle + (down * size[0] + across) * step,
                offset: [across.to_float(), down.to_float()],
            };
            l.when(inside, state, |l| visit(l, tap, state))
        })
    })
}
