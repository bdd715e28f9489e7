//! Values that can pass through a branch, a loop or a buffer.

use super::{Float, Lanes, Mask, Uint, lanes};

/// A bundle of lane values, seen field by field, so that SIMD lanes can blend it, the recorder can
/// give it variables and buffers can hold it. Derive it.
#[lanes]
pub trait State<L: Lanes>: Copy {
    /// Its size in a buffer.
    const WORDS: usize;

    /// Combines each field with the same field of `other`.
    fn zip(self, other: Self, zip: &impl Zip<L>) -> Self;

    /// Reads it from the start of `words`.
    fn from_words(words: &[Uint<L>]) -> Self;

    /// Writes it to the start of `words`.
    fn to_words(self, words: &mut [Uint<L>]);

    /// The value whose words are all zero.
    fn zero() -> Self {
        Self::from_words(&[Uint::from(0); MAX_WORDS])
    }
}

/// The most words in a record, or in a [`State`] that is made by [`State::zero`].
pub const MAX_WORDS: usize = 64;

/// A way to combine two values of each kind.
#[expect(missing_docs, reason = "one method for each kind of value")]
pub trait Zip<L: Lanes> {
    fn float(&self, a: Float<L>, b: Float<L>) -> Float<L>;
    fn uint(&self, a: Uint<L>, b: Uint<L>) -> Uint<L>;
    fn mask(&self, a: Mask<L>, b: Mask<L>) -> Mask<L>;
}

/// `array.map(f)`, but certain to be inlined.
#[lanes]
pub fn each<T: Copy, U: Copy, const N: usize>(array: [T; N], mut f: impl FnMut(T) -> U) -> [U; N] {
    let mut mapped = [f(array[0]); N];
    for k in 1..N {
        mapped[k] = f(array[k]);
    }
    mapped
}

macro_rules! one_word {
    ($type:ident, $zip:ident, $from_word:expr, $to_word:expr) => {
        #[lanes]
        impl<L: Lanes> State<L> for $type<L> {
            const WORDS: usize = 1;

            fn zip(self, other: Self, zip: &impl Zip<L>) -> Self {
                zip.$zip(self, other)
            }

            fn from_words(words: &[Uint<L>]) -> Self {
                $from_word(words[0])
            }

            fn to_words(self, words: &mut [Uint<L>]) {
                words[0] = $to_word(self);
            }
        }
    };
}

one_word!(Float, float, Float::from_bits, Float::to_bits);
one_word!(Uint, uint, core::convert::identity, core::convert::identity);
one_word!(Mask, mask, Uint::is_nonzero, Mask::to_uint);

#[lanes]
impl<L: Lanes> State<L> for () {
    const WORDS: usize = 0;

    fn zip(self, (): Self, _: &impl Zip<L>) {}

    fn from_words(_: &[Uint<L>]) {}

    fn to_words(self, _: &mut [Uint<L>]) {}
}

#[lanes]
impl<L: Lanes, A: State<L>, B: State<L>> State<L> for (A, B) {
    const WORDS: usize = A::WORDS + B::WORDS;

    fn zip(self, other: Self, zip: &impl Zip<L>) -> Self {
        (self.0.zip(other.0, zip), self.1.zip(other.1, zip))
    }

    fn from_words(words: &[Uint<L>]) -> Self {
        (A::from_words(words), B::from_words(&words[A::WORDS..]))
    }

    fn to_words(self, words: &mut [Uint<L>]) {
        self.0.to_words(words);
        self.1.to_words(&mut words[A::WORDS..]);
    }
}

#[lanes]
impl<L: Lanes, T: State<L>, const N: usize> State<L> for [T; N] {
    const WORDS: usize = N * T::WORDS;

    fn zip(mut self, other: Self, zip: &impl Zip<L>) -> Self {
        for k in 0..N {
            self[k] = self[k].zip(other[k], zip);
        }
        self
    }

    fn from_words(words: &[Uint<L>]) -> Self {
        let mut array = [T::from_words(words); N];
        for k in 1..N {
            array[k] = T::from_words(&words[k * T::WORDS..]);
        }
        array
    }

    fn to_words(self, words: &mut [Uint<L>]) {
        for k in 0..N {
            self[k].to_words(&mut words[k * T::WORDS..]);
        }
    }
}
