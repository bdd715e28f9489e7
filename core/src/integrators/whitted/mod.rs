//! The Whitted tracer's stages: punctual lights with sharp shadows, and both rays at every mirror and glass.
//!
//! Each sample traverses its own ray tree depth first. Each bounce pushes two rays at most, so the stack's size is
//! known before a launch, and no ray is ever dropped.

mod lights;
mod response;
mod shading;

pub use shading::{Onward, Scattered, Shading, SurfacePoint};

use super::wavefront::{Entry, Next, RayKind, Records};
use super::{MIN_THROUGHPUT, camera_media, spawn};
use crate::camera::View;
use crate::context::{Features, SceneView};
use crate::hit::Hit;
use crate::lanes::{Float, Host, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Fault};
use crate::light::background;
use crate::material::{self, Bsdf, EvaluatedMaterial, Media};
use crate::sensor::{Optics, Sample};
use crate::shader::ShaderProgram;
use crate::surface::{Primitive, RayDifferential, SurfaceInteraction};
use crate::texture::interpolate;
use crate::trace::{QueuedRay, Segment};
use crate::variation::expose;
use crate::visibility::is_within_layers;
use lights::DirectLight;
use response::Outgoing;

/// A ray that is yet to be followed.
#[derive(Clone, Copy, State)]
#[record(quads = 9)]
struct Branch<L: Lanes> {
    /// It comes first, so that it can be read alone.
    segment: Segment<L>,
    /// The ray differentials of its origin and its direction, per sample.
    differentials: [[Vec3<L>; 2]; 2],
    throughput: Vec3<L>,
    media: Media<L>,
    bounces: Uint<L>,
    /// The number of surfaces hit on the way to it.
    surfaces: Uint<L>,
    /// Whether it was only ever transmitted, never reflected.
    is_unobstructed: Mask<L>,
}

/// A sample's accumulated radiance, and its position in its ray tree.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
struct Progress<L: Lanes> {
    radiance: Vec3<L>,
    alpha: Float<L>,
    /// The number of branches on its stack.
    waiting: Uint<L>,
    /// Whether it has a current branch.
    goes_on: Mask<L>,
    /// Whether the light loop of that branch's hit has run. A user's shading needs the result, so it visits hits twice.
    is_lit: Mask<L>,
    /// The index of its view.
    view: Uint<L>,
}

/// A hit's contribution, held until its light loop ends.
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
struct Deferred<L: Lanes> {
    throughput: Vec3<L>,
    outgoing: Outgoing<L>,
}

/// Where each array of records starts, in quads per slot. The stack has an array for each depth, so that the deepest
/// levels stay out of the cache.
const PROGRESS: u32 = 0;
const LIGHTS: u32 = PROGRESS + Progress::<Host>::QUADS;
const DEFERRED: u32 = LIGHTS + lights::SLOT_QUADS;
const BRANCHES: u32 = DEFERRED + Deferred::<Host>::QUADS;

/// Whether a surface can spawn more than one ray.
fn forks(features: Features, shading: Option<ShaderProgram>) -> bool {
    features.translucency || shading.is_some()
}

/// The quads per slot of the Whitted tracer's own records.
pub fn slot_quads(features: Features, shading: Option<ShaderProgram>, max_bounces: u32) -> u32 {
    let waiting = if forks(features, shading) { 2 * max_bounces } else { 0 };
    BRANCHES + (1 + waiting) * Branch::<Host>::QUADS
}

#[lanes]
impl<L: Lanes> Branch<L> {
    fn is_bright(&self) -> Mask<L> {
        self.throughput.greatest().ge(MIN_THROUGHPUT)
    }

    fn ray(&self) -> RayDifferential<L> {
        let (Segment { origin, direction, .. }, [origin_steps, direction_steps]) =
            (self.segment, self.differentials);
        RayDifferential { origin, direction, origin_steps, direction_steps }
    }
}

/// The stages of one slot's tree of rays.
pub struct WhittedTracer<'a, L: Lanes> {
    pub records: &'a Records<'a, L>,
    pub slot: Uint<L>,
    /// Whether it writes the denoising guides: albedo, normal and distance.
    pub guides: bool,
    pub shading: Option<ShaderProgram>,
}

