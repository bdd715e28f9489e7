//! Many incoherent rays that each walk a flattened tree on their own, nearest box first, and take turns at it.
//!
//! Rays are sorted into lists by the step that they need next, and each kind of step is one loop over its list. No
//! branch there depends on a ray, and no ray waits for another, so the CPU overlaps their cache misses. A node's boxes
//! or a leaf's triangles fill the lanes, but for the exact test, which sixteen rays take side by side.

mod list;

use crate::simd::{Row, Rows, Vector, WIDTH, first, set_bits};
use crate::tracer::Rays;
use crate::tree::{Link, WideTree};
use crate::walk::Geometry;
use bitray_core::bvh::{LEAF, Leaf};
use bitray_core::camera::World;
use bitray_core::hit::{Hit, Shear};
use bitray_core::lanes::{Float, Host, State, Uint, each, lanes};
use bitray_core::layout::Quad;
use bitray_core::trace::{Query, Slabs, Stop};
use list::{Cursor, List};

/// The most rays in a stream.
pub const RAYS: usize = 512;

/// The words in a ray's stack. The first vector of them is padding, which no ray reaches, and the last is room for one
/// node's children. A ray that needs more is left to the packet walk.
const STACK: usize = 9 * WIDTH;

/// How many rays ahead of its turn a node or a leaf is fetched.
const PREFETCH_DISTANCE: usize = 16;

const QUERY_QUADS: usize = Query::<Host>::WORDS.div_ceil(4);

/// A value of `WORDS` words for each ray. A spare row keeps the columns in different sets of the cache.
struct Columns<const WORDS: usize>([[Row<u32>; RAYS / WIDTH + 1]; WORDS]);

#[lanes]
impl<const WORDS: usize> Columns<WORDS> {
    fn set<L: Vector, T: State<L>>(&mut self, vector: usize, values: T) {
        let mut words = [Uint::from(0); WORDS];
        values.to_words(&mut words);
        for (column, &word) in self.0.iter_mut().zip(&words) {
            column[vector] = L::uint_row(word);
        }
    }

    /// One ray's value, in every lane.
    fn get<L: Vector, T: State<L>>(&self, ray: u32) -> T {
        let word =
            |column: &[Row<u32>; _]| bytemuck::cast_slice::<_, u32>(column)[ray as usize % RAYS].into();
        T::from_words(&each(self.0.each_ref(), word))
    }
}

/// A hit and a limit in one quad. The limit is the hit's sort key until the walk is settled, and then that has no use.
#[lanes]
fn with_limit<L: Vector>((hit, limit): (Hit<L>, Float<L>)) -> Hit<L> {
    Hit { sort_key: limit, ..hit }
}

/// A thread's working memory for this walk.
pub struct Stream {
    slabs: Columns<{ Slabs::<Host>::WORDS }>,
    /// Each ray's shear, and the order of the axes in it.
    shears: Columns<{ Shear::<Host>::WORDS + 3 }>,
    queries: [[Quad; QUERY_QUADS]; RAYS],
    /// Each ray's best hit, [with its limit](with_limit). Idle lanes write to the last.
    results: [[Quad; 1]; RAYS + 1],
    worlds: [Rows<{ World::<Host>::WORDS }>; RAYS / WIDTH],
    /// For each vector of rays, the bits of those that have another scene, or whose stacks overflowed.
    unfinished: [u32; RAYS / WIDTH],
    /// The boxes that each ray has reached and not yet opened: the t at which it enters them, and their links.
    entries: Box<[u32; RAYS * STACK]>,
    links: Box<[Link; RAYS * STACK]>,
    at_nodes: List,
    at_leaves: List,
    /// The rays that cross a triangle, and await the exact test.
    crossing: List,
    /// The rays that must take their next box from their stack.
    resuming: List,
}

impl Default for Stream {
    fn default() -> Self {
        let words = |word| vec![word; RAYS * STACK].try_into().expect("it has that length");
        Self {
            slabs: Columns([[Row::default(); _]; _]),
            shears: Columns([[Row::default(); _]; _]),
            queries: [[[0; 4]; _]; _],
            results: [[[0; 4]]; _],
            worlds: [Rows::default(); _],
            unfinished: [0; _],
            entries: words(f32::MAX.to_bits()),
            links: words(0),
            at_nodes: List::default(),
            at_leaves: List::default(),
            crossing: List::default(),
            resuming: List::default(),
        }
    }
}

