//! The records of cameras and slots.

use crate::lanes::{Host, Uint};
use crate::layout::{CAMERA_STATE_OVERLAYS, CAMERA_STATE_ROWS, CameraState, Field, NONE, Slot, encode};
use crate::{Output, Outputs, Pose};

impl CameraState<Host> {
    /// The distance in words from one camera state to the next, if its overlays and their masks take so many at most.
    pub fn length(overlay_words: usize) -> usize {
        (CAMERA_STATE_OVERLAYS as usize + overlay_words).next_multiple_of(4)
    }

    /// Writes the record, its output rows and its overlays. Each of `outputs` takes its entry of `next_rows`, which is
    /// then incremented.
    pub fn write(
        self,
        words: &mut [u32],
        outputs: Outputs,
        next_rows: &mut [u32; Output::ALL.len()],
        overlays: &[u32],
    ) {
        words.iter_mut().zip(encode(self).flatten()).for_each(|(word, value)| *word = value);
        for (output, row) in Output::ALL.into_iter().zip(next_rows) {
            let has = outputs.contains(output);
            words[CAMERA_STATE_ROWS as usize + output as usize] = if has { *row } else { NONE };
            *row += u32::from(has);
        }
        words[CAMERA_STATE_OVERLAYS as usize..][..overlays.len()].copy_from_slice(overlays);
    }
}

impl Slot<Host> {
    /// A slot that holds nothing.
    pub const EMPTY: Self = {
        let none = Uint(NONE);
        Self {
            part: none,
            first: none,
            flags: Uint(0),
            placement_row: none,
            part_row: none,
            joint_row: none,
            parts: Uint(0),
        }
    };
}

impl Field {
    /// Its value in a new placement. A part's state has none until it is given.
    pub fn at_rest(self) -> &'static [f32] {
        match self {
            Self::Base | Self::PartPose => Pose::IDENTITY.0.as_flattened(),
            Self::Scale => &[1.0; 3],
            Self::Joint => &[0.0],
            _ => &[],
        }
    }
}
