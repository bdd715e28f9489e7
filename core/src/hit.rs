//! The ray-triangle test, which defines what a ray sees without reference to any BVH.
//!
//! A ray's hit is the least (t, instance, triangle) among all world-space triangles that pass.
//!
//! No step can underflow in a way that shows. Vertices and origins are multiples of 2^-32 and shears of 2^-30, so
//! sheared coordinates are multiples of 2^-62 and edge functions of 2^-124. Only a product with a barycentric weight
//! can be smaller, and that moves t only where t is below [`NEAREST`] anyway.

use crate::lanes::{Affine, Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::NONE;
pub use crate::layout::Triangle;
use crate::math::pow2;

/// Hits count only beyond this t.
pub const NEAREST: f32 = pow2(-30);

/// A t beyond everything.
pub const FAR: f32 = pow2(30);

/// A triangle's box is padded by this fraction of its largest coordinate relative to the ray's origin.
pub const PAD: f32 = pow2(-20);

/// The least magnitude of a direction's component, and the step that shear factors are snapped to.
const LEAST_SLOPE: f32 = pow2(-30);

#[lanes]
impl<L: Lanes> Triangle<L> {
    /// Applies `f` to each corner.
    pub fn map(self, f: impl Fn(Vec3<L>) -> Vec3<L>) -> Self {
        Self { a: f(self.a), b: f(self.b), c: f(self.c) }
    }

    /// This triangle in the world. Flattened and moving instances both use this, so they have the same bits.
    pub fn to_world(self, transform: Affine<L>) -> Self {
        self.map(|corner| transform.point(corner).snap())
    }

    /// This triangle as seen from `origin`.
    pub fn relative_to(self, origin: Vec3<L>) -> Self {
        self.map(|corner| corner - origin)
    }

    /// The sides from `a` to `b` and to `c`.
    pub fn sides(self) -> [Vec3<L>; 2] {
        [self.b - self.a, self.c - self.a]
    }

    /// The point with these barycentrics on `b` and `c`.
    pub fn at(self, [b, c]: [Float<L>; 2]) -> Vec3<L> {
        let [to_b, to_c] = self.sides();
        self.a + (to_b * b + to_c * c)
    }

    /// The least and greatest corner of its box.
    pub fn extent(self) -> (Vec3<L>, Vec3<L>) {
        (self.a.min(self.b).min(self.c), self.a.max(self.b).max(self.c))
    }
}

/// A triangle, and how far along a ray it is.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
pub struct Hit<L: Lanes> {
    /// The distance, in lengths of the ray's direction.
    pub t: Float<L>,
    /// The instance id, or `NONE`.
    pub instance: Uint<L>,
    /// The index in the instance's mesh, or `NONE`.
    pub triangle: Uint<L>,
}

#[lanes(operations)]
impl<L: Lanes> Hit<L> {
    /// No triangle, at `t`. It comes after every real hit at the same t.
    pub fn none(t: impl Into<Float<L>>) -> Self {
        Self { t: t.into(), instance: NONE.into(), triangle: NONE.into() }
    }

    /// Whether there is a triangle.
    pub fn exists(self) -> Mask<L> {
        self.instance.ne(NONE)
    }

    /// Whether traversal has marked this hit as opaque; see [`Stop`](crate::trace::Stop).
    pub fn is_known_opaque(self) -> Mask<L> {
        self.t.eq(0.0)
    }

    /// Whether this comes strictly before `other`, by t, then instance, then triangle.
    pub fn precedes(self, other: Self) -> Mask<L> {
        let lesser_triangle = self.instance.eq(other.instance) & self.triangle.lt(other.triangle);
        self.t.lt(other.t) | (self.t.eq(other.t) & (self.instance.lt(other.instance) | lesser_triangle))
    }

    /// Whether this comes after `start` and is another triangle: a ray never meets one twice.
    pub fn follows(self, start: Self) -> Mask<L> {
        start.precedes(self) & (self.instance.ne(start.instance) | self.triangle.ne(start.triangle))
    }
}

/// A ray, with the shear that takes it onto its longest axis (Woop, Benthin and Wald 2013).
#[derive(Clone, Copy, State)]
pub struct Ray<L: Lanes> {
    /// A point on the [grid](crate::math::GRID).
    pub origin: Vec3<L>,
    /// The reciprocal of each component of the direction.
    pub inverse: Vec3<L>,
    /// The two slopes against the longest axis, and the reciprocal of that component.
    shear: Vec3<L>,
    along_x: Mask<L>,
    along_y: Mask<L>,
}

/// A ray with its axes permuted so that the dominant one is last, for traversals that load triangles in that order.
#[derive(Clone, Copy, State)]
pub struct Shear<L: Lanes> {
    origin: Vec3<L>,
    slopes: [Float<L>; 2],
    /// The change in t for each unit along the dominant axis.
    rate: Float<L>,
    /// A bound on how far a hit's t can lie outside its triangle's extent along that axis.
    slack: Float<L>,
    /// The least t that counts, less that slack.
    start: Float<L>,
}

#[lanes]
impl<L: Lanes> Shear<L> {
    /// Whether a triangle, whose axes are permuted in the same way, may be hit at a t of `end` at most. Only for culling.
    pub fn may_hit(&self, triangle: Triangle<L>, end: Float<L>) -> Mask<L> {
        let (Triangle { a, b, c }, edges) = shear(triangle.relative_to(self.origin), self.slopes);
        let depths = Vec3::new(a.z, b.z, c.z) * self.rate;
        surround(edges) & depths.greatest().ge(self.start) & depths.least().le(end + self.slack)
    }
}

/// A triangle sheared into the frame where the ray is the z axis, and its edge functions.
#[lanes]
fn shear<L: Lanes>(triangle: Triangle<L>, [across, down]: [Float<L>; 2]) -> (Triangle<L>, Vec3<L>) {
    let sheared @ Triangle { a, b, c } =
        triangle.map(|p| Vec3::new(p.x - across * p.z, p.y - down * p.z, p.z));
    (sheared, Vec3::new(c.x * b.y - c.y * b.x, a.x * c.y - a.y * c.x, b.x * a.y - b.y * a.x))
}

#[lanes]
fn surround<L: Lanes>(edges: Vec3<L>) -> Mask<L> {
    edges.least().ge(0.0) ^ edges.greatest().le(0.0)
}

/// A triangle in a ray's frame, with its edge functions.
#[derive(Clone, Copy)]
pub struct Crossing<L: Lanes> {
    relative: Triangle<L>,
    /// The corners in a frame where the ray is the z axis.
    sheared: Triangle<L>,
    /// Twice the signed area between the ray and the side opposite each corner.
    edges: Vec3<L>,
}

#[lanes]
impl<L: Lanes> Ray<L> {
    /// The ray from `origin`, on the grid, along `direction`, whose largest component is from 1/2 to 2^13.
    pub fn new(origin: Vec3<L>, direction: Vec3<L>) -> Self {
        let direction = direction.map(|component| component.or_at_least(LEAST_SLOPE));
        let (size, inverse) = (direction.abs(), direction.map(|component| component.recip()));
        let (along_x, along_y) = (size.x.gt(size.y.max(size.z)), size.y.gt(size.z));
        let ray = Self { origin, inverse, shear: inverse, along_x, along_y };
        let (turned, scale) = (ray.longest_last(direction), ray.longest_last(inverse).z);
        let [x, y] = each([turned.x, turned.y], |component| (component * scale).snap(LEAST_SLOPE));
        Self { shear: Vec3::new(x, y, scale), ..ray }
    }

    fn longest_last(&self, p: Vec3<L>) -> Vec3<L> {
        self.along_x.select(Vec3::new(p.y, p.z, p.x), self.along_y.select(Vec3::new(p.z, p.x, p.y), p))
    }

    /// Its direction, within a few ulps. Only for culling.
    pub fn direction(&self) -> Vec3<L> {
        self.inverse.map(|component| component.recip())
    }

    /// The change in t over a displacement, measured along the ray's dominant axis alone.
    pub fn t_along_longest(&self, displacement: Vec3<L>) -> Float<L> {
        self.longest_last(displacement).z * self.shear.z
    }

    /// The first step of the test, on a world-space triangle.
    pub fn cross(&self, triangle: Triangle<L>) -> Crossing<L> {
        let relative = triangle.relative_to(self.origin);
        let (sheared, edges) =
            shear(relative.map(|corner| self.longest_last(corner)), [self.shear.x, self.shear.y]);
        Crossing { relative, sheared, edges }
    }

    /// Its [`Shear`], for hits from `start` on among triangles with no coordinate beyond `reach`; and the world axis that
    /// comes first in the permutation.
    pub fn shear(&self, start: Float<L>, reach: Float<L>) -> (Shear<L>, Uint<L>) {
        let first_axis = self.along_x.select(Uint::from(1), self.along_y.select(Uint::from(2), 0));
        let (origin, Vec3 { x, y, z: rate }) = (self.longest_last(self.origin), self.shear);
        let slack = (origin.reach() + reach) * (2.0 * PAD) * rate.abs();
        (Shear { origin, slopes: [x, y], rate, slack, start: start - slack }, first_axis)
    }

    /// The second step, where the crossing [is inside](Crossing::is_inside): whether it is a hit, and its t.
    ///
    /// The t is clamped into the triangle's own padded box. That lets traversal skip any box that contains this one and
    /// starts beyond the best hit, even for slivers, whose t is ill-conditioned.
    pub fn distance(&self, crossing: &Crossing<L>) -> (Mask<L>, Float<L>) {
        let (low, high) = crossing.relative.extent();
        let pad = high.greatest().max(-low.least()) * PAD;
        let (to_low, to_high) = ((low - pad) * self.inverse, (high + pad) * self.inverse);
        let (entry, exit) = (to_low.min(to_high).greatest(), to_low.max(to_high).least());
        let mut t = crossing.sheared.at(crossing.barycentrics()).z * self.shear.z;

        // On an axis-aligned triangle t needs no barycentrics, whose error grows with the triangle. So floors and walls
        // are exact at any size, coplanar ones tie, and an eye that lies on one does not see it.
        let to_plane = low * self.inverse;
        t = low.x.eq(high.x).select(to_plane.x, t);
        t = low.y.eq(high.y).select(to_plane.y, t);
        t = low.z.eq(high.z).select(to_plane.z, t);

        // Edge functions that round to zero would pass rays anywhere on the line of a degenerate triangle.
        let (low, high) = crossing.sheared.extent();
        let surrounds_ray = low.x.max(low.y).le(0.0) & high.x.min(high.y).ge(0.0);
        (surrounds_ray & entry.le(exit), t.clamp(entry, exit))
    }
}

#[lanes]
impl<L: Lanes> Crossing<L> {
    /// Whether the edge functions have no opposite signs and are not all zero.
    ///
    /// Adjacent triangles compute a shared edge from the same numbers, so the test is watertight.
    pub fn is_inside(&self) -> Mask<L> {
        surround(self.edges)
    }

    /// Whether the ray meets an edge or a corner, and so passes the test on the neighbours too.
    pub fn is_on_edge(&self) -> Mask<L> {
        self.edges.abs().least().eq(0.0)
    }

    /// The barycentric coordinates of the second and third corner, where the crossing is inside.
    pub fn barycentrics(&self) -> [Float<L>; 2] {
        let scale = (self.edges.x + self.edges.y + self.edges.z).recip();
        [self.edges.y * scale, self.edges.z * scale]
    }
}
