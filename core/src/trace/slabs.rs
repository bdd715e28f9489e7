//! The test of a ray against a box. It only culls, so it may round as the device prefers.

use super::Query;
use crate::bvh::{Bounds, MARGIN, Tolerance};
use crate::lanes::{Affine, Float, Lanes, Mask, State, Vec3, each, lanes};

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
/// Those are tight only along the instance's own axes. A ray that hits a triangle passes within a few ulps of it, so a
/// plane through the ray and one of those axes can tell a miss (Mahovsky and Wyvill 2004). That takes no inverse, which
/// a flattened instance lacks. Such planes cannot bound t, which on a sliver may be anywhere in the triangle's world
/// box; that takes the box's extent along the ray's longest world axis.
#[derive(Clone, Copy, State)]
pub struct TiltedSlabs<L: Lanes> {
    /// The ray's Plücker coordinates in the mesh's frame: for a point p on it, `moment + p × direction` is zero.
    direction: Vec3<L>,
    moment: Vec3<L>,
    /// How far from zero that may be at a hit.
    error: Float<L>,
    /// Along the longest world axis: the t of a point of the mesh, and its margin.
    gradient: Vec3<L>,
    shift: Float<L>,
    slack: Float<L>,
    start: Float<L>,
}

#[lanes]
impl<L: Lanes> TiltedSlabs<L> {
    /// The ray of a query, from its start on, for an instance with this transform.
    pub fn new(query: &Query<L>, transform: Affine<L>, Tolerance { margin, scale }: Tolerance<L>) -> Self {
        let (ray, Affine { x, y, z, origin }, zero) = (&query.ray, transform, Float::from(0.0));
        let offset = origin - ray.origin;
        let margin = (ray.origin.reach() + offset.reach()).loose_fma(MARGIN.into(), margin);
        let [around_y, around_z, around_origin] =
            each([y, z, offset], |vector| vector.loose_cross(ray.direction));
        let [of_x, of_y, of_z] = each([x, y, z], |column| column.loose_dot(around_origin, zero));
        let [along_x, along_y, along_z, shift] =
            each([x, y, z, offset], |vector| ray.t_along_longest(vector));
        Self {
            direction: Vec3::new(
                y.loose_dot(around_z, zero),
                -x.loose_dot(around_z, zero),
                x.loose_dot(around_y, zero),
            ),
            moment: Vec3::new(of_x, of_y, of_z),
            // Three vectors span at most four times the product of their reaches.
            error: 4.0 * scale * ray.direction.reach() * margin,
            gradient: Vec3::new(along_x, along_y, along_z),
            shift,
            slack: ray.t_along_longest(Vec3::splat(margin)).abs(),
            start: query.start.sort_key,
        }
    }

    /// Whether a box may hold a hit with a t of `end` at most, and a number by which nearer boxes come first.
    pub fn reach(&self, Bounds { center, half }: Bounds<L>, end: Float<L>) -> (Mask<L>, Float<L>) {
        let (next, last) = (|v: Vec3<L>| Vec3::new(v.y, v.z, v.x), |v: Vec3<L>| Vec3::new(v.z, v.x, v.y));
        let (ahead, behind) = (next(self.direction), last(self.direction));
        let gap = next(center).loose_fma(behind, last(center).loose_fma(-ahead, self.moment)).abs();
        let width =
            next(half).loose_fma(behind.abs(), last(half).loose_fma(ahead.abs(), Vec3::splat(self.error)));
        let (middle, spread) =
            (center.loose_dot(self.gradient, self.shift), half.loose_dot(self.gradient.abs(), self.slack));
        let is_on_line = gap.x.le(width.x) & gap.y.le(width.y) & gap.z.le(width.z);
        (is_on_line & (middle - spread).le(end) & (middle + spread).ge(self.start), middle - spread)
    }
}
