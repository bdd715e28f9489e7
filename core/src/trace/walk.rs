//! The walk in which each lane descends the binary trees on its own, as GPUs and microcontrollers do.

use super::descent::Cursor;
use super::persistent;
use super::{Query, RayQueue, RaySource, Slabs, Stop, TiltedSlabs, Tracer};
use crate::bvh::{Bounds, BoxTransform, Leaf, Tree, leaf_flags};
use crate::camera::World;
use crate::context::Context;
use crate::hit::Hit;
use crate::lanes::{Float, Lanes, Mask, Stacks, State, Uint, each, lanes};
use crate::layout::{Buffer, GROUP_SLOTS, Group, Instance, QUARTER_SLOTS};

/// How a walk goes through leaves.
#[derive(Clone, Copy)]
pub enum Leaves {
    /// Nodes and leaves have a loop each, so that a GPU's threads reconverge (Aila and Laine 2009).
    InOwnLoop,
    /// One record between runs of nodes, which nests less deeply.
    OneAtATime,
}

/// Something to look for among triangles.
pub trait Search<L: Lanes> {
    /// The best answer so far.
    type Best: State<L>;

    /// Whether a box may hold a better answer, and a number by which to visit the lesser box first.
    fn reaches(&self, bounds: Bounds<L>, best: Self::Best) -> (Mask<L>, Float<L>);

    /// The same test, for the boxes of an instance's own tree.
    fn reaches_within(&self, boxes: BoxTransform<L>)
    -> impl Fn(Bounds<L>, Self::Best) -> (Mask<L>, Float<L>);

    /// The best answer after seeing a world-space triangle.
    fn visit(&self, l: L, leaf: Leaf<L>, best: Self::Best) -> Self::Best;

    /// Whether no other triangle can matter.
    fn is_settled(&self, best: Self::Best) -> Mask<L>;

    /// How it goes through triangles.
    fn leaves(&self) -> Leaves {
        Leaves::InOwnLoop
    }
}

/// Runs a search over a world's flattened triangles, its other instances and its overlays.
#[lanes]
pub fn search<L: Stacks, S: Search<L>>(
    l: L,
    context: &Context<L>,
    world: &World<L>,
    search: &S,
    mut best: S::Best,
) -> S::Best {
    // Overlays are usually nearest, so they go first and cull the rest.
    if context.features.overlays {
        best = search_overlays(l, context, world, search, best);
    }
    let reaches = |bounds, best| search.reaches(bounds, best);
    best = descend(l, search, world.scene.flattened, best, search.leaves(), reaches, |l, at, best| {
        let leaf = Leaf::load(l, Buffer::Library, at);
        (search.visit(l, leaf, best), leaf.flags.has(leaf_flags::LAST))
    });
    if context.features.instancing {
        best = descend(l, search, world.scene.instanced, best, Leaves::OneAtATime, reaches, |l, id, best| {
            let instance =
                Instance::load(l, Buffer::Library, world.scene.instances + id * Instance::<L>::QUADS);
            (search_instance(l, search, instance, id, best), Mask::from(true))
        });
    }
    best
}

/// Where a lane is among its overlays.
#[derive(Clone, Copy, State)]
struct OverlayCursor<L: Lanes> {
    /// The next group: which of the world's overlays, and which of that one's groups.
    nth: Uint<L>,
    group: Uint<L>,
    /// The current group's first slot, and the bits of those that are left to visit.
    first: Uint<L>,
    slots: Uint<L>,
}

