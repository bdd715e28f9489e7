//! Validates and relocates a BVH.
//!
//! Nodes must lie in depth-first order, and triangles after them in the order of the leaves. So each link has
//! just one valid value, which rules out cycles and shared subtrees, and is what backends' own trees rely on.

use super::blocks::{Found, Kind};
use super::walk::Walk;
use crate::MAX_COORDINATE;
use crate::bvh::build::Extent;
use crate::bvh::{
    Bounds, FIRST_NODE, LEAF, LEAF_TRIANGLES, Leaf, MAX_DEPTH, MAX_TRIANGLES, Node, Tree, leaf_flags,
};
use crate::hit::Triangle;
use crate::lanes::{Host, Uint};
use crate::layout::{Face, Mesh, NONE, Vertex, encode};
use crate::records::ranges::{self, Checked, read, require};

/// The offsets at which a tree's next node and next triangle must lie.
struct Cursor {
    kind: Kind,
    node: u32,
    triangle: u32,
}

impl Walk<'_, '_> {
    pub(super) fn tree(&mut self, kind: Kind) -> Checked {
        let tree: Tree<Host> = self.read(0)?;
        let first_triangle = if kind == Kind::InstanceTree { 0 } else { self.first_triangle(tree.root.0)? };
        let mut cursor = Cursor { kind, node: FIRST_NODE, triangle: first_triangle };
        let (root, _) = self.subtree(&mut cursor, tree.root, tree.bounds, MAX_DEPTH)?;
        require(
            kind == Kind::InstanceTree || cursor.node == first_triangle,
            "the start of a tree's triangles",
        )?;
        let triangles = (cursor.triangle - first_triangle) / Leaf::<Host>::QUADS;
        require(triangles <= MAX_TRIANGLES, "a tree's number of triangles")?;
        self.rewrite(0, Tree { root, ..tree });
        Ok(())
    }

    /// The offset of the leftmost leaf.
    fn first_triangle(&self, mut link: u32) -> Checked<u32> {
        for _ in 0..=MAX_DEPTH {
            let at = (link & !LEAF).wrapping_sub(self.block.entry.address);
            if link >= LEAF {
                return Ok(at);
            }
            link = self.read::<Node<Host>>(at)?.links[0].0;
        }
        Err("a tree's depth")
    }

    /// Returns the relocated link and the extent of its subtree, which `bounds` must contain with its margin.
    fn subtree(
        &mut self,
        cursor: &mut Cursor,
        link: Uint<Host>,
        bounds: Bounds<Host>,
        levels: usize,
    ) -> Checked<(Uint<Host>, Extent)> {
        let at = (link.0 & !LEAF).wrapping_sub(self.block.entry.address);
        let (link, extent) = match link.0 {
            ..LEAF => (self.moved(link, self.block), self.node(cursor, at, levels)?),
            _ if cursor.kind == Kind::InstanceTree => (link, self.instance_extent(link.0 ^ LEAF)?),
            _ => (self.moved(link, self.block), self.leaf(cursor, at)?),
        };
        require(holds(bounds, extent), "a box in a tree")?;
        Ok((link, extent))
    }

    fn node(&mut self, cursor: &mut Cursor, at: u32, levels: usize) -> Checked<Extent> {
        require(at == cursor.node, "the link to a node")?;
        let levels = levels.checked_sub(1).ok_or("a tree's depth")?;
        let mut node: Node<Host> = self.read(at)?;
        cursor.node += Node::<Host>::QUADS;
        let mut extent = Extent::EMPTY;
        for (link, bounds) in node.links.iter_mut().zip(node.bounds) {
            let (moved, below) = self.subtree(cursor, *link, bounds, levels)?;
            (*link, extent) = (moved, extent.union(below));
        }
        self.rewrite(at, node);
        Ok(extent)
    }

    #[inline(never)]
    fn leaf(&self, cursor: &mut Cursor, at: u32) -> Checked<Extent> {
        require(at == cursor.triangle, "the link to a leaf")?;
        let mut extent = Extent::EMPTY;
        for _ in 0..LEAF_TRIANGLES {
            let leaf: Leaf<Host> = self.read(cursor.triangle)?;
            cursor.triangle += Leaf::<Host>::QUADS;
            // Checking triangles is most of the work, and they hold no address, so relocation skips it.
            if self.moving.is_none() {
                self.triangle(cursor.kind, &leaf)?;
            }
            extent = extent.union(Extent::between(leaf.corners.extent()));
            if leaf.flags.has(leaf_flags::LAST).0 {
                return Ok(extent);
            }
        }
        Err("a leaf's number of triangles")
    }

    /// Fails unless a leaf's triangle is the one that shading will find in its mesh, bit for bit.
    fn triangle(&self, kind: Kind, leaf: &Leaf<Host>) -> Checked {
        let corners = if kind == Kind::FlatTree {
            let instance = self.blocks.instance(leaf.instance.0)?;
            require(!instance.is_shape().0, "a leaf's instance id")?;
            corners(self.blocks.find(instance.mesh.0, Kind::Mesh)?, leaf.triangle.0)?
                .to_world(instance.transform)
        } else {
            require(leaf.instance.0 == NONE, "a leaf's instance id")?;
            corners(self.blocks.find(self.block.entry.detail, Kind::Mesh)?, leaf.triangle.0)?
        };
        let in_range =
            [corners.a, corners.b, corners.c].iter().all(|corner| corner.is_within(MAX_COORDINATE).0);
        require(in_range && encode(corners).eq(encode(leaf.corners)), "the corners of a leaf's triangle")
    }

    /// The world box of an instance, which must be a shape or have a tree.
    #[inline(never)]
    pub(super) fn instance_extent(&self, id: u32) -> Checked<Extent> {
        let instance = self.blocks.instance(id)?;
        if instance.is_shape().0 {
            return Ok(Extent::between(ranges::shape(&instance)?.bounds().extent()));
        }
        let tree: Tree<Host> = read(self.blocks.find(instance.tree.0, Kind::MeshTree)?.quads, 0)?;
        Ok(Extent::between(ranges::world_bounds(&instance, tree.bounds)?.extent()))
    }
}

fn corners(mesh: Found, triangle: u32) -> Checked<Triangle<Host>> {
    require(triangle < mesh.entry.count, "a leaf's triangle index")?;
    let vertices = u64::from(read::<Mesh<Host>>(mesh.quads, 0)?.vertices.0.wrapping_sub(mesh.entry.address));
    let face: Face<Host> = read(mesh.quads, u64::from(Mesh::<Host>::QUADS) + u64::from(triangle))?;
    let [a, b, c] = face.corners.map(|index| {
        read::<Vertex<Host>>(mesh.quads, vertices + u64::from(index.0) * u64::from(Vertex::<Host>::QUADS))
    });
    Ok(Triangle { a: a?.position, b: b?.position, c: c?.position })
}

#[inline(never)]
fn holds(bounds: Bounds<Host>, extent: Extent) -> bool {
    let ((low, high), (inner_low, inner_high)) = (bounds.extent(), extent.bounds().extent());
    let in_range = (bounds.center.abs() + bounds.half.abs()).is_within(4.0 * MAX_COORDINATE).0;
    in_range && (inner_low - low).least().0 >= 0.0 && (high - inner_high).least().0 >= 0.0
}
