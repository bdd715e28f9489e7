//! The path tracer's stages.

mod vertex;

use super::wavefront::{Next, RayKind, Slots};
use super::{camera_media, spawn};
use crate::camera::View;
use crate::context::{Features, SceneView};
use crate::lanes::{Float, Host, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::Buffer;
use crate::material::{self, Glass, Media};
use crate::math::{TINY, pow2};
use crate::sampling::Sampler;
use crate::sensor::{Noise, Optics};
use crate::surface::{MeshTriangle, SurfaceInteraction};
use crate::trace::{QueuedRay, Segment};
use crate::variation::expose;
use crate::visibility::{Attenuation, MAX_LAYERS};
use vertex::Vertex;

/// The pairs of stratified random numbers that the camera takes, and then each surface.
#[derive(Clone, Copy)]
enum Pair {
    /// The place in the pixel; the light, and the point on it.
    Place,
    /// The point of the aperture; the layer, and the direction from it.
    Direction,
    /// The time.
    Time,
}

/// The independent random numbers of each surface.
#[derive(Clone, Copy)]
enum Dimension {
    Opacity,
    Roulette,
    Shadow,
    Side,
    Spare,
    /// Two for its own microfacet, and two for those of the surfaces that shadow it.
    Microfacet,
    ShadowMicrofacet = 7,
}

/// One sample, on its way from the eye.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
struct Path<L: Lanes> {
    sampler: Sampler<L>,
    /// The surfaces that it has met, including those that it went straight through.
    surfaces: Uint<L>,
    bounces: Uint<L>,
    /// The share of light along its segment that reaches the eye; zero once it has ended.
    throughput: Vec3<L>,
    /// The pdf with which that segment was sampled, or zero if sampling a light could not have found it.
    pdf: Float<L>,
    /// The side on which the segment's origin gathered light.
    facing: Vec3<L>,
    /// Whether it has only ever passed through clear things.
    is_unobstructed: Mask<L>,
    /// Whether it has yet to meet a surface that gives it guides.
    is_unguided: Mask<L>,
    /// Whether it has met only delta lobes, so that the next surface shows in the picture.
    is_specular: Mask<L>,
}

/// A path's radiance so far.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
struct Estimate<L: Lanes> {
    radiance: Vec3<L>,
    /// What its shadow ray adds, unless that is blocked.
    unshadowed: Vec3<L>,
    /// Whether it has another segment.
    goes_on: Mask<L>,
    /// The index of its view.
    view: Uint<L>,
}

/// Where each of its arrays starts, in quads for each slot.
const PATHS: u32 = 0;
const ESTIMATES: u32 = PATHS + Path::<Host>::QUADS;
const MEDIA: u32 = ESTIMATES + Estimate::<Host>::QUADS;

/// The quads that its own records take in each slot.
pub fn slot_quads(features: Features) -> u32 {
    MEDIA + u32::from(features.volumes) * Media::<Host>::QUADS
}

#[lanes]
impl<L: Lanes> Path<L> {
    fn goes_on(&self) -> Mask<L> {
        self.throughput.greatest().gt(0.0)
    }

    fn stratified(&self, pair: Pair) -> [Float<L>; 2] {
        self.sampler.pair(self.surfaces * 3 + pair as u32)
    }

    fn independent(&self, dimension: Dimension) -> Float<L> {
        self.sampler.independent(self.surfaces).uniform(dimension as u32)
    }

    fn independent_pair(&self, first: Dimension) -> [Float<L>; 2] {
        each([0, 1], |k| self.sampler.independent(self.surfaces).uniform(first as u32 + k))
    }
}

/// The stages of one slot's path.
pub struct PathTracer<'a, L: Lanes> {
    pub slots: &'a Slots<'a, L>,
    pub slot: Uint<L>,
    /// Whether it notes albedo, normal and distance.
    pub guides: bool,
}

