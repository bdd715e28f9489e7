//! Bounding volume hierarchies. They only save work: no output depends on a tree's shape.
//!
//! A *link* is the address of a [`Node`], or [`LEAF`] plus the address of a run of [`Leaf`] records, or
//! [`END`]. In a tree of instances, a leaf's link holds an instance id in place of an address.

pub mod build;
mod shape;

pub use crate::layout::Bounds;
pub use shape::{Opened, Shape};

use crate::hit::{PAD, Triangle};
use crate::lanes::{Affine, Float, Lanes, Mask, STACK_WORDS, State, Uint, Vec3, lanes};
use crate::math::{GRID, pow2};

/// The link to nothing.
pub const END: u32 = LEAF - 1;

/// The bit that marks a link to a leaf.
pub const LEAF: u32 = 1 << 31;

/// No path from a root to a leaf passes more nodes than this, whatever the geometry.
/// A walk's stack then has a word left for the link that ends it.
pub const MAX_DEPTH: usize = STACK_WORDS - 1;

/// The most triangles in a leaf.
pub const LEAF_TRIANGLES: usize = 4;

/// The most triangles in one tree, so that a CPU's link can hold a triangle's index and a count.
pub const MAX_TRIANGLES: u32 = 1 << 27;

/// A box grows by this share of its largest coordinate, and a walk adds the same share of its origin's.
///
/// Together they exceed the hit test's [`PAD`] with room for the rounding of both the test and the walk,
/// so a box holds each of its triangles' padded boxes from any origin.
pub const MARGIN: f32 = 2.0 * PAD;

#[lanes]
impl<L: Lanes> Bounds<L> {
    /// A box that nothing reaches.
    pub fn empty() -> Self {
        Self { center: Vec3::splat(0.0), half: Vec3::splat(-pow2(32)) }
    }

    /// The box between two corners, with its [`MARGIN`].
    pub fn around(low: Vec3<L>, high: Vec3<L>) -> Self {
        let margin = high.greatest().max(-low.least()) * MARGIN + GRID;
        Self { center: (low + high) * 0.5, half: (high - low) * 0.5 + margin }
    }

    /// Its least and greatest corner.
    pub fn extent(self) -> (Vec3<L>, Vec3<L>) {
        (self.center - self.half, self.center + self.half)
    }
}

/// The least and the greatest corner of two boxes that are given so.
#[lanes]
pub(crate) fn union<L: Lanes>(a: (Vec3<L>, Vec3<L>), b: (Vec3<L>, Vec3<L>)) -> (Vec3<L>, Vec3<L>) {
    (a.0.min(b.0), a.1.max(b.1))
}

/// An inner node.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
pub struct Node<L: Lanes> {
    /// Its children's boxes.
    pub bounds: [Bounds<L>; 2],
    /// The links to them.
    pub links: [Uint<L>; 2],
}

/// One triangle of a leaf.
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
pub struct Leaf<L: Lanes> {
    /// In the world for flattened instances, and otherwise in the mesh's frame.
    pub corners: Triangle<L>,
    /// [`leaf_flags`].
    pub flags: Uint<L>,
    /// The id of a flattened instance, or `NONE`.
    pub instance: Uint<L>,
    /// Its index in its mesh.
    pub triangle: Uint<L>,
}

#[lanes]
impl<L: Lanes> Leaf<L> {
    /// A mesh's triangle as that of an instance in the world, given whether its transform [mirrors](Affine::mirrors).
    pub fn placed(self, instance: Uint<L>, transform: Affine<L>, is_mirrored: Mask<L>) -> Self {
        let flags = self.flags | is_mirrored.select(Uint::from(leaf_flags::MIRRORED), 0);
        Self { corners: self.corners.to_world(transform), flags, instance, ..self }
    }
}

