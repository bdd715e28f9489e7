//! Sixteen lanes in the CPU's vector registers.

use bitray_core::bvh::Leaf;
use bitray_core::lanes::{Float, Lanes, Mask, Memory, Primitives, State, Uint, Zip, each, lanes};
use bitray_core::layout::Buffer;
use bitray_engine::host::Buffers;
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16, i32x16, mask32x16, u32x4, u32x16};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The number of lanes.
pub const WIDTH: usize = 16;

/// One value for each lane, in memory.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Row<T>(pub [T; WIDTH]);

/// A state of `WORDS` words for each lane, in memory.
#[derive(Clone, Copy)]
pub struct Rows<const WORDS: usize>([Row<u32>; WORDS]);

impl<const WORDS: usize> Default for Rows<WORDS> {
    fn default() -> Self {
        Self([Row::default(); WORDS])
    }
}

#[lanes]
impl<const WORDS: usize> Rows<WORDS> {
    pub fn new<L: Vector, T: State<L>>(state: T) -> Self {
        let mut words = [Uint::from(0); WORDS];
        state.to_words(&mut words);
        Self(each(words, |word| L::uint_row(word)))
    }

    pub fn load<L: Vector, T: State<L>>(&self) -> T {
        T::from_words(&each(self.0.each_ref(), |row| L::uints(&row.0)))
    }

    /// One lane's state, in every lane.
    pub fn lane<L: Vector, T: State<L>>(&self, lane: usize) -> T {
        T::from_words(&each(self.0.each_ref(), |row| row.0[lane % WIDTH].into()))
    }
}

