//! The Whitted tracer: punctual lights with sharp shadows, and both rays at every mirror and glass.
//!
//! Each sample walks its own tree of rays depth first. The rays that wait lie in the sample buffer, at most two for
//! each bounce, so their room is known before a launch and none is ever dropped. Where launches must be short, a sample
//! *pauses* after a few rays, and keeps its progress there too.

use super::bsdf::{Bsdf, Layers, coat_reflectance};
use super::eye::{Leg, identify, write_guides, write_sample};
use super::immersion;
use super::media::Media;
use super::shading::{Onward, Scattered, SurfacePoint};
use super::shadow::Sightline;
use super::sources::Lighting;
use super::substance::{Substance, emission};
use crate::Fidelity;
use crate::hit::{Hit, NEAREST};
use crate::kernel::{Context, Features, Image};
use crate::lanes::{Float, Host, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Environment, Glow, LightKind, Map, Material, NONE, Sources, material_flags};
use crate::script::Script;
use crate::sensor::Optics;
use crate::shade::contact::{Beam, Contact};
use crate::shade::light::Source;
use crate::shade::variation::Atmosphere;
use crate::shade::{FAINT, MAX_LAYERS, Shader};
use crate::surface::blend;
use crate::trace::{Stop, Tracer};
use core::f32::consts::FRAC_1_PI;

/// The rays that a sample follows before it pauses.
const RAYS_AT_ONCE: u32 = 8;

/// A ray that is yet to be followed.
#[derive(Clone, Copy, State)]
#[record(quads = 9)]
struct Branch<L: Lanes> {
    leg: Leg<L>,
    /// How its origin and its direction change from sample to sample.
    steps: [[Vec3<L>; 2]; 2],
    weight: Vec3<L>,
    media: Media<L>,
    bounces: Uint<L>,
    /// The surfaces on the way to it.
    surfaces: Uint<L>,
    /// Whether it has only ever passed through things.
    is_unobstructed: Mask<L>,
}

/// What a sample has gathered, and where it is in its tree.
#[derive(Clone, Copy, State)]
#[record(quads = 11)]
struct Progress<L: Lanes> {
    radiance: Vec3<L>,
    alpha: Float<L>,
    /// The number of branches that wait.
    waiting: Uint<L>,
    branch: Branch<L>,
}

/// Whether a surface can send more than one ray on.
fn forks(features: Features, shading: Option<Script>) -> bool {
    features.translucency || shading.is_some()
}

/// What a kernel of this tracer does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Whitted {
    /// Whether it also notes albedo, normal and distance.
    pub guides: bool,
    /// A user's [`Shading`](super::Shading).
    pub shading: Option<Script>,
    /// Whether samples pause. One that does sets the first word of [`Buffer::Answers`], and goes on in a launch
    /// whose [`step`](crate::film::Job::step) is not 0.
    pub pauses: bool,
}

impl Whitted {
    /// The room that each sample needs besides its result.
    pub fn continuation_quads(self, features: Features, max_bounces: u32) -> u32 {
        let waiting = if forks(features, self.shading) { 2 * max_bounces } else { 0 };
        waiting * Branch::<Host>::QUADS + u32::from(self.pauses) * Progress::<Host>::QUADS
    }
}

