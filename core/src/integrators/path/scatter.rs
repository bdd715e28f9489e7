//! How a path leaves a surface. It samples a light and the BSDF, and weighs the two by Veach's power heuristic.

use super::{Dimension, Pair, Path, PathTracer, Pending, SampledLight, flags, power_heuristic};
use crate::camera::View;
use crate::context::SceneView;
use crate::integrators::spawn;
use crate::integrators::wavefront::{Entry, Next};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, Fault};
use crate::light::{LightSampler, ReferencePoint};
use crate::material::{Bsdf, BsdfParameters, Media};
use crate::math::pow2;
use crate::surface::SpawnPoint;
use crate::trace::{QueuedRay, Segment};

/// Russian roulette starts where a path's throughput falls below this.
const ROULETTE_THROUGHPUT: f32 = 0.25;

/// Likewise for a shadow ray, whose light falls below this share of what its path has gathered.
const ROULETTE_LIGHT: f32 = 0.3;

/// What scattering needs of a surface.
#[derive(Clone, Copy, State)]
pub struct Surface<L: Lanes> {
    /// Whether the path scatters here. Otherwise it goes straight on, if it has any throughput left.
    pub scatters: Mask<L>,
    pub point: SpawnPoint<L>,
    pub parameters: BsdfParameters<L>,
    /// The media before the surface and beyond it.
    pub media: [Media<L>; 2],
}

/// A path that has gathered what is emitted at its vertex.
#[derive(Clone, Copy)]
pub struct Scatterer<L: Lanes> {
    pub slot: Uint<L>,
    /// The index of its view.
    pub view: Uint<L>,
    pub path: Path<L>,
    /// Its sample's alpha, should it end here.
    pub alpha: Float<L>,
    /// The rest of the segment that it came by, which starts at the vertex's hit.
    pub straight_on: Segment<L>,
    pub surface: Surface<L>,
}

#[lanes]
impl<L: Lanes> Scatterer<L> {
    /// Queues the path's shadow ray or its next segment, or writes its sample.
    pub fn scatter(&self, l: L, tracer: &PathTracer<L>) -> Next<L> {
        let Surface { scatters, parameters, .. } = &self.surface;
        let random = l.when(parameters.is_layered(), State::zero(), |_| {
            self.path.independent_pair(Dimension::Microfacet)
        });
        let bsdf = &Bsdf::new(l, parameters, -self.straight_on.direction, Some(random));
        let is_lit = *scatters & self.may_bounce(tracer) & bsdf.is_rough();
        let ((light, is_punctual), shadow_ray) =
            l.when(is_lit, State::zero(), |l| self.sample_light(l, tracer, bsdf));
        let (path, segment) =
            l.when(*scatters, (self.path, self.straight_on), |l| self.sample_bsdf(l, tracer, bsdf));
        let has_shadow_ray = light.unshadowed.greatest().gt(0.0);
        let next = Next::new(has_shadow_ray, path.goes_on());
        l.when(has_shadow_ray, (), |l| {
            let flags = is_punctual.select(path.flags | flags::TO_PUNCTUAL_LIGHT, path.flags);
            tracer.await_shadow_ray(l, shadow_ray, Path { flags, ..path }, Pending { segment, light })
        });
        l.when(next.has_segment(), (), |l| tracer.extend(l, path, segment, self.view));
        l.when(next.has_ended(), (), |l| tracer.write_sample(l, self.view, self.path.radiance, self.alpha));
        next
    }

    fn may_bounce(&self, tracer: &PathTracer<L>) -> Mask<L> {
        self.path.bounces.lt(tracer.records.wave.max_bounces)
    }

    /// The normal of the side on which the surface gathers light, or zero for both.
    fn facing(&self) -> Vec3<L> {
        self.surface.parameters.transmission.gt(0.0).select(Vec3::splat(0.0), self.surface.point.facing)
    }

    /// Whether a direction leads to the far side of the surface.
    fn is_behind(&self, direction: Vec3<L>) -> Mask<L> {
        direction.dot(self.surface.point.facing).flush_to_zero().lt(0.0)
    }

