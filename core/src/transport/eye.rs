//! From one of a tile's samples to a camera's ray, and back to its records.

use super::sampler::on_disc;
use crate::Outputs;
use crate::camera::View;
use crate::film::{Texel, locate};
use crate::hit::{FAR, Hit, NEAREST, Ray};
use crate::kernel::{Context, Pixel};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::Buffer;
use crate::math::pow2;
use crate::sensor::{Sensor, Sight};
use crate::shade::contact::Contact;
use crate::trace::Query;

/// A stretch of a ray with a unit direction.
#[derive(Clone, Copy, State)]
pub struct Leg<L: Lanes> {
    pub origin: Vec3<L>,
    pub direction: Vec3<L>,
    /// Only hits that follow this count, up to `far`.
    pub start: Hit<L>,
    pub far: Float<L>,
}

#[lanes]
impl<L: Lanes> Leg<L> {
    /// A camera's ray, between the clips, from a random point of its aperture if it has one.
    pub fn from_eye(
        l: L,
        context: &Context<L>,
        view: &View<L>,
        sight: &Sight<L>,
        random: impl FnOnce() -> [Float<L>; 2],
    ) -> Self {
        let focus = Sensor::load(l, Buffer::Sensors, view.camera * Sensor::<L>::QUADS).focus;
        let (origin, direction) = l.when(focus.aperture.gt(0.0), (sight.origin, sight.direction), |_| {
            let ([left, up], frame) = (on_disc(random()), view.pinhole.frame());
            let offset = (frame.y * left + frame.z * up) * focus.aperture;
            ((sight.origin + offset).snap(), sight.direction - offset * focus.nearness)
        });
        let unit = direction.normalize_or(sight.direction).tidy();
        let [near, far] = each([context.parameters.near, context.parameters.far], |depth| {
            (depth * direction.dot(unit)).clamp(NEAREST, FAR)
        });
        Self { origin, direction: unit, start: Hit::none(near), far: sight.exists.select(far, NEAREST) }
    }

    /// The ray that leaves a hit along a direction, which is turned to the side where it belongs.
    pub fn leaving(contact: &Contact<L>, hit: Hit<L>, direction: Vec3<L>, passes: Mask<L>) -> Self {
        let side = passes.select(-contact.plane.facing, contact.plane.facing);
        let direction = direction.dot(side).tidy().lt(0.0).select(direction.reflect(side), direction);
        Self {
            origin: contact.facet.corners.lift(contact.weights, side),
            direction: direction.normalize_or(side).tidy(),
            start: Hit { t: NEAREST.into(), ..hit },
            far: FAR.into(),
        }
    }

    /// What it asks of a walk.
    pub fn query(&self) -> Query<L> {
        Query { ray: Ray::new(self.origin, self.direction), start: self.start, far: self.far }
    }
}

/// The pixel of the film that one of a tile's samples belongs to, and the sample's index there.
#[lanes]
pub fn identify<L: Lanes>(context: &Context<L>, number: Uint<L>) -> (Pixel<L>, Uint<L>) {
    let job = &context.parameters.job;
    let (pixel, sample) = number.div_rem(job.samples);
    let (camera, place) = locate(job.film_size, job.first_pixel + pixel);
    let pixel = Pixel { camera: job.first_camera + camera, place, outputs: Outputs::SHADED, staged: false };
    (pixel, job.first_sample + sample)
}

/// Writes a sample's exposed radiance, and the share of it that is not transparent background.
#[lanes]
pub fn write_sample<L: Lanes>(l: L, number: Uint<L>, radiance: Vec3<L>, alpha: Float<L>) {
    let color = radiance.min(Vec3::splat(pow2(40))).tidy();
    Texel { color, extra: alpha.tidy() }.store(l, Buffer::Samples, number);
}

/// Writes the albedo, the shading normal and the distance of a sample's first surface.
#[lanes]
pub fn write_guides<L: Lanes>(
    l: L,
    context: &Context<L>,
    number: Uint<L>,
    [albedo, normal]: [Vec3<L>; 2],
    distance: Float<L>,
) {
    let count = context.parameters.job.sample_count();
    Texel { color: albedo, extra: 0.0.into() }.store(l, Buffer::Samples, count + number);
    Texel { color: normal.tidy(), extra: distance }.store(l, Buffer::Samples, count * 2 + number);
}
