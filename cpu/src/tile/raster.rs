//! The rough test: from a leaf's triangles to the candidates of pixels.

use super::frustum::{Outline, Ramp, Rect};
use super::{BLOCK_SIDE, BLOCKS, HORIZON_SHARE, SIDE_BLOCKS, Tile, TileMemory, lane_places};
use crate::simd::{LANE_INDICES, Row, Vector, WIDTH, set_bits};
use crate::walk::{Entry, Site, Stack, Verdict, Visitor};
use bitray_core::bvh::{Bounds, LEAF, Leaf};
use bitray_core::hit::Triangle;
use bitray_core::lanes::{Float, Mask, Uint, each, lanes};

/// With more triangles than this for each pixel that a node covers, tracing those pixels is cheaper.
const DENSE: u32 = 160;

/// The side of a window: a square of blocks that fills the lanes.
const WINDOW_SIDE: usize = 4;

/// For each block along a tile's side, the column and the row of each of its pixels.
const PIXEL_PLACES: [[Row<f32>; SIDE_BLOCKS]; 2] = {
    let mut places = [[Row([0.0; WIDTH]); SIDE_BLOCKS]; 2];
    let mut k = 0;
    while k < SIDE_BLOCKS * WIDTH {
        let (block, lane) = (k / WIDTH, k % WIDTH);
        places[0][block].0[lane] = (block * 4 + lane % 4) as f32;
        places[1][block].0[lane] = (block * 4 + lane / 4) as f32;
        k += 1;
    }
    places
};

/// Three edges and a nearness for each of a leaf's triangles, in memory, where one can be spread over the lanes.
struct Ramps([[Row<f32>; 3]; 4]);

#[lanes]
impl Ramps {
    fn new<L: Vector>(Outline { edges: [a, b, c], nearness, .. }: &Outline<L>) -> Self {
        Self(each([a, b, c, nearness], |ramp| {
            each([ramp.constant, ramp.slopes[0], ramp.slopes[1]], |value| L::float_row(value))
        }))
    }

    fn get<L: Vector>(&self, lane: usize) -> [Ramp<L>; 4] {
        each([0, 1, 2, 3], |k| {
            let [constant, x, y] = each([0, 1, 2], |term| Float::from(self.0[k][term].0[lane % WIDTH]));
            Ramp { constant, slopes: [x, y] }
        })
    }
}

/// Where the edges allow a hit, and the nearness there.
#[lanes]
fn rough_test<L: Vector>([a, b, c, nearness]: &[Ramp<L>; 4], place: [Float<L>; 2]) -> (Mask<L>, Float<L>) {
    (a.at(place).min(b.at(place)).min(c.at(place)).ge(0.0), nearness.at(place))
}

/// The windows that cover a packed rectangle of pixels.
struct Windows {
    first: [usize; 2],
    last: [usize; 2],
}

#[lanes]
impl Windows {
    fn new(rect: u32) -> Self {
        let [x0, y0, x1, y1] =
            each(rect.to_le_bytes(), |pixel| usize::from(pixel) / BLOCK_SIDE as usize % SIDE_BLOCKS);
        Self { first: [x0, y0], last: [x1, y1] }
    }

    /// Whether `test` holds for any window, given its first block's place and the bits of its blocks that count.
    fn any(&self, mut test: impl FnMut([usize; 2], u32) -> bool) -> bool {
        let [mut x, mut y] = self.first;
        loop {
            let columns = ((2 << (self.last[0] - x).min(3)) - 1) * 0x1111;
            let rows = (16 << (4 * (self.last[1] - y).min(3))) - 1;
            if test([x, y], columns & rows) {
                return true;
            }
            (x, y) = if x + WINDOW_SIDE > self.last[0] {
                (self.first[0], y + WINDOW_SIDE)
            } else {
                (x + WINDOW_SIDE, y)
            };
            if y > self.last[1] {
                return false;
            }
        }
    }
}

#[lanes]
impl TileMemory {
    /// The least horizon of each block of a window.
    fn window<L: Vector>(&self, [x, y]: [usize; 2]) -> Float<L> {
        let rest = &self.farthest[(y * SIDE_BLOCKS + x) % BLOCKS..];
        L::float_runs(each([0, 1, 2, 3], |row| {
            rest[row * SIDE_BLOCKS..].first_chunk().expect("there is padding")
        }))
    }

    /// Appends the jobs in the lanes of a mask to the `count` that there are.
    fn add_jobs<L: Vector>(&mut self, count: &mut usize, jobs: Uint<L>, mask: Mask<L>) {
        self.jobs[*count..][..WIDTH].copy_from_slice(&L::uint_row(L::compress(jobs, mask)).0);
        *count += L::bits(mask).count_ones() as usize;
    }

