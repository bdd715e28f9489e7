//! Random numbers: the portable xorshift32 of RLtools, and the hashed streams that rendering uses.

use crate::lanes::{Float, Lanes, State, Uint, lanes};
use crate::math::pow2;
use core::f64::consts::TAU;
use core::num::NonZeroU32;

/// Marsaglia's xorshift generator with shifts 13, 17 and 5, seeded and sampled as RLtools does.
///
/// ```
/// use bitray_core::rng::Xorshift32;
///
/// let mut rng = Xorshift32::new(42);
/// let saved = rng.state();
/// let roll = rng.uniform_int(1, 6);
/// assert_eq!(Xorshift32::from_state(saved).uniform_int(1, 6), roll);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Xorshift32(NonZeroU32);

impl Xorshift32 {
    const BASE: NonZeroU32 = NonZeroU32::new(0xAAAA_AAAA).unwrap();

    /// The generator whose state is `0xAAAAAAAA + seed`, or `0xAAAAAAAA` where that is 0.
    pub fn new(seed: u32) -> Self {
        Self(NonZeroU32::new(Self::BASE.get().wrapping_add(seed)).unwrap_or(Self::BASE))
    }

    /// The whole state, to save.
    pub fn state(&self) -> NonZeroU32 {
        self.0
    }

    /// Restores a saved state.
    pub fn from_state(state: NonZeroU32) -> Self {
        Self(state)
    }

    /// Steps the state and returns it.
    pub fn next_u32(&mut self) -> u32 {
        let mut state = self.0.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.0 = NonZeroU32::new(state).expect("each step is a bijection that fixes zero");
        state
    }

    /// An integer from `low` to `high`, both included, by the remainder of the state.
    ///
    /// # Panics
    /// If `low` exceeds `high`.
    pub fn uniform_int(&mut self, low: i32, high: i32) -> i32 {
        assert!(low <= high, "the range {low}..={high} is empty");
        let choices = u64::from(high.abs_diff(low)) + 1;
        low.wrapping_add((u64::from(self.next_u32()) % choices) as i32)
    }

    /// A number from `low` to `high`; rounding can reach either end.
    pub fn uniform(&mut self, low: f32, high: f32) -> f32 {
        self.next_u32() as f32 * pow2(-32) * (high - low) + low
    }

    /// A normal sample by the Box-Muller transform. It takes two steps.
    pub fn normal(&mut self, mean: f32, std: f32) -> f32 {
        let (first, second) = (f64::from(self.uniform(0.0, 1.0)), f64::from(self.uniform(0.0, 1.0)));
        (libm::sqrt(-2.0 * libm::log(first)) * libm::cos(TAU * second)) as f32 * std + mean
    }
}

/// `N` generators, where stream `i` starts from `seed + i`.
///
/// Arrays of neighbouring seeds therefore share all but one stream; [`HashedStream`] has no such overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayEngine<const N: usize>(pub [Xorshift32; N]);

impl<const N: usize> ArrayEngine<N> {
    /// The streams of `seed`.
    pub fn new(seed: u32) -> Self {
        Self(core::array::from_fn(|i| Xorshift32::new(seed.wrapping_add(i as u32))))
    }

    /// The whole state, to save.
    pub fn states(&self) -> [NonZeroU32; N] {
        self.0.each_ref().map(Xorshift32::state)
    }

    /// Restores a saved state.
    pub fn from_states(states: [NonZeroU32; N]) -> Self {
        Self(states.map(Xorshift32::from_state))
    }
}

/// A normal distribution as policy gradients use it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normal {
    /// The mean.
    pub mean: f32,
    /// The natural logarithm of the standard deviation.
    pub log_std: f32,
}

impl Normal {
    /// The natural logarithm of the density at `sample`.
    pub fn log_prob(self, sample: f32) -> f32 {
        const LOG_SQRT_TAU: f32 = 0.918_938_5;
        -LOG_SQRT_TAU - self.log_std - 0.5 * self.score(sample) * self.score(sample)
    }

    /// The derivative of [`log_prob`](Self::log_prob) by the mean.
    pub fn d_log_prob_d_mean(self, sample: f32) -> f32 {
        self.score(sample) / libm::expf(self.log_std)
    }

    /// The derivative of [`log_prob`](Self::log_prob) by `log_std`.
    pub fn d_log_prob_d_log_std(self, sample: f32) -> f32 {
        self.score(sample) * self.score(sample) - 1.0
    }

    /// The derivative of [`log_prob`](Self::log_prob) by the sample.
    pub fn d_log_prob_d_sample(self, sample: f32) -> f32 {
        -self.d_log_prob_d_mean(sample)
    }

    fn score(self, sample: f32) -> f32 {
        (sample - self.mean) / libm::expf(self.log_std)
    }
}

/// Random numbers that are a pure function of their keys, and so of no thread, tile or order.
#[derive(Clone, Copy, State)]
pub struct HashedStream<L: Lanes> {
    state: Uint<L>,
}

#[lanes]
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
