//! Builds a tree over each overlay's parts, anew for each frame.
//!
//! It is a complete binary tree, stored as a heap: node 1 is the root, and the children of node n are 2n and 2n + 1.
//! Its leaves are the slots. A robot's neighbouring slots are close already; an overlay of many is first sorted along a
//! Hilbert curve, which makes this a packed R-tree (Kamel and Faloutsos 1993).

use super::Span;
use crate::bvh::{Bounds, LEAF, Node, union};
use crate::context::FrameConstants;
use crate::lanes::{Host, Lanes, Mask, State, Uint, each, lanes};
use crate::layout::{Buffer, NONE, Placed};
use crate::math::pow2;
use crate::parameters::Arguments;

/// One pass builds the five levels above this many items.
const FAN_IN: u32 = 32;

/// The curve has this many bits along each axis, and so many cells in a metre. It spans 262 km.
const CURVE_BITS: u32 = 28;
const CELLS_PER_METRE: f32 = pow2(10);

/// The cell of the origin. It is far from the curve's coarse divisions, where a floor would be cut into two layers.
const ORIGIN_CELL: u32 = 0x555_5555;

/// The arguments of [`Kernel::PartTree`](super::Kernel::PartTree).
#[derive(Clone, Copy, State)]
pub struct TreePass<L: Lanes> {
    /// The overlays.
    pub span: Span<L>,
    /// The number of leaves or nodes in the level that it builds on, which is also the heap index of the first.
    pub items: Uint<L>,
    /// The address of the sorted keys, or `NONE` for the order of the slots.
    pub order: Uint<L>,
}

/// The arguments of [`Kernel::SortParts`](super::Kernel::SortParts), which is one pass of a merge sort.
#[derive(Clone, Copy, State)]
pub struct SortPass<L: Lanes> {
    /// The overlays.
    pub span: Span<L>,
    /// The length of the runs that it merges; or 0, to make the keys.
    pub run: Uint<L>,
    /// The address of the keys that it reads.
    pub source: Uint<L>,
    /// The address of those that it writes.
    pub target: Uint<L>,
}

impl<L: Lanes> Arguments<L> for TreePass<L> {}
impl<L: Lanes> Arguments<L> for SortPass<L> {}

impl TreePass<Host> {
    /// The passes that build trees of so many leaves, in order.
    pub fn all(span: Span<Host>, leaves: u32, order: Uint<Host>) -> impl Iterator<Item = Self> {
        core::iter::successors(Some(leaves), |items| Some(items / FAN_IN).filter(|&items| items > 1))
            .map(move |items| Self { span, items: Uint(items), order })
    }
}

impl SortPass<Host> {
    /// The passes that sort each overlay's slots, in order. They alternate between the two halves of
    /// [`Buffer::PartOrder`].
    pub fn all(span: Span<Host>, constants: &FrameConstants<Host>) -> impl Iterator<Item = Self> + use<> {
        let (half, slots) = (constants.slots().0, constants.slots_per_overlay.0);
        (0..=slots.next_power_of_two().ilog2()).map(move |pass| Self {
            span,
            run: Uint((1 << pass) >> 1),
            source: Uint((pass + 1) % 2 * half),
            target: Uint(pass % 2 * half),
        })
    }
}

#[lanes]
impl<L: Lanes> TreePass<L> {
    /// The number of nodes that it writes in each tree.
    pub fn nodes(&self) -> Uint<L> {
        self.items - self.first_node()
    }

    fn first_node(&self) -> Uint<L> {
        (self.items >> FAN_IN.ilog2()).signed_max(1)
    }

