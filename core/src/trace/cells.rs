//! The part of a walk that takes a ray through the parts in its cell of [bins](super::bins).

use super::bins::Cell;
use super::descent::Cursor;
use super::instances::Searcher;
use super::walk::{AlongRay, Search, advance, visit_leaf};
use super::{Slabs, Stop, TiltedSlabs};
use crate::bvh::{Bounds, END, Leaf, PlacedMesh};
use crate::hit::Hit;
use crate::lanes::{Float, Lanes, Mask, Stacks, State, Uint, lanes};
use crate::layout::{Buffer, Instance, NONE, Placed};

/// The nearest hit, and whether it ends the search.
pub type Best<L> = (Hit<L>, Mask<L>);

/// The bit of the nearest box so far, and where the ray enters it.
type Nearest<L> = (Uint<L>, Float<L>);

/// The slots of a cell that a lane has yet to see.
#[derive(Clone, Copy, State)]
pub struct Candidates<L: Lanes> {
    /// The number of the cell's words that it has read, and what is left of the last one.
    words_read: Uint<L>,
    bits: Uint<L>,
}

/// A lane's way through the meshes of its cell.
#[derive(Clone, Copy, State)]
pub struct MeshWalk<L: Lanes> {
    later: Candidates<L>,
    /// The part whose tree it is in.
    slot: Uint<L>,
    is_mirrored: Mask<L>,
    slabs: TiltedSlabs<L>,
    pub at: Cursor<L>,
}

#[lanes]
impl<L: Stacks> MeshWalk<L> {
    /// One that has yet to enter the first of these.
    pub fn before(later: Candidates<L>) -> Self {
        Self { later, at: Cursor::at_root(END.into()), ..State::zero() }
    }

    /// Whether a box of its tree may hold a better hit, and its order.
    pub fn reaches(&self, bounds: Bounds<L>, (best, _): Best<L>) -> (Mask<L>, Float<L>) {
        self.slabs.reach(bounds, best.sort_key)
    }
}

#[lanes]
impl<L: Stacks> Searcher<'_, L, AlongRay<'_, L>> {
    /// Tests the shapes in a cell. Also returns its meshes, from the first word on in which the ray reaches one's box.
    pub fn shapes_in(&self, l: L, cell: &Cell<L>, best: Best<L>) -> (Candidates<L>, Best<L>) {
        let slabs = Slabs::new(self.search.query);
        let (_, found) =
            l.iterate((Uint::from(0), (Candidates::zero(), best)), |l, (read, (earlier, best))| {
                let Candidates { words_read, bits } = self.next_word(l, cell, read);
                let first = self.site_of_slot(l.load(Buffer::Bins, cell.first_slots + (words_read - 1)));
                let skipped = self.search.query.start.skipped();
                let is_skipped = skipped.ne(NONE) & (skipped - first.id).lt(32);
                let bits = is_skipped.select(bits & ((1 << ((skipped - first.id) & 31)) ^ u32::MAX), bits);
                let goes_on = |(left, (_, best)): (Uint<L>, (Uint<L>, Best<L>))| {
                    left.is_nonzero() & !self.search.is_settled(best)
                };
                let (_, (bits, best)) =
                    l.repeat((bits, (Uint::from(0), best)), goes_on, |l, (left, (meshes, best))| {
                        let (site, rest) = (first.later(left.trailing_zeros()), left & (left - 1));
                        let Placed { bounds, is_shape, .. } = Placed::load(l, Buffer::Placed, site.instance);
                        let ((is_reached, _), is_shape) =
                            (slabs.reach(bounds, best.0.sort_key), self.is_shape(is_shape));
                        let meshes = (is_reached & !is_shape).select(meshes | (left ^ rest), meshes);
                        (rest, (meshes, self.visit_shape(l, is_reached & is_shape, &site, best)))
                    });
                let meshes = earlier.bits.is_nonzero().select(earlier, Candidates { words_read, bits });
                let has_more =
                    words_read.lt(self.context.constants.bin_words) & !self.search.is_settled(best);
                (has_more, (words_read, (meshes, best)))
            });
        found
    }

    /// Whether those meshes must be walked.
    pub fn needs(&self, meshes: Candidates<L>, best: Best<L>) -> Mask<L> {
        meshes.bits.is_nonzero() & self.context.features.has_triangles() & !self.search.is_settled(best)
    }

    /// Walks them. A lane that ends one starts its next while its neighbours go on with theirs.
    pub fn meshes_in(&self, l: L, cell: &Cell<L>, meshes: Candidates<L>, best: Best<L>) -> Best<L> {
        let mut stack = Cursor::new_stack(l);
        let (_, best) = l.iterate((MeshWalk::before(meshes), best), |l, (walk, best)| {
            let walk = self.enter_next(l, walk.at.has_ended(), cell, walk, best);
            let reaches = |bounds, best| walk.reaches(bounds, best);
            let (at, best) = advance(
                l,
                self.search,
                self.part_storage(),
                (&mut stack, walk.at, best),
                reaches,
                |l, leaf| self.placed(l, &walk, leaf),
            );
            let walk = MeshWalk { at, ..walk };
            (!self.is_done(&walk, best), (walk, best))
        });
        best
    }

