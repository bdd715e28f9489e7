//! The instruction sets that lanes can run on.

use super::Width;
use fearless_simd::prelude::*;

/// An instruction set.
///
/// # Safety
/// `TOKEN` claims that the CPU has it. So code that is generic over this may only be reached through
/// [`Wide::enter`](super::Wide::enter), which takes the real proof.
pub unsafe trait Isa: Simd {
    const TOKEN: Self;
    /// The relative error of its reciprocal estimate, or 0 where that is too poor to use.
    const RECIP_ERROR: f32;
    /// Whether it can shuffle lanes by a vector of indices.
    const SHUFFLES: bool;

    /// The words in one of its registers.
    type Native: Width<Isa = Self>;
}

#[cfg(not(target_arch = "wasm32"))]
macro_rules! instruction_sets {
    ($($(#[$target:meta])* $token:ident: $native:ident, $error:expr, $shuffles:expr;)*) => {$(
        $(#[$target])*
        // SAFETY: the trait is private to this crate, whose kernels all start at `Wide::enter`.
        unsafe impl Isa for fearless_simd::$token {
            // SAFETY: as above.
            const TOKEN: Self = unsafe { Self::assume_supported() };
            const RECIP_ERROR: f32 = $error;
            const SHUFFLES: bool = $shuffles;
            type Native = fearless_simd::$native<Self>;
        }
    )*};
}

#[cfg(not(target_arch = "wasm32"))]
instruction_sets! {
    #[cfg(target_arch = "x86_64")] Avx512: u32x16, 1.0 / 16384.0, true;
    #[cfg(target_arch = "x86_64")] Avx2: u32x8, 1.5 / 4096.0, true;
    #[cfg(target_arch = "x86_64")] Sse2: u32x4, 1.5 / 4096.0, false;
    #[cfg(target_arch = "aarch64")] Neon: u32x4, 0.0, true;
}

#[cfg(target_arch = "wasm32")]
// SAFETY: a module with these instructions does not load where they are missing.
unsafe impl Isa for fearless_simd::WasmSimd128 {
    const TOKEN: Self = Self::assume_supported();
    const RECIP_ERROR: f32 = 0.0;
    const SHUFFLES: bool = true;
    type Native = fearless_simd::u32x4<Self>;
}
