//! Choosing one light among many, and a point on it.
//!
//! A point descends a tree of lights by how much each half may give it (Conty Estevez and Kulla 2018). Nearby
//! lights, distant lights and the panorama get equal shares, since nothing tells which of them are hidden.

use super::microfacet::Frame;
use super::panorama::PanoramaSampler;
use super::sampler::{choose, on_disc, on_triangle};
use super::substance::{emission, opacity};
use crate::bvh::LEAF;
use crate::hit::{FAR, Hit, NEAREST};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Cluster, Emitter, Environment, NONE, Rig, Sources};
use crate::math::pow2;
use crate::shade::Shader;
use crate::shade::light::Source;
use crate::surface::Plane;
use crate::trace::{Tracer, is_solid};

/// A point that gathers light.
#[derive(Clone, Copy, State)]
pub struct Receiver<L: Lanes> {
    /// Where it is.
    pub origin: Vec3<L>,
    /// The unit normal of the side that it gathers on, or zero for both.
    pub facing: Vec3<L>,
}

/// The light along one sampled direction.
#[derive(Clone, Copy, State)]
pub struct Arrival<L: Lanes> {
    /// The unit vector toward it.
    pub direction: Vec3<L>,
    /// The distance within which things cast shadows.
    pub far: Float<L>,
    /// Its radiance, or a punctual light's illuminance.
    pub light: Vec3<L>,
    /// The density of the direction, or the chance of that punctual light.
    pub density: Float<L>,
    /// Whether no ray can hit it.
    pub is_punctual: Mask<L>,
}

/// All the light in one camera's world.
pub struct Lighting<'a, L: Lanes, T> {
    shader: &'a Shader<'a, L, T>,
    pub sources: Sources<L>,
}

#[lanes]
impl<L: Lanes> Receiver<L> {
    /// Roughly the light that it may get from a cluster. It is never zero, since a camera may move a light.
    fn importance(&self, cluster: &Cluster<L>) -> Float<L> {
        let (offset, half) = (cluster.bounds.center - self.origin, cluster.bounds.half);
        let closeness = offset.dot(offset).max(half.dot(half)).max(pow2(-40)).rsqrt();
        let height = (offset.dot(self.facing) + half.dot(self.facing.abs())) * closeness;
        cluster.power * closeness * closeness * height.clamp(pow2(-6), 1.0)
    }

    /// Its chance of taking the first of two clusters.
    fn first_chance(&self, clusters: &[Cluster<L>; 2]) -> Float<L> {
        let (first, second) = (self.importance(&clusters[0]), self.importance(&clusters[1]));
        (first * (first + second).max(pow2(-110)).recip()).clamp(pow2(-12), 1.0 - pow2(-12))
    }

    /// Descends to a leaf by `turn`, which says whether to take the first cluster. Gives the leaf and its
    /// chance, and what has become of `state`.
    fn descend<T: State<L>>(
        &self,
        l: L,
        root: Uint<L>,
        state: T,
        turn: impl Fn(T, Float<L>, Uint<L>) -> (Mask<L>, T),
    ) -> ((Uint<L>, Float<L>), T) {
        l.repeat(
            ((root, Float::from(1.0)), state),
            |((link, _), _)| link.lt(LEAF),
            |l, ((link, chance), state)| {
                let halves =
                    each([0, 1], |k| Cluster::load(l, Buffer::Library, link + k * Cluster::<L>::QUADS));
                let first = self.first_chance(&halves);
                let (takes_first, state) = turn(state, first, halves[1].link & !LEAF);
                let (link, share) =
                    takes_first.select((halves[0].link, first), (halves[1].link, 1.0 - first));
                ((link, (chance * share).max(pow2(-40))), state)
            },
        )
    }
}

/// The density of directions from a distance toward an evenly sampled triangle.
#[lanes]
fn triangle_density<L: Lanes>(plane: &Plane<L>, direction: Vec3<L>, distance: Float<L>) -> Float<L> {
    let spread = (distance * distance * plane.inverse_area).clamp(pow2(-40), pow2(60));
    spread * 2.0 * plane.facing.dot(direction).abs().max(pow2(-20)).recip()
}