#[lanes]
pub fn run<L: Lanes>(
    l: L,
    context: &Context<L>,
    tracer: &impl Tracer<L>,
    Whitted { guides, shading, pauses }: Whitted,
    number: Uint<L>,
) {
    let (parameters, (pixel, index)) = (&context.parameters, identify(context, number));
    let image =
        Image { outputs: pixel.outputs, fidelity: Fidelity::VeryHigh, multisampled: true, staged: false };
    let sample = image.sample(l, context, &pixel, index);
    let (position, optics) = (sample.position(pixel.place), Optics::new(context, &sample.view));
    let mut sight = optics.sight(l, position);
    sight.exists = sight.exists & parameters.wants(l, pixel.camera, pixel.outputs);
    let (origin_steps, direction_steps) = optics.steps(l, position, &sight);
    let scale = sight.direction.direction_and_inverse_length().1 * parameters.grid_step;
    let branch = Branch {
        leg: Leg::from_eye(l, context, &sample.view, &sight, State::zero),
        steps: [
            each(origin_steps, |step| step * parameters.grid_step),
            each(direction_steps, |step| step * scale),
        ],
        weight: Vec3::splat(sight.exists.select(Float::from(1.0), 0.0)),
        media: immersion::read(l, context, &sample.view),
        is_unobstructed: true.into(),
        ..State::zero()
    };
    let shader = Shader { context, tracer, view: &sample.view, fidelity: image.fidelity, pixel: pixel.place };
    let tree = Tree { shader: &shader, guides, shading, number };
    let start = Progress { radiance: Vec3::splat(0.0), alpha: 1.0.into(), waiting: 0.into(), branch };
    let job = &parameters.job;
    let paused = tree
        .slot(0.into(), if forks(context.features, shading) { job.max_bounces * 2 } else { 0.into() })
        + number * Progress::<L>::QUADS;
    let resumes = job.step.is_nonzero() & pauses;
    let start = l.when(resumes, start, |l| Progress::load(l, Buffer::Samples, paused));
    let end = l.when(!resumes | start.branch.is_bright(), start, |l| {
        let (end, _) = l.iterate((start, Uint::from(1)), |l, (progress, rays)| {
            let (has_more, progress) = tree.advance(l, progress);
            (has_more & (rays.lt(RAYS_AT_ONCE) | !pauses), (progress, rays + 1))
        });
        end
    });
    if pauses {
        l.outlined(|l| end.store(l, Buffer::Samples, paused));
        l.when(end.branch.is_bright(), (), |l| l.store_words(Buffer::Answers, 0.into(), &[1.into()]));
    }
    write_sample(l, number, shader.expose(l, end.radiance), end.alpha);
}

/// One sample's tree of rays.
struct Tree<'a, L: Lanes, T> {
    shader: &'a Shader<'a, L, T>,
    guides: bool,
    shading: Option<Script>,
    number: Uint<L>,
}

#[lanes]
impl<L: Lanes> Branch<L> {
    fn is_bright(&self) -> Mask<L> {
        self.weight.greatest().ge(FAINT)
    }

    fn beam(&self) -> Beam<L> {
        let (Leg { origin, direction, .. }, [origin_steps, direction_steps]) = (self.leg, self.steps);
        Beam { origin, direction, origin_steps, direction_steps }
    }
}

