//! Trilinear texture filtering in linear light.

use crate::lanes::{Float, Lanes, Mask, Uint, Vec3, each, lanes};
use crate::layout::{Texture, texture_flags};
use crate::math::pow2;

/// The first bit and the largest code of each channel of a texel.
const CHANNELS: [(u32, u32); 3] = [(0, 2047), (11, 2047), (22, 1023)];

/// The factor from each channel's squared code to its linear value. Green's code is read where it lies, with no shift.
const CODE_SCALES: [f32; 3] =
    [1.0 / (2047.0 * 2047.0), pow2(-22) / (2047.0 * 2047.0), 1.0 / (1023.0 * 1023.0)];

const _: () = assert!(2047.0 * 2047.0 * CODE_SCALES[0] == 1.0 && 1023.0 * 1023.0 * CODE_SCALES[2] == 1.0);

/// Three linear values from 0 to 1 as one word, which holds their square roots in 11, 11 and 10 bits.
///
/// That is finer than 8-bit sRGB everywhere, and decodes with one multiplication.
#[inline]
pub fn pack_texel(linear: [f32; 3]) -> u32 {
    let code = |k: usize| ((libm::sqrtf(linear[k]) * CHANNELS[k].1 as f32 + 0.5) as u32) << CHANNELS[k].0;
    code(0) | code(1) | code(2)
}

/// How a point's barycentric coordinates change from one pixel to the next, across and down the image.
pub type Footprint<L> = [[Float<L>; 2]; 2];

/// Interpolates three corners' values, by the barycentric coordinates of the second and third.
#[lanes]
pub fn interpolate<L: Lanes>([a, b, c]: [Float<L>; 3], barycentrics: [Float<L>; 2]) -> Float<L> {
    a + ((b - a) * barycentrics[0] + (c - a) * barycentrics[1])
}

/// A texture at a point of a triangle, whose corners have the given u and v.
#[lanes]
pub fn sample<L: Lanes>(
    l: L,
    texture: &Texture<L>,
    corners: [[Float<L>; 3]; 2],
    barycentrics: [Float<L>; 2],
    footprint: Option<&Footprint<L>>,
) -> Vec3<L> {
    let place = each([0, 1], |axis| wrap(interpolate(corners[axis], barycentrics), texture.flags, axis));
    let detail = match footprint {
        Some(footprint) => level_of_detail(texture, corners, footprint),
        None => Float::from(0.0),
    };
    let sharp = texture.flags.has(texture_flags::NEAREST) & detail.le(0.0);
    let (level, share) = (detail.truncate(), detail - detail.floor());
    let mut squares = bilinear(l, texture, level, place, sharp);
    if footprint.is_some() {
        squares = l.when(share.gt(0.0), squares, |l| {
            squares.lerp(bilinear(l, texture, level + 1, place, sharp), share)
        });
    }
    squares * Vec3::from(CODE_SCALES)
}

/// The mean of a texture: its smallest level.
#[lanes]
pub fn mean<L: Lanes>(l: L, texture: &Texture<L>) -> Vec3<L> {
    squared_codes(l.load_texel(texture.image, l.load_texel(texture.image, texture.last_level)))
        * Vec3::from(CODE_SCALES)
}

/// The mip level at which a pixel's longer side spans one texel.
#[lanes]
fn level_of_detail<L: Lanes>(
    texture: &Texture<L>,
    corners: [[Float<L>; 3]; 2],
    footprint: &Footprint<L>,
) -> Float<L> {
    let [across, down] = each(*footprint, |[db, dc]| {
        let [u, v] = each([0, 1], |axis| {
            let [a, b, c] = corners[axis];
            (((b - a) * db + (c - a) * dc).abs() * texture.size[axis].to_float()).min(pow2(20))
        });
        u * u + v * v
    });
    // A float's bits approximate its log2: exactly at powers of two, and within 0.09 between them.
    let octaves = (across.max(down).max(1.0).to_bits() - 1f32.to_bits()) >> 8;
    (octaves.to_float() * pow2(-16)).min(texture.last_level.to_float())
}

/// Applies a texture's wrap mode to a coordinate, which gives a value from 0 to 1.
#[lanes]
fn wrap<L: Lanes>(coordinate: Float<L>, flags: Uint<L>, axis: usize) -> Float<L> {
    let coordinate = coordinate.flush_to_zero();
    let repeated = coordinate - coordinate.floor();
    let mirrored = 1.0 - (coordinate - (coordinate * 0.5).floor() * 2.0 - 1.0).abs();
    let other = flags.has(texture_flags::MIRROR[axis]).select(mirrored, coordinate);
    flags.has(texture_flags::REPEAT[axis]).select(repeated, other).clamp(0.0, 1.0)
}

/// The two texels of a row or column around a coordinate from 0 to 1, and the interpolation weight of the second.
#[lanes]
pub fn neighbours<L: Lanes>(place: Float<L>, size: Uint<L>, repeats: Mask<L>) -> ([Uint<L>; 2], Float<L>) {
    let position = place * size.to_float() + 0.5;
    let (second, last) = (position.truncate(), size - 1);
    let before = second.eq(0).select(repeats.select(last, 0), second - 1);
    let after = second.eq(size).select(repeats.select(Uint::from(0), last), second);
    ([before, after], position - position.floor())
}

/// The squared codes of one level, filtered.
#[lanes]
fn bilinear<L: Lanes>(
    l: L,
    texture: &Texture<L>,
    level: Uint<L>,
    place: [Float<L>; 2],
    sharp: Mask<L>,
) -> Vec3<L> {
    let start = l.load_texel(texture.image, level);
    let size = each(texture.size, |size| (size >> level).signed_max(1));
    let [(columns, across), (rows, down)] = each([0, 1], |axis| {
        let (texels, share) =
            neighbours(place[axis], size[axis], texture.flags.has(texture_flags::REPEAT[axis]));
        (texels, sharp.select((share + 0.5).floor(), share))
    });
    let [top, bottom] = each(rows, |row| {
        let [left, right] = each(columns, |column| {
            squared_codes(l.load_texel(texture.image, start + row * size[0] + column))
        });
        left.lerp(right, across)
    });
    top.lerp(bottom, down)
}

#[lanes]
fn squared_codes<L: Lanes>(texel: Uint<L>) -> Vec3<L> {
    // ORing a code into the mantissa of 2^23 avoids an integer conversion, which is slow on GPUs.
    let [(_, red), (to_green, green), (to_blue, _)] = CHANNELS;
    let [x, y, z] = each([texel & red, texel & (green << to_green), texel >> to_blue], |code| {
        Float::from_bits(code | pow2(23).to_bits()) - pow2(23)
    });
    let codes = Vec3::new(x, y, z);
    codes * codes
}