/// Each lane lists the parts that it may hit and then visits its own, nearest first, so that lanes which
/// look at different parts still work at the same time.
#[lanes]
fn search_overlays<L: Stacks, S: Search<L>>(
    l: L,
    context: &Context<L>,
    world: &World<L>,
    search: &S,
    best: S::Best,
) -> S::Best {
    let constants = &context.constants;
    let (_, best) = l.iterate((OverlayCursor::zero(), best), |l, (cursor, best)| {
        let cursor = l.when(cursor.slots.eq(0) & cursor.nth.lt(world.overlay_count), cursor, |l| {
            let (OverlayCursor { nth, group: index, .. }, overlay) = (cursor, world.overlay(l, cursor.nth));
            let group =
                Group::load(l, Buffer::Groups, constants.group_address(world.time_sample, overlay, index));
            let slots = l.when(search.reaches(group.bounds, best).0, 0.into(), |_| {
                let [a, b, c, d] = each([0, 1, 2, 3], |k| {
                    let bits = ((1 << QUARTER_SLOTS) - 1) << (k as u32 * QUARTER_SLOTS);
                    search.reaches(group.quarters[k], best).0.select(Uint::from(bits), 0)
                });
                (a | b | c | d) & ((1 << group.length) - 1)
            });
            let [nth, group] =
                (index + 1).lt(constants.groups_per_overlay).select([nth, index + 1], [nth + 1, 0.into()]);
            OverlayCursor {
                nth,
                group,
                first: overlay * constants.slots_per_overlay + index * GROUP_SLOTS,
                slots,
            }
        });
        let address = |k: Uint<L>| constants.placed_address(world.time_sample, cursor.first + k);
        let (slots, next) = shortlist(l, cursor.slots, |l, k| {
            search.reaches(Bounds::load(l, Buffer::Placed, address(k) + Instance::<L>::QUADS), best)
        });
        let best = l.when(slots.is_nonzero(), best, |l| {
            let id = world.scene.instance_count + cursor.first + next;
            search_instance(l, search, Instance::load(l, Buffer::Placed, address(next)), id, best)
        });
        let slots = slots & ((1 << next) ^ u32::MAX);
        (slots.is_nonzero() | cursor.nth.lt(world.overlay_count), (OverlayCursor { slots, ..cursor }, best))
    });
    best
}

/// Those of some bits that can still matter, and the index of the one that comes first.
#[lanes]
fn shortlist<L: Lanes>(
    l: L,
    bits: Uint<L>,
    reaches: impl Fn(L, Uint<L>) -> (Mask<L>, Float<L>),
) -> (Uint<L>, Uint<L>) {
    let start = ([bits, 0.into()], (Uint::from(0), Float::from(f32::MAX)));
    let ([_, kept], (first, _)) = l.repeat(
        start,
        |([left, _], _)| left.is_nonzero(),
        |l, ([left, kept], (first, least))| {
            let k = left.trailing_zeros();
            let (reached, order) = reaches(l, k);
            let nearest = (reached & order.lt(least)).select((k, order), (first, least));
            ([left ^ (1 << k), reached.select(kept | (1 << k), kept)], nearest)
        },
    );
    (kept, first)
}

#[lanes]
fn search_instance<L: Stacks, S: Search<L>>(
    l: L,
    search: &S,
    instance: Instance<L>,
    id: Uint<L>,
    best: S::Best,
) -> S::Best {
    let tree = Tree::load(l, Buffer::Library, instance.tree);
    let boxes = BoxTransform::new(instance.transform, tree.bounds);
    let reaches = search.reaches_within(boxes);
    descend(l, search, tree.root, best, search.leaves(), reaches, |l, at, best| {
        let leaf = Leaf::load(l, Buffer::Library, at);
        (
            search.visit(l, leaf.placed(id, boxes.transform, boxes.is_mirrored), best),
            leaf.flags.has(leaf_flags::LAST),
        )
    })
}

