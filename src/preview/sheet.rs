//! Many cameras in one picture.

use super::colorize;
use super::tile::Tile;
use crate::{Frame, Image, Output, Settings};

/// Pixels between tiles, and their colour.
const GAP: u32 = 2;
const GAP_COLOR: [u8; 4] = [32, 32, 32, 255];

/// Small images are enlarged by a whole factor until the longer side of the sheet is about this long.
const COMFORTABLE_SIDE: u32 = 768;

/// A grid of one output's first cameras, row by row and on one colour scale.
///
/// It keeps only what it shows, so a batch that is rendered in parts can be added part by part.
#[derive(Debug)]
pub struct ContactSheet {
    output: Output,
    cameras: usize,
    /// Columns and rows.
    grid: [u32; 2],
    tile_size: [u32; 2],
    tile: Tile,
    added: usize,
    words: Vec<u32>,
}

impl ContactSheet {
    /// The most cameras that a sheet shows.
    pub const MAX_CAMERAS: usize = 256;
    /// The longest side of a sheet, in pixels. Images are reduced to fit.
    pub const MAX_SIDE: u32 = 2048;

    /// An empty sheet for so many cameras, rendered with these settings.
    pub fn new(output: Output, settings: &Settings, cameras: usize) -> Self {
        let cameras = cameras.min(Self::MAX_CAMERAS);
        let natural = Tile::natural_size(output, settings).map(|side| side.max(1));
        let grid = grid(cameras.max(1) as u32, natural);
        let tile_size = tile_size(grid, natural);
        let tile = Tile::new(output, settings, tile_size);
        Self { output, cameras, grid, tile_size, tile, added: 0, words: Vec::new() }
    }

    /// Adds a frame's cameras, as far as there is room.
    ///
    /// # Panics
    /// If the frame's images or probes are fewer than those of the sheet's settings.
    pub fn add(&mut self, frame: &Frame) {
        let cameras = frame.cameras(self.output).iter().take(self.cameras - self.added);
        let output = self.output;
        cameras
            .filter_map(|&camera| frame.camera_words(output, camera))
            .for_each(|words| self.add_camera(words));
    }

    /// Like [`add`](Self::add), for one camera's [words](Frame::camera_words).
    pub fn add_camera(&mut self, words: &[u32]) {
        if self.added < self.cameras {
            self.words.extend(self.tile.sample(words));
            self.added += 1;
        }
    }

    /// The picture of what has been added.
    pub fn image(&self) -> Image {
        let colors = colorize(self.output, &self.words);
        let [tile_width, tile_height] = self.tile_size;
        let [across, down] = self.tile_size.map(|side| side + GAP);
        Image::from_fn(self.grid[0] * across - GAP, self.grid[1] * down - GAP, |x, y| {
            let (tile, x, y) = (y / down * self.grid[0] + x / across, x % across, y % down);
            let color = colors.get(((tile * tile_height + y) * tile_width + x) as usize);
            color.filter(|_| x < tile_width && y < tile_height).copied().unwrap_or(GAP_COLOR)
        })
    }
}

/// The columns and rows that best fill a landscape page.
fn grid(cameras: u32, [width, height]: [u32; 2]) -> [u32; 2] {
    let grids = (1..=cameras).map(|columns| [columns, cameras.div_ceil(columns)]);
    let page = |&[columns, rows]: &[u32; 2]| ((columns * width * 4).max(rows * height * 7), columns * rows);
    grids.min_by_key(page).unwrap_or([1, 1])
}

fn tile_size(grid: [u32; 2], natural: [u32; 2]) -> [u32; 2] {
    let factor_to_fill = |side: u32| {
        let along = |axis: usize| f64::from((side + GAP) / grid[axis] - GAP) / f64::from(natural[axis]);
        along(0).min(along(1))
    };
    let factor =
        factor_to_fill(COMFORTABLE_SIDE).floor().max(1.0).min(factor_to_fill(ContactSheet::MAX_SIDE));
    natural.map(|side| ((f64::from(side) * factor).round() as u32).max(1))
}
