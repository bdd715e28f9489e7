//! Collects the lanes of sparse vectors into full ones.

use super::{Vector, WIDTH};
use bitray_core::lanes::{State, Uint, lanes};

/// States of `WORDS` words. It takes more while fewer than `ROOM` wait, which is a multiple of the lanes.
pub struct Queue<const WORDS: usize, const ROOM: usize> {
    words: [[[u32; ROOM]; 2]; WORDS],
    pub length: usize,
}

impl<const WORDS: usize, const ROOM: usize> Default for Queue<WORDS, ROOM> {
    fn default() -> Self {
        Self { words: [[[0; _]; _]; _], length: 0 }
    }
}

#[lanes]
impl<const WORDS: usize, const ROOM: usize> Queue<WORDS, ROOM> {
    /// Adds some lanes.
    pub fn push<L: Vector, T: State<L>>(&mut self, state: &T, lanes: u32) {
        let mut words = [Uint::from(0); WORDS];
        state.to_words(&mut words);
        for (row, &word) in self.words.iter_mut().zip(&words) {
            L::compress(word, L::mask(lanes), &mut row.as_flattened_mut()[self.length % ROOM..]);
        }
        self.length += lanes.count_ones() as usize;
    }

    /// Takes out up to a vector's worth, and gives the bits of the lanes that hold one.
    pub fn pop<L: Vector, T: State<L>>(&mut self) -> (T, u32) {
        let (count, mut words) = (self.length.min(WIDTH), [Uint::from(0); WORDS]);
        self.length -= count;
        for (word, row) in words.iter_mut().zip(&self.words) {
            *word =
                L::uints(row.as_flattened()[self.length % ROOM..].first_chunk().expect("there is padding"));
        }
        (T::from_words(&words), (1 << count) - 1)
    }
}
