//! What a path finds where its segment ends: the light that is emitted there, and the surface that it may scatter from.

use super::scatter::{Scatterer, Surface};
use super::{Dimension, Path, PathTracer, flags, power_heuristic};
use crate::context::SceneView;
use crate::hit::Hit;
use crate::lanes::{Float, Lanes, State, Uint, Vec3, lanes};
use crate::layout::{Fault, material_flags};
use crate::light::{LightSampler, ReferencePoint, background};
use crate::material::{self, EvaluatedMaterial, emission};
use crate::surface::{Primitive, SurfaceInteraction};
use crate::trace::Segment;
use crate::visibility::is_within_layers;

/// A path as it arrives.
pub struct Vertex<'a, L: Lanes> {
    pub tracer: &'a PathTracer<'a, L>,
    pub scene: SceneView<'a, L>,
    pub segment: Segment<L>,
    pub hit: Hit<L>,
    pub path: Path<L>,
}

#[lanes]
impl<L: Lanes> Vertex<'_, L> {
    /// Gathers what is emitted here. `view` is the index of the scene's view.
    pub fn arrive(&self, l: L, view: Uint<L>) -> Scatterer<L> {
        let (radiance, alpha) =
            l.when(!self.hit.exists(), (self.path.radiance, 1.0.into()), |l| l.outlined(|l| self.escape(l)));
        let escaped = Path { radiance, throughput: Vec3::splat(0.0), ..self.path };
        let (path, surface) = l.when(self.hit.exists(), (escaped, Surface::zero()), |l| self.meet(l));
        let straight_on = self.segment.past(self.hit);
        Scatterer { slot: self.tracer.slot, view, path, alpha, straight_on, surface }
    }

    /// The radiance and the alpha of a path that leaves the scene.
    fn escape(&self, l: L) -> (Vec3<L>, Float<L>) {
        let (path, direction, wave) = (&self.path, self.segment.direction, self.tracer.records.wave);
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
        let radiance = path.radiance + self.tracer.clamped(l, path.throughput * sky * weight, path.bounces);
        let is_hidden = wave.is_transparent & path.flags.has(flags::UNOBSTRUCTED);
        is_hidden.select((path.radiance, 1.0 - path.throughput.mean()), (radiance, 1.0.into()))
    }

    /// Gathers a surface's emission, and decides whether the path scatters there, passes through it or ends.
    fn meet(&self, l: L) -> (Path<L>, Surface<L>) {
        let (SceneView { context, view }, hit, mut path) = (self.scene, self.hit, self.path);
        let mut primitive = Primitive::load(l, context, &view.world, hit, &self.segment.query().ray);
        let material = &material::resolve(l, self.scene, &mut primitive, hit);
        let interaction = &SurfaceInteraction::without_footprint(l, &primitive, self.segment.direction);
        let EvaluatedMaterial { parameters, opacity, media } =
            EvaluatedMaterial::inline(l, context.features, interaction, material, self.tracer.media(l));
        if context.features.volumes {
            let transmittance = media[0].innermost(l).transmittance(l, self.segment.length_to(hit));
            path.throughput = (path.throughput * transmittance).flush_to_zero();
        }
        let emitted = emission(l, interaction, material) * opacity;
        path.radiance = l.when(emitted.greatest().gt(0.0), path.radiance, |l| {
            let weight = l
                .when(path.pdf.gt(0.0), 1.0.into(), |l| l.outlined(|l| self.emission_weight(l, interaction)));
            path.radiance + self.tracer.clamped(l, path.throughput * emitted * weight, path.bounces)
        });

        path.surfaces = path.surfaces + 1;
        // The random number is below 1, so an opaque surface needs none.
        let is_there =
            l.when(opacity.lt(1.0), true.into(), |_| path.independent(Dimension::Opacity).lt(opacity));
        let may_pass = (!is_there | parameters.transmission.gt(0.0)) & context.features.translucency;
        let has_room = is_within_layers(path.surfaces, path.bounces) | !may_pass;
        Fault::Layers.raise_if(l, !has_room, view.camera);
        let goes_through = has_room & !is_there;
        if self.tracer.guides {
            l.when(path.flags.has(flags::SPECULAR) & !goes_through, (), |l| {
                let albedo = (parameters.base_color * path.throughput).min(Vec3::splat(1.0)).flush_to_zero();
                self.tracer.write_guides(l, [albedo, parameters.surface.frame.normal], hit.t);
            });
        }
        let scatters = has_room & is_there & !material.flags.has(material_flags::UNLIT);
        path.throughput = (goes_through | scatters).select(path.throughput, Vec3::splat(0.0));
        (
            path.keeping(flags::UNGUIDED, !is_there),
            Surface { scatters, point: interaction.spawn_point(l), parameters, media },
        )
    }

    fn previous_point(&self) -> ReferencePoint<L> {
        ReferencePoint { origin: self.segment.origin, facing: self.path.facing }
    }

    /// The weight of emission that the BSDF's sample found, beside the light's own.
    fn emission_weight(&self, l: L, interaction: &SurfaceInteraction<L>) -> Float<L> {
        let lights = LightSampler::new(l, self.scene);
        let other = lights.hit_pdf(l, &self.previous_point(), self.segment.direction, self.hit, interaction);
        power_heuristic(self.path.pdf, other)
    }
}
