//! The part of a walk that finds instances: a scene's through its tree, and overlays' through theirs.

use super::descent::Cursor;
use super::walk::{Search, search_mesh};
use crate::bvh::{END, Node};
use crate::camera::World;
use crate::context::Context;
use crate::lanes::{Lanes, Mask, Stacks, Uint, lanes};
use crate::layout::{Buffer, Instance, Placed, PlacedShape, Storage};

/// A search of one world.
pub struct Searcher<'a, L: Lanes, S> {
    pub context: &'a Context<L>,
    pub world: &'a World<L>,
    pub search: &'a S,
}

/// Where an instance's records are.
pub struct Site<L: Lanes> {
    pub id: Uint<L>,
    buffer: Buffer,
    pub instance: Uint<L>,
    shape: Uint<L>,
}

#[lanes]
impl<L: Lanes> Site<L> {
    /// That of the slot that comes so many after this one.
    pub fn later(&self, slots: Uint<L>) -> Self {
        let step = slots * Placed::<L>::STRIDE;
        Self { id: self.id + slots, instance: self.instance + step, shape: self.shape + step, ..*self }
    }
}

#[lanes]
impl<L: Stacks, S: Search<L>> Searcher<'_, L, S> {
    /// Searches the scene's instances that are not flattened.
    pub fn scene_instances(&self, l: L, best: S::Best) -> S::Best {
        let (scene, mut stack) = (self.world.scene, Cursor::new_stack(l));
        let start = Cursor::at_root(scene.instanced).ended_if(self.search.is_settled(best));
        let (_, best) = l.iterate((start, best), |l, (at, best)| {
            let at = self.next_leaf(l, Buffer::Library, &mut stack, at, best);
            let (id, buffer) = (at.leaf(), Buffer::Library);
            let instance = scene.instances + id * Instance::<L>::QUADS;
            let best = self.visit(
                l,
                at.is_at_leaf(),
                &Site { id, buffer, instance, shape: scene.shape_address(id) },
                best,
            );
            let at = at.past_instance(l, &stack).ended_if(self.search.is_settled(best));
            (!at.has_ended(), (at, best))
        });
        best
    }

    /// Searches the tree of each overlay in turn.
    pub fn part_trees(&self, l: L, best: S::Best) -> S::Best {
        let (constants, world, mut stack) = (&self.context.constants, self.world, Cursor::new_stack(l));
        let start = (Cursor::at_root(END.into()), [Uint::from(0); 2]);
        let (_, best) = l.iterate((start, best), |l, (state @ (at, [begun, _]), best)| {
            let (at, [begun, first]) = l.when(at.has_ended() & begun.lt(world.overlay_count), state, |l| {
                let overlay = world.overlay(l, begun);
                let root = constants.part_tree_address(world.time_sample, overlay) + Node::<L>::QUADS;
                (Cursor::at_root(root), [begun + 1, overlay * constants.slots_per_overlay])
            });
            let at = self.next_leaf(l, Buffer::PartTrees, &mut stack, at, best);
            let is_due = l.when(at.is_at_leaf() & self.context.features.exclusions, at.is_at_leaf(), |l| {
                !self.context.excludes(l, world, begun - 1, at.leaf())
            });
            let best = self.visit(l, is_due, &self.site_of_slot(first + at.leaf()), best);
            let at = at.past_instance(l, &stack);
            let has_more = !at.has_ended() | begun.lt(world.overlay_count);
            (has_more & !self.search.is_settled(best), ((at, [begun, first]), best))
        });
        best
    }

    fn next_leaf(
        &self,
        l: L,
        buffer: Buffer,
        stack: &mut L::Stack,
        at: Cursor<L>,
        best: S::Best,
    ) -> Cursor<L> {
        l.repeat(
            at,
            |at| at.is_at_node(),
            |l, at| at.past_node(l, Storage::In(buffer), stack, |bounds| self.search.reaches(bounds, best)),
        )
    }

    /// Where the trees of the overlays' meshes lie.
    pub fn part_storage(&self) -> Storage {
        self.context.features.mesh_storage()
    }

    pub fn site_of_slot(&self, slot: Uint<L>) -> Site<L> {
        let instance = self.context.constants.placed_address(self.world.time_sample, slot);
        let (id, shape) = (self.world.scene.instance_count + slot, instance + Placed::<L>::SHAPE);
        Site { id, buffer: Buffer::Placed, instance, shape }
    }

    /// A record's word on whether it is a shape, unless the kernel's features settle that.
    pub fn is_shape(&self, stored: Mask<L>) -> Mask<L> {
        (stored & self.context.features.shapes) | !self.context.features.has_triangles()
    }

    /// The two kinds are siblings, and not one the other's alternative, to save a level of nesting.
    fn visit(&self, l: L, is_due: Mask<L>, site: &Site<L>, best: S::Best) -> S::Best {
        let stored =
            l.when(is_due, false.into(), |l| Instance::load(l, site.buffer, site.instance).is_shape());
        let best = self.visit_shape(l, is_due & self.is_shape(stored), site, best);
        self.visit_mesh(l, is_due & !self.is_shape(stored), site, best)
    }

    pub fn visit_shape(&self, l: L, is_due: Mask<L>, site: &Site<L>, best: S::Best) -> S::Best {
        l.when(is_due, best, |l| {
            self.search.visit_shape(l, site.id, |l| PlacedShape::load(l, site.buffer, site.shape), best)
        })
    }

    fn visit_mesh(&self, l: L, is_due: Mask<L>, site: &Site<L>, best: S::Best) -> S::Best {
        l.when(is_due, best, |l| {
            l.outlined(|l| {
                let storage = if site.buffer == Buffer::Placed {
                    self.part_storage()
                } else {
                    Storage::In(site.buffer)
                };
                search_mesh(
                    l,
                    self.search,
                    (storage, Instance::load(l, site.buffer, site.instance)),
                    site.id,
                    best,
                )
            })
        })
    }
}
