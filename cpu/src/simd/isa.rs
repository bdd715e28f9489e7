//! The instruction sets that lanes can run on.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

/// An instruction set.
///
/// # Safety
/// `TOKEN` claims that the CPU has it. So code that is generic over this may only be reached through
/// [`Wide::enter`](super::Wide::enter), which takes the real proof.
pub unsafe trait Isa: Simd {
    const TOKEN: Self;
    /// The relative error of its reciprocal estimate, or 0 where that is too poor to use.
    const RECIP_ERROR: f32;

    /// Whether it has the integer products, shifts and rounding that the integrators are full of.
    const SUITS_TRANSPORT: bool = true;

    /// Either operand on a tie, as for [`max`](Self::max).
    #[inline(always)]
    fn min(a: f32x16<Self>, b: f32x16<Self>) -> f32x16<Self> {
        a.min(b)
    }

    #[inline(always)]
    fn max(a: f32x16<Self>, b: f32x16<Self>) -> f32x16<Self> {
        a.max(b)
    }

    /// The count of every lane, where shifting each by its own is slow. Most counts are constants.
    #[inline(always)]
    fn common_shift(_: u32x16<Self>) -> Option<u32> {
        None
    }
}

#[cfg(not(target_arch = "wasm32"))]
macro_rules! instruction_sets {
    ($($(#[$target:meta])* $token:ident: $error:expr, $suits:expr;)*) => {$(
        $(#[$target])*
        // SAFETY: the trait is private to this crate, whose kernels all start at `Wide::enter`.
        unsafe impl Isa for fearless_simd::$token {
            // SAFETY: as above.
            const TOKEN: Self = unsafe { Self::assume_supported() };
            const RECIP_ERROR: f32 = $error;
            const SUITS_TRANSPORT: bool = $suits;
        }
    )*};
}

#[cfg(not(target_arch = "wasm32"))]
instruction_sets! {
    #[cfg(target_arch = "x86_64")] Avx512: 1.0 / 16384.0, true;
    #[cfg(target_arch = "x86_64")] Avx2: 1.5 / 4096.0, true;
    #[cfg(target_arch = "x86_64")] Sse2: 1.5 / 4096.0, false;
    #[cfg(target_arch = "aarch64")] Neon: 0.0, true;
}

#[cfg(target_arch = "wasm32")]
mod simd128 {
    use super::*;
    use bitray_core::lanes::{each, lanes};
    use fearless_simd::{WasmSimd128, f32x4};
    use std::arch::wasm32::{f32x4_pmax, f32x4_pmin, v128};

    type Floats = f32x16<WasmSimd128>;

    #[lanes]
    fn by_quarters(a: Floats, b: Floats, operation: impl Fn(v128, v128) -> v128) -> Floats {
        let [a, b] = each([a, b], |values| {
            let (low, high) = values.split();
            [low.split().0, low.split().1, high.split().0, high.split().1]
        });
        let quarter = |k: usize| f32x4::simd_from(WasmSimd128::TOKEN, operation(a[k].into(), b[k].into()));
        quarter(0).combine(quarter(1)).combine(quarter(2).combine(quarter(3)))
    }

    // SAFETY: a module with these instructions does not load where they are missing.
    unsafe impl Isa for WasmSimd128 {
        const TOKEN: Self = Self::assume_supported();
        const RECIP_ERROR: f32 = 0.0;
        /// Sixteen lanes of the integrators take the compiler many minutes and 7 GB for this target.
        const SUITS_TRANSPORT: bool = false;

        /// The plain `f32x4.min` orders zeros and passes on NaN, which takes eight instructions on x86.
        #[inline(always)]
        fn min(a: Floats, b: Floats) -> Floats {
            by_quarters(b, a, |b, a| f32x4_pmin(b, a))
        }

        #[inline(always)]
        fn max(a: Floats, b: Floats) -> Floats {
            by_quarters(b, a, |b, a| f32x4_pmax(b, a))
        }

        #[inline(always)]
        fn common_shift(counts: u32x16<Self>) -> Option<u32> {
            counts.iter().fold(true, |same, &count| same & (count == counts[0])).then_some(counts[0])
        }
    }
}
