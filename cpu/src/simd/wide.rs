//! Memory and control flow on vectors of lanes.

use super::{Isa, LANE_INDICES, WIDTH, Width, set_bits};
use bitray_core::lanes::{
    Atomic, Lanes, Mask, Memory, Primitives, State, Stride, TableRow, Uint, each, lanes,
};
use bitray_core::layout::{Buffer, Quad};
use bitray_engine::host::Buffers;
use fearless_simd::prelude::*;
use fearless_simd::u32x4;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::slice_from_raw_parts_mut;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The vectors that go through the first half of a loop before any goes through the second.
const VECTORS_IN_A_PASS: usize = 8;

/// The lanes that are running, and the memory that they reach.
#[derive(Clone, Copy)]
pub struct Wide<'a, W: Width> {
    pub(super) active: W::Bool,
    pub(super) memory: &'a Buffers<'a>,
}

#[lanes]
impl<'a, W: Width> Wide<'a, W> {
    /// Runs lane code, given the proof that this CPU can.
    pub fn enter<T>(proof: W::Isa, memory: &'a Buffers<'a>, body: impl FnOnce(Self) -> T) -> T {
        proof.vectorize(|| body(Self { active: W::Bool::splat(proof, true), memory }))
    }

    /// Runs `body` on each index of a range, a vector at a time.
    pub fn for_each_vector(self, indices: Range<u32>, body: impl Fn(Self, Uint<Self>)) {
        for start in indices.clone().step_by(W::LEN) {
            let index = Uint(Self::iota()) + start;
            self.when(index.lt(indices.end), (), |l| body(l, index));
        }
    }

    fn iota() -> W {
        W::from_slice(W::Isa::TOKEN, &LANE_INDICES.0[..W::LEN])
    }

    /// The first word of a vector's worth of rows, in which each running lane has the row of its `offsets`; and the
    /// distance from each of `count` columns to the next.
    fn columns(self, row: TableRow<Self>, offsets: W, count: usize) -> (*mut u32, usize) {
        let (start, is_consecutive) = self.settle(row.table * 4 + row.index - Uint(offsets));
        let (words, start, stride) =
            (self.memory.words(Buffer::Paths), start[0] as usize, row.rows.0[0] as usize);
        assert!(
            is_consecutive && start + (count - 1) * stride + W::LEN <= words.len(),
            "a wave's rows are astray"
        );
        (words.as_ptr().cast::<u32>().cast_mut().wrapping_add(start), stride)
    }

    pub(super) fn active_bits(self) -> u32 {
        Self::operation(move || self.active.to_bitmask() as u32)
    }

    /// The running lanes in which a condition holds, and whether there are any.
    fn narrowed(self, condition: Mask<Self>) -> (Self, bool) {
        let active = (Mask(self.active) & condition).0;
        (Self { active, ..self }, Self::operation(move || active.any_true()))
    }

    /// Each lane's index, with the first running lane's in place of idle lanes' garbage; and whether all are equal.
    fn settle(self, indices: Uint<Self>) -> (W, bool) {
        Self::operation(move || {
            let first = indices.0[self.active_bits().trailing_zeros() as usize % W::LEN];
            let settled = self.active.select(indices.0, Self::u32(first));
            (settled, settled.simd_eq(first).all_true())
        })
    }

    /// The `N` words from `index` on, which no other thread is writing.
    fn read<const N: usize>(words: &[AtomicU32], index: usize) -> [u32; N] {
        let run = &words[index..index + N];
        // SAFETY: the run is checked, and nothing writes it meanwhile. Atomic loads would not be vectorised.
        unsafe { run.as_ptr().cast::<[u32; N]>().read() }
    }

    /// Panics unless a run of `length` items from each lane's index on lies within `all` items.
    fn check(indices: W, length: usize, all: usize) {
        let end = u32::try_from((all + 1).saturating_sub(length)).unwrap_or(u32::MAX);
        assert!(indices.simd_lt(end).all_true(), "a record lies outside its buffer");
    }

