//! Rays that belong to no pixel: probes, users' own rays, and tests for free space.

use super::import::input_vector;
use super::labels::distance_bits;
use crate::bvh::{Bounds, BoxTransform, Leaf, MARGIN};
use crate::camera::World;
use crate::context::Context;
use crate::hit::{FAR, Hit, NEAREST, Rank, Ray, Triangle};
use crate::lanes::{Float, Lanes, Mask, Stacks, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Fault, NONE, PlacedShape, shape_face};
use crate::math::{TINY, pow2};
use crate::parameters::{Arguments, threads};
use crate::surface::Primitive;
use crate::trace::{Query, RaySource, Search, Stop, search};
use crate::{MAX_COORDINATE, Output, Outputs};

/// What to find out about each [`CastRay`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    /// Its nearest hit, as an [`Answer`].
    Closest,
    /// The same with the hit's sort key in place of its distance, so that another ray can go on from exactly there.
    Next,
    /// Its nearest hit, with rays and answers in separate arrays. It takes a [`CastBatch`].
    Batch,
    /// Whether it hits anything, as a word.
    Occlusion,
    /// Whether any surface is nearer to its origin than `far`, as a word. Alpha masks count as solid.
    Touch,
}

/// A user's ray, already checked to be finite and in range.
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
pub struct CastRay<L: Lanes> {
    /// Where it starts.
    pub origin: Vec3<L>,
    /// Its direction, of any length but zero.
    pub direction: Vec3<L>,
    /// Hits count beyond this.
    pub start: Rank<L>,
    /// Hits count up to this many metres.
    pub far: Float<L>,
    /// The camera whose scene and overlays it sees.
    pub camera: Uint<L>,
}

/// The words in the answer to each ray of a [`Cast::Batch`]: a distance, an instance, a triangle, a class and a normal.
/// Each of those has an array of its own.
pub const BATCH_ANSWER_WORDS: u32 = 7;

/// The arguments of a [`Cast::Batch`]. Its input has the origins, the directions, and perhaps a camera for each ray.
/// Nobody has checked them.
#[derive(Clone, Copy, State)]
pub struct CastBatch<L: Lanes> {
    /// Hits count beyond this many metres.
    pub near: Float<L>,
    /// Hits count up to this many.
    pub far: Float<L>,
    /// The camera of the first rays.
    pub first_camera: Uint<L>,
    /// The number of rays that it and each following camera have; or 0, if the input has the cameras.
    pub rays_per_camera: Uint<L>,
}

impl<L: Lanes> Arguments<L> for CastBatch<L> {}

#[lanes]
impl<L: Lanes> CastBatch<L> {
    /// Whether a user's ray is finite and in range, and has a direction.
    pub fn is_valid(origin: Vec3<L>, direction: Vec3<L>) -> Mask<L> {
        origin.is_within(MAX_COORDINATE) & direction.is_within(pow2(60)) & !direction.is_within(TINY)
    }

    /// One of its rays. A bad one hits nothing, and raises a fault.
    fn ray(&self, l: L, context: &Context<L>, index: Uint<L>) -> CastRay<L> {
        let [origin, direction] = each([index, threads(l) + index], |vector| input_vector(l, vector * 3));
        let in_turn = self.first_camera + index / self.rays_per_camera.signed_max(1);
        let camera =
            l.when(self.rays_per_camera.eq(0), in_turn, |l| l.load(Buffer::Input, threads(l) * 6 + index));
        let is_valid = Self::is_valid(origin, direction) & camera.lt(context.constants.cameras);
        Fault::Ray.raise_if(l, !is_valid, index);
        let ray = CastRay { origin, direction, start: Rank::beyond(self.near), far: self.far, camera };
        is_valid
            .select(ray, CastRay { direction: Vec3::splat(1.0), camera: self.first_camera, ..State::zero() })
    }
}

/// A [`CastRay`]'s nearest hit.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct Answer<L: Lanes> {
    /// The bits of the distance in metres, or of +inf.
    pub distance: Uint<L>,
    /// The instance id, or `NONE`.
    pub instance: Uint<L>,
    /// The triangle's index in its mesh, or a shape's face, or `NONE`.
    pub triangle: Uint<L>,
    /// The semantic class, or `NONE`.
    pub class: Uint<L>,
    /// The unit geometric normal that faces the ray, or zero.
    pub normal: Vec3<L>,
    /// Whether the ray met the triangle's outside, by its winding.
    pub front: Mask<L>,
}

