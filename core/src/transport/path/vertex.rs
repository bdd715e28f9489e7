//! What happens to a path where its leg ends. It samples a light and the material, and weighs the two by Veach's
//! power heuristic.

use super::{Connection, Loose, Pair, Path};
use crate::hit::{Hit, NEAREST};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Material, material_flags};
use crate::math::pow2;
use crate::shade::contact::Contact;
use crate::shade::{MAX_LAYERS, Shader};
use crate::trace::Tracer;
use crate::transport::bsdf::Bsdf;
use crate::transport::eye::{Leg, write_guides};
use crate::transport::shadow::Sightline;
use crate::transport::sources::{Lighting, Receiver};
use crate::transport::substance::{Substance, emission};

/// Russian roulette starts where a path's weight falls below this.
const ROULETTE_WEIGHT: f32 = 0.25;

/// Likewise for a shadow ray, whose light falls below this share of what its path has gathered.
const ROULETTE_LIGHT: f32 = 0.3;

/// The weight of a sample of one density, beside another way to get it.
#[lanes]
fn power_heuristic<L: Lanes>(own: Float<L>, other: Float<L>) -> Float<L> {
    let ratio = other.min(pow2(60)).over(own).min(pow2(30));
    (1.0 + ratio * ratio).recip()
}

pub struct Vertex<'a, L: Lanes, T> {
    pub shader: &'a Shader<'a, L, T>,
    pub guides: bool,
}

#[lanes]
impl<L: Lanes, T: Tracer<L>> Vertex<'_, L, T> {
    /// Drops at random light that would add little to what a path has, which saves its shadow ray.
    fn thinned(&self, path: &Path<L>, light: Vec3<L>) -> Vec3<L> {
        let (brightness, bar) = (light.greatest(), (path.radiance.greatest() * ROULETTE_LIGHT).tidy());
        let bar = path.bounces.is_nonzero().select(bar.min(self.shader.context.parameters.job.clamp), bar);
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
    pub fn escape(&self, l: L, path: &Path<L>) -> (Vec3<L>, Float<L>) {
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
    pub fn meet(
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
        let emitted = emission(l, (contact.facet, material), contact.weights, None) * substance.opacity;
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
            l.when(path.sees_sharply & !goes_through, (), |l| {
                let layers = &substance.layers;
                let albedo = (layers.base_color * path.weight).min(Vec3::splat(1.0)).tidy();
                write_guides(l, context, path.number, [albedo, layers.surface.frame.normal], hit.t);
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
        let path = Path { sees_sharply: path.sees_sharply & !bsdf.is_rough(), ..path };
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
                light = light * media.innermost(l).clarity(l, arrival.far);
            }
            let origin = l.when(through, receiver.origin, |_| {
                contact.facet.corners.lift(contact.weights, -contact.plane.facing)
            });
            let start = Hit { t: NEAREST.into(), ..path.leg.start };
            Connection {
                sightline: Sightline { origin, direction, far: arrival.far, start },
                radiance: self.thinned(path, self.clamped(l, path.weight * light, path.bounces + 1)),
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