#[lanes]
impl<'a, L: Lanes, T: Tracer<L>> Lighting<'a, L, T> {
    /// The triangles of a view's scene, and the other lights of its environment.
    pub fn new(l: L, shader: &'a Shader<'a, L, T>) -> Self {
        let rig = Rig::load(l, Buffer::Rigs, shader.view.camera * shader.context.parameters.rig_stride);
        let [own, lent] = each(rig.sources, |address| Sources::load(l, Buffer::Library, address));
        let is_unlit = lent.is_unlit & own.triangles.power.eq(0.0);
        Self {
            shader,
            sources: Sources { triangles: own.triangles, directory: own.directory, is_unlit, ..lent },
        }
    }

    /// The chance of the panorama; of the distant lights if not that; and of the triangles if neither.
    fn chances(&self, l: L, receiver: &Receiver<L>) -> [Float<L>; 3] {
        let Sources { triangles, local, distant, quarters, .. } = self.sources;
        let [has_triangles, has_local, has_distant] =
            each([triangles, local, distant], |root| root.power.gt(0.0));
        let has_near = has_triangles | has_local;
        let among = |others: Mask<L>| others.select(Float::from(0.5), 1.0);
        let panorama = (has_near & has_distant).select(Float::from(1.0 / 3.0), among(has_near | has_distant));
        [
            quarters.ne(NONE).select(panorama, 0.0),
            has_distant.select(among(has_near), 0.0),
            l.when(has_triangles & has_local, has_triangles.select(Float::from(1.0), 0.0), |_| {
                receiver.first_chance(&[triangles, local]).clamp(0.1, 0.9)
            }),
        ]
    }

    /// One light's; it is dark if there is none.
    ///
    /// The first number picks the light, and what is left of it goes to the point, so that the two are stratified
    /// together. The `spare` stands in where too few digits are left.
    pub fn sample(
        &self,
        l: L,
        receiver: &Receiver<L>,
        [pick, second]: [Float<L>; 2],
        spare: Float<L>,
    ) -> Arrival<L> {
        let ([panorama, distant, triangles], sources) = (self.chances(l, receiver), &self.sources);
        let (is_panorama, first) = choose(pick, panorama);
        let (is_distant, pick) = choose(first, distant);
        let (is_triangle, pick) = choose(pick, triangles);
        let near = is_triangle.select((sources.triangles, triangles), (sources.local, 1.0 - triangles));
        let (root, share) = is_distant.select((sources.distant, distant), (near.0, near.1 * (1.0 - distant)));

        let arrival = l
            .when(is_panorama, Arrival::zero(), |l| l.outlined(|l| self.toward_panorama(l, [first, second])));
        let (arrival, chance) = l.when(!is_panorama & root.power.gt(0.0), (arrival, panorama), |l| {
            let ((leaf, chance), first) =
                receiver.descend(l, root.link, pick, |pick, first, _| choose(pick, first));
            let random = [chance.lt(pow2(-8)).select(spare, first), second];
            let emitter = Emitter::load(l, Buffer::Library, leaf ^ LEAF);
            let arrival = l.either(
                is_triangle & !is_distant,
                |l| self.toward_triangle(l, receiver, &emitter, random),
                |l| l.outlined(|l| self.toward_light(l, receiver, emitter.index, random)),
            );
            (arrival, chance * share * (1.0 - panorama))
        });
        Arrival { density: (arrival.density * chance).max(pow2(-60)), ..arrival }
    }

    fn toward_panorama(&self, l: L, random: [Float<L>; 2]) -> Arrival<L> {
        let (direction, density) = PanoramaSampler(&self.sources).sample(l, random);
        let direction = self.shader.turn_background(l, direction, -1.0).tidy();
        let light = self.shader.background(l, direction);
        Arrival { direction, far: FAR.into(), light, density, is_punctual: false.into() }
    }

