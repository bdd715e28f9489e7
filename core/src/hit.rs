//! The ray-triangle test, which defines what a ray sees without reference to any BVH.
//!
//! A ray's hit is the first by [`Rank`] among all world-space triangles that pass, and all shapes that pass theirs.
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

/// A triangle's box is padded by this fraction of its largest coordinate relative to the ray's origin, or of the
/// origin's own.
pub const PAD: f32 = pow2(-20);

/// A bound on the relative rounding error of a coordinate that has been through a transform or two.
pub const ROUNDING: f32 = pow2(-21);

/// The most pads by which a hit's distance counts as uncertain, however thin or oblique its triangle is.
const MAX_UNCERTAINTY: f32 = 256.0;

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
    /// See [`Rank::sort_key`]. Walks cull by this.
    pub sort_key: Float<L>,
    /// The instance id, or `NONE`.
    pub instance: Uint<L>,
    /// The index in the instance's mesh, or a shape's [face](crate::layout::shape_face), or `NONE`.
    pub triangle: Uint<L>,
}

/// A place in the total order of a ray's hits: by sort key, then the later instance, then the later triangle.
#[derive(Clone, Copy, State)]
pub struct Rank<L: Lanes> {
    /// The t of a front face. A back face's is greater by its rounding error, so that it loses to a coincident front face.
    pub sort_key: Float<L>,
    /// The instance id, or `NONE`.
    pub instance: Uint<L>,
    /// The index in the instance's mesh, or `NONE`.
    pub triangle: Uint<L>,
}

#[lanes(operations)]
impl<L: Lanes> Hit<L> {
    /// No triangle, at `t`. It comes after every real hit with that sort key.
    pub fn none(t: impl Into<Float<L>>) -> Self {
        let t = t.into();
        Self { t, sort_key: t, instance: NONE.into(), triangle: NONE.into() }
    }

    /// Whether there is a triangle.
    pub fn exists(self) -> Mask<L> {
        self.instance.ne(NONE)
    }

    /// Whether traversal has marked this hit as opaque; see [`Stop`](crate::trace::Stop).
    pub fn is_known_opaque(self) -> Mask<L> {
        self.t.eq(0.0)
    }

    /// Its place in the order.
    pub fn rank(self) -> Rank<L> {
        Rank { sort_key: self.sort_key, instance: self.instance, triangle: self.triangle }
    }
}

#[lanes(operations)]
impl<L: Lanes> Rank<L> {
    /// The start of a ray that has met nothing yet, and sees what lies beyond `near`.
    pub fn beyond(near: impl Into<Float<L>>) -> Self {
        Hit::none(near).rank()
    }

    /// The start of a new ray that leaves this one's triangle.
    pub fn leaving(self) -> Self {
        Self { sort_key: NEAREST.into(), ..self }
    }

    /// This hit, for a ray that leaves its shape's outside where that `is_so`. Shapes are convex, so it skips that one.
    pub fn outside_if(self, is_so: Mask<L>) -> Self {
        Self { triangle: is_so.select(Uint::from(NONE), self.triangle), ..self }
    }

    /// The id of the shape that a ray with this start skips, or `NONE`.
    pub fn skipped(self) -> Uint<L> {
        self.triangle.eq(NONE).select(self.instance, NONE)
    }

    /// Whether this comes strictly before `other`.
    pub fn precedes(self, other: Self) -> Mask<L> {
        // Adding 1 wraps `NONE` around, to be the earliest instance.
        let is_later = (other.instance + 1).lt(self.instance + 1)
            | (self.instance.eq(other.instance) & other.triangle.lt(self.triangle));
        self.sort_key.lt(other.sort_key) | (self.sort_key.eq(other.sort_key) & is_later)
    }

    /// Whether this comes after `start` and is another triangle: a ray never meets one twice.
    pub fn follows(self, start: Self) -> Mask<L> {
        start.precedes(self) & (self.instance.ne(start.instance) | self.triangle.ne(start.triangle))
    }
}

/// What rounding leaves open about a hit's t.
#[derive(Clone, Copy, State)]
pub struct Uncertainty<L: Lanes> {
    /// Up to this t, the ray's origin may as well lie on the triangle.
    pub at_origin: Float<L>,
    /// The greatest t that the triangle, or a coincident one, could as well have.
    pub farthest: Float<L>,
}