/// The probes of every camera, and the outputs that they write.
#[derive(Clone, Copy)]
pub struct Probes(pub Outputs);

#[lanes]
impl<L: Lanes> RaySource<L> for Probes {
    fn stop(&self) -> Stop {
        Stop::Nearest
    }

    fn exists(&self, l: L, Context { constants, .. }: &Context<L>, index: Uint<L>) -> Mask<L> {
        constants.wants(l, index.div_rem(constants.probes).0, self.0)
    }

    fn ray(&self, l: L, Context { constants, .. }: &Context<L>, index: Uint<L>) -> (World<L>, Query<L>) {
        let (camera, probe) = index.div_rem(constants.probes);
        let view = constants.view(l, 0.into(), camera);
        let direction = view.pinhole.frame().vector(Vec3::load(l, Buffer::ProbeDirections, probe));
        let ray = Ray::new(view.pinhole.origin, direction.normalize().flush_to_zero());
        (view.world, Query::two_sided(ray, Rank::beyond(NEAREST), FAR.into()))
    }

    fn answer(&self, l: L, Context { constants, .. }: &Context<L>, index: Uint<L>, hit: Hit<L>) {
        let (camera, probe) = index.div_rem(constants.probes);
        for (output, word) in [
            (Output::ProbeDistance, distance_bits(hit.exists(), hit.t)),
            (Output::ProbeHit, hit.exists().to_uint()),
        ] {
            if self.0.contains(output) {
                let row = constants.row(l, camera, output);
                l.when(row.ne(NONE), (), |l| {
                    l.store_words(Buffer::Output(output), row * constants.probes + probe, &[word])
                });
            }
        }
    }
}

/// The rays of any kind but [`Cast::Touch`].
#[lanes]
impl<L: Lanes> RaySource<L> for Cast {
    fn stop(&self) -> Stop {
        if *self == Self::Occlusion { Stop::Any } else { Stop::Nearest }
    }

    fn ray(&self, l: L, context: &Context<L>, index: Uint<L>) -> (World<L>, Query<L>) {
        let (world, query, _) = self.read(l, context, index);
        (world, query)
    }

    fn answer(&self, l: L, context: &Context<L>, index: Uint<L>, hit: Hit<L>) {
        if *self == Self::Occlusion {
            return l.store_words(Buffer::Answers, index, &[hit.exists().to_uint()]);
        }
        let Hit { t, sort_key, instance, triangle } = hit;
        let distance = distance_bits(hit.exists(), if *self == Self::Next { sort_key } else { t });
        let bare = Answer {
            distance,
            instance,
            triangle,
            class: NONE.into(),
            normal: Vec3::splat(0.0),
            front: false.into(),
        };
        let answer = l.when(hit.exists(), bare, |l| {
            let (world, query, direction) = self.read(l, context, index);
            let primitive = Primitive::load(l, context, &world, hit, &query.ray);
            let plane = primitive.plane(l, direction);
            let shows_face = primitive.instance.is_shape() & (*self != Self::Next);
            Answer {
                triangle: shows_face.select(triangle & shape_face::FACE, triangle),
                class: primitive.instance.class,
                normal: plane.facing.flush_to_zero(),
                front: plane.front ^ primitive.instance.transform.mirrors(),
                ..bare
            }
        });
        if *self != Self::Batch {
            return answer.store(l, Buffer::Answers, index * Answer::<L>::QUADS);
        }
        let Answer { distance, instance, triangle, class, normal, .. } = answer;
        for (array, word) in [distance, instance, triangle, class].into_iter().enumerate() {
            l.store_words(Buffer::Answers, threads(l) * array as u32 + index, &[word]);
        }
        l.store_words(
            Buffer::Answers,
            threads(l) * 4 + index * 3,
            &each(normal.to_array(), |value| value.to_bits()),
        );
    }
}

