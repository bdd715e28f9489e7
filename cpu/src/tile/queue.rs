//! Triangles that wait for the rough test, so that it runs on full vectors.

use crate::simd::WIDTH;
use bitray_core::hit::Triangle;
use bitray_core::lanes::{Host, Lanes, State, Uint};

/// A triangle in each lane that may cover a pixel.
#[derive(Clone, Copy, State)]
pub struct Covering<L: Lanes> {
    /// Its corners, relative to the eye.
    pub corners: Triangle<L>,
    /// The packed rectangle of pixels that it may cover.
    pub rect: Uint<L>,
    /// The address of its leaf record, with the [`MASKED`] bit.
    pub record: Uint<L>,
    /// Its instance, if that is not flattened.
    pub owner: Uint<L>,
}

/// The bit of [`Covering::record`] that marks an alpha mask.
pub const MASKED: u32 = 1 << 31;

/// The number of vectors of triangles that go through each step of the rough test together. Batching overlaps their
/// latencies, and mispredicts fewer loop exits.
pub const BATCH: usize = 4;

pub type Queue = crate::simd::queue::Queue<{ Covering::<Host>::WORDS }, { BATCH * WIDTH }>;
