//! Poses as users hold them.

use crate::lanes::{Affine, Arithmetic, Lanes, Memory, Scalar, each, lanes};
use crate::xyz::{self, Xyz};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use core::ops::Mul;

/// A 3 x 4 row-major matrix `[R t]` that takes local points to their parent's frame, in metres.
///
/// The poses of moving things are rigid. The transform of a static instance may also scale and shear.
///
/// ```
/// use bitray_core::Pose;
///
/// let turn = Pose::from_axis_angle([0.0, 0.0, 1.0], 90f32.to_radians());
/// let [x, y, _] = (Pose::from_translation([1.0, 0.0, 0.0]) * turn).point([2.0, 0.0, 0.0]);
/// assert!((x - 1.0).abs() < 1e-6 && (y - 2.0).abs() < 1e-6);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Pose(pub [[f32; 4]; 3]);

impl Pose {
    /// The pose that changes nothing.
    pub const IDENTITY: Self = Self([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);

    /// The pose whose local x, y and z axes and origin are the given vectors.
    pub fn from_axes([x, y, z]: [Xyz; 3], origin: Xyz) -> Self {
        Self(from_fn(|k| [x[k], y[k], z[k], origin[k]]))
    }

    /// A pure translation.
    pub fn from_translation(translation: impl Into<Xyz>) -> Self {
        Self::IDENTITY.with_translation(translation)
    }

    /// A scale along each axis.
    pub fn from_scale(scale: impl Into<Xyz>) -> Self {
        let [x, y, z] = scale.into();
        Self([[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, z, 0.0]])
    }

    /// A right-handed rotation about an axis through the origin.
    pub fn from_axis_angle(axis: impl Into<Xyz>, radians: f32) -> Self {
        let (sin, cos) = libm::sincosf(radians / 2.0);
        let [x, y, z] = xyz::scale(xyz::normalize(axis.into()), sin);
        Self::from_quaternion_xyzw([x, y, z, cos])
    }

    /// The rotation of a quaternion of any non-zero length, with its scalar part last.
    pub fn from_quaternion_xyzw(quaternion: impl Into<[f32; 4]>) -> Self {
        let [x, y, z, w] = quaternion.into().map(f64::from);
        let s = 2.0 / (x * x + y * y + z * z + w * w);
        let rows = [
            [1.0 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), 0.0],
            [s * (x * y + z * w), 1.0 - s * (x * x + z * z), s * (y * z - x * w), 0.0],
            [s * (x * z - y * w), s * (y * z + x * w), 1.0 - s * (x * x + y * y), 0.0],
        ];
        Self(rows.map(|row| row.map(|value| value as f32)))
    }

    /// The pose at `eye` whose +X axis points at `target` and whose +Y axis is level.
    pub fn looking_at(eye: impl Into<Xyz>, target: impl Into<Xyz>) -> Self {
        let eye = eye.into();
        let forward = xyz::normalize(xyz::sub(target.into(), eye));
        let vertical = forward[0] == 0.0 && forward[1] == 0.0;
        let left = if vertical { [0.0, 1.0, 0.0] } else { xyz::normalize([-forward[1], forward[0], 0.0]) };
        Self::from_axes([forward, left, xyz::cross(forward, left)], eye)
    }

    /// This pose with its origin moved to `translation`.
    pub fn with_translation(self, translation: impl Into<Xyz>) -> Self {
        Self::from_axes(self.axes(), translation.into())
    }

    /// The local x, y and z axes, in the parent's frame.
    #[lanes]
    pub fn axes(&self) -> [Xyz; 3] {
        each([0, 1, 2], |k| each(self.0, |row| row[k]))
    }

    /// The local origin, in the parent's frame.
    #[lanes]
    pub fn translation(&self) -> Xyz {
        each(self.0, |row| row[3])
    }

    /// Transforms a direction.
    pub fn vector(&self, vector: Xyz) -> Xyz {
        self.0.map(|[x, y, z, _]| xyz::dot([x, y, z], vector))
    }

    /// Transforms a point.
    pub fn point(&self, point: Xyz) -> Xyz {
        xyz::add(self.vector(point), self.translation())
    }

    /// The factor by which volumes grow; negative for a mirror image.
    pub fn determinant(&self) -> f32 {
        let [x, y, z] = self.axes();
        xyz::dot(x, xyz::cross(y, z))
    }

    /// The transform that undoes this one. It is not finite where the determinant is zero.
    pub fn inverse(&self) -> Self {
        let ([x, y, z], determinant) = (self.axes(), self.determinant());
        let rows = [xyz::cross(y, z), xyz::cross(z, x), xyz::cross(x, y)];
        Self(rows.map(|row| {
            let row = row.map(|value| value / determinant);
            [row[0], row[1], row[2], -xyz::dot(row, self.translation())]
        }))
    }

    /// Whether no entry is infinite or NaN.
    pub fn is_finite(&self) -> bool {
        self.0.as_flattened().iter().all(|value| value.is_finite())
    }
}

impl Default for Pose {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// `parent * child` applies `child` first.
impl Mul for Pose {
    type Output = Self;

    fn mul(self, child: Self) -> Self {
        Self::from_axes(child.axes().map(|axis| self.vector(axis)), self.point(child.translation()))
    }
}

impl From<[f32; 12]> for Pose {
    fn from(rows: [f32; 12]) -> Self {
        bytemuck::cast(rows)
    }
}

impl From<glam::Affine3A> for Pose {
    fn from(affine: glam::Affine3A) -> Self {
        let [x, y, z, origin] = affine.to_cols_array_2d();
        Self::from_axes([x, y, z], origin)
    }
}

#[lanes]
impl<L: Lanes> From<Pose> for Affine<L> {
    fn from(pose: Pose) -> Self {
        let [x, y, z] = pose.axes();
        Self { x: x.into(), y: y.into(), z: z.into(), origin: pose.translation().into() }
    }
}

#[lanes]
impl<M: Memory, A: Arithmetic> From<Affine<Scalar<M, A>>> for Pose {
    fn from(map: Affine<Scalar<M, A>>) -> Self {
        Self::from_axes([map.x.into(), map.y.into(), map.z.into()], map.origin.into())
    }
}
