//! Sensor noise: a function of the seed, the camera's stream, the frame's number and the pixel.

use super::{Pixel, Sensor};
use crate::context::Context;
use crate::hit::NEAREST;
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::Buffer;
use crate::rng::HashedStream;

/// A camera's noise. Where it is all zero, no bit changes.
#[derive(Clone, Copy, State)]
pub struct Noise<L: Lanes> {
    /// The key of this camera's random stream.
    pub stream: Uint<L>,
    /// Read noise: the standard deviation of linear colour in the dark.
    pub read: Float<L>,
    /// Shot noise: the variance per unit of linear colour.
    pub shot: Float<L>,
    /// The standard deviation of a range r is `range[0] + range[1] * r²`, in metres.
    pub range: [Float<L>; 2],
    /// The probability that a range measurement is lost.
    pub dropout: Float<L>,
}

#[lanes]
impl<L: Lanes> Noise<L> {
    /// The noise of a pixel's camera, and the pixel's random numbers in this frame.
    pub(crate) fn at(l: L, context: &Context<L>, pixel: &Pixel<L>) -> (Self, HashedStream<L>) {
        let noise = Sensor::load(l, Buffer::Sensors, pixel.camera * Sensor::<L>::QUADS).noise;
        let ([low, high], [x, y]) = (context.constants.seed, pixel.place);
        let frame = HashedStream::new(low).branch(high).branch(noise.stream).branch(context.constants.frame);
        (noise, frame.branch(y << 16 | x))
    }

    /// A pixel's exposed linear colour, with noise.
    pub fn color(l: L, context: &Context<L>, pixel: &Pixel<L>, color: Vec3<L>) -> Vec3<L> {
        if L::IS_MINIMAL || !context.features.noise {
            return color;
        }
        let (noise, random) = Self::at(l, context, pixel);
        let [[red, green], [blue, _]] = each([0, 2], |dimension| random.normals(dimension));
        let deviation = color
            .map(|signal| (noise.read * noise.read + noise.shot * signal.max(0.0)).flush_to_zero().sqrt());
        color + deviation * Vec3::new(red, green, blue)
    }

    /// Whether a pixel's hit at `t` along `direction` survives dropout, and its t with noise.
    pub fn distance(
        l: L,
        context: &Context<L>,
        pixel: &Pixel<L>,
        direction: Vec3<L>,
        t: Float<L>,
    ) -> (Mask<L>, Float<L>) {
        if L::IS_MINIMAL || !context.features.noise {
            return (true.into(), t);
        }
        l.outlined(|l| {
            let (noise, random) = Self::at(l, context, pixel);
            let square = direction.dot(direction);
            let deviation = (noise.range[0] + noise.range[1] * (t * t * square)) * square.rsqrt();
            (random.uniform(6).ge(noise.dropout), (t + deviation * random.normals(4)[0]).max(NEAREST))
        })
    }
}
