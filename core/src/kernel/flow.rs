//! Optical flow: where a pixel's surface point is in the other frame.

use super::FirstHit;
use crate::camera::View;
use crate::context::{Context, Features};
use crate::hit::{Hit, NEAREST, Rank, Ray, Triangle};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::NONE;
use crate::math::pow2;
use crate::sensor::{Optics, Pixel};
use crate::surface::{Primitive, load_instance};
use crate::trace::{Query, Stop, Tracer};
use crate::{FlowStatus, Output, Outputs};

/// An occluder must be nearer than a point by this fraction of its depth, so that no surface occludes itself.
const OCCLUSION_TOLERANCE: f32 = pow2(-10);

/// A surface point in the other frame.
#[derive(Clone, Copy, State)]
struct Moved<L: Lanes> {
    /// The flow vector, in pixels.
    vector: [Float<L>; 2],
    /// Where it is, relative to the camera, and its t.
    point: Vec3<L>,
    t: Float<L>,
}

/// Writes a pixel's flow and status, from the frame of its sample to the other one.
#[lanes]
pub fn write<L: Lanes>(
    l: L,
    context: &Context<L>,
    tracer: &impl Tracer<L>,
    pixel: &Pixel<L>,
    first: &FirstHit<L>,
) {
    let (constants, hit) = (&context.constants, first.hit);
    let (vector_output, status_output, other_time_sample) = if pixel.outputs.intersects(Outputs::FORWARD) {
        (Output::FlowForward, Output::FlowForwardStatus, 0.into())
    } else {
        (Output::FlowBackward, Output::FlowBackwardStatus, constants.previous_time_sample())
    };
    let there = constants.view(l, other_time_sample, pixel.camera);
    let mut exists = hit.exists();
    if context.features.overlays {
        // A part with a bad pose at the other time sample is hidden there.
        let moving = exists & hit.instance.ge(there.world.scene.instance_count);
        exists =
            l.when(moving, exists, |l| load_instance(l, context, &there.world, hit.instance).tree.ne(NONE));
    }
    let moved = l.when(exists, Moved::zero(), |l| reproject(l, context, first, &there));
    pixel.write(l, constants, vector_output, |_| each(moved.vector, |value| value.to_bits()));

    pixel.write(l, constants, status_output, |l| {
        let start = first.sample.position(pixel.place);
        let [x, y] = each([0, 1], |axis| start[axis] + moved.vector[axis]);
        let end = [x.wrap(0.0.into(), Optics::new(context, &there).period(l)), y];
        let [across, down] =
            each([0, 1], |axis| end[axis].ge(0.0) & end[axis].le(constants.size[axis].to_float()));
        let unclipped = (moved.t * (1.0 + OCCLUSION_TOLERANCE)).gt(constants.near)
            & (moved.t * (1.0 - OCCLUSION_TOLERANCE)).le(constants.far);
        let status =
            l.when(moved.t.gt(NEAREST) & across & down & unclipped, code(FlowStatus::OutOfFrame), |l| {
                occlusion_status(l, context, tracer, &there, end, &moved, hit)
            });
        [exists.select(moved.t.gt(NEAREST).select(status, code(FlowStatus::Behind)), code(FlowStatus::Miss))]
    });
}

#[lanes]
fn code<L: Lanes>(status: FlowStatus) -> Uint<L> {
    (status as u32).into()
}

#[lanes]
fn reproject<L: Lanes>(l: L, context: &Context<L>, first: &FirstHit<L>, there: &View<L>) -> Moved<L> {
    let here = &first.sample.view;
    let ray = &Ray::new(first.ray.origin, first.ray.direction);
    let primitive @ Primitive { corners, barycentrics, .. } =
        Primitive::load(l, context, &here.world, first.hit, ray);
    let moved = if context.features.overlays {
        primitive.corners_in(l, context, load_instance(l, context, &there.world, first.hit.instance))
    } else {
        corners
    };
    // Both ends go through the same arithmetic, so what stands still has a flow of exactly zero.
    let project = |view: &View<L>, corners: Triangle<L>| {
        let point = corners.relative_to(view.pinhole.origin).at(barycentrics);
        (l.outlined(|l| Optics::new(context, view).project(l, point)), point)
    };
    let (((start, _), _), ((end, t), point)) = (project(here, corners), project(there, moved));
    // In a panorama it goes the shorter way round.
    let period = Optics::new(context, there).period(l);
    let vector = [(end[0] - start[0]).wrap(period * -0.5, period), end[1] - start[1]];
    Moved { vector: each(vector, |shift| t.gt(NEAREST).select(shift.flush_to_zero(), 0.0)), point, t }
}

/// The flow status of a point that projects inside the other image, found with an occlusion ray.
#[lanes]
fn occlusion_status<L: Lanes>(
    l: L,
    context: &Context<L>,
    tracer: &impl Tracer<L>,
    there: &View<L>,
    place: [Float<L>; 2],
    moved: &Moved<L>,
    hit: Hit<L>,
) -> Uint<L> {
    let optics = Optics::new(context, there);
    let ray = optics.ray(l, place);
    // Far outside its field, a distortion model folds points back into the image.
    let astray = ((ray.origin - there.pinhole.origin) + ray.direction * moved.t - moved.point).reach();
    let rounding = (there.pinhole.origin + moved.point).reach() * pow2(-21);
    let seen: Mask<L> =
        optics.is_pinhole(l) | (ray.exists & astray.le(moved.point.reach() * pow2(-7) + rounding));
    l.when(seen, code(FlowStatus::OutOfFrame), |l| {
        let far = (moved.t * (1.0 - OCCLUSION_TOLERANCE) - rounding).max(NEAREST);
        let start = Rank { sort_key: context.constants.near, ..hit.rank() };
        let query =
            Query { ray: Ray::new(ray.origin, ray.direction), start, far, is_camera_ray: true.into() };
        // Translucent surfaces are solid to flow, whether or not this pass also shades.
        let solid = Context { features: Features { translucency: false, ..context.features }, ..*context };
        // A back face whose sort key reaches `far` is one that the point's own face would beat.
        let hidden = tracer.trace(l, &solid, &there.world, &query, Stop::Nearest).sort_key.lt(far);
        hidden.select(code(FlowStatus::Occluded), code(FlowStatus::Valid))
    })
}
