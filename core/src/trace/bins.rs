//! The parts that a ray may hit, where it comes from a pinhole or goes to a light.
//!
//! Each view has a grid for its camera, and one for each light. Every column and every row of a grid is a *line*, with a
//! bit for each part that it touches. A ray's candidates are the bits that its column and its row share.

use crate::camera::View;
use crate::context::{Context, FrameConstants};
use crate::lanes::{Float, Lanes, State, Uint, Vec3, each, lanes};
use crate::layout::Buffer;
use crate::math::pow2;

/// The number of a grid's columns, and of its rows. One more of each has every part.
pub const SIDE: u32 = 64;

/// The most lights that have grids. With more, shadow rays take the trees.
pub const MAX_LIGHTS: u32 = 8;

/// The columns, the rows, and a line that has the first slot of each word.
const LINES: u32 = 2 * (SIDE + 1) + 1;

/// A projection from a point or along a direction. A point's coordinates are its first two rows over its depth.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
pub struct Grid<L: Lanes> {
    /// What points are taken relative to.
    pub origin: Vec3<L>,
    /// The rows for the two coordinates and for the depth.
    pub rows: [Vec3<L>; 3],
    /// What is added to the depth: 1 in a parallel projection, and otherwise 0.
    pub depth: Float<L>,
    /// How far from the origin the points that it serves may lie, along any axis.
    pub range: Float<L>,
    /// How far a ray may stray from its cell's line, for each metre.
    pub spread: Float<L>,
    /// How far it may stray besides.
    pub margin: Float<L>,
}

/// One grid's part of [`Buffer::Bins`]: the [`Grid`], a rectangle for each bit, and then the lines.
#[derive(Clone, Copy)]
pub struct Bins<L: Lanes> {
    /// Where it starts.
    pub address: Uint<L>,
    /// The number of words in a line.
    pub words: Uint<L>,
}

/// The words at which the lines of one ray start.
#[derive(Clone, Copy, State)]
pub struct Cell<L: Lanes> {
    /// Its column.
    pub column: Uint<L>,
    /// Its row.
    pub row: Uint<L>,
    /// For each word of those, the slot of its first bit among all overlays.
    pub first_slots: Uint<L>,
}

#[lanes]
impl<L: Lanes> Cell<L> {
    /// That of a pixel's camera rays, if the kernel has bins for them.
    pub fn of_pixel(
        Context { features, constants }: &Context<L>,
        view: &View<L>,
        place: [Uint<L>; 2],
    ) -> Option<Self> {
        if L::IS_MINIMAL || !features.camera_bins {
            return None;
        }
        let bins = Bins::new(constants, constants.view_index(view.world.time_sample, view.camera), 0.into());
        Some(bins.cell(each([0, 1], |axis| place[axis] >> constants.bin_shifts[axis])))
    }
}

#[lanes]
impl<L: Lanes> Bins<L> {
    /// The quads that a grid takes, if its lines have so many words.
    pub fn quads(words: Uint<L>) -> Uint<L> {
        Grid::<L>::QUADS + words * (32 + LINES).div_ceil(4)
    }

    /// Those of the view with an index. Source 0 is its camera, and its lights follow.
    pub fn new(constants: &FrameConstants<L>, view: Uint<L>, source: Uint<L>) -> Self {
        let words = constants.bin_words;
        Self { address: (view * constants.bin_grids + source) * Self::quads(words), words }
    }

    /// Its grid.
    pub fn grid(&self, l: L) -> Grid<L> {
        Grid::load(l, Buffer::Bins, self.address)
    }

    /// The address of its rectangles.
    pub fn rectangles(&self) -> Uint<L> {
        self.address + Grid::<L>::QUADS
    }

    /// The cell in a column and a row.
    pub fn cell(&self, [column, row]: [Uint<L>; 2]) -> Cell<L> {
        let line = |number: Uint<L>| self.rectangles() * 4 + (number + 32) * self.words;
        Cell { column: line(column), row: line(row + (SIDE + 1)), first_slots: line((LINES - 1).into()) }
    }

    /// The cell of the shadow rays from a point, in a light's grid. Points on both sides of the light share its cells.
    pub fn cell_of_point(&self, l: L, point: Vec3<L>) -> Cell<L> {
        let grid = self.grid(l);
        let offset = point - grid.origin;
        let scale = offset.loose_dot(grid.rows[2], grid.depth).abs().max(pow2(-40)).recip();
        let lines = each([0, 1], |axis| {
            let place =
                offset.loose_dot(grid.rows[axis], 0.0.into()).loose_fma(scale, ((SIDE / 2) as f32).into());
            place.clamp(0.0, (SIDE - 1) as f32).truncate()
        });
        self.cell(offset.reach().le(grid.range).select(lines, [SIDE.into(); 2]))
    }
}
