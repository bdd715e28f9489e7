//! Ray queries: the [`Tracer`] that answers them, and the hit test that every tracer must leave to this crate.

pub mod bins;
mod cells;
mod descent;
mod instances;
pub mod mesh_rays;
mod persistent;
mod queue;
mod shape;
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
use crate::hit::{Hit, NEAREST, Rank, Ray, Triangle, Uncertainty};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::NONE;
use crate::math::pow2;
use crate::surface::Primitive;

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

/// What a tracer may use to spare a ray some work.
#[derive(Clone, Copy)]
pub struct Shortcuts<L: Lanes> {
    /// A cell of bins that has every part that the ray may hit.
    pub cell: Option<bins::Cell<L>>,
    /// Where the meshes in that cell can wait.
    pub deferral: Option<mesh_rays::Deferral<L>>,
}

/// A walk over a world's trees. A backend may bring its own, as long as it only culls what cannot win.
#[lanes]
pub trait Tracer<L: Lanes> {
    /// The first hit that [`Query::judge`] or [`Query::judge_shape`] accepts, or any that `stop` allows; [`Hit::none`]
    /// if there is none.
    fn trace(&self, l: L, context: &Context<L>, world: &World<L>, query: &Query<L>, stop: Stop) -> Hit<L>;

    /// The same, with shortcuts that it is free to ignore.
    fn trace_with(
        &self,
        l: L,
        context: &Context<L>,
        world: &World<L>,
        query: &Query<L>,
        stop: Stop,
        _: Shortcuts<L>,
    ) -> Hit<L> {
        self.trace(l, context, world, query, stop)
    }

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
        self.judge_stored(l, context, world, leaf, |_| leaf.corners, (Stop::Nearest, best))
    }

    /// The same for a triangle that `read` gives again in the rare steps, which saves a GPU registers.
    fn judge_stored(
        &self,
        l: L,
        context: &Context<L>,
        world: &World<L>,
        leaf: &Leaf<L>,
        read: impl Fn(L) -> Triangle<L>,
        (stop, best): (Stop, Hit<L>),
    ) -> (Mask<L>, Hit<L>) {
        let crossing = self.ray.cross(leaf.corners);
        let unbeaten = (Mask::from(false), best);
        let verdict = l.when(crossing.is_inside(), unbeaten, |l| {
            let (ray, (exists, t)) = (&self.ray, self.ray.distance(&crossing));
            let candidate = Candidate {
                exists,
                hit: Hit { t, sort_key: t, instance: leaf.instance, triangle: leaf.triangle },
                // Where any hit will do, the order of a back face does not matter.
                is_back: (ray.meets_back(&crossing) ^ leaf.flags.has(leaf_flags::MIRRORED))
                    & (self.is_camera_ray | (stop != Stop::Any)),
                flags: leaf.flags,
                max_uncertainty: ray.max_uncertainty(ray.pad(crossing.extent())),
            };
            let (exists, hit) = self
                .measure(l, context, candidate, best.sort_key, |l| ray.uncertainty(&ray.cross(read(l)), t));
            let mut better = exists & hit.rank().precedes(best.rank()) & hit.rank().follows(self.start);
            if context.features.translucency {
                // A ray through an edge meets a layer once, not once for each of the triangles there.
                let same_layer = hit.instance.eq(self.start.instance)
                    & hit.t.le(self.start.sort_key * (1.0 + LAYER_DEPTH));
                let is_layer = leaf.flags.has(leaf_flags::TRANSLUCENT) | context.is_phong();
                better = better & !(same_layer & crossing.is_on_edge() & is_layer);
            }
            (better, better.select(hit, best))
        });
        if !context.features.alpha_masks {
            return verdict;
        }
        l.when(verdict.0 & leaf.flags.has(leaf_flags::MASKED), verdict, |l| {
            let (hit, barycentrics) = (verdict.1, crossing.barycentrics());
            let is_solid =
                l.outlined(|l| Primitive::of_triangle(l, context, world, hit, barycentrics).is_solid(l));
            is_solid.select(verdict, unbeaten)
        })
    }

    /// Whether this ray passes through the back of a surface with these [`leaf_flags`].
    fn culls_back(&self, context: &Context<L>, flags: Uint<L>) -> Mask<L> {
        flags.has(leaf_flags::ONE_SIDED) & !context.constants.two_sided & self.is_camera_ray
    }

    /// Whether this ray sees a surface that it crosses at a t of `end` at most, and the hit with its sort key.
    fn measure(
        &self,
        l: L,
        context: &Context<L>,
        Candidate { exists, hit, is_back, flags, max_uncertainty }: Candidate<L>,
        end: Float<L>,
        uncertainty: impl FnOnce(L) -> Uncertainty<L>,
    ) -> (Mask<L>, Hit<L>) {
        let (t, is_first) = (hit.t, self.start.instance.eq(NONE));
        let is_in_range = t.gt(is_first.select(self.start.sort_key, NEAREST)) & t.le(end);
        let exists = exists & is_in_range & !(is_back & self.culls_back(context, flags));

        // A sensor that is flush with a surface does not see it. Other rays start clear of their own.
        let may_be_flush = (is_first | self.is_camera_ray) & t.le(max_uncertainty);
        let certain = Uncertainty { at_origin: 0.0.into(), farthest: t };
        let Uncertainty { at_origin, farthest } =
            l.when(exists & (is_back | may_be_flush), certain, uncertainty);
        let sort_key = is_back.select(farthest.min(self.far), t);
        (exists & !(may_be_flush & t.le(at_origin)), Hit { sort_key, ..hit })
    }
}

/// A surface that a ray crosses, before the query has had its say.
#[derive(Clone, Copy)]
struct Candidate<L: Lanes> {
    exists: Mask<L>,
    hit: Hit<L>,
    is_back: Mask<L>,
    /// Its [`leaf_flags`].
    flags: Uint<L>,
    /// See [`Ray::max_uncertainty`].
    max_uncertainty: Float<L>,
}
