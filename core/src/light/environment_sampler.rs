//! Importance sampling of an environment map.

use super::background;
use crate::lanes::{Float, Lanes, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, LightTables, Quarters};
use crate::math::pow2;
use crate::sampling::choose;
use core::f32::consts::PI;

/// The sampler of a scene that has an environment map.
#[derive(Clone, Copy)]
pub struct EnvironmentSampler<'a, L: Lanes>(pub &'a LightTables<L>);

#[lanes]
impl<L: Lanes> EnvironmentSampler<'_, L> {
    /// Samples a unit direction and its pdf by hierarchical warping, which preserves stratification (Clarberg and
    /// others 2005).
    pub fn sample(self, l: L, random: [Float<L>; 2]) -> (Vec3<L>, Float<L>) {
        let start = ([Uint::from(0); 3], random);
        let ([_, x, y], within) = l.fold(self.0.levels, start, |l, _, ([node, x, y], [across, down])| {
            let quarters = Quarters::load(l, Buffer::Library, self.0.quarters + node);
            let (upper, down) = choose(down, quarters.upper);
            let (left, across) = choose(across, upper.select(quarters.left[0], quarters.left[1]));
            let (right, lower) = ((!left).to_uint(), (!upper).to_uint());
            ([node * 4 + 1 + lower * 2 + right, x * 2 + right, y * 2 + lower], [across, down])
        });
        let step = Float::from_bits((127 - self.0.levels) << 23);
        let direction =
            background::from_uv([(x.to_float() + within[0]) * step, (y.to_float() + within[1]) * step]);
        (direction, self.cell_pdf(l, [x, y], direction))
    }

    /// The pdf of a unit direction.
    pub fn pdf(self, l: L, direction: Vec3<L>) -> Float<L> {
        let side = 1 << self.0.levels;
        let cell = each(background::to_uv(direction), |share| {
            (share * side.to_float()).truncate().signed_min(side - 1)
        });
        self.cell_pdf(l, cell, direction)
    }

    fn cell_pdf(self, l: L, [x, y]: [Uint<L>; 2], direction: Vec3<L>) -> Float<L> {
        let pdf = l.load(Buffer::Library, self.0.pdfs * 4 + (y << self.0.levels) + x);
        let inverse_sine = (direction.x * direction.x + direction.y * direction.y).max(pow2(-40)).rsqrt();
        Float::from_bits(pdf) * inverse_sine * (0.5 / (PI * PI))
    }
}
