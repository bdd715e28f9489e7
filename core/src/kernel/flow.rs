//! Optical flow: where a pixel's surface point is in the other frame.

use super::{Context, Features, Image, Pixel, Sample};
use crate::camera::Pinhole;
use crate::hit::{Hit, NEAREST, Ray, Triangle};
use crate::lanes::{Float, Lanes, Mask, Uint, each, lanes};
use crate::layout::NONE;
use crate::math::pow2;
use crate::surface::{Facet, load_instance};
use crate::trace::{Query, Stop, Tracer};
use crate::{FlowStatus, Output, Outputs};

/// What is nearer than a point by this share of its depth hides it; its own surface does not.
const OCCLUSION_TOLERANCE: f32 = pow2(-10);

/// Writes a pixel's flow and status, from the frame of `sample` to the other one.
#[lanes]
pub fn write<L: Lanes>(
    l: L,
    context: &Context<L>,
    tracer: &impl Tracer<L>,
    image: Image,
    pixel: &Pixel<L>,
    sample: &Sample<L>,
    hit: Hit<L>,
) {
    let parameters = &context.parameters;
    let (vector_output, status_output, other_moment) = if image.outputs.intersects(Outputs::FORWARD) {
        (Output::FlowForward, Output::FlowForwardStatus, 0.into())
    } else {
        (Output::FlowBackward, Output::FlowBackwardStatus, parameters.previous_moment())
    };
    let (here, there) = (&sample.view, parameters.view(l, other_moment, pixel.camera));
    let mut exists = hit.exists();
    if context.features.overlays {
        // A part with a bad pose at the other moment is hidden there.
        let moving = exists & hit.instance.ge(here.world.scene.instance_count);
        exists =
            l.when(moving, exists, |l| load_instance(l, context, &there.world, hit.instance).tree.ne(NONE));
    }

    let (vector, (depth, reach)) = l.when(exists, ([Float::from(0.0); 2], (0.0.into(), 0.0.into())), |l| {
        let corners = Facet::load(l, context, &here.world, hit).corners;
        let weights = sample.query(parameters, pixel.place).ray.cross(corners).weights();
        let moved = if context.features.overlays {
            Facet::load(l, context, &there.world, hit).corners
        } else {
            corners
        };
        // Both ends go through the same arithmetic, so what stands still has a flow of exactly zero.
        let ((start, _), (end, depth)) =
            (project(&here.pinhole, corners, weights), project(&there.pinhole, moved, weights));
        let vector = each([0, 1], |axis| depth.gt(NEAREST).select((end[axis] - start[axis]).tidy(), 0.0));
        (vector, (depth, moved.at(weights).reach()))
    });
    image.write(l, parameters, pixel, vector_output, |_| each(vector, |value| value.to_bits()));

    image.write(l, parameters, pixel, status_output, |l| {
        let start = sample.position(pixel.place);
        let end = each([0, 1], |axis| start[axis] + vector[axis]);
        let [across, down] =
            each([0, 1], |axis| end[axis].ge(0.0) & end[axis].le(parameters.size[axis].to_float()));
        let unclipped = (depth * (1.0 + OCCLUSION_TOLERANCE)).gt(parameters.near)
            & (depth * (1.0 - OCCLUSION_TOLERANCE)).le(parameters.far);
        let in_frame = across & down & unclipped;
        let occluded = l.when(exists & depth.gt(NEAREST) & in_frame, Mask::from(false), |l| {
            let ray = Ray::new(there.pinhole.origin, there.pinhole.direction(end));
            let far = (depth * (1.0 - OCCLUSION_TOLERANCE) - reach * pow2(-21)).max(NEAREST);
            let query = Query { ray, start: Hit { t: parameters.near, ..hit }, far };
            // Translucent surfaces are solid to flow, whether or not this pass also shades.
            let solid =
                Context { features: Features { translucency: false, ..context.features }, ..*context };
            tracer.trace(l, &solid, &there.world, &query, Stop::Any).exists()
        });
        let mut status = Uint::from(FlowStatus::Valid as u32);
        for (applies, value) in [
            (occluded, FlowStatus::Occluded),
            (!in_frame, FlowStatus::OutOfFrame),
            (depth.le(NEAREST), FlowStatus::Behind),
            (!exists, FlowStatus::Miss),
        ] {
            status = applies.select(Uint::from(value as u32), status);
        }
        [status]
    });
}

/// The image position and the depth of a point of a triangle.
#[lanes]
fn project<L: Lanes>(
    pinhole: &Pinhole<L>,
    corners: Triangle<L>,
    weights: [Float<L>; 2],
) -> ([Float<L>; 2], Float<L>) {
    let point = corners.relative_to(pinhole.origin).at(weights);
    let [x, y, depth] = each(pinhole.projection(), |row| row.dot(point));
    let scale = depth.max(NEAREST).recip();
    ([x * scale, y * scale], depth)
}
