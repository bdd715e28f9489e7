//! Ray queries: the [`Tracer`] that answers them, and the hit test that every tracer must leave to this crate.

mod descent;
mod persistent;
mod queue;
mod slabs;
mod source;
mod walk;

pub use queue::{QueuedRay, RayQueue};
pub use slabs::{Slabs, TiltedSlabs};
pub use source::RaySource;
pub use walk::{Leaves, Search, Walker, search};

use crate::bvh::{Leaf, leaf_flags};
use crate::camera::World;
use crate::context::Context;
use crate::hit::{Crossing, Hit, NEAREST, Rank, Ray, Uncertainty};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::NONE;
use crate::math::pow2;
use crate::surface::MeshTriangle;

/// The share of t by which the hits of the triangles around one edge may differ.
const LAYER_DEPTH: f32 = pow2(-16);

/// A ray, and the interval of it in which hits count.
#[derive(Clone, Copy, State)]
pub struct Query<L: Lanes> {
    /// The ray.
    pub ray: Ray<L>,
    /// Only hits that [follow](Rank::follows) this count. Its sort key is [`NEAREST`] at least.
    pub start: Rank<L>,
    /// The greatest t that counts; it is positive.
    pub far: Float<L>,
    /// Whether it comes straight from a camera, and so does not see the backs of one-sided materials.
    pub is_camera_ray: Mask<L>,
}

/// An interval of a ray with a unit direction.
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
pub struct Segment<L: Lanes> {
    /// Where the ray starts.
    pub origin: Vec3<L>,
    /// Where it goes.
    pub direction: Vec3<L>,
    /// Only hits that follow this count.
    pub start: Rank<L>,
    /// They count up to this distance. It is negated for a camera ray, which saves a quad in each queued ray.
    signed_far: Float<L>,
}

#[lanes]
impl<L: Lanes> Segment<L> {
    /// One from a camera, between two distances.
    pub fn from_camera(origin: Vec3<L>, direction: Vec3<L>, near: Float<L>, far: Float<L>) -> Self {
        Self { origin, direction, start: Rank::beyond(near), signed_far: -far }
    }

    /// One that leaves a hit's triangle, and cannot hit that again.
    pub fn leaving(hit: Rank<L>, origin: Vec3<L>, direction: Vec3<L>, far: Float<L>) -> Self {
        Self { origin, direction, start: hit.leaving(), signed_far: far }
    }

    /// The rest of it, past a hit.
    pub fn past(self, hit: Hit<L>) -> Self {
        Self { start: hit.rank(), ..self }
    }

    /// The distance from its start to a hit.
    pub fn length_to(&self, hit: Hit<L>) -> Float<L> {
        hit.sort_key - self.start.sort_key
    }

    /// What it asks of a tracer.
    pub fn query(&self) -> Query<L> {
        let (ray, far) = (Ray::new(self.origin, self.direction), self.signed_far);
        Query { ray, start: self.start, far: far.abs(), is_camera_ray: far.lt(0.0) }
    }
}

/// When a walk may stop short of finding the nearest hit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// Never.
    Nearest,
    /// At any hit that lets no light through. The walk may say so by giving it a t of 0.
    AnyOpaque,
    /// At any hit.
    Any,
}

#[lanes]
impl Stop {
    /// Whether a hit on a triangle with these [`leaf_flags`] may end the walk.
    pub fn settles<L: Lanes>(self, flags: Uint<L>) -> Mask<L> {
        match self {
            Self::Nearest => false.into(),
            Self::AnyOpaque => !flags.has(leaf_flags::TRANSLUCENT),
            Self::Any => true.into(),
        }
    }

    /// The hit that a walk reports, given whether that hit [settled](Self::settles) it.
    pub fn report<L: Lanes>(self, hit: Hit<L>, is_settled: Mask<L>) -> Hit<L> {
        Hit { t: (is_settled & (self == Self::AnyOpaque)).select(Float::from(0.0), hit.t), ..hit }
    }
}

/// A walk over a world's trees. A backend may bring its own, as long as it only culls what cannot win.
#[lanes]
pub trait Tracer<L: Lanes> {
    /// The first hit that [`Query::judge`] accepts, or any that `stop` allows; [`Hit::none`] if there is none.
    fn trace(&self, l: L, context: &Context<L>, world: &World<L>, query: &Query<L>, stop: Stop) -> Hit<L>;