#[lanes]
impl<L: Lanes> PathTracer<'_, L> {
    fn path_address(&self) -> Uint<L> {
        self.slots.record(PATHS, Path::<L>::QUADS, self.slot)
    }

    fn estimate_address(&self) -> Uint<L> {
        self.slots.record(ESTIMATES, Estimate::<L>::QUADS, self.slot)
    }

    fn media_address(&self) -> Uint<L> {
        self.slots.record(MEDIA, Media::<L>::QUADS, self.slot)
    }

    /// Starts the path at its camera. Even one that the lens has no ray for takes a round.
    pub fn generate(&self, l: L) {
        let Slots { context, wave } = *self.slots;
        let (constants, (pixel, index)) =
            (&context.constants, wave.tile.locate(self.slots.number(self.slot)));
        let path = Path {
            sampler: Sampler::new(Noise::at(l, context, &pixel).1.branch(u32::MAX.into()), index),
            is_unobstructed: true.into(),
            is_unguided: true.into(),
            is_specular: true.into(),
            ..State::zero()
        };
        let offset = l.when(!wave.is_jittered, wave.jitter, |_| path.stratified(Pair::Place));
        let upscale = wave.tile.film.upscale.to_float();
        let position = each([0, 1], |axis| (pixel.place[axis].to_float() + offset[axis]) * upscale);
        let time_sample = l.when(constants.times.is_nonzero(), 0.into(), |_| {
            let exposed = path.stratified(Pair::Time)[0];
            if context.features.rolling_shutter {
                constants.rolling_time_sample(pixel.place, exposed)
            } else {
                constants.time_sample_at(exposed)
            }
        });
        let view = constants.view_index(time_sample, pixel.camera);
        let scene = SceneView { context, view: &View::at(l, view) };
        let mut ray = Optics::new(context, scene.view).ray(l, position);
        ray.exists = ray.exists & constants.wants(l, pixel.camera, pixel.outputs);
        let segment = spawn::from_camera(l, scene, &ray, || path.stratified(Pair::Direction));
        let throughput = Vec3::splat(ray.exists.select(Float::from(1.0), 0.0));

        self.slots.rays(RayKind::Segment).set_ray(l, self.slot, QueuedRay { segment, view });
        Path { throughput, ..path }.store(l, Buffer::Paths, self.path_address());
        Estimate::zero().store(l, Buffer::Paths, self.estimate_address());
        if context.features.volumes {
            camera_media::read(l, context, view).store(l, Buffer::Paths, self.media_address());
        }
    }

    /// Gathers what is emitted where the segment ends, and samples a light and the next segment.
    pub fn shade(&self, l: L) -> Next<L> {
        let (context, rays) = (self.slots.context, self.slots.rays(RayKind::Segment));
        let (QueuedRay { segment, view }, hit) = (rays.ray(l, self.slot), rays.hit(l, self.slot));
        let scene = SceneView { context, view: &View::at(l, view) };
        let vertex = Vertex {
            tracer: self,
            scene,
            view,
            segment,
            hit,
            path: Path::load(l, Buffer::Paths, self.path_address()),
            radiance: Estimate::load(l, Buffer::Paths, self.estimate_address()).radiance,
        };
        let (radiance, alpha) =
            l.when(!hit.exists(), (vertex.radiance, 1.0.into()), |l| l.outlined(|l| vertex.escape(l)));
        let estimate = l.when(hit.exists(), Estimate { radiance, view, ..State::zero() }, |l| {
            let mut triangle = MeshTriangle::load(l, context, &scene.view.world, hit);
            let material = material::resolve(l, scene, &mut triangle, hit);
            let interaction =
                SurfaceInteraction::without_footprint(&segment.query().ray, segment.direction, &triangle);
            vertex.meet(l, &interaction, &material)
        });
        let next = Next::new(estimate.unshadowed.greatest().gt(0.0), estimate.goes_on);
        self.settle(l, next, estimate, alpha)
    }

    /// Gathers the light that was sampled, once its shadow ray has got through.
    pub fn shadow(&self, l: L) -> Next<L> {
        let (is_under_way, transmittance) = self.slots.attenuate_shadow_ray(l, self.slot, |l| {
            let random = Path::load(l, Buffer::Paths, self.path_address())
                .independent_pair(Dimension::ShadowMicrofacet);
            Attenuation { glass: Glass::Physical(random), cutoff: TINY, max_layers: MAX_LAYERS }
        });
        l.when(!is_under_way, Next::new(true.into(), false.into()), |l| {
            let estimate = Estimate::load(l, Buffer::Paths, self.estimate_address());
            let radiance = estimate.radiance + estimate.unshadowed * transmittance;
            self.settle(
                l,
                Next::new(false.into(), estimate.goes_on),
                Estimate { radiance, ..estimate },
                1.0.into(),
            )
        })
    }

    /// Keeps the estimate for the next stage, or writes the sample if there is none.
    fn settle(&self, l: L, next: Next<L>, estimate: Estimate<L>, alpha: Float<L>) -> Next<L> {
        l.when(!next.has_ended(), (), |l| estimate.store(l, Buffer::Paths, self.estimate_address()));
        l.when(next.has_ended(), (), |l| {
            let scene = SceneView { context: self.slots.context, view: &View::at(l, estimate.view) };
            let radiance = expose(l, scene, estimate.radiance.min(Vec3::splat(pow2(60))));
            self.slots.wave.tile.write_sample(l, self.slots.number(self.slot), radiance, alpha);
        });
        next
    }

    fn media(&self, l: L) -> Media<L> {
        let has_volumes = self.slots.context.features.volumes;
        l.when(has_volumes.into(), Media::zero(), |l| Media::load(l, Buffer::Paths, self.media_address()))
    }

    fn write_guides(&self, l: L, guides: [Vec3<L>; 2], distance: Float<L>) {
        self.slots.wave.tile.write_guides(l, self.slots.number(self.slot), guides, distance);
    }

    /// Keeps a path for its next segment.
    fn extend(&self, l: L, path: Path<L>, segment: Segment<L>, view: Uint<L>) {
        self.slots.rays(RayKind::Segment).set_ray(l, self.slot, QueuedRay { segment, view });
        path.store(l, Buffer::Paths, self.path_address());
    }
}
