//! Conservative frustum culling and triangle setup: which pixels of a tile a box or a triangle can cover.
//!
//! The hit test accepts a ray only if it passes within a few ulps of the triangle, measured against the
//! triangle's *reach*: its largest coordinate seen from the eye. Every margin here scales with that.

use crate::simd::Vector;
use crate::walk::Verdict;
use bitray_core::bvh::{Bounds, MARGIN};
use bitray_core::hit::Triangle;
use bitray_core::lanes::{Float, Mask, Uint, Vec3, each, lanes};
use bitray_core::math::pow2;
use bitray_core::xyz::{self, Xyz};

/// A nearness (inverse depth) greater than that of any hit.
pub const AT_EYE: f32 = pow2(60);

/// A rectangle of a tile's pixels in each lane: the first and the last, along each axis.
#[derive(Clone, Copy)]
pub struct Rect<L: Vector> {
    pub first: [Float<L>; 2],
    pub last: [Float<L>; 2],
}

#[lanes]
impl<L: Vector> Rect<L> {
    fn is_nonempty(&self) -> Mask<L> {
        self.first[0].le(self.last[0]) & self.first[1].le(self.last[1])
    }

    pub fn unpack(packed: Uint<L>) -> Self {
        let [first, last] =
            each([0, 16], |shift| each([0, 8], |byte| ((packed >> (shift + byte)) & 0xFF).to_float()));
        Self { first, last }
    }

    /// The bytes first x, first y, last x and last y.
    pub fn pack(&self) -> Uint<L> {
        let [first, last] = each([self.first, self.last], |[x, y]| y.loose_fma(256.0.into(), x).truncate());
        first | (last << 16)
    }
}

/// A linear function `constant + x * slopes[0] + y * slopes[1]` of a tile's pixel coordinates.
#[derive(Clone, Copy)]
pub struct Ramp<L: Vector> {
    pub constant: Float<L>,
    pub slopes: [Float<L>; 2],
}

#[lanes]
impl<L: Vector> Ramp<L> {
    pub fn at(&self, [x, y]: [Float<L>; 2]) -> Float<L> {
        x.loose_fma(self.slopes[0], y.loose_fma(self.slopes[1], self.constant))
    }
}

/// The triangle setup for rasterising: edge functions and an inverse depth plane.
pub struct Outline<L: Vector> {
    /// Conservative edge functions: none is negative at a pixel whose ray hits.
    pub edges: [Ramp<L>; 3],
    /// An upper bound on a hit's inverse depth.
    pub nearness: Ramp<L>,
    /// The factor that turns `nearness` into a lower bound; 0 if there is none.
    pub certain_share: Float<L>,
}

/// The rays of a tile, whose pixels' samples lie at whole coordinates.
pub struct Frustum {
    origin: Xyz,
    /// The direction of pixel (0, 0), and its change along each axis.
    first_direction: Xyz,
    steps: [Xyz; 2],
    /// The rows that take a point relative to the origin to `(x * depth, y * depth, depth)`.
    rows: [Xyz; 3],
    /// The last pixel along each axis.
    last: [f32; 2],
    /// The largest magnitude in any sum that makes a direction.
    widest: f32,
    /// How far rounding can move a ray or a point, as a fraction of the reach.
    tolerance: f32,
    /// How much `x * depth` or `y * depth` can differ from a pixel's when a point moves by 1 along each axis.
    gain: f32,
}

fn magnitude(vector: Xyz) -> f32 {
    vector.iter().map(|value| value.abs()).sum()
}

impl Frustum {
    /// The tile of `size` pixels whose first sample is at `start` in a view's image.
    pub fn new(origin: Xyz, corner: Xyz, steps: [Xyz; 2], start: [f32; 2], size: [u32; 2]) -> Self {
        let [across, down] = steps.map(|step| step.map(f64::from));
        let first: [f64; 3] = [0, 1, 2]
            .map(|k| f64::from(corner[k]) + across[k] * f64::from(start[0]) + down[k] * f64::from(start[1]));
        let cross =
            |a: [f64; 3], b: [f64; 3]| [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]);
        let determinant: f64 = first.iter().zip(cross(across, down)).map(|(a, b)| a * b).sum();
        let rows = [cross(down, first), cross(first, across), cross(across, down)]
            .map(|row| row.map(|value| (value / determinant) as f32));