#[lanes]
impl Stream {
    /// Sets its `vector`th sixteen rays, each with its best hit and limit so far. Those of `streamed` join the next
    /// walk, and must have the scene of `geometry`.
    pub fn set<L: Vector>(
        &mut self,
        geometry: Geometry<L>,
        vector: usize,
        rays: &Rays<L>,
        best: (Hit<L>, Float<L>),
        streamed: u32,
    ) {
        let (ray, query) = (L::lane_indices() + (vector * WIDTH) as u32, &rays.query);
        L::scatter(&mut self.queries, ray, *query);
        L::scatter(&mut self.results, ray, with_limit(best));
        (self.worlds[vector], self.unfinished[vector]) = (Rows::new(rays.worlds), rays.lanes & !streamed);
        let Some(tree) = geometry.flattened() else { return };
        self.slabs.set(vector, Slabs::new(query));
        let (shear, first_axis) = query.ray.shear(query.start.sort_key, tree.reach().into());
        let next = |axis: Uint<L>| axis.eq(2).select(Uint::from(0), axis + 1);
        self.shears.set(vector, (shear, [first_axis, next(first_axis), next(next(first_axis))]));
        let at_root = Cursor { ray, top: ray * STACK as u32 + WIDTH as u32, limit: best.1, ..State::zero() };
        self.at_nodes.push::<L, 4>(at_root, L::mask(streamed) & best.1.ge(0.0));
    }

    /// Its `vector`th sixteen rays.
    pub fn rays<L: Vector>(&self, vector: usize, lanes: u32) -> Rays<L> {
        let query = L::gather(&self.queries, L::lane_indices() + (vector * WIDTH) as u32);
        Rays { lanes, worlds: self.worlds[vector].load(), query }
    }

    /// Their best hits and limits, and the bits of those that still need their flattened triangles walked.
    pub fn results<L: Vector>(&self, vector: usize) -> ((Hit<L>, Float<L>), u32) {
        let hit: Hit<L> = L::gather(&self.results, L::lane_indices() + (vector * WIDTH) as u32);
        ((hit, hit.sort_key), self.unfinished[vector])
    }

    /// Walks the rays that were set through their flattened triangles.
    pub fn walk<L: Vector>(&mut self, l: L, geometry: Geometry<L>, stop: Stop) {
        l.outlined(|l| {
            let Some(tree) = geometry.flattened() else { return };
            while self.at_nodes.length + self.at_leaves.length + self.resuming.length + self.crossing.length
                > 0
            {
                self.open_leaves(l, tree);
                self.open_nodes::<L>(tree);
                // The exact test waits for a full vector, unless few other rays are left to fill one.
                let others = self.at_nodes.length + self.resuming.length;
                while self.crossing.length >= WIDTH.min(others.max(1)) {
                    self.test_crossings(l, geometry, stop);
                }
                self.resume::<L>(tree, stop == Stop::Nearest);
            }
        });
    }

    /// Pushes the children that each ray reaches onto its stack. The rays then await `resume`.
    fn open_nodes<L: Vector>(&mut self, tree: &WideTree) {
        let list = &mut self.at_nodes;
        for k in 0..list.length.min(RAYS) {
            if tree.is_large() && k + PREFETCH_DISTANCE < list.length {
                tree.prefetch_node(list.links[k + PREFETCH_DISTANCE]);
            }
            let (node, top) = (&tree.nodes[list.links[k] as usize], list.tops[k] as usize);
            let (links, limit) = (L::uints(&node.links.0), Float::from(f32::from_bits(list.limits[k])));
            let (reached, entries) = self.slabs.get::<L, Slabs<L>>(list.rays[k]).reach(node.bounds(), limit);
            let (reached, top) = (reached & links.is_nonzero(), top.min(RAYS * STACK - WIDTH));
            L::compress(entries.to_bits(), reached, &mut self.entries[top..]);
            L::compress(links, reached, &mut self.links[top..]);
            list.tops[k] = top as u32 + L::bits(reached).count_ones();
        }
    }

    /// Finds the triangles of its leaf that each ray crosses.
    fn open_leaves<L: Vector>(&mut self, l: L, tree: &WideTree) {
        let list = &mut self.at_leaves;
        let length = list.drain();
        for k in 0..length {
            if tree.is_large() && k + PREFETCH_DISTANCE < length {
                tree.prefetch_leaf(list.links[k + PREFETCH_DISTANCE]);
            }
            let (shear, axes) = self.shears.get::<L, (Shear<L>, [Uint<L>; 3])>(list.rays[k]);
            let (triangles, present) = tree.turned_leaf(list.links[k], each(axes, |axis| first(axis)));
            list.notes[k] =
                L::bits(shear.may_hit(triangles, f32::from_bits(list.limits[k]).into())) & present;
        }
        let first_new = self.crossing.length;
        for start in (0..length).step_by(WIDTH) {
            let (cursors, exists) = list.vector::<L>(start, length);
            let (crosses, link) = (cursors.note.is_nonzero(), tree.first_records(cursors.link));
            self.crossing.push::<L, 5>(Cursor { link, ..cursors }, exists & crosses);
            self.resuming.push::<L, 3>(cursors, exists & !crosses);
        }
        for k in first_new..self.crossing.length.min(RAYS) {
            l.prefetch_record(
                self.crossing.links[k] + self.crossing.notes[k].trailing_zeros() * Leaf::<L>::QUADS,
            );
        }
    }

