//! Rigid motion at a constant twist.

use crate::lanes::{Affine, Float, Lanes, Vec3, lanes};
use crate::math::pow2;

/// Screw interpolation from `open` to `close`: a rotation about one fixed line and a translation along it.
///
/// That is `exp(share * log(close / open)) * open`, the shorter way round. Points on the line stay on
/// it, so a wheel turns about its hub wherever its origin is. Equal poses come back exactly.
#[lanes]
pub fn interpolate<L: Lanes>(open: Affine<L>, close: Affine<L>, share: Float<L>) -> Affine<L> {
    let (vector, scalar) = relative_quaternion(open, close);
    let axis = vector.normalize();
    let half_angle = vector.dot(axis).atan2(scalar);
    let (sin_half, cos_half) = half_angle.sin_cos();
    let (sin_part, cos_part) = (half_angle * share).sin_cos();

    // Across the axis the origin follows an arc. The partial chord is the whole chord, shortened and rotated back.
    // Working from chords avoids the centre of the arc, which is infinitely far at angle 0.
    let chord = close.origin - open.origin;
    let along = axis * chord.dot(axis);
    let least = pow2(-20);
    let shortening = sin_half.gt(least).select(sin_part * sin_half.max(least).recip(), share);
    let sin_back = sin_part * cos_half - cos_part * sin_half;
    let cos_back = cos_part * cos_half + sin_part * sin_half;
    let across = rotate(chord - along, axis, sin_back, 1.0 - cos_back) * shortening;

    let (sin, versine) = (2.0 * sin_part * cos_part, 2.0 * sin_part * sin_part);
    let turned = open.map(|column| rotate(column, axis, sin, versine));
    Affine { origin: open.origin + (along * share + across), ..turned }
}

/// Rodrigues' rotation about a unit axis, by the angle whose sine and `1 - cos` are given.
#[lanes]
pub fn rotate<L: Lanes>(vector: Vec3<L>, axis: Vec3<L>, sin: Float<L>, versine: Float<L>) -> Vec3<L> {
    let tangent = axis.cross(vector);
    vector + (tangent * sin + axis.cross(tangent) * versine)
}

/// A positive multiple of the quaternion that turns `open` into `close`, with a scalar part of at least 0.
#[lanes]
fn relative_quaternion<L: Lanes>(open: Affine<L>, close: Affine<L>) -> (Vec3<L>, Float<L>) {
    let x = close.vector(Vec3::new(open.x.x, open.y.x, open.z.x));
    let y = close.vector(Vec3::new(open.x.y, open.y.y, open.z.y));
    let z = close.vector(Vec3::new(open.x.z, open.y.z, open.z.z));
    let skew = Vec3::new(y.z - z.y, z.x - x.z, x.y - y.x);

    // Shepperd's method: of four multiples of the quaternion, the longest is accurate at every angle.
    let trace = x.x + y.y + z.z;
    let diagonal = Vec3::new(x.x, y.y, z.z) * 2.0 + (1.0 - trace);
    let by_x = (Vec3::new(diagonal.x, x.y + y.x, x.z + z.x), skew.x);
    let by_y = (Vec3::new(x.y + y.x, diagonal.y, y.z + z.y), skew.y);
    let by_z = (Vec3::new(x.z + z.x, y.z + z.y, diagonal.z), skew.z);
    let longest = diagonal.greatest();
    let by_axis = diagonal.x.eq(longest).select(by_x, diagonal.y.eq(longest).select(by_y, by_z));
    let (vector, scalar) = (1.0 + trace).ge(longest).select((skew, 1.0 + trace), by_axis);
    scalar.lt(0.0).select((-vector, -scalar), (vector, scalar))
}
