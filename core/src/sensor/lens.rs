//! From an image position to a ray, and from a point to its image position.

use super::{Distortion, Sensor};
use crate::camera::{Pinhole, View};
use crate::context::{Context, FrameConstants};
use crate::hit::{NEAREST, Rank, Ray};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::Buffer;
use crate::math::pow2;
use crate::trace::Query;
use core::f32::consts::TAU;

/// How a [`Lens`] bends its camera's rays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LensKind {
    /// Not at all.
    Pinhole,
    /// The camera's image plane holds distorted tangents.
    RadialTangential,
    /// It holds distorted angles from the axis.
    Fisheye,
    /// Columns are longitudes and rows latitudes, in the camera's frame.
    Equirectangular,
    /// Rays are parallel, from a window around the camera.
    Orthographic,
    /// Each pixel has a [`TableRay`].
    Table,
}

/// A camera's lens.
#[derive(Clone, Copy, State)]
pub struct Lens<L: Lanes> {
    /// A [`LensKind`].
    pub kind: Uint<L>,
    /// The library address of a table's rays, row by row.
    pub table: Uint<L>,
    /// The width and height of the view, in radians or metres; with distortion, the greatest undistorted radius.
    pub extent: [Float<L>; 2],
    /// Used by the radial-tangential and fisheye kinds.
    pub distortion: Distortion<L>,
}

/// A ray as (forward, left, up) in its camera's frame.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct TableRay<L: Lanes> {
    /// Where it starts.
    pub origin: Vec3<L>,
    /// Its unit direction, or zero for no ray.
    pub direction: Vec3<L>,
}

/// The ray through an image position.
#[derive(Clone, Copy, State)]
pub struct CameraRay<L: Lanes> {
    /// Where it starts.
    pub origin: Vec3<L>,
    /// Where it goes. Its t is depth for lenses with a flat image, and range for the others.
    pub direction: Vec3<L>,
    /// The depth at a t of 1.
    pub depth_rate: Float<L>,
    /// Whether the lens has a ray there.
    pub exists: Mask<L>,
}

#[lanes]
impl<L: Lanes> CameraRay<L> {
    /// The query that finds its first hit.
    pub fn query(&self, constants: &FrameConstants<L>) -> Query<L> {
        let far = self.exists.select(constants.far, NEAREST);
        let (ray, start) = (Ray::new(self.origin, self.direction), Rank::beyond(constants.near));
        Query { ray, start, far, is_camera_ray: true.into() }
    }
}

/// A view together with its camera's lens.
#[derive(Clone, Copy)]
pub struct Optics<'a, L: Lanes> {
    context: &'a Context<L>,
    view: &'a View<L>,
}

#[lanes]
impl<L: Lanes> Lens<L> {
    fn is(&self, kind: LensKind) -> Mask<L> {
        self.kind.eq(kind as u32)
    }

    fn is_distorted(&self) -> Mask<L> {
        self.is(LensKind::RadialTangential) | self.is(LensKind::Fisheye)
    }
}

#[lanes]
impl<'a, L: Lanes> Optics<'a, L> {
    /// The optics of a view.
    pub fn new(context: &'a Context<L>, view: &'a View<L>) -> Self {
        Self { context, view }
    }

    fn lens(&self, l: L) -> Lens<L> {
        Sensor::load(l, Buffer::Sensors, self.view.camera * Sensor::<L>::QUADS).lens
    }

    /// Whether the lens is a plain pinhole.
    pub fn is_pinhole(&self, l: L) -> Mask<L> {
        if !L::IS_MINIMAL && self.context.features.lenses {
            self.lens(l).is(LensKind::Pinhole)
        } else {
            true.into()
        }
    }

    /// The pinhole ray through a position, in pixels from the top left corner.
    pub fn pinhole_ray(&self, position: [Float<L>; 2]) -> CameraRay<L> {
        let pinhole = &self.view.pinhole;
        CameraRay {
            origin: pinhole.origin,
            direction: pinhole.direction(position),
            depth_rate: 1.0.into(),
            exists: true.into(),
        }
    }

    /// The lens's ray through an image position.
    pub fn ray(&self, l: L, position: [Float<L>; 2]) -> CameraRay<L> {
        let straight = self.pinhole_ray(position);
        l.when(!self.is_pinhole(l), straight, |l| {
            l.outlined(|l| {
                let frame = self.view.pinhole.frame();
                let plane = [-straight.direction.dot(frame.y), -straight.direction.dot(frame.z)];
                let TableRay { origin, direction } = self.local_ray(l, &self.lens(l), position, plane);
                let exists = direction.reach().gt(0.0);
                let direction = exists.select(direction, [1.0, 0.0, 0.0]);
                CameraRay {
                    origin: frame.point(origin).snap(),
                    direction: frame.vector(direction).flush_to_zero(),
                    depth_rate: direction.x,
                    exists,
                }
            })
        })
    }