/// Walks one tree, nearer child first. `visit` sees one record of a leaf and says whether it was the last.
#[lanes]
fn descend<L: Stacks, S: Search<L>>(
    l: L,
    search: &S,
    root: Uint<L>,
    best: S::Best,
    leaves: Leaves,
    reaches: impl Fn(Bounds<L>, S::Best) -> (Mask<L>, Float<L>),
    visit: impl Fn(L, Uint<L>, S::Best) -> (S::Best, Mask<L>),
) -> S::Best {
    let mut stack = Cursor::new_stack(l);
    let start = Cursor::at_root(root).ended_if(search.is_settled(best));
    let (_, best) = l.iterate((start, best), |l, (at, best)| {
        let at = l.repeat(
            at,
            |at| at.is_at_node(),
            |l, at| at.past_node(l, &mut stack, |bounds| reaches(bounds, best)),
        );
        let step = |l: L, (at, best): (Cursor<L>, S::Best)| {
            l.outlined(|l| {
                let (best, is_last) = visit(l, at.leaf(), best);
                (at.past_record(l, &stack, is_last).ended_if(search.is_settled(best)), best)
            })
        };
        let (at, best) = match leaves {
            Leaves::InOwnLoop => l.repeat((at, best), |(at, _)| at.is_at_leaf(), step),
            Leaves::OneAtATime => l.when(at.is_at_leaf(), (at, best), |l| step(l, (at, best))),
        };
        (!at.has_ended(), (at, best))
    });
    best
}

/// The [`Tracer`] that uses this walk.
#[derive(Clone, Copy)]
pub struct Walker {
    /// How it goes through triangles for shadows that may be translucent.
    pub shadow_leaves: Leaves,
}

impl Walker {
    /// The faster one.
    pub const DEFAULT: Self = Self { shadow_leaves: Leaves::InOwnLoop };

    /// The one for kernels that trace shadow rays from deep within their own loops.
    pub const SHALLOW: Self = Self { shadow_leaves: Leaves::OneAtATime };
}

#[lanes]
impl<L: Stacks> Tracer<L> for Walker {
    fn trace(&self, l: L, context: &Context<L>, world: &World<L>, query: &Query<L>, stop: Stop) -> Hit<L> {
        l.outlined(|l| {
            let leaves = if stop == Stop::AnyOpaque { self.shadow_leaves } else { Leaves::InOwnLoop };
            let along = AlongRay { context, world, query, stop, leaves, slabs: Slabs::new(query) };
            let (hit, settled) = search(l, context, world, &along, (Hit::none(query.far), Mask::from(false)));
            stop.report(hit, settled)
        })
    }

    fn trace_queue(&self, l: L, context: &Context<L>, rays: &RayQueue<L>, index: Uint<L>) {
        // Only the walk of a single tree can be put down and taken up again.
        if context.features.overlays || context.features.instancing {
            l.for_each(rays.queue.share(l, index), |l, position| rays.trace(l, context, self, position));
        } else {
            persistent::trace_queue(l, context, rays, index);
        }
    }
}

struct AlongRay<'a, L: Lanes> {
    context: &'a Context<L>,
    world: &'a World<L>,
    query: &'a Query<L>,
    stop: Stop,
    leaves: Leaves,
    slabs: Slabs<L>,
}

#[lanes]
impl<L: Lanes> Search<L> for AlongRay<'_, L> {
    /// The nearest hit, and whether it ends the search.
    type Best = (Hit<L>, Mask<L>);

    fn reaches(&self, bounds: Bounds<L>, (best, _): Self::Best) -> (Mask<L>, Float<L>) {
        self.slabs.reach(bounds, best.sort_key)
    }

    fn reaches_within(
        &self,
        boxes: BoxTransform<L>,
    ) -> impl Fn(Bounds<L>, Self::Best) -> (Mask<L>, Float<L>) {
        let slabs = TiltedSlabs::new(self.query, &boxes);
        move |bounds, (best, _): Self::Best| slabs.reach(bounds, best.sort_key)
    }

    fn visit(&self, l: L, leaf: Leaf<L>, best: Self::Best) -> Self::Best {
        let (better, hit) = self.query.judge(l, self.context, self.world, &leaf, best.0);
        (hit, better & self.stop.settles(leaf.flags))
    }

    fn leaves(&self) -> Leaves {
        self.leaves
    }

    fn is_settled(&self, (_, settled): Self::Best) -> Mask<L> {
        if self.stop == Stop::Nearest { false.into() } else { settled }
    }
}