    /// Lists the blocks that each covering triangle may win a pixel of, and counts them.
    fn list_jobs<L: Vector>(
        &mut self,
        rect: &Rect<L>,
        outline: &Outline<L>,
        ramps: &Ramps,
        covering: u32,
    ) -> usize {
        let (packed, mut count) = (rect.pack(), 0);
        let [x0, y0, x1, y1] = each([2, 10, 18, 26], |shift| (packed >> shift) & 15);
        let small = L::mask(covering) & (x1 - x0).lt(2) & (y1 - y0).lt(2);

        // Most tiny triangles miss the few pixels in their box, which shows with triangles in the lanes.
        let tiny = (rect.last[0] - rect.first[0]).max(rect.last[1] - rect.first[1]).le(1.0);
        let [a, b, c] = outline.edges;
        let corners = [rect.first, [rect.first[0], rect.last[1]], [rect.last[0], rect.first[1]], rect.last];
        let [p, q, r, s] = each(corners, |place| rough_test(&[a, b, c, a], place).0);
        let hitting = small & (!tiny | p | q | r | s);

        let jobs = (L::uints(&LANE_INDICES.0) << 8) | (y0 << 4) | x0;
        let (wide, tall) = (hitting & x0.ne(x1), hitting & y0.ne(y1));
        for (step, mask) in
            [(0, hitting), (1, wide), (SIDE_BLOCKS as u32, tall), (SIDE_BLOCKS as u32 + 1, wide & tall)]
        {
            self.add_jobs(&mut count, jobs + step, mask);
        }

        let (rects, [columns, rows]) = (L::uint_row(packed), lane_places::<L>());
        for lane in set_bits(covering & !L::bits(small)) {
            // Each ramp's greatest value over a block, as a ramp over blocks.
            let ramps = each(ramps.get::<L>(lane), |Ramp { constant, slopes: [x, y] }| Ramp {
                constant: (x.max(0.0) + y.max(0.0)).loose_fma(3.0.into(), constant),
                slopes: [x * 4.0, y * 4.0],
            });
            Windows::new(rects.0[lane]).any(|[x, y], present| {
                let place = [(columns + x as u32).to_float(), (rows + y as u32).to_float()];
                let (inside, nearness) = rough_test(&ramps, place);
                let jobs = (rows << 4) + columns + (lane << 8 | y << 4 | x) as u32;
                self.add_jobs(&mut count, jobs, L::mask(present) & inside & nearness.ge(self.window([x, y])));
                false
            });
        }
        count
    }
}

#[lanes]
impl<L: Vector> Visitor<L> for Tile<'_, L> {
    fn judge(&self, bounds: Bounds<L>) -> Verdict<L> {
        self.frustum.judge(bounds)
    }

    fn wants(&mut self, l: L, site: Site<L>, entry: Entry, stack: &Stack) -> bool {
        let (rect, nearness) = (entry.notes[0], f32::from_bits(entry.notes[1]));
        if !Windows::new(rect)
            .any(|place, present| L::bits(self.memory.window::<L>(place).le(nearness)) & present != 0)
        {
            return false;
        }
        let [x0, y0, x1, y1] = each(rect.to_le_bytes(), u32::from);
        if entry.link < LEAF
            && (x1 - x0 + 1) * (y1 - y0 + 1) * DENSE < site.tree.triangle_counts[entry.link as usize]
        {
            l.outlined(|l| self.trace_pixels(l, site, entry.link, [x0..x1 + 1, y0..y1 + 1], nearness, stack));
            return false;
        }
        true
    }

    fn visit(&mut self, l: L, site: Site<L>, entry: Entry, triangles: Triangle<L>, present: u32) {
        let relative = self.frustum.relative(triangles);
        let (rect, covering) = self.frustum.cover(relative, f32::from_bits(entry.notes[2]));
        if covering & present == 0 {
            return;
        }
        let outline = self.frustum.outline(relative);
        let ramps = Ramps::new(&outline);
        let count = self.memory.list_jobs(&rect, &outline, &ramps, covering & present);

        let masked =
            if self.geometry.context.features.alpha_masks { site.tree.masked(entry.link) } else { 0 };
        let unfit = masked | L::bits(outline.excess.gt(1.0 - HORIZON_SHARE));
        let (first_record, owner) = (site.tree.first_record(entry.link), site.placement.map(|&(id, _)| id));
        let (mut doubts, clip) = (0, self.clip_nearness);
        for k in 0..count {
            let memory = &mut *self.memory;
            let job = memory.jobs[k] as usize;
            let (lane, block) = (job / BLOCKS % WIDTH, job % BLOCKS);
            let place = [
                L::floats(&PIXEL_PLACES[0][block % SIDE_BLOCKS].0),
                L::floats(&PIXEL_PLACES[1][block / SIDE_BLOCKS].0),
            ];
            let (inside, nearness) = rough_test(&ramps.get(lane), place);
            let horizon = L::floats(&memory.horizons[block].0);
            let possible = inside & nearness.ge(horizon);
            if L::bits(possible) == 0 {
                continue;
            }
            let (new_horizon, fit) = (nearness * HORIZON_SHARE, Mask::from(unfit >> lane & 1 == 0));
            let possible = possible & !(fit & nearness.gt(clip));
            let wins = possible & fit & (new_horizon * HORIZON_SHARE).gt(horizon);
            let record = Uint::from(first_record + lane as u32 * Leaf::<L>::QUADS);
            memory.set_horizons(block, wins.select(new_horizon, horizon));
            memory.candidates[block] =
                L::uint_row(wins.select(record, L::uints(&memory.candidates[block].0)));
            if let Some(owner) = owner {
                memory.owners[block] =
                    L::uint_row(wins.select(Uint::from(owner), L::uints(&memory.owners[block].0)));
            }
            // Jobs that need the exact test are kept, with their pixels, in the part of the list that is done.
            let doubtful = L::bits(possible & !wins);
            memory.jobs[doubts] = job as u32 | doubtful << 16;
            doubts += usize::from(doubtful != 0);
        }
        for k in 0..doubts {
            let job = self.memory.jobs[k];
            let record = first_record + job / BLOCKS as u32 % WIDTH as u32 * Leaf::<L>::QUADS;
            l.outlined(|l| {
                self.test_exactly(l, job as usize % BLOCKS, job >> 16, record, owner.unwrap_or(0))
            });
        }
    }
}

#[lanes]
impl TileMemory {
    pub(super) fn set_horizons<L: Vector>(&mut self, block: usize, horizons: Float<L>) {
        self.horizons[block] = L::float_row(horizons);
        self.farthest[block] = L::least(horizons);
    }
}
