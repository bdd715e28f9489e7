//! Lanes in the CPU's vector registers: sixteen for the walks, and one register's worth for stages that only shade.

mod isa;
mod primitives;
pub mod queue;
mod sixteen;
mod wide;
mod width;

pub use isa::Isa;
pub use wide::Wide;
pub use width::Width;

use bitray_core::bvh::Leaf;
use bitray_core::lanes::{Float, Lanes, Mask, State, Uint, Zip, each, lanes};
use bitray_core::layout::Quad;

/// The number of lanes that walk together, and the most of any kind.
pub const WIDTH: usize = 16;

/// The bits of every lane.
pub const ALL_LANES: u32 = (1 << WIDTH) - 1;

/// One value for each lane, in memory.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Row<T>(pub [T; WIDTH]);

// SAFETY: sixteen words fill its 64 bytes, and any bits are valid.
unsafe impl bytemuck::Zeroable for Row<u32> {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Row<u32> {}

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

/// What the walks need of lanes beyond [`Lanes`]: to move values between lanes, and to cull roughly.
pub trait Vector: Lanes {
    /// The relative error of [`rough_recip`](Self::rough_recip).
    const RECIP_ERROR: f32;

    fn floats(values: &[f32; WIDTH]) -> Float<Self>;
    fn uints(values: &[u32; WIDTH]) -> Uint<Self>;
    #[inline(always)]
    fn lane_indices() -> Uint<Self> {
        Self::uints(&LANE_INDICES.0)
    }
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
    /// The same memory, with the lanes of a mask running. It must hold in some.
    fn only(self, lanes: Mask<Self>) -> Self;
    fn rough_recip(value: Float<Self>) -> Float<Self>;
    fn ceil(value: Float<Self>) -> Float<Self>;
    /// [`Leaf::load`], inline and without a branch, for lanes that seldom agree.
    fn gather_leaves(self, at: Uint<Self>) -> Leaf<Self>;
    /// The record at each lane's index.
    fn gather<T: State<Self>, const N: usize>(records: &[[Quad; N]], indices: Uint<Self>) -> T;
    /// Writes the record at each lane's index.
    fn scatter<T: State<Self>, const N: usize>(records: &mut [[Quad; N]], indices: Uint<Self>, values: T);
    /// Asks for the library's record at an address.
    fn prefetch_record(self, at: u32);
    /// The least of all lanes.
    fn least(values: Float<Self>) -> f32;
    fn least_uint(values: Uint<Self>) -> u32;
    /// Writes the values in the lanes of a mask to the start of `target`, and anything to the rest of a vector's worth.
    fn compress(values: Uint<Self>, mask: Mask<Self>, target: &mut [u32]);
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
