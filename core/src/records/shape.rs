//! Analytic shapes as users describe them, and their records.

use super::{flushed, flushed_pose};
use crate::lanes::{Host, Uint, Vec3};
use crate::layout::{Instance, NONE, PlacedShape, ShapeKind, shape_code};
use crate::shape::LEAST_HALF_SIZE;
use crate::xyz::Xyz;
use crate::{MAX_COORDINATE, Pose};

/// An analytic shape, centred on the origin. It is exact at any zoom, and takes one test for each ray.
///
/// Its normals and texture coordinates are those of the mesh of the same name. Sizes are in metres.
///
/// All of a material's textures take the set of coordinates that its first one names. Set 1 projects the image along
/// Z, onto the shape's whole width. Set 2 is a cube map, whose faces +X, -X, +Y, -Y, +Z and -Z run down the image.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the shapes explain their sizes")]
pub enum Shape {
    /// A sphere with its poles on the Z axis.
    Sphere { radius: f32 },
    /// That sphere, with a radius of its own along each axis.
    Ellipsoid { radii: Xyz },
    /// A cylinder of `height` along the Z axis, plus a hemisphere on each end.
    Capsule { radius: f32, height: f32 },
    /// A closed cylinder along the Z axis.
    Cylinder { radius: f32, height: f32 },
    /// A box with sides of these lengths. Each face shows a whole texture.
    Cuboid { size: Xyz },
    /// A rectangle in the XY plane that faces +Z.
    Plane { size: [f32; 2] },
    /// The XY plane, out to the horizon at 4,194 km. A texture repeats on it every metre.
    EndlessPlane,
}

impl Shape {
    /// Whether each of its sizes is from 0 to [`MAX_COORDINATE`].
    pub fn is_valid(&self) -> bool {
        self.half_size().iter().all(|half| (0.0..=MAX_COORDINATE).contains(half))
    }

    /// Whether it is valid, and a transform leaves it in range, and neither flat nor sheared to a sliver.
    pub fn fits(&self, transform: Pose) -> bool {
        let in_range = transform.0.as_flattened().iter().all(|value| value.abs() <= MAX_COORDINATE);
        self.is_valid() && in_range && super::ranges::shape(&self.record(transform, 0)).is_ok()
    }

    /// The least and greatest corners of a box around it under a transform that [fits](Self::fits). An endless plane
    /// has none.
    pub fn extent(&self, transform: Pose) -> Option<[Xyz; 2]> {
        (*self != Self::EndlessPlane)
            .then(|| PlacedShape::new(&self.record(transform, 0)).1.extent.map(Xyz::from))
    }

    /// The record of an instance of it, given its material's leaf flags. Its class is 0, and it has no materials yet.
    pub fn record(&self, transform: Pose, flags: u32) -> Instance<Host> {
        let [x, y, z] = self.half_size().map(|half| half.max(LEAST_HALF_SIZE));
        let (kind, scale, aspect) = match self {
            Self::Sphere { .. } | Self::Ellipsoid { .. } => (ShapeKind::Ellipsoid, [x, y, z], 0.0),
            Self::Capsule { .. } => (ShapeKind::Capsule, [x; 3], z / x),
            Self::Cylinder { .. } => (ShapeKind::Cylinder, [x, y, z], z / x),
            Self::Cuboid { .. } => (ShapeKind::Cuboid, [x, y, z], 0.0),
            Self::Plane { .. } => (ShapeKind::Plane, [x, y, z], 0.0),
            Self::EndlessPlane => (ShapeKind::EndlessPlane, [x, y, z], 0.0),
        };
        Instance {
            transform: flushed_pose(transform).scaled(scale.into()).map(Vec3::flush_to_zero),
            mesh: flushed(aspect).to_bits(),
            materials: Uint(NONE),
            class: Uint(0),
            tree: Uint(shape_code::TAG | (kind as u32) << shape_code::KIND | flags),
        }
    }

    /// Half its size along each axis, leaving out a capsule's ends. Where it has no size, 1.
    fn half_size(&self) -> Xyz {
        match *self {
            Self::Sphere { radius } => [radius; 3],
            Self::Ellipsoid { radii } => radii,
            Self::Capsule { radius, height } | Self::Cylinder { radius, height } => {
                [radius, radius, height / 2.0]
            }
            Self::Cuboid { size } => size.map(|side| side / 2.0),
            Self::Plane { size: [x, y] } => [x / 2.0, y / 2.0, 1.0],
            Self::EndlessPlane => [1.0; 3],
        }
    }
}
