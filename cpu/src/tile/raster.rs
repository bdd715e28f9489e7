//! The rough test: conservative rasterisation of a leaf's triangles into each pixel's candidate.

use super::frustum::{Outline, Ramp, Rect};
use super::queue::{BATCH, Covering, MASKED};
use super::{BLOCK_SIDE, BLOCKS, SIDE_BLOCKS, Tile, TileMemory, lane_places};
use crate::simd::{LANE_INDICES, Row, Vector, WIDTH, first};
use crate::site::Site;
use crate::walk::{Entry, Stack, Verdict, Visitor};
use bitray_core::bvh::{Bounds, LEAF, Leaf};
use bitray_core::hit::Triangle;
use bitray_core::lanes::{Float, Mask, Uint, each, lanes};
use bitray_core::layout::PlacedShape;

/// With more triangles than this for each pixel that a node covers, tracing those pixels is cheaper.
const DENSE: u32 = 320;

/// A triangle whose bounding rectangle has more pixels than this is rasterised at once, as a likely occluder.
const LARGE: f32 = 400.0;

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

/// One value for each triangle of a batch.
type Column<T> = [Row<T>; BATCH];

/// The setup of a batch's triangles, stored so that any one can be broadcast to all lanes.
#[derive(Default)]
pub struct Batch {
    /// Three edge functions and an inverse depth plane.
    ramps: [[Column<f32>; 3]; 4],
    certain_shares: Column<f32>,
    rects: Column<u32>,
    records: Column<u32>,
    owners: Column<u32>,
}

#[inline(always)]
fn nth<T: Copy>(column: &Column<T>, triangle: usize) -> T {
    column[triangle / WIDTH % BATCH].0[triangle % WIDTH]
}

#[lanes]
impl Batch {
    fn set<L: Vector>(&mut self, vector: usize, triangles: &Covering<L>, outline: &Outline<L>) {
        let Outline { edges: [a, b, c], nearness, certain_share } = *outline;
        for (columns, ramp) in self.ramps.iter_mut().zip([a, b, c, nearness]) {
            for (column, values) in columns.iter_mut().zip([ramp.constant, ramp.slopes[0], ramp.slopes[1]]) {
                column[vector] = L::float_row(values);
            }
        }
        // A triangle with an alpha mask is never sure to be hit.
        self.certain_shares[vector] =
            L::float_row(triangles.record.has(MASKED).select(Float::from(0.0), certain_share));
        [self.rects[vector], self.records[vector], self.owners[vector]] =
            each([triangles.rect, triangles.record & !MASKED, triangles.owner], |values| L::uint_row(values));
    }

    fn ramps<L: Vector>(&self, triangle: usize) -> [Ramp<L>; 4] {
        each([0, 1, 2, 3], |k| {
            let [constant, x, y] = each([0, 1, 2], |term| Float::from(nth(&self.ramps[k][term], triangle)));
            Ramp { constant, slopes: [x, y] }
        })
    }
}

/// Whether the edge functions allow a hit at a pixel, and the bound on its inverse depth.
#[lanes]
fn rough_test<L: Vector>([a, b, c, nearness]: &[Ramp<L>; 4], place: [Float<L>; 2]) -> (Mask<L>, Float<L>) {
    (a.at(place).min(b.at(place)).min(c.at(place)).ge(0.0), nearness.at(place))
}

/// A triangle and a block. From the low bits up: the block's index, the triangle's in its batch, a 16-bit pixel mask.
#[derive(Clone, Copy)]
struct Job(u32);

#[lanes]
impl Job {
    fn block(self) -> usize {
        self.0 as usize % BLOCKS
    }

    fn triangle(self) -> usize {
        self.0 as usize / BLOCKS % (BATCH * WIDTH)
    }

    fn pixels(self) -> u32 {
        self.0 >> 16
    }

    /// The column and the row of each of the block's pixels.
    fn places<L: Vector>(self) -> [Float<L>; 2] {
        [
            L::floats(&PIXEL_PLACES[0][self.block() % SIDE_BLOCKS].0),
            L::floats(&PIXEL_PLACES[1][self.block() / SIDE_BLOCKS].0),
        ]
    }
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

    /// Whether `test` holds for any window, given its first block's position and a mask of its blocks in the rectangle.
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

