//! The vectors that hold a value for each lane.

use super::{Isa, WIDTH};
use bitray_core::lanes::lanes;
use fearless_simd::prelude::*;
use fearless_simd::{
    f32x4, f32x8, f32x16, i32x4, i32x8, i32x16, mask32x4, mask32x8, mask32x16, u32x4, u32x8, u32x16,
};

/// For each mask of four lanes, the indices of its set bits.
const FOUR_LANES_COMPACTED: [[u8; 4]; 16] = {
    let (mut table, mut bit) = ([[0; 4]; 16], 0usize);
    while bit < 16 * 4 {
        let (mask, lane) = (bit / 4, bit % 4);
        table[mask][(mask & ((1 << lane) - 1)).count_ones() as usize] = lane as u8;
        bit += 1;
    }
    table
};

/// A vector of words, with the other types of its length.
pub trait Width: SimdInt<Self::Isa, Element = u32, Signed = Self::I32, Mask = Self::Bool> {
    type Isa: Isa;
    type F32: SimdFloat<Self::Isa, Element = f32, Bits = Self, Mask = Self::Bool> + SimdCvtFloat<Self::I32>;
    type I32: SimdInt<Self::Isa, Element = i32, Unsigned = Self> + SimdCvtTruncate<Self::F32>;
    type Bool: SimdMask<Self::Isa, Element = i32> + Select<Self::F32> + Select<Self>;

    /// The vector of so many runs of four words.
    fn join(quad: impl Fn(usize) -> u32x4<Self::Isa>) -> Self;

    /// The words in the lanes of a mask, moved to the first lanes. The other lanes hold anything.
    #[inline(always)]
    fn compacted(self, mask: Self::Bool) -> Self {
        if Self::LEN == WIDTH {
            // Zen's compression waits for the register that it overwrites, so callers share one, and only shuffle.
            let bytes = Self::from_fn(Self::Isa::TOKEN, |lane| 0x0302_0100 + 0x0404_0404 * lane as u32);
            return self.swizzle_dyn(bytes.compress(mask).to_bytes());
        }
        if Self::Isa::SHUFFLES {
            return self.compress(mask);
        }
        let sources = FOUR_LANES_COMPACTED[mask.to_bitmask() as usize % 16];
        Self::from_fn(Self::Isa::TOKEN, |lane| self[sources[lane % 4] as usize % 4])
    }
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
