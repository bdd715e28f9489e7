//! The walk in which each lane descends the binary trees on its own, as GPUs and microcontrollers do.

use super::descent::Cursor;
use super::instances::Searcher;
use super::persistent;
use super::{Query, RayQueue, RaySource, Shortcuts, Slabs, Stop, TiltedSlabs, Tracer};
use crate::bvh::{Bounds, BoxTransform, Leaf, Tree, leaf_flags};
use crate::camera::World;
use crate::context::Context;
use crate::hit::Hit;
use crate::lanes::{Float, Lanes, Mask, Stacks, State, Uint, lanes};
use crate::layout::{Buffer, Instance, PlacedShape, Storage};

/// How a walk goes through leaves.
#[derive(Clone, Copy)]
pub enum Leaves {
    /// Nodes and leaves have a loop each, so that a GPU's threads reconverge (Aila and Laine 2009).
    InOwnLoop,
    /// One record between runs of nodes, which nests less deeply.
    OneAtATime,
}

/// Something to look for among triangles and shapes.
pub trait Search<L: Lanes> {
    /// The best answer so far.
    type Best: State<L>;

    /// Whether a box may hold a better answer, and a number by which to visit the lesser box first.
    fn reaches(&self, bounds: Bounds<L>, best: Self::Best) -> (Mask<L>, Float<L>);

    /// The same test, for the boxes of an instance's own tree.
    fn reaches_within(&self, boxes: BoxTransform<L>)
    -> impl Fn(Bounds<L>, Self::Best) -> (Mask<L>, Float<L>);

    /// The best answer after seeing the world-space triangle that `leaf` reads.
    fn visit(&self, l: L, leaf: impl Fn(L) -> Leaf<L>, best: Self::Best) -> Self::Best;

    /// The best answer after seeing the shape of an instance id, which `shape` reads.
    fn visit_shape(
        &self,
        l: L,
        id: Uint<L>,
        shape: impl Fn(L) -> PlacedShape<L>,
        best: Self::Best,
    ) -> Self::Best;

    /// Whether nothing else can matter.
    fn is_settled(&self, best: Self::Best) -> Mask<L>;

    /// How it goes through triangles.
    fn leaves(&self) -> Leaves {
        Leaves::InOwnLoop
    }
}

/// Runs a search over a world's overlays, its flattened triangles and its other instances.
#[lanes]
pub fn search<L: Stacks, S: Search<L>>(
    l: L,
    context: &Context<L>,
    world: &World<L>,
    search: &S,
    mut best: S::Best,
) -> S::Best {
    let searcher = Searcher { context, world, search };
    // Overlays are usually nearest, so they go first and cull the rest.
    if context.features.overlays {
        best = searcher.part_trees(l, best);
    }
    search_scene(l, &searcher, best)
}

#[lanes]
fn search_scene<L: Stacks, S: Search<L>>(l: L, searcher: &Searcher<L, S>, mut best: S::Best) -> S::Best {
    let Searcher { context, world, search } = *searcher;
    if context.features.has_flattened() {
        let reaches = |bounds, best| search.reaches(bounds, best);
        best = descend(
            l,
            search,
            (Storage::In(Buffer::Library), world.scene.flattened),
            best,
            reaches,
            |_, leaf| leaf,
        );
    }
    if context.features.instancing { searcher.scene_instances(l, best) } else { best }
}

#[lanes]
pub(super) fn search_mesh<L: Stacks, S: Search<L>>(
    l: L,
    search: &S,
    (storage, instance): (Storage, Instance<L>),
    id: Uint<L>,
    best: S::Best,
) -> S::Best {
    let tree = storage.read(l, instance.tree, Tree::load);
    let boxes = BoxTransform::new(instance.transform, tree.bounds);
    let place = |_, leaf: Leaf<L>| leaf.placed(id, boxes.transform, boxes.is_mirrored);
    descend(l, search, (storage, tree.root), best, search.reaches_within(boxes), place)
}

/// Walks one tree of triangles, nearer child first. `place` takes each to the world.
#[lanes]
fn descend<L: Stacks, S: Search<L>>(
    l: L,
    search: &S,
    (storage, root): (Storage, Uint<L>),
    best: S::Best,
    reaches: impl Fn(Bounds<L>, S::Best) -> (Mask<L>, Float<L>),
    place: impl Fn(L, Leaf<L>) -> Leaf<L>,
) -> S::Best {
    let mut stack = Cursor::new_stack(l);
    let start = Cursor::at_root(root).ended_if(search.is_settled(best));
    let (_, best) = l.iterate((start, best), |l, (at, best)| {
        let (at, best) = advance(l, search, storage, (&mut stack, at, best), &reaches, &place);
        (!at.has_ended(), (at, best))
    });
    best
}

