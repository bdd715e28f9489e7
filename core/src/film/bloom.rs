//! Bloom: radiance above 1 is blurred over its surroundings, in passes that each double the tap spacing.

use super::{Texel, fold_taps};
use crate::context::FrameConstants;
use crate::lanes::{Lanes, State, Uint, Vec3, lanes};
use crate::layout::Buffer;
use crate::parameters::Arguments;

/// The fraction of the light that each pass spreads. The rest gives the glow a bright core.
const MOVED: f32 = 0.75;

/// The sum of all the taps' weights.
const SPLINE_SUM: f32 = 256.0;

/// The part of a colour by which its brightest channel exceeds white.
#[lanes]
pub fn excess<L: Lanes>(color: Vec3<L>) -> Vec3<L> {
    color * (color.greatest() - 1.0).max(0.0).over(color.greatest())
}

/// The arguments of one pass.
#[derive(Clone, Copy, State)]
pub struct Bloom<L: Lanes> {
    /// The address of the plane that is read: the image when `tap_spacing` is 1, and otherwise the last pass's result.
    pub source: Uint<L>,
    /// The address of the plane that is written.
    pub target: Uint<L>,
    /// The distance in pixels between taps.
    pub tap_spacing: Uint<L>,
}

impl<L: Lanes> Arguments<L> for Bloom<L> {}

#[lanes]
impl<L: Lanes> Bloom<L> {
    pub(super) fn run(&self, l: L, constants: &FrameConstants<L>, pixel: Uint<L>) {
        let read = |l: L, pixel: Uint<L>| {
            let color = Texel::load(l, Buffer::Film, self.source + pixel).color;
            l.when(self.tap_spacing.eq(1), color, |_| excess(color))
        };
        // The exchange between two pixels is symmetric, so no energy is lost at the image's edge.
        let own = read(l, pixel);
        let gain =
            fold_taps(l, constants.size, pixel, (2, self.tap_spacing), Vec3::splat(0.0), |l, tap, gain| {
                gain + (read(l, tap.pixel) - own) * tap.spline()
            });
        let color = (own + gain * (MOVED / SPLINE_SUM)).flush_to_zero();
        Texel { color, extra: 0.0.into() }.store(l, Buffer::Film, self.target + pixel);
    }
}
