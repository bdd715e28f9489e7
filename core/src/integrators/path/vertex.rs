//! What happens to a path where its segment ends. It samples a light and the BSDF, and weighs the two by Veach's
//! power heuristic.

use super::{Dimension, Pair, Path, PathTracer, Pending, flags};
use crate::context::SceneView;
use crate::hit::Hit;
use crate::integrators::spawn;
use crate::integrators::wavefront::{Entry, Next};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, Material, material_flags};
use crate::light::{LightSampler, ReferencePoint, background};
use crate::material::{Bsdf, EvaluatedMaterial, Media, emission};
use crate::math::pow2;
use crate::surface::SurfaceInteraction;
use crate::trace::{QueuedRay, Segment};
use crate::visibility::MAX_LAYERS;

/// Russian roulette starts where a path's throughput falls below this.
const ROULETTE_THROUGHPUT: f32 = 0.25;

/// Likewise for a shadow ray, whose light falls below this share of what its path has gathered.
const ROULETTE_LIGHT: f32 = 0.3;

/// The weight of a sample of one pdf, beside another way to get it.
#[lanes]
fn power_heuristic<L: Lanes>(own: Float<L>, other: Float<L>) -> Float<L> {
    let ratio = other.min(pow2(60)).over(own).min(pow2(30));
    (1.0 + ratio * ratio).recip()
}

/// A path as it arrives.
pub struct Vertex<'a, L: Lanes> {
    pub tracer: &'a PathTracer<'a, L>,
    pub scene: SceneView<'a, L>,
    /// The index of the scene's view.
    pub view: Uint<L>,
    pub segment: Segment<L>,
    pub hit: Hit<L>,
    pub path: Path<L>,
}

/// A surface that scatters.
struct Scatterer<'a, L: Lanes> {
    interaction: &'a SurfaceInteraction<'a, L>,
    bsdf: &'a Bsdf<L>,
    /// The solids before it and beyond it.
    media: &'a [Media<L>; 2],
    /// The side on which it gathers light, or zero for both.
    facing: Vec3<L>,
}

