//! The test of a ray against a box. It only culls, so it may round as the device prefers.

use super::Query;
use crate::bvh::{Bounds, BoxTransform, MARGIN};
use crate::lanes::{Float, Lanes, Mask, State, Vec3, each, lanes};
use crate::math::pow2;

/// A ray, prepared for boxes.
#[derive(Clone, Copy, State)]
pub struct Slabs<L: Lanes> {
    inverse: Vec3<L>,
    /// The origin's share of each slab's entry and exit, with its margin.
    entry_shift: Vec3<L>,
    exit_shift: Vec3<L>,
    start: Float<L>,
}

#[lanes]
impl<L: Lanes> Slabs<L> {
    /// The ray of a query, from its start on.
    pub fn new(query: &Query<L>) -> Self {
        let (origin, inverse) = (query.ray.origin, query.ray.inverse);
        let (shift, slack) = (-origin * inverse, inverse.abs() * (origin.reach() * MARGIN));
        Self { inverse, entry_shift: shift - slack, exit_shift: shift + slack, start: query.start.sort_key }
    }

    /// Whether a box may hold a hit with a t of `end` at most, and a t that no hit in it is below.
    pub fn reach(&self, Bounds { center, half }: Bounds<L>, end: Float<L>) -> (Mask<L>, Float<L>) {
        let entries = half.loose_fma(-self.inverse.abs(), center.loose_fma(self.inverse, self.entry_shift));
        let exits = half.loose_fma(self.inverse.abs(), center.loose_fma(self.inverse, self.exit_shift));
        // Positive floats order as their bits do, and some GPUs compare three integers at once.
        let (mut entry, mut exit) = (self.start.to_bits(), end.to_bits());
        for (axis_entry, axis_exit) in [(entries.x, exits.x), (entries.y, exits.y), (entries.z, exits.z)] {
            entry = entry.signed_max(axis_entry.to_bits());
            exit = exit.signed_min(axis_exit.to_bits());
        }
        let (entry, exit) = (Float::from_bits(entry), Float::from_bits(exit));
        (entry.le(exit), entry)
    }
}

/// A ray, prepared for the boxes of one instance's tree.
///
/// Those are tight only along the instance's own axes. A ray that hits a triangle passes within a few ulps of
/// it, so slabs along those axes can tell a miss. They cannot bound t, which on a sliver may be anywhere in
/// the triangle's world box; that takes the box's extent along the ray's longest world axis.
#[derive(Clone, Copy, State)]
pub struct TiltedSlabs<L: Lanes> {
    /// The t of a slab's plane, for each unit of a box's coordinate; and the rest of its entry and exit.
    rates: Vec3<L>,
    entry_shift: Vec3<L>,
    exit_shift: Vec3<L>,
    /// Likewise along the longest world axis: the t of a point of the mesh, and its margin.
    gradient: Vec3<L>,
    shift: Float<L>,
    slack: Float<L>,
    start: Float<L>,
}

#[lanes]
impl<L: Lanes> TiltedSlabs<L> {
    /// The ray of a query, from its start on, for an instance whose boxes go to the world by `boxes`.
    pub fn new(query: &Query<L>, boxes: &BoxTransform<L>) -> Self {
        let (ray, transform) = (&query.ray, boxes.transform);
        let offset = transform.origin - ray.origin;
        let margin = boxes.margin() + (ray.origin.reach() + offset.reach() + boxes.radius) * MARGIN;

        // Normals of the faces, in place of an inverse: a flattened instance has none, but has some of these.
        let columns = [transform.x, transform.y, transform.z];
        let ([x, y, z], [a, b, c]) = (columns, each(columns, |column| column.reach().max(pow2(-44))));
        let normals = [y.loose_cross(z), z.loose_cross(x), x.loose_cross(y)];
        let along = |value: [Vec3<L>; 3]| {
            let [x, y, z] = each([0, 1, 2], |k| normals[k].loose_dot(value[k], 0.0.into()));
            Vec3::new(x, y, z)
        };
        // No normal is longer than this, and its rounding error is in proportion.
        let lengths = Vec3::new(b * c, c * a, a * b) * 3.0;
        let (speeds, least) = (along([ray.direction; 3]).to_array(), (lengths * pow2(-30)).to_array());
        let [x, y, z] =
            each([0, 1, 2], |k| speeds[k].abs().lt(least[k]).select(least[k], speeds[k]).loose_recip());
        let inverse = Vec3::new(x, y, z);
        let (shift, slack) = (along([offset; 3]) * inverse, inverse.abs() * lengths * margin);

        let [x, y, z, to_origin] =
            each([transform.x, transform.y, transform.z, offset], |vector| ray.t_along_longest(vector));
        Self {
            rates: along(columns) * inverse,
            entry_shift: shift - slack,
            exit_shift: shift + slack,
            gradient: Vec3::new(x, y, z),
            shift: to_origin,
            slack: ray.t_along_longest(Vec3::splat(margin)).abs(),
            start: query.start.sort_key,
        }
    }

    /// Whether a box may hold a hit with a t of `end` at most, and a number by which nearer boxes come first.
    pub fn reach(&self, Bounds { center, half }: Bounds<L>, end: Float<L>) -> (Mask<L>, Float<L>) {
        let entry =
            half.loose_fma(-self.rates.abs(), center.loose_fma(self.rates, self.entry_shift)).greatest();
        let exit = half.loose_fma(self.rates.abs(), center.loose_fma(self.rates, self.exit_shift)).least();
        let (middle, spread) =
            (center.loose_dot(self.gradient, self.shift), half.loose_dot(self.gradient.abs(), self.slack));
        (entry.le(exit) & (middle - spread).le(end) & (middle + spread).ge(self.start), entry)
    }
}
