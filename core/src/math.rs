//! Division, roots and transcendentals from add, subtract, multiply and integer operations alone.
//!
//! Devices round their own versions differently; these give the same bits everywhere. The stated errors
//! are against `f64`, and `tests/core/math.rs` checks them.

use crate::lanes::{Float, Lanes, Mask, Uint, Vec3, lanes};
use core::f32::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

/// 2 to the power of `exponent`, from -126 to 127.
pub const fn pow2(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// The spacing, in metres, of the grid that world-space vertices and ray origins lie on.
pub const GRID: f32 = pow2(-32);

/// Magnitudes below this are zero to [`Float::flush_to_zero`].
pub const TINY: f32 = pow2(-40);

const EXPONENT_BITS: u32 = 0x7F80_0000;
const MAGNITUDE_BITS: u32 = 0x7FFF_FFFF;

/// Horner's rule, with the constant term first.
#[lanes]
pub(crate) fn polynomial<L: Lanes, const N: usize>(x: Float<L>, coefficients: [f32; N]) -> Float<L> {
    let mut sum = Float::from(coefficients[N - 1]);
    for k in 2..=N {
        sum = sum * x + coefficients[N - k];
    }
    sum
}

#[lanes(operations)]
impl<L: Lanes> Float<L> {
    /// `1 / self`, within 1.5 ulp, for magnitudes from 2^-124 to 2^124.
    pub fn recip(self) -> Self {
        let mut y = Self::from_bits(0x7EF3_11C7 - self.to_bits());
        y = y * (2.0 - self * y);
        y = y * (2.0 - self * y);
        y + y * (1.0 - self * y)
    }

    /// `self / divisor`, with the divisor clamped to at least 2^-60.
    pub fn over(self, divisor: Self) -> Self {
        self * divisor.max(pow2(-60)).recip()
    }

    /// `1 / sqrt(self)`, within 1.5 ulp, from 2^-124 to 2^124.
    pub fn rsqrt(self) -> Self {
        let (half, y) = (self * 0.5, self.rough_rsqrt());
        y + y * (0.5 - half * y * y)
    }

    /// The same, within 5e-6 of its value.
    pub fn rough_rsqrt(self) -> Self {
        let half = self * 0.5;
        let mut y = Self::from_bits(0x5F37_5A86 - (self.to_bits() >> 1));
        y = y * (1.5 - half * y * y);
        y * (1.5 - half * y * y)
    }

    /// The square root, within 2.5 ulp, from 2^-100 to 2^124. Anything less gives 0.
    pub fn sqrt(self) -> Self {
        let least = pow2(-100);
        self.ge(least).select(self * self.max(least).rsqrt(), 0.0)
    }

    /// 2 to the power of `self`, within 1.5 ulp. The argument is clamped to between -124 and 127.
    pub fn exp2(self) -> Self {
        let x = self.clamp(-124.0, 127.0);
        let whole = (x + 0.5).floor();
        let taylor = [1.0, 1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
        Self::from_bits(polynomial((x - whole) * LN_2, taylor).to_bits() + (whole.truncate() << 23))
    }

    /// The base-2 logarithm of a positive normal number, within 5 ulp.
    pub fn log2(self) -> Self {
        let (exponent, mantissa) = self.split_exponent();
        let s = (mantissa - 1.0) * (mantissa + 1.0).recip();
        let atanh = s * polynomial(s * s, [1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0]);
        exponent + atanh * (2.0 * LOG2_E)
    }

    /// `self`, from 0 to 1, to a power of 0 or more, within 5e-4. It is never below 2^-30.
    pub fn rough_power(self, exponent: Self) -> Self {
        let (whole, mantissa) = self.clamp(pow2(-60), 1.0).split_exponent();
        let excess = mantissa - 1.0;
        let logarithm = whole + excess * polynomial(excess, [1.44226, -0.72419, 0.51157, -0.32912]);
        let power = (logarithm * exponent).max(-30.0);
        let fraction = polynomial(power - power.floor(), [1.0, 0.69557, 0.22616, 0.07815]);
        Self::from_bits(fraction.to_bits() + (power.floor().truncate() << 23))
    }

    /// A positive normal number's power of two, and its mantissa between the roots of 1/2 and 2.
    fn split_exponent(self) -> (Self, Self) {
        let biased = (self.to_bits() + (1f32.to_bits() - (SQRT_2 / 2.0).to_bits())) >> 23;
        let exponent = biased - 127;
        (exponent.to_float(), Self::from_bits(self.to_bits() - (exponent << 23)))
    }

    /// The sine and cosine, within 2e-7 up to 8192 radians, and within the argument's ulp up to 2^22.
    pub fn sin_cos(self) -> (Self, Self) {
        // Cody and Waite's reduction: the first two parts of π/2 are short, so their multiples are exact.
        let quadrant = (self * FRAC_2_PI + 0.5).floor();
        let x = self - quadrant * 1.570_312_5 - quadrant * 4.837_513e-4 - quadrant * 7.549_79e-8;
        let square = x * x;
        let sin =
            x + x * square * polynomial(square, [-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0]);
        let cos =
            polynomial(square, [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0]);
        let quadrant = quadrant.truncate();
        let (sin, cos) = quadrant.has(1).select((cos, -sin), (sin, cos));
        quadrant.has(2).select((-sin, -cos), (sin, cos))
    }

    /// The angle of the point (`x`, `self`), within 4e-7. It is 0 at the origin, and π along the negative x axis.
    pub fn atan2(self, x: Self) -> Self {
        let (small, large) = (self.abs().min(x.abs()), self.abs().max(x.abs()).max(pow2(-100)));
        let past_sixteenth = small.gt(large * (SQRT_2 - 1.0));
        let (rise, run) = past_sixteenth.select((small - large, small + large), (small, large));
        let z = rise * run.recip();
        let series =
            [-1.0 / 3.0, 1.0 / 5.0, -1.0 / 7.0, 1.0 / 9.0, -1.0 / 11.0, 1.0 / 13.0, -1.0 / 15.0, 1.0 / 17.0];
        let mut angle = z + z * z * z * polynomial(z * z, series);
        angle = past_sixteenth.select(FRAC_PI_4 + angle, angle);
        angle = self.abs().gt(x.abs()).select(FRAC_PI_2 - angle, angle);
        angle = x.lt(0.0).select(PI - angle, angle);
        self.lt(0.0).select(-angle, angle)
    }

    /// A multiple of `grid`, a power of two, that is within a step or an ulp of `self`.
    pub fn snap(self, grid: f32) -> Self {
        let offset = grid * pow2(24);
        (self + offset) - offset
    }

    /// `self`, with magnitudes below [`TINY`] made +0. Inputs pass through this on entry and outputs on exit, so that
    /// no result depends on subnormals or the sign of zero.
    pub fn flush_to_zero(self) -> Self {
        let bits = self.to_bits();
        Self::from_bits((bits & MAGNITUDE_BITS).lt(TINY.to_bits()).select(Uint::from(0), bits))
    }

    /// `self`, moved by one period at most into the period that begins at `start`.
    pub fn wrap(self, start: Self, period: Self) -> Self {
        self.lt(start).select(self + period, self.gt(start + period).select(self - period, self))
    }

    /// -1 or 1. Anything too small for a device to tell from zero reliably counts as positive.
    pub fn robust_sign(self) -> Self {
        self.lt(-pow2(-100)).select(Self::from(-1.0), 1.0)
    }

    /// Whether the magnitude is `limit` at most. It reads the bits, so it is false for NaN on every device.
    pub fn is_within(self, limit: f32) -> Mask<L> {
        (self.to_bits() & MAGNITUDE_BITS).lt(limit.to_bits() + 1)
    }

    /// `self`, or `least` where its magnitude is smaller than that: a safe divisor.
    pub fn or_at_least(self, least: f32) -> Self {
        self.abs().lt(least).select(Self::from(least), self)
    }
}

#[lanes(operations)]
impl<L: Lanes> Vec3<L> {
    /// This vector at unit length, and the reciprocal of its length. Both are zero below a length of 2^-70.
    pub fn direction_and_inverse_length(self) -> (Self, Float<L>) {
        // An exact scale by a power of two keeps the squares in range.
        let (reach, least) = (self.reach(), pow2(-70));
        let scale = Float::from_bits(0x7F00_0000 - (reach.max(least).to_bits() & EXPONENT_BITS));
        let scaled = self * scale;
        let factor = reach.lt(least).select(Float::from(0.0), scaled.dot(scaled).max(1.0).rsqrt());
        (scaled * factor, scale * factor)
    }

    /// This vector at unit length, or zero below a length of 2^-70.
    pub fn normalize(self) -> Self {
        self.direction_and_inverse_length().0
    }

    /// The same sooner, for a length up to 2^60. One below 2^-60 stays short.
    pub fn unit(self) -> Self {
        self * self.dot(self).max(pow2(-120)).rsqrt()
    }

    /// This direction at unit length, or `fallback` where it has none.
    pub fn normalize_or(self, fallback: Self) -> Self {
        let (unit, inverse_length) = self.direction_and_inverse_length();
        inverse_length.gt(0.0).select(unit, fallback)
    }

    /// This direction, mirrored if it points behind the plane with a unit normal.
    pub fn mirrored_toward(self, normal: Self) -> Self {
        self.dot(normal).flush_to_zero().lt(0.0).select(self.reflect(normal), self)
    }

    /// This point on the [`GRID`].
    pub fn snap(self) -> Self {
        self.map(|value| value.snap(GRID))
    }

    /// [`Float::flush_to_zero`] of each component.
    pub fn flush_to_zero(self) -> Self {
        self.map(|value| value.flush_to_zero())
    }

    /// Whether each magnitude is `limit` at most, and none is NaN.
    pub fn is_within(self, limit: f32) -> Mask<L> {
        self.all(|value| value.is_within(limit))
    }
}
