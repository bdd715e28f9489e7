//! The path tracer's stages.

mod scatter;
mod vertex;

use super::wavefront::{Entry, Next, RayKind, Records};
use super::{camera_media, spawn};
use crate::camera::View;
use crate::context::{Features, SceneView};
use crate::lanes::{Float, Host, Lanes, Mask, State, TableRow, Uint, Vec3, each, lanes};
use crate::layout::Buffer;
use crate::material::{Media, PhysicalGlass};
use crate::math::{TINY, pow2};
use crate::sampling::Sampler;
use crate::sensor::{Noise, Optics};
use crate::trace::{QueuedRay, Segment};
use crate::variation::expose;
use crate::visibility::Attenuation;
use scatter::Scatterer;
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
pub struct Path<L: Lanes> {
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
    /// Its [`flags`].
    flags: Uint<L>,
    /// What it has gathered so far.
    radiance: Vec3<L>,
}

/// The bits of [`Path::flags`]. A path starts with the first three, and only loses them.
mod flags {
    /// It has only ever passed through clear things.
    pub const UNOBSTRUCTED: u32 = 1;
    /// It has yet to meet a surface that gives it guides.
    pub const UNGUIDED: u32 = 2;
    /// It has met only delta lobes, so that the next surface shows in the picture.
    pub const SPECULAR: u32 = 4;
    /// It waits for a shadow ray to a punctual light.
    pub const TO_PUNCTUAL_LIGHT: u32 = 8;
}

/// What waits beside a [`Path`] for its shadow ray.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
struct Pending<L: Lanes> {
    /// The path's next segment.
    segment: Segment<L>,
    light: SampledLight<L>,
}

/// What a shadow ray may add.
#[derive(Clone, Copy, State)]
struct SampledLight<L: Lanes> {
    unshadowed: Vec3<L>,
    /// A factor on that if the ray meets no surface, and so stays in the medium where it starts.
    in_medium: Vec3<L>,
}

/// Where its records start, in quads for each slot. A segment's payload is its path, and a shadow ray's is its path and
/// what is pending. The media are seldom needed, so they stay in the slot.
const SEGMENT_PAYLOADS: u32 = 0;
const SHADOW_PAYLOADS: u32 = SEGMENT_PAYLOADS + 2 * Path::<Host>::QUADS;
const SHADOW_PAYLOAD_QUADS: u32 = Path::<Host>::QUADS + Pending::<Host>::QUADS;

/// Only translucent surfaces make a shadow ray last into another round. Without them, one table serves all rounds.
#[lanes]
fn shadow_table_stride(features: Features) -> u32 {
    u32::from(features.translucency) * SHADOW_PAYLOAD_QUADS
}

#[lanes]
fn media_start(features: Features) -> u32 {
    SHADOW_PAYLOADS + shadow_table_stride(features) + SHADOW_PAYLOAD_QUADS
}

/// The quads that its own records take in each slot.
pub fn slot_quads(features: Features) -> u32 {
    media_start(features) + u32::from(features.volumes) * Media::<Host>::QUADS
}

#[lanes]
impl<L: Lanes> Path<L> {
    fn goes_on(&self) -> Mask<L> {
        self.throughput.greatest().gt(0.0)
    }

    /// The same path, without some flags unless a condition holds.
    fn keeping(self, flags: u32, condition: Mask<L>) -> Self {
        Self { flags: condition.select(self.flags, self.flags & !flags), ..self }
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

/// The weight of a sample of one pdf, beside another way to get it.
#[lanes]
fn power_heuristic<L: Lanes>(own: Float<L>, other: Float<L>) -> Float<L> {
    let ratio = other.min(pow2(60)).over(own).min(pow2(30));
    (1.0 + ratio * ratio).recip()
}

/// The stages of one slot's path.
pub struct PathTracer<'a, L: Lanes> {
    pub records: &'a Records<'a, L>,
    pub slot: Uint<L>,
    /// Whether it notes albedo, normal and distance.
    pub guides: bool,
}

#[lanes]
impl<L: Lanes> PathTracer<'_, L> {
    fn segment_payload(&self, entry: Entry<L>) -> TableRow<L> {
        self.records.payload(SEGMENT_PAYLOADS, Path::<L>::QUADS, entry)
    }

    fn shadow_payload(&self, entry: Entry<L>) -> TableRow<L> {
        self.records.payload(SHADOW_PAYLOADS, shadow_table_stride(self.records.context.features), entry)
    }

    fn media_address(&self) -> Uint<L> {
        self.records.slot_address(media_start(self.records.context.features), Media::<L>::QUADS, self.slot)
    }

