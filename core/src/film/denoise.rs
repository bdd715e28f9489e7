//! An edge-aware à-trous filter (Dammertz and others 2010), steered by variance (Schied and others 2017).
//!
//! It divides out the albedo, filters the illumination, and multiplies the albedo back in, so textures stay sharp.

use super::{Film, Plane, Texel, fold_taps};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::Buffer;
use crate::math::pow2;
use crate::parameters::Arguments;

/// With fewer samples than this, a pixel's variance is estimated from its neighbours instead.
const RELIABLE_SAMPLES: f32 = 4.0;

/// Edge stopping on brightness: a tap's weight halves for every this many variances of squared difference.
const VARIANCES: f32 = 3.0;

/// Edge stopping on the guides: the weight halves for this much squared difference of normals or of albedos, and for
/// this much relative difference of distances per pixel of offset.
const NORMAL_SPREAD: f32 = 0.02;
const ALBEDO_SPREAD: f32 = 0.05;
const DISTANCE_SPREAD: f32 = 0.02;

#[lanes]
fn albedo<L: Lanes>(l: L, film: &Film<L>, pixel: Uint<L>) -> Vec3<L> {
    film.read(l, Plane::Albedo, pixel).color + 0.05
}

/// A pixel's demodulated radiance (divided by its albedo), and the variance of that.
#[lanes]
fn illumination<L: Lanes>(l: L, film: &Film<L>, pixel: Uint<L>) -> Texel<L> {
    let scale = albedo(l, film, pixel).map(|value| value.recip());
    let color = film.read(l, Plane::Mean, pixel).color * scale;
    Texel { color, extra: (film.variance(l, pixel) * scale * scale).mean() }
}

/// The arguments of the stage that prepares the filter's input.
#[derive(Clone, Copy, State)]
pub struct Demodulate<L: Lanes> {
    /// The film.
    pub film: Film<L>,
    /// The address of the plane that is written.
    pub target: Uint<L>,
}

impl<L: Lanes> Arguments<L> for Demodulate<L> {}

#[lanes]
impl<L: Lanes> Demodulate<L> {
    pub(super) fn run(&self, l: L, pixel: Uint<L>) {
        let film = &self.film;
        let [total, sum, squares, variances] = fold_taps(
            l,
            film.size,
            pixel,
            (2, 1.into()),
            [Float::zero(); 4],
            |l, tap, [total, sum, squares, variances]| {
                let (texel, weight) = (illumination(l, film, tap.pixel), tap.spline());
                let brightness = texel.color.mean();
                [
                    total + weight,
                    sum + weight * brightness,
                    squares + weight * brightness * brightness,
                    variances + weight * texel.extra,
                ]
            },
        );
        let (own, share) = (illumination(l, film, pixel), total.recip());
        let among_neighbours = (squares * share - (sum * share) * (sum * share)).max(0.0);
        let is_reliable = film.read(l, Plane::Spread, pixel).extra.ge(RELIABLE_SAMPLES);
        let variance = is_reliable.select((own.extra + variances * share) * 0.5, among_neighbours);
        Texel { color: own.color.flush_to_zero(), extra: variance.flush_to_zero() }.store(
            l,
            Buffer::Film,
            self.target + pixel,
        );
    }
}

/// The arguments of one pass.
#[derive(Clone, Copy, State)]
pub struct Denoise<L: Lanes> {
    /// The film.
    pub film: Film<L>,
    /// The address of the plane that is read.
    pub source: Uint<L>,
    /// The address of the plane that is written.
    pub target: Uint<L>,
    /// The distance in pixels between taps.
    pub tap_spacing: Uint<L>,
    /// Whether it multiplies the albedo back in, as the last pass does.
    pub remodulates: Mask<L>,
}

impl<L: Lanes> Arguments<L> for Denoise<L> {}

#[lanes]
impl<L: Lanes> Denoise<L> {
    pub(super) fn run(&self, l: L, pixel: Uint<L>) {
        let film = &self.film;
        let read = |l: L, pixel: Uint<L>| {
            (
                Texel::load(l, Buffer::Film, self.source + pixel),
                film.read(l, Plane::Normal, pixel),
                albedo(l, film, pixel),
            )
        };
        let (own, own_shape, own_albedo) = read(l, pixel);
        let start = (Texel::zero(), Float::from(0.0));
        let (sum, total) =
            fold_taps(l, film.size, pixel, (2, self.tap_spacing), start, |l, tap, (sum, total)| {
                let (texel, shape, albedo) = read(l, tap.pixel);
                let (brighter, turned, tinted) =
                    ((texel.color - own.color).mean(), shape.color - own_shape.color, albedo - own_albedo);
                let reach = (tap.offset[0].abs() + tap.offset[1].abs())
                    * self.tap_spacing.to_float()
                    * DISTANCE_SPREAD;
                // Both pixels' variances count, so that a bright outlier gives as much as it takes.
                let falloff = (brighter * brighter).min(pow2(60)).over((texel.extra + own.extra) * VARIANCES)
                    + turned.dot(turned) * (1.0 / NORMAL_SPREAD)
                    + tinted.dot(tinted) * (1.0 / ALBEDO_SPREAD)
                    + (shape.extra - own_shape.extra).abs().over(shape.extra.max(own_shape.extra) * reach);
                let weight = (tap.spline() * (-falloff).exp2()).flush_to_zero();
                (
                    Texel {
                        color: sum.color + texel.color * weight,
                        extra: sum.extra + texel.extra * weight * weight,
                    },
                    total + weight,
                )
            });
        let share = total.recip();
        let color = sum.color * share * self.remodulates.select(own_albedo, Vec3::splat(1.0));
        Texel { color: color.flush_to_zero(), extra: (sum.extra * share * share).flush_to_zero() }.store(
            l,
            Buffer::Film,
            self.target + pixel,
        );
    }
}