    fn gather_words(words: &[AtomicU32], indices: W) -> Uint<Self> {
        Self::check(indices, 1, words.len());
        // SAFETY: every index was just checked, and nothing writes those words meanwhile.
        Uint(W::from_fn(W::Isa::TOKEN, |lane| unsafe {
            words.as_ptr().cast::<u32>().add(indices[lane] as usize).read()
        }))
    }

    /// A buffer's quads. Lanes may write through it, as its words are atomics.
    pub(super) fn quads(self, buffer: Buffer) -> *mut [Quad] {
        let words = self.memory.words(buffer);
        slice_from_raw_parts_mut(words.as_ptr().cast_mut().cast(), words.len() / 4)
    }

    /// [`gather_quads`](Self::gather_quads) in a function of its own, whose arguments are all in registers.
    #[inline(never)]
    unsafe fn gather_outlined<const N: usize>(
        memory: *const [Quad],
        at: &W,
        quads: *mut [[Uint<Self>; 4]; N],
    ) {
        // SAFETY: the caller's promise passes on.
        W::Isa::TOKEN.vectorize(move || unsafe { Self::gather_quads(memory, *at, quads) });
    }

    /// Loads each lane's quads, and transposes them into a vector for each word.
    ///
    /// # Safety
    /// `memory` must be readable, with nothing writing the lanes' records meanwhile, and `quads` writable.
    pub(super) unsafe fn gather_quads(memory: *const [Quad], at: W, quads: *mut [[Uint<Self>; 4]]) {
        Self::check(at, quads.len(), memory.len());
        for k in 0..quads.len() {
            let [a, b, c, d] = each([0, 1, 2, 3], |quarter| {
                W::join(|nth| {
                    let at = at[quarter * W::LEN / 4 + nth] as usize + k;
                    // SAFETY: every lane's record was just checked, and nothing writes it meanwhile.
                    u32x4::load_array(W::Isa::TOKEN, unsafe { memory.cast::<Quad>().add(at).read() })
                })
            });
            let ((low_even, low_odd), (high_even, high_odd)) = (a.deinterleave(b), c.deinterleave(d));
            let ((x, z), (y, w)) = (low_even.deinterleave(high_even), low_odd.deinterleave(high_odd));
            // SAFETY: `k` is within it.
            unsafe { quads.cast::<[Uint<Self>; 4]>().add(k).write([Uint(x), Uint(y), Uint(z), Uint(w)]) };
        }
    }

    /// The other way. Lane `last` wins over any that share its address.
    ///
    /// # Safety
    /// `memory` must be writable, with nothing else using the lanes' records meanwhile.
    pub(super) unsafe fn scatter_quads(memory: *mut [Quad], at: W, quads: &[[Uint<Self>; 4]], last: usize) {
        Self::check(at, quads.len(), memory.len());
        for (k, &[x, y, z, w]) in quads.iter().enumerate() {
            let ((low_even, high_even), (low_odd, high_odd)) = (x.0.interleave(z.0), y.0.interleave(w.0));
            let ((a, b), (c, d)) = (low_even.interleave(low_odd), high_even.interleave(high_odd));
            let rows = [a, b, c, d];
            for lane in (0..W::LEN).chain([last % W::LEN]) {
                // SAFETY: the rows hold a quad for each lane, and every lane's record was just checked.
                unsafe {
                    let quad = rows.as_ptr().cast::<[u32; 4]>().add(lane).read();
                    memory.cast::<Quad>().add(at[lane] as usize + k).write(quad);
                }
            }
        }
    }
}

