//! Numbers and truth values, one per lane, with the operators of their scalar kin.

use super::{Lanes, State, Zip, lanes};
use core::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

/// An `f32` in each lane. [`math`](crate::math) adds roots and transcendentals.
#[derive(Clone, Copy)]
pub struct Float<L: Lanes>(pub L::F32);

/// A wrapping `u32` in each lane.
#[derive(Clone, Copy)]
pub struct Uint<L: Lanes>(pub L::U32);

/// A `bool` in each lane.
#[derive(Clone, Copy)]
pub struct Mask<L: Lanes>(pub L::Bool);

macro_rules! operators {
    ($type:ident from $scalar:ident: $($operator:ident $method:ident $primitive:ident),*) => {
        #[lanes(operations)]
        impl<L: Lanes> From<$scalar> for $type<L> {
            fn from(value: $scalar) -> Self {
                Self(L::$scalar(value))
            }
        }
        $(
            #[lanes(operations)]
            impl<L: Lanes> $operator for $type<L> {
                type Output = Self;

                fn $method(self, other: Self) -> Self {
                    Self(L::$primitive(self.0, other.0))
                }
            }

            #[lanes(operations)]
            impl<L: Lanes> $operator<$scalar> for $type<L> {
                type Output = Self;

                fn $method(self, other: $scalar) -> Self {
                    Self(L::$primitive(self.0, L::$scalar(other)))
                }
            }

            #[lanes(operations)]
            impl<L: Lanes> $operator<$type<L>> for $scalar {
                type Output = $type<L>;

                fn $method(self, other: $type<L>) -> $type<L> {
                    $type(L::$primitive(L::$scalar(self), other.0))
                }
            }
        )*
    };
}

operators!(Float from f32: Add add add, Sub sub sub, Mul mul mul);
operators!(Mask from bool: BitAnd bitand and, BitOr bitor or, BitXor bitxor xor);
operators!(Uint from u32: Add add wrapping_add, Sub sub wrapping_sub, Mul mul wrapping_mul, Div div divide,
    BitAnd bitand bit_and, BitOr bitor bit_or, BitXor bitxor bit_xor, Shl shl shift_left, Shr shr shift_right);

#[lanes(operations)]
impl<L: Lanes> Neg for Float<L> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(L::neg(self.0))
    }
}

#[lanes(operations)]
impl<L: Lanes> Not for Mask<L> {
    type Output = Self;

    fn not(self) -> Self {
        Self(L::not(self.0))
    }
}

#[lanes(operations)]
#[expect(missing_docs, reason = "these mirror the methods of f32")]
impl<L: Lanes> Float<L> {
    pub fn lt(self, other: impl Into<Self>) -> Mask<L> {
        Mask(L::less(self.0, other.into().0))
    }

    pub fn le(self, other: impl Into<Self>) -> Mask<L> {
        Mask(L::at_most(self.0, other.into().0))
    }

    pub fn gt(self, other: impl Into<Self>) -> Mask<L> {
        other.into().lt(self)
    }

    pub fn ge(self, other: impl Into<Self>) -> Mask<L> {
        other.into().le(self)
    }

    pub fn eq(self, other: impl Into<Self>) -> Mask<L> {
        Mask(L::equal(self.0, other.into().0))
    }

    pub fn min(self, other: impl Into<Self>) -> Self {
        Self(L::min(self.0, other.into().0))
    }

    pub fn max(self, other: impl Into<Self>) -> Self {
        Self(L::max(self.0, other.into().0))
    }

    pub fn clamp(self, least: impl Into<Self>, most: impl Into<Self>) -> Self {
        self.max(least).min(most)
    }

    pub fn abs(self) -> Self {
        Self(L::abs(self.0))
    }

    pub fn floor(self) -> Self {
        Self(L::floor(self.0))
    }

    pub fn to_bits(self) -> Uint<L> {
        Uint(L::to_bits(self.0))
    }

    pub fn from_bits(bits: Uint<L>) -> Self {
        Self(L::from_bits(bits.0))
    }

    /// Rounds toward zero to the bits of an `i32`, which must be able to hold the result.
    pub fn truncate(self) -> Uint<L> {
        Uint(L::truncate(self.0))
    }

    /// `self * factor + term`, fused or not as the device prefers. Only for culling.
    pub fn loose_fma(self, factor: Self, term: Self) -> Self {
        Self(L::loose_fma(self.0, factor.0, term.0))
    }

    /// The point a share of the way to `end`. It is exactly `self` where the two are equal.
    pub fn lerp(self, end: Self, share: Self) -> Self {
        self + share * (end - self)
    }
}

#[lanes(operations)]
#[expect(missing_docs, reason = "these mirror the methods of u32")]
impl<L: Lanes> Uint<L> {
    pub fn lt(self, other: impl Into<Self>) -> Mask<L> {
        Mask(L::below(self.0, other.into().0))
    }

    pub fn ge(self, other: impl Into<Self>) -> Mask<L> {
        !self.lt(other)
    }

    pub fn eq(self, other: impl Into<Self>) -> Mask<L> {
        Mask(L::same(self.0, other.into().0))
    }

    pub fn ne(self, other: impl Into<Self>) -> Mask<L> {
        !self.eq(other)
    }

    pub fn is_nonzero(self) -> Mask<L> {
        self.ne(0)
    }

    pub fn reverse_bits(self) -> Self {
        Self(L::reverse_bits(self.0))
    }

    /// Whether any of the given bits is set.
    pub fn has(self, bits: impl Into<Self>) -> Mask<L> {
        (self & bits.into()).is_nonzero()
    }

    /// The lesser, reading both as `i32`.
    pub fn signed_min(self, other: impl Into<Self>) -> Self {
        Self(L::signed_min(self.0, other.into().0))
    }

    /// The greater, reading both as `i32`.
    pub fn signed_max(self, other: impl Into<Self>) -> Self {
        Self(L::signed_max(self.0, other.into().0))
    }

    /// The index of the lowest bit that is set, or any index if none is.
    pub fn trailing_zeros(self) -> Self {
        (((self & (0 - self)).to_float().to_bits() >> 23) - 127) & 31
    }

    /// The quotient and the remainder. The divisor must not be zero.
    pub fn div_rem(self, divisor: Self) -> (Self, Self) {
        let quotient = self / divisor;
        (quotient, self - quotient * divisor)
    }

    /// Converts an `i32` of magnitude 2^24 at most, or one with a single bit.
    pub fn to_float(self) -> Float<L> {
        Float(L::convert(self.0))
    }
}

#[lanes]
impl<L: Lanes> Mask<L> {
    /// `a` in the lanes that are true, and `b` in the rest.
    pub fn select<T: State<L>>(self, a: T, b: impl Into<T>) -> T {
        a.zip(b.into(), &self)
    }

    /// 1 for true and 0 for false.
    pub fn to_uint(self) -> Uint<L> {
        self.select(Uint::from(1), 0)
    }
}

#[lanes(operations)]
impl<L: Lanes> Zip<L> for Mask<L> {
    fn float(&self, a: Float<L>, b: Float<L>) -> Float<L> {
        Float(L::select_f32(self.0, a.0, b.0))
    }

    fn uint(&self, a: Uint<L>, b: Uint<L>) -> Uint<L> {
        Uint(L::select_u32(self.0, a.0, b.0))
    }

    fn mask(&self, a: Self, b: Self) -> Self {
        (*self & a) | (!*self & b)
    }
}
