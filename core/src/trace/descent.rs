//! One lane's way down a binary tree, nearer child first.

use crate::bvh::{Bounds, END, LEAF, Leaf, Node};
use crate::lanes::{Float, Lanes, Mask, Stacks, State, Uint, each, lanes};
use crate::layout::Storage;

/// Where a lane is in a tree. The links that it has yet to visit are on a stack beside it.
#[derive(Clone, Copy, State)]
pub struct Cursor<L: Lanes> {
    link: Uint<L>,
    /// The number of links on the stack.
    depth: Uint<L>,
}

#[lanes]
impl<L: Stacks> Cursor<L> {
    /// A stack for any number of descents, one after the other. Its first link ends each.
    pub fn new_stack(l: L) -> L::Stack {
        let mut stack = l.stack();
        l.poke(&mut stack, 0.into(), END.into());
        stack
    }

    pub fn at_root(link: Uint<L>) -> Self {
        Self { link, depth: 1.into() }
    }

    pub fn is_at_node(self) -> Mask<L> {
        self.link.lt(END)
    }

    pub fn is_at_leaf(self) -> Mask<L> {
        self.link.ge(LEAF)
    }

    pub fn has_ended(self) -> Mask<L> {
        self.link.eq(END)
    }

    /// The address of the leaf's next record, or its instance id.
    pub fn leaf(self) -> Uint<L> {
        self.link ^ LEAF
    }

    pub fn ended_if(self, condition: Mask<L>) -> Self {
        Self { link: condition.select(Uint::from(END), self.link), ..self }
    }

    /// Tests both children of its node. `reaches` says whether a box matters, and gives its order.
    pub fn past_node(
        self,
        l: L,
        storage: Storage,
        stack: &mut L::Stack,
        reaches: impl Fn(Bounds<L>) -> (Mask<L>, Float<L>),
    ) -> Self {
        let node = storage.read(l, self.link, Node::load);
        let [(left, left_order), (right, right_order)] = each(node.bounds, reaches);
        let right_first = right & (!left | right_order.lt(left_order));
        let [link, later] = right_first.select([node.links[1], node.links[0]], node.links);
        let depth = l.when(left & right, self.depth, |l| {
            l.poke(stack, self.depth, later);
            self.depth + 1
        });
        l.when(!(left | right), Self { link, depth }, |l| Self::pop(l, stack, depth))
    }

    /// Moves on from one record of its leaf.
    pub fn past_record(self, l: L, stack: &L::Stack, is_last: Mask<L>) -> Self {
        l.when(is_last, Self { link: self.link + Leaf::<L>::QUADS, ..self }, |l| {
            Self::pop(l, stack, self.depth)
        })
    }

    /// Moves on from its leaf in a tree of instances, unless it has ended.
    pub fn past_instance(self, l: L, stack: &L::Stack) -> Self {
        l.when(self.is_at_leaf(), self, |l| Self::pop(l, stack, self.depth))
    }

    fn pop(l: L, stack: &L::Stack, depth: Uint<L>) -> Self {
        Self { link: l.peek(stack, depth - 1), depth: depth - 1 }
    }
}
