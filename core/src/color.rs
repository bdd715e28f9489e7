//! From radiance to the colour outputs.

use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::math::polynomial;

/// The sRGB encoding of a linear value, clamped to between 0 and 1.
#[lanes]
pub fn encode_srgb<L: Lanes>(linear: Float<L>) -> Float<L> {
    const KNEE: f32 = 0.003_130_8;
    /// A minimax fit to `(1 + x)^(1 / 2.4)`, for x from 0 to 1.
    const FIT: [f32; 8] = [
        1.0,
        0.416_664_1,
        -0.121_455_99,
        0.063_452_27,
        -0.038_197_98,
        0.021_058_31,
        -0.008_252_287,
        0.001_571_466,
    ];
    /// The same power of 1/2, 1/4, 1/16 and 1/256: one for each bit that the exponent lacks.
    const OCTAVES: [f32; 4] = [0.749_153_55, 0.561_231, 0.314_980_27, 0.099_212_565];
    let bits = linear.clamp(KNEE, 1.0).to_bits();
    let mut power = polynomial(Float::from_bits((bits & 0x7F_FFFF) | 1f32.to_bits()) - 1.0, FIT);
    for (k, factor) in OCTAVES.into_iter().enumerate() {
        power = bits.has(1 << (23 + k)).select(power, power * factor);
    }
    linear.lt(KNEE).select(linear.max(0.0) * 12.92, 1.0 + (power - 1.0) * 1.055).flush_to_zero()
}

/// The linear value of an sRGB encoding of 0 or more.
#[lanes]
pub fn linearize<L: Lanes>(encoded: Float<L>) -> Float<L> {
    let curved = (((encoded + 0.055) * (1.0 / 1.055)).log2() * 2.4).min(40.0).exp2();
    encoded.le(0.04045).select(encoded * (1.0 / 12.92), curved).flush_to_zero()
}

/// The linear value of an 8-bit sRGB code.
pub fn decode_srgb(code: u8) -> f32 {
    let encoded = f64::from(code) / 255.0;
    (if encoded <= 0.04045 { encoded / 12.92 } else { libm::pow((encoded + 0.055) / 1.055, 2.4) }) as f32
}

/// An encoded colour as the bytes red, green, blue and alpha.
#[lanes]
pub fn quantize<L: Lanes>(encoded: Vec3<L>, alpha: Float<L>) -> Uint<L> {
    let [red, green, blue, alpha] =
        each([encoded.x, encoded.y, encoded.z, alpha], |value| (value * 255.0 + 0.5).truncate());
    red | (green << 8) | (blue << 16) | (alpha << 24)
}

/// A running mean, kept as the first sample and the sum of differences from it, so that equal samples
/// average to exactly themselves.
#[derive(Clone, Copy, State)]
pub struct Mean<L: Lanes> {
    first: Vec3<L>,
    differences: Vec3<L>,
}

#[lanes]
impl<L: Lanes> Mean<L> {
    /// The mean with one more sample, or of that sample alone where it `is_first`.
    pub fn add(self, sample: Vec3<L>, is_first: Mask<L>) -> Self {
        let continued = Self { differences: self.differences + (sample - self.first), ..self };
        is_first.select(Self { first: sample, differences: Vec3::splat(0.0) }, continued)
    }

    /// The mean, given one over the number of samples.
    pub fn value(self, share: Float<L>) -> Vec3<L> {
        self.first + self.differences * share
    }
}
