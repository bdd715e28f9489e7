//! The distance from a point to a shape's surface.

use crate::lanes::{Float, Lanes, Uint, Vec3, each, lanes};
use crate::layout::{PlacedShape, ShapeKind};
use crate::math::pow2;

#[lanes]
impl<L: Lanes> PlacedShape<L> {
    /// The distance to its surface, from either side.
    ///
    /// It is a lower bound where the shape is sheared, and inside a capsule whose ends are not spheres.
    pub fn distance(&self, l: L, point: Vec3<L>) -> Float<L> {
        // Along the normals of its faces, the shape has these half sizes, and the point these coordinates.
        let [(a, x), (b, y), (c, z)] = each(self.to_unit, |row| row.direction_and_inverse_length());
        let (half, offset) = (Vec3::new(x, y, z), point - self.origin);
        let place = Vec3::new(a.dot(offset), b.dot(offset), c.dot(offset)).flush_to_zero().abs();
        // Gershgorin's bound on how much those coordinates can stretch a distance.
        let [ab, bc, ca] = each([a.dot(b), b.dot(c), c.dot(a)], |cosine| cosine.abs());
        let shrink = (1.0 + (ab + ca).max(ab + bc).max(bc + ca)).rsqrt();

        let (is_cylinder, beyond) = (ShapeKind::Cylinder.is(self.code), place - half);
        let lateral = ShapeKind::EndlessPlane.is(self.code).select(Vec3::splat(0.0), beyond);
        let flat = ShapeKind::is_plane(self.code).select(Vec3 { z: place.z, ..lateral }, beyond);
        let gaps = l.when(ShapeKind::is_round(self.code), flat, |l| {
            let disc = (Vec3 { z: x.max(y), ..half }, Float::from(0.0));
            let (radii, height) = is_cylinder.select(disc, (half, (place.z - self.aspect * z).max(0.0)));
            let round = ellipsoid_distance(l, radii, Vec3 { z: height, ..place });
            let inside = round.min(0.0);
            Vec3::new(round, inside, is_cylinder.select(beyond.z, inside))
        });
        let outside = gaps.max(Vec3::splat(0.0)).flush_to_zero();
        (outside.dot(outside).sqrt() - gaps.greatest().min(0.0)) * shrink
    }
}

/// The signed distance from a point with no negative coordinate to an ellipsoid on the axes (Eberly 2013).
#[lanes]
fn ellipsoid_distance<L: Lanes>(l: L, radii: Vec3<L>, point: Vec3<L>) -> Float<L> {
    let (size, least) = (radii.greatest(), Vec3::splat(pow2(-20)));
    let radii = (radii * size.recip()).max(least);
    // On an axis the root may vanish, so the point keeps just off them.
    let point = (point * size.recip()).max(radii * least).min(Vec3::splat(pow2(50)));
    let smallest = radii.least() * radii.least();
    let over = |shift: Float<L>| point * (radii * radii - smallest + shift).map(|divisor| divisor.recip());
    // The nearest point is `radii² * over(shift)`, at the shift that puts it on the ellipsoid. Floats order as their
    // bits do, so bisecting those finds it to the last place at any scale.
    let range = each([pow2(-62), pow2(52)], |end| Uint::from(end.to_bits()));
    let [_, shift] = l.fold(30.into(), range, |_, _, [low, high]| {
        let middle = (low + high) >> 1;
        let unit = (over(Float::from_bits(middle)) * radii).min(Vec3::splat(2.0));
        unit.dot(unit).gt(1.0).select([middle, high], [low, middle])
    });
    let (shift, normal) = (Float::from_bits(shift), over(Float::from_bits(shift)));
    normal.dot(normal).sqrt() * (shift - smallest) * size
}
