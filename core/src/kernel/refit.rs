//! Fits a copy of a mesh's tree to that copy's vertices, from the leaves up.
//!
//! The tree groups triangles that are neighbours at rest. Bending and crumpling keep them so, and its boxes stay small.

use crate::bvh::{Bounds, LEAF, Leaf, Node, RefittedTree, Tree, leaf_flags, union};
use crate::hit::Triangle;
use crate::lanes::{Lanes, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, DEFORMED, Deformer, Face, Mesh, Vertex};

/// Writes the node at a position in the refit order, for the copy with these addresses of its tree and its vertices.
#[lanes]
pub fn refit<L: Lanes>(
    l: L,
    deformer: &Deformer<L>,
    (tree, vertices): (Uint<L>, Uint<L>),
    position: Uint<L>,
) {
    let (offset, shift) = (l.load(Buffer::Library, deformer.refit_order + position), tree - deformer.tree);
    let refit_leaf = |l: L, first: Uint<L>| {
        let (_, extent) = l.iterate((first, Bounds::empty().extent()), |l, (at, extent)| {
            let leaf = Leaf::load(l, Buffer::Library, at);
            let face = Face::load(l, Buffer::Library, deformer.mesh + Mesh::<L>::QUADS + leaf.triangle);
            let [a, b, c] = each(face.corners, |corner| {
                Vertex::load(l, Buffer::Deformed, vertices + corner * Vertex::<L>::QUADS).position
            });
            let corners = Triangle { a, b, c };
            Leaf { corners, ..leaf }.store(l, Buffer::Deformed, at + shift);
            (!leaf.flags.has(leaf_flags::LAST), (at + Leaf::<L>::QUADS, union(extent, corners.extent())))
        });
        extent
    };
    let join_children = |l: L, node: Uint<L>| -> (Vec3<L>, Vec3<L>) {
        let [left, right] = Node::load(l, Buffer::Deformed, node + shift).bounds;
        union(left.extent(), right.extent())
    };
    let bounds_of = |l: L, link: Uint<L>| {
        let (low, high) =
            l.either(link.has(LEAF), |l| refit_leaf(l, link ^ LEAF), |l| join_children(l, link));
        Bounds::around(low, high)
    };
    let moved = |link: Uint<L>| (link + shift) | DEFORMED;

    l.when(offset.is_nonzero(), (), |l| {
        let links = Node::load(l, Buffer::Library, deformer.tree + offset).links;
        let node = Node { bounds: each(links, |link| bounds_of(l, link)), links: each(links, moved) };
        node.store(l, Buffer::Deformed, tree + offset);
    });
    l.when(offset.eq(0), (), |l| {
        let root = Tree::load(l, Buffer::Library, deformer.tree).root;
        let head = Tree { bounds: bounds_of(l, root), root: moved(root) };
        RefittedTree { tree: head, template: deformer.tree }.store(l, Buffer::Deformed, tree);
    });
}
