//! The outputs that describe a pixel's first hit: distances, points, ids and normals.

use crate::camera::View;
use crate::context::Context;
use crate::hit::{Hit, Ray};
use crate::lanes::{Float, Lanes, Mask, Uint, Vec3, each, lanes};
use crate::layout::NONE;
use crate::sensor::{CameraRay, Noise, Pixel};
use crate::surface::{Primitive, load_instance};
use crate::{Output, Outputs};

const MEASURED: Outputs = Outputs::of(&[Output::Depth, Output::Range, Output::Points, Output::CameraPoints]);

/// The bits of a distance, or of +inf for a miss.
#[lanes]
pub fn distance_bits<L: Lanes>(exists: Mask<L>, distance: Float<L>) -> Uint<L> {
    exists.select(distance.to_bits(), f32::INFINITY.to_bits())
}

#[lanes]
pub fn write<L: Lanes>(
    l: L,
    context: &Context<L>,
    pixel: &Pixel<L>,
    view: &View<L>,
    ray: &CameraRay<L>,
    hit: Hit<L>,
) {
    let (constants, direction) = (&context.constants, ray.direction);
    if pixel.outputs.intersects(MEASURED) {
        let (measured, t) = Noise::distance(l, context, pixel, direction, hit.exists().select(hit.t, 1.0));
        let exists = hit.exists() & measured;
        let coordinates =
            |point: Vec3<L>| each(point.flush_to_zero().to_array(), |value| distance_bits(exists, value));
        pixel.write(l, constants, Output::Depth, |_| {
            [distance_bits(exists, (t * ray.depth_rate).flush_to_zero())]
        });
        pixel.write(l, constants, Output::Range, |_| {
            [distance_bits(exists, t * direction.dot(direction).sqrt())]
        });
        pixel.write(l, constants, Output::Points, |_| coordinates(ray.origin + direction * t));
        pixel.write(l, constants, Output::CameraPoints, |_| {
            let (frame, offset) = (view.pinhole.frame(), (ray.origin - view.pinhole.origin) + direction * t);
            coordinates(Vec3::new(offset.dot(frame.x), offset.dot(frame.y), offset.dot(frame.z)))
        });
    }
    pixel.write(l, constants, Output::Instance, |_| [hit.instance]);
    pixel.write(l, constants, Output::Semantic, |l| {
        [l.when(hit.exists(), NONE.into(), |l| load_instance(l, context, &view.world, hit.instance).class)]
    });
    pixel.write(l, constants, Output::Normals, |l| {
        let normal = l.when(hit.exists(), Vec3::splat(0.0), |l| {
            Primitive::load(l, context, &view.world, hit, &Ray::new(ray.origin, direction))
                .plane(l, direction)
                .facing
                .flush_to_zero()
        });
        each(normal.to_array(), |value| value.to_bits())
    });
}
