//! Where a ray enters or leaves a unit shape.
//!
//! Coordinates stay below 2^56 and speeds from 2^-50 to 2^43, so nothing overflows. What underflows is either added to
//! something far larger, or is a t below [`NEAREST`](crate::hit::NEAREST).

use crate::hit::Ray;
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{PlacedShape, ShapeKind, shape_face};
use crate::math::{GRID, pow2};

/// The least magnitude of a component of a [`UnitRay`]'s direction.
const LEAST_SPEED: f32 = pow2(-50);

/// A t beyond every hit, whose product with any speed is finite.
const BEYOND: f32 = pow2(60);

/// The face toward +Z.
const TOP: u32 = 4;

/// A ray in the frame of a unit shape. Its t is that of the ray in the world.
#[derive(Clone, Copy, State)]
pub struct UnitRay<L: Lanes> {
    /// Where it starts.
    pub origin: Vec3<L>,
    /// Where it goes.
    pub direction: Vec3<L>,
}

/// Where a ray's line passes through a shape's surface.
#[derive(Clone, Copy, State)]
pub struct ShapeCrossing<L: Lanes> {
    /// Whether the line meets the shape.
    pub exists: Mask<L>,
    /// Its t, which may be negative.
    pub t: Float<L>,
    /// Its [`shape_face`].
    pub face: Uint<L>,
    /// Whether the line may leave the shape again, at a positive t.
    pub may_exit: Mask<L>,
}

/// The t at which a line enters something convex, and the t at which it leaves.
type Interval<L> = [Float<L>; 2];

#[lanes]
impl<L: Lanes> UnitRay<L> {
    /// Its point at a t.
    pub fn at(&self, t: Float<L>) -> Vec3<L> {
        self.origin + self.direction * t
    }

    /// Its intervals between the faces of a box around the origin, along each axis.
    pub fn slabs(&self, half: Vec3<L>) -> [Interval<L>; 3] {
        let (origin, direction, half) = (self.origin.to_array(), self.direction.to_array(), half.to_array());
        each([0, 1, 2], |k| slab(origin[k], direction[k], half[k]))
    }
}

#[lanes]
impl<L: Lanes> PlacedShape<L> {
    /// A ray in its unit shape's frame.
    pub fn unit_ray(&self, ray: &Ray<L>) -> UnitRay<L> {
        UnitRay {
            origin: self.to_unit_frame(ray.origin - self.origin).snap(),
            direction: self.to_unit_frame(ray.direction).map(|speed| speed.or_at_least(LEAST_SPEED)),
        }
    }

    /// A vector of the world, in that frame.
    pub fn to_unit_frame(&self, vector: Vec3<L>) -> Vec3<L> {
        let [x, y, z] = each(self.to_unit, |row| row.dot(vector));
        Vec3::new(x, y, z)
    }

    /// Where a ray's line enters the shape that `read` gives, or leaves it. A plane is only ever entered, from either
    /// side, and only where that is `wanted`.
    pub fn cross(
        l: L,
        read: impl Fn(L) -> Self,
        ray: &Ray<L>,
        [is_exit, wanted]: [Mask<L>; 2],
    ) -> ShapeCrossing<L> {
        let kind = read(l);
        let is_plane = ShapeKind::is_plane(kind.code);
        // A line leaves where the reversed line enters.
        let sense = is_exit.select(Float::from(-1.0), 1.0);
        let unit = &l.when(!is_plane, UnitRay::zero(), |l| {
            let UnitRay { origin, direction } = read(l).unit_ray(ray);
            UnitRay { origin, direction: direction * sense }
        });
        let mut entry = l.when(ShapeKind::is_round(kind.code), State::zero(), |l| kind.enter_round(l, unit));
        entry = l.when(ShapeKind::Cuboid.is(kind.code), entry, |_| enter_cuboid(unit));
        entry = l.when(is_plane & wanted, entry, |l| read(l).enter_plane(l, ray));
        let face = is_exit.select(entry.face & shape_face::FACE, entry.face);
        ShapeCrossing {
            t: entry.t * sense,
            face,
            may_exit: entry.may_exit & entry.exists & !is_exit,
            ..entry
        }
    }

    /// The outward normal of its unit shape, of unit length, near a point of a face.
    pub fn unit_normal(&self, l: L, point: Vec3<L>, face: Uint<L>) -> Vec3<L> {
        l.when(is_curved(face), flat_normal(face), |_| self.curved_normal(point))
    }

    /// The same with no branch, for code that is deeply nested already.
    pub fn unit_normal_by_select(&self, point: Vec3<L>, face: Uint<L>) -> Vec3<L> {
        is_curved(face).select(self.curved_normal(point), flat_normal(face))
    }

    fn curved_normal(&self, point: Vec3<L>) -> Vec3<L> {
        let beyond =
            ShapeKind::Cylinder.is(self.code).select(Float::from(0.0), point.z - self.on_axis(point.z));
        Vec3 { z: beyond, ..point }.flush_to_zero().normalize_or([1.0, 0.0, 0.0].into())
    }

