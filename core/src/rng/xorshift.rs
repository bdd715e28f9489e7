//! The portable generator of RLtools.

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
/// Arrays of neighbouring seeds therefore share all but one stream; [`HashedStream`](super::HashedStream) has no such
/// overlap.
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
