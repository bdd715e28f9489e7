//! The sensor model: pixels, lenses and noise.

mod distortion;
mod lens;
mod noise;
mod pixel;

pub use distortion::{Distortion, Tilt};
pub use lens::{CameraRay, Lens, LensKind, Optics, TableRay};
pub use noise::Noise;
pub use pixel::{FilmTarget, Pixel, Sample, locate, pixel_at};

use crate::lanes::{Float, Lanes, State};

/// One camera's record in [`Buffer::Sensors`](crate::layout::Buffer::Sensors).
#[derive(Clone, Copy, State)]
#[record(quads = 8)]
pub struct Sensor<L: Lanes> {
    /// Its noise.
    pub noise: Noise<L>,
    /// Its lens.
    pub lens: Lens<L>,
    /// Its depth of field.
    pub focus: Focus<L>,
}

/// A thin lens.
#[derive(Clone, Copy, State)]
pub struct Focus<L: Lanes> {
    /// The aperture's radius, in metres.
    pub aperture: Float<L>,
    /// One over the focus distance, measured in the camera ray's t.
    pub nearness: Float<L>,
}