        let (last, end) =
            (size.map(|side| (side - 1) as f32), [0, 1].map(|axis| start[axis] + size[axis] as f32));
        let widest = xyz::reach(
            [0, 1, 2].map(|k| corner[k].abs() + steps[0][k].abs() * end[0] + steps[1][k].abs() * end[1]),
        );
        let gain = magnitude(rows[0]).max(magnitude(rows[1])) + last[0].max(last[1]) * magnitude(rows[2]);
        let first_direction = first.map(|value| value as f32);
        Self {
            origin,
            first_direction,
            steps,
            rows,
            last,
            widest,
            tolerance: pow2(-20) * (1.0 + widest),
            gain,
        }
    }
}

#[lanes]
fn dot<L: Vector>(a: Vec3<L>, b: impl Into<Vec3<L>>) -> Float<L> {
    let b = b.into();
    a.x.loose_fma(b.x, a.y.loose_fma(b.y, a.z * b.z))
}

#[lanes]
fn cross<L: Vector>(a: Vec3<L>, b: Vec3<L>) -> Vec3<L> {
    Vec3::new(
        a.y.loose_fma(b.z, -(a.z * b.y)),
        a.z.loose_fma(b.x, -(a.x * b.z)),
        a.x.loose_fma(b.y, -(a.y * b.x)),
    )
}

#[lanes]
impl Frustum {
    pub fn relative<L: Vector>(&self, triangles: Triangle<L>) -> Triangle<L> {
        triangles.relative_to(self.origin.into())
    }

    /// The pixels between two positions along each axis, or all of them where `unbounded`.
    fn rect<L: Vector>(&self, spans: [[Float<L>; 2]; 2], unbounded: Mask<L>) -> Rect<L> {
        Rect {
            first: each([0, 1], |axis| unbounded.select(Float::from(0.0), L::ceil(spans[axis][0]).max(0.0))),
            last: each([0, 1], |axis| {
                unbounded.select(Float::from(self.last[axis]), spans[axis][1].floor().min(self.last[axis]))
            }),
        }
    }

    /// Tests boxes against the frustum. Each box's notes are its packed rectangle, its greatest nearness and its reach.
    pub fn judge<L: Vector>(&self, bounds: Bounds<L>) -> Verdict<L> {
        let center = bounds.center - Vec3::from(self.origin);
        let reach = (center.abs() + bounds.half).greatest();
        let half =
            bounds.half + reach.loose_fma(self.tolerance.into(), (xyz::reach(self.origin) * MARGIN).into());
        let depth_row = Vec3::from(self.rows[2]);
        let (depth, depth_spread) = (dot(center, depth_row), dot(half, depth_row.abs()));
        let nearest = depth - depth_spread;
        let at_eye = nearest.le(1.0 / AT_EYE);
        let nearness = L::rough_recip(nearest) * (1.0 + 2.0 * L::RECIP_ERROR);

        let (inverse_depth, mut reached) = (L::rough_recip(depth), (depth + depth_spread).gt(0.0));
        let spans = each([0, 1], |axis| {
            let (row, last) = (Vec3::from(self.rows[axis]), Float::from(self.last[axis]));
            let scaled = dot(center, row);
            let from_first = scaled + dot(half, row.abs());
            let from_last = (-last).loose_fma(depth, scaled) - dot(half, (row - depth_row * last).abs());
            reached = reached & from_first.ge(0.0) & from_last.le(0.0);
            // The box's extent across the ray to its centre, projected at its nearest depth.
            let middle = scaled * inverse_depth;
            let width = dot(half, depth_row.loose_fma(Vec3::splat(-middle), row).abs());
            let radius = scaled.abs().loose_fma((2.0 * L::RECIP_ERROR).into(), width) * nearness;
            [middle - radius, middle + radius]
        });
        let rect = self.rect(spans, at_eye);
        let notes = [rect.pack(), at_eye.select(Float::from(AT_EYE), nearness).to_bits(), reach.to_bits()];
        Verdict { reached: reached & rect.is_nonempty(), order: (depth + nearest).max(0.0), notes }
    }

