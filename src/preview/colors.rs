//! From an output's values to colours.

use crate::Output;
use crate::ids::MISS;
use bitray_core::color::encode_srgb;
use bitray_core::lanes::{Float, Host};
use std::f32::consts::TAU;

type Rgba = [u8; 4];

const BLACK: Rgba = [0, 0, 0, 255];
const GREEN: Rgba = [60, 170, 90, 255];

/// In the order of [`FlowStatus`](crate::FlowStatus).
const STATUSES: [Rgba; 5] = [GREEN, BLACK, [60, 100, 230, 255], [240, 200, 50, 255], [220, 50, 50, 255]];

/// The share of the values at each end that a colour scale leaves out.
const OUTLIERS: f32 = 0.02;

/// The least flow that is fully saturated, in pixels, so that rounding errors stay white.
const LEAST_FLOW: f32 = 0.1;

/// An sRGB colour for each pixel or probe in some of an output's [words](crate::Frame::words), all on one scale.
pub fn colorize(output: Output, words: &[u32]) -> Vec<[u8; 4]> {
    let floats: &[f32] = bytemuck::cast_slice(words);
    let labels = |color: fn(u32) -> Rgba| words.iter().map(|&word| color(word)).collect();
    match output {
        Output::Rgb => labels(u32::to_ne_bytes),
        Output::RgbFloat => floats.as_chunks().0.iter().map(|&color| opaque(color)).collect(),
        Output::Radiance | Output::Albedo => {
            floats.as_chunks().0.iter().map(|&color| encoded(color)).collect()
        }
        Output::Variance => {
            floats.as_chunks().0.iter().map(|color: &[f32; 3]| encoded(color.map(f32::sqrt))).collect()
        }
        Output::Alpha => floats.iter().map(|&alpha| opaque([alpha; 3])).collect(),
        Output::Depth | Output::Range | Output::ProbeDistance => distances(floats),
        Output::Instance | Output::Semantic => labels(id_color),
        Output::Normals | Output::ShadingNormals => {
            floats.as_chunks().0.iter().map(|&normal| normal_color(normal)).collect()
        }
        Output::FlowBackward | Output::FlowForward => flows(floats.as_chunks().0),
        Output::FlowBackwardStatus | Output::FlowForwardStatus => {
            labels(|status| STATUSES.get(status as usize).copied().unwrap_or(BLACK))
        }
        Output::Points | Output::CameraPoints => {
            floats.as_chunks().0.iter().map(|&point| point_color(point)).collect()
        }
        Output::ProbeHit => labels(|hit| if hit == 0 { BLACK } else { GREEN }),
        Output::Diverged => labels(|flag| if flag == 0 { BLACK } else { opaque([1.0, 0.0, 0.0]) }),
    }
}

fn encoded(linear: [f32; 3]) -> Rgba {
    opaque(linear.map(|value| encode_srgb(Float::<Host>(value)).0))
}

/// Red, green and blue rise along x, y and z, and start again at each metre.
fn point_color(point: [f32; 3]) -> Rgba {
    if point[0].is_finite() {
        opaque(point.map(|value| 0.15 + 0.85 * (value - value.floor())))
    } else {
        BLACK
    }
}

/// The colour of an instance id or a class. Nearby ids are far apart in colour, and only a miss is black.
pub fn id_color(id: u32) -> [u8; 4] {
    if id == MISS {
        return BLACK;
    }
    // Low-discrepancy sequences, from the golden ratio and the plastic number, keep nearby ids far apart.
    let turn = |step: u32| (id.wrapping_add(1).wrapping_mul(step) >> 8) as f32 / (1 << 24) as f32;
    hsv(turn(0x9E37_79B9), 0.4 + 0.55 * turn(0xC13F_A9A9), 1.0 - 0.45 * turn(0x91E1_0DA5))
}

fn normal_color(normal: [f32; 3]) -> Rgba {
    if normal == [0.0; 3] { BLACK } else { opaque(normal.map(|value| 0.5 + 0.5 * value)) }
}

fn distances(distances: &[f32]) -> Vec<Rgba> {
    let is_hit = |distance: &f32| distance.is_finite();
    let log = |distance: f32| libm::logf(distance.max(f32::MIN_POSITIVE));
    let [near, far] = usual_range(distances.iter().copied().filter(is_hit)).map(log);
    // A flat wall's rounding errors must not span the whole scale.
    let (middle, span) = ((near + far) / 2.0, (far - near).max(0.01));
    let color = |distance: f32| {
        let nearness = (0.5 + (middle - log(distance)) / span).clamp(0.0, 1.0);
        let [red, green, blue] = colorous::VIRIDIS.eval_continuous(nearness.into()).into_array();
        [red, green, blue, 255]
    };
    distances.iter().map(|distance| if is_hit(distance) { color(*distance) } else { BLACK }).collect()
}

fn flows(vectors: &[[f32; 2]]) -> Vec<Rgba> {
    let length = |&[x, y]: &[f32; 2]| libm::hypotf(x, y);
    let [_, longest] = usual_range(vectors.iter().map(length).filter(|&length| length > 0.0));
    let color = |vector @ &[x, y]: &[f32; 2]| {
        hsv(libm::atan2f(y, x) / TAU, (length(vector) / longest.max(LEAST_FLOW)).min(1.0), 1.0)
    };
    vectors.iter().map(color).collect()
}

/// The least and the greatest value that is no outlier, or zeros if there are no values.
fn usual_range(values: impl Iterator<Item = f32>) -> [f32; 2] {
    let mut values: Vec<_> = values.collect();
    let Some(last) = values.len().checked_sub(1) else { return [0.0; 2] };
    let skipped = (last as f32 * OUTLIERS) as usize;
    [skipped, last - skipped].map(|rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// `hue` is in turns from red.
fn hsv(hue: f32, saturation: f32, value: f32) -> Rgba {
    opaque([5.0, 3.0, 1.0].map(|offset| {
        let sector = (offset + 6.0 * hue).rem_euclid(6.0);
        value * (1.0 - saturation * sector.min(4.0 - sector).clamp(0.0, 1.0))
    }))
}

fn opaque(color: [f32; 3]) -> Rgba {
    let [red, green, blue] = color.map(|share| (share * 255.0 + 0.5) as u8);
    [red, green, blue, 255]
}
