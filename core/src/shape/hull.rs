//! How far a convex thing reaches in any direction.

use super::HORIZON;
use crate::lanes::{Affine, Float, Lanes, Mask, State, Vec3, lanes};
use crate::layout::{Bounds, Instance, ShapeKind};

/// A square, a disc or a ball of radius 1 that is swept along Z, under a transform. Every shape is one.
#[derive(Clone, Copy, State)]
pub struct Hull<L: Lanes> {
    /// From its own frame to the world.
    pub transform: Affine<L>,
    /// How far it is swept each way.
    pub straight: Float<L>,
    /// Whether it is a disc or a ball.
    pub has_round_side: Mask<L>,
    /// Whether it is a ball.
    pub has_round_ends: Mask<L>,
}

#[lanes]
impl<L: Lanes> Hull<L> {
    /// That of a shape's instance.
    pub fn of_shape(instance: &Instance<L>) -> Self {
        let (code, transform) = (instance.tree, instance.transform);
        let has_round_ends = ShapeKind::Ellipsoid.is(code) | ShapeKind::Capsule.is(code);
        let endless = Affine {
            x: transform.x.normalize() * HORIZON,
            y: transform.y.normalize() * HORIZON,
            ..transform
        };
        let flat_straight = ShapeKind::is_plane(code).select(Float::from(0.0), 1.0);
        Self {
            transform: ShapeKind::EndlessPlane.is(code).select(endless, transform),
            straight: has_round_ends.select(instance.aspect(), flat_straight),
            has_round_side: ShapeKind::is_round(code),
            has_round_ends,
        }
    }

    /// That of a box under a transform.
    pub fn of_box(transform: Affine<L>, Bounds { center, half }: Bounds<L>) -> Self {
        let transform = Affine { origin: transform.point(center), ..transform.scaled(half) };
        Self { transform, straight: 1.0.into(), has_round_side: false.into(), has_round_ends: false.into() }
    }

    /// Half the size of the box around it, in its own frame.
    pub fn unit_half_size(&self) -> Vec3<L> {
        let end = self.has_round_ends.select(Float::from(1.0), 0.0);
        Vec3::new(1.0.into(), 1.0.into(), self.straight + end)
    }

    /// Its support function: the greatest dot product of `direction` with a vector from its centre to its surface.
    pub fn support(&self, direction: Vec3<L>) -> Float<L> {
        let Affine { x, y, z, .. } = self.transform;
        self.unit_support(Vec3::new(x.dot(direction), y.dot(direction), z.dot(direction)))
    }

    /// Half the size of its box along the world's axes.
    pub fn half_extent(&self) -> Vec3<L> {
        let Affine { x, y, z, .. } = self.transform;
        Vec3::new(
            self.unit_support(Vec3::new(x.x, y.x, z.x)),
            self.unit_support(Vec3::new(x.y, y.y, z.y)),
            self.unit_support(Vec3::new(x.z, y.z, z.z)),
        )
    }

    fn unit_support(&self, direction: Vec3<L>) -> Float<L> {
        let round = Vec3 { z: self.has_round_ends.select(direction.z, 0.0), ..direction };
        let Vec3 { x, y, z } = direction.abs();
        self.has_round_side.select(round.dot(round).sqrt(), x + y) + z * self.straight
    }
}
