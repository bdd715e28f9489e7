//! The segments of a path: the first from the camera, and the others from surfaces.

use crate::context::SceneView;
use crate::hit::{FAR, NEAREST, Rank};
use crate::lanes::{Float, Lanes, Mask, Vec3, each, lanes};
use crate::layout::Buffer;
use crate::sampling::on_disc;
use crate::sensor::{CameraRay, Sensor};
use crate::surface::SpawnPoint;
use crate::trace::Segment;

/// A camera ray between the near and far clips, from a random point of the aperture if there is one.
#[lanes]
pub fn from_camera<L: Lanes>(
    l: L,
    SceneView { context, view }: SceneView<L>,
    ray: &CameraRay<L>,
    random: impl FnOnce() -> [Float<L>; 2],
) -> Segment<L> {
    let focus = Sensor::load(l, Buffer::Sensors, view.camera * Sensor::<L>::QUADS).focus;
    let (origin, direction) = l.when(focus.aperture.gt(0.0), (ray.origin, ray.direction), |_| {
        let ([left, up], frame) = (on_disc(random()), view.pinhole.frame());
        let offset = (frame.y * left + frame.z * up) * focus.aperture;
        ((ray.origin + offset).snap(), ray.direction - offset * focus.nearness)
    });
    let unit = direction.normalize_or(ray.direction).flush_to_zero();
    let [near, far] = each([context.constants.near, context.constants.far], |depth| {
        (depth * direction.dot(unit)).clamp(NEAREST, FAR)
    });
    Segment::from_camera(origin, unit, near, ray.exists.select(far, NEAREST))
}

/// The ray that is reflected or transmitted at a hit. A direction on the wrong side is mirrored to the right one.
#[lanes]
pub fn from_surface<L: Lanes>(
    point: &SpawnPoint<L>,
    hit: Rank<L>,
    direction: Vec3<L>,
    is_transmitted: Mask<L>,
) -> Segment<L> {
    let side = point.side(is_transmitted);
    Segment::leaving(
        hit,
        point.origin(is_transmitted),
        direction.mirrored_toward(side).normalize_or(side).flush_to_zero(),
        FAR.into(),
    )
}
