//! Vectors and affine maps over lanes.

use super::{Float, Lanes, Mask, State, each, lanes};
use core::ops::{Add, Mul, Neg, Sub};

/// A point, a direction or a colour in each lane.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
#[expect(missing_docs, reason = "coordinates")]
pub struct Vec3<L: Lanes> {
    pub x: Float<L>,
    pub y: Float<L>,
    pub z: Float<L>,
}

#[lanes]
impl<L: Lanes> Vec3<L> {
    /// A vector from its components.
    pub fn new(x: Float<L>, y: Float<L>, z: Float<L>) -> Self {
        Self { x, y, z }
    }

    /// A vector of three equal components.
    pub fn splat(value: impl Into<Float<L>>) -> Self {
        let value = value.into();
        Self::new(value, value, value)
    }

    /// The components in order.
    pub fn to_array(self) -> [Float<L>; 3] {
        [self.x, self.y, self.z]
    }

    /// Applies `f` to each component.
    pub fn map(self, f: impl Fn(Float<L>) -> Float<L>) -> Self {
        Self::new(f(self.x), f(self.y), f(self.z))
    }

    /// Whether `test` holds for each component.
    pub fn all(self, test: impl Fn(Float<L>) -> Mask<L>) -> Mask<L> {
        test(self.x) & test(self.y) & test(self.z)
    }
}

#[lanes(operations)]
impl<L: Lanes> Vec3<L> {
    /// The dot product.
    pub fn dot(self, other: Self) -> Float<L> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The cross product.
    pub fn cross(self, other: Self) -> Self {
        let (a, b) = (self, other);
        Self::new(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
    }

    /// The lesser of each component.
    pub fn min(self, other: Self) -> Self {
        Self::new(self.x.min(other.x), self.y.min(other.y), self.z.min(other.z))
    }

    /// The greater of each component.
    pub fn max(self, other: Self) -> Self {
        Self::new(self.x.max(other.x), self.y.max(other.y), self.z.max(other.z))
    }

    /// The magnitude of each component.
    pub fn abs(self) -> Self {
        self.map(|value| value.abs())
    }

    /// The least component.
    pub fn least(self) -> Float<L> {
        self.x.min(self.y).min(self.z)
    }

    /// The greatest component.
    pub fn greatest(self) -> Float<L> {
        self.x.max(self.y).max(self.z)
    }

    /// The mean of the components.
    pub fn mean(self) -> Float<L> {
        self.x + ((self.y - self.x) + (self.z - self.x)) * (1.0 / 3.0)
    }

    /// The largest magnitude among the components.
    pub fn reach(self) -> Float<L> {
        self.abs().greatest()
    }

    /// The point a share of the way to `end`. It is exactly `self` where the two are equal.
    pub fn lerp(self, end: Self, share: Float<L>) -> Self {
        self + (end - self) * share
    }

    /// The mirror image in the plane whose unit normal is given.
    pub fn reflect(self, normal: Self) -> Self {
        self - normal * (self.dot(normal) * 2.0)
    }

    /// The cross product, with last bits that depend on the device. Only for culling.
    pub fn loose_cross(self, other: Self) -> Self {
        let (a, b) = (self, other);
        Self::new(a.y, a.z, a.x)
            .loose_fma(Self::new(b.z, b.x, b.y), -Self::new(a.z * b.y, a.x * b.z, a.y * b.x))
    }

    /// The dot product plus `term`, fused or not as the device prefers. Only for culling.
    pub fn loose_dot(self, other: Self, term: Float<L>) -> Float<L> {
        self.x.loose_fma(other.x, self.y.loose_fma(other.y, self.z.loose_fma(other.z, term)))
    }

    /// `self * factor + term` by components, fused or not as the device prefers. Only for culling.
    pub fn loose_fma(self, factor: Self, term: Self) -> Self {
        let (a, b, c) = (self, factor, term);
        Self::new(a.x.loose_fma(b.x, c.x), a.y.loose_fma(b.y, c.y), a.z.loose_fma(b.z, c.z))
    }
}

macro_rules! by_components {
    ($($operator:ident $method:ident),*) => {$(
        #[lanes(operations)]
        impl<L: Lanes> $operator for Vec3<L> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::new(self.x.$method(other.x), self.y.$method(other.y), self.z.$method(other.z))
            }
        }

        #[lanes(operations)]
        impl<L: Lanes> $operator<Float<L>> for Vec3<L> {
            type Output = Self;

            fn $method(self, other: Float<L>) -> Self {
                self.$method(Self::splat(other))
            }
        }

        #[lanes(operations)]
        impl<L: Lanes> $operator<f32> for Vec3<L> {
            type Output = Self;

            fn $method(self, other: f32) -> Self {
                self.$method(Self::splat(other))
            }
        }
    )*};
}

