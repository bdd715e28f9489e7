//! A picture that depends on no frame before it.

use crate::{Error, Renderer, Settings};

/// A temporal renderer's jitter repeats after this many frames.
const HISTORY: u32 = 16;

/// The number of frames that [`launch_still`] renders.
pub fn frames_per_still(settings: &Settings) -> u32 {
    if settings.temporal { HISTORY } else { 1 }
}

/// Launches the frame of this number, whatever came before it.
///
/// A [temporal](Settings::temporal) renderer forgets its history, and builds a new one over 16 frames.
pub fn launch_still(renderer: &mut Renderer, number: u32) -> Result<(), Error> {
    let settings = *renderer.settings();
    if settings.temporal {
        (0..settings.cameras).try_for_each(|camera| renderer.reset(camera))?;
    }
    let frames = frames_per_still(&settings);
    renderer.set_frame_number(number.wrapping_mul(frames));
    (0..frames).try_for_each(|_| renderer.launch())
}