    /// Appends the masked lanes of `jobs` to the job list, whose length is `count`.
    fn add_jobs<L: Vector>(&mut self, count: &mut usize, jobs: Uint<L>, mask: Mask<L>) {
        L::compress(jobs, mask, &mut self.jobs[*count..]);
        *count += L::bits(mask).count_ones() as usize;
    }

    /// Appends a job to the first `count` if its pixel mask is not empty. It has no branch to mispredict.
    fn keep_job(&mut self, count: &mut usize, job: Job, pixels: u32) {
        self.jobs[*count] = job.0 & 0xFFFF | pixels << 16;
        *count += usize::from(pixels != 0);
    }

    /// Keeps the jobs whose triangle may cover a pixel in front of its horizon, and counts them.
    fn drop_hidden_jobs<L: Vector>(&mut self, count: usize) -> usize {
        let mut kept = 0;
        for k in 0..count {
            let job = Job(self.jobs[k]);
            let (inside, nearness) = rough_test::<L>(&self.batch.ramps(job.triangle()), job.places());
            let pixels = L::bits(inside & nearness.ge(L::floats(&self.horizons[job.block()].0)));
            self.keep_job(&mut kept, job, pixels);
        }
        kept
    }

    /// Lists jobs for the triangles of a vector that span 2 x 2 blocks at most, and returns the others' lane bits.
    fn list_small_jobs<L: Vector>(
        &mut self,
        count: &mut usize,
        vector: usize,
        packed: Uint<L>,
        outline: &Outline<L>,
        covering: u32,
    ) -> u32 {
        let rect = Rect::unpack(packed);
        let [x0, y0, x1, y1] = each([2, 10, 18, 26], |shift| (packed >> shift) & 15);
        let small = L::mask(covering) & (x1 - x0).lt(2) & (y1 - y0).lt(2);

        // Most tiny triangles miss the few pixels in their rectangle, so test those here, with one triangle per lane.
        let tiny = (rect.last[0] - rect.first[0]).max(rect.last[1] - rect.first[1]).le(1.0);
        let [a, b, c] = outline.edges;
        let corners = [rect.first, [rect.first[0], rect.last[1]], [rect.last[0], rect.first[1]], rect.last];
        let [p, q, r, s] = each(corners, |place| rough_test(&[a, b, c, a], place).0);
        let hitting = small & (!tiny | p | q | r | s);

        let jobs = ((L::uints(&LANE_INDICES.0) + (vector * WIDTH) as u32) << 8) | (y0 << 4) | x0;
        let (wide, tall) = (hitting & x0.ne(x1), hitting & y0.ne(y1));
        for (step, mask) in
            [(0, hitting), (1, wide), (SIDE_BLOCKS as u32, tall), (SIDE_BLOCKS as u32 + 1, wide & tall)]
        {
            self.add_jobs(count, jobs + step, mask);
        }

        covering & !L::bits(small)
    }

    /// Lists a job for each block in which a larger triangle may be visible.
    fn list_jobs<L: Vector>(&mut self, count: &mut usize, triangle: usize) {
        let [columns, rows] = lane_places::<L>();
        // Each ramp's greatest value over a block, as a ramp over blocks.
        let ramps = each(self.batch.ramps::<L>(triangle), |Ramp { constant, slopes: [x, y] }| Ramp {
            constant: (x.max(0.0) + y.max(0.0)).loose_fma(3.0.into(), constant),
            slopes: [x * 4.0, y * 4.0],
        });
        Windows::new(nth(&self.batch.rects, triangle)).any(|[x, y], present| {
            let place = [(columns + x as u32).to_float(), (rows + y as u32).to_float()];
            let (inside, nearness) = rough_test(&ramps, place);
            let jobs = (rows << 4) + columns + (triangle << 8 | y << 4 | x) as u32;
            self.add_jobs(count, jobs, L::mask(present) & inside & nearness.ge(self.window([x, y])));
            false
        });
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
            l.outlined(|l| self.trace_pixels(l, site, entry.link, (rect, nearness), stack));
            return false;
        }
        true
    }

    fn visit_shape(&mut self, l: L, id: u32, shape: &PlacedShape<L>) {
        let Verdict { reached, notes: [rect, nearness, _], .. } = self.frustum.judge(shape.bounds());
        if L::bits(reached) != 0 {
            self.test_shape(l, (id, shape), (first(rect), f32::from_bits(first(nearness))));
        }
    }

    fn visit(&mut self, l: L, site: Site<L>, entry: Entry, triangles: Triangle<L>, present: u32) {
        let corners = self.frustum.relative(triangles);
        let (reach, [masked, one_sided, mirrored]) =
            (f32::from_bits(entry.notes[2]), site.tree.flags(entry.link));
        let (rect, covering) = self.frustum.cover(corners, reach);
        let mut covering = covering & present;
        if one_sided & covering != 0 && self.culls_back_faces {
            let is_mirrored = match site.placement {
                Some((_, boxes)) => boxes.is_mirrored,
                None => L::mask(mirrored),
            };
            covering &= !(one_sided & L::bits(self.frustum.shows_back(corners, reach, is_mirrored)));
        }
        let mut record = L::uints(&LANE_INDICES.0) * Leaf::<L>::QUADS + site.first_record(entry.link);
        if self.geometry.context.features.alpha_masks {
            record = L::mask(masked).select(record | MASKED, record);
        }
        let owner = site.placement.map_or(0, |&(id, _)| id).into();
        self.memory.queue.push(&Covering { corners, rect: rect.pack(), record, owner }, covering);

        // A large triangle may hide much of what comes next, so it does not wait.
        let [across, down] = each([0, 1], |axis| rect.last[axis] - rect.first[axis]);
        if L::bits((across * down).gt(LARGE)) & covering != 0 {
            self.flush(l);
        } else if self.memory.queue.length >= BATCH * WIDTH {
            self.rasterize(l);
        }
    }
}

