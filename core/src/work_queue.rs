//! A queue of work that the indices of one launch fill, and those of a later one take.
//!
//! Its order depends on how a device schedules its threads, so no output may depend on it.

use crate::lanes::{Atomic, Lanes, Mask, Uint, lanes};
use crate::layout::Buffer;
use crate::parameters::threads;

/// A list of words in [`Buffer::Paths`], with its counters in [`Buffer::Counters`].
///
/// Its owner gives it room for everything that can be pushed.
#[derive(Clone, Copy)]
pub struct WorkQueue<L: Lanes> {
    /// The word that holds its length. The next one counts the items that have been claimed.
    pub counters: Uint<L>,
    /// The word of its first item.
    pub items: Uint<L>,
}

#[lanes]
impl<L: Lanes> WorkQueue<L> {
    /// The number of its counters.
    pub const COUNTERS: u32 = 2;

    /// Says that it holds its first `length` items, none of them claimed. Nothing else may use it in this launch.
    pub fn reset(&self, l: L, length: Uint<L>) {
        l.store_words(Buffer::Counters, self.counters, &[length, 0.into()]);
    }

    /// Writes the item at a position.
    pub fn set(&self, l: L, position: Uint<L>, item: Uint<L>) {
        l.store_words(Buffer::Paths, self.items + position, &[item]);
    }

    /// Appends an item.
    pub fn push(&self, l: L, item: Uint<L>) {
        self.set(l, l.atomic(Atomic::Add, Buffer::Counters, self.counters, 1.into()), item);
    }

    /// The number of its items.
    pub fn length(&self, l: L) -> Uint<L> {
        l.load(Buffer::Counters, self.counters)
    }

    /// The item at a position.
    pub fn get(&self, l: L, position: Uint<L>) -> Uint<L> {
        l.load(Buffer::Paths, self.items + position)
    }

    /// Visits one index's share of the items, so that any number of indices visit each item once.
    pub fn for_each(&self, l: L, index: Uint<L>, visit: impl Fn(L, Uint<L>)) {
        let length = self.length(l);
        l.repeat(
            index,
            |position| position.lt(length),
            |l, position| {
                visit(l, self.get(l, position));
                position + threads(l)
            },
        );
    }

    /// Takes an item that no other lane has, if one is left.
    pub fn claim(&self, l: L) -> (Mask<L>, Uint<L>) {
        let position = l.atomic(Atomic::Add, Buffer::Counters, self.counters + 1, 1.into());
        let exists = position.lt(self.length(l));
        (exists, l.when(exists, 0.into(), |l| self.get(l, position)))
    }
}
