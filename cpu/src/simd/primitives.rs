//! Arithmetic on sixteen lanes.

use super::{Isa, Wide};
use bitray_core::lanes::{Primitives, lanes};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16, u32x16};

macro_rules! primitives {
    ($($name:ident($($argument:ident: $type:ident),*) -> $result:ident = $value:expr;)*) => {$(
        #[inline(always)]
        fn $name($($argument: Self::$type),*) -> Self::$result {
            $value
        }
    )*};
}

#[lanes]
impl<S: Isa> Primitives for Wide<'_, S> {
    type F32 = f32x16<S>;
    type U32 = u32x16<S>;
    type Bool = mask32x16<S>;

    fn f32(value: f32) -> Self::F32 {
        f32x16::splat(S::TOKEN, value)
    }

    fn u32(value: u32) -> Self::U32 {
        u32x16::splat(S::TOKEN, value)
    }

    fn bool(value: bool) -> Self::Bool {
        mask32x16::splat(S::TOKEN, value)
    }

    /// No instruction set divides integers, and kernels seldom do.
    fn divide(a: Self::U32, b: Self::U32) -> Self::U32 {
        u32x16::from_fn(S::TOKEN, |lane| a[lane] / b[lane].max(1))
    }

    primitives! {
        add(a: F32, b: F32) -> F32 = a + b;
        sub(a: F32, b: F32) -> F32 = a - b;
        mul(a: F32, b: F32) -> F32 = a * b;
        min(a: F32, b: F32) -> F32 = <S as Isa>::min(a, b);
        max(a: F32, b: F32) -> F32 = <S as Isa>::max(a, b);
        neg(a: F32) -> F32 = -a;
        abs(a: F32) -> F32 = a.abs();
        floor(a: F32) -> F32 = a.floor();
        loose_fma(a: F32, b: F32, c: F32) -> F32 = a.mul_add(b, c);
        less(a: F32, b: F32) -> Bool = a.simd_lt(b);
        at_most(a: F32, b: F32) -> Bool = a.simd_le(b);
        equal(a: F32, b: F32) -> Bool = a.simd_eq(b);

        to_bits(a: F32) -> U32 = a.bitcast();
        from_bits(a: U32) -> F32 = a.bitcast();
        truncate(a: F32) -> U32 = a.to_int::<i32x16<S>>().bitcast();
        convert(a: U32) -> F32 = a.bitcast::<i32x16<S>>().to_float();

        wrapping_add(a: U32, b: U32) -> U32 = a + b;
        wrapping_sub(a: U32, b: U32) -> U32 = a - b;
        wrapping_mul(a: U32, b: U32) -> U32 = a * b;
        bit_and(a: U32, b: U32) -> U32 = a & b;
        bit_or(a: U32, b: U32) -> U32 = a | b;
        bit_xor(a: U32, b: U32) -> U32 = a ^ b;
        reverse_bits(a: U32) -> U32 = u32x16::from_fn(S::TOKEN, |lane| a[lane].reverse_bits());
        shift_left(a: U32, count: U32) -> U32 = match S::common_shift(count) { Some(count) => a << count, None => a << count };
        shift_right(a: U32, count: U32) -> U32 = match S::common_shift(count) { Some(count) => a >> count, None => a >> count };
        signed_min(a: U32, b: U32) -> U32 = a.bitcast::<i32x16<S>>().min(b.bitcast::<i32x16<S>>()).bitcast();
        signed_max(a: U32, b: U32) -> U32 = a.bitcast::<i32x16<S>>().max(b.bitcast::<i32x16<S>>()).bitcast();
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
