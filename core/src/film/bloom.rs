//! Bloom: light beyond white spreads over its surroundings, in passes that each reach twice as far.

use super::{Texel, fold_taps};
use crate::kernel::Parameters;
use crate::lanes::{Lanes, Uint, Vec3, lanes};
use crate::layout::Buffer;

/// The share of the light that each pass moves. What stays gives the glow a bright core.
const MOVED: f32 = 0.75;

/// The sum of all the taps' weights.
const SPLINE_SUM: f32 = 256.0;

/// The part of a colour by which its brightest channel exceeds white.
#[lanes]
pub fn excess<L: Lanes>(color: Vec3<L>) -> Vec3<L> {
    color * (color.greatest() - 1.0).max(0.0).over(color.greatest())
}

/// The pass whose taps are neighbours reads the picture, and the others the pass before.
#[lanes]
pub fn bloom<L: Lanes>(l: L, parameters: &Parameters<L>, pixel: Uint<L>) {
    let job = &parameters.job;
    let read = |l: L, pixel: Uint<L>| {
        let color = Texel::load(l, Buffer::Film, job.source + pixel).color;
        l.when(job.step.eq(1), color, |_| excess(color))
    };
    // Each pair of pixels trades evenly, so no light is lost at the image's edge.
    let own = read(l, pixel);
    let gain = fold_taps(l, parameters.size, pixel, (2, job.step), Vec3::splat(0.0), |l, tap, gain| {
        gain + (read(l, tap.pixel) - own) * tap.spline()
    });
    let color = (own + gain * (MOVED / SPLINE_SUM)).tidy();
    Texel { color, extra: 0.0.into() }.store(l, Buffer::Film, job.target + pixel);
}