    /// The nearest height to `z` along the straight part of a round unit shape.
    pub fn on_axis(&self, z: Float<L>) -> Float<L> {
        let straight = ShapeKind::Cylinder.is(self.code).select(Float::from(1.0), self.aspect);
        z.clamp(-straight, straight)
    }

    fn enter_round(&self, l: L, ray: &UnitRay<L>) -> ShapeCrossing<L> {
        // An endless tube is a ball that takes no notice of height.
        let height = ShapeKind::Ellipsoid.is(self.code).select(Float::from(1.0), 0.0);
        let flatten = |vector: Vec3<L>| Vec3 { z: vector.z * height, ..vector };
        let (exists, side @ [entry, _]) = ball(flatten(ray.origin), flatten(ray.direction));
        let (z, curved) = (ray.at(entry.clamp(-BEYOND, BEYOND)).z, Uint::from(shape_face::CURVED));

        let is_at_end = ShapeKind::Capsule.is(self.code) & exists & z.abs().gt(self.aspect);
        let crossing = l.when(is_at_end, entering(exists, side, curved), |_| {
            let origin = Vec3 { z: ray.origin.z - self.on_axis(z), ..ray.origin };
            let (exists, [entry, _]) = ball(origin, ray.direction);
            entering(exists, [entry, side[1]], curved)
        });
        l.when(ShapeKind::Cylinder.is(self.code), crossing, |_| {
            let ends = slab(ray.origin.z, ray.direction.z, 1.0.into());
            let [entry, exit] = [entry.max(ends[0]), side[1].min(ends[1])];
            let face = ends[0].gt(side[0]).select(flat_face(2, ray.direction.z), curved);
            entering(exists & entry.le(exit), [entry, exit], face)
        })
    }

    fn enter_plane(&self, l: L, ray: &Ray<L>) -> ShapeCrossing<L> {
        let (offset, [across, along, up]) = (ray.origin - self.origin, self.to_unit);
        let speed = up.dot(ray.direction).or_at_least(LEAST_SPEED);
        let t = (-up.dot(offset).snap(GRID) * speed.recip()).clamp(-BEYOND, BEYOND);
        let exists = l.when(ShapeKind::Plane.is(self.code), true.into(), |_| {
            let [x, y] = each([across, along], |row| (row.dot(offset) + row.dot(ray.direction) * t).abs());
            x.max(y).le(1.0)
        });
        let face = speed.lt(0.0).select(Uint::from(TOP | shape_face::ENTRY), TOP);
        ShapeCrossing { exists, t, face, may_exit: false.into() }
    }
}

#[lanes]
fn is_curved<L: Lanes>(face: Uint<L>) -> Mask<L> {
    (face & shape_face::FACE).eq(shape_face::CURVED)
}

#[lanes]
fn flat_normal<L: Lanes>(face: Uint<L>) -> Vec3<L> {
    let sign = face.has(1).select(Float::from(-1.0), 1.0);
    let [x, y, z] = each([0, 2, 4], |first| (face & 6).eq(first).select(sign, 0.0));
    Vec3::new(x, y, z)
}

#[lanes]
fn enter_cuboid<L: Lanes>(ray: &UnitRay<L>) -> ShapeCrossing<L> {
    let [x, y, z] = ray.slabs(Vec3::splat(1.0));
    let [entry, exit] = [x[0].max(y[0]).max(z[0]), x[1].min(y[1]).min(z[1])];
    let side = y[0].gt(x[0]).select(flat_face(1, ray.direction.y), flat_face(0, ray.direction.x));
    entering(entry.le(exit), [entry, exit], z[0].eq(entry).select(flat_face(2, ray.direction.z), side))
}

#[lanes]
fn entering<L: Lanes>(exists: Mask<L>, [t, exit]: Interval<L>, face: Uint<L>) -> ShapeCrossing<L> {
    ShapeCrossing { exists, t, face: face | shape_face::ENTRY, may_exit: exit.gt(0.0) }
}

/// The face across an axis through which a line with this speed along it enters.
#[lanes]
fn flat_face<L: Lanes>(axis: u32, speed: Float<L>) -> Uint<L> {
    speed.gt(0.0).select(Uint::from(2 * axis + 1), 2 * axis)
}

#[lanes]
fn slab<L: Lanes>(origin: Float<L>, speed: Float<L>, half: Float<L>) -> Interval<L> {
    let (ahead, inverse) = (speed.lt(0.0).select(-half, half), speed.recip());
    [(-ahead - origin) * inverse, (ahead - origin) * inverse]
}

/// Whether a line meets the unit ball, and where.
///
/// It measures from the line's nearest point, since the textbook discriminant cancels where the ball is far away
/// (Haines et al. 2019).
#[lanes]
fn ball<L: Lanes>(origin: Vec3<L>, direction: Vec3<L>) -> (Mask<L>, Interval<L>) {
    let inverse_square = direction.dot(direction).recip();
    let middle = -origin.dot(direction) * inverse_square;
    let nearest = origin + direction * middle;
    let depth = 1.0 - nearest.dot(nearest);
    let half = (depth.max(0.0) * inverse_square).sqrt();
    (depth.ge(0.0), [middle - half, middle + half])
}