#[lanes]
impl<L: Lanes> Vertex<'_, L> {
    /// The radiance and the alpha of a path that leaves the scene.
    pub fn escape(&self, l: L) -> (Vec3<L>, Float<L>) {
        let (path, direction) = (&self.path, self.segment.direction);
        if self.tracer.guides {
            l.when(path.flags.has(flags::UNGUIDED), (), |l| {
                self.tracer.write_guides(l, State::zero(), 0.0.into())
            });
        }
        let lights = LightSampler::new(l, self.scene);
        let is_white = lights.light_tables.is_unlit & !path.flags.has(flags::UNOBSTRUCTED);
        let sky = is_white.select(Vec3::splat(1.0), background::radiance(l, self.scene, direction));
        let weight = l.when(path.pdf.gt(0.0), 1.0.into(), |l| {
            power_heuristic(path.pdf, lights.environment_pdf(l, &self.previous_point(), direction))
        });
        let radiance = path.radiance + self.clamped(l, path.throughput * sky * weight, path.bounces);
        let is_hidden = self.tracer.records.wave.is_transparent & path.flags.has(flags::UNOBSTRUCTED);
        is_hidden.select((path.radiance, 1.0 - path.throughput.mean()), (radiance, 1.0.into()))
    }

    /// Gathers a surface's emission, and goes on from it. It gives the path's radiance, and the ray that it queued.
    pub fn meet(
        &self,
        l: L,
        interaction: &SurfaceInteraction<L>,
        material: &Material<L>,
    ) -> (Vec3<L>, Next<L>) {
        let (features, hit, mut path) = (self.scene.context.features, self.hit, self.path);
        let evaluated = EvaluatedMaterial::new(l, features, interaction, material, self.tracer.media(l));
        if features.volumes {
            let transmittance =
                evaluated.media[0].innermost(l).transmittance(l, hit.t - self.segment.start.t);
            path.throughput = (path.throughput * transmittance).flush_to_zero();
        }
        let emitted = emission(l, interaction, material) * evaluated.opacity;
        path.radiance = l.when(emitted.greatest().gt(0.0), path.radiance, |l| {
            let weight = l
                .when(path.pdf.gt(0.0), 1.0.into(), |l| l.outlined(|l| self.emission_weight(l, interaction)));
            path.radiance + self.clamped(l, path.throughput * emitted * weight, path.bounces)
        });

        path.surfaces = path.surfaces + 1;
        let is_there = path.independent(Dimension::Opacity).lt(evaluated.opacity);
        let has_room = path.surfaces.lt(MAX_LAYERS + self.tracer.records.wave.max_bounces);
        let goes_through = has_room & !is_there;
        if self.tracer.guides {
            l.when(path.flags.has(flags::SPECULAR) & !goes_through, (), |l| {
                let parameters = &evaluated.parameters;
                let albedo = (parameters.base_color * path.throughput).min(Vec3::splat(1.0)).flush_to_zero();
                self.tracer.write_guides(l, [albedo, parameters.surface.frame.normal], hit.t);
            });
        }
        path = path.keeping(flags::UNGUIDED, !is_there);
        let unscattered = Path { throughput: goes_through.select(path.throughput, Vec3::splat(0.0)), ..path };
        let scatters = has_room & is_there & !material.flags.has(material_flags::UNLIT);
        let otherwise = ((unscattered, self.straight_on()), State::zero());
        let ((path, segment), (unshadowed, shadow_ray)) = l.when(scatters, otherwise, |l| {
            let random = path.independent_pair(Dimension::Microfacet);
            let bsdf = &Bsdf::new(l, evaluated.parameters, interaction.toward_eye, random);
            let facing =
                bsdf.parameters.transmission.gt(0.0).select(Vec3::splat(0.0), interaction.plane.facing);
            let surface = &Scatterer { interaction, bsdf, media: &evaluated.media, facing };
            let light = l.when(self.may_bounce() & bsdf.is_rough(), State::zero(), |l| {
                self.sample_light(l, &path, surface)
            });
            (self.sample_bsdf(l, path, surface), light)
        });
        let has_shadow_ray = unshadowed.greatest().gt(0.0);
        let next = Next::new(has_shadow_ray, path.goes_on());
        l.when(has_shadow_ray, (), |l| {
            self.tracer.await_shadow_ray(l, shadow_ray, path, Pending { segment, unshadowed })
        });
        l.when(next.has_segment(), (), |l| self.tracer.extend(l, path, segment, self.view));
        (path.radiance, next)
    }

    fn previous_point(&self) -> ReferencePoint<L> {
        ReferencePoint { origin: self.segment.origin, facing: self.path.facing }
    }

    fn straight_on(&self) -> Segment<L> {
        Segment { start: self.hit, ..self.segment }
    }

    fn may_bounce(&self) -> Mask<L> {
        self.path.bounces.lt(self.tracer.records.wave.max_bounces)
    }

    /// The weight of emission that the BSDF's sample found, beside the light's own.
    fn emission_weight(&self, l: L, interaction: &SurfaceInteraction<L>) -> Float<L> {
        let lights = LightSampler::new(l, self.scene);
        let other =
            lights.hit_pdf(l, &self.previous_point(), self.segment.direction, self.hit, &interaction.plane);
        power_heuristic(self.path.pdf, other)
    }

    /// Next-event estimation: it starts a shadow ray, and gives what that adds if it gets through, and its entry.
    fn sample_light(&self, l: L, path: &Path<L>, surface: &Scatterer<L>) -> (Vec3<L>, Entry<L>) {
        let Scatterer { interaction, bsdf, media, facing } = *surface;
        let point = ReferencePoint { origin: interaction.spawn_origin(), facing };
        let (random, spare) = (path.stratified(Pair::Place), path.independent(Dimension::Spare));
        let sample = LightSampler::new(l, self.scene).sample(l, &point, random, spare);
        let (direction, is_behind) = (sample.direction, is_behind(interaction, sample.direction));
        // Shading normals must not let light through a surface, nor reflect it from behind.
        let keeps_side =
            is_behind ^ direction.dot(bsdf.parameters.surface.frame.normal).flush_to_zero().gt(0.0);
        l.when(keeps_side & sample.light.greatest().flush_to_zero().gt(0.0), State::zero(), |l| {
            let evaluated = bsdf.eval(l, direction);
            let weight =
                sample.is_punctual.select(Float::from(1.0), power_heuristic(sample.pdf, evaluated.pdf));
            let scattered = (evaluated.value * weight.over(sample.pdf)).min(Vec3::splat(pow2(40)));
            let mut light = sample.light.min(Vec3::splat(pow2(50))) * scattered;
            if self.scene.context.features.volumes {
                light =
                    light * is_behind.select(media[1], media[0]).innermost(l).transmittance(l, sample.far);
            }
            let light =
                self.shadow_roulette(path, self.clamped(l, path.throughput * light, path.bounces + 1));
            let origin = l.when(is_behind, point.origin, |_| {
                interaction
                    .triangle
                    .corners
                    .offset_origin(interaction.barycentrics, -interaction.plane.facing)
            });
            let entry = l.when(light.greatest().gt(0.0), Entry::zero(), |l| {
                let segment = Segment::leaving(self.hit, origin, direction, sample.far);
                self.tracer
                    .records
                    .start_shadow_ray(l, QueuedRay { segment, view: self.view, slot: self.tracer.slot })
            });
            (light, entry)
        })
    }

    /// The path beyond the surface, and its next segment.
    fn sample_bsdf(&self, l: L, path: Path<L>, surface: &Scatterer<L>) -> (Path<L>, Segment<L>) {
        let Scatterer { interaction, bsdf, media, facing } = *surface;
        let path = path.keeping(flags::SPECULAR, !bsdf.is_rough());
        let sample = bsdf.sample(l, path.stratified(Pair::Direction), path.independent(Dimension::Side));
        let is_clear = sample.is_delta & sample.is_transmitted;
        // A window leaves the segment as it is, so that lights are sampled through it.
        let is_straight = is_clear & !bsdf.parameters.refracts;
        let bounced = Path {
            pdf: sample.pdf,
            facing,
            bounces: path.bounces + 1,
            ..path.keeping(flags::UNOBSTRUCTED, is_clear)
        };
        let segment = spawn::from_surface(interaction, self.hit, sample.direction, sample.is_transmitted);
        let (next, segment) = is_straight.select((path, self.straight_on()), (bounced, segment));
        let keeps_side =
            sample.is_delta | (is_behind(interaction, sample.direction) ^ !sample.is_transmitted);
        let throughput = (path.throughput * sample.weight).min(Vec3::splat(pow2(30))).flush_to_zero();
        let throughput =
            (is_straight | (self.may_bounce() & keeps_side)).select(throughput, Vec3::splat(0.0));

        let mut brightness = throughput.greatest() * (1.0 / ROULETTE_THROUGHPUT);
        if self.scene.context.features.volumes {
            // Only a solid's surface has different media on its two sides.
            let media = sample.is_transmitted.select(media[1], media[0]);
            media.store(l, Buffer::Paths, self.tracer.media_address());
            // Radiance that a solid scales down is scaled up again on the way out.
            let ior = media.innermost(l).ior;
            brightness = brightness * ior * ior;
        }
        (roulette(Path { throughput, ..next }, brightness), segment)
    }

    /// Drops at random light that would add little to what a path has gathered, which saves its shadow ray.
    fn shadow_roulette(&self, path: &Path<L>, light: Vec3<L>) -> Vec3<L> {
        let (brightness, threshold) =
            (light.greatest(), (path.radiance.greatest() * ROULETTE_LIGHT).flush_to_zero());
        let threshold =
            path.bounces.is_nonzero().select(threshold.min(self.tracer.records.wave.clamp), threshold);
        let survives = (path.independent(Dimension::Shadow) * threshold).lt(brightness);
        let factor = survives.select(threshold.over(brightness.max(pow2(-40))), 0.0);
        brightness.lt(threshold).select(light * factor, light)
    }

    /// Light that has bounced so many times, within the clamp if that is more than once.
    fn clamped(&self, l: L, light: Vec3<L>, bounces: Uint<L>) -> Vec3<L> {
        let (light, most) =
            (light.min(Vec3::splat(pow2(60))).flush_to_zero(), self.tracer.records.wave.clamp);
        l.when(bounces.ge(2) & light.greatest().gt(most), light, |_| light * most.over(light.greatest()))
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

/// Whether a direction leads to the far side of a triangle.
#[lanes]
fn is_behind<L: Lanes>(interaction: &SurfaceInteraction<L>, direction: Vec3<L>) -> Mask<L> {
    direction.dot(interaction.plane.facing).flush_to_zero().lt(0.0)
}
