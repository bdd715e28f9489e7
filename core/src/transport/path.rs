//! The path tracer. At each surface it samples a light and the material, and weighs the two by Veach's power
//! heuristic.
//!
//! A lane whose path ends starts its next sample in the same loop, so lanes stay busy however paths differ.

use super::GROUP;
use super::bsdf::Bsdf;
use super::eye::{Leg, identify, write_guides, write_sample};
use super::media::Media;
use super::sampler::Sampler;
use super::shadow::Sightline;
use super::sources::{Lighting, Receiver};
use super::substance::{Substance, emission};
use crate::Fidelity;
use crate::hit::{Hit, NEAREST};
use crate::kernel::Context;
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Material, material_flags};
use crate::math::pow2;
use crate::sensor::{Noise, Optics};
use crate::shade::contact::Contact;
use crate::shade::{MAX_LAYERS, Shader};
use crate::trace::{Stop, Tracer};

/// Russian roulette starts where a path's weight falls below this.
const ROULETTE_WEIGHT: f32 = 0.25;

/// Likewise for a shadow ray, whose light falls below this share of what its path has gathered.
const ROULETTE_LIGHT: f32 = 0.3;

/// The pairs of random numbers that the camera takes, and then each surface.
#[derive(Clone, Copy)]
enum Pair {
    /// The place in the pixel; the light, and the point on it.
    Place,
    /// The point of the aperture; the layer, and the direction from it.
    Direction,
    /// The time.
    Time,
}

/// The unstratified random numbers of each surface.
#[derive(Clone, Copy)]
enum Loose {
    Opacity,
    Roulette,
    Shadow,
    Side,
    Spare,
    /// Two for its own facet, and two for those of the surfaces that shadow it.
    Facet,
    ShadowFacet = 7,
}

#[derive(Clone, Copy, State)]
struct Path<L: Lanes> {
    /// Its number among the tile's samples.
    number: Uint<L>,
    camera: Uint<L>,
    moment: Uint<L>,
    sampler: Sampler<L>,
    leg: Leg<L>,
    media: Media<L>,
    /// The share of light along the leg that reaches the eye; zero once the path has ended.
    weight: Vec3<L>,
    radiance: Vec3<L>,
    /// The density with which the leg was sampled, or zero if sampling a light could not have found it.
    density: Float<L>,
    /// The side on which the leg's origin gathered light.
    facing: Vec3<L>,
    bounces: Uint<L>,
    /// The surfaces that it has met, including those that it went straight through.
    surfaces: Uint<L>,
    /// Whether it has only ever passed through clear things.
    is_unobstructed: Mask<L>,
    /// Whether it has yet to meet anything that is there.
    is_unguided: Mask<L>,
}

/// Light that counts unless it is shadowed.
#[derive(Clone, Copy, State)]
struct Connection<L: Lanes> {
    sightline: Sightline<L>,
    radiance: Vec3<L>,
}

/// The weight of a sample of one density, beside another way to get it.
#[lanes]
fn power_heuristic<L: Lanes>(own: Float<L>, other: Float<L>) -> Float<L> {
    let ratio = other.min(pow2(60)).over(own).min(pow2(30));
    (1.0 + ratio * ratio).recip()
}

#[lanes]
pub fn run<L: Lanes>(l: L, context: &Context<L>, tracer: &impl Tracer<L>, guides: bool, index: Uint<L>) {
    let job = &context.parameters.job;
    let first = (index & !(GROUP - 1)) * job.run + (index & (GROUP - 1));
    let end = (first + job.run * GROUP).signed_min(job.sample_count());
    let ended = |number| Path { number, ..State::zero() };
    l.repeat(
        ended(first),
        |path| path.number.lt(end),
        |l, path| {
            let path = l.when(!path.goes_on(), path, |l| Path::start(l, context, path.number));
            let view = context.parameters.view(l, path.moment, path.camera);
            let shader =
                Shader { context, tracer, view: &view, fidelity: Fidelity::VeryHigh, pixel: [0.into(); 2] };
            let (path, alpha) = Step { shader: &shader, guides }.take(l, path);
            l.when(!path.goes_on(), path, |l| {
                write_sample(
                    l,
                    path.number,
                    shader.expose(l, path.radiance.min(Vec3::splat(pow2(60)))),
                    alpha,
                );
                Path { number: path.number + GROUP, ..path }
            })
        },
    );
}

