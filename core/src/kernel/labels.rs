//! The outputs that describe a pixel's first hit: distances, points, ids and normals.

use super::{Context, Pixel};
use crate::camera::View;
use crate::hit::Hit;
use crate::lanes::{Float, Lanes, Mask, Uint, Vec3, each, lanes};
use crate::layout::NONE;
use crate::sensor::{Noise, Sight};
use crate::surface::{Facet, load_instance};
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
    sight: &Sight<L>,
    hit: Hit<L>,
) {
    let (parameters, direction) = (&context.parameters, sight.direction);
    if pixel.outputs.intersects(MEASURED) {
        let (measured, t) = Noise::distance(l, context, pixel, direction, hit.exists().select(hit.t, 1.0));
        let exists = hit.exists() & measured;
        let coordinates =
            |point: Vec3<L>| each(point.tidy().to_array(), |value| distance_bits(exists, value));
        pixel.write(l, parameters, Output::Depth, |_| [distance_bits(exists, (t * sight.depth_rate).tidy())]);
        pixel.write(l, parameters, Output::Range, |_| {
            [distance_bits(exists, t * direction.dot(direction).sqrt())]
        });
        pixel.write(l, parameters, Output::Points, |_| coordinates(sight.origin + direction * t));
        pixel.write(l, parameters, Output::CameraPoints, |_| {
            let (frame, offset) =
                (view.pinhole.frame(), (sight.origin - view.pinhole.origin) + direction * t);
            coordinates(Vec3::new(offset.dot(frame.x), offset.dot(frame.y), offset.dot(frame.z)))
        });
    }
    pixel.write(l, parameters, Output::Instance, |_| [hit.instance]);
    pixel.write(l, parameters, Output::Semantic, |l| {
        [l.when(hit.exists(), NONE.into(), |l| load_instance(l, context, &view.world, hit.instance).class)]
    });
    pixel.write(l, parameters, Output::Normals, |l| {
        let normal = l.when(hit.exists(), Vec3::splat(0.0), |l| {
            Facet::load(l, context, &view.world, hit).corners.plane(direction).facing.tidy()
        });
        each(normal.to_array(), |value| value.to_bits())
    });
}
