//! Choosing one light among many, and a point on it.
//!
//! Sampling descends a light tree by each child's estimated importance (Conty Estevez and Kulla 2018). Nearby lights,
//! distant lights and the environment map get equal probabilities, since their visibility is unknown.

use super::shape_sampler::ShapeSampler;
use super::{EnvironmentSampler, IncidentLight, background};
use crate::bvh::LEAF;
use crate::context::{Context, Features, SceneView};
use crate::hit::{FAR, Hit, NEAREST, Rank, Ray};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Cluster, Emitter, LightTables, NONE, PlacedShape, shape_face};
use crate::material::{self, emission, opacity};
use crate::math::pow2;
use crate::sampling::{Frame, choose, on_disc, on_triangle};
use crate::surface::{Plane, Primitive, SurfaceInteraction, load_instance, load_shape};
use crate::trace::Query;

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
        let has_own_lights = own.triangles.power.gt(0.0) | scene.view.light_count.ne(scene.view.scene_lights);
        let is_unlit = environment.is_unlit & !has_own_lights;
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

    /// The probability of the overlays' lights, which have no tables. The other probabilities are given none of these.
    fn overlay_probability(&self) -> Float<L> {
        let (LightTables { triangles, local, distant, quarters, .. }, view) =
            (self.light_tables, self.scene.view);
        let has_others = (triangles.power + local.power + distant.power).gt(0.0) | quarters.ne(NONE);
        let has_any = view.light_count.ne(view.scene_lights) & self.scene.context.features.overlay_lights;
        has_any.select(has_others.select(Float::from(0.5), 1.0), 0.0)
    }

    /// Chooses one of the overlays' lights by its illuminance, in one pass. Returns its index and its probability.
    fn choose_overlay_light(&self, l: L, point: &ReferencePoint<L>, pick: Float<L>) -> (Uint<L>, Float<L>) {
        let (scene, first) = (self.scene, self.scene.view.scene_lights);
        let start = ((first, Float::from(0.0)), [Float::from(0.0), pick]);
        let ((index, weight), [total, _]) =
            l.fold(scene.view.light_count - first, start, |l, k, (chosen, [total, pick])| {
                let light = IncidentLight::new(l, scene, first + k, point.origin, point.facing);
                let weight = light.illuminance.greatest().flush_to_zero().max(pow2(-40));
                let (takes, pick) =
                    choose(pick, k.eq(0).select(Float::from(1.0), weight.over(total + weight)));
                (takes.select((first + k, weight), chosen), [total + weight, pick])
            });
        (index, weight.over(total))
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
        let (features, of_overlays) = (self.scene.context.features, self.overlay_probability());
        let (is_of_overlay, own_pick) =
            if features.overlay_lights { choose(pick, of_overlays) } else { (false.into(), pick) };
        let (is_environment, first) = choose(own_pick, environment_map);
        let is_environment = is_environment & !is_of_overlay;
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
        let has_emitter = !is_environment & !is_of_overlay & root.power.gt(0.0);
        let root = has_emitter.select(root.link, LEAF);
        let ((leaf, probability), first) = point.descend(l, root, pick, |pick, first, _| choose(pick, first));
        let random = [probability.lt(pow2(-8)).select(spare, first), second];
        let (emitter, is_triangle) = (leaf ^ LEAF, is_triangle & !is_distant);
        let is_shape = l.when(has_emitter & is_triangle & features.shapes, false.into(), |l| {
            Emitter::load(l, Buffer::Library, emitter).index.eq(NONE)
        });
        let sample = l.when(has_emitter & is_triangle & !is_shape, sample, |l| {
            self.toward_triangle(l, point, &Emitter::load(l, Buffer::Library, emitter), random)
        });
        let sample = l.when(is_shape, sample, |l| {
            let (this, point) = (*self, *point);
            l.outlined(move |l| {
                this.toward_shape(l, &point, &Emitter::load(l, Buffer::Library, emitter), random)
            })
        });
        let probability = has_emitter.select(probability * share * (1.0 - environment_map), environment_map);
        let from_tables = ((Uint::from(0), probability * (1.0 - of_overlays)), random);
        let ((index, probability), random) = l.when(is_of_overlay, from_tables, |l| {
            let (this, point) = (*self, *point);
            let (index, probability) = l.outlined(move |l| this.choose_overlay_light(l, &point, own_pick));
            ((index, probability * of_overlays), [spare, second])
        });
        let sample = l.when((has_emitter & !is_triangle) | is_of_overlay, sample, |l| {
            let (scene, point) = (self.scene, *point);
            l.outlined(move |l| {
                let index =
                    l.when(!is_of_overlay, index, |l| Emitter::load(l, Buffer::Library, emitter).index);
                Self::toward_light(l, scene, &point, index, random)
            })
        });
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
                let primitive = Primitive::of_triangle(l, context, &view.world, hit, barycentrics);
                emitted(l, scene, primitive, hit, is_masked, direction)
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

    fn toward_shape(
        &self,
        l: L,
        point: &ReferencePoint<L>,
        emitter: &Emitter<L>,
        random: [Float<L>; 2],
    ) -> LightSample<L> {
        let (SceneView { context, view }, id) = (self.scene, emitter.instance);
        let shape = &load_shape(l, context, &view.world, id);
        let sampler = ShapeSampler::new(&load_instance(l, context, &view.world, id), shape, point.origin);
        let direction = sampler.sample(random);
        let ray = Ray::new(point.origin, direction);
        let hit = self.first_crossing(l, (id, shape), ray);
        let varies = emitter.radiance.greatest().eq(0.0) | emitter.is_masked | context.features.variations;
        let light =
            l.when(hit.exists() & varies, hit.exists().select(emitter.radiance, Vec3::splat(0.0)), |l| {
                let primitive = Primitive::of_shape(l, context, &view.world, hit, &ray);
                emitted(l, self.scene, primitive, hit, emitter.is_masked, direction)
            });
        let far = (hit.t * (1.0 - pow2(-12))).max(NEAREST);
        LightSample { direction, far, light, pdf: sampler.pdf(&ray), is_punctual: false.into() }
    }

    /// Where a ray first crosses a shape, whatever its alpha mask. No other crossing is ever sampled.
    fn first_crossing(&self, l: L, shape: (Uint<L>, &PlacedShape<L>), ray: Ray<L>) -> Hit<L> {
        let SceneView { context, view } = self.scene;
        let solid = Context { features: Features { alpha_masks: false, ..context.features }, ..*context };
        // It leaves some other surface, so nothing is flush with its origin.
        let start = Rank { sort_key: NEAREST.into(), instance: shape.0 + 1, triangle: 0.into() };
        Query::two_sided(ray, start, FAR.into()).judge_shape(l, &solid, &view.world, shape, Hit::none(FAR)).1
    }

    /// The pdf with which an emissive shape's sampler finds a hit on it.
    fn shape_pdf(&self, l: L, primitive: &Primitive<L>, hit: Hit<L>, ray: Ray<L>) -> Float<L> {
        let shape = &load_shape(l, self.scene.context, &self.scene.view.world, hit.instance);
        let entry = PlacedShape::cross(l, |_| *shape, &ray, [false.into(); 2]);
        let is_first = hit.triangle.has(shape_face::ENTRY) | !(entry.exists & entry.t.gt(NEAREST));
        is_first.select(ShapeSampler::new(&primitive.instance, shape, ray.origin).pdf(&ray), 0.0)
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
            EnvironmentSampler(&self.light_tables).pdf(l, direction)
                * self.probabilities(l, point)[0]
                * (1.0 - self.overlay_probability())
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
        surface: &SurfaceInteraction<L>,
    ) -> Float<L> {
        let LightTables { triangles, directory, .. } = self.light_tables;
        let is_static = hit.instance.lt(self.scene.view.world.scene.instance_count);
        let list = l.when(is_static & triangles.power.gt(0.0), NONE.into(), |l| {
            l.load(Buffer::Library, directory * 4 + hit.instance)
        });
        let leaf = l.when(list.ne(NONE), list, |l| l.load(Buffer::Library, list + hit.triangle));
        let is_shape = surface.primitive.instance.is_shape() & self.scene.context.features.shapes;
        let shape_pdf = l.when(leaf.ne(NONE) & is_shape, 0.0.into(), |l| {
            l.outlined(|l| self.shape_pdf(l, surface.primitive, hit, Ray::new(point.origin, direction)))
        });
        l.when(leaf.ne(NONE), 0.0.into(), |l| {
            let ((_, probability), ()) =
                point.descend(l, triangles.link, (), |(), _, second| ((leaf ^ LEAF).lt(second), ()));
            let [environment_map, distant, share] = self.probabilities(l, point);
            let pdf = is_shape.select(shape_pdf, triangle_pdf(&surface.plane, direction, hit.t));
            pdf * (probability
                * share
                * (1.0 - distant)
                * (1.0 - environment_map)
                * (1.0 - self.overlay_probability()))
        })
    }
}

/// The radiance that a point of an emitter sends back along a unit direction.
#[lanes]
fn emitted<L: Lanes>(
    l: L,
    scene: SceneView<L>,
    mut primitive: Primitive<L>,
    hit: Hit<L>,
    is_masked: Mask<L>,
    direction: Vec3<L>,
) -> Vec3<L> {
    l.outlined(|l| {
        let features = scene.context.features;
        let is_solid = l.when(is_masked & features.alpha_masks, true.into(), |l| primitive.is_solid(l));
        let material = material::resolve(l, scene, &mut primitive, hit);
        let surface = SurfaceInteraction::without_footprint(l, &primitive, direction);
        let light = emission(l, &surface, &material) * opacity(l, features, &surface, &material);
        is_solid.select(light, Vec3::splat(0.0))
    })
}