    /// Does one index's part of a trace stage, which writes the hit of each ray in a queue. The launch's indices may
    /// share the rays in any way.
    fn trace_queue(&self, l: L, context: &Context<L>, rays: &RayQueue<L>, index: Uint<L>) {
        l.for_each(rays.queue.share(l, index), |l, position| rays.trace(l, context, self, position));
    }
}

#[lanes]
impl<L: Lanes> Query<L> {
    /// One that sees both sides of every surface.
    pub fn two_sided(ray: Ray<L>, start: Rank<L>, far: Float<L>) -> Self {
        Self { ray, start, far, is_camera_ray: false.into() }
    }

    /// Whether a triangle beats `best`, and the better of the two.
    pub fn judge(
        &self,
        l: L,
        context: &Context<L>,
        world: &World<L>,
        leaf: &Leaf<L>,
        best: Hit<L>,
    ) -> (Mask<L>, Hit<L>) {
        let crossing = self.ray.cross(leaf.corners);
        let unbeaten = (Mask::from(false), best);
        let verdict = l.when(crossing.is_inside(), unbeaten, |l| {
            let (exists, hit) = self.measure(l, context, leaf, &crossing, best.sort_key);
            let mut better = exists & hit.rank().precedes(best.rank()) & hit.rank().follows(self.start);
            if context.features.translucency {
                // A ray through an edge meets a layer once, not once for each of the triangles there.
                let same_layer = hit.instance.eq(self.start.instance)
                    & hit.t.le(self.start.sort_key * (1.0 + LAYER_DEPTH));
                better =
                    better & !(same_layer & crossing.is_on_edge() & leaf.flags.has(leaf_flags::TRANSLUCENT));
            }
            (better, better.select(hit, best))
        });
        if !context.features.alpha_masks {
            return verdict;
        }
        l.when(verdict.0 & leaf.flags.has(leaf_flags::MASKED), verdict, |l| {
            is_solid(l, context, world, verdict.1, crossing.barycentrics()).select(verdict, unbeaten)
        })
    }

    /// Whether this ray sees a triangle that it crosses at a t of `end` at most, and the hit.
    fn measure(
        &self,
        l: L,
        context: &Context<L>,
        leaf: &Leaf<L>,
        crossing: &Crossing<L>,
        end: Float<L>,
    ) -> (Mask<L>, Hit<L>) {
        let (ray, is_first) = (&self.ray, self.start.instance.eq(NONE));
        let (exists, t) = ray.distance(crossing);
        let is_back = ray.meets_back(crossing) ^ leaf.flags.has(leaf_flags::MIRRORED);
        let is_one_sided = leaf.flags.has(leaf_flags::ONE_SIDED) & !context.constants.two_sided;
        let is_in_range = t.gt(is_first.select(self.start.sort_key, NEAREST)) & t.le(end);
        let exists = exists & is_in_range & !(is_back & is_one_sided & self.is_camera_ray);

        // A sensor that is flush with a surface does not see it. Other rays start clear of their own.
        let may_be_flush = (is_first | self.is_camera_ray) & t.le(ray.max_uncertainty(crossing));
        let certain = Uncertainty { at_origin: 0.0.into(), farthest: t };
        let Uncertainty { at_origin, farthest } =
            l.when(exists & (is_back | may_be_flush), certain, |_| ray.uncertainty(crossing, t));
        let sort_key = is_back.select(farthest.min(self.far), t);
        let hit = Hit { t, sort_key, instance: leaf.instance, triangle: leaf.triangle };
        (exists & !(may_be_flush & t.le(at_origin)), hit)
    }
}

/// Whether an alpha-masked triangle is solid at a point.
#[lanes]
pub(crate) fn is_solid<L: Lanes>(
    l: L,
    context: &Context<L>,
    world: &World<L>,
    hit: Hit<L>,
    barycentrics: [Float<L>; 2],
) -> Mask<L> {
    l.outlined(|l| {
        let triangle = MeshTriangle::load(l, context, world, hit);
        let material = triangle.material(l);
        triangle.alpha(l, &material, barycentrics, None).ge(material.alpha_cutoff)
    })
}
