//! Choosing one light among many, and a point on it.
//!
//! Sampling descends a light tree by each child's estimated importance (Conty Estevez and Kulla 2018). Nearby lights,
//! distant lights and the environment map get equal probabilities, since their visibility is unknown.

use super::{EnvironmentSampler, IncidentLight, background};
use crate::bvh::LEAF;
use crate::context::SceneView;
use crate::hit::{FAR, Hit, NEAREST};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Cluster, Emitter, LightTables, NONE};
use crate::material::{self, emission, opacity};
use crate::math::pow2;
use crate::sampling::{Frame, choose, on_disc, on_triangle};
use crate::surface::{MeshTriangle, Plane, SurfaceInteraction};
use crate::trace::is_solid;

/// The point for which a light is sampled.
#[derive(Clone, Copy, State)]
pub struct ReferencePoint<L: Lanes> {
    /// Where it is.
    pub origin: Vec3<L>,
    /// The unit normal of the side that receives light, or zero for both sides.
    pub facing: Vec3<L>,
}

/// The light along one sampled direction.
#[derive(Clone, Copy, State)]
pub struct LightSample<L: Lanes> {
    /// The unit vector toward it.
    pub direction: Vec3<L>,
    /// The length of the shadow ray.
    pub far: Float<L>,
    /// Its radiance, or a punctual light's illuminance.
    pub light: Vec3<L>,
    /// The pdf of the direction, or the probability of that punctual light.
    pub pdf: Float<L>,
    /// Whether it is a punctual light, which no ray can hit.
    pub is_punctual: Mask<L>,
}

/// Samples all the light in one camera's world.
#[derive(Clone, Copy)]
pub struct LightSampler<'a, L: Lanes> {
    scene: SceneView<'a, L>,
    /// The tables that it samples from.
    pub light_tables: LightTables<L>,
}

#[lanes]
impl<L: Lanes> ReferencePoint<L> {
    /// An estimate of a cluster's contribution here. It is never zero, since a camera's variation may move a light.
    fn importance(&self, cluster: &Cluster<L>) -> Float<L> {
        let (offset, half) = (cluster.bounds.center - self.origin, cluster.bounds.half);
        let inverse_distance = offset.dot(offset).max(half.dot(half)).max(pow2(-40)).rsqrt();
        let height = (offset.dot(self.facing) + half.dot(self.facing.abs())) * inverse_distance;
        cluster.power * inverse_distance * inverse_distance * height.clamp(pow2(-6), 1.0)
    }

    /// The probability of choosing the first of two clusters.
    fn first_probability(&self, clusters: &[Cluster<L>; 2]) -> Float<L> {
        let (first, second) = (self.importance(&clusters[0]), self.importance(&clusters[1]));
        (first * (first + second).max(pow2(-110)).recip()).clamp(pow2(-12), 1.0 - pow2(-12))
    }

    /// Descends a light tree, where `turn` says whether to take the first child. Returns the leaf's link, its
    /// probability, and the final `state`.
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
            |l, ((link, probability), state)| {
                let halves: [Cluster<L>; 2] =
                    State::from_words(l.load_quads::<4>(Buffer::Library, link).as_flattened());
                let first = self.first_probability(&halves);
                let (takes_first, state) = turn(state, first, halves[1].link & !LEAF);
                let (link, share) =
                    takes_first.select((halves[0].link, first), (halves[1].link, 1.0 - first));
                ((link, (probability * share).max(pow2(-40))), state)
            },
        )
    }
}

/// The solid-angle pdf of a direction toward a triangle that is sampled uniformly by area.
#[lanes]
fn triangle_pdf<L: Lanes>(plane: &Plane<L>, direction: Vec3<L>, distance: Float<L>) -> Float<L> {
    let spread = (distance * distance * plane.inverse_area).clamp(pow2(-40), pow2(60));
    spread * 2.0 * plane.facing.dot(direction).abs().max(pow2(-20)).recip()
}

