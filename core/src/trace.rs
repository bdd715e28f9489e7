//! What shading asks of a walk, and the judgement that every walk must leave to this crate.

use crate::bvh::{Leaf, leaf_flags};
use crate::camera::World;
use crate::hit::{Hit, Ray};
use crate::kernel::Context;
use crate::lanes::{Float, Lanes, Mask, State, Uint, lanes};
use crate::math::pow2;
use crate::surface::Facet;

/// The share of t by which the hits of the triangles around one edge may differ.
const LAYER_DEPTH: f32 = pow2(-16);

/// A stretch of a ray.
#[derive(Clone, Copy, State)]
pub struct Query<L: Lanes> {
    /// The ray.
    pub ray: Ray<L>,
    /// Only hits that [follow](Hit::follows) this count. Its t is [`NEAREST`](crate::hit::NEAREST) at least.
    pub start: Hit<L>,
    /// The greatest t that counts; it is positive.
    pub far: Float<L>,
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
}

/// A walk over a world's trees. A backend may bring its own, as long as it only culls what cannot win.
pub trait Tracer<L: Lanes> {
    /// The least hit that [`Query::judge`] accepts, or any that `stop` allows; [`Hit::none`] if there is none.
    fn trace(&self, l: L, context: &Context<L>, world: &World<L>, query: &Query<L>, stop: Stop) -> Hit<L>;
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
            is_solid(l, context, world, verdict.1, crossing.weights()).select(verdict, unbeaten)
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
    weights: [Float<L>; 2],
) -> Mask<L> {
    l.outlined(|l| {
        let facet = Facet::load(l, context, world, hit);
        let material = facet.material(l);
        facet.alpha(l, &material, weights, None).ge(material.alpha_cutoff)
    })
}