/// Each lane's index.
pub const LANE_INDICES: Row<u32> = Row([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

/// An instruction set.
///
/// # Safety
/// `TOKEN` claims that the CPU has it. So code that is generic over this may only be reached through
/// [`Wide::enter`], which takes the real proof.
pub unsafe trait Isa: Simd {
    const TOKEN: Self;
    /// The relative error of its reciprocal estimate, or 0 where that is too poor to use.
    const RECIP_ERROR: f32;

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
    ($($(#[$target:meta])* $token:ident: $error:expr,)*) => {$(
        $(#[$target])*
        // SAFETY: the trait is private to this crate, whose kernels all start at `Wide::enter`.
        unsafe impl Isa for fearless_simd::$token {
            // SAFETY: as above.
            const TOKEN: Self = unsafe { Self::assume_supported() };
            const RECIP_ERROR: f32 = $error;
        }
    )*};
}

#[cfg(not(target_arch = "wasm32"))]
instruction_sets! {
    #[cfg(target_arch = "x86_64")] Avx512: 1.0 / 16384.0,
    #[cfg(target_arch = "x86_64")] Avx2: 1.5 / 4096.0,
    #[cfg(target_arch = "x86_64")] Sse2: 1.5 / 4096.0,
    #[cfg(target_arch = "aarch64")] Neon: 0.0,
}

#[cfg(target_arch = "wasm32")]
mod simd128 {
    use super::*;
    use fearless_simd::WasmSimd128;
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

/// The lanes that are running, and the memory that they reach.
#[derive(Clone, Copy)]
pub struct Wide<'a, S: Isa> {
    active: mask32x16<S>,
    memory: &'a Buffers<'a>,
}

/// What the walks need of lanes beyond [`Lanes`]: to move values between lanes, and to cull roughly.
pub trait Vector: Lanes {
    /// The relative error of [`rough_recip`](Self::rough_recip).
    const RECIP_ERROR: f32;

    fn floats(values: &[f32; WIDTH]) -> Float<Self>;
    fn uints(values: &[u32; WIDTH]) -> Uint<Self>;
    /// Four runs of four values, one after the other.
    fn float_runs(runs: [&[f32; 4]; 4]) -> Float<Self>;
    fn float_row(values: Float<Self>) -> Row<f32>;
    fn uint_row(values: Uint<Self>) -> Row<u32>;
    /// Lane k is true if bit k is set.
    fn mask(bits: u32) -> Mask<Self>;
    fn bits(mask: Mask<Self>) -> u32;
    /// The bits of the running lanes.
    fn active(self) -> u32;
    /// The same memory, with every lane running.
    fn all(self) -> Self;
    fn rough_recip(value: Float<Self>) -> Float<Self>;
    fn ceil(value: Float<Self>) -> Float<Self>;
    /// [`Leaf::load`], inline and without a branch, for lanes that seldom agree.
    fn gather_leaves(self, at: Uint<Self>) -> Leaf<Self>;
    /// Asks for the library's record at an address.
    fn prefetch_record(self, at: u32);
    /// The least of all lanes.
    fn least(values: Float<Self>) -> f32;
    /// The values in the lanes of a mask, moved to the front.
    fn compress(values: Uint<Self>, mask: Mask<Self>) -> Uint<Self>;
}

/// The index of each set bit, lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then_some(bits.trailing_zeros() as usize % WIDTH);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// The first lane's value.
#[lanes]
pub fn first<L: Vector>(values: Uint<L>) -> u32 {
    L::uint_row(values).0[0]
}

/// One lane's state, in every lane.
#[lanes]
pub fn broadcast<L: Vector, T: State<L>>(state: T, lane: usize) -> T {
    state.zip(state, &OneLane(lane % WIDTH))
}

struct OneLane(usize);

#[lanes]
impl<L: Vector> Zip<L> for OneLane {
    fn float(&self, values: Float<L>, _: Float<L>) -> Float<L> {
        L::float_row(values).0[self.0].into()
    }

    fn uint(&self, values: Uint<L>, _: Uint<L>) -> Uint<L> {
        L::uint_row(values).0[self.0].into()
    }

    fn mask(&self, mask: Mask<L>, _: Mask<L>) -> Mask<L> {
        (L::bits(mask) >> self.0 & 1 != 0).into()
    }
}

/// Asks for some cache lines, which need not exist.
#[inline(always)]
pub fn prefetch<const LINES: usize>(start: *const u8) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..LINES {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch has no effect that a program can observe.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(line * 64).cast()) };
    }
    let _ = start;
}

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

#[lanes]
impl<'a, S: Isa> Wide<'a, S> {
    /// Runs lane code, given the proof that this CPU can.
    pub fn enter<T>(proof: S, memory: &'a Buffers<'a>, body: impl FnOnce(Self) -> T) -> T {
        proof.vectorize(|| body(Self { active: mask32x16::splat(proof, true), memory }))
    }

    /// Each lane's index, with the first running lane's in place of idle lanes' garbage; and whether all are equal.
    fn settle(self, indices: Uint<Self>) -> (u32x16<S>, bool) {
        let first = indices.0[self.active().trailing_zeros() as usize % WIDTH];
        let settled = self.active.select(indices.0, Self::u32(first));
        (settled, settled.simd_eq(first).all_true())
    }

    /// The `N` words from `index` on, which lie in a buffer that no kernel is writing.
    fn read<const N: usize>(words: &[AtomicU32], index: usize) -> [u32; N] {
        let run = &words[index..index + N];
        // SAFETY: the run is checked, and nothing writes it meanwhile. Atomic loads would not be vectorised.
        unsafe { run.as_ptr().cast::<[u32; N]>().read() }
    }

    fn gather_quads<const N: usize>(words: &[AtomicU32], at: u32x16<S>) -> [[Uint<Self>; 4]; N] {
        assert!((at.reduce_max() as usize + N) * 4 <= words.len(), "a record lies outside its buffer");
        let mut quads = [[Uint::from(0); 4]; N];
        for (k, quad) in quads.iter_mut().enumerate() {
            let load = |lane: usize| {
                // SAFETY: every lane's record was just checked, and nothing writes the buffer meanwhile.
                let quad = unsafe { words.as_ptr().cast::<[u32; 4]>().add(at[lane] as usize + k).read() };
                u32x4::load_array(S::TOKEN, quad)
            };
            let four = |lane: usize| {
                load(lane).combine(load(lane + 1)).combine(load(lane + 2).combine(load(lane + 3)))
            };
            let ((low_even, low_odd), (high_even, high_odd)) =
                (four(0).deinterleave(four(4)), four(8).deinterleave(four(12)));
            let ((x, z), (y, w)) = (low_even.deinterleave(high_even), low_odd.deinterleave(high_odd));
            *quad = [Uint(x), Uint(y), Uint(z), Uint(w)];
        }
        quads
    }
}

#[lanes]
impl<S: Isa> Lanes for Wide<'_, S> {
    fn parameter(self, index: usize) -> Uint<Self> {
        self.memory.parameter(index).into()
    }

    fn load(self, buffer: Buffer, word: Uint<Self>) -> Uint<Self> {
        let (words, (indices, uniform)) = (self.memory.words(buffer), self.settle(word));
        if uniform {
            return Self::read::<1>(words, indices[0] as usize)[0].into();
        }
        assert!((indices.reduce_max() as usize) < words.len(), "a word lies outside its buffer");
        // SAFETY: every index was just checked, and nothing writes the buffer meanwhile.
        Uint(u32x16::from_fn(S::TOKEN, |lane| unsafe {
            words.as_ptr().cast::<u32>().add(indices[lane] as usize).read()
        }))
    }

    fn load_quads<const N: usize>(self, buffer: Buffer, at: Uint<Self>) -> [[Uint<Self>; 4]; N] {
        self.outlined(|l| {
            let (words, (at, uniform)) = (l.memory.words(buffer), l.settle(at));
            if !uniform {
                return Self::gather_quads(words, at);
            }
            let mut quads = [[Uint::from(0); 4]; N];
            for (k, quad) in quads.iter_mut().enumerate() {
                *quad = each(Self::read::<4>(words, (at[0] as usize + k) * 4), |word| word.into());
            }
            quads
        })
    }

    fn store_words(self, buffer: Buffer, word: Uint<Self>, values: &[Uint<Self>]) {
        let (words, at) = (self.memory.words(buffer), word.0);
        let steps = (at.rotate_elements_left::<1>() - at).simd_eq(1).to_bitmask();
        if let ([value], 0xFFFF, 0x7777) = (values, self.active(), steps & 0x7777) {
            // Rows of a block of pixels.
            for lane in [0, 4, 8, 12] {
                let run = &words[at[lane] as usize..][..4];
                // SAFETY: the run is checked, atomics may be written through, and no other lane has these words.
                unsafe {
                    run.as_ptr()
                        .cast::<u32>()
                        .cast_mut()
                        .copy_from_nonoverlapping(value.0.as_slice()[lane..].as_ptr(), 4)
                };
            }
            return;
        }
        for lane in set_bits(self.active()) {
            for (word, value) in words[at[lane] as usize..][..values.len()].iter().zip(values) {
                word.store(value.0[lane], Relaxed);
            }
        }
    }

    fn when<T: State<Self>>(self, condition: Mask<Self>, otherwise: T, then: impl FnOnce(Self) -> T) -> T {
        let active = self.active & condition.0;
        if active.any_true() {
            Mask(active).select(then(Self { active, ..self }), otherwise)
        } else {
            otherwise
        }
    }

    fn repeat<T: State<Self>>(
        mut self,
        mut state: T,
        proceed: impl Fn(T) -> Mask<Self>,
        mut step: impl FnMut(Self, T) -> T,
    ) -> T {
        loop {
            self.active &= proceed(state).0;
            if !self.active.any_true() {
                return state;
            }
            state = Mask(self.active).select(step(self, state), state);
        }
    }

    fn outlined<T>(self, body: impl FnOnce(Self) -> T) -> T {
        #[inline(never)]
        fn call<S: Isa, T>(body: impl FnOnce() -> T) -> T {
            S::TOKEN.vectorize(body)
        }
        call::<S, T>(move || body(self))
    }
}