    fn toward_triangle(
        &self,
        l: L,
        receiver: &Receiver<L>,
        emitter: &Emitter<L>,
        random: [Float<L>; 2],
    ) -> Arrival<L> {
        let Shader { context, view, .. } = *self.shader;
        let hit = Hit { t: 0.0.into(), instance: emitter.instance, triangle: emitter.index };
        let (corners, weights) = (emitter.corners, on_triangle(random));
        let plane = corners.plane(corners.at(weights) - receiver.origin);
        let offset = corners.lift(weights, plane.facing) - receiver.origin;
        let direction = offset.normalize_or(-plane.facing).tidy();
        let distance = offset.dot(direction);
        let varies = emitter.radiance.greatest().eq(0.0) | emitter.is_masked | context.features.variations;
        let light = l.when(varies, emitter.radiance, |l| {
            l.outlined(|l| {
                let mut facet = self.shader.facet(l, hit);
                let material = self.shader.dress(l, &mut facet, hit);
                let solid = l.when(emitter.is_masked & context.features.alpha_masks, true.into(), |l| {
                    is_solid(l, context, &view.world, hit, weights)
                });
                let point = (&facet, &material);
                let light =
                    emission(l, point, weights, None) * opacity(l, context.features, point, weights, None);
                solid.select(light, Vec3::splat(0.0))
            })
        });
        Arrival {
            direction,
            far: (distance * (1.0 - pow2(-14))).max(NEAREST),
            light,
            density: triangle_density(&plane, direction, distance),
            is_punctual: false.into(),
        }
    }

    fn toward_light(
        &self,
        l: L,
        receiver: &Receiver<L>,
        index: Uint<L>,
        random: [Float<L>; 2],
    ) -> Arrival<L> {
        let environment = Environment::load(l, Buffer::Library, self.shader.view.environment);
        let source =
            Source::new(&self.shader.light(l, &environment, index), receiver.origin, receiver.facing);
        let [x, y] = each(on_disc(random), |share| share * source.angular_radius);
        let direction = Frame::around(source.direction).world(Vec3::new(x, y, 1.0.into()));
        Arrival {
            direction: direction.normalize_or([0.0, 0.0, 1.0].into()).tidy(),
            far: source.clearance,
            light: source.illuminance,
            density: 1.0.into(),
            is_punctual: true.into(),
        }
    }

    /// The density with which [`sample`](Self::sample) finds the panorama along a unit direction.
    pub fn panorama_density(&self, l: L, receiver: &Receiver<L>, direction: Vec3<L>) -> Float<L> {
        l.when(self.sources.quarters.ne(NONE), 0.0.into(), |l| {
            let direction = self.shader.turn_background(l, direction, 1.0).tidy();
            PanoramaSampler(&self.sources).density(l, direction) * self.chances(l, receiver)[0]
        })
    }

    /// Likewise for a hit along a unit direction. Overlays, and emitters beyond the list's limit, are never sampled.
    pub fn hit_density(
        &self,
        l: L,
        receiver: &Receiver<L>,
        direction: Vec3<L>,
        hit: Hit<L>,
        plane: &Plane<L>,
    ) -> Float<L> {
        let Sources { triangles, directory, .. } = self.sources;
        let is_static = hit.instance.lt(self.shader.view.world.scene.instance_count);
        let list = l.when(is_static & triangles.power.gt(0.0), NONE.into(), |l| {
            l.load(Buffer::Library, directory * 4 + hit.instance)
        });
        let leaf = l.when(list.ne(NONE), list, |l| l.load(Buffer::Library, list + hit.triangle));
        l.when(leaf.ne(NONE), 0.0.into(), |l| {
            let ((_, chance), ()) =
                receiver.descend(l, triangles.link, (), |(), _, second| ((leaf ^ LEAF).lt(second), ()));
            let [panorama, distant, share] = self.chances(l, receiver);
            triangle_density(plane, direction, hit.t) * (chance * share * (1.0 - distant) * (1.0 - panorama))
        })
    }
}
