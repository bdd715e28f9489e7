//! The texture coordinates of unit shapes.

use crate::lanes::{Float, Lanes, State, Uint, Vec3, each, lanes};
use crate::layout::{ShapeKind, material_flags};
use crate::math::pow2;
use core::f32::consts::{PI, TAU};

/// The texture coordinates of a point.
#[derive(Clone, Copy, State)]
pub struct Mapping<L: Lanes> {
    pub uv: [Float<L>; 2],
    /// Their gradients, in the unit shape's frame.
    pub gradients: [Vec3<L>; 2],
}

#[lanes]
impl<L: Lanes> Mapping<L> {
    /// That of a shape's code and aspect, at a point with a unit normal, under a material with these flags.
    pub fn new(
        l: L,
        flags: Uint<L>,
        (code, aspect): (Uint<L>, Float<L>),
        point: Vec3<L>,
        normal: Vec3<L>,
    ) -> Self {
        let (is_own, is_round) =
            (!flags.has(material_flags::PLANAR | material_flags::CUBIC), ShapeKind::is_round(code));
        let mut mapping = Self {
            uv: [0.5 + point.x * 0.5, 0.5 - point.y * 0.5],
            gradients: [[0.5, 0.0, 0.0].into(), [0.0, -0.5, 0.0].into()],
        };
        mapping = l.when(flags.has(material_flags::CUBIC), mapping, |_| Self::cube_map(point));
        mapping = l.when(is_own & !is_round, mapping, |_| Self::flat(code, point, normal));
        l.when(is_own & is_round, mapping, |_| Self::revolved((code, aspect), point, normal))
    }

    fn flat(code: Uint<L>, point: Vec3<L>, normal: Vec3<L>) -> Self {
        let right = Vec3::new(normal.z - normal.y, normal.x, 0.0.into());
        let [start, rate] =
            ShapeKind::EndlessPlane.is(code).select([0.0.into(), Float::from(1.0)], [0.5.into(); 2]);
        let gradients = [right * rate, right.cross(normal) * rate];
        Self { uv: each(gradients, |gradient| start + point.dot(gradient)), gradients }
    }

    /// Around the Z axis, and down the outline by its length.
    fn revolved((code, aspect): (Uint<L>, Float<L>), point: Vec3<L>, normal: Vec3<L>) -> Self {
        let (aspect, is_cylinder) = (aspect.min(pow2(24)), ShapeKind::Cylinder.is(code));
        let ring = (point.x * point.x + point.y * point.y).sqrt();
        let turn = point.y.atan2(point.x) * (1.0 / TAU);

        let round = ring.atan2(normal.z) + (aspect - point.z.clamp(-aspect, aspect));
        let (is_side, length) = (normal.z.eq(0.0), 2.0 * aspect + is_cylinder.select(Float::from(2.0), PI));
        let cap = normal.z.gt(0.0).select(ring, length - ring);
        let along = is_cylinder.select(is_side.select(1.0 + aspect * (1.0 - point.z), cap), round);

        let (inverse_ring, zero) = (ring.max(pow2(-10)).recip(), Float::from(0.0));
        let right = Vec3::new(-point.y, point.x, zero).normalize_or(Vec3::new(normal.z, zero, zero));
        let rate = (is_cylinder & is_side).select(aspect, 1.0).over(length);
        Self {
            uv: [turn.lt(0.0).select(turn + 1.0, turn), along.over(length)],
            gradients: [right * (inverse_ring * (1.0 / TAU)), right.cross(normal) * rate],
        }
    }

    /// In a column of six faces, which are turned as in OpenGL.
    fn cube_map(point: Vec3<L>) -> Self {
        let (size, zero, one) = (point.abs(), Float::from(0.0), Float::from(1.0));
        let (is_x, is_y) = (size.x.ge(size.y.max(size.z)), size.y.ge(size.z));
        let sign = is_x.select(point.x, is_y.select(point.y, point.z)).robust_sign();
        let up = Vec3::new(zero, -one, zero);
        let of_x = [Vec3::new(zero, zero, -sign), up, Vec3::new(sign, zero, zero)];
        let of_y = [Vec3::new(one, zero, zero), Vec3::new(zero, zero, sign), Vec3::new(zero, sign, zero)];
        let of_z = [Vec3::new(sign, zero, zero), up, Vec3::new(zero, zero, sign)];
        let [across, down, toward] = is_x.select(of_x, is_y.select(of_y, of_z));

        let face = is_x.select(one, is_y.select(Float::from(3.0), 5.0)) - sign * 0.5;
        let scale = size.greatest().max(pow2(-20)).recip();
        let [x, y] = each([across, down], |axis| axis.dot(point) * scale);
        Self {
            uv: [0.5 + x * 0.5, (face + y * 0.5) * (1.0 / 6.0)],
            gradients: [(across - toward * x) * (scale * 0.5), (down - toward * y) * (scale * (0.5 / 6.0))],
        }
    }
}
