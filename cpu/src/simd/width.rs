//! The vectors that hold a value for each lane.

use super::Isa;
use bitray_core::lanes::lanes;
use fearless_simd::prelude::*;
use fearless_simd::{
    f32x4, f32x8, f32x16, i32x4, i32x8, i32x16, mask32x4, mask32x8, mask32x16, u32x4, u32x8, u32x16,
};

/// A vector of words, with the other types of its length.
pub trait Width: SimdInt<Self::Isa, Element = u32, Signed = Self::I32, Mask = Self::Bool> {
    type Isa: Isa;
    type F32: SimdFloat<Self::Isa, Element = f32, Bits = Self, Mask = Self::Bool> + SimdCvtFloat<Self::I32>;
    type I32: SimdInt<Self::Isa, Element = i32, Unsigned = Self> + SimdCvtTruncate<Self::F32>;
    type Bool: SimdMask<Self::Isa, Element = i32> + Select<Self::F32> + Select<Self>;

    /// The vector of so many runs of four words.
    fn join(quad: impl Fn(usize) -> u32x4<Self::Isa>) -> Self;
}

macro_rules! widths {
    ($($words:ident, $floats:ident, $integers:ident, $mask:ident: |$quad:ident| $join:expr;)*) => {$(
        #[lanes]
        impl<S: Isa> Width for $words<S> {
            type Isa = S;
            type F32 = $floats<S>;
            type I32 = $integers<S>;
            type Bool = $mask<S>;

            fn join($quad: impl Fn(usize) -> u32x4<S>) -> Self {
                $join
            }
        }
    )*};
}

widths! {
    u32x4, f32x4, i32x4, mask32x4: |quad| quad(0);
    u32x8, f32x8, i32x8, mask32x8: |quad| quad(0).combine(quad(1));
    u32x16, f32x16, i32x16, mask32x16: |quad| quad(0).combine(quad(1)).combine(quad(2).combine(quad(3)));
}
