//! First hits for a tile of pixels that share an origin, from one frustum traversal for them all.
//!
//! The traversal rasterises each triangle conservatively (the *rough test*), with inverse depth as its *nearness*. It
//! keeps for each pixel one *candidate* triangle, and an occlusion depth just behind it, the *horizon*. Whatever cannot
//! be nearer than the horizon is culled. Whatever is too close to call, or too ill-conditioned, or has an alpha mask,
//! gets the exact test at once. At the end each candidate gets it too, and if the best hit is then not in front of the
//! horizon, that pixel is traced from scratch.
//!
//! So the exact test runs about once for each pixel, and the result is the same as brute force's as long as
//! the rough test never overlooks a hit and never understates its nearness.

mod exact;
mod frustum;
mod queue;
mod raster;

use crate::simd::{LANE_INDICES, Row, Rows, Vector, WIDTH, first};
use crate::walk::{Geometry, Stack};
use bitray_core::hit::Hit;
use bitray_core::lanes::{Float, Host, Mask, State, Uint, Vec3, each, lanes};
use bitray_core::math::pow2;
use bitray_core::sensor::Sample;
use frustum::{AT_EYE, Frustum};

/// The side of a tile, in pixels.
pub const SIDE: u32 = 64;

/// The side of a block, whose pixels fill the lanes.
const BLOCK_SIDE: u32 = 4;

/// The number of blocks along a tile's side, and in all of it.
const SIDE_BLOCKS: usize = (SIDE / BLOCK_SIDE) as usize;
pub const BLOCKS: usize = SIDE_BLOCKS * SIDE_BLOCKS;

/// A relative margin for the rounding between a depth and its inverse.
const LEEWAY: f32 = pow2(-20);

/// What a tile knows about each pixel, block by block.
pub struct TileMemory {
    /// The occlusion depth, as an inverse depth: anything farther is culled.
    horizons: [Row<f32>; BLOCKS],
    /// An upper bound on the candidate's inverse depth.
    ceilings: [Row<f32>; BLOCKS],
    /// The address of the candidate's record, or 0.
    candidates: [Row<u32>; BLOCKS],
    /// The candidate's instance, if it is not flattened.
    owners: [Row<u32>; BLOCKS],
    /// The best hit of the exact tests so far, in the blocks that have had any.
    exact: [Rows<{ Hit::<Host>::WORDS }>; BLOCKS],
    has_exact: [bool; BLOCKS],
    /// A hierarchical Z-buffer: the farthest horizon in each block. It is padded for windows that reach past the edge.
    farthest: [f32; BLOCKS + 4 * SIDE_BLOCKS],
    /// The (triangle, block) pairs that a batch of triangles may touch.
    jobs: [u32; (BLOCKS * queue::BATCH + 1) * WIDTH],
    batch: raster::Batch,
    queue: queue::Queue,
}

impl Default for TileMemory {
    fn default() -> Self {
        Self {
            horizons: [Row::default(); BLOCKS],
            ceilings: [Row::default(); BLOCKS],
            candidates: [Row::default(); BLOCKS],
            owners: [Row::default(); BLOCKS],
            exact: [Rows::default(); BLOCKS],
            has_exact: [false; BLOCKS],
            farthest: [0.0; _],
            jobs: [0; _],
            batch: Default::default(),
            queue: Default::default(),
        }
    }
}

/// A tile's part of an image.
#[derive(Clone, Copy)]
pub struct Area {
    /// The column and row of its first pixel.
    pub start: [u32; 2],
    /// Its width and height, which are less than [`SIDE`] at the image's edges.
    pub size: [u32; 2],
}

/// The column and row of each lane within a square of four by four.
#[lanes]
fn lane_places<L: Vector>() -> [Uint<L>; 2] {
    let lanes = L::uints(&LANE_INDICES.0);
    [lanes & 3, lanes >> 2]
}

#[lanes]
impl Area {
    /// The index of each block that has a pixel.
    pub fn blocks(self) -> impl Iterator<Item = usize> {
        let [across, down] = self.size.map(|side| side.div_ceil(BLOCK_SIDE) as usize);
        let mut next = 0;
        std::iter::from_fn(move || {
            let block = next;
            next += if block % SIDE_BLOCKS + 1 < across { 1 } else { SIDE_BLOCKS + 1 - across };
            (block < down * SIDE_BLOCKS).then_some(block % BLOCKS)
        })
    }

    /// The columns and rows of a block's pixels in the image, and which of them exist.
    pub fn pixels<L: Vector>(self, block: usize) -> ([Uint<L>; 2], Mask<L>) {
        let (corner, lanes) = ([block % SIDE_BLOCKS, block / SIDE_BLOCKS], lane_places::<L>());
        let [x, y] = each([0, 1], |axis| lanes[axis] + corner[axis] as u32 * BLOCK_SIDE);
        ([x + self.start[0], y + self.start[1]], x.lt(self.size[0]) & y.lt(self.size[1]))
    }
}

/// One sample of each pixel of a tile.
pub struct Tile<'a, L: Vector> {
    geometry: Geometry<'a, L>,
    sample: &'a Sample<L>,
    area: Area,
    frustum: Frustum,
    /// The inverse depth of the near clip. Whatever is certainly nearer is clipped.
    clip_nearness: f32,
    culls_back_faces: bool,
    memory: &'a mut TileMemory,
}

#[lanes]
impl<'a, L: Vector> Tile<'a, L> {
    /// Walks the geometry. [`first_hit`](Self::first_hit) then gives each block's hits.
    pub fn walk(
        l: L,
        geometry: Geometry<'a, L>,
        sample: &'a Sample<L>,
        area: Area,
        memory: &'a mut TileMemory,
        stack: &Stack,
    ) -> Self {
        let number = |value: Float<L>| f32::from_bits(first(value.to_bits()));
        let xyz = |vector: Vec3<L>| each(vector.to_array(), number);
        let (pinhole, constants) = (&sample.view.pinhole, &geometry.context.constants);
        let start = each([0, 1], |axis| area.start[axis] as f32 + number(sample.offset[axis]));
        let frustum = Frustum::new(
            xyz(pinhole.origin),
            xyz(pinhole.corner),
            each(pinhole.steps, xyz),
            start,
            area.size,
        );

        let (horizon, ceiling) =
            ((1.0 - LEEWAY) / number(constants.far), (1.0 + LEEWAY) / number(constants.far));
        for block in area.blocks() {
            // Pixels outside the image get a horizon that culls everything.
            memory.horizons[block] =
                L::float_row(area.pixels::<L>(block).1.select(Float::from(horizon), 2.0 * AT_EYE));
            memory.ceilings[block] = L::float_row(ceiling.into());
            (memory.candidates[block], memory.has_exact[block], memory.farthest[block]) =
                (Row::default(), false, horizon);
        }
        let clip_nearness = (1.0 + LEEWAY) / number(constants.near);
        let culls_back_faces = L::bits(constants.two_sided) == 0;
        let mut tile = Self { geometry, sample, area, frustum, clip_nearness, culls_back_faces, memory };
        geometry.walk(l, &mut tile, stack);
        tile.flush(l);
        tile.resolve(l, stack);
        tile
    }
}
