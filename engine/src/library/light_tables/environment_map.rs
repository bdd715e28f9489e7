//! Builds an environment map's tables for importance sampling, and its irradiance for diffuse surfaces.

use crate::Error;
use crate::library::store::{Block, Draft, Hasher, Store};
use bitray_core::lanes::{Float, Host, Uint, Vec3};
use bitray_core::layout::{Irradiance, Quad, Quarters, put};
use bitray_core::light::background;
use bitray_core::records::{flushed, flushed3};
use rayon::prelude::*;
use std::f64::consts::PI;
use std::ops::Range;
use std::sync::Arc;

/// The grid of cells has from 2^4 to 2^9 on a side.
const LEVELS: [u32; 2] = [4, 9];

/// The tables of the map in `quads`. The block's summary is the four fields of `LightTables` that describe them.
pub fn obtain(store: &Arc<Store>, quads: &[Quad]) -> Result<Arc<Block>, Error> {
    let key = Hasher::new("environment map tables").add(quads).finish();
    store.obtain(key, || {
        let [width, height, ..] = quads[0];
        let levels = width.max(height).next_power_of_two().ilog2().clamp(LEVELS[0], LEVELS[1]);
        let side = 1 << levels;
        let cells = light_by_cell(&quads[1..], [width as usize, height as usize], side);
        let pdfs = first_node(levels);
        let irradiance = pdfs + side * side / 4;
        store.insert(
            Draft::records(key, irradiance + Irradiance::<Host>::QUADS as usize),
            |address, quads| {
                let weights: Vec<f64> = cells.iter().map(|color| color.iter().sum()).collect();
                let total = write_quarters(quads, &weights, levels, (0, 0), [0, 0]);
                for (word, weight) in quads[pdfs..irradiance].as_flattened_mut().iter_mut().zip(weights) {
                    *word =
                        flushed(if total > 0.0 { weight / total * (side * side) as f64 } else { 1.0 } as f32)
                            .to_bits()
                            .0;
                }
                put(&mut quads[irradiance..], irradiance_of(&cells, side));
                [address, levels, address + pdfs as u32, address + irradiance as u32].map(Uint::<Host>)
            },
        )
    })
}

fn first_node(level: u32) -> usize {
    ((1 << (2 * level)) - 1) / 3
}

/// Each cell's mean radiance times its solid angle. The mean includes every texel that bilinear filtering reads there.
fn light_by_cell(texels: &[Quad], [width, height]: [usize; 2], side: usize) -> Vec<[f64; 3]> {
    // The texels that a cell reads along one axis, with indices shifted by one so that none is negative.
    let reach = |cell: usize, length: usize| -> Range<usize> {
        (2 * cell * length + side) / (2 * side)..(2 * (cell + 1) * length + side).div_ceil(2 * side) + 1
    };
    let cell = |index: usize| {
        let (columns, rows) = (reach(index % side, width), reach(index / side, height));
        let mut sum = [0.0; 3];
        for row in rows.clone().map(|y| &texels[(y.max(1) - 1).min(height - 1) * width..][..width]) {
            for texel in columns.clone().map(|x| row[(x + width - 1) % width]) {
                sum = std::array::from_fn(|k| sum[k] + f64::from(f32::from_bits(texel[k])));
            }
        }
        let sine = libm::sin(PI * ((index / side) as f64 + 0.5) / side as f64);
        sum.map(|sum| {
            sum / (columns.len() * rows.len()) as f64 * sine * (2.0 * PI * PI / (side * side) as f64)
        })
    };
    (0..side * side).into_par_iter().with_min_len(side).map(cell).collect()
}

/// Writes a node of the sampling quadtree and its descendants, and returns their total weight.
fn write_quarters(
    quads: &mut [Quad],
    weights: &[f64],
    levels: u32,
    (level, node): (u32, usize),
    [x, y]: [usize; 2],
) -> f64 {
    if level == levels {
        return weights[(y << levels) + x];
    }
    let [a, b, c, d] = [0, 1, 2, 3].map(|k| {
        write_quarters(quads, weights, levels, (level + 1, 4 * node + 1 + k), [2 * x + k % 2, 2 * y + k / 2])
    });
    let probability = |first: f64, second: f64| {
        flushed(if first + second > 0.0 { first / (first + second) } else { 0.5 } as f32)
    };
    put(
        &mut quads[node..],
        Quarters { upper: probability(a + b, c + d), left: [probability(a, b), probability(c, d)] },
    );
    a + b + c + d
}

/// In spherical harmonics up to order 2, the clamped cosine `max(t, 0)` is `3/32 + t/2 + 15/32 t²`.
fn irradiance_of(cells: &[[f64; 3]], side: usize) -> Irradiance<Host> {
    let mut sums = [[0.0; 3]; 9];
    for (index, color) in cells.iter().enumerate() {
        let place = [index % side, index / side].map(|k| Float::<Host>((k as f32 + 0.5) / side as f32));
        for (k, term) in Irradiance::terms(background::from_uv(place))
            .map(|term| f64::from(term.0))
            .into_iter()
            .enumerate()
        {
            let factor = [term / 2.0, 3.0 / 32.0 + term * (15.0 / 32.0), term * (15.0 / 16.0)][k / 3];
            sums[k] = std::array::from_fn(|channel| sums[k][channel] + color[channel] * factor / PI);
        }
    }
    Irradiance { colors: sums.map(|sum| -> Vec3<Host> { flushed3(sum.map(|value| value as f32)) }) }
}
