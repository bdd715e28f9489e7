//! The texture coordinates of unit shapes.

use crate::lanes::{Affine, Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Instance, ShapeKind, material_flags};
use crate::math::pow2;
use core::f32::consts::{FRAC_1_PI, FRAC_2_PI, PI, TAU};

/// The texture coordinates of a point.
#[derive(Clone, Copy, State)]
pub struct Mapping<L: Lanes> {
    /// Across and down.
    pub uv: [Float<L>; 2],
    /// Their gradients, in the unit shape's frame.
    pub gradients: [Vec3<L>; 2],
}

#[lanes]
impl<L: Lanes> Mapping<L> {
    /// That of a shape's instance, at a point with a unit normal, under a material with these flags.
    pub fn new(l: L, flags: Uint<L>, shape: &Instance<L>, point: Vec3<L>, normal: Vec3<L>) -> Self {
        let (code, aspect) = (shape.tree, Float::from_bits(shape.mesh));
        let (is_piecewise, is_round) = (flags.has(material_flags::PIECEWISE), ShapeKind::is_round(code));
        let is_own = !flags.has(material_flags::PLANAR | material_flags::CUBIC) & !is_piecewise;
        let mut mapping = Self {
            uv: [0.5 + point.x * 0.5, 0.5 - point.y * 0.5],
            gradients: [[0.5, 0.0, 0.0].into(), [0.0, -0.5, 0.0].into()],
        };
        let stretch = Stretch::new(l, flags, shape);
        mapping = l.when(flags.has(material_flags::CUBIC), mapping, |_| {
            let (point, scale) = stretch.within_cube(point);
            let (face, Self { uv: [u, v], gradients: [of_u, of_v] }) = Self::cube_face(point);
            Self {
                uv: [u, (face.to_float() + v) * (1.0 / 6.0)],
                gradients: [of_u * scale, of_v * scale * (1.0 / 6.0)],
            }
        });
        mapping = l.when(is_piecewise & !is_round, mapping, |_| Self::projected(point, normal));
        mapping = l.when(is_piecewise & is_round, mapping, |_| Self::pieces((code, aspect), point, normal));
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
        let Turn { ring, polar, u, of_u, down } = Turn::new(point, normal);
        let round = polar + (aspect - point.z.clamp(-aspect, aspect));
        let (is_side, length) = (normal.z.eq(0.0), 2.0 * aspect + is_cylinder.select(Float::from(2.0), PI));
        let cap = normal.z.gt(0.0).select(ring, length - ring);
        let along = is_cylinder.select(is_side.select(1.0 + aspect * (1.0 - point.z), cap), round);

        let rate = (is_cylinder & is_side).select(aspect, 1.0).over(length);
        Self { uv: [u, along.over(length)], gradients: [of_u, down * rate] }
    }

    /// Along the axis of a flat face, with +Z or else +Y at the top.
    fn projected(point: Vec3<L>, normal: Vec3<L>) -> Self {
        let right = normal.x.eq(0.0).select(Vec3::from([0.5, 0.0, 0.0]), Vec3::from([0.0, 0.5, 0.0]));
        let down = normal.z.eq(0.0).select(Vec3::from([0.0, 0.0, -0.5]), Vec3::from([0.0, -0.5, 0.0]));
        Self { uv: each([right, down], |gradient| 0.5 + point.dot(gradient)), gradients: [right, down] }
    }

    /// A ball, or each of a round shape's side and ends, shows the whole image.
    fn pieces((code, aspect): (Uint<L>, Float<L>), point: Vec3<L>, normal: Vec3<L>) -> Self {
        let Turn { polar, u, of_u, down, .. } = Turn::new(point, normal);
        let (is_capsule, is_ball) = (ShapeKind::Capsule.is(code), ShapeKind::Ellipsoid.is(code));
        let is_side = normal.z.eq(0.0) & !is_ball;
        let rate = is_side.select(
            is_capsule.select(Float::from(0.5).over(aspect.max(pow2(-20))), 0.5),
            is_ball.select(Float::from(FRAC_1_PI), FRAC_2_PI),
        );
        let v = is_side.select(
            0.5 - point.z * rate,
            polar * rate - (is_capsule & normal.z.lt(0.0)).select(Float::from(1.0), 0.0),
        );
        let disc = Self {
            uv: [0.5 + point.x * 0.5, 0.5 + point.y * 0.5],
            gradients: [[0.5, 0.0, 0.0].into(), [0.0, 0.5, 0.0].into()],
        };
        (is_side | is_capsule | is_ball).select(Self { uv: [u, v], gradients: [of_u, down * rate] }, disc)
    }

