//! The walk in which each lane descends the binary trees on its own, as GPUs and microcontrollers do.

use super::{Bounds, BoxTransform, END, LEAF, Leaf, Node, Slabs, TiltedSlabs, Tree, leaf_flags};
use crate::camera::World;
use crate::hit::Hit;
use crate::kernel::Context;
use crate::lanes::{Float, Lanes, Mask, Stacks, State, Uint, each, lanes};
use crate::layout::{Buffer, GROUP_SLOTS, Group, Instance};
use crate::trace::{Query, Stop, Tracer};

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
    best = descend(
        l,
        search,
        world.scene.flattened,
        best,
        |bounds, best| search.reaches(bounds, best),
        |l, at, best| {
            let leaf = Leaf::load(l, Buffer::Library, at);
            (search.visit(l, leaf, best), leaf.flags.has(leaf_flags::LAST))
        },
    );
    if context.features.instancing {
        best = descend(
            l,
            search,
            world.scene.instanced,
            best,
            |bounds, best| search.reaches(bounds, best),
            |l, id, best| {
                let instance =
                    Instance::load(l, Buffer::Library, world.scene.instances + id * Instance::<L>::QUADS);
                (search_instance(l, search, instance, id, best), Mask::from(true))
            },
        );
    }
    best
}

#[lanes]
fn search_overlays<L: Stacks, S: Search<L>>(
    l: L,
    context: &Context<L>,
    world: &World<L>,
    search: &S,
    best: S::Best,
) -> S::Best {
    let parameters = &context.parameters;
    let groups = parameters.groups_per_overlay;
    let start = ([Uint::from(0); 2], best);
    let (_, best) = l.repeat(
        start,
        |([nth, _], _)| nth.lt(world.overlay_count),
        |l, ([nth, index], best)| {
            let overlay = world.overlay(l, nth);
            let group =
                Group::load(l, Buffer::Groups, parameters.group_address(world.moment, overlay, index));
            let first = overlay * parameters.slots_per_overlay + index * GROUP_SLOTS;
            let length = search.reaches(group.bounds, best).0.select(group.length, 0);
            let next = (index + 1).lt(groups).select([nth, index + 1], [nth + 1, 0.into()]);
            (next, search_group(l, context, world, search, first, length, best))
        },
    );
    best
}

/// The slots of a group that a lane has yet to visit, as bits, and the one that it visits next.
#[derive(Clone, Copy, State)]
struct Agenda<L: Lanes> {
    slots: Uint<L>,
    next: Uint<L>,
}

/// Each lane lists the parts that it may hit and then visits its own, so that lanes which
/// look at different parts still work at the same time.
#[lanes]
fn search_group<L: Stacks, S: Search<L>>(
    l: L,
    context: &Context<L>,
    world: &World<L>,
    search: &S,
    first: Uint<L>,
    length: Uint<L>,
    best: S::Best,
) -> S::Best {
    let address = |k: Uint<L>| context.parameters.placed_address(world.moment, first + k);
    let reaches = |l: L, k: Uint<L>, best| {
        search.reaches(Bounds::load(l, Buffer::Placed, address(k) + Instance::<L>::QUADS), best)
    };
    // The slots of `slots` that can still matter, and the nearest of them.
    let plan = |l: L, slots: Uint<L>, best| {
        let start = (slots, (Agenda::zero(), Float::from(f32::MAX)));
        let (_, (agenda, _)) = l.repeat(
            start,
            |(left, _)| left.is_nonzero(),
            |l, (left, (agenda, nearest))| {
                let k = left.trailing_zeros();
                let bit = 1 << k;
                let (reached, order) = reaches(l, k, best);
                let (next, nearest) =
                    (reached & order.lt(nearest)).select((k, order), (agenda.next, nearest));
                (
                    left ^ bit,
                    (Agenda { slots: reached.select(agenda.slots | bit, agenda.slots), next }, nearest),
                )
            },
        );
        agenda
    };
    let start = (plan(l, (1 << length) - 1, best), best);
    let (_, best) = l.repeat(
        start,
        |(agenda, _)| agenda.slots.is_nonzero(),
        |l, (Agenda { slots, next }, best)| {
            let id = world.scene.instance_count + first + next;
            let best = search_instance(l, search, Instance::load(l, Buffer::Placed, address(next)), id, best);
            (plan(l, slots ^ (1 << next), best), best)
        },
    );
    best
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
    descend(l, search, tree.root, best, search.reaches_within(boxes), |l, at, best| {
        let leaf = Leaf::load(l, Buffer::Library, at);
        let placed = Leaf { corners: leaf.corners.to_world(instance.transform), instance: id, ..leaf };
        (search.visit(l, placed, best), leaf.flags.has(leaf_flags::LAST))
    })
}