    /// Gives up to sixteen rays the exact test, each on one of the triangles that it crosses.
    fn test_crossings<L: Vector>(&mut self, l: L, geometry: Geometry<L>, stop: Stop) {
        let end = self.crossing.length.min(RAYS);
        self.crossing.length = end.saturating_sub(WIDTH);
        let (cursors, exists) = self.crossing.vector::<L>(self.crossing.length, end);
        let ray = exists.select(cursors.ray, Uint::from(0));
        let (query, hit): (_, Hit<L>) = (L::gather(&self.queries, ray), L::gather(&self.results, ray));
        let best = (hit, hit.sort_key);
        let (best, limit) = l.when(exists, best, |l| {
            let leaf = l.gather_leaves(cursors.link + cursors.note.trailing_zeros() * Leaf::<L>::QUADS);
            geometry.judge(l, &query, stop, &leaf, best)
        });
        L::scatter(&mut self.results, exists.select(ray, Uint::from(RAYS as u32)), with_limit((best, limit)));
        let cursors = Cursor { limit, note: cursors.note & (cursors.note - 1), ..cursors };
        let (goes_on, crosses_more) = (exists & limit.ge(0.0), cursors.note.is_nonzero());
        self.crossing.push::<L, 5>(cursors, goes_on & crosses_more);
        self.resuming.push::<L, 3>(cursors, goes_on & !crosses_more);
    }

    /// Has each ray that has opened a node, or is resuming, take its next box from its stack.
    ///
    /// That is the nearest of the newest sixteen. If it lies beyond the ray's limit they all do, and are dropped. Order
    /// gains a shadow ray little, so that takes the newest.
    fn resume<L: Vector>(&mut self, tree: &WideTree, nearest_first: bool) {
        let length = self.resuming.drain();
        for start in (0..length).step_by(WIDTH) {
            let (cursors, exists) = self.resuming.vector::<L>(start, length);
            self.at_nodes.push::<L, 3>(cursors, exists);
        }
        let list = &mut self.at_nodes;
        let length = list.drain();
        for k in 0..length {
            if !nearest_first {
                let newest = (list.tops[k] as usize - 1).min(RAYS * STACK - 1);
                (list.links[k], list.notes[k]) = (self.links[newest], self.entries[newest]);
                continue;
            }
            let start = (list.tops[k] as usize - WIDTH).min(RAYS * STACK - WIDTH);
            let entries = self.entries[start..].first_chunk_mut::<WIDTH>().expect("it is in range");
            let links = self.links[start..].first_chunk_mut::<WIDTH>().expect("it is in range");
            // A box's lane stands in for the last bits of its t.
            let keys = (L::uints(entries) & !15) | L::lane_indices();
            let nearest = L::least_uint(keys);
            (list.links[k], list.notes[k]) = (links[nearest as usize % WIDTH], nearest & !15);
            // The newest box fills the gap. No address written depends on what is read, so that the rays can overlap.
            for words in [entries, links] {
                *words =
                    L::uint_row(keys.eq(nearest).select(Uint::from(words[WIDTH - 1]), L::uints(words))).0;
            }
        }
        for start in (0..length).step_by(WIDTH) {
            let (cursors, exists) = list.vector::<L>(start, length);
            let (matters, depth) =
                (Float::from_bits(cursors.note).le(cursors.limit), cursors.top - cursors.ray * STACK as u32);
            let overflows = exists & depth.ge((STACK - WIDTH) as u32);
            for lane in set_bits(L::bits(overflows)) {
                let ray = L::uint_row(cursors.ray).0[lane] as usize;
                self.unfinished[ray / WIDTH] |= 1 << (ray % WIDTH);
            }
            let dropped = (matters | !nearest_first).select(Uint::from(1), WIDTH as u32);
            let (exists, is_leaf) = (exists & !overflows, cursors.link.ge(LEAF));
            let cursors = Cursor { top: cursors.top - dropped, ..cursors };
            self.resuming.push::<L, 3>(cursors, exists & !matters & (dropped + WIDTH as u32).lt(depth));
            self.at_leaves.push::<L, 4>(cursors, exists & matters & is_leaf);
            list.push::<L, 4>(cursors, exists & matters & !is_leaf);
        }
        for &link in &self.at_leaves.links[..self.at_leaves.length.min(PREFETCH_DISTANCE)] {
            tree.prefetch_leaf(link);
        }
        for &link in &self.at_nodes.links[..self.at_nodes.length.min(PREFETCH_DISTANCE)] {
            tree.prefetch_node(link);
        }
    }
}