    /// The screen-space bounding rectangle of each triangle, and the bits of the lanes where it holds a pixel.
    pub fn cover<L: Vector>(&self, relative: Triangle<L>, reach: f32) -> (Rect<L>, u32) {
        let corners = [relative.a, relative.b, relative.c];
        let [xs, ys, depths] = each(self.rows, |row| each(corners, |corner| dot(corner, row)));
        let least = |[a, b, c]: [Float<L>; 3]| a.min(b).min(c);
        let greatest = |[a, b, c]: [Float<L>; 3]| a.max(b).max(c);
        let shift = self.tolerance * reach;
        let scales = each(depths, |depth| L::rough_recip(depth));
        let slack = greatest(scales).loose_fma((shift * self.gain).into(), (65.0 * L::RECIP_ERROR).into());
        let spans = each([xs, ys], |scaled| {
            let positions = each([0, 1, 2], |k| scaled[k] * scales[k]);
            [least(positions) - slack, greatest(positions) + slack]
        });
        let at_eye = least(depths).le(4.0 * shift);
        let rect = self.rect(spans, at_eye);
        let mut covering = rect.is_nonempty();
        if L::bits(at_eye) != 0 {
            covering = covering & greatest(depths).ge(-4.0 * shift);
            for (scaled, last) in [(xs, self.last[0]), (ys, self.last[1])] {
                let from_last = each([0, 1, 2], |k| depths[k].loose_fma((-last).into(), scaled[k]));
                covering = covering
                    & greatest(scaled).ge(-shift * self.gain)
                    & least(from_last).le(shift * self.gain);
            }
        }
        (rect, L::bits(covering))
    }

    /// Whether the exact test is sure to find each triangle's back, for any ray that it accepts.
    pub fn shows_back<L: Vector>(&self, relative: Triangle<L>, reach: f32, is_mirrored: Mask<L>) -> Mask<L> {
        let [to_b, to_c] = relative.sides();
        let size = to_b.abs().max(to_c.abs()).greatest() + reach * pow2(-20);
        let volume = dot(cross(to_b, to_c), relative.a);
        is_mirrored.select(-volume, volume).gt(size * (reach * reach * pow2(-17)))
    }

    /// Homogeneous triangle setup (Olano and Greer 1997), widened by a bound on the rounding error.
    pub fn outline<L: Vector>(&self, relative: Triangle<L>) -> Outline<L> {
        let (a, [to_b, to_c]) = (relative.a, relative.sides());
        let size = to_b.abs().max(to_c.abs()).greatest();
        let reach = a.reach() + size;
        let size = reach.loose_fma(pow2(-20).into(), size);
        let normal = cross(to_b, to_c);
        let (volume, steepness) = (dot(normal, a), normal.reach());

        // Depth is uncertain where the eye is near the plane, and on long slivers.
        let doubt =
            (reach * steepness).loose_fma((4.0 * self.tolerance).into(), size * size * size * pow2(-18));
        let known = (doubt * 4.0).lt(volume.abs()) & volume.abs().gt(pow2(-100));
        let inverse_volume = known.select(volume, 1.0).recip();
        let error = known.select(doubt * inverse_volume.abs(), 1.0);

        // Where even the facing is uncertain, the edge functions at a hit are still no larger than their sum.
        let slack = reach * size * (self.widest * pow2(-16));
        let slack = known.select(slack, steepness.loose_fma((3.0 * self.widest).into(), slack * 3.0));
        let sign = Float::from_bits((inverse_volume.to_bits() & 0x8000_0000) | 1f32.to_bits());
        let ramp = |normal: Vec3<L>| {
            each([self.first_direction, self.steps[0], self.steps[1]], |vector| dot(normal, vector))
        };
        let (whole, toward_b, toward_c) = (ramp(normal), ramp(cross(to_c, a)), ramp(cross(a, to_b)));
        let toward_a = each([0, 1, 2], |k| whole[k] - toward_b[k] - toward_c[k]);
        let edges = each([toward_a, toward_b, toward_c], |[constant, x, y]| Ramp {
            constant: constant.loose_fma(sign, slack),
            slopes: [x * sign, y * sign],
        });

        let scale = known.select(error.loose_fma(inverse_volume * 2.0, inverse_volume), 0.0);
        let nearness = Ramp {
            constant: known.select(whole[0] * scale, AT_EYE),
            slopes: [whole[1] * scale, whole[2] * scale],
        };
        // A back face sorts behind its t, by a margin that grows with the eye's own coordinates.
        let set_back = steepness * inverse_volume.abs() * (xyz::reach(self.origin) * MARGIN);
        Outline { edges, nearness, certain_share: (1.0 - error * 4.0 - set_back).max(0.0) }
    }
}