#[lanes]
impl Cast {
    /// The world and the query of a ray, and its unit direction.
    fn read<L: Lanes>(self, l: L, context: &Context<L>, index: Uint<L>) -> (World<L>, Query<L>, Vec3<L>) {
        let input = match self {
            Self::Batch => l.outlined(|l| CastBatch::read(l).ray(l, context, index)),
            _ => CastRay::load(l, Buffer::Input, index * CastRay::<L>::QUADS),
        };
        let [sort_key, far] = each([input.start.sort_key, input.far], |limit| limit.clamp(NEAREST, FAR));
        let direction = input.direction.flush_to_zero().normalize().flush_to_zero();
        let ray = Ray::new(input.origin.flush_to_zero().snap(), direction);
        let query = Query::two_sided(ray, Rank { sort_key, ..input.start }, far);
        (context.constants.view(l, 0.into(), input.camera).world, query, direction)
    }
}

/// Answers one point of a [`Cast::Touch`].
#[lanes]
pub fn touch<L: Stacks>(l: L, context: &Context<L>, index: Uint<L>) {
    let input = CastRay::load(l, Buffer::Input, index * CastRay::<L>::QUADS);
    let world = context.constants.view(l, 0.into(), input.camera).world;
    let ball =
        Ball { center: input.origin.flush_to_zero().snap(), radius: input.far.flush_to_zero().min(FAR) };
    l.store_words(Buffer::Answers, index, &[search(l, context, &world, &ball, false.into()).to_uint()]);
}

struct Ball<L: Lanes> {
    center: Vec3<L>,
    radius: Float<L>,
}

#[lanes]
impl<L: Lanes> Search<L> for Ball<L> {
    type Best = Mask<L>;

    fn reaches(&self, bounds: Bounds<L>, _: Mask<L>) -> (Mask<L>, Float<L>) {
        let slack = (self.center.reach() + self.radius) * MARGIN;
        let gap = ((bounds.center - self.center).abs() - bounds.half - slack).max(Vec3::splat(0.0));
        (gap.dot(gap).le(self.radius * self.radius), gap.dot(gap))
    }

    fn reaches_within(&self, boxes: BoxTransform<L>) -> impl Fn(Bounds<L>, Mask<L>) -> (Mask<L>, Float<L>) {
        move |bounds, touched| self.reaches(boxes.loose(bounds), touched)
    }

    fn visit(&self, l: L, leaf: impl Fn(L) -> Leaf<L>, touched: Mask<L>) -> Mask<L> {
        touched | squared_distance(leaf(l).corners.relative_to(self.center)).lt(self.radius * self.radius)
    }

    fn visit_shape(
        &self,
        l: L,
        _: Uint<L>,
        shape: impl Fn(L) -> PlacedShape<L>,
        touched: Mask<L>,
    ) -> Mask<L> {
        let shape = shape(l);
        // The distance may be too small, but the answer must not depend on what a tree culls.
        let [low, high] = shape.extent;
        let gap = (low - self.center).max(self.center - high).max(Vec3::splat(0.0));
        touched
            | (gap.dot(gap).lt(self.radius * self.radius) & shape.distance(l, self.center).lt(self.radius))
    }

    fn is_settled(&self, touched: Mask<L>) -> Mask<L> {
        touched
    }
}

/// The squared distance from the origin to a triangle.
///
/// Every candidate is a point on the triangle, so even for a sliver the result is never nearer than its box.
#[lanes]
fn squared_distance<L: Lanes>(triangle: Triangle<L>) -> Float<L> {
    let Triangle { a, b, c } = triangle;
    let [ab, bc, ca] = each([(a, b), (b, c), (c, a)], |(from, to)| {
        let side = to - from;
        from + side * (-from.dot(side) * side.dot(side).max(pow2(-64)).recip()).clamp(0.0, 1.0)
    });
    let [to_b, to_c] = triangle.sides();
    let (normal, inverse_area) = to_b.cross(to_c).direction_and_inverse_length();
    let on_b = (a.dot(normal.cross(to_c)) * inverse_area).clamp(0.0, 1.0);
    let on_c = (a.dot(to_b.cross(normal)) * inverse_area).clamp(0.0, 1.0 - on_b);
    let [first, second, third, face] = each([ab, bc, ca, triangle.at([on_b, on_c])], |point| {
        point.flush_to_zero().dot(point.flush_to_zero())
    });
    first.min(second).min(third.min(face))
}
