//! Arithmetic whose bits change if a device fuses, reorders or rounds differently.

use crate::lanes::{Float, Lanes, Uint, each, lanes};
use crate::layout::Buffer;
use crate::math::GRID;
use crate::rng::HashedStream;

/// What each of [`results`] exercises.
pub const CHECKS: [&str; 8] = [
    "separate multiply and add",
    "separate products in a difference",
    "the order of a sum",
    "the order of a product with constants",
    "adding and subtracting a constant",
    "division and roots",
    "exponentials and logarithms",
    "trigonometry",
];

/// The bits of each check on the numbers that `index` seeds.
#[lanes]
pub fn results<L: Lanes>(index: Uint<L>) -> [Uint<L>; CHECKS.len()] {
    let [a, b, c, d] = each([0, 1, 2, 3], |k| HashedStream::new(index).uniform(k) * 3.7 + 0.1);
    let values = [
        a * b + c,
        a * b - c * d,
        (a + b) - (a + c) + d,
        (a * 3.0) * 5.0,
        (a * 1e-5).snap(GRID),
        a.recip() + b.rsqrt(),
        a.exp2() * b.log2(),
        (a * 9.0).sin_cos().0.atan2(b - c),
    ];
    each(values, |value: Float<L>| value.flush_to_zero().to_bits())
}

#[lanes]
pub(super) fn run<L: Lanes>(l: L, index: Uint<L>) {
    l.store_words(Buffer::Answers, index * CHECKS.len() as u32, &results(index));
}
