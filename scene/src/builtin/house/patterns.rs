//! Tileable surface textures. Most are nearly white, so that a material's base colour can tint them.

use super::dice::share;
use crate::{Image, srgb};
use rayon::prelude::*;
use std::sync::Arc;

/// A square image whose sRGB colour and alpha at (u, v), each from 0 to 1, is `texel(u, v)`.
pub(super) fn draw(side: u32, texel: impl Fn(f32, f32) -> [f32; 4] + Sync) -> Arc<Image> {
    let place = |index: u32| (index as f32 + 0.5) / side as f32;
    draw_rows(side, &|y, row| {
        (0..).zip(row).for_each(|(x, out)| *out = texel(place(x), place(y)).map(srgb::quantize));
    })
}

/// Draws an image row by row. It is not generic, so that rayon is compiled once for all the patterns.
fn draw_rows(side: u32, draw_row: &(dyn Fn(u32, &mut [[u8; 4]]) + Sync)) -> Arc<Image> {
    let mut texels = vec![[0; 4]; (side * side) as usize];
    let rows = texels.par_chunks_mut(side as usize).enumerate().with_min_len(32);
    rows.for_each(|(y, row)| draw_row(y as u32, row));
    Arc::new(Image { width: side, height: side, texels })
}

fn grey(value: f32) -> [f32; 4] {
    [value, value, value, 1.0]
}

/// A number from 0 to 1 for each cell of a grid.
pub(super) fn random(x: u32, y: u32) -> f32 {
    let mixed = (x.wrapping_mul(0x9E37_79B1) ^ y.wrapping_mul(0x85EB_CA77)).wrapping_add(0x1656_67B1);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D);
    share((mixed ^ mixed >> 13).wrapping_mul(0x297A_2D39))
}

/// The whole and fractional parts of a positive number.
pub(super) fn cell(value: f32) -> (u32, f32) {
    (value as u32, value - (value as u32) as f32)
}

/// Smooth noise from 0 to 1 with period 1, over a grid whose sides are powers of two.
pub(super) fn noise(u: f32, v: f32, [columns, rows]: [u32; 2]) -> f32 {
    let ((x, s), (y, t)) = (cell(u * columns as f32), cell(v * rows as f32));
    let corner = |right: u32, down: u32| random((x + right) & (columns - 1), (y + down) & (rows - 1));
    let ease = |a: f32, b: f32, t: f32| a + (b - a) * t * t * (3.0 - 2.0 * t);
    ease(ease(corner(0, 0), corner(1, 0), s), ease(corner(0, 1), corner(1, 1), s), t)
}

/// Darker wood is also redder.
fn timber(tone: f32) -> [f32; 4] {
    [tone, tone * (0.75 + 0.25 * tone), tone * (0.55 + 0.45 * tone), 1.0]
}

/// Grain that runs along u.
pub(super) fn wood() -> Arc<Image> {
    draw(256, |u, v| {
        let v = v + 0.04 * noise(u, v, [2, 4]);
        timber(0.82 + 0.11 * noise(u, v, [2, 32]) + 0.07 * noise(u, v, [8, 128]))
    })
}

/// 16 rows of boards along u, two to a row.
pub(super) fn planks() -> Arc<Image> {
    draw(512, |u, v| {
        let (row, across) = cell(v * 16.0);
        let (board, along) = cell(u * 2.0 + random(row, 99) * 2.0);
        let tone = random(row, board & 1);
        let grain = 0.08 * noise(u + tone, v, [8, 128]) + 0.05 * noise(u + tone, v, [32, 512]);
        let gap = if across < 0.03 || along < 0.004 { 0.7 } else { 1.0 };
        timber((0.76 + 0.11 * tone + grain) * gap)
    })
}

pub(super) fn weave() -> Arc<Image> {
    draw(64, |u, v| grey(0.88 + 0.06 * noise(u, v, [8, 64]) + 0.06 * noise(u, v, [64, 8])))
}

/// Carpet, or grass.
pub(super) fn pile() -> Arc<Image> {
    draw(128, |u, v| grey(0.82 + 0.05 * noise(u, v, [8, 8]) + 0.13 * noise(u, v, [128, 128])))
}

pub(super) fn marble() -> Arc<Image> {
    draw(128, |u, v| {
        let turbulence = noise(u, v, [4, 4]) + 0.3 * noise(u, v, [16, 16]);
        let vein = (cell((u + v) * 2.0 + turbulence).1 - 0.5).abs();
        grey(0.82 + 0.08 * (vein * 14.0).min(1.0) + 0.1 * (vein * 3.0).min(1.0))
    })
}

/// Tiles or bricks.
pub(super) struct Masonry {
    pub counts: [u32; 2],
    /// By what share of a tile every other row is shifted.
    pub stagger: f32,
    /// The half width of a joint, as a share of the image.
    pub joint: f32,
    pub joint_tone: f32,
    /// How much darker a tile may be.
    pub variety: f32,
}

impl Masonry {
    const SIDE: u32 = 256;

    /// The tile's own random number, and the height of the surface from 0 in a joint to 1.
    fn sample(&self, u: f32, v: f32) -> (f32, f32) {
        let [columns, rows] = self.counts;
        let (row, down) = cell(v * rows as f32);
        let (column, along) = cell(u * columns as f32 + self.stagger * (row & 1) as f32);
        let edge = (along.min(1.0 - along) / columns as f32).min(down.min(1.0 - down) / rows as f32);
        (random(column % columns, row), (edge / self.joint - 0.5).clamp(0.0, 1.0))
    }

    pub(super) fn colors(&self) -> Arc<Image> {
        draw(Self::SIDE, |u, v| {
            let (tone, height) = self.sample(u, v);
            let face = 1.0 - self.variety * (0.7 * tone + 0.3 * noise(u, v, [32, 32]));
            grey(self.joint_tone + (face - self.joint_tone) * height)
        })
    }

    pub(super) fn normals(&self) -> Arc<Image> {
        let step = 1.0 / Self::SIDE as f32;
        let height = |u: f32, v: f32| self.sample(u + 1.0, v + 1.0).1;
        draw(Self::SIDE, |u, v| {
            let (right, up) =
                (height(u + step, v) - height(u - step, v), height(u, v - step) - height(u, v + step));
            [0.5 - 0.2 * right, 0.5 - 0.2 * up, 1.0, 1.0]
        })
    }
}