by_components!(Add add, Sub sub, Mul mul);

#[lanes(operations)]
impl<L: Lanes> Neg for Vec3<L> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(|value| -value)
    }
}

#[lanes(operations)]
impl<L: Lanes> From<[f32; 3]> for Vec3<L> {
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self::new(x.into(), y.into(), z.into())
    }
}

/// An affine map in each lane, as the images of the three axes and of the origin.
#[derive(Clone, Copy, State)]
#[expect(missing_docs, reason = "the columns of a 3 x 4 matrix")]
pub struct Affine<L: Lanes> {
    pub x: Vec3<L>,
    pub y: Vec3<L>,
    pub z: Vec3<L>,
    pub origin: Vec3<L>,
}

#[lanes(operations)]
impl<L: Lanes> Affine<L> {
    /// The map whose 3 x 4 matrix has these rows, as in a [`Pose`](crate::Pose).
    pub fn from_rows([a, b, c]: [[Float<L>; 4]; 3]) -> Self {
        let column = |k: usize| Vec3::new(a[k], b[k], c[k]);
        Self { x: column(0), y: column(1), z: column(2), origin: column(3) }
    }

    /// Applies `f` to each column.
    pub fn map(self, f: impl Fn(Vec3<L>) -> Vec3<L>) -> Self {
        Self { x: f(self.x), y: f(self.y), z: f(self.z), origin: f(self.origin) }
    }

    /// Transforms a direction.
    pub fn vector(self, vector: Vec3<L>) -> Vec3<L> {
        self.x * vector.x + self.y * vector.y + self.z * vector.z
    }

    /// Transforms a point.
    pub fn point(self, point: Vec3<L>) -> Vec3<L> {
        self.vector(point) + self.origin
    }

    /// Transforms a point, with products fused or not as the device prefers. Only for culling.
    pub fn loose_point(self, point: Vec3<L>) -> Vec3<L> {
        let [x, y, z] = each(point.to_array(), |value| Vec3::splat(value));
        self.x.loose_fma(x, self.y.loose_fma(y, self.z.loose_fma(z, self.origin)))
    }

    /// Transforms a surface normal, up to its length and sign.
    pub fn normal(self, normal: Vec3<L>) -> Vec3<L> {
        self.y.cross(self.z) * normal.x + self.z.cross(self.x) * normal.y + self.x.cross(self.y) * normal.z
    }

    /// The factor by which volumes grow; negative for a mirror image.
    pub fn determinant(self) -> Float<L> {
        self.x.dot(self.y.cross(self.z))
    }

    /// Whether it makes a mirror image. One too flat for every device to tell does not.
    pub fn mirrors(self) -> Mask<L> {
        self.determinant().robust_sign().lt(0.0)
    }

    /// This map after a scale along each local axis.
    pub fn scaled(self, scale: Vec3<L>) -> Self {
        Self { x: self.x * scale.x, y: self.y * scale.y, z: self.z * scale.z, ..self }
    }
}

/// `parent * child` applies `child` first.
#[lanes]
impl<L: Lanes> Mul for Affine<L> {
    type Output = Self;

    fn mul(self, child: Self) -> Self {
        Self { origin: self.point(child.origin), ..child.map(|column| self.vector(column)) }
    }
}
