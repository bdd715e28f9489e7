//! The part of a batch that a launch prepares.

use crate::lanes::{Host, Lanes, State, Uint, lanes};
use crate::parameters::Arguments;
use core::ops::Range;

/// A run of cameras or of overlays. A frame takes them all, and a query only those that it asks about.
#[derive(Clone, Copy, State)]
pub struct Span<L: Lanes> {
    /// The index of the first.
    pub first: Uint<L>,
    /// Their number, which is not 0.
    pub count: Uint<L>,
}

impl<L: Lanes> Arguments<L> for Span<L> {}

impl Span<Host> {
    /// That of a range.
    pub fn of(range: Range<u32>) -> Self {
        Self { first: Uint(range.start), count: Uint(range.end - range.start) }
    }
}

#[lanes]
impl<L: Lanes> Span<L> {
    /// The time sample and the camera or overlay of an index.
    pub fn locate(&self, index: Uint<L>) -> [Uint<L>; 2] {
        let (time_sample, nth) = index.div_rem(self.count);
        [time_sample, self.first + nth]
    }

    /// The same where each has so many indices, and which of its own this is.
    pub fn locate_among(&self, index: Uint<L>, each: Uint<L>) -> [Uint<L>; 3] {
        let (outer, own) = index.div_rem(each);
        let [time_sample, member] = self.locate(outer);
        [time_sample, member, own]
    }
}