#[lanes]
impl<L: Lanes> Path<L> {
    fn start(l: L, context: &Context<L>, number: Uint<L>) -> Self {
        let (parameters, job) = (&context.parameters, &context.parameters.job);
        let (pixel, index) = identify(context, number);
        let fresh = Self {
            number,
            camera: pixel.camera,
            sampler: Sampler::new(Noise::at(l, context, &pixel).1.branch(u32::MAX.into()), index),
            is_unobstructed: true.into(),
            is_unguided: true.into(),
            ..State::zero()
        };
        let offset = l.when(!job.is_jittered, job.jitter, |_| fresh.random(Pair::Place));
        let position =
            each([0, 1], |axis| (pixel.place[axis].to_float() + offset[axis]) * job.upscale.to_float());
        let moment = l.when(parameters.times.is_nonzero(), 0.into(), |_| {
            let exposed = fresh.random(Pair::Time)[0];
            if context.features.rolling_shutter {
                parameters.rolling_moment(pixel.place, exposed)
            } else {
                parameters.moment_at(exposed)
            }
        });
        let view = parameters.view(l, moment, pixel.camera);
        let mut sight = Optics::new(context, &view).sight(l, position);
        sight.exists = sight.exists & parameters.wants(l, pixel.camera, pixel.outputs);
        Self {
            moment,
            leg: Leg::from_eye(l, context, &view, &sight, || fresh.random(Pair::Direction)),
            weight: Vec3::splat(sight.exists.select(Float::from(1.0), 0.0)),
            ..fresh
        }
    }

    fn goes_on(&self) -> Mask<L> {
        self.weight.greatest().gt(0.0)
    }

    fn random(&self, pair: Pair) -> [Float<L>; 2] {
        self.sampler.pair(self.surfaces * 3 + pair as u32)
    }

    fn loose(&self, number: Loose) -> Float<L> {
        self.loose_pair(number)[0]
    }

    fn loose_pair(&self, first: Loose) -> [Float<L>; 2] {
        each([0, 1], |k| self.sampler.loose(self.surfaces).uniform(first as u32 + k))
    }

    fn receiver(&self) -> Receiver<L> {
        Receiver { origin: self.leg.origin, facing: self.facing }
    }
}

/// One round of the loop.
struct Step<'a, L: Lanes, T> {
    shader: &'a Shader<'a, L, T>,
    guides: bool,
}

