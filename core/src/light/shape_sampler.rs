//! Sampling an emissive shape, through the box around it.
//!
//! Any ray through a box leaves it once, even from within. So a direction is sampled by the point where it leaves,
//! uniformly over the faces' projected area in the shape's own frame. One that misses the shape brings no light.

use crate::hit::Ray;
use crate::lanes::{Float, Lanes, Vec3, each, lanes};
use crate::layout::{Instance, PlacedShape};
use crate::math::pow2;
use crate::sampling::choose;
use crate::shape::Hull;

/// A shape's box, as a point sees it.
pub struct ShapeSampler<'a, L: Lanes> {
    shape: &'a PlacedShape<L>,
    hull: Hull<L>,
    /// The point, in the unit shape's frame.
    eye: Vec3<L>,
    /// For the faces on the positive side of each axis and on the negative: their area times their depth.
    weights: [Vec3<L>; 2],
}

#[lanes]
impl<'a, L: Lanes> ShapeSampler<'a, L> {
    pub fn new(instance: &Instance<L>, shape: &'a PlacedShape<L>, point: Vec3<L>) -> Self {
        let (hull, eye) = (Hull::of_shape(instance), shape.to_unit_frame(point - shape.origin).snap());
        let half = hull.unit_half_size();
        let areas = Vec3::new(half.z, half.z, 1.0.into()) * 4.0;
        let weights = each([half - eye, half + eye], |depths| areas * depths.max(Vec3::splat(0.0)));
        Self { shape, hull, eye, weights }
    }

    /// A unit direction toward the box.
    pub fn sample(&self, [pick, second]: [Float<L>; 2]) -> Vec3<L> {
        let both = self.weights[0] + self.weights[1];
        let (is_x, pick) = choose(pick, both.x.over(self.total()));
        let (is_y, pick) = choose(pick, is_x.select(Float::from(1.0), both.y.over(both.y + both.z)));
        let along = |vector: Vec3<L>| is_x.select(vector.x, is_y.select(vector.y, vector.z));
        let (is_positive, first) = choose(pick, along(self.weights[0]).over(along(both)));
        let (side, [u, v]) =
            (is_positive.select(Float::from(1.0), -1.0), each([first, second], |t| 2.0 * t - 1.0));
        let place =
            is_x.select(Vec3::new(side, u, v), is_y.select(Vec3::new(u, side, v), Vec3::new(u, v, side)));
        let offset = self.hull.transform.vector(place * self.hull.unit_half_size() - self.eye);
        offset.normalize_or([0.0, 0.0, 1.0].into()).flush_to_zero()
    }

    /// The solid-angle pdf of a ray from the point, with a unit direction, that passes through the box.
    pub fn pdf(&self, ray: &Ray<L>) -> Float<L> {
        let [[_, x], [_, y], [_, z]] = self.shape.unit_ray(ray).slabs(self.hull.unit_half_size());
        let distance = x.min(y).min(z).clamp(pow2(-30), pow2(30));
        let volume = self.total() * self.hull.transform.determinant().abs().min(pow2(60));
        (distance * distance * distance * volume.clamp(pow2(-30) * distance, pow2(100)).recip())
            .clamp(pow2(-40), pow2(60))
    }

    fn total(&self) -> Float<L> {
        (self.weights[0] + self.weights[1]).dot(Vec3::splat(1.0)).min(pow2(60))
    }
}