#[lanes]
impl<S: Isa> Vector for Wide<'_, S> {
    const RECIP_ERROR: f32 = S::RECIP_ERROR + 4.0 * f32::EPSILON;

    fn floats(values: &[f32; WIDTH]) -> Float<Self> {
        Float(f32x16::load_array_ref(S::TOKEN, values))
    }

    fn uints(values: &[u32; WIDTH]) -> Uint<Self> {
        Uint(u32x16::load_array_ref(S::TOKEN, values))
    }

    fn float_runs([a, b, c, d]: [&[f32; 4]; 4]) -> Float<Self> {
        let load = |run| f32x4::load_array_ref(S::TOKEN, run);
        Float(load(a).combine(load(b)).combine(load(c).combine(load(d))))
    }

    fn float_row(values: Float<Self>) -> Row<f32> {
        Row(*values.0)
    }

    fn uint_row(values: Uint<Self>) -> Row<u32> {
        Row(*values.0)
    }

    fn mask(bits: u32) -> Mask<Self> {
        Mask(mask32x16::from_bitmask(S::TOKEN, bits.into()))
    }

    fn bits(mask: Mask<Self>) -> u32 {
        mask.0.to_bitmask() as u32
    }

    fn active(self) -> u32 {
        self.active.to_bitmask() as u32
    }

    fn all(self) -> Self {
        Self { active: Self::bool(true), ..self }
    }

    fn rough_recip(value: Float<Self>) -> Float<Self> {
        Float(if S::RECIP_ERROR > 0.0 { value.0.approximate_recip() } else { Self::f32(1.0) / value.0 })
    }

    fn ceil(value: Float<Self>) -> Float<Self> {
        Float(value.0.ceil())
    }

    fn gather_leaves(self, at: Uint<Self>) -> Leaf<Self> {
        let at = self.active.select(at.0, Self::u32(0));
        Leaf::from_words(Self::gather_quads::<3>(self.memory.words(Buffer::Library), at).as_flattened())
    }

    fn prefetch_record(self, at: u32) {
        let record = self.memory.words(Buffer::Library).as_ptr().wrapping_add(at as usize * 4);
        prefetch::<1>(record.cast());
        prefetch::<1>(record.wrapping_add(Leaf::<Self>::WORDS - 1).cast());
    }

    fn least(values: Float<Self>) -> f32 {
        values.0.reduce_min()
    }

    fn compress(values: Uint<Self>, mask: Mask<Self>) -> Uint<Self> {
        Uint(values.0.compress(mask.0))
    }
}
