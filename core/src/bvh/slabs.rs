//! The test of a ray against a box. It only culls, so it may round as the device prefers.

use super::{Bounds, MARGIN};
use crate::lanes::{Float, Lanes, Mask, Vec3, lanes};
use crate::trace::Query;

/// A ray, prepared for boxes.
#[derive(Clone, Copy)]
pub struct Slabs<L: Lanes> {
    inverse: Vec3<L>,
    /// The origin's share of each slab's entry and exit, with its margin.
    entry_shift: Vec3<L>,
    exit_shift: Vec3<L>,
    start: Float<L>,
}

#[lanes]
impl<L: Lanes> Slabs<L> {
    /// The ray of a query, from its start on.
    pub fn new(query: &Query<L>) -> Self {
        let (origin, inverse) = (query.ray.origin, query.ray.inverse);
        let (shift, slack) = (-origin * inverse, inverse.abs() * (origin.reach() * MARGIN));
        Self { inverse, entry_shift: shift - slack, exit_shift: shift + slack, start: query.start.t }
    }

    /// Whether a box may hold a hit with a t of `end` at most, and a t that no hit in it is below.
    pub fn reach(&self, Bounds { center, half }: Bounds<L>, end: Float<L>) -> (Mask<L>, Float<L>) {
        let entries = half.loose_fma(-self.inverse.abs(), center.loose_fma(self.inverse, self.entry_shift));
        let exits = half.loose_fma(self.inverse.abs(), center.loose_fma(self.inverse, self.exit_shift));
        // Positive floats order as their bits do, and some GPUs compare three integers at once.
        let (mut entry, mut exit) = (self.start.to_bits(), end.to_bits());
        for (axis_entry, axis_exit) in [(entries.x, exits.x), (entries.y, exits.y), (entries.z, exits.z)] {
            entry = entry.signed_max(axis_entry.to_bits());
            exit = exit.signed_min(axis_exit.to_bits());
        }
        let (entry, exit) = (Float::from_bits(entry), Float::from_bits(exit));
        (entry.le(exit), entry)
    }
}
