//! Memory and control flow on sixteen lanes.

use super::{Isa, Row, Vector, WIDTH, prefetch, set_bits};
use bitray_core::bvh::Leaf;
use bitray_core::lanes::{Atomic, Float, Lanes, Mask, Memory, Primitives, State, Uint, each, lanes};
use bitray_core::layout::Buffer;
use bitray_engine::host::Buffers;
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16, mask32x16, u32x4, u32x16};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The lanes that are running, and the memory that they reach.
#[derive(Clone, Copy)]
pub struct Wide<'a, S: Isa> {
    active: mask32x16<S>,
    memory: &'a Buffers<'a>,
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

    fn load_texel(self, image: Uint<Self>, offset: Uint<Self>) -> Uint<Self> {
        let words = self.memory.words(Buffer::Textures);
        if u32::try_from(words.len()).is_ok() {
            return self.load(Buffer::Textures, image * 4 + offset);
        }
        self.outlined(|_| {
            let mut texels = [0; WIDTH];
            for lane in set_bits(self.active()) {
                texels[lane] = words[image.0[lane] as usize * 4 + offset.0[lane] as usize].load(Relaxed);
            }
            Self::uints(&texels)
        })
    }

    fn load_quads<const N: usize>(self, buffer: Buffer, at: Uint<Self>) -> [[Uint<Self>; 4]; N] {
        let (words, (at, uniform)) = (self.memory.words(buffer), self.settle(at));
        if !uniform {
            return self.outlined(|_| Self::gather_quads(words, at));
        }
        // Inline, so that the words which nobody uses cost nothing.
        let record = &words[at[0] as usize * 4..][..N * 4];
        let mut quads = [[Uint::from(0); 4]; N];
        for (k, quad) in quads.iter_mut().enumerate() {
            *quad = each(Self::read::<4>(record, k * 4), |word| word.into());
        }
        quads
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

    fn atomic(self, operation: Atomic, buffer: Buffer, word: Uint<Self>, value: Uint<Self>) -> Uint<Self> {
        let mut old = [0; WIDTH];
        for lane in set_bits(self.active()) {
            old[lane] = self.memory.atomic(operation, buffer, word.0[lane] as usize, value.0[lane]);
        }
        Self::uints(&old)
    }

    fn vote(self, condition: Mask<Self>) -> Uint<Self> {
        (self.active() & Self::bits(condition)).count_ones().into()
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
    const SUITS_TRANSPORT: bool = S::SUITS_TRANSPORT;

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

    fn least_uint(values: Uint<Self>) -> u32 {
        values.0.reduce_min()
    }

    fn compress(values: Uint<Self>, mask: Mask<Self>, target: &mut [u32]) {
        let target = &mut target[..WIDTH];
        if size_of::<S::u32s>() != size_of::<[u32; WIDTH / 2]>() {
            return target.copy_from_slice(&*values.0.compress(mask.0));
        }
        // Joining the halves in registers takes branches, and memory does it for nothing.
        let ((low, high), (low_mask, high_mask)) = (values.0.split(), S::TOKEN.split_mask32x16(mask.0));
        target[..WIDTH / 2].copy_from_slice(&*low.compress(low_mask));
        let taken = (low_mask.to_bitmask() as u8).count_ones() as usize;
        target[taken..][..WIDTH / 2].copy_from_slice(&*high.compress(high_mask));
    }
}
