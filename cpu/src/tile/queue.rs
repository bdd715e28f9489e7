//! Triangles that wait for the rough test, so that it runs on full vectors.

use crate::simd::{Vector, WIDTH};
use bitray_core::hit::Triangle;
use bitray_core::lanes::{Host, Lanes, State, Uint, each, lanes};

/// A triangle in each lane that may cover a pixel.
#[derive(Clone, Copy, State)]
pub struct Covering<L: Lanes> {
    /// Its corners, relative to the eye.
    pub corners: Triangle<L>,
    /// The packed rectangle of pixels that it may cover.
    pub rect: Uint<L>,
    /// The library address of its record, and [`MASKED`].
    pub record: Uint<L>,
    /// Its instance, if that is not flattened.
    pub owner: Uint<L>,
}

/// The bit of [`Covering::record`] that marks an alpha mask.
pub const MASKED: u32 = 1 << 31;

const WORDS: usize = Covering::<Host>::WORDS;

#[derive(Default)]
pub struct Queue {
    words: [[u32; 2 * WIDTH]; WORDS],
    pub length: usize,
}

#[lanes]
impl Queue {
    /// Adds the triangles in some lanes, while fewer than a vector's worth are waiting.
    pub fn push<L: Vector>(&mut self, triangles: Covering<L>, lanes: u32) {
        let mut words = [Uint::from(0); WORDS];
        triangles.to_words(&mut words);
        for (row, word) in self.words.iter_mut().zip(words) {
            row[self.length % WIDTH..][..WIDTH]
                .copy_from_slice(&L::uint_row(L::compress(word, L::mask(lanes))).0);
        }
        self.length += lanes.count_ones() as usize;
    }

    /// Takes out up to a vector's worth, and gives the bits of the lanes that hold one.
    pub fn pop<L: Vector>(&mut self) -> (Covering<L>, u32) {
        let count = self.length.min(WIDTH);
        self.length -= count;
        let start = self.length % WIDTH;
        let words = each(self.words.each_ref(), |row| {
            L::uints(row[start..].first_chunk().expect("a row holds two vectors"))
        });
        (Covering::from_words(&words), (1 << count) - 1)
    }
}
