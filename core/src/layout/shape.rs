//! The records of analytic shapes.
//!
//! An [`Instance`](super::Instance) of a shape takes a unit shape to the world, so its transform includes the size. It
//! has a [code](shape_code) in place of a tree, and the bits of its [aspect](PlacedShape::aspect) in place of a mesh.

use crate::lanes::{Float, Lanes, State, Uint, Vec3};

/// A unit shape, centred on the origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShapeKind {
    /// The ball of radius 1.
    Ellipsoid,
    /// That ball, swept along Z as far as its aspect each way.
    Capsule,
    /// The disc of radius 1, swept along Z from -1 to 1.
    Cylinder,
    /// From -1 to 1 along each axis.
    Cuboid,
    /// From -1 to 1 along X and Y. It faces +Z.
    Plane,
    /// The whole of that plane.
    EndlessPlane,
}

/// The fields of a shape's code. Its lowest bits are the [`leaf_flags`](crate::bvh::leaf_flags) of its material.
pub mod shape_code {
    /// The top two bits, which no address has.
    pub const TAG: u32 = 2 << 30;
    /// The first of three bits that hold a [`ShapeKind`](super::ShapeKind).
    pub const KIND: u32 = 8;
    /// In a [`PlacedShape`](super::PlacedShape), the first of two bits for each of its axes: one plus the world axis
    /// that its faces there are perpendicular to, or 0.
    pub const ALIGNMENT: u32 = 16;
}

/// The fields of the `triangle` of a hit on a shape.
pub mod shape_face {
    /// The bits of the face: 0 to 5 for flat ones toward +X, -X, +Y, -Y, +Z and -Z, or [`CURVED`].
    pub const FACE: u32 = 7;
    /// The face that is not flat.
    pub const CURVED: u32 = 6;
    /// The ray meets it from outside.
    pub const ENTRY: u32 = 8;
}

/// A shape in the world, prepared for rays.
///
/// A scene with any shapes has one for each id, after its instances.
#[derive(Clone, Copy, State)]
#[record(quads = 5)]
pub struct PlacedShape<L: Lanes> {
    /// The rows of the map from the world's directions to the unit shape's.
    pub to_unit: [Vec3<L>; 3],
    /// Its centre.
    pub origin: Vec3<L>,
    /// Its [`shape_code`].
    pub code: Uint<L>,
    /// Half the height of a capsule's or a cylinder's straight part, over its radius.
    pub aspect: Float<L>,
    /// The least and the greatest corner of its box, with no margin.
    pub extent: [Vec3<L>; 2],
}
