//! The path tracer.
//!
//! A backend may take its paths through the steps of a [`PathTracer`] in any order that suits it.

mod vertex;

use super::bsdf::Bsdf;
use super::eye::{Leg, identify, write_sample};
use super::immersion;
use super::media::Media;
use super::sampler::Sampler;
use super::shadow::Sightline;
use super::sources::Receiver;
use super::substance::Substance;
use crate::Fidelity;
use crate::camera::View;
use crate::hit::Hit;
use crate::kernel::Context;
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::material_flags;
use crate::math::pow2;
use crate::sensor::{Noise, Optics};
use crate::shade::Shader;
use crate::shade::contact::Contact;
use crate::trace::{Stop, Tracer};
use vertex::Vertex;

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

/// One sample, on its way from the eye.
#[derive(Clone, Copy, State)]
pub struct Path<L: Lanes> {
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
    alpha: Float<L>,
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
    /// Whether all that it has met was perfectly smooth, so that the next surface shows in the picture.
    sees_sharply: Mask<L>,
}

/// Light that counts unless it is shadowed.
#[derive(Clone, Copy, State)]
pub struct Connection<L: Lanes> {
    sightline: Sightline<L>,
    radiance: Vec3<L>,
}

/// The steps that each path takes, round after round.
pub struct PathTracer<'a, L: Lanes, T> {
    /// The launch.
    pub context: &'a Context<L>,
    /// The walk.
    pub tracer: &'a T,
    /// Whether it notes albedo, normal and distance.
    pub guides: bool,
}

#[lanes]
impl<'a, L: Lanes, T: Tracer<L>> PathTracer<'a, L, T> {
    /// Traces an index's samples, which are spread over the tile so that all indices have a like amount of work.
    /// A lane whose path ends starts its next in the same loop, so lanes stay busy however paths differ.
    pub fn run(&self, l: L, index: Uint<L>) {
        let parameters = &self.context.parameters;
        l.repeat(
            Path { number: index, ..State::zero() },
            |path| path.number.lt(parameters.job.sample_count()),
            |l, path| {
                let mut path = l.when(!path.goes_on(), path, |l| self.start(l, path.number));
                let (hit, mut connection) = (self.trace(l, &path), Connection::zero());
                self.scatter(l, &mut path, hit, &mut connection);
                self.settle(l, &mut path, &connection);
                Path { number: path.goes_on().select(path.number, path.number + parameters.threads), ..path }
            },
        );
    }

    fn view(&self, l: L, path: &Path<L>) -> View<L> {
        self.context.parameters.view(l, path.moment, path.camera)
    }

    fn shader<'b>(&'b self, view: &'b View<L>) -> Shader<'b, L, T> {
        Shader {
            context: self.context,
            tracer: self.tracer,
            view,
            fidelity: Fidelity::VeryHigh,
            pixel: [0.into(); 2],
        }
    }

    /// The path of one of the tile's samples. Even one that does not go on must take a round.
    pub fn start(&self, l: L, number: Uint<L>) -> Path<L> {
        l.outlined(|l| Path::start(l, self.context, number))
    }

    /// The first step of a round: what a path's leg hits.
    pub fn trace(&self, l: L, path: &Path<L>) -> Hit<L> {
        self.tracer.trace(l, self.context, &self.view(l, path).world, &path.leg.query(), Stop::Nearest)
    }

    /// The second: it gathers what is emitted there, and samples a light and its next leg.
    pub fn scatter(&self, l: L, path: &mut Path<L>, hit: Hit<L>, connection: &mut Connection<L>) {
        l.outlined(|l| {
            let view = self.view(l, path);
            let shader = self.shader(&view);
            let vertex = Vertex { shader: &shader, guides: self.guides };
            let (radiance, alpha) = l
                .when(!hit.exists(), (path.radiance, path.alpha), |l| l.outlined(|l| vertex.escape(l, path)));
            let ended = Path { weight: Vec3::splat(0.0), radiance, alpha, ..*path };
            (*path, *connection) = l.when(hit.exists(), (ended, Connection::zero()), |l| {
                let mut facet = shader.facet(l, hit);
                let material = shader.dress(l, &mut facet, hit);
                let contact = Contact::sharp(&path.leg.query().ray, path.leg.direction, &facet);
                vertex.meet(l, *path, hit, &contact, &material)
            })
        })
    }

    /// The last: it gathers that light unless it is shadowed, and writes its sample if it has ended.
    pub fn settle(&self, l: L, path: &mut Path<L>, connection: &Connection<L>) {
        path.radiance = l.outlined(|l| {
            let view = self.view(l, path);
            let shader = self.shader(&view);
            let radiance = l.when(connection.radiance.greatest().gt(0.0), path.radiance, |l| {
                let clarity = connection.sightline.clarity(l, &shader, |l, contact, material| {
                    let substance =
                        Substance::new(l, self.context.features, contact, material, State::zero());
                    let bsdf = Bsdf::new(
                        l,
                        substance.layers,
                        contact.toward_eye,
                        path.loose_pair(Loose::ShadowFacet),
                    );
                    let lit = !material.flags.has(material_flags::UNLIT);
                    Vec3::splat(1.0).lerp(lit.select(bsdf.passage(l), Vec3::splat(0.0)), substance.opacity)
                });
                path.radiance + connection.radiance * clarity
            });
            l.when(!path.goes_on(), (), |l| {
                write_sample(
                    l,
                    path.number,
                    shader.expose(l, radiance.min(Vec3::splat(pow2(60)))),
                    path.alpha,
                )
            });
            radiance
        });
    }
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
            sees_sharply: true.into(),
            alpha: 1.0.into(),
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
            media: immersion::read(l, context, &view),
            leg: Leg::from_eye(l, context, &view, &sight, || fresh.random(Pair::Direction)),
            weight: Vec3::splat(sight.exists.select(Float::from(1.0), 0.0)),
            ..fresh
        }
    }

    /// Whether it has another leg.
    pub fn goes_on(&self) -> Mask<L> {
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