#[lanes]
impl<W: Width> Lanes for Wide<'_, W> {
    fn parameter(self, index: usize) -> Uint<Self> {
        self.memory.parameter(index).into()
    }

    fn load(self, buffer: Buffer, word: Uint<Self>) -> Uint<Self> {
        let (words, (indices, uniform)) = (self.memory.words(buffer), self.settle(word));
        if uniform {
            return Self::read::<1>(words, indices[0] as usize)[0].into();
        }
        Self::operation(move || Self::gather_words(words, indices))
    }

    fn load_texel(self, image: Uint<Self>, offset: Uint<Self>) -> Uint<Self> {
        let words = self.memory.words(Buffer::Textures);
        if u32::try_from(words.len()).is_ok() {
            return self.load(Buffer::Textures, image * 4 + offset);
        }
        self.outlined(|_| {
            let mut texels = [0; WIDTH];
            for lane in set_bits(self.active_bits()) {
                texels[lane] = words[image.0[lane] as usize * 4 + offset.0[lane] as usize].load(Relaxed);
            }
            Uint(W::from_slice(W::Isa::TOKEN, &texels[..W::LEN]))
        })
    }

    fn load_quads<const N: usize>(self, buffer: Buffer, at: Uint<Self>) -> [[Uint<Self>; 4]; N] {
        let (words, (at, uniform)) = (self.memory.words(buffer), self.settle(at));
        let mut quads = [[Uint::from(0); 4]; N];
        // The lanes of a wave each have their own records.
        if !uniform || buffer == Buffer::Paths {
            let mut gathered = MaybeUninit::<[[Uint<Self>; 4]; N]>::uninit();
            // SAFETY: no kernel writes a record while another lane reads it, and the gather fills the array.
            let gathered = unsafe {
                let (memory, target) = (self.quads(buffer), gathered.as_mut_ptr());
                Self::gather_outlined::<N>(memory, &at, target);
                gathered.assume_init_ref()
            };
            // Copied word by word, the result can stay in registers, whichever way it came.
            for (quad, gathered) in quads.iter_mut().zip(gathered) {
                *quad = each(*gathered, |word| word);
            }
            return quads;
        }
        // Inline, so that the words which nobody uses cost nothing.
        let record = &words[at[0] as usize * 4..][..N * 4];
        for (k, quad) in quads.iter_mut().enumerate() {
            *quad = each(Self::read::<4>(record, k * 4), |word| word.into());
        }
        quads
    }

    fn store_words(self, buffer: Buffer, word: Uint<Self>, values: &[Uint<Self>]) {
        Self::operation(move || {
            let (words, at) = (self.memory.words(buffer), word.0);
            let steps = (at.rotate_elements_left::<1>() - at).simd_eq(1).to_bitmask();
            if let ([value], 0xFFFF, 0x7777) = (values, self.active_bits(), steps & 0x7777) {
                // Rows of a block of pixels.
                for lane in (0..W::LEN).step_by(4) {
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
            for lane in set_bits(self.active_bits()) {
                for (word, value) in words[at[lane % W::LEN] as usize..][..values.len()].iter().zip(values) {
                    word.store(value.0[lane % W::LEN], Relaxed);
                }
            }
        })
    }

    fn store_quads(self, buffer: Buffer, at: Uint<Self>, quads: &[[Uint<Self>; 4]]) {
        // Idle lanes take the first running lane's address, and that lane writes last, so that none branches.
        // SAFETY: no kernel lets two indices use one record.
        self.outlined(|l| unsafe {
            Self::scatter_quads(
                l.quads(buffer),
                l.settle(at).0,
                quads,
                l.active_bits().trailing_zeros() as usize,
            )
        });
    }

    /// A column is one word wide, so it is a plain vector. Each running lane takes the row after its neighbour's.
    fn load_row<const N: usize>(self, row: TableRow<Self>) -> [[Uint<Self>; 4]; N] {
        let (start, stride) = self.columns(row, Self::iota(), 4 * N);
        let mut quads = [[Uint::from(0); 4]; N];
        for (column, word) in quads.as_flattened_mut().iter_mut().enumerate() {
            // SAFETY: `columns` has checked the run, and a wave's records belong to one thread.
            *word = Uint(W::from_slice(W::Isa::TOKEN, unsafe {
                from_raw_parts(start.add(column * stride), W::LEN)
            }));
        }
        quads
    }

    /// The running lanes take consecutive rows, as those of one push to a queue do.
    fn store_row(self, row: TableRow<Self>, quads: &[[Uint<Self>; 4]], words: usize) {
        let (start, stride) = self.columns(row, Self::iota().expand(self.active), words);
        let is_written = Self::iota().simd_lt(self.active_bits().count_ones());
        for (column, word) in quads.as_flattened()[..words].iter().enumerate() {
            // SAFETY: likewise, and atomics may be written through.
            let run = unsafe { from_raw_parts_mut(start.add(column * stride), W::LEN) };
            Self::operation(move || {
                is_written
                    .select(word.0.compacted(self.active), W::from_slice(W::Isa::TOKEN, run))
                    .store_slice(run)
            });
        }
    }

    fn atomic(self, operation: Atomic, buffer: Buffer, word: Uint<Self>, value: Uint<Self>) -> Uint<Self> {
        Self::operation(move || {
            let ((words, uniform), active) = (self.settle(word), self.active_bits());
            if uniform && operation == Atomic::Add && value.0.simd_eq(1).all_true() {
                // A queue's tickets: one update serves every lane.
                let first = self.memory.atomic(operation, buffer, words[0] as usize, active.count_ones());
                return Uint(Self::iota().expand(self.active)) + first;
            }
            let mut old = [0; WIDTH];
            for lane in set_bits(active) {
                old[lane] = self.memory.atomic(operation, buffer, words[lane] as usize, value.0[lane]);
            }
            Uint(W::from_slice(W::Isa::TOKEN, &old[..W::LEN]))
        })
    }

    fn vote(self, condition: Mask<Self>) -> Uint<Self> {
        (self.active & condition.0).to_bitmask().count_ones().into()
    }

    fn when<T: State<Self>>(self, condition: Mask<Self>, otherwise: T, then: impl FnOnce(Self) -> T) -> T {
        let (l, any) = self.narrowed(condition);
        if any { Mask(l.active).select(then(l), otherwise) } else { otherwise }
    }

    fn repeat<T: State<Self>>(
        mut self,
        mut state: T,
        proceed: impl Fn(T) -> Mask<Self>,
        mut step: impl FnMut(Self, T) -> T,
    ) -> T {
        loop {
            let any;
            (self, any) = self.narrowed(proceed(state));
            if !any {
                return state;
            }
            state = Mask(self.active).select(step(self, state), state);
        }
    }

    fn for_each_in_two_passes<T: Copy>(
        self,
        Stride { mut start, end, step }: Stride<Self>,
        first: impl Fn(Self, Uint<Self>) -> T,
        second: impl Fn(Self, &T),
    ) {
        let mut halves = [const { MaybeUninit::<(Self, T)>::uninit() }; VECTORS_IN_A_PASS];
        loop {
            let mut count = 0;
            while count < VECTORS_IN_A_PASS
                && let (l, true) = self.narrowed(start.lt(end))
            {
                l.outlined(|l| _ = halves[count].write((l, first(l, start))));
                (count, start) = (count + 1, start + step);
            }
            for half in &halves[..count] {
                // SAFETY: the first pass has written so many.
                let (l, value) = unsafe { half.assume_init_ref() };
                l.outlined(|l| second(l, value));
            }
            if count < VECTORS_IN_A_PASS {
                return;
            }
        }
    }

    fn outlined<T>(self, body: impl FnOnce(Self) -> T) -> T {
        #[inline(never)]
        fn call<S: Isa, T>(body: impl FnOnce() -> T) -> T {
            S::TOKEN.vectorize(body)
        }
        call::<W::Isa, T>(move || body(self))
    }
}