    /// The face of a cube map that a direction meets, and the place on it. They are ordered and turned as in OpenGL.
    pub fn cube_face(point: Vec3<L>) -> (Uint<L>, Self) {
        let (size, zero, one) = (point.abs(), Float::from(0.0), Float::from(1.0));
        let (is_x, is_y) = (size.x.ge(size.y.max(size.z)), size.y.ge(size.z));
        let sign = is_x.select(point.x, is_y.select(point.y, point.z)).robust_sign();
        let up = Vec3::new(zero, -one, zero);
        let of_x = [Vec3::new(zero, zero, -sign), up, Vec3::new(sign, zero, zero)];
        let of_y = [Vec3::new(one, zero, zero), Vec3::new(zero, zero, sign), Vec3::new(zero, sign, zero)];
        let of_z = [Vec3::new(sign, zero, zero), up, Vec3::new(zero, zero, sign)];
        let [across, down, toward] = is_x.select(of_x, is_y.select(of_y, of_z));

        let face = is_x.select(Uint::from(0), is_y.select(Uint::from(2), 4)) + sign.lt(0.0).to_uint();
        let scale = size.greatest().max(pow2(-20)).recip();
        let [x, y] = each([across, down], |axis| axis.dot(point) * scale);
        let gradients = each([across - toward * x, down - toward * y], |axis| axis * (scale * 0.5));
        (face, Self { uv: [0.5 + x * 0.5, 0.5 + y * 0.5], gradients })
    }
}

/// A point of a round shape, by its angles.
struct Turn<L: Lanes> {
    /// Its distance from the Z axis.
    ring: Float<L>,
    /// The angle of its normal from +Z.
    polar: Float<L>,
    /// The share of a turn from +X, and its gradient.
    u: Float<L>,
    of_u: Vec3<L>,
    /// The unit tangent that leads away from the top.
    down: Vec3<L>,
}

#[lanes]
impl<L: Lanes> Turn<L> {
    fn new(point: Vec3<L>, normal: Vec3<L>) -> Self {
        let (ring, zero) = ((point.x * point.x + point.y * point.y).sqrt(), Float::from(0.0));
        let turn = point.y.atan2(point.x) * (1.0 / TAU);
        let right = Vec3::new(-point.y, point.x, zero).normalize_or(Vec3::new(normal.z, zero, zero));
        Self {
            ring,
            polar: ring.atan2(normal.z),
            u: turn.lt(0.0).select(turn + 1.0, turn),
            of_u: right * (ring.max(pow2(-10)).recip() * (1.0 / TAU)),
            down: right.cross(normal),
        }
    }
}

/// How a unit shape lies in its cube map. As in MuJoCo, a capsule's straight part fills the cube, and its ends stand out of it
/// by as much again.
#[derive(Clone, Copy)]
struct Stretch<L: Lanes> {
    is_capsule: Mask<L>,
    aspect: Float<L>,
    inverse_aspect: Float<L>,
    scale: Vec3<L>,
}

#[lanes]
impl<L: Lanes> Stretch<L> {
    /// Its branches stand beside the cube map's, and not within it, to save a level of nesting.
    fn new(l: L, flags: Uint<L>, shape: &Instance<L>) -> Self {
        let (is_capsule, one) = (ShapeKind::Capsule.is(shape.tree), Float::from(1.0));
        let aspect = is_capsule.select(Float::from_bits(shape.mesh).clamp(pow2(-20), pow2(20)), one);
        let inverse_aspect = l.when(is_capsule & flags.has(material_flags::CUBIC), one, |_| aspect.recip());
        let scale = l.when(flags.has(material_flags::PROPORTIONAL), Vec3::splat(1.0), |_| {
            let Affine { x, y, z, .. } = shape.transform;
            let [x, y, z] = each([x, y, z * aspect], |axis| axis.dot(axis).sqrt());
            Vec3::new(x, y, z) * x.max(y).max(z).max(pow2(-60)).recip()
        });
        Self { is_capsule, aspect, inverse_aspect, scale }
    }

    /// Where a point lies within the cube, and the factors that took it there.
    fn within_cube(self, point: Vec3<L>) -> (Vec3<L>, Vec3<L>) {
        let Self { is_capsule, aspect, inverse_aspect, scale } = self;
        let straight = is_capsule.select(point.z.clamp(-aspect, aspect), point.z);
        let unit = Vec3 { z: straight * inverse_aspect + (point.z - straight), ..point };
        (unit * scale, Vec3 { z: scale.z * straight.eq(point.z).select(inverse_aspect, 1.0), ..scale })
    }
}
