//! The film, where samples gather, and the stages between it and the outputs.
//!
//! [`Buffer::Film`] is a run of *planes*, each with one [`Texel`] for each pixel of each camera. The first are
//! those of [`Plane`], at the size that is traced. The renderer lays out the rest, and names them in each [`Job`].

mod accumulate;
mod bloom;
mod denoise;
mod develop;
mod temporal;
mod tone;

pub(crate) use accumulate::accumulate;
pub(crate) use bloom::bloom;
pub(crate) use denoise::{demodulate, denoise};
pub(crate) use develop::develop;
pub(crate) use temporal::blend_history;
pub use temporal::jitter;
pub use tone::tone_map;

use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::Buffer;

/// One pixel of a plane, or one sample.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
pub struct Texel<L: Lanes> {
    /// Three channels.
    pub color: Vec3<L>,
    /// A fourth, whose meaning is the plane's.
    pub extra: Float<L>,
}

/// The planes that samples add to.
#[derive(Clone, Copy)]
pub enum Plane {
    /// The mean radiance and alpha.
    Mean,
    /// The sum of the radiance's squared deviations, and the number of samples.
    Spread,
    /// The mean albedo, if there are guides.
    Albedo,
    /// Likewise the mean shading normal and distance.
    Normal,
}

/// What one launch of a [`Stage`](crate::transport::Stage) works on.
#[derive(Clone, Copy, State)]
pub struct Job<L: Lanes> {
    /// The camera that the film starts with.
    pub first_camera: Uint<L>,
    /// The width and height at which images are traced.
    pub film_size: [Uint<L>; 2],
    /// The length of a plane of that size.
    pub film_pixels: Uint<L>,
    /// The side of a traced pixel, in pixels of the outputs.
    pub upscale: Uint<L>,
    /// The tile's first pixel in a plane.
    pub first_pixel: Uint<L>,
    /// How many it has.
    pub pixels: Uint<L>,
    /// The index of each one's first sample.
    pub first_sample: Uint<L>,
    /// How many each takes.
    pub samples: Uint<L>,

    /// The most reflections and refractions on the way to the eye.
    pub max_bounces: Uint<L>,
    /// The greatest radiance that light which has bounced twice may add.
    pub clamp: Float<L>,
    /// Whether the background is left out.
    pub is_transparent: Mask<L>,
    /// Whether every sample passes through the same place in its pixel.
    pub is_jittered: Mask<L>,
    /// That place.
    pub jitter: [Float<L>; 2],
    /// The address of the plane that is read.
    pub source: Uint<L>,
    /// The address of a second one, or `NONE`.
    pub other: Uint<L>,
    /// The address of the plane that is written.
    pub target: Uint<L>,
    /// The distance in pixels between a filter's taps; or the address of the flow, a tone mapping, or a tile's launches so far.
    pub step: Uint<L>,
    /// How strong the stage's effect is.
    pub strength: Float<L>,
}

#[lanes]
impl<L: Lanes> Job<L> {
    /// The number of samples in the tile.
    pub fn sample_count(&self) -> Uint<L> {
        self.pixels * self.samples
    }

    fn address(&self, plane: Plane, pixel: Uint<L>) -> Uint<L> {
        self.film_pixels * plane as u32 + pixel
    }

    fn read(&self, l: L, plane: Plane, pixel: Uint<L>) -> Texel<L> {
        Texel::load(l, Buffer::Film, self.address(plane, pixel))
    }

    /// The variance of a pixel's mean radiance, if its samples were independent. It is zero for one sample.
    fn variance(&self, l: L, pixel: Uint<L>) -> Vec3<L> {
        let Texel { color, extra: count } = self.read(l, Plane::Spread, pixel);
        (color * (count * (count - 1.0)).max(1.0).recip()).max(Vec3::splat(0.0)).tidy()
    }
}

/// The camera and the place of a pixel of a plane.
#[lanes]
pub(crate) fn locate<L: Lanes>([width, height]: [Uint<L>; 2], pixel: Uint<L>) -> (Uint<L>, [Uint<L>; 2]) {
    let (row, x) = pixel.div_rem(width);
    let (camera, y) = row.div_rem(height);
    (camera, [x, y])
}

/// The pixel of a plane at a camera's place.
#[lanes]
pub(crate) fn pixel_at<L: Lanes>(
    [width, height]: [Uint<L>; 2],
    camera: Uint<L>,
    [x, y]: [Uint<L>; 2],
) -> Uint<L> {
    (camera * height + y) * width + x
}

/// One of the pixels that a filter reads.
#[derive(Clone, Copy)]
struct Tap<L: Lanes> {
    pixel: Uint<L>,
    /// Its distance from the middle, in taps.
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

/// Folds over a square of pixels that lie `step` apart around one, up to `radius` of them each way, within its image.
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
