//! Images that show something: paintings, rugs and leaves.

use super::dice::Dice;
use super::patterns::{cell, draw, noise, random};
use crate::Image;
use std::array::from_fn;
use std::sync::Arc;

type Color = [f32; 4];

const PAPER: u32 = 0xF1E9DA;

fn ink(hex: u32) -> Color {
    (hex << 8 | 0xFF).to_be_bytes().map(|byte| f32::from(byte) / 255.0)
}

/// `amount` is clamped, so a steep function of distance draws a smooth edge.
fn mix(from: Color, to: Color, amount: f32) -> Color {
    from_fn(|k| from[k] + (to[k] - from[k]) * amount.clamp(0.0, 1.0))
}

fn radius(x: f32, y: f32) -> f32 {
    (x * x + y * y).sqrt()
}

/// Misty ridges under a low sun, for a canvas half again as wide as it is high.
pub(super) fn landscape(dice: &mut Dice) -> Arc<Image> {
    const SIDE: u32 = 192;
    const RIDGES: usize = 4;
    let [sky, haze, land] =
        dice.pick(&[[0x7FA6C4, 0xF8D9B0, 0x1F3D4D], [0xE58F65, 0xFBE3B8, 0x46304F]]).map(ink);
    let (sun, slice) = (dice.between(0.25, 0.75), dice.between(0.0, 1.0));
    let crest = |column: u32, ridge: usize| {
        let (u, row) = (column as f32 / SIDE as f32, slice + ridge as f32 * 0.23);
        0.3 + 0.14 * ridge as f32 + 0.22 * noise(u, row, [4, 64]) + 0.04 * noise(u, row, [16, 64])
    };
    let crests: Vec<[f32; RIDGES]> = (0..SIDE).map(|column| from_fn(|ridge| crest(column, ridge))).collect();
    draw(SIDE, |u, v| {
        let backdrop =
            mix(mix(sky, haze, v * 2.0), ink(0xFFF6E0), (0.1 - radius((u - sun) * 1.5, v - 0.3)) * 150.0);
        (1..).zip(crests[(u * SIDE as f32) as usize]).fold(backdrop, |behind, (nearness, crest)| {
            mix(
                behind,
                mix(haze, land, 0.1 + nearness as f32 * 0.23 - (v - crest) * 0.6),
                (v - crest) * 150.0,
            )
        })
    })
}

/// Quarter circles on a grid of 3 x 4.
pub(super) fn geometric(colors: [u32; 3], dice: &mut Dice) -> Arc<Image> {
    let seed = dice.bits() >> 8;
    let inks = [colors[0], colors[1], colors[2], 0x2B2F36, PAPER].map(ink);
    draw(128, |u, v| {
        let ((column, x), (row, y)) = (cell(u * 3.0), cell(v * 4.0));
        let choice = (random(column + seed, row) * 1000.0) as usize;
        let distance = radius(x - (choice & 1) as f32, y - (choice >> 1 & 1) as f32);
        mix(ink(PAPER), inks[choice / 4 % inks.len()], (0.97 - distance) * 30.0)
    })
}

/// A lattice of diamonds within a striped border.
pub(super) fn rug(field: u32, figure: u32) -> Arc<Image> {
    let (paper, field, figure) = (ink(PAPER), ink(field), ink(figure));
    draw(256, |u, v| {
        let edge = (u.min(1.0 - u) * 1.3).min(v.min(1.0 - v));
        let diamond = (cell(u * 7.0).1 - 0.5).abs() + (cell(v * 5.0).1 - 0.5).abs();
        let lattice = mix(paper, field, (0.05 - (diamond - 0.5).abs()) * 35.0);
        let color = match edge {
            ..0.015 | 0.07..0.08 => paper,
            ..0.07 => field,
            ..0.095 => figure,
            _ => mix(lattice, figure, (0.14 - diamond) * 35.0),
        };
        mix(color, ink(0x8A8072), 0.1 + 0.18 * random((u * 256.0) as u32, (v * 256.0) as u32))
    })
}

/// One veined leaf with its stalk at the bottom, and nothing around it.
pub(super) fn leaf() -> Arc<Image> {
    draw(64, |u, v| {
        let off_centre = (u - 0.5).abs();
        let outline = 1.9 * v * (1.0 - v) * (0.7 + 0.55 * v);
        let rib = (cell((v + off_centre) * 6.0).1 - 0.5).abs().min(off_centre * 7.0);
        let [red, green, blue, _] =
            mix(mix(ink(0x3A7535), ink(0x5E9A45), off_centre * 2.0), ink(0x9CC26B), 0.7 - rib * 6.0);
        [red, green, blue, 0.5 + (outline - off_centre) * 20.0]
    })
}

/// A round clump of small leaves with gaps between them.
pub(super) fn foliage() -> Arc<Image> {
    draw(128, |u, v| {
        let leaves = noise(u, v, [32, 32]);
        let [red, green, blue, _] =
            mix(ink(0x4C7A34), ink(0x9DBE5A), 0.6 * noise(v, u, [16, 16]) + 0.4 * leaves);
        [red, green, blue, 0.5 + (leaves + 0.35 - 2.6 * radius(u - 0.5, v - 0.5)) * 4.0]
    })
}