#[lanes]
impl<L: Lanes, T: Tracer<L>> Step<'_, L, T> {
    /// Follows a path's leg to its end, and gives its alpha too.
    fn take(&self, l: L, path: Path<L>) -> (Path<L>, Float<L>) {
        let Shader { context, tracer, view, .. } = *self.shader;
        let query = path.leg.query();
        let hit = tracer.trace(l, context, &view.world, &query, Stop::Nearest);
        let escaped =
            l.when(!hit.exists(), (path.radiance, 1.0.into()), |l| l.outlined(|l| self.escape(l, &path)));
        let ended = Path { weight: Vec3::splat(0.0), radiance: escaped.0, ..path };
        let (mut path, connection) = l.when(hit.exists(), (ended, Connection::zero()), |l| {
            let (facet, material) = self.shader.surface(l, hit);
            self.meet(l, path, hit, &Contact::sharp(&query.ray, path.leg.direction, facet), &material)
        });

        path.radiance = l.when(connection.radiance.greatest().gt(0.0), path.radiance, |l| {
            let clarity = connection.sightline.clarity(l, self.shader, |l, contact, material| {
                let substance = Substance::new(l, context.features, contact, material, State::zero());
                let bsdf =
                    Bsdf::new(l, substance.layers, contact.toward_eye, path.loose_pair(Loose::ShadowFacet));
                let lit = !material.flags.has(material_flags::UNLIT);
                Vec3::splat(1.0).lerp(lit.select(bsdf.passage(l), Vec3::splat(0.0)), substance.opacity)
            });
            path.radiance + connection.radiance * clarity
        });
        (path, escaped.1)
    }

    /// Drops at random light that would add little to what a path has, which saves its shadow ray.
    fn thinned(path: &Path<L>, light: Vec3<L>) -> Vec3<L> {
        let (brightness, bar) = (light.greatest(), (path.radiance.greatest() * ROULETTE_LIGHT).tidy());
        let survives = (path.loose(Loose::Shadow) * bar).lt(brightness);
        brightness.lt(bar).select(light * survives.select(bar.over(brightness.max(pow2(-40))), 0.0), light)
    }

    /// Light that has bounced so many times, within the clamp if that is more than once.
    fn clamped(&self, l: L, light: Vec3<L>, bounces: Uint<L>) -> Vec3<L> {
        let (light, most) =
            (light.min(Vec3::splat(pow2(60))).tidy(), self.shader.context.parameters.job.clamp);
        l.when(bounces.ge(2) & light.greatest().gt(most), light, |_| light * most.over(light.greatest()))
    }

    /// The radiance and the alpha of a path that leaves the scene.
    fn escape(&self, l: L, path: &Path<L>) -> (Vec3<L>, Float<L>) {
        let (context, direction) = (self.shader.context, path.leg.direction);
        if self.guides {
            l.when(path.is_unguided, (), |l| {
                write_guides(l, context, path.number, State::zero(), 0.0.into())
            });
        }
        let lighting = Lighting::new(l, self.shader);
        let stands_in = lighting.sources.is_unlit & !path.is_unobstructed;
        let sky = stands_in.select(Vec3::splat(1.0), self.shader.background(l, direction));
        let share = l.when(path.density.gt(0.0), 1.0.into(), |l| {
            power_heuristic(path.density, lighting.panorama_density(l, &path.receiver(), direction))
        });
        let radiance = path.radiance + self.clamped(l, path.weight * sky * share, path.bounces);
        let is_hidden = context.parameters.job.is_transparent & path.is_unobstructed;
        is_hidden.select((path.radiance, 1.0 - path.weight.mean()), (radiance, 1.0.into()))
    }

    /// Gathers a surface's emission, and goes on from it.
    fn meet(
        &self,
        l: L,
        mut path: Path<L>,
        hit: Hit<L>,
        contact: &Contact<L>,
        material: &Material<L>,
    ) -> (Path<L>, Connection<L>) {
        let context = self.shader.context;
        let substance = Substance::new(l, context.features, contact, material, path.media);
        if context.features.volumes {
            path.weight =
                (path.weight * substance.media[0].innermost(l).clarity(l, hit.t - path.leg.start.t)).tidy();
        }
        let emitted = emission(l, (&contact.facet, material), contact.weights, None) * substance.opacity;
        path.radiance = l.when(emitted.greatest().gt(0.0), path.radiance, |l| {
            let share = l.when(path.density.gt(0.0), 1.0.into(), |l| {
                l.outlined(|l| {
                    let lighting = Lighting::new(l, self.shader);
                    let other =
                        lighting.hit_density(l, &path.receiver(), path.leg.direction, hit, &contact.plane);
                    power_heuristic(path.density, other)
                })
            });
            path.radiance + self.clamped(l, path.weight * emitted * share, path.bounces)
        });

        path.surfaces = path.surfaces + 1;
        let is_there = path.loose(Loose::Opacity).lt(substance.opacity);
        let has_room = path.surfaces.lt(MAX_LAYERS + context.parameters.job.max_bounces);
        let goes_through = has_room & !is_there;
        if self.guides {
            l.when(path.is_unguided & !goes_through, (), |l| {
                let layers = &substance.layers;
                write_guides(
                    l,
                    context,
                    path.number,
                    [layers.base_color, layers.surface.frame.normal],
                    hit.t,
                );
            });
        }
        let through =
            Path { leg: Leg { start: hit, ..path.leg }, is_unguided: path.is_unguided & !is_there, ..path };
        let unscattered = Path { weight: goes_through.select(path.weight, Vec3::splat(0.0)), ..through };
        let scatters = has_room & is_there & !material.flags.has(material_flags::UNLIT);
        l.when(scatters, (unscattered, Connection::zero()), |l| self.scatter(l, through, contact, &substance))
    }

    /// Samples a light and a direction, for a path whose leg starts at the surface.
    fn scatter(
        &self,
        l: L,
        path: Path<L>,
        contact: &Contact<L>,
        substance: &Substance<L>,
    ) -> (Path<L>, Connection<L>) {
        let bsdf = Bsdf::new(l, substance.layers, contact.toward_eye, path.loose_pair(Loose::Facet));
        let may_bounce = path.bounces.lt(self.shader.context.parameters.job.max_bounces);
        let facing = bsdf.layers.transmission.gt(0.0).select(Vec3::splat(0.0), contact.plane.facing);

        let connection = l.when(may_bounce & bsdf.is_rough(), Connection::zero(), |l| {
            self.connect(
                l,
                &path,
                contact,
                (&bsdf, substance),
                &Receiver { origin: contact.lifted(), facing },
            )
        });

        let scatter = bsdf.sample(l, path.random(Pair::Direction), path.loose(Loose::Side));
        let is_clear = scatter.is_sharp & scatter.passes;
        // A window leaves the leg as it is, so that lights are sampled through it.
        let is_straight = is_clear & !bsdf.layers.refracts;
        let bounced = Path {
            leg: Leg::leaving(contact, path.leg.start, scatter.direction, scatter.passes),
            media: scatter.passes.select(substance.media[1], substance.media[0]),
            density: scatter.density,
            facing,
            bounces: path.bounces + 1,
            is_unobstructed: path.is_unobstructed & is_clear,
            ..path
        };
        let keeps_side = scatter.is_sharp | (passes(contact, scatter.direction) ^ !scatter.passes);
        let weight = (path.weight * scatter.weight).min(Vec3::splat(pow2(30))).tidy();
        let next = Path {
            weight: (is_straight | (may_bounce & keeps_side)).select(weight, Vec3::splat(0.0)),
            ..is_straight.select(path, bounced)
        };
        (self.roulette(l, next), connection)
    }

    fn connect(
        &self,
        l: L,
        path: &Path<L>,
        contact: &Contact<L>,
        (bsdf, substance): (&Bsdf<L>, &Substance<L>),
        receiver: &Receiver<L>,
    ) -> Connection<L> {
        let arrival = Lighting::new(l, self.shader).sample(
            l,
            receiver,
            path.random(Pair::Place),
            path.loose(Loose::Spare),
        );
        let (direction, through) = (arrival.direction, passes(contact, arrival.direction));
        // Shading normals must not let light through a surface, nor reflect it from behind.
        let keeps_side = through ^ direction.dot(bsdf.layers.surface.frame.normal).tidy().gt(0.0);
        l.when(keeps_side & arrival.light.greatest().tidy().gt(0.0), Connection::zero(), |l| {
            let response = bsdf.eval(l, direction);
            let share = arrival
                .is_punctual
                .select(Float::from(1.0), power_heuristic(arrival.density, response.density));
            let scattered = (response.value * share.over(arrival.density)).min(Vec3::splat(pow2(40)));
            let mut light = arrival.light.min(Vec3::splat(pow2(50))) * scattered;
            if self.shader.context.features.volumes {
                let media = through.select(substance.media[1], substance.media[0]);
                light = light.tidy() * media.innermost(l).clarity(l, arrival.far);
            }
            let origin = l.when(through, receiver.origin, |_| {
                contact.facet.corners.lift(contact.weights, -contact.plane.facing)
            });
            let start = Hit { t: NEAREST.into(), ..path.leg.start };
            Connection {
                sightline: Sightline { origin, direction, far: arrival.far, start },
                radiance: Self::thinned(path, self.clamped(l, path.weight * light, path.bounces + 1)),
            }
        })
    }

    /// Ends a dim path at random, and makes up for that in those that go on.
    fn roulette(&self, l: L, path: Path<L>) -> Path<L> {
        let mut brightness = path.weight.greatest() * (1.0 / ROULETTE_WEIGHT);
        if self.shader.context.features.volumes {
            // Radiance that a solid compresses expands again on the way out.
            let ior = path.media.innermost(l).ior;
            brightness = brightness * ior * ior;
        }

        let at_risk = brightness.lt(1.0) & !path.is_unobstructed;
        let survives = path.loose(Loose::Roulette).lt(brightness);
        let factor = survives.select(Float::from(1.0).over(brightness), 0.0);
        Path { weight: at_risk.select(path.weight * factor, path.weight), ..path }
    }
}

/// Whether a direction leads to the far side of a triangle.
#[lanes]
fn passes<L: Lanes>(contact: &Contact<L>, direction: Vec3<L>) -> Mask<L> {
    direction.dot(contact.plane.facing).tidy().lt(0.0)
}