/// The bits of [`Leaf::flags`].
pub mod leaf_flags {
    /// No more triangles follow in this leaf.
    pub const LAST: u32 = 1;
    /// Its material has an alpha mask.
    pub const MASKED: u32 = 2;
    /// Its material may let light through.
    pub const TRANSLUCENT: u32 = 4;
    /// Cameras do not see its back.
    pub const ONE_SIDED: u32 = 8;
    /// Its instance is a mirror image, so its front is the side from which its corners run clockwise.
    pub const MIRRORED: u32 = 16;
}

/// A tree's nodes start this many quads after its [`Tree`], on a cache line. Its triangles follow them.
pub const FIRST_NODE: u32 = 4;

/// The head of a tree.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct Tree<L: Lanes> {
    /// A box around all of it.
    pub bounds: Bounds<L>,
    /// The link to its root.
    pub root: Uint<L>,
}

/// The head of a tree in [`Buffer::Deformed`](crate::layout::Buffer::Deformed).
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct RefittedTree<L: Lanes> {
    /// What any tree has.
    pub tree: Tree<L>,
    /// The address of the library's tree whose layout it has.
    pub template: Uint<L>,
}

/// What a walk needs to allow for the rounding of an instance's triangles.
#[derive(Clone, Copy, State)]
pub struct Tolerance<L: Lanes> {
    /// How far they may lie outside their boxes, in the world.
    pub margin: Float<L>,
    /// The largest entry of the instance's matrix.
    pub scale: Float<L>,
}

/// What a [`Placed`](crate::layout::Placed) mesh has in place of a shape, so that a ray need not read its [`Tree`].
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
pub struct PlacedMesh<L: Lanes> {
    /// The link to its root.
    pub root: Uint<L>,
    /// Whether its transform [mirrors](Affine::mirrors).
    pub is_mirrored: Mask<L>,
    /// Its tolerance.
    pub tolerance: Tolerance<L>,
}

/// Takes the boxes of a mesh's tree to boxes on the world's axes.
///
/// Only such boxes bound t, since the hit test clamps t into one.
#[derive(Clone, Copy)]
pub struct BoxTransform<L: Lanes> {
    /// From the mesh's frame to the world.
    pub transform: Affine<L>,
    /// Whether that [mirrors](Affine::mirrors).
    pub is_mirrored: Mask<L>,
    /// The transform's magnitudes, with a margin in place of its origin.
    growth: Affine<L>,
    /// The largest coordinate of the tree in the world, seen from its origin.
    radius: Float<L>,
}

#[lanes]
impl<L: Lanes> BoxTransform<L> {
    /// For the tree within `root`, under `transform`.
    pub fn new(transform: Affine<L>, root: Bounds<L>) -> Self {
        let size = transform.map(|column| column.abs());
        let radius = size.vector(root.center.abs() + root.half).greatest();
        let margin = (radius + size.origin.greatest()) * MARGIN + 2.0 * GRID;
        let growth = Affine { origin: Vec3::splat(margin), ..size };
        Self { transform, is_mirrored: transform.mirrors(), growth, radius }
    }

    /// What rounding can do to the tree in the world.
    pub fn tolerance(&self) -> Tolerance<L> {
        let Affine { x, y, z, origin } = self.growth;
        Tolerance {
            margin: origin.x + self.radius * MARGIN,
            scale: x.max(y).max(z).greatest().max(pow2(-44)),
        }
    }

    /// A box that holds the world-space triangles of `bounds`, with its margin.
    pub fn exact(&self, bounds: Bounds<L>) -> Bounds<L> {
        Bounds { center: self.transform.point(bounds.center), half: self.growth.point(bounds.half) }
    }

    /// The same box, sooner, with last bits that depend on the device. Only for culling.
    pub fn loose(&self, bounds: Bounds<L>) -> Bounds<L> {
        Bounds {
            center: self.transform.loose_point(bounds.center),
            half: self.growth.loose_point(bounds.half),
        }
    }
}