    /// Starts the path at its camera. Even one that the lens has no ray for takes a round.
    pub fn generate(&self, l: L) {
        let Records { context, wave, .. } = *self.records;
        let (constants, (pixel, index)) =
            (&context.constants, wave.tile.locate(self.records.sample_number(self.slot)));
        let path = Path {
            sampler: Sampler::new(Noise::at(l, context, &pixel).1.branch(u32::MAX.into()), index),
            flags: (flags::UNOBSTRUCTED | flags::UNGUIDED | flags::SPECULAR).into(),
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

        self.extend(l, Path { throughput, ..path }, segment, view);
        if context.features.volumes {
            camera_media::read(l, context, view).store(l, Buffer::Paths, self.media_address());
        }
    }

    /// The first half of shading: it gathers what is emitted where the segment ends.
    pub fn arrive(&self, l: L, entry: Entry<L>) -> Scatterer<L> {
        let (context, rays) = (self.records.context, self.records.rays(RayKind::Segment, entry));
        let (QueuedRay { segment, view, .. }, hit) =
            (rays.queued(l, entry.position), rays.hit(l, entry.position));
        let scene = SceneView { context, view: &View::at(l, view) };
        let path = Path::load_row(l, self.segment_payload(entry));
        Vertex { tracer: self, scene, segment, hit, path }.arrive(l, view)
    }

    /// Gathers the light that was sampled, once its shadow ray has got through.
    pub fn shadow(&self, l: L, entry: Entry<L>) -> Next<L> {
        let view = self.records.rays(RayKind::Shadow, entry).queued(l, entry.position).view;
        let row = self.shadow_payload(entry);
        let load = |l: L| (Path::load_row(l, row), Pending::load_row(l, row.after(Path::<L>::QUADS)));
        let attenuation = |l: L| {
            let (path, _) = load(l);
            let (random, passes_solids) = (
                path.independent_pair(Dimension::ShadowMicrofacet),
                path.flags.has(flags::TO_PUNCTUAL_LIGHT),
            );
            Attenuation { glass: PhysicalGlass { random, passes_solids }, cutoff: TINY }
        };
        let (is_under_way, shadow) = self.records.attenuate_shadow_ray(l, entry, attenuation, |l, next| {
            let (path, pending) = load(l);
            self.await_shadow_ray(l, next, path, pending);
        });
        l.when(!is_under_way, Next::new(true.into(), false.into()), |l| {
            let (mut path, pending) = load(l);
            let stays = shadow.layers.eq(0) & self.records.context.features.volumes;
            let transmittance =
                stays.select(shadow.transmittance * pending.light.in_medium, shadow.transmittance);
            path.radiance = path.radiance + pending.light.unshadowed * transmittance;
            path.flags = path.flags & !flags::TO_PUNCTUAL_LIGHT;
            l.when(path.goes_on(), (), |l| self.extend(l, path, pending.segment, view));
            l.when(!path.goes_on(), (), |l| self.write_sample(l, view, path.radiance, 1.0.into()));
            Next::new(false.into(), path.goes_on())
        })
    }

    fn write_sample(&self, l: L, view: Uint<L>, radiance: Vec3<L>, alpha: Float<L>) {
        let scene = SceneView { context: self.records.context, view: &View::at(l, view) };
        let radiance = expose(l, scene, radiance.min(Vec3::splat(pow2(60))));
        self.records.wave.tile.write_sample(l, self.records.sample_number(self.slot), radiance, alpha);
    }

    /// Light that has bounced so many times, within the clamp if that is more than once.
    fn clamped(&self, l: L, light: Vec3<L>, bounces: Uint<L>) -> Vec3<L> {
        let (light, most) = (light.min(Vec3::splat(pow2(60))).flush_to_zero(), self.records.wave.clamp);
        l.when(bounces.ge(2) & light.greatest().gt(most), light, |_| light * most.over(light.greatest()))
    }

    fn media(&self, l: L) -> Media<L> {
        let has_volumes = self.records.context.features.volumes;
        l.when(has_volumes.into(), Media::zero(), |l| Media::load(l, Buffer::Paths, self.media_address()))
    }

    fn write_guides(&self, l: L, guides: [Vec3<L>; 2], distance: Float<L>) {
        self.records.wave.tile.write_guides(l, self.records.sample_number(self.slot), guides, distance);
    }

    /// Queues a path's next segment.
    fn extend(&self, l: L, path: Path<L>, segment: Segment<L>, view: Uint<L>) {
        let entry = self.records.start_segment(l, QueuedRay { segment, view, slot: self.slot });
        path.store_row(l, self.segment_payload(entry));
    }

    /// Leaves a path with its shadow ray.
    fn await_shadow_ray(&self, l: L, shadow_ray: Entry<L>, path: Path<L>, pending: Pending<L>) {
        let row = self.shadow_payload(shadow_ray);
        path.store_row(l, row);
        pending.store_row(l, row.after(Path::<L>::QUADS));
    }
}
