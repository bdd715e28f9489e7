//! Sixteen rays that each walk a flattened tree on their own, nearest box first, and take turns at it.
//!
//! A step has no branch that depends on its ray, and fetches what the next needs while the others have their turns.
//! Triangles that a ray crosses wait until several rays have some, and then get the exact test side by side.

use crate::packet::Packet;
use crate::simd::{LANE_INDICES, Row, Rows, Vector, WIDTH, set_bits};
use crate::tree::{Link, WideTree};
use bitray_core::bvh::{LEAF, Leaf, Slabs};
use bitray_core::hit::Shear;
use bitray_core::lanes::{Float, Host, Mask, State, Uint, each, lanes};

/// The length of an [`Agenda`]. A ray that needs more is left to the packet walk.
const ROOM: usize = 128;

/// The exact test runs once this many rays wait for it.
const QUORUM: u32 = 8;

/// The boxes that one ray has reached and not yet opened. The first vector's worth are never due.
#[derive(Clone)]
pub struct Agenda {
    entries: [u32; ROOM + WIDTH],
    links: [Link; ROOM + WIDTH],
}

impl Default for Agenda {
    fn default() -> Self {
        Self { entries: [f32::MAX.to_bits(); _], links: [0; _] }
    }
}

/// Where each ray is. Sets of rays are bits.
struct Relay<'a> {
    tree: &'a WideTree,
    agendas: &'a mut [Agenda; WIDTH],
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
impl Relay<'_> {
    /// Gives each of some rays the nearest of the last boxes on its agenda. Where that cannot matter, none of them can.
    ///
    /// No address that is written depends on what is read, so that a CPU can overlap the rays.
    fn advance<L: Vector>(&mut self, mut rays: u32) {
        let lanes = L::uints(&LANE_INDICES.0);
        self.busy &= !rays;
        while rays != 0 {
            for ray in set_bits(rays) {
                let (agenda, start) = (&mut self.agendas[ray], (self.lengths.0[ray] as usize - WIDTH) % ROOM);
                let [entries, links] = each([&agenda.entries, &agenda.links], |words| window(words, start));
                let keys = (L::uints(entries) & !15) | lanes;
                let nearest = L::least_uint(keys);
                let link = links[nearest as usize % WIDTH];
                let [entries, links] = each([entries, links], |words| {
                    L::uint_row(keys.eq(nearest).select(Uint::from(words[WIDTH - 1]), L::uints(words)))
                });
                agenda.entries[start..][..WIDTH].copy_from_slice(&entries.0);
                agenda.links[start..][..WIDTH].copy_from_slice(&links.0);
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
    pub fn relay(&mut self, l: L, tree: &WideTree, rays: u32, agendas: &mut [Agenda; WIDTH]) -> u32 {
        let (shear, first_axis) = self.query.ray.shear();
        let (shears, first_axes) = (Rows::<{ Shear::<Host>::WORDS }>::new(shear), L::uint_row(first_axis));
        let (links, entries, limits) = (Row::default(), Row::default(), L::float_row(self.limits));
        let mut relay = Relay {
            tree,
            agendas,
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
        while relay.busy | waiting != 0 {
            let ready = relay.busy & !waiting;
            for ray in set_bits(ready & !relay.at_leaves) {
                let (node, length) =
                    (&tree.nodes[relay.links.0[ray] as usize], relay.lengths.0[ray] as usize % ROOM);
                let (links, limit) = (L::uints(&node.links.0), Float::from(relay.limits.0[ray]));
                let (reached, entries) = self.slabs.lane::<L, Slabs<L>>(ray).reach(node.bounds(), limit);
                let (reached, agenda) = (reached & links.is_nonzero(), &mut relay.agendas[ray]);
                L::compress(entries.to_bits(), reached, &mut agenda.entries[length..]);
                L::compress(links, reached, &mut agenda.links[length..]);
                relay.lengths.0[ray] = length as u32 + L::bits(reached).count_ones();
            }
            for ray in set_bits(ready & relay.at_leaves) {
                let link = relay.links.0[ray];
                let (triangles, present) = tree.turned_leaf(link, first_axes.0[ray] as usize);
                let inside = L::bits(shears.lane::<L, Shear<L>>(ray).is_inside(triangles)) & present;
                (crossed.0[ray], records.0[ray]) = (inside, tree.first_record(link));
                l.prefetch_record(records.0[ray] + inside.trailing_zeros() % WIDTH as u32 * Leaf::<L>::QUADS);
                waiting |= u32::from(inside != 0) << ray;
            }
            crowded |= ready & L::bits(L::uints(&relay.lengths.0).ge(ROOM as u32));
            relay.busy &= !crowded;
            relay.advance::<L>(ready & !crowded);
            if waiting != 0 && (waiting.count_ones() >= QUORUM || relay.busy & !waiting == 0) {
                let bits = L::uints(&crossed.0);
                l.when(L::mask(waiting), (), |l| {
                    self.test(l, None, L::uints(&records.0) + bits.trailing_zeros() * Leaf::<L>::QUADS)
                });
                let left = self.limits.ge(0.0).select(bits & (bits - 1), Uint::from(0));
                (crossed, relay.limits) = (L::uint_row(left), L::float_row(self.limits));
                waiting &= L::bits(left.is_nonzero());
                relay.advance::<L>(relay.busy & !L::bits(relay.is_due::<L>()));
            }
        }
        crowded
    }
}