#[lanes]
impl<'a, L: Lanes> LightSampler<'a, L> {
    /// Takes emissive triangles from a view's scene, and all other lights from its environment.
    pub fn new(l: L, scene: SceneView<'a, L>) -> Self {
        let camera_state = scene.context.constants.camera_state(l, scene.view.camera);
        let [own, environment] =
            each(camera_state.light_tables, |address| LightTables::load(l, Buffer::Library, address));
        let is_unlit = environment.is_unlit & own.triangles.power.eq(0.0);
        Self {
            scene,
            light_tables: LightTables {
                triangles: own.triangles,
                directory: own.directory,
                is_unlit,
                ..environment
            },
        }
    }

    /// The probability of the environment map; of the distant lights, given not the map; and of the triangles rather
    /// than the local lights, given neither.
    fn probabilities(&self, l: L, point: &ReferencePoint<L>) -> [Float<L>; 3] {
        let LightTables { triangles, local, distant, quarters, .. } = self.light_tables;
        let [has_triangles, has_local, has_distant] =
            each([triangles, local, distant], |root| root.power.gt(0.0));
        let has_near = has_triangles | has_local;
        let among = |others: Mask<L>| others.select(Float::from(0.5), 1.0);
        let environment_map =
            (has_near & has_distant).select(Float::from(1.0 / 3.0), among(has_near | has_distant));
        [
            quarters.ne(NONE).select(environment_map, 0.0),
            has_distant.select(among(has_near), 0.0),
            l.when(has_triangles & has_local, has_triangles.select(Float::from(1.0), 0.0), |_| {
                point.first_probability(&[triangles, local]).clamp(0.1, 0.9)
            }),
        ]
    }

    /// Samples one light. The sample is black if there is none.
    ///
    /// The first number picks the light, and is then remapped to pick the point, so that the two are stratified
    /// together. `spare` replaces it where too little precision is left.
    pub fn sample(
        &self,
        l: L,
        point: &ReferencePoint<L>,
        [pick, second]: [Float<L>; 2],
        spare: Float<L>,
    ) -> LightSample<L> {
        let ([environment_map, distant, triangles], light_tables) =
            (self.probabilities(l, point), &self.light_tables);
        let (is_environment, first) = choose(pick, environment_map);
        let (is_distant, pick) = choose(first, distant);
        let (is_triangle, pick) = choose(pick, triangles);
        let near =
            is_triangle.select((light_tables.triangles, triangles), (light_tables.local, 1.0 - triangles));
        let (root, share) =
            is_distant.select((light_tables.distant, distant), (near.0, near.1 * (1.0 - distant)));

        let sample = l.when(is_environment, LightSample::zero(), |l| {
            let this = *self;
            l.outlined(move |l| this.toward_environment(l, [first, second]))
        });
        let has_emitter = !is_environment & root.power.gt(0.0);
        let root = has_emitter.select(root.link, LEAF);
        let ((leaf, probability), first) = point.descend(l, root, pick, |pick, first, _| choose(pick, first));
        let random = [probability.lt(pow2(-8)).select(spare, first), second];
        let (emitter, is_triangle) = (leaf ^ LEAF, is_triangle & !is_distant);
        let sample = l.when(has_emitter & is_triangle, sample, |l| {
            self.toward_triangle(l, point, &Emitter::load(l, Buffer::Library, emitter), random)
        });
        let sample = l.when(has_emitter & !is_triangle, sample, |l| {
            let (scene, point) = (self.scene, *point);
            l.outlined(move |l| {
                Self::toward_light(l, scene, &point, Emitter::load(l, Buffer::Library, emitter).index, random)
            })
        });
        let probability = has_emitter.select(probability * share * (1.0 - environment_map), environment_map);
        LightSample { pdf: (sample.pdf * probability).max(pow2(-60)), ..sample }
    }

    fn toward_environment(&self, l: L, random: [Float<L>; 2]) -> LightSample<L> {
        let (direction, pdf) = EnvironmentSampler(&self.light_tables).sample(l, random);
        let direction = background::to_world(l, self.scene, direction).flush_to_zero();
        let light = background::radiance(l, self.scene, direction);
        LightSample { direction, far: FAR.into(), light, pdf, is_punctual: false.into() }
    }

