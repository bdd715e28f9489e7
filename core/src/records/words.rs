//! From users' numbers to a record's words.

use crate::Pose;
use crate::lanes::{Affine, Float, Host, Vec3};

/// A user's number, flushed to zero so that kernels see no subnormal.
#[inline]
pub fn flushed(value: f32) -> Float<Host> {
    Float::from(value).flush_to_zero()
}

/// A user's vector, flushed to zero.
#[inline]
pub fn flushed3(values: [f32; 3]) -> Vec3<Host> {
    Vec3::from(values).flush_to_zero()
}

/// A user's transform, flushed to zero.
pub fn flushed_pose(pose: Pose) -> Affine<Host> {
    Affine::from(pose).map(Vec3::flush_to_zero)
}