    /// Next-event estimation: it starts a shadow ray, and gives its light, whether that is punctual, and its entry.
    fn sample_light(
        &self,
        l: L,
        tracer: &PathTracer<L>,
        bsdf: &Bsdf<L>,
    ) -> ((SampledLight<L>, Mask<L>), Entry<L>) {
        let (path, Surface { point, media, .. }) = (&self.path, &self.surface);
        let scene = SceneView { context: tracer.records.context, view: &View::at(l, self.view) };
        let reference = ReferencePoint { origin: point.origin(false.into()), facing: self.facing() };
        let (random, spare) = (path.stratified(Pair::Place), path.independent(Dimension::Spare));
        let sample = LightSampler::new(l, scene).sample(l, &reference, random, spare);
        let (direction, is_behind) = (sample.direction, self.is_behind(sample.direction));
        // Shading normals must not let light through a surface, nor reflect it from behind.
        let keeps_side =
            is_behind ^ direction.dot(bsdf.parameters.surface.frame.normal).flush_to_zero().gt(0.0);
        // The last rough surface has had this light, by a shadow ray straight through the solid.
        let is_counted = sample.is_punctual
            & is_behind
            & bsdf.parameters.is_clear_solid()
            & !path.flags.has(flags::SPECULAR);
        l.when(
            keeps_side & !is_counted & sample.light.greatest().flush_to_zero().gt(0.0),
            State::zero(),
            |l| {
                let evaluated = bsdf.eval(l, direction);
                let weight =
                    sample.is_punctual.select(Float::from(1.0), power_heuristic(sample.pdf, evaluated.pdf));
                let scattered = (evaluated.value * weight.over(sample.pdf)).min(Vec3::splat(pow2(40)));
                let mut light = sample.light.min(Vec3::splat(pow2(50))) * scattered;
                let mut in_medium = Vec3::splat(1.0);
                if scene.context.features.volumes {
                    // Only a punctual light's ray can leave the medium, and it pays for that stretch where it does.
                    let transmittance =
                        is_behind.select(media[1], media[0]).innermost(l).transmittance(l, sample.far);
                    (light, in_medium) =
                        sample.is_punctual.select((light, transmittance), (light * transmittance, in_medium));
                }
                let light = self
                    .shadow_roulette(tracer, tracer.clamped(l, path.throughput * light, path.bounces + 1));
                let entry = l.when(light.greatest().gt(0.0), Entry::zero(), |l| {
                    let origin = l.when(is_behind, reference.origin, |_| point.origin(true.into()));
                    let segment = Segment::leaving(self.straight_on.start, origin, direction, sample.far);
                    tracer
                        .records
                        .start_shadow_ray(l, QueuedRay { segment, view: self.view, slot: self.slot })
                });
                ((SampledLight { unshadowed: light, in_medium }, sample.is_punctual), entry)
            },
        )
    }

    /// The path beyond the surface, and its next segment.
    fn sample_bsdf(&self, l: L, tracer: &PathTracer<L>, bsdf: &Bsdf<L>) -> (Path<L>, Segment<L>) {
        let path = self.path.keeping(flags::SPECULAR, !bsdf.is_rough());
        let sample = bsdf.sample(l, path.stratified(Pair::Direction), path.independent(Dimension::Side));
        let is_clear = sample.is_delta & sample.is_transmitted;
        // A window leaves the segment as it is, so that lights are sampled through it.
        let is_straight = is_clear & !bsdf.parameters.refracts;
        let bounced = Path {
            pdf: sample.pdf,
            facing: self.facing(),
            bounces: path.bounces + 1,
            ..path.keeping(flags::UNOBSTRUCTED, is_clear)
        };
        let segment = spawn::from_surface(
            &self.surface.point,
            self.straight_on.start,
            sample.direction,
            sample.is_transmitted,
        );
        let (next, segment) = is_straight.select((path, self.straight_on), (bounced, segment));
        let keeps_side = sample.is_delta | (self.is_behind(sample.direction) ^ !sample.is_transmitted);
        let throughput = (path.throughput * sample.weight).min(Vec3::splat(pow2(30))).flush_to_zero();
        let throughput =
            (is_straight | (self.may_bounce(tracer) & keeps_side)).select(throughput, Vec3::splat(0.0));

        let mut brightness = throughput.greatest() * (1.0 / ROULETTE_THROUGHPUT);
        if tracer.records.context.features.volumes {
            let media = sample.is_transmitted.select(self.surface.media[1], self.surface.media[0]);
            // Only a solid's surface changes the media.
            l.when(bsdf.parameters.refracts, (), |l| {
                media.store(l, Buffer::Paths, tracer.media_address());
                let overflows = sample.is_transmitted & self.surface.media[0].overflows(&media);
                Fault::Solids.raise_if(
                    l,
                    overflows & throughput.greatest().gt(0.0),
                    View::at(l, self.view).camera,
                );
            });
            // Radiance that a solid scales down is scaled up again on the way out.
            let ior = media.innermost(l).ior;
            brightness = brightness * ior * ior;
        }
        (roulette(Path { throughput, ..next }, brightness), segment)
    }

    /// Drops at random light that would add little to what the path has gathered, which saves its shadow ray.
    fn shadow_roulette(&self, tracer: &PathTracer<L>, light: Vec3<L>) -> Vec3<L> {
        let (path, brightness) = (&self.path, light.greatest());
        let threshold = (path.radiance.greatest() * ROULETTE_LIGHT).flush_to_zero();
        let threshold = path.bounces.is_nonzero().select(threshold.min(tracer.records.wave.clamp), threshold);
        let survives = (path.independent(Dimension::Shadow) * threshold).lt(brightness);
        let factor = survives.select(threshold.over(brightness.max(pow2(-40))), 0.0);
        brightness.lt(threshold).select(light * factor, light)
    }
}

/// Russian roulette: a path whose brightness is below 1 survives with that probability, and makes up for the others.
#[lanes]
fn roulette<L: Lanes>(path: Path<L>, brightness: Float<L>) -> Path<L> {
    let at_risk = brightness.lt(1.0) & !path.flags.has(flags::UNOBSTRUCTED);
    let survives = path.independent(Dimension::Roulette).lt(brightness);
    let factor = survives.select(Float::from(1.0).over(brightness), 0.0);
    Path { throughput: at_risk.select(path.throughput * factor, path.throughput), ..path }
}