/// A ray, with the shear that takes it onto its longest axis (Woop, Benthin and Wald 2013).
#[derive(Clone, Copy, State)]
pub struct Ray<L: Lanes> {
    /// A point on the [grid](crate::math::GRID).
    pub origin: Vec3<L>,
    /// Where it goes. No component is zero.
    pub direction: Vec3<L>,
    /// The reciprocal of each component.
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
        let ray = Self { origin, direction, inverse, shear: inverse, along_x, along_y };
        let (turned, scale) = (ray.longest_last(direction), ray.longest_last(inverse).z);
        let [x, y] = each([turned.x, turned.y], |component| (component * scale).snap(LEAST_SLOPE));
        Self { shear: Vec3::new(x, y, scale), ..ray }
    }

    /// The same ray, given a copy of its direction.
    pub fn with_direction(self, direction: Vec3<L>) -> Self {
        Self { direction, ..self }
    }

    fn longest_last(&self, p: Vec3<L>) -> Vec3<L> {
        self.along_x.select(Vec3::new(p.y, p.z, p.x), self.along_y.select(Vec3::new(p.z, p.x, p.y), p))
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
        let (entry, exit) = self.interval(crossing.extent());
        let t = crossing.sheared.at(crossing.barycentrics()).z * self.shear.z;

        // On an axis-aligned triangle t needs no barycentrics, whose error grows with the triangle. So floors and walls
        // are exact at any size, coplanar ones tie, and an eye that lies on one does not see it.
        let t = crossing.if_axis_aligned(crossing.relative.extent().0 * self.inverse, t);

        // Edge functions that round to zero would pass rays anywhere on the line of a degenerate triangle.
        let (low, high) = crossing.sheared.extent();
        let surrounds_ray = low.x.max(low.y).le(0.0) & high.x.min(high.y).ge(0.0);
        (surrounds_ray & entry.le(exit), t.clamp(entry, exit))
    }

    /// Whether it meets the side from which the corners run clockwise, where the crossing is inside.
    pub fn meets_back(&self, crossing: &Crossing<L>) -> Mask<L> {
        crossing.edges.least().ge(0.0) ^ self.shear.z.gt(0.0)
    }

    /// The uncertainty of a hit's `t`. Like OpenGL's polygon offset, it grows with the slope.
    pub fn uncertainty(&self, crossing: &Crossing<L>, t: Float<L>) -> Uncertainty<L> {
        let ((low, high), [to_b, to_c]) = (crossing.relative.extent(), crossing.relative.sides());
        let coordinate_errors = high.max(-low).max(self.origin.abs()) * ROUNDING;
        let (low, high) = crossing.sheared.extent();
        let (size, pad) = (high - low, self.pad(crossing.extent()));
        // The rounding of the corners moves the plane, and that of the edge functions the point within it.
        let volume = to_b.cross(to_c).abs().dot(coordinate_errors) + size.x * size.y * size.z * ROUNDING;
        let error = (volume.over(crossing.area().abs()) * self.shear.z.abs()).min(self.max_uncertainty(pad));
        // This does not depend on the triangle's size, so coplanar back faces tie too.
        let error = crossing.if_axis_aligned(coordinate_errors * self.inverse.abs(), error);
        Uncertainty::new(self, t, error, pad, self.interval(crossing.extent()).1)
    }

    /// A cheap bound on [`Uncertainty::at_origin`], for something with this [pad](Self::pad).
    pub fn max_uncertainty(&self, pad: Float<L>) -> Float<L> {
        pad * MAX_UNCERTAINTY * self.shear.z.abs()
    }

    /// What a box is padded by, given its least and greatest corner relative to the origin.
    pub fn pad(&self, (low, high): (Vec3<L>, Vec3<L>)) -> Float<L> {
        high.greatest().max(-low.least()).max(self.origin.reach()) * PAD
    }

    /// The t at which it enters such a box with its pad, and leaves it.
    pub fn interval(&self, extent @ (low, high): (Vec3<L>, Vec3<L>)) -> (Float<L>, Float<L>) {
        let pad = self.pad(extent);
        let (to_low, to_high) = ((low - pad) * self.inverse, (high + pad) * self.inverse);
        (to_low.min(to_high).greatest(), to_low.max(to_high).least())
    }
}

#[lanes]
impl<L: Lanes> Uncertainty<L> {
    /// That of a `t` with some `error`, on a surface with this [pad](Ray::pad), whose padded box the ray leaves at `exit`.
    pub fn new(ray: &Ray<L>, t: Float<L>, error: Float<L>, pad: Float<L>, exit: Float<L>) -> Self {
        // A coordinate near zero may be what is left of larger ones. A huge floor must not add to that allowance.
        let cancelled = pad.min(PAD) * 0.25 * ray.shear.z.abs();
        Self { at_origin: (error + cancelled).min(ray.max_uncertainty(pad)), farthest: (t + error).min(exit) }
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

    /// The least and the greatest corner of the triangle's box, relative to the ray's origin.
    pub fn extent(&self) -> (Vec3<L>, Vec3<L>) {
        self.relative.extent()
    }

    /// Whether the ray meets an edge or a corner, and so passes the test on the neighbours too.
    pub fn is_on_edge(&self) -> Mask<L> {
        self.edges.abs().least().eq(0.0)
    }

    /// The barycentric coordinates of the second and third corner, where the crossing is inside.
    pub fn barycentrics(&self) -> [Float<L>; 2] {
        let scale = self.area().recip();
        [self.edges.y * scale, self.edges.z * scale]
    }

    /// Twice the triangle's signed area, as the ray sees it.
    fn area(&self) -> Float<L> {
        self.edges.x + self.edges.y + self.edges.z
    }

    /// The value for the axis that the triangle is perpendicular to, if there is one.
    fn if_axis_aligned(&self, values: Vec3<L>, otherwise: Float<L>) -> Float<L> {
        let (low, high) = self.relative.extent();
        let value = low.x.eq(high.x).select(values.x, otherwise);
        low.z.eq(high.z).select(values.z, low.y.eq(high.y).select(values.y, value))
    }
}