    /// Whether a walk has nothing left to do.
    pub fn is_done(&self, MeshWalk { later, at, .. }: &MeshWalk<L>, best: Best<L>) -> Mask<L> {
        (at.has_ended() & !self.has_any(*later)) | self.search.is_settled(best)
    }

    /// Takes a walk into its next mesh where that `is_due`, if the ray reaches any.
    pub fn enter_next(
        &self,
        l: L,
        is_due: Mask<L>,
        cell: &Cell<L>,
        walk: MeshWalk<L>,
        best: Best<L>,
    ) -> MeshWalk<L> {
        let (slot, later) = l.when(is_due, (NONE.into(), walk.later), |l| {
            l.iterate((Uint::from(NONE), walk.later), |l, (_, later)| {
                let later = l.when(later.bits.eq(0), later, |l| self.next_word(l, cell, later.words_read));
                let (slot, later) = self.choose(l, cell, later, best);
                (slot.eq(NONE) & self.has_any(later), (slot, later))
            })
        });
        l.when(slot.ne(NONE), MeshWalk { later, ..walk }, |l| {
            let address = self.site_of_slot(slot).instance;
            let transform = Instance::load(l, Buffer::Placed, address).transform;
            let PlacedMesh { root, is_mirrored, tolerance } =
                PlacedMesh::load(l, Buffer::Placed, address + Placed::<L>::SHAPE);
            let slabs = TiltedSlabs::new(self.search.query, transform, tolerance);
            MeshWalk { later, slot, is_mirrored, slabs, at: Cursor::at_root(root) }
        })
    }

    /// Tests the next triangle of a leaf in a walk's mesh.
    pub fn past_triangle(
        &self,
        l: L,
        stack: &L::Stack,
        walk: &MeshWalk<L>,
        at: Cursor<L>,
        best: Best<L>,
    ) -> (Cursor<L>, Best<L>) {
        visit_leaf(l, self.search, self.part_storage(), (stack, at, best), |l, leaf| {
            self.placed(l, walk, leaf)
        })
    }

    /// Each triangle reads its part's transform anew, which saves twelve registers among the nodes.
    fn placed(&self, l: L, walk: &MeshWalk<L>, leaf: Leaf<L>) -> Leaf<L> {
        let site = self.site_of_slot(walk.slot);
        leaf.placed(site.id, Instance::load(l, Buffer::Placed, site.instance).transform, walk.is_mirrored)
    }

    fn has_any(&self, candidates: Candidates<L>) -> Mask<L> {
        candidates.bits.is_nonzero() | candidates.words_read.lt(self.context.constants.bin_words)
    }

    /// The next of a cell's words that has any bits, or else its last. One must be left.
    fn next_word(&self, l: L, cell: &Cell<L>, words_read: Uint<L>) -> Candidates<L> {
        l.iterate(Candidates { words_read, bits: 0.into() }, |l, Candidates { words_read: word, .. }| {
            let bits = l.load(Buffer::Bins, cell.column + word) & l.load(Buffer::Bins, cell.row + word);
            (
                bits.eq(0) & (word + 1).lt(self.context.constants.bin_words),
                Candidates { words_read: word + 1, bits },
            )
        })
    }

    /// The slot of a mesh in the current word whose box the ray reaches, or `NONE`, and the candidates that are left.
    /// Where only the nearest hit will do, it is the nearest mesh.
    fn choose(
        &self,
        l: L,
        cell: &Cell<L>,
        candidates: Candidates<L>,
        best: Best<L>,
    ) -> (Uint<L>, Candidates<L>) {
        let first = l.load(Buffer::Bins, cell.first_slots + (candidates.words_read - 1));
        let first_site = self.site_of_slot(first);
        let (slabs, wants_nearest) = (Slabs::new(self.search.query), self.search.stop == Stop::Nearest);
        let start = ([candidates.bits, 0.into()], (Uint::from(NONE), Float::from(f32::MAX)));
        let goes_on = |([left, _], (chosen, _)): ([Uint<L>; 2], Nearest<L>)| {
            left.is_nonzero() & (chosen.eq(NONE) | wants_nearest)
        };
        let ([left, kept], (bit, _)) = l.repeat(start, goes_on, |l, ([left, kept], nearest)| {
            let (bit, rest) = (left.trailing_zeros(), left & (left - 1));
            let Placed { bounds, is_shape, .. } =
                Placed::load(l, Buffer::Placed, first_site.later(bit).instance);
            let (is_reached, entry) = slabs.reach(bounds, best.0.sort_key);
            let is_reached = is_reached & !self.is_shape(is_shape);
            let nearest = (is_reached & entry.lt(nearest.1)).select((bit, entry), nearest);
            ([rest, is_reached.select(kept | (left ^ rest), kept)], nearest)
        });
        let bits = (left | kept) & ((1 << (bit & 31)) ^ u32::MAX);
        (bit.eq(NONE).select(bit, first + bit), Candidates { bits, ..candidates })
    }
}
