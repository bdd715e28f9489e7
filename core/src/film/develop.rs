//! From the film to the outputs.

use super::bloom::excess;
use super::{Film, Plane, Texel, tone_map};
use crate::color::encode_srgb;
use crate::context::Context;
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, NONE};
use crate::math::pow2;
use crate::parameters::Arguments;
use crate::sensor::{Noise, Pixel, locate, pixel_at};
use crate::{Output, Outputs};

/// The arguments of the last stage.
#[derive(Clone, Copy, State)]
pub struct Develop<L: Lanes> {
    /// The film.
    pub film: Film<L>,
    /// The address of the plane that holds the final radiance.
    pub source: Uint<L>,
    /// The address of its bloom, or `NONE`.
    pub bloom: Uint<L>,
    /// The fraction of the radiance above 1 that blooms.
    pub bloom_strength: Float<L>,
    /// A [`ToneMapping`](crate::ToneMapping).
    pub tone_mapping: Uint<L>,
    /// Whether the background is left out.
    pub is_transparent: Mask<L>,
}

impl<L: Lanes> Arguments<L> for Develop<L> {}

#[lanes]
impl<L: Lanes> Develop<L> {
    pub(super) fn run(&self, l: L, context: &Context<L>, outputs: Outputs, index: Uint<L>) {
        let (constants, film) = (&context.constants, &self.film);
        let (camera, place) = locate(constants.size, index);
        let pixel = Pixel { camera: film.first_camera + camera, place, outputs, film: None };
        let traced = l.when(film.upscale.ne(1), index, |_| {
            pixel_at(film.size, camera, each(place, |k| k / film.upscale))
        });
        let bits = |vector: Vec3<L>| each(vector.flush_to_zero().to_array(), |value| value.to_bits());

        let radiance = Texel::load(l, Buffer::Film, self.source + index).color;
        let alpha = l.when(self.is_transparent, Float::from(1.0), |l| {
            film.read(l, Plane::Mean, traced).extra.clamp(0.0, 1.0).flush_to_zero()
        });
        pixel.write(l, constants, Output::Radiance, |_| bits(radiance));
        pixel.write(l, constants, Output::Alpha, |_| [alpha.to_bits()]);
        pixel.write(l, constants, Output::Variance, |l| bits(film.variance(l, traced)));
        pixel.write(l, constants, Output::Albedo, |l| bits(film.read(l, Plane::Albedo, traced).color));
        pixel.write(l, constants, Output::ShadingNormals, |l| {
            bits(film.read(l, Plane::Normal, traced).color.normalize())
        });
        if outputs.intersects(Outputs::DISPLAYED) {
            let color = l.when(self.bloom.ne(NONE), radiance, |l| {
                radiance
                    + (Texel::load(l, Buffer::Film, self.bloom + index).color - excess(radiance))
                        * self.bloom_strength
            });
            // Encoded colour has straight alpha, as in PNG.
            let color = alpha.lt(1.0).select(color * alpha.max(pow2(-10)).recip(), color);
            pixel.write_encoded(
                l,
                constants,
                tone_map(l, self.tone_mapping, Noise::color(l, context, &pixel, color))
                    .map(|value| encode_srgb(value)),
                alpha,
            );
        }
    }
}
