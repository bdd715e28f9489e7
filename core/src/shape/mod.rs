//! Analytic shapes: each is one test, in the frame of its unit shape.

mod crossing;
mod distance;
mod hull;

pub use crossing::{ShapeCrossing, UnitRay};
pub use hull::Hull;

use crate::bvh::leaf_flags;
use crate::lanes::{Float, Lanes, Mask, Uint, Vec3, each, lanes};
use crate::layout::{Bounds, Instance, PlacedShape, ShapeKind, shape_code};
use crate::math::pow2;

/// How far an endless plane reaches from its origin, in metres.
pub const HORIZON: f32 = pow2(22);

/// Rays take a shape to be at least this thick, in metres, which keeps their products in range.
pub const LEAST_HALF_SIZE: f32 = pow2(-24);

/// The least volume that a shape's axes may span, at unit length. Shear beyond that would lose the test's precision.
const LEAST_VOLUME: f32 = pow2(-6);

#[lanes]
impl ShapeKind {
    /// Whether a code has this kind.
    pub fn is<L: Lanes>(self, code: Uint<L>) -> Mask<L> {
        Self::of(code).eq(self as u32)
    }

    /// Whether a code's shape is an ellipsoid, a capsule or a cylinder.
    pub fn is_round<L: Lanes>(code: Uint<L>) -> Mask<L> {
        Self::of(code).lt(Self::Cuboid as u32)
    }

    /// Whether it is a plane of either kind.
    pub fn is_plane<L: Lanes>(code: Uint<L>) -> Mask<L> {
        Self::of(code).ge(Self::Plane as u32)
    }

    fn of<L: Lanes>(code: Uint<L>) -> Uint<L> {
        (code >> shape_code::KIND) & 7
    }
}

#[lanes]
impl<L: Lanes> Instance<L> {
    /// Whether it is an analytic shape.
    pub fn is_shape(&self) -> Mask<L> {
        (self.tree >> 30).eq(shape_code::TAG >> 30)
    }

    /// A shape's [aspect](PlacedShape::aspect).
    pub fn aspect(&self) -> Float<L> {
        Float::from_bits(self.mesh)
    }

    /// This instance, larger by a factor along each of its own axes. A capsule's ends keep their shape: the third
    /// factor is for its straight part alone.
    pub fn resized(self, factors: Vec3<L>) -> Self {
        let is_capsule = self.is_shape() & ShapeKind::Capsule.is(self.tree);
        let aspect = Float::from_bits(self.is_shape().select(self.mesh, 0));
        let aspect = factors.x.eq(factors.z).select(aspect, (aspect * factors.z.abs()).over(factors.x.abs()));
        let along_z = is_capsule.select(factors.x.abs() * factors.z.robust_sign(), factors.z);
        Self {
            transform: self.transform.scaled(Vec3 { z: along_z, ..factors }),
            mesh: self.is_shape().select(aspect.flush_to_zero().to_bits(), self.mesh),
            ..self
        }
    }
}

#[lanes]
impl<L: Lanes> PlacedShape<L> {
    /// Whether a shape's transform leaves it a volume that rays can be tested against, and its record.
    pub fn new(instance: &Instance<L>) -> (Mask<L>, Self) {
        let (transform, hull) = (instance.transform, Hull::of_shape(instance));
        let columns = [transform.x, transform.y, transform.z];
        let axes @ [(x, _), (y, _), (z, _)] = each(columns, |column| column.direction_and_inverse_length());
        let normals = [y.cross(z), z.cross(x), x.cross(y)];
        let volume = x.dot(normals[0]);
        let is_valid = volume.abs().ge(LEAST_VOLUME) & instance.aspect().le(pow2(50));
        let inverse_volume = volume.or_at_least(LEAST_VOLUME).recip();
        let to_unit = each([0, 1, 2], |k| {
            (normals[k] * (axes[k].1.min(1.0 / LEAST_HALF_SIZE) * inverse_volume)).flush_to_zero()
        });

        let origin = transform.origin;
        let around = |half: Vec3<L>| [(origin - half).snap(), (origin + half).snap()];
        let extent = around(hull.half_extent());
        let mut code = instance.tree | volume.lt(0.0).select(Uint::from(leaf_flags::MIRRORED), 0);
        for (k, half) in [transform.x, transform.y, transform.z * hull.straight].into_iter().enumerate() {
            let alignment = aligned_axis(normals[k], around(half.abs()), extent);
            code = code | (alignment << (shape_code::ALIGNMENT + 2 * k as u32));
        }
        (is_valid, Self { to_unit, origin, code, aspect: instance.aspect(), extent })
    }

    /// Its box, with the margin that trees need.
    pub fn bounds(&self) -> Bounds<L> {
        Bounds::around(self.extent[0], self.extent[1])
    }

    /// The world's direction in which the unit shape's normal points. It is not of unit length.
    pub fn gradient(&self, normal: Vec3<L>) -> Vec3<L> {
        self.to_unit[0] * normal.x + self.to_unit[1] * normal.y + self.to_unit[2] * normal.z
    }
}

/// One plus the world axis along which a pair of faces lie just on their shape's `extent`, or 0.
#[lanes]
fn aligned_axis<L: Lanes>(normal: Vec3<L>, faces: [Vec3<L>; 2], extent: [Vec3<L>; 2]) -> Uint<L> {
    let gaps = (faces[0] - extent[0]).abs().max((faces[1] - extent[1]).abs()).to_array();
    let (size, mut axis) = (normal.abs().to_array(), Uint::from(0));
    for k in 0..3 {
        let is_along = size[(k + 1) % 3].max(size[(k + 2) % 3]).lt(size[k] * pow2(-16));
        axis = (is_along & gaps[k].eq(0.0)).select(Uint::from(k as u32 + 1), axis);
    }
    axis
}