#[lanes]
impl<L: Lanes> WhittedTracer<'_, L> {
    fn progress_address(&self) -> Uint<L> {
        self.records.slot_address(PROGRESS, Progress::<L>::QUADS, self.slot)
    }

    fn deferred_address(&self) -> Uint<L> {
        self.records.slot_address(DEFERRED, Deferred::<L>::QUADS, self.slot)
    }

    /// The address of the current branch at depth 0, and of those on the stack from 1 on.
    fn branch_address(&self, depth: Uint<L>) -> Uint<L> {
        self.records.slot_address(depth * Branch::<L>::QUADS + BRANCHES, Branch::<L>::QUADS, self.slot)
    }

    fn store_branch(&self, l: L, depth: Uint<L>, branch: &Branch<L>) {
        l.outlined(|l| branch.store(l, Buffer::Paths, self.branch_address(depth)));
    }

    /// Starts the tree at its camera.
    pub fn generate(&self, l: L) {
        let Records { context, wave, .. } = *self.records;
        let (constants, (pixel, index)) =
            (&context.constants, wave.tile.locate(self.records.sample_number(self.slot)));
        let sample = Sample::stratified(l, context, &pixel, index);
        let view = constants.view_index(sample.view.world.time_sample, pixel.camera);
        let (position, optics) = (sample.position(pixel.place), Optics::new(context, &sample.view));
        let mut ray = optics.ray(l, position);
        ray.exists = ray.exists & constants.wants(l, pixel.camera, pixel.outputs);
        let (origin_steps, direction_steps) = optics.steps(l, position, &ray);
        let scale = ray.direction.direction_and_inverse_length().1 * constants.grid_step;
        let branch = Branch {
            segment: spawn::from_camera(l, SceneView { context, view: &sample.view }, &ray, State::zero),
            differentials: [
                each(origin_steps, |step| step * constants.grid_step),
                each(direction_steps, |step| step * scale),
            ],
            throughput: Vec3::splat(ray.exists.select(Float::from(1.0), 0.0)),
            media: camera_media::read(l, context, view),
            is_unobstructed: true.into(),
            ..State::zero()
        };
        self.store_branch(l, 0.into(), &branch);
        self.records.start_segment(l, QueuedRay { segment: branch.segment, view, slot: self.slot });
        Progress { alpha: 1.0.into(), view, ..State::zero() }.store(
            l,
            Buffer::Paths,
            self.progress_address(),
        );
    }

    /// Shades the current branch's hit, starts its first shadow ray, and moves on to the next branch.
    pub fn shade(&self, l: L, entry: Entry<L>) -> Next<L> {
        let mut progress = Progress::load(l, Buffer::Paths, self.progress_address());
        let scene = SceneView { context: self.records.context, view: &View::at(l, progress.view) };
        let branch = Branch::load(l, Buffer::Paths, self.branch_address(0.into()));
        let hit = self.records.rays(RayKind::Segment, entry).hit(l, entry.position);
        progress.goes_on = false.into();
        progress = l.when(!hit.exists(), progress, |l| self.escape(l, scene, progress, &branch));
        let (mut progress, has_shadow_ray) = l.when(hit.exists(), (progress, false.into()), |l| {
            l.outlined(|l| self.shade_hit(l, scene, progress, branch, hit))
        });
        let resumes =
            !progress.goes_on & progress.waiting.is_nonzero() & forks(scene.context.features, self.shading);
        progress = l.when(resumes, progress, |l| {
            self.store_branch(
                l,
                0.into(),
                &Branch::load(l, Buffer::Paths, self.branch_address(progress.waiting)),
            );
            Progress { waiting: progress.waiting - 1, goes_on: true.into(), ..progress }
        });
        self.settle(l, Next::new(has_shadow_ray, progress.goes_on), progress)
    }

    /// Processes a traced shadow ray. After the last light, it adds the deferred radiance of the lit surface.
    pub fn shadow(&self, l: L, entry: Entry<L>) -> Next<L> {
        let has_shadow_ray = self.gather_light(l, entry);
        l.when(!has_shadow_ray, Next::new(true.into(), false.into()), |l| {
            let mut progress = Progress::load(l, Buffer::Paths, self.progress_address());
            if self.shading.is_none() {
                let Deferred { throughput, outgoing } =
                    Deferred::load(l, Buffer::Paths, self.deferred_address());
                progress.radiance =
                    progress.radiance + throughput * outgoing.radiance(self.direct_light(l).reflected);
            }
            self.settle(l, Next::new(false.into(), progress.goes_on), progress)
        })
    }

    /// Keeps the progress for the next stage, or writes the sample if there is none.
    fn settle(&self, l: L, next: Next<L>, progress: Progress<L>) -> Next<L> {
        l.when(!next.has_ended(), (), |l| progress.store(l, Buffer::Paths, self.progress_address()));
        l.when(next.has_segment(), (), |l| {
            let segment = Segment::load(l, Buffer::Paths, self.branch_address(0.into()));
            self.records.start_segment(l, QueuedRay { segment, view: progress.view, slot: self.slot });
        });
        l.when(next.has_ended(), (), |l| {
            let scene = SceneView { context: self.records.context, view: &View::at(l, progress.view) };
            let radiance = expose(l, scene, progress.radiance);
            self.records.wave.tile.write_sample(
                l,
                self.records.sample_number(self.slot),
                radiance,
                progress.alpha,
            );
        });
        next
    }

    fn note_guides(&self, l: L, branch: &Branch<L>, guides: [Vec3<L>; 2], distance: Float<L>) {
        l.when(branch.surfaces.eq(0) & self.guides, (), |l| {
            self.records.wave.tile.write_guides(l, self.records.sample_number(self.slot), guides, distance)
        });
    }

    fn escape(&self, l: L, scene: SceneView<L>, progress: Progress<L>, branch: &Branch<L>) -> Progress<L> {
        self.note_guides(l, branch, State::zero(), 0.0.into());
        let radiance =
            progress.radiance + branch.throughput * background::radiance(l, scene, branch.segment.direction);
        let hidden = Progress { alpha: progress.alpha - branch.throughput.mean(), ..progress };
        (self.records.wave.is_transparent & branch.is_unobstructed)
            .select(hidden, Progress { radiance, ..progress })
    }

    /// Shades a hit and spawns the branches that leave it. Also returns whether it started a shadow ray.
    fn shade_hit(
        &self,
        l: L,
        scene: SceneView<L>,
        progress: Progress<L>,
        mut branch: Branch<L>,
        hit: Hit<L>,
    ) -> (Progress<L>, Mask<L>) {
        let features = scene.context.features;
        let mut primitive =
            Primitive::load(l, scene.context, &scene.view.world, hit, &branch.segment.query().ray);
        let material = material::resolve(l, scene, &mut primitive, hit);
        primitive.map_shape(l, &material, self.shading.is_some().into());
        let interaction = SurfaceInteraction::new(l, &branch.ray(), &primitive, hit.t, false.into());
        let evaluated = EvaluatedMaterial::new(l, features, &interaction, &material, branch.media);
        let (base_color, normal) =
            (evaluated.parameters.base_color, evaluated.parameters.surface.frame.normal);
        self.note_guides(l, &branch, [base_color, normal], hit.t);
        if features.volumes {
            let transmittance =
                evaluated.media[0].innermost(l).transmittance(l, branch.segment.length_to(hit));
            branch.throughput = branch.throughput * transmittance;
        }
        let bsdf = Bsdf::new(l, &evaluated.parameters, interaction.toward_eye, None);
        let has_shadow_ray = l.when(!progress.is_lit, false.into(), |l| {
            l.outlined(|l| self.start_lights(l, scene, progress.view, &interaction, &bsdf, hit))
        });
        let waits = has_shadow_ray & self.shading.is_some();
        let progress =
            l.when(!waits, Progress { is_lit: true.into(), goes_on: true.into(), ..progress }, |l| {
                let (mut scattered, outgoing) =
                    response::respond(l, scene, &interaction, &material, &bsdf, evaluated.opacity);
                let direct = l.when(progress.is_lit & self.shading.is_some(), DirectLight::zero(), |l| {
                    self.direct_light(l)
                });
                scattered.radiance = outgoing.radiance(direct.reflected);
                if let Some(shader) = self.shading {
                    let uv = |axis: usize| {
                        interpolate(
                            each(primitive.vertices, |vertex| vertex.uv[axis]),
                            primitive.barycentrics,
                        )
                    };
                    let point = SurfacePoint {
                        position: primitive.corners.at(primitive.barycentrics),
                        normal,
                        toward_eye: interaction.toward_eye,
                        uv: [uv(0).flush_to_zero(), uv(1).flush_to_zero()],
                        base_color,
                        light: direct.diffuse.flush_to_zero(),
                        instance: hit.instance,
                        class: primitive.instance.class,
                        bounces: branch.bounces,
                    };
                    scattered = l.outlined(|l| {
                        shader.run::<L, _, Scattered<L>>(l, (point, scattered.checked())).checked()
                    });
                }
                let radiance =
                    l.when(has_shadow_ray, progress.radiance + branch.throughput * scattered.radiance, |l| {
                        Deferred { throughput: branch.throughput, outgoing }.store(
                            l,
                            Buffer::Paths,
                            self.deferred_address(),
                        );
                        progress.radiance
                    });
                let progress = Progress { radiance, is_lit: false.into(), ..progress };
                self.fork(l, progress, &branch, (hit, &interaction, &evaluated), &scattered)
            });
        (progress, has_shadow_ray)
    }

    /// Of the rays that leave a hit with enough throughput, follows the last and pushes the others on the stack.
    fn fork(
        &self,
        l: L,
        mut progress: Progress<L>,
        branch: &Branch<L>,
        (hit, interaction, evaluated): (Hit<L>, &SurfaceInteraction<L>, &EvaluatedMaterial<L>),
        scattered: &Scattered<L>,
    ) -> Progress<L> {
        let onward = Branch { surfaces: branch.surfaces + 1, ..*branch };
        let throughput = |share: Vec3<L>, has_room: Mask<L>| {
            has_room.select((branch.throughput * share).flush_to_zero(), Vec3::splat(0.0))
        };
        let may_fork = forks(self.records.context.features, self.shading);
        let mut current = Branch {
            segment: branch.segment.past(hit),
            throughput: throughput(scattered.through, may_fork.into()),
            ..onward
        };
        let camera = View::at(l, progress.view).camera;
        let is_too_deep = current.is_bright() & !is_within_layers(onward.surfaces, branch.bounces) & may_fork;
        Fault::Layers.raise_if(l, is_too_deep, camera);
        current.throughput = is_too_deep.select(Vec3::splat(0.0), current.throughput);
        let may_bounce = branch.bounces.lt(self.records.wave.max_bounces);
        for (ray, is_transmitted) in [(scattered.refracted, true), (scattered.reflected, false)] {
            let throughput = throughput(ray.weight, may_bounce);
            let is_bright = throughput.greatest().ge(MIN_THROUGHPUT) & (may_fork || !is_transmitted);
            (current, progress.waiting) = l.when(is_bright, (current, progress.waiting), |l| {
                let [before, beyond] = evaluated.media;
                let overflows = evaluated.parameters.refracts & before.overflows(&beyond);
                Fault::Solids.raise_if(l, overflows & is_transmitted, camera);
                let is_stacked = current.is_bright() & may_fork;
                l.when(is_stacked, (), |l| self.store_branch(l, progress.waiting + 1, &current));
                let mirrored =
                    interaction.reflect(l, &branch.ray(), evaluated.parameters.surface.frame.normal);
                let direction_steps =
                    if is_transmitted { branch.differentials[1] } else { mirrored.direction_steps };
                let next = Branch {
                    segment: spawn::from_surface(
                        &interaction.spawn_point(l),
                        hit.rank(),
                        ray.direction,
                        is_transmitted.into(),
                    ),
                    differentials: [mirrored.origin_steps, direction_steps],
                    throughput,
                    media: evaluated.media[usize::from(is_transmitted)],
                    bounces: branch.bounces + 1,
                    is_unobstructed: branch.is_unobstructed & is_transmitted,
                    ..onward
                };
                (next, progress.waiting + is_stacked.to_uint())
            });
        }
        l.when(current.is_bright(), (), |l| self.store_branch(l, 0.into(), &current));
        Progress { goes_on: current.is_bright(), ..progress }
    }
}