    pub(super) fn run(&self, l: L, constants: &FrameConstants<L>, index: Uint<L>) {
        let [time_sample, overlay, nth] = self.span.locate_among(index, self.nodes());
        let (tree, node) = (constants.part_tree_address(time_sample, overlay), self.first_node() + nth);
        let (leaves, first_slot) = (constants.tree_leaves, overlay * constants.slots_per_overlay);
        let slot_at = |l: L, position: Uint<L>| {
            let is_sorted = self.order.ne(NONE) & position.lt(constants.slots_per_overlay) & !L::IS_MINIMAL;
            l.when(is_sorted, position, |l| {
                Key::load(l, Buffer::PartOrder, self.order + first_slot + position).slot
            })
        };
        let extent_of = |l: L, item: Uint<L>| {
            let slot = l.when(item.ge(leaves), NONE.into(), |l| slot_at(l, item - leaves));
            let part = l.when(slot.lt(constants.slots_per_overlay), Bounds::empty(), |l| {
                Placed::load(l, Buffer::Placed, constants.placed_address(time_sample, first_slot + slot))
                    .bounds
            });
            l.when(item.lt(leaves), part.extent(), |l| {
                let [left, right] = Node::load(l, Buffer::PartTrees, tree + item * Node::<L>::QUADS).bounds;
                union(left.extent(), right.extent())
            })
        };
        let [left, right] =
            l.fold(2.into(), State::zero(), |l, side, [_, last]: [(Bounds<L>, Uint<L>); 2]| {
                let child = node * 2 + side;
                let [first, count] = l.repeat(
                    [child, 1.into()],
                    |[first, _]| first.lt(self.items),
                    |_, [first, count]| [first * 2, count * 2],
                );
                let (low, high) = l.fold(count, Bounds::empty().extent(), |l, k, extent| {
                    union(extent, extent_of(l, first + k))
                });
                let link = l.when(child.ge(leaves), tree + child * Node::<L>::QUADS, |l| {
                    slot_at(l, child - leaves) | LEAF
                });
                [last, (low.x.le(high.x).select(Bounds::around(low, high), Bounds::empty()), link)]
            });
        let record = Node { bounds: [left.0, right.0], links: [left.1, right.1] };
        record.store(l, Buffer::PartTrees, tree + node * Node::<L>::QUADS);
    }
}

/// A slot, and its place on the curve at shutter close.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
struct Key<L: Lanes> {
    /// Interleaving their bits would give the distance along the curve.
    digits: [Uint<L>; 3],
    slot: Uint<L>,
}

#[lanes]
impl<L: Lanes> Key<L> {
    /// Skilling's transform (2004). Hidden parts come last.
    fn new(l: L, bounds: Bounds<L>, slot: Uint<L>) -> Self {
        let cell = each(bounds.center.to_array(), |coordinate| {
            let cell = (coordinate * CELLS_PER_METRE).clamp(-pow2(29), pow2(29)).truncate() + ORIGIN_CELL;
            cell.signed_max(0).signed_min((1 << CURVE_BITS) - 1)
        });
        let [x, y, z] = l.fold((CURVE_BITS - 1).into(), cell, |_, level, mut cell| {
            let bit = (1 << (CURVE_BITS - 1)) >> level;
            for k in 0..3 {
                let exchanged = cell[k].has(bit).select(Uint::from(0), (cell[0] ^ cell[k]) & (bit - 1));
                cell[0] = cell[0] ^ cell[k].has(bit).select(bit - 1, exchanged);
                cell[k] = cell[k] ^ exchanged;
            }
            cell
        });
        let (gray, mut parity) = ([x, x ^ y, x ^ y ^ z], (x ^ y ^ z) >> 1);
        for shift in [1, 2, 4, 8, 16] {
            parity = parity ^ (parity >> shift);
        }
        Self {
            digits: each(gray, |digit| bounds.half.x.lt(0.0).select(Uint::from(NONE), digit ^ parity)),
            slot,
        }
    }

    /// The digit that differs in the highest bit decides (Chan 2002), and then the slot.
    fn precedes(self, other: Self) -> Mask<L> {
        let (mut pair, mut highest) = ([self.slot, other.slot], Uint::from(0));
        for k in 0..3 {
            let differing = self.digits[k] ^ other.digits[k];
            let decides = highest.lt(differing) & highest.lt(highest ^ differing);
            (pair, highest) = decides.select(([self.digits[k], other.digits[k]], differing), (pair, highest));
        }
        pair[0].lt(pair[1])
    }
}

#[lanes]
impl<L: Lanes> SortPass<L> {
    /// Each key finds its own place, by counting those that precede it in the other run.
    pub(super) fn run(&self, l: L, constants: &FrameConstants<L>, index: Uint<L>) {
        let length = constants.slots_per_overlay;
        let [_, overlay, position] = self.span.locate_among(index, length);
        let key_at =
            |l: L, position| Key::load(l, Buffer::PartOrder, self.source + overlay * length + position);
        let make = |l: L| {
            let address = constants.placed_address(0.into(), overlay * length + position);
            (Key::new(l, Placed::load(l, Buffer::Placed, address).bounds, position), position)
        };
        let merge = |l: L| {
            let (key, own) = (key_at(l, position), position & (0 - self.run));
            let other = own ^ self.run;
            let [rank, _] = l.repeat(
                [other, (other + self.run).signed_min(length)],
                |[low, high]| low.lt(high),
                |l, [low, high]| {
                    let middle = (low + high) >> 1;
                    key_at(l, middle).precedes(key).select([middle + 1, high], [low, middle])
                },
            );
            (key, (own & other) + (position - own) + (rank - other))
        };
        let (key, place) = l.either(self.run.eq(0), make, merge);
        key.store(l, Buffer::PartOrder, self.target + overlay * length + place);
    }
}
