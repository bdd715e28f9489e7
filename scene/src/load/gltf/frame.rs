//! From glTF's Y-up frame to FLU. The change only moves and negates numbers, so it is exact.

use bitray_core::Pose;
use bitray_core::xyz::{self, Xyz};
use std::array::from_fn;

pub(super) fn vector([x, y, z]: Xyz) -> Xyz {
    [x, 0.0 - z, y]
}

/// The transform that does to FLU points what `pose` does to glTF's.
pub(super) fn transform(pose: Pose) -> Pose {
    let [x, y, z] = pose.axes().map(vector);
    Pose::from_axes([x, xyz::sub([0.0; 3], z), y], vector(pose.translation()))
}

/// One of glTF's matrices, still in glTF's frame.
pub(super) fn from_columns(matrix: [f32; 16]) -> Pose {
    Pose(from_fn(|row| from_fn(|column| matrix[4 * column + row])))
}

/// `pose` without its scale and shear. It keeps the +Y axis, along which glTF's cameras and lights point.
pub(super) fn rigid(pose: Pose) -> Pose {
    // One pass leaves a subnormal axis far from unit length.
    let [_, y, z] = pose.axes().map(xyz::normalize).map(xyz::normalize);
    let x = xyz::cross(y, z);
    // A transform that flattens its node leaves no orientation to keep.
    if xyz::length(x) < 1e-3 {
        return Pose::from_translation(pose.translation());
    }
    let x = xyz::normalize(x);
    Pose::from_axes([x, y, xyz::cross(x, y)], pose.translation())
}
