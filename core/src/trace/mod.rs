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
use crate::hit::{Hit, NEAREST, Ray};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::math::pow2;
use crate::surface::MeshTriangle;

/// The share of t by which the hits of the triangles around one edge may differ.
const LAYER_DEPTH: f32 = pow2(-16);

/// A ray, and the interval of it in which hits count.
#[derive(Clone, Copy, State)]
pub struct Query<L: Lanes> {
    /// The ray.
    pub ray: Ray<L>,
    /// Only hits that [follow](Hit::follows) this count. Its t is [`NEAREST`] at least.
    pub start: Hit<L>,
    /// The greatest t that counts; it is positive.
    pub far: Float<L>,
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
    pub start: Hit<L>,
    /// They count up to this distance.
    pub far: Float<L>,
}

#[lanes]
impl<L: Lanes> Segment<L> {
    /// One that leaves a hit's triangle, and cannot hit that again.
    pub fn leaving(hit: Hit<L>, origin: Vec3<L>, direction: Vec3<L>, far: Float<L>) -> Self {
        Self { origin, direction, start: Hit { t: NEAREST.into(), ..hit }, far }
    }

    /// What it asks of a tracer.
    pub fn query(&self) -> Query<L> {
        Query { ray: Ray::new(self.origin, self.direction), start: self.start, far: self.far }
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
    /// The least hit that [`Query::judge`] accepts, or any that `stop` allows; [`Hit::none`] if there is none.
    fn trace(&self, l: L, context: &Context<L>, world: &World<L>, query: &Query<L>, stop: Stop) -> Hit<L>;

    /// Does one index's part of a trace stage, which writes the hit of each ray in a queue. The launch's indices may
    /// share the rays in any way.
    fn trace_queue(&self, l: L, context: &Context<L>, rays: &RayQueue<L>, index: Uint<L>) {
        l.for_each(rays.queue.share(l, index), |l, position| rays.trace(l, context, self, position));
    }
}

#[lanes]
impl<L: Lanes> Query<L> {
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
        let verdict = l.when(crossing.is_inside(), unbeaten, |_| {
            let (exists, t) = self.ray.distance(&crossing);
            let hit = Hit { t, instance: leaf.instance, triangle: leaf.triangle };
            let mut better = exists & hit.precedes(best) & hit.follows(self.start);
            if context.features.translucency {
                // A ray through an edge meets a layer once, not once for each of the triangles there.
                let same_layer =
                    hit.instance.eq(self.start.instance) & t.le(self.start.t * (1.0 + LAYER_DEPTH));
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