#[lanes]
impl<L: Vector> Tile<'_, L> {
    /// Rasterises every triangle that waits.
    pub(super) fn flush(&mut self, l: L) {
        while self.memory.queue.length > 0 {
            self.rasterize(l);
        }
    }

    /// Rasterises one batch of queued triangles.
    fn rasterize(&mut self, l: L) {
        l.outlined(|l| {
            let (mut count, mut larger) = (0, 0u64);
            for vector in 0..self.memory.queue.length.div_ceil(WIDTH).min(BATCH) {
                let (triangles, present) = self.memory.queue.pop::<L, Covering<L>>();
                let outline = self.frustum.outline(triangles.corners);
                self.memory.batch.set(vector, &triangles, &outline);
                let unlisted =
                    self.memory.list_small_jobs(&mut count, vector, triangles.rect, &outline, present);
                larger |= u64::from(unlisted) << (vector * WIDTH);
            }
            while larger != 0 {
                self.memory.list_jobs::<L>(&mut count, larger.trailing_zeros() as usize);
                larger &= larger - 1;
            }
            let count = self.memory.drop_hidden_jobs::<L>(count);

            let features = self.geometry.context.features;
            let (memory, mut doubts) = (&mut *self.memory, 0);
            for k in 0..count {
                let job = Job(memory.jobs[k]);
                let (block, triangle) = (job.block(), job.triangle());
                let record = nth(&memory.batch.records, triangle);
                l.prefetch_record(record);
                let (horizon, ceiling) =
                    (L::floats(&memory.horizons[block].0), L::floats(&memory.ceilings[block].0));
                let most = memory.batch.ramps(triangle)[3].at(job.places());
                let least = most * nth(&memory.batch.certain_shares, triangle);
                let possible = L::mask(job.pixels()) & most.ge(horizon) & least.le(self.clip_nearness);
                let wins = possible & least.gt(ceiling);
                let replace = |row: &mut Row<u32>, value: u32| {
                    *row = L::uint_row(wins.select(Uint::from(value), L::uints(&row.0)))
                };
                memory.set_horizons(block, wins.select(least.max(horizon), horizon));
                memory.ceilings[block] = L::float_row(wins.select(most, ceiling));
                replace(&mut memory.candidates[block], record);
                if features.instancing || features.overlays {
                    replace(&mut memory.owners[block], nth(&memory.batch.owners, triangle));
                }
                memory.keep_job(&mut doubts, job, L::bits(possible & !wins));
            }
            for k in 0..doubts {
                let job = Job(self.memory.jobs[k]);
                let [record, owner] = [&self.memory.batch.records, &self.memory.batch.owners]
                    .map(|column| nth(column, job.triangle()));
                l.outlined(|l| self.test_exactly(l, job.block(), job.pixels(), record, owner));
            }
        });
    }
}

#[lanes]
impl TileMemory {
    pub(super) fn set_horizons<L: Vector>(&mut self, block: usize, horizons: Float<L>) {
        self.horizons[block] = L::float_row(horizons);
        self.farthest[block] = L::least(horizons);
    }
}