/// Where a lane is in a tree.
#[derive(Clone, Copy, State)]
struct Cursor<L: Lanes> {
    link: Uint<L>,
    /// The number of links on the stack.
    depth: Uint<L>,
}

/// Walks one tree, nearer child first. `visit` sees one record of a leaf and says whether it was the last.
///
/// Nodes and leaves have a loop each, so that a GPU's threads reconverge (Aila and Laine 2009).
#[lanes]
fn descend<L: Stacks, S: Search<L>>(
    l: L,
    search: &S,
    root: Uint<L>,
    best: S::Best,
    reaches: impl Fn(Bounds<L>, S::Best) -> (Mask<L>, Float<L>),
    visit: impl Fn(L, Uint<L>, S::Best) -> (S::Best, Mask<L>),
) -> S::Best {
    let mut stack = l.stack();
    l.poke(&mut stack, 0.into(), END.into());
    let start = Cursor { link: search.is_settled(best).select(Uint::from(END), root), depth: 1.into() };
    let pop =
        |l: L, stack: &L::Stack, depth: Uint<L>| Cursor { link: l.peek(stack, depth - 1), depth: depth - 1 };

    let (_, best) = l.repeat(
        (start, best),
        |(at, _)| at.link.ne(END),
        |l, (at, best)| {
            let at = l.repeat(
                at,
                |at| at.link.lt(END),
                |l, at| {
                    let node = Node::load(l, Buffer::Library, at.link);
                    let [(left, left_order), (right, right_order)] =
                        each(node.bounds, |bounds| reaches(bounds, best));
                    let right_first = right & (!left | right_order.lt(left_order));
                    let [link, later] = right_first.select([node.links[1], node.links[0]], node.links);
                    let depth = l.when(left & right, at.depth, |l| {
                        l.poke(&mut stack, at.depth, later);
                        at.depth + 1
                    });
                    l.when(!(left | right), Cursor { link, depth }, |l| pop(l, &stack, depth))
                },
            );
            l.repeat(
                (at, best),
                |(at, _)| at.link.ge(LEAF),
                |l, (at, best)| {
                    let (best, last) = visit(l, at.link ^ LEAF, best);
                    let next = l.when(last, Cursor { link: at.link + Leaf::<L>::QUADS, ..at }, |l| {
                        pop(l, &stack, at.depth)
                    });
                    (
                        Cursor { link: search.is_settled(best).select(Uint::from(END), next.link), ..next },
                        best,
                    )
                },
            )
        },
    );
    best
}

/// The [`Tracer`] that uses this walk.
#[derive(Clone, Copy)]
pub struct Walker;

#[lanes]
impl<L: Stacks> Tracer<L> for Walker {
    fn trace(&self, l: L, context: &Context<L>, world: &World<L>, query: &Query<L>, stop: Stop) -> Hit<L> {
        l.outlined(|l| {
            let along = AlongRay { context, world, query, stop, slabs: Slabs::new(query) };
            search(l, context, world, &along, (Hit::none(query.far), Mask::from(false))).0
        })
    }
}

struct AlongRay<'a, L: Lanes> {
    context: &'a Context<L>,
    world: &'a World<L>,
    query: &'a Query<L>,
    stop: Stop,
    slabs: Slabs<L>,
}

#[lanes]
impl<L: Lanes> Search<L> for AlongRay<'_, L> {
    /// The nearest hit, and whether it ends the search.
    type Best = (Hit<L>, Mask<L>);

    fn reaches(&self, bounds: Bounds<L>, (best, _): Self::Best) -> (Mask<L>, Float<L>) {
        self.slabs.reach(bounds, best.t)
    }

    fn reaches_within(
        &self,
        boxes: BoxTransform<L>,
    ) -> impl Fn(Bounds<L>, Self::Best) -> (Mask<L>, Float<L>) {
        let slabs = TiltedSlabs::new(self.query, &boxes);
        move |bounds, (best, _): Self::Best| slabs.reach(bounds, best.t)
    }

    fn visit(&self, l: L, leaf: Leaf<L>, best: Self::Best) -> Self::Best {
        let (better, hit) = self.query.judge(l, self.context, self.world, &leaf, best.0);
        (hit, better & self.stop.settles(leaf.flags))
    }

    fn is_settled(&self, (_, settled): Self::Best) -> Mask<L> {
        if self.stop == Stop::Nearest { false.into() } else { settled }
    }
}