    fn toward_triangle(
        &self,
        l: L,
        point: &ReferencePoint<L>,
        emitter: &Emitter<L>,
        random: [Float<L>; 2],
    ) -> LightSample<L> {
        let SceneView { context, view } = self.scene;
        let hit = Hit { instance: emitter.instance, triangle: emitter.index, ..State::zero() };
        let (corners, barycentrics) = (emitter.corners, on_triangle(random));
        let plane = corners.plane(corners.at(barycentrics) - point.origin);
        let offset = corners.spawn_point(barycentrics, &plane).origin(false.into()) - point.origin;
        let direction = offset.normalize_or(-plane.facing).flush_to_zero();
        let distance = offset.dot(direction);
        let varies = emitter.radiance.greatest().eq(0.0) | emitter.is_masked | context.features.variations;
        let light = l.when(varies, emitter.radiance, |l| {
            let (scene, is_masked) = (self.scene, emitter.is_masked);
            l.outlined(move |l| {
                let mut triangle = MeshTriangle::load(l, context, &view.world, hit);
                let material = material::resolve(l, scene, &mut triangle, hit);
                let solid = l.when(is_masked & context.features.alpha_masks, true.into(), |l| {
                    is_solid(l, context, &view.world, hit, barycentrics)
                });
                let surface = SurfaceInteraction::at(&triangle, barycentrics, plane, direction);
                let light =
                    emission(l, &surface, &material) * opacity(l, context.features, &surface, &material);
                solid.select(light, Vec3::splat(0.0))
            })
        });
        LightSample {
            direction,
            far: (distance * (1.0 - pow2(-14))).max(NEAREST),
            light,
            pdf: triangle_pdf(&plane, direction, distance),
            is_punctual: false.into(),
        }
    }

    fn toward_light(
        l: L,
        scene: SceneView<L>,
        point: &ReferencePoint<L>,
        index: Uint<L>,
        random: [Float<L>; 2],
    ) -> LightSample<L> {
        let source = IncidentLight::new(l, scene, index, point.origin, point.facing);
        let [x, y] = each(on_disc(random), |share| share * source.angular_radius);
        let direction = Frame::around(source.direction).world(Vec3::new(x, y, 1.0.into()));
        LightSample {
            direction: direction.normalize_or([0.0, 0.0, 1.0].into()).flush_to_zero(),
            far: source.clearance,
            light: source.illuminance,
            pdf: 1.0.into(),
            is_punctual: true.into(),
        }
    }

    /// The pdf with which [`sample`](Self::sample) finds the environment map along a unit direction.
    pub fn environment_pdf(&self, l: L, point: &ReferencePoint<L>, direction: Vec3<L>) -> Float<L> {
        l.when(self.light_tables.quarters.ne(NONE), 0.0.into(), |l| {
            let direction = background::to_local(l, self.scene, direction).flush_to_zero();
            EnvironmentSampler(&self.light_tables).pdf(l, direction) * self.probabilities(l, point)[0]
        })
    }

    /// The pdf with which [`sample`](Self::sample) finds a hit along a unit direction. It is zero for overlays and for
    /// triangles beyond the limit on emitters, which are never sampled.
    pub fn hit_pdf(
        &self,
        l: L,
        point: &ReferencePoint<L>,
        direction: Vec3<L>,
        hit: Hit<L>,
        plane: &Plane<L>,
    ) -> Float<L> {
        let LightTables { triangles, directory, .. } = self.light_tables;
        let is_static = hit.instance.lt(self.scene.view.world.scene.instance_count);
        let list = l.when(is_static & triangles.power.gt(0.0), NONE.into(), |l| {
            l.load(Buffer::Library, directory * 4 + hit.instance)
        });
        let leaf = l.when(list.ne(NONE), list, |l| l.load(Buffer::Library, list + hit.triangle));
        l.when(leaf.ne(NONE), 0.0.into(), |l| {
            let ((_, probability), ()) =
                point.descend(l, triangles.link, (), |(), _, second| ((leaf ^ LEAF).lt(second), ()));
            let [environment_map, distant, share] = self.probabilities(l, point);
            triangle_pdf(plane, direction, hit.t)
                * (probability * share * (1.0 - distant) * (1.0 - environment_map))
        })
    }
}
