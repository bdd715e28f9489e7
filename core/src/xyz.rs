//! Arithmetic on plain `[f32; 3]`, for set-up that only ever runs on a CPU.
//!
//! Each function is a fixed sequence of IEEE operations, so its bits are the same on every platform,
//! which SIMD vector libraries do not promise.

use core::array::from_fn;

/// A point or a direction.
pub type Xyz = [f32; 3];

/// `a + b`.
#[inline]
pub fn add(a: Xyz, b: Xyz) -> Xyz {
    from_fn(|k| a[k] + b[k])
}

/// `a - b`.
#[inline]
pub fn sub(a: Xyz, b: Xyz) -> Xyz {
    from_fn(|k| a[k] - b[k])
}

/// `a` times a number.
#[inline]
pub fn scale(a: Xyz, factor: f32) -> Xyz {
    from_fn(|k| a[k] * factor)
}

/// The dot product.
#[inline]
pub fn dot(a: Xyz, b: Xyz) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The cross product.
#[inline]
pub fn cross(a: Xyz, b: Xyz) -> Xyz {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The Euclidean length, free of overflow and underflow.
#[inline]
pub fn length(a: Xyz) -> f32 {
    let [x, y, z] = a.map(f64::from);
    libm::sqrt(x * x + y * y + z * z) as f32
}

/// `a` at unit length, or zero if `a` is zero.
#[inline]
pub fn normalize(a: Xyz) -> Xyz {
    let length = length(a);
    if length == 0.0 { [0.0; 3] } else { a.map(|x| x / length) }
}

/// The largest magnitude among the components.
#[inline]
pub fn reach(a: Xyz) -> f32 {
    a[0].abs().max(a[1].abs()).max(a[2].abs())
}
