//! A queue of work that the indices of one launch fill, and those of a later one take.
//!
//! Its order depends on how a device schedules its threads, so no output may depend on it.

use crate::lanes::{Atomic, Lanes, Stride, TableRow, Uint, lanes};
use crate::layout::Buffer;
use crate::parameters::threads;

/// A table with a row for each item, and two words of [`Buffer::Counters`]. An item is known by its position.
#[derive(Clone, Copy)]
pub struct WorkQueue<L: Lanes> {
    /// The word that holds its length. The next one counts the [claims](Self::claim).
    pub counters: Uint<L>,
    /// The address of its table.
    pub table: Uint<L>,
    /// The number of rows there. Its owner pushes no more items than that.
    pub capacity: Uint<L>,
}

#[lanes]
impl<L: Lanes> WorkQueue<L> {
    /// The number of its counters.
    pub const COUNTERS: u32 = 2;

    /// Says that it holds its first `length` rows, none of them claimed. Nothing else may count on it in this launch.
    pub fn reset(&self, l: L, length: Uint<L>) {
        l.store_words(Buffer::Counters, self.counters, &[length, 0.into()]);
    }

    /// Appends an item, and gives its position. The caller then writes its row.
    pub fn push(&self, l: L) -> Uint<L> {
        l.atomic(Atomic::Add, Buffer::Counters, self.counters, 1.into())
    }

    /// The number of its items.
    pub fn length(&self, l: L) -> Uint<L> {
        l.load(Buffer::Counters, self.counters)
    }

    /// The row of the item at a position.
    pub fn row(&self, position: Uint<L>) -> TableRow<L> {
        TableRow { table: self.table, rows: self.capacity, index: position }
    }

    /// One index's share of the positions. Any number of indices have each position once between them.
    pub fn share(&self, l: L, index: Uint<L>) -> Stride<L> {
        Stride { start: index, end: self.length(l), step: threads(l) }
    }

    /// A position that no other lane has, which may lie beyond the queue's end. Each index of the launch starts with
    /// the position of its own number, so this gives only later ones.
    pub fn claim(&self, l: L) -> Uint<L> {
        threads(l) + l.atomic(Atomic::Add, Buffer::Counters, self.counters + 1, 1.into())
    }
}
