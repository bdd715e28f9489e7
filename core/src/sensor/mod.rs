//! What stands between a camera's rays and its numbers: a lens, and noise.

mod distortion;
mod lens;
mod noise;

pub use distortion::Distortion;
pub use lens::{Lens, LensKind, Optics, Sight, TableRay};
pub use noise::Noise;

use crate::lanes::{Float, Lanes, State};

/// One camera's record in [`Buffer::Sensors`](crate::layout::Buffer::Sensors).
#[derive(Clone, Copy, State)]
#[record(quads = 6)]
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
    /// The radius of its opening, in metres.
    pub aperture: Float<L>,
    /// One over the t at which it is sharp.
    pub nearness: Float<L>,
}
