//! Arithmetic on vectors of lanes.

use super::{Isa, Wide, Width};
use bitray_core::lanes::{Primitives, lanes};
use fearless_simd::prelude::*;

macro_rules! primitives {
    ($($name:ident($($argument:ident: $type:ident),*) -> $result:ident = $value:expr;)*) => {$(
        #[inline(always)]
        fn $name($($argument: Self::$type),*) -> Self::$result {
            $value
        }
    )*};
}

#[lanes]
impl<W: Width> Primitives for Wide<'_, W> {
    type F32 = W::F32;
    type U32 = W;
    type Bool = W::Bool;

    fn f32(value: f32) -> Self::F32 {
        W::F32::splat(W::Isa::TOKEN, value)
    }

    fn u32(value: u32) -> W {
        W::splat(W::Isa::TOKEN, value)
    }

    fn bool(value: bool) -> Self::Bool {
        W::Bool::splat(W::Isa::TOKEN, value)
    }

    fn operation<T>(body: impl FnOnce() -> T) -> T {
        W::Isa::TOKEN.vectorize(body)
    }

    /// No instruction set divides integers. A double has enough digits for the quotient to round down rightly.
    fn divide(a: W, b: W) -> W {
        // SAFETY: the quotient is finite, and at most the dividend.
        W::from_fn(W::Isa::TOKEN, |lane| unsafe {
            (f64::from(a[lane]) / f64::from(b[lane].max(1))).to_int_unchecked()
        })
    }

    primitives! {
        add(a: F32, b: F32) -> F32 = a + b;
        sub(a: F32, b: F32) -> F32 = a - b;
        mul(a: F32, b: F32) -> F32 = a * b;
        min(a: F32, b: F32) -> F32 = quirks::min::<W>(a, b);
        max(a: F32, b: F32) -> F32 = quirks::max::<W>(a, b);
        neg(a: F32) -> F32 = -a;
        abs(a: F32) -> F32 = a.abs();
        floor(a: F32) -> F32 = a.floor();
        loose_fma(a: F32, b: F32, c: F32) -> F32 = a.mul_add(b, c);
        less(a: F32, b: F32) -> Bool = a.simd_lt(b);
        at_most(a: F32, b: F32) -> Bool = a.simd_le(b);
        equal(a: F32, b: F32) -> Bool = a.simd_eq(b);

        to_bits(a: F32) -> U32 = a.to_bits();
        from_bits(a: U32) -> F32 = W::F32::from_bits(a);
        truncate(a: F32) -> U32 = a.to_int::<W::I32>().cast_unsigned();
        convert(a: U32) -> F32 = a.cast_signed().to_float();

        wrapping_add(a: U32, b: U32) -> U32 = a + b;
        wrapping_sub(a: U32, b: U32) -> U32 = a - b;
        wrapping_mul(a: U32, b: U32) -> U32 = a * b;
        bit_and(a: U32, b: U32) -> U32 = a & b;
        bit_or(a: U32, b: U32) -> U32 = a | b;
        bit_xor(a: U32, b: U32) -> U32 = a ^ b;
        reverse_bits(a: U32) -> U32 = a.reverse_bits();
        shift_left(a: U32, count: U32) -> U32 = match quirks::common_shift(count) { Some(count) => a << count, None => a << count };
        shift_right(a: U32, count: U32) -> U32 = match quirks::common_shift(count) { Some(count) => a >> count, None => a >> count };
        signed_min(a: U32, b: U32) -> U32 = a.cast_signed().min(b.cast_signed()).cast_unsigned();
        signed_max(a: U32, b: U32) -> U32 = a.cast_signed().max(b.cast_signed()).cast_unsigned();
        below(a: U32, b: U32) -> Bool = a.simd_lt(b);
        same(a: U32, b: U32) -> Bool = a.simd_eq(b);

        and(a: Bool, b: Bool) -> Bool = a & b;
        or(a: Bool, b: Bool) -> Bool = a | b;
        xor(a: Bool, b: Bool) -> Bool = a ^ b;
        not(a: Bool) -> Bool = !a;
        select_f32(mask: Bool, a: F32, b: F32) -> F32 = mask.select(a, b);
        select_u32(mask: Bool, a: U32, b: U32) -> U32 = mask.select(a, b);
    }
}

#[cfg(not(target_arch = "wasm32"))]
#[lanes]
mod quirks {
    use super::*;

    pub fn min<W: Width>(a: W::F32, b: W::F32) -> W::F32 {
        a.min(b)
    }

    pub fn max<W: Width>(a: W::F32, b: W::F32) -> W::F32 {
        a.max(b)
    }

    pub fn common_shift<W: Width>(_: W) -> Option<u32> {
        None
    }
}

/// WebAssembly's plain forms of these are slow.
#[cfg(target_arch = "wasm32")]
#[lanes]
mod quirks {
    use super::*;
    use std::arch::wasm32::{f32x4_pmax, f32x4_pmin, v128};

    /// `f32x4.min` orders zeros and passes on NaN, which takes eight instructions on x86.
    pub fn min<W: Width>(a: W::F32, b: W::F32) -> W::F32 {
        by_quarters::<W>(b, a, |b, a| f32x4_pmin(b, a))
    }

    pub fn max<W: Width>(a: W::F32, b: W::F32) -> W::F32 {
        by_quarters::<W>(b, a, |b, a| f32x4_pmax(b, a))
    }

    /// The count that all lanes share, if they do. Most counts are constants, and no instruction shifts each lane by its own.
    pub fn common_shift<W: Width>(counts: W) -> Option<u32> {
        counts.as_slice().iter().fold(true, |same, &count| same & (count == counts[0])).then_some(counts[0])
    }

    fn by_quarters<W: Width>(a: W::F32, b: W::F32, operation: impl Fn(v128, v128) -> v128) -> W::F32 {
        let quarter = |values: &W::F32, k: usize| {
            fearless_simd::f32x4::from_slice(W::Isa::TOKEN, &values.as_slice()[4 * k..][..4]).into()
        };
        W::F32::from_bits(W::join(|k| operation(quarter(&a, k), quarter(&b, k)).simd_into(W::Isa::TOKEN)))
    }
}
