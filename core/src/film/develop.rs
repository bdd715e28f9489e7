//! From the film to the outputs.

use super::bloom::excess;
use super::{Plane, Texel, locate, pixel_at, tone_map};
use crate::kernel::{Context, Pixel};
use crate::lanes::{Float, Lanes, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, NONE};
use crate::math::pow2;
use crate::sensor::Noise;
use crate::{Output, Outputs};

/// Reads the picture at `source`, and its bloom at `other`. The tone mapping is `step`.
#[lanes]
pub fn develop<L: Lanes>(l: L, context: &Context<L>, outputs: Outputs, index: Uint<L>) {
    let (parameters, job) = (&context.parameters, &context.parameters.job);
    let (camera, place) = locate(parameters.size, index);
    let pixel = Pixel { camera: job.first_camera + camera, place, outputs, staged: false };
    let traced = l.when(job.upscale.ne(1), index, |_| {
        pixel_at(job.film_size, camera, each(place, |k| k / job.upscale))
    });
    let bits = |vector: Vec3<L>| each(vector.tidy().to_array(), |value| value.to_bits());

    let radiance = Texel::load(l, Buffer::Film, job.source + index).color;
    let alpha = l.when(job.is_transparent, Float::from(1.0), |l| {
        job.read(l, Plane::Mean, traced).extra.clamp(0.0, 1.0).tidy()
    });
    pixel.write(l, parameters, Output::Radiance, |_| bits(radiance));
    pixel.write(l, parameters, Output::Alpha, |_| [alpha.to_bits()]);
    pixel.write(l, parameters, Output::Variance, |l| bits(job.variance(l, traced)));
    pixel.write(l, parameters, Output::Albedo, |l| bits(job.read(l, Plane::Albedo, traced).color));
    pixel.write(l, parameters, Output::ShadingNormals, |l| {
        bits(job.read(l, Plane::Normal, traced).color.normalize())
    });
    if outputs.intersects(Outputs::DISPLAYED) {
        let color = l.when(job.other.ne(NONE), radiance, |l| {
            radiance
                + (Texel::load(l, Buffer::Film, job.other + index).color - excess(radiance)) * job.strength
        });
        // Encoded colour is not premultiplied, as PNG has it.
        let color = alpha.lt(1.0).select(color * alpha.max(pow2(-10)).recip(), color);
        pixel.write_encoded(
            l,
            parameters,
            tone_map(l, job.step, Noise::color(l, context, &pixel, color)),
            alpha,
        );
    }
}