/// One round of that walk: down to a leaf, and through its triangles.
#[lanes]
pub(super) fn advance<L: Stacks, S: Search<L>>(
    l: L,
    search: &S,
    storage: Storage,
    (stack, at, best): (&mut L::Stack, Cursor<L>, S::Best),
    reaches: impl Fn(Bounds<L>, S::Best) -> (Mask<L>, Float<L>),
    place: impl Fn(L, Leaf<L>) -> Leaf<L>,
) -> (Cursor<L>, S::Best) {
    let at = l.repeat(
        at,
        |at| at.is_at_node(),
        |l, at| at.past_node(l, storage, stack, |bounds| reaches(bounds, best)),
    );
    let step =
        |l: L, (at, best): (Cursor<L>, S::Best)| visit_leaf(l, search, storage, (stack, at, best), &place);
    match search.leaves() {
        Leaves::InOwnLoop => l.repeat((at, best), |(at, _)| at.is_at_leaf(), step),
        Leaves::OneAtATime => l.when(at.is_at_leaf(), (at, best), |l| step(l, (at, best))),
    }
}

/// Visits one triangle of a leaf, and moves on.
#[lanes]
pub(super) fn visit_leaf<L: Stacks, S: Search<L>>(
    l: L,
    search: &S,
    storage: Storage,
    (stack, at, best): (&L::Stack, Cursor<L>, S::Best),
    place: impl Fn(L, Leaf<L>) -> Leaf<L>,
) -> (Cursor<L>, S::Best) {
    l.outlined(|l| {
        let is_last = storage.read(l, at.leaf(), Leaf::load).flags.has(leaf_flags::LAST);
        let best = search.visit(l, |l| place(l, storage.read(l, at.leaf(), Leaf::load)), best);
        (at.past_record(l, stack, is_last).ended_if(search.is_settled(best)), best)
    })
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
        self.trace_with(l, context, world, query, stop, Shortcuts { cell: None, deferral: None })
    }

    fn trace_with(
        &self,
        l: L,
        context: &Context<L>,
        world: &World<L>,
        query: &Query<L>,
        stop: Stop,
        Shortcuts { cell, deferral }: Shortcuts<L>,
    ) -> Hit<L> {
        l.outlined(|l| {
            let leaves = if stop == Stop::AnyOpaque { self.shadow_leaves } else { Leaves::InOwnLoop };
            let along = &AlongRay::new(context, world, query, stop, leaves);
            let (searcher, none) =
                (&Searcher { context, world, search: along }, (Hit::none(query.far), false.into()));
            let (hit, settled) = match cell {
                Some(cell) if !L::IS_MINIMAL => {
                    // The scene goes first, since whatever settles a ray or hides a mesh keeps it out of the queue.
                    let (meshes, best) = searcher.shapes_in(l, &cell, search_scene(l, searcher, none));
                    let mut is_needed = searcher.needs(meshes, best);
                    if let Some(deferral) = deferral {
                        is_needed = deferral.push(l, is_needed, query, (cell, meshes));
                    }
                    l.when(is_needed, best, |l| l.outlined(|l| searcher.meshes_in(l, &cell, meshes, best)))
                }
                _ => search(l, context, world, along, none),
            };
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

pub(super) struct AlongRay<'a, L: Lanes> {
    context: &'a Context<L>,
    world: &'a World<L>,
    pub query: &'a Query<L>,
    pub stop: Stop,
    leaves: Leaves,
    slabs: Slabs<L>,
}

#[lanes]
impl<'a, L: Lanes> AlongRay<'a, L> {
    pub fn new(
        context: &'a Context<L>,
        world: &'a World<L>,
        query: &'a Query<L>,
        stop: Stop,
        leaves: Leaves,
    ) -> Self {
        Self { context, world, query, stop, leaves, slabs: Slabs::new(query) }
    }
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
        let slabs = TiltedSlabs::new(self.query, boxes.transform, boxes.tolerance());
        move |bounds, (best, _): Self::Best| slabs.reach(bounds, best.sort_key)
    }

    fn visit(&self, l: L, read: impl Fn(L) -> Leaf<L>, best: Self::Best) -> Self::Best {
        let leaf = read(l);
        let (better, hit) = self.query.judge_stored(
            l,
            self.context,
            self.world,
            &leaf,
            |l| read(l).corners,
            (self.stop, best.0),
        );
        (hit, better & self.stop.settles(leaf.flags))
    }

    fn visit_shape(
        &self,
        l: L,
        id: Uint<L>,
        shape: impl Fn(L) -> PlacedShape<L>,
        best: Self::Best,
    ) -> Self::Best {
        let (better, hit) = self.query.judge_stored_shape(l, self.context, self.world, id, &shape, best.0);
        (hit, better & self.stop.settles(shape(l).code))
    }

    fn leaves(&self) -> Leaves {
        self.leaves
    }

    fn is_settled(&self, (_, settled): Self::Best) -> Mask<L> {
        if self.stop == Stop::Nearest { false.into() } else { settled }
    }
}
