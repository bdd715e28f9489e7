//! Vectors of `f64`, for models.

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vector(pub [f64; 3]);

pub fn vector<T: Into<f64>>(components: [T; 3]) -> Vector {
    Vector(components.map(Into::into))
}

pub fn grey(value: f64) -> Vector {
    Vector([value; 3])
}

impl Vector {
    pub fn dot(self, other: Self) -> f64 {
        (self * other).0.iter().sum()
    }

    pub fn cross(self, Self(b): Self) -> Self {
        Self(from_fn(|k| self.0[(k + 1) % 3] * b[(k + 2) % 3] - self.0[(k + 2) % 3] * b[(k + 1) % 3]))
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub fn unit(self) -> Self {
        self * (1.0 / self.length())
    }

    pub fn mix(self, other: Self, share: f64) -> Self {
        self * (1.0 - share) + other * share
    }

    /// Turned right-handedly about an axis.
    pub fn turned(self, axis: Self, angle: f64) -> Self {
        let along = axis.unit() * axis.unit().dot(self);
        along + (self - along) * angle.cos() + axis.unit().cross(self) * angle.sin()
    }

    pub fn narrow(self) -> [f32; 3] {
        self.0.map(|value| value as f32)
    }

    #[track_caller]
    pub fn assert_near(self, expected: Self, tolerance: f64) {
        assert!((self - expected).length() <= tolerance, "{:?} is not {:?}", self.0, expected.0);
    }
}

macro_rules! by_components {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Vector {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(from_fn(|k| self.0[k].$method(other.0[k])))
            }
        }
    )*};
}

by_components!(Add add, Sub sub, Mul mul);

impl Mul<f64> for Vector {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self * grey(factor)
    }
}
