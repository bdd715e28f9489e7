//! A tile of samples, from the integrators to the film.
//!
//! No sample depends on another, and the film accumulates them in order. So any tiling gives the same bits.

use super::{Film, Plane, Texel};
use crate::Outputs;
use crate::lanes::{Float, Lanes, State, Uint, Vec3, each, lanes};
use crate::layout::Buffer;
use crate::math::pow2;
use crate::parameters::Arguments;
use crate::sensor::{Pixel, locate};

/// A range of samples for each of a range of pixels, numbered pixel by pixel.
///
/// [`Buffer::Samples`] holds a radiance [`Texel`] for each sample. With guides, an array of albedos and an array of
/// normals follow.
#[derive(Clone, Copy, State)]
pub struct Tile<L: Lanes> {
    /// The film that they belong to.
    pub film: Film<L>,
    /// The first pixel's index in a plane.
    pub first_pixel: Uint<L>,
    /// The number of pixels.
    pub pixels: Uint<L>,
    /// The index of each pixel's first sample.
    pub first_sample: Uint<L>,
    /// The number of samples per pixel.
    pub samples: Uint<L>,
}

impl<L: Lanes> Arguments<L> for Tile<L> {}

#[lanes]
impl<L: Lanes> Texel<L> {
    fn toward(self, sample: Self, share: Float<L>) -> Self {
        Self {
            color: self.color.lerp(sample.color, share).flush_to_zero(),
            extra: self.extra.lerp(sample.extra, share).flush_to_zero(),
        }
    }
}

#[lanes]
impl<L: Lanes> Tile<L> {
    /// The number of its samples.
    pub fn sample_count(&self) -> Uint<L> {
        self.pixels * self.samples
    }

    /// The pixel that one of its samples belongs to, and the sample's index there.
    pub fn locate<'a>(&self, number: Uint<L>) -> (Pixel<'a, L>, Uint<L>) {
        let (pixel, sample) = number.div_rem(self.samples);
        let (camera, place) = locate(self.film.size, self.first_pixel + pixel);
        let pixel =
            Pixel { camera: self.film.first_camera + camera, place, outputs: Outputs::SHADED, film: None };
        (pixel, self.first_sample + sample)
    }

    /// Writes a sample's exposed radiance and its alpha.
    pub fn write_sample(&self, l: L, number: Uint<L>, radiance: Vec3<L>, alpha: Float<L>) {
        let color = radiance.min(Vec3::splat(pow2(40))).flush_to_zero();
        Texel { color, extra: alpha.flush_to_zero() }.store(l, Buffer::Samples, number);
    }

    /// Writes the albedo, the shading normal and the distance of a sample's first surface.
    pub fn write_guides(&self, l: L, number: Uint<L>, [albedo, normal]: [Vec3<L>; 2], distance: Float<L>) {
        let count = self.sample_count();
        Texel { color: albedo, extra: 0.0.into() }.store(l, Buffer::Samples, count + number);
        Texel { color: normal.flush_to_zero(), extra: distance }.store(
            l,
            Buffer::Samples,
            count * 2 + number,
        );
    }

    /// Adds one pixel's samples to the film, one by one (Welford 1962). Equal samples average to exactly themselves.
    pub(super) fn accumulate(&self, l: L, guides: bool, index: Uint<L>) {
        const PLANES: [Plane; 4] = [Plane::Mean, Plane::Spread, Plane::Albedo, Plane::Normal];
        let (pixel, used) = (self.first_pixel + index, if guides { 4 } else { 2 });
        let before = l.when(self.first_sample.is_nonzero(), State::zero(), |l| {
            each(PLANES, |plane| {
                if (plane as usize) < used { self.film.read(l, plane, pixel) } else { Texel::zero() }
            })
        });
        let after = l.fold(self.samples, before, |l, k, [mean, spread, mut albedo, mut normal]| {
            let read = |part: u32| {
                Texel::load(l, Buffer::Samples, self.sample_count() * part + index * self.samples + k)
            };
            let (sample, count) = (read(0), spread.extra + 1.0);
            let share = count.eq(1.0).select(count, count.recip());
            let next = mean.toward(sample, share);
            let deviations = spread.color + (sample.color - mean.color) * (sample.color - next.color);
            if guides {
                (albedo, normal) = (albedo.toward(read(1), share), normal.toward(read(2), share));
            }
            [next, Texel { color: deviations.flush_to_zero(), extra: count }, albedo, normal]
        });
        for k in 0..used {
            after[k].store(l, Buffer::Film, self.film.address(PLANES[k], pixel));
        }
    }
}
