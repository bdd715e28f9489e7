//! Sixteen rays that each walk a flattened tree on their own, nearest box first, and take turns at it.
//!
//! A step has no branch that depends on its ray, and fetches what the next needs while the others have their turns.
//! Triangles that a ray crosses wait until several rays have some, and then get the exact test side by side.

use crate::packet::Packet;
use crate::simd::{LANE_INDICES, Row, Rows, Vector, WIDTH, set_bits};
use crate::tree::{Link, WideTree};
use bitray_core::bvh::{LEAF, Leaf};
use bitray_core::hit::Shear;
use bitray_core::lanes::{Float, Host, Mask, State, Uint, each, lanes};
use bitray_core::trace::Slabs;

/// The length of a [`TraversalState`]. A ray that needs more is left to the packet walk.
const ROOM: usize = 128;

/// The exact test runs once this many rays wait for it.
const QUORUM: u32 = 8;

/// The boxes that one ray has reached and not yet opened. The first vector's worth are never due.
#[derive(Clone)]
pub struct TraversalState {
    entries: [u32; ROOM + WIDTH],
    links: [Link; ROOM + WIDTH],
}

impl Default for TraversalState {
    fn default() -> Self {
        Self { entries: [f32::MAX.to_bits(); _], links: [0; _] }
    }
}

/// Where each ray is. Sets of rays are bits.
struct Interleaved<'a> {
    tree: &'a WideTree,
    traversals: &'a mut [TraversalState; WIDTH],
    lengths: Row<u32>,
    /// What each will open next, and the t at which it enters that.
    links: Row<Link>,
    entries: Row<u32>,
    limits: Row<f32>,
    /// The rays that have something to open, and those for which that is a leaf.
    busy: u32,
    at_leaves: u32,
}

#[lanes]
impl Interleaved<'_> {
    /// Gives each of some rays the nearest of the last boxes on its state. Where that cannot matter, none of them can.
    ///
    /// No address that is written depends on what is read, so that a CPU can overlap the rays.
    fn advance<L: Vector>(&mut self, mut rays: u32) {
        let lanes = L::uints(&LANE_INDICES.0);
        self.busy &= !rays;
        while rays != 0 {
            for ray in set_bits(rays) {
                let (state, start) =
                    (&mut self.traversals[ray], (self.lengths.0[ray] as usize - WIDTH) % ROOM);
                let [entries, links] = each([&state.entries, &state.links], |words| window(words, start));
                let keys = (L::uints(entries) & !15) | lanes;
                let nearest = L::least_uint(keys);
                let link = links[nearest as usize % WIDTH];
                let [entries, links] = each([entries, links], |words| {
                    L::uint_row(keys.eq(nearest).select(Uint::from(words[WIDTH - 1]), L::uints(words)))
                });
                state.entries[start..][..WIDTH].copy_from_slice(&entries.0);
                state.links[start..][..WIDTH].copy_from_slice(&links.0);
                (self.links.0[ray], self.entries.0[ray]) = (link, nearest & !15);
                self.tree.prefetch(link);
            }
            let (lengths, due) = (L::uints(&self.lengths.0), self.is_due::<L>());
            let dropped = due.select(Uint::from(1), WIDTH as u32);
            self.lengths = L::uint_row(L::mask(rays).select(lengths - dropped, lengths));
            self.busy |= rays & L::bits(due);
            rays &= L::bits(!due & lengths.ge(2 * WIDTH as u32 + 1));
        }
        self.at_leaves = L::bits(L::uints(&self.links.0).ge(LEAF));
    }

    /// Whether what each ray will open next can matter to it.
    fn is_due<L: Vector>(&self) -> Mask<L> {
        Float::from_bits(L::uints(&self.entries.0)).le(L::floats(&self.limits.0))
    }
}

#[inline(always)]
fn window(words: &[u32; ROOM + WIDTH], start: usize) -> &[u32; WIDTH] {
    words[start..].first_chunk().expect("there is padding")
}

#[lanes]
impl<L: Vector> Packet<'_, L> {
    /// Walks some rays through a tree of world-space triangles, and returns those that ran out of room.
    pub fn walk_interleaved(
        &mut self,
        l: L,
        tree: &WideTree,
        rays: u32,
        traversals: &mut [TraversalState; WIDTH],
    ) -> u32 {
        let (shear, first_axis) = self.query.ray.shear();
        let (shears, first_axes) = (Rows::<{ Shear::<Host>::WORDS }>::new(shear), L::uint_row(first_axis));
        let (links, entries, limits) = (Row::default(), Row::default(), L::float_row(self.limits));
        let mut walk = Interleaved {
            tree,
            traversals,
            lengths: Row([WIDTH as u32; _]),
            links,
            entries,
            limits,
            busy: rays,
            at_leaves: 0,
        };
        // For each ray, the bits of the triangles that it crosses in a leaf, and that leaf's first record.
        let (mut crossed, mut records) = (Row::<u32>::default(), Row::<u32>::default());
        let (mut waiting, mut crowded) = (0, 0);
        while walk.busy | waiting != 0 {
            let ready = walk.busy & !waiting;
            for ray in set_bits(ready & !walk.at_leaves) {
                let (node, length) =
                    (&tree.nodes[walk.links.0[ray] as usize], walk.lengths.0[ray] as usize % ROOM);
                let (links, limit) = (L::uints(&node.links.0), Float::from(walk.limits.0[ray]));
                let (reached, entries) = self.slabs.lane::<L, Slabs<L>>(ray).reach(node.bounds(), limit);
                let (reached, state) = (reached & links.is_nonzero(), &mut walk.traversals[ray]);
                L::compress(entries.to_bits(), reached, &mut state.entries[length..]);
                L::compress(links, reached, &mut state.links[length..]);
                walk.lengths.0[ray] = length as u32 + L::bits(reached).count_ones();
            }
            for ray in set_bits(ready & walk.at_leaves) {
                let link = walk.links.0[ray];
                let (triangles, present) = tree.turned_leaf(link, first_axes.0[ray] as usize);
                let inside = L::bits(shears.lane::<L, Shear<L>>(ray).is_inside(triangles)) & present;
                (crossed.0[ray], records.0[ray]) = (inside, tree.first_record(link));
                l.prefetch_record(records.0[ray] + inside.trailing_zeros() % WIDTH as u32 * Leaf::<L>::QUADS);
                waiting |= u32::from(inside != 0) << ray;
            }
            crowded |= ready & L::bits(L::uints(&walk.lengths.0).ge(ROOM as u32));
            walk.busy &= !crowded;
            walk.advance::<L>(ready & !crowded);
            if waiting != 0 && (waiting.count_ones() >= QUORUM || walk.busy & !waiting == 0) {
                let bits = L::uints(&crossed.0);
                l.when(L::mask(waiting), (), |l| {
                    self.test(l, None, L::uints(&records.0) + bits.trailing_zeros() * Leaf::<L>::QUADS)
                });
                let left = self.limits.ge(0.0).select(bits & (bits - 1), Uint::from(0));
                (crossed, walk.limits) = (L::uint_row(left), L::float_row(self.limits));
                waiting &= L::bits(left.is_nonzero());
                walk.advance::<L>(walk.busy & !L::bits(walk.is_due::<L>()));
            }
        }
        crowded
    }
}
