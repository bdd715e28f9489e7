//! Collects the lanes of sparse vectors into full ones.

use super::{Vector, WIDTH};
use bitray_core::lanes::{State, Uint, lanes};

/// Up to two vectors' worth of a state of `WORDS` words.
pub struct Queue<const WORDS: usize> {
    words: [[u32; 2 * WIDTH]; WORDS],
    pub length: usize,
}

impl<const WORDS: usize> Default for Queue<WORDS> {
    fn default() -> Self {
        Self { words: [[0; _]; _], length: 0 }
    }
}

#[lanes]
impl<const WORDS: usize> Queue<WORDS> {
    /// Adds some lanes, while fewer than a vector's worth are waiting.
    pub fn push<L: Vector, T: State<L>>(&mut self, state: &T, lanes: u32) {
        let mut words = [Uint::from(0); WORDS];
        state.to_words(&mut words);
        for (row, &word) in self.words.iter_mut().zip(&words) {
            row[self.length % WIDTH..][..WIDTH]
                .copy_from_slice(&L::uint_row(L::compress(word, L::mask(lanes))).0);
        }
        self.length += lanes.count_ones() as usize;
    }

    /// Takes out up to a vector's worth, and gives the bits of the lanes that hold one.
    pub fn pop<L: Vector, T: State<L>>(&mut self) -> (T, u32) {
        let (count, mut words) = (self.length.min(WIDTH), [Uint::from(0); WORDS]);
        self.length -= count;
        for (word, row) in words.iter_mut().zip(&self.words) {
            *word = L::uints(row[self.length % WIDTH..].first_chunk().expect("a row holds two vectors"));
        }
        (T::from_words(&words), (1 << count) - 1)
    }
}
