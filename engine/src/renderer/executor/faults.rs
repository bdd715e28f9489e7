//! Invalid inputs and exceeded limits that only the device could find.

use crate::backend::Queue;
use crate::{Error, Settings};
use bitray_core::layout::{Buffer, Fault};
use bitray_core::material::MAX_SOLIDS;
use bitray_core::visibility::MAX_LAYERS;

/// The buffer in which kernels raise faults, and its length. Each word is 0, or one more than the index at fault.
pub const BUFFER: (Buffer, usize) = (Buffer::Faults, Fault::ALL.len());

/// The first of the faults that were just downloaded, which is then cleared on the device.
pub fn take_first(
    queue: &mut dyn Queue,
    settings: &Settings,
    overlay_lights: u32,
) -> Result<Option<Error>, Error> {
    let (words, slots) = (queue.downloaded(Buffer::Faults), settings.slots_per_overlay);
    let is_flagged = |fault: &Fault| {
        settings.flags_divergence() && matches!(fault, Fault::Camera | Fault::Slot | Fault::Light)
    };
    let mut errors = Fault::ALL.into_iter().filter(|fault| !is_flagged(fault));
    let raised = errors.find_map(|fault| Some((fault, words[fault as usize].checked_sub(1)?)));
    let Some((fault, index)) = raised else { return Ok(None) };
    queue.write(Buffer::Faults, fault as usize, &[0])?;
    Ok(Some(match fault {
        Fault::Camera => Error::BlindCamera { camera: index },
        Fault::Slot => Error::HiddenPart { overlay: index / slots, slot: index % slots },
        Fault::Light => {
            Error::BadLight { overlay: index / overlay_lights.max(1), light: index % overlay_lights.max(1) }
        }
        Fault::Ray => Error::BadRay { ray: index },
        Fault::Variation => Error::BadVariation { camera: index },
        Fault::Layers => Error::TooDeep { camera: index, what: "translucent surfaces", most: MAX_LAYERS },
        Fault::Solids => Error::TooDeep { camera: index, what: "nested solids", most: MAX_SOLIDS as u32 },
    }))
}