#[lanes]
impl<L: Lanes, T: Tracer<L>> Tree<'_, L, T> {
    /// The address of a waiting branch. Those at one depth lie together, so that memory for the deepest stays cold.
    fn slot(&self, number: Uint<L>, depth: Uint<L>) -> Uint<L> {
        let count = self.shader.context.parameters.job.sample_count();
        count * if self.guides { 3 } else { 1 } + (depth * count + number) * Branch::<L>::QUADS
    }

    /// Follows one branch to its hit, and says whether there is another.
    fn advance(&self, l: L, progress: Progress<L>) -> (Mask<L>, Progress<L>) {
        let (&Shader { context, tracer, view, .. }, branch) = (self.shader, progress.branch);
        let hit = tracer.trace(l, context, &view.world, &branch.leg.query(), Stop::Nearest);
        let mut progress = Progress { branch: Branch { weight: Vec3::splat(0.0), ..branch }, ..progress };
        (progress.radiance, progress.alpha) =
            l.when(!hit.exists(), (progress.radiance, progress.alpha), |l| {
                self.note_guides(l, &branch, State::zero(), 0.0.into());
                let radiance =
                    progress.radiance + branch.weight * self.shader.background(l, branch.leg.direction);
                (context.parameters.job.is_transparent & branch.is_unobstructed).select(
                    (progress.radiance, progress.alpha - branch.weight.mean()),
                    (radiance, progress.alpha),
                )
            });
        progress = l.when(hit.exists(), progress, |l| l.outlined(|l| self.meet(l, progress, branch, hit)));
        if forks(context.features, self.shading) {
            progress = l.when(!progress.branch.is_bright() & progress.waiting.is_nonzero(), progress, |l| {
                let waiting = progress.waiting - 1;
                Progress {
                    waiting,
                    branch: Branch::load(l, Buffer::Samples, self.slot(self.number, waiting)),
                    ..progress
                }
            });
        }
        (progress.branch.is_bright(), progress)
    }

    fn note_guides(&self, l: L, branch: &Branch<L>, guides: [Vec3<L>; 2], distance: Float<L>) {
        if self.guides {
            l.when(branch.surfaces.eq(0), (), |l| {
                write_guides(l, self.shader.context, self.number, guides, distance)
            });
        }
    }

    /// Shades a hit, and takes up the branches that leave it.
    fn meet(&self, l: L, mut progress: Progress<L>, mut branch: Branch<L>, hit: Hit<L>) -> Progress<L> {
        let context = self.shader.context;
        let mut facet = self.shader.facet(l, hit);
        let material = self.shader.dress(l, &mut facet, hit);
        let contact = Contact::new(l, &branch.beam(), &facet, hit.t, false.into());
        let substance = Substance::new(l, context.features, &contact, &material, branch.media);
        let normal = substance.layers.surface.frame.normal;
        self.note_guides(l, &branch, [substance.layers.base_color, normal], hit.t);
        if context.features.volumes {
            branch.weight =
                branch.weight * substance.media[0].innermost(l).clarity(l, hit.t - branch.leg.start.t);
        }
        let (mut scattered, light) = self.shade(l, &contact, &material, &substance, hit);
        if let Some(script) = self.shading {
            let point = SurfacePoint {
                position: facet.corners.at(contact.weights),
                normal,
                toward_eye: contact.toward_eye,
                uv: each([0, 1], |axis| {
                    blend(each(facet.vertices, |vertex| vertex.uv[axis]), contact.weights).tidy()
                }),
                base_color: substance.layers.base_color,
                light: light.tidy(),
                instance: hit.instance,
                class: facet.instance.class,
                bounces: branch.bounces,
            };
            scattered =
                l.outlined(|l| script.run::<L, _, Scattered<L>>(l, (point, scattered.checked())).checked());
        }
        progress.radiance = progress.radiance + branch.weight * scattered.radiance;

        let onward = Branch { surfaces: branch.surfaces + 1, ..branch };
        let weight = |share: Vec3<L>, has_room: Mask<L>| {
            has_room.select((branch.weight * share).tidy(), Vec3::splat(0.0))
        };
        let may_bounce = branch.bounces.lt(context.parameters.job.max_bounces);
        let mirrored = contact.reflect(&branch.beam(), normal);
        let bounce = |ray: Onward<L>, passes: bool| Branch {
            leg: Leg::leaving(&contact, hit, ray.direction, passes.into()),
            steps: [mirrored.origin_steps, if passes { branch.steps[1] } else { mirrored.direction_steps }],
            weight: weight(ray.weight, may_bounce),
            media: substance.media[usize::from(passes)],
            bounces: branch.bounces + 1,
            is_unobstructed: branch.is_unobstructed & passes,
            ..onward
        };
        if !forks(context.features, self.shading) {
            return Progress { branch: bounce(scattered.reflected, false), ..progress };
        }
        let through = weight(scattered.through, branch.surfaces.lt(MAX_LAYERS));
        progress.branch = Branch { leg: Leg { start: hit, ..branch.leg }, weight: through, ..onward };
        for next in [bounce(scattered.refracted, true), bounce(scattered.reflected, false)] {
            let waits = next.is_bright() & progress.branch.is_bright();
            l.when(waits, (), |l| {
                l.outlined(|l| {
                    progress.branch.store(l, Buffer::Samples, self.slot(self.number, progress.waiting))
                })
            });
            progress.waiting = progress.waiting + waits.to_uint();
            progress.branch = next.is_bright().select(next, progress.branch);
        }
        progress
    }

    /// What a material does with a ray, and what a white matte one would send back from the punctual lights.
    fn shade(
        &self,
        l: L,
        contact: &Contact<L>,
        material: &Material<L>,
        substance: &Substance<L>,
        hit: Hit<L>,
    ) -> (Scattered<L>, Vec3<L>) {
        let (layers, opacity) = (substance.layers, substance.opacity);
        let (bsdf, normal) =
            (Bsdf::new(l, layers, contact.toward_eye, State::zero()), layers.surface.frame.normal);
        let (cosine, mirrored) = (contact.toward_eye.dot(normal), (-contact.toward_eye).reflect(normal));
        let split = layers.split(l, cosine);

        // One sharp ray stands for a reflection only as far as the surface is smooth; the surroundings' glow
        // stands in for the rest.
        let smoothness = |roughness: Float<L>| (1.0 - roughness * 4.0).max(0.0);
        let roughness = layers.surface.roughness();
        let polish = smoothness(roughness).lerp(1.0 - roughness, layers.metallic.max(layers.transmission));
        let mut mirror = split.reflected * (bsdf.under_coat * polish);
        let mut haze = layers.split(l, cosine.lerp(1.0.into(), roughness)).reflected
            * (bsdf.under_coat * (1.0 - polish));
        if let Some((strength, coat)) = &layers.coat {
            let (share, polish) = (coat_reflectance(*strength, cosine), smoothness(coat.roughness()));
            mirror = mirror + share * polish;
            haze = haze + (1.0 - bsdf.under_coat) * (1.0 - polish);
        }

        let sources = Lighting::new(l, self.shader).sources;
        let environment = Environment::load(l, Buffer::Library, self.shader.view.environment);
        let open =
            Float::from(1.0).lerp(contact.sample(l, material, Map::Occlusion).x, material.occlusion_strength);
        let [around, ahead] =
            each([normal, mirrored], |direction| self.glow(l, &environment, &sources, direction));
        let (direct, light) =
            l.outlined(|l| self.direct_light(l, &environment, &sources, contact, &bsdf, hit));
        let reflected = (bsdf.diffuse * around + haze * ahead) * open + direct;

        let share = material.flags.has(material_flags::UNLIT).select(Float::from(0.0), opacity);
        let emitted = emission(l, (contact.facet, material), contact.weights, contact.footprint.as_ref());
        let (passed, none) = (split.passed * (bsdf.under_coat * share), Vec3::splat(0.0));
        let scattered = Scattered {
            radiance: emitted * opacity + reflected * share,
            reflected: Onward { weight: mirror * share, direction: mirrored },
            refracted: Onward {
                weight: layers.refracts.select(passed, none),
                direction: bsdf.refract(normal, &split),
            },
            through: layers.refracts.select(none, passed) + (1.0 - opacity),
        };
        (scattered, light)
    }

    /// The radiance of a white matte surface that faces a direction, under the ambient light and the panorama.
    fn glow(&self, l: L, environment: &Environment<L>, sources: &Sources<L>, direction: Vec3<L>) -> Vec3<L> {
        l.outlined(|l| {
            let panorama = l.when(sources.quarters.ne(NONE), Vec3::splat(0.0), |l| {
                Glow::load(l, Buffer::Library, sources.glow)
                    .along(self.shader.turn_background(l, direction, 1.0))
            });
            match Atmosphere::of(l, self.shader.context, self.shader.view) {
                Some(atmosphere) => {
                    environment.ambient * atmosphere.ambient + panorama * atmosphere.background
                }
                None => environment.ambient + panorama,
            }
        })
    }

    /// What a material and a white matte one reflect from the punctual lights. A panorama takes the headlight's place.
    fn direct_light(
        &self,
        l: L,
        environment: &Environment<L>,
        sources: &Sources<L>,
        contact: &Contact<L>,
        bsdf: &Bsdf<L>,
        hit: Hit<L>,
    ) -> (Vec3<L>, Vec3<L>) {
        let (origin, start) = (contact.lifted(), Hit { t: NEAREST.into(), ..hit });
        let (_, sums) =
            l.iterate((Uint::from(0), (Vec3::splat(0.0), Vec3::splat(0.0))), |l, (index, sums)| {
                let light = self.shader.light(l, environment, index);
                let Source { direction, illuminance, angular_radius, clearance } =
                    Source::new(&light, origin, contact.toward_eye);
                let is_headlight = light.kind.eq(LightKind::Headlight as u32);
                let cosine = direction.dot(bsdf.layers.surface.frame.normal);
                let shines =
                    (cosine.min(direction.dot(contact.plane.facing)) * illuminance.greatest()).tidy().gt(0.0);
                let sums = l.when(shines & !(is_headlight & sources.quarters.ne(NONE)), sums, |l| {
                    let far = is_headlight.select(Float::from(NEAREST), clearance);
                    let sightline = Sightline { origin, direction: direction.tidy(), far, start };
                    let arriving = illuminance
                        * sightline.clarity(l, self.shader, |l, contact, material| {
                            self.passage(l, contact, material)
                        });
                    let layers = Layers {
                        surface: bsdf.layers.surface.widened(angular_radius),
                        coat: bsdf
                            .layers
                            .coat
                            .map(|(strength, coat)| (strength, coat.widened(angular_radius))),
                        ..bsdf.layers
                    };
                    let value = bsdf.with_layers(layers).eval(l, direction).value;
                    (sums.0 + arriving * value, sums.1 + arriving * (cosine * FRAC_1_PI))
                });
                ((index + 1).lt(environment.light_count), (index + 1, sums))
            });
        sums
    }

    /// The share of a light that a surface lets through. Shadows do not bend.
    fn passage(&self, l: L, contact: &Contact<L>, material: &Material<L>) -> Vec3<L> {
        let Substance { layers, opacity, .. } =
            Substance::new(l, self.shader.context.features, contact, material, State::zero());
        let clear = material.flags.has(material_flags::UNLIT).select(Float::from(0.0), layers.transmission);
        Vec3::splat(1.0).lerp(layers.base_color * (clear * (1.0 - layers.metallic)), opacity)
    }
}
