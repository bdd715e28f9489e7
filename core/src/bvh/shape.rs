//! Writes a BVH's nodes from any in-memory form of the tree.

use super::build::Extent;
use super::{Bounds, END, FIRST_NODE, LEAF, Node, Tree};
use crate::lanes::{Host, Uint};
use crate::layout::{Quad, put};
use core::ops::Range;

/// What a branch of a [`Shape`] holds.
pub enum Opened<Branch> {
    /// An inner node's two children.
    Node([Branch; 2]),
    /// A run of the [built](super::build::Built) items.
    Leaf(Range<usize>),
}

/// A binary tree over runs of items.
pub trait Shape {
    /// A subtree.
    type Branch: Copy;

    /// The number of inner nodes.
    fn node_count(&self) -> usize;

    /// The root, or `None` if the tree has no items.
    fn root(&self) -> Option<Self::Branch>;

    /// A box around a branch's items.
    fn extent(&self, branch: Self::Branch) -> Extent;

    /// What a branch holds.
    fn open(&self, branch: Self::Branch) -> Opened<Self::Branch>;

    /// A box around all the items, with its margin.
    fn bounds(&self) -> Bounds<Host> {
        self.root().map_or(Bounds::empty(), |root| self.extent(root).bounds())
    }

    /// The offset in quads from the [`Tree`] header to the end of the nodes.
    fn nodes_end(&self) -> usize {
        FIRST_NODE as usize + self.node_count() * Node::<Host>::QUADS as usize
    }

    /// Writes its [`Tree`] at the start of `quads`, and then the nodes as [`write`](Self::write) does.
    fn write_tree(
        &self,
        address: u32,
        quads: &mut [Quad],
        mut leaf: impl FnMut(Range<usize>) -> u32,
    ) -> Tree<Host> {
        let root = self.write(&mut quads[FIRST_NODE as usize..], address + FIRST_NODE, &mut leaf);
        let tree = Tree { bounds: self.bounds(), root: Uint(root) };
        put(quads, tree);
        tree
    }

    /// Writes the nodes, depth first, into `quads`, whose address is `address`, and returns the root's link.
    ///
    /// `leaf` gets each leaf's run of items, in that order, and returns its address or id.
    fn write(&self, quads: &mut [Quad], address: u32, leaf: &mut impl FnMut(Range<usize>) -> u32) -> u32 {
        self.root().map_or(END, |root| write_branch(self, root, (quads, address), &mut 0, leaf))
    }
}

fn write_branch<S: Shape + ?Sized>(
    shape: &S,
    branch: S::Branch,
    (quads, address): (&mut [Quad], u32),
    written: &mut usize,
    leaf: &mut impl FnMut(Range<usize>) -> u32,
) -> u32 {
    let children = match shape.open(branch) {
        Opened::Leaf(run) => return LEAF | leaf(run),
        Opened::Node(children) => children,
    };
    let at = *written;
    *written += Node::<Host>::QUADS as usize;
    let links = children.map(|child| Uint(write_branch(shape, child, (quads, address), written, leaf)));
    put(&mut quads[at..], Node { bounds: children.map(|child| shape.extent(child).bounds()), links });
    address + at as u32
}
