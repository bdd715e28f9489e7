//! An edge-aware à-trous filter (Dammertz and others 2010), steered by variance (Schied and others 2017).
//!
//! It smooths the light that falls on surfaces, and puts their albedo back afterwards, so textures stay sharp.

use super::{Job, Plane, Texel, fold_taps};
use crate::lanes::{Float, Lanes, State, Uint, Vec3, lanes};
use crate::layout::Buffer;
use crate::math::pow2;

/// With fewer samples than this, a pixel's neighbours say more about its variance than it does.
const TELLING_SAMPLES: f32 = 4.0;

/// A tap's weight halves with each so many variances in its squared difference of brightness.
const VARIANCES: f32 = 3.0;

/// Likewise with so much squared difference of normals, or of albedos; and with so much relative difference of
/// distances for each pixel's width.
const NORMAL_SPREAD: f32 = 0.02;
const ALBEDO_SPREAD: f32 = 0.05;
const DISTANCE_SPREAD: f32 = 0.02;

#[lanes]
fn albedo<L: Lanes>(l: L, job: &Job<L>, pixel: Uint<L>) -> Vec3<L> {
    job.read(l, Plane::Albedo, pixel).color + 0.05
}

/// A pixel's radiance over its albedo, and the variance of that.
#[lanes]
fn illumination<L: Lanes>(l: L, job: &Job<L>, pixel: Uint<L>) -> Texel<L> {
    let scale = albedo(l, job, pixel).map(|value| value.recip());
    let color = job.read(l, Plane::Mean, pixel).color * scale;
    Texel { color, extra: (job.variance(l, pixel) * scale * scale).mean() }
}

#[lanes]
pub fn demodulate<L: Lanes>(l: L, job: &Job<L>, pixel: Uint<L>) {
    let [total, sum, squares, variances] = fold_taps(
        l,
        job.film_size,
        pixel,
        (2, 1.into()),
        [Float::zero(); 4],
        |l, tap, [total, sum, squares, variances]| {
            let (texel, weight) = (illumination(l, job, tap.pixel), tap.spline());
            let brightness = texel.color.mean();
            [
                total + weight,
                sum + weight * brightness,
                squares + weight * brightness * brightness,
                variances + weight * texel.extra,
            ]
        },
    );
    let (own, share) = (illumination(l, job, pixel), total.recip());
    let among_neighbours = (squares * share - (sum * share) * (sum * share)).max(0.0);
    let is_telling = job.read(l, Plane::Spread, pixel).extra.ge(TELLING_SAMPLES);
    let variance = is_telling.select((own.extra + variances * share) * 0.5, among_neighbours);
    Texel { color: own.color.tidy(), extra: variance.tidy() }.store(l, Buffer::Film, job.target + pixel);
}

/// A [`Job::strength`] of 1 puts the albedo back.
#[lanes]
pub fn denoise<L: Lanes>(l: L, job: &Job<L>, pixel: Uint<L>) {
    let read = |l: L, pixel: Uint<L>| {
        (
            Texel::load(l, Buffer::Film, job.source + pixel),
            job.read(l, Plane::Normal, pixel),
            albedo(l, job, pixel),
        )
    };
    let (own, own_shape, own_albedo) = read(l, pixel);
    let start = (Texel::zero(), Float::from(0.0));
    let (sum, total) = fold_taps(l, job.film_size, pixel, (2, job.step), start, |l, tap, (sum, total)| {
        let (texel, shape, albedo) = read(l, tap.pixel);
        let (brighter, turned, tinted) =
            ((texel.color - own.color).mean(), shape.color - own_shape.color, albedo - own_albedo);
        let reach = (tap.offset[0].abs() + tap.offset[1].abs()) * job.step.to_float() * DISTANCE_SPREAD;
        // Both pixels' variances count, so that a bright outlier gives as much as it takes.
        let halvings = (brighter * brighter).min(pow2(60)).over((texel.extra + own.extra) * VARIANCES)
            + turned.dot(turned) * (1.0 / NORMAL_SPREAD)
            + tinted.dot(tinted) * (1.0 / ALBEDO_SPREAD)
            + (shape.extra - own_shape.extra).abs().over(shape.extra.max(own_shape.extra) * reach);
        let weight = (tap.spline() * (-halvings).exp2()).tidy();
        (
            Texel {
                color: sum.color + texel.color * weight,
                extra: sum.extra + texel.extra * weight * weight,
            },
            total + weight,
        )
    });
    let share = total.recip();
    let color = sum.color * share * job.strength.gt(0.0).select(own_albedo, Vec3::splat(1.0));
    Texel { color: color.tidy(), extra: (sum.extra * share * share).tidy() }.store(
        l,
        Buffer::Film,
        job.target + pixel,
    );
}
