//! The numbering of the `instance` output.

use crate::layout::NONE;

/// The value of the `instance` and `semantic` outputs where a ray hits nothing.
pub const MISS: u32 = NONE;

/// How one camera's instance ids are laid out: its scene's instances, then every overlay's slots.
///
/// ```
/// use bitray_core::ids::{IdLayout, Source};
///
/// let ids = IdLayout { scene_instances: 100, slots_per_overlay: 16 };
/// assert_eq!(ids.slot_id(2, 3), 135);
/// assert_eq!(ids.source(135), Source::Overlay { overlay: 2, slot: 3 });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IdLayout {
    /// The number of instances in the camera's scene.
    pub scene_instances: u32,
    /// The number of slots in each overlay.
    pub slots_per_overlay: u32,
}

/// What an instance id stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The scene's instance of this index.
    Scene(u32),
    /// A part in an overlay.
    Overlay {
        /// The overlay's index.
        overlay: u32,
        /// The slot within it.
        slot: u32,
    },
    /// Nothing.
    Miss,
}

impl IdLayout {
    /// The id of a slot of an overlay.
    pub fn slot_id(self, overlay: u32, slot: u32) -> u32 {
        self.scene_instances + overlay * self.slots_per_overlay + slot
    }

    /// What `id` stands for.
    pub fn source(self, id: u32) -> Source {
        match id.checked_sub(self.scene_instances) {
            None => Source::Scene(id),
            Some(_) if id == MISS || self.slots_per_overlay == 0 => Source::Miss,
            Some(index) => Source::Overlay {
                overlay: index / self.slots_per_overlay,
                slot: index % self.slots_per_overlay,
            },
        }
    }
}
