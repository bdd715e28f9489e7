//! The rays of a stream that wait for one kind of step.

use super::RAYS;
use crate::simd::{Vector, WIDTH};
use bitray_core::lanes::{Float, Lanes, Mask, State, Uint, lanes};

/// A list has room for every ray, and for a vector that reaches past the last.
const ROOM: usize = RAYS + WIDTH;

/// How far a ray's walk has come.
#[derive(Clone, Copy, State)]
pub struct Cursor<L: Lanes> {
    /// The ray's index in its stream.
    pub ray: Uint<L>,
    /// The index, in the stream's stacks, just above the ray's newest box.
    pub top: Uint<L>,
    /// Boxes that the ray enters beyond this t cannot matter.
    pub limit: Float<L>,
    /// The node or leaf to open, or the address of the first record of the leaf to test.
    pub link: Uint<L>,
    /// The bits of that leaf's triangles that the ray crosses; or the t at which it enters the box to open.
    pub note: Uint<L>,
}

/// [`Cursor`]s, as a structure of arrays.
pub struct List {
    pub length: usize,
    pub rays: [u32; ROOM],
    pub tops: [u32; ROOM],
    pub limits: [u32; ROOM],
    pub links: [u32; ROOM],
    pub notes: [u32; ROOM],
}

impl Default for List {
    fn default() -> Self {
        Self { length: 0, rays: [0; _], tops: [0; _], limits: [0; _], links: [0; _], notes: [0; _] }
    }
}

#[lanes]
impl List {
    /// Empties it, and gives the length that it had. Its cursors can still be read, each before any is pushed over it.
    pub fn drain(&mut self) -> usize {
        std::mem::take(&mut self.length).min(RAYS)
    }

    /// The cursors from `start` on, and the lanes of those that come before `end`.
    pub fn vector<L: Vector>(&self, start: usize, end: usize) -> (Cursor<L>, Mask<L>) {
        let read = |words: &[u32; ROOM]| L::uints(words[start..].first_chunk().expect("there is padding"));
        let cursors = Cursor {
            ray: read(&self.rays),
            top: read(&self.tops),
            limit: Float::from_bits(read(&self.limits)),
            link: read(&self.links),
            note: read(&self.notes),
        };
        (cursors, L::lane_indices().lt((end - start) as u32))
    }

    /// Appends the cursors in some lanes, with the first `FIELDS` of their fields: those that this list's step reads.
    pub fn push<L: Vector, const FIELDS: usize>(&mut self, cursors: Cursor<L>, lanes: Mask<L>) {
        let at = self.length.min(RAYS);
        L::compress(cursors.ray, lanes, &mut self.rays[at..]);
        L::compress(cursors.top, lanes, &mut self.tops[at..]);
        L::compress(cursors.limit.to_bits(), lanes, &mut self.limits[at..]);
        if FIELDS > 3 {
            L::compress(cursors.link, lanes, &mut self.links[at..]);
        }
        if FIELDS > 4 {
            L::compress(cursors.note, lanes, &mut self.notes[at..]);
        }
        self.length += L::bits(lanes).count_ones() as usize;
    }
}
