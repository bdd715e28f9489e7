//! The random numbers of rendering.

use crate::lanes::{Float, Lanes, State, Uint, lanes};
use crate::math::pow2;

/// Random numbers that are a pure function of their keys, so they depend on no thread, tile or order.
#[derive(Clone, Copy, State)]
pub struct HashedStream<L: Lanes> {
    state: Uint<L>,
}

#[lanes(operations)]
impl<L: Lanes> HashedStream<L> {
    /// The stream of a seed.
    pub fn new(seed: Uint<L>) -> Self {
        Self { state: mix(seed + 0x9E37_79B9) }
    }

    /// An unrelated stream for each value of `key`, such as a frame, a pixel or a sample.
    pub fn branch(self, key: Uint<L>) -> Self {
        Self::new(self.state ^ key)
    }

    /// 32 random bits.
    pub fn bits(self) -> Uint<L> {
        self.state
    }

    /// The stream's number in `[0, 1)` for a dimension.
    pub fn uniform(self, dimension: impl Into<Uint<L>>) -> Float<L> {
        (self.branch(dimension.into()).state >> 8).to_float() * pow2(-24)
    }

    /// Two independent standard normal numbers, from a dimension and the next, by the Box-Muller transform.
    pub fn normals(self, dimension: u32) -> [Float<L>; 2] {
        let radius = ((1.0 - self.uniform(dimension)).log2() * (-2.0 * core::f32::consts::LN_2)).sqrt();
        let (sin, cos) = (self.uniform(dimension + 1) * core::f32::consts::TAU).sin_cos();
        [radius * cos, radius * sin]
    }
}

/// The finaliser of MurmurHash3: a bijection in which each input bit flips half of the output bits.
#[lanes]
fn mix<L: Lanes>(mut x: Uint<L>) -> Uint<L> {
    x = (x ^ (x >> 16)) * 0x85EB_CA6B;
    x = (x ^ (x >> 13)) * 0xC2B2_AE35;
    x ^ (x >> 16)
}