    /// The ray differentials: the change of the origin and of the direction to the next pixel, across and down.
    pub fn steps(&self, l: L, position: [Float<L>; 2], ray: &CameraRay<L>) -> ([Vec3<L>; 2], [Vec3<L>; 2]) {
        let own = ([Vec3::splat(0.0); 2], self.view.pinhole.steps);
        l.when(!self.is_pinhole(l), own, |l| {
            // A loop, so that the kernel holds one copy of the lens code for both axes.
            l.fold(2.into(), own, |l, axis, ([_, origin_step], [_, direction_step])| {
                let next = each([0, 1], |k| {
                    let inward = (position[k] * 2.0)
                        .lt(self.context.constants.size[k].to_float())
                        .select(Float::from(1.0), -1.0);
                    axis.eq(k as u32).select(position[k] + inward, position[k])
                });
                let next = self.ray(l, next);
                let change = (next.origin - ray.origin, next.direction - ray.direction);
                let change = next.exists.select(change, (Vec3::splat(0.0), Vec3::splat(0.0)));
                ([origin_step, change.0], [direction_step, change.1])
            })
        })
    }

    fn local_ray(&self, l: L, lens: &Lens<L>, position: [Float<L>; 2], plane: [Float<L>; 2]) -> TableRay<L> {
        let constants = &self.context.constants;
        let [left, up] =
            each([0, 1], |axis| (0.5 - position[axis] * constants.pixel_step[axis]) * lens.extent[axis]);
        let from_centre = |direction| TableRay { origin: Vec3::splat(0.0), direction };
        let mut ray =
            TableRay { origin: Vec3::new(0.0.into(), left, up), direction: Vec3::from([1.0, 0.0, 0.0]) };
        ray = l.when(lens.is(LensKind::Equirectangular), ray, |_| {
            let ((sin_longitude, cos_longitude), (sin_latitude, cos_latitude)) =
                (left.sin_cos(), up.sin_cos());
            from_centre(Vec3::new(cos_latitude * cos_longitude, cos_latitude * sin_longitude, sin_latitude))
        });
        ray = l.when(lens.is(LensKind::Table), ray, |l| {
            let [x, y] =
                each([0, 1], |axis| position[axis].max(0.0).truncate().signed_min(constants.size[axis] - 1));
            TableRay::load(
                l,
                Buffer::Library,
                lens.table + (y * constants.size[0] + x) * TableRay::<L>::QUADS,
            )
        });
        l.when(lens.is_distorted(), ray, |l| {
            let (found, [right, down]) = lens.distortion.invert(l, plane, lens.extent[0]);
            let flat = Vec3::new(1.0.into(), -right, -down);
            let direction = l.when(lens.is(LensKind::Fisheye), flat, |_| {
                let (outward, _) = Vec3 { x: 0.0.into(), ..flat }.direction_and_inverse_length();
                let (sin, cos) = outward.dot(flat).sin_cos();
                Vec3 { x: cos, ..outward * sin }
            });
            from_centre(found.select(direction, Vec3::splat(0.0)))
        })
    }

    /// The width in pixels after which its image repeats, as a full panorama's does; otherwise 0.
    pub fn period(&self, l: L) -> Float<L> {
        l.when(!self.is_pinhole(l), 0.0.into(), |l| {
            let lens = self.lens(l);
            let is_full = lens.is(LensKind::Equirectangular) & lens.extent[0].ge(TAU);
            is_full.select(self.context.constants.size[0].to_float(), 0.0)
        })
    }

    /// The image position of a point, given relative to the camera, and its t. The lens must not be a table.
    ///
    /// Where t is [`NEAREST`] or less, the point is behind the camera and the position is meaningless.
    pub fn project(&self, l: L, point: Vec3<L>) -> ([Float<L>; 2], Float<L>) {
        let pinhole = &self.view.pinhole;
        l.when(!self.is_pinhole(l), project_straight(pinhole, point), |l| {
            let (lens, frame) = (self.lens(l), pinhole.frame());
            let local = Vec3::new(point.dot(frame.x), point.dot(frame.y), point.dot(frame.z)).flush_to_zero();
            let is_round = lens.is(LensKind::Fisheye) | lens.is(LensKind::Equirectangular);
            let t = is_round.select(local.dot(local).sqrt(), local.x);
            let place = l.either(
                lens.is_distorted(),
                |_| {
                    let sideways = Vec3 { x: 0.0.into(), ..local };
                    let outward = sideways.normalize();
                    let flat = is_round.select(
                        outward * outward.dot(sideways).atan2(local.x),
                        sideways * t.max(NEAREST).recip(),
                    );
                    let [right, down] = each(lens.distortion.apply([-flat.y, -flat.z]), |value| {
                        value.clamp(-pow2(20), pow2(20))
                    });
                    project_straight(pinhole, frame.vector(Vec3::new(1.0.into(), -right, -down))).0
                },
                |_| {
                    let level = (local.x * local.x + local.y * local.y).sqrt();
                    let offsets =
                        is_round.select([local.y.atan2(local.x), local.z.atan2(level)], [local.y, local.z]);
                    each([0, 1], |axis| {
                        (0.5 - offsets[axis] * lens.extent[axis].recip())
                            * self.context.constants.size[axis].to_float()
                    })
                },
            );
            (place, t)
        })
    }
}

#[lanes]
fn project_straight<L: Lanes>(pinhole: &Pinhole<L>, point: Vec3<L>) -> ([Float<L>; 2], Float<L>) {
    let [x, y, depth] = each(pinhole.projection(), |row| row.dot(point));
    let scale = depth.max(NEAREST).recip();
    ([x * scale, y * scale], depth)
}
