//! What each camera sees and produces.

use super::Placement;
use super::revision::{Revision, Tracked};
use crate::backend::Queue;
use crate::{Error, SceneHandle, Settings, host};
use bitray_core::lanes::{Float, Host, Uint};
use bitray_core::layout::{self, Buffer};
use bitray_core::{Output, Outputs};
use std::ops::Range;

#[derive(Clone)]
pub struct CameraState {
    pub scene: SceneHandle,
    /// The scene whose lights and background it uses, if not its own.
    pub environment: Option<SceneHandle>,
    pub outputs: Outputs,
    pub overlays: Vec<u32>,
    /// The placements that it does not see all of, and which of their overlay's slots those parts are.
    pub excluded: Vec<(Placement, Range<u32>)>,
    pub exposure: f32,
    /// Whether its next frame also serves as the previous frame, so that it has no flow.
    pub reset: bool,
}

impl CameraState {
    pub fn new(scene: &SceneHandle, settings: &Settings) -> Self {
        Self {
            scene: scene.clone(),
            environment: None,
            outputs: settings.outputs,
            overlays: Vec::new(),
            excluded: Vec::new(),
            exposure: 1.0,
            reset: false,
        }
    }

    /// The scene whose lights and background it uses.
    pub fn lighting(&self) -> &SceneHandle {
        self.environment.as_ref().unwrap_or(&self.scene)
    }

    /// Writes a mask of so many words for each of its overlays.
    fn write_exclusions(&self, masks: &mut [u32], words: usize) {
        masks.fill(0);
        for (placement, slots) in &self.excluded {
            for (nth, _) in self.overlays.iter().enumerate().filter(|&(_, &seen)| seen == placement.overlay())
            {
                slots.clone().for_each(|slot| masks[nth * words + slot as usize / 32] |= 1 << (slot % 32));
            }
        }
    }

    fn record(&self) -> layout::CameraState<Host> {
        let lighting = self.lighting();
        layout::CameraState {
            scene: Uint(self.scene.address()),
            environment: Uint(lighting.environment_address()),
            exposure: Float::from(self.exposure).flush_to_zero(),
            reset: Uint(self.reset.into()),
            overlay_count: Uint(self.overlays.len() as u32),
            light_tables: [&self.scene, lighting].map(|scene| Uint(scene.light_tables_address())),
        }
    }
}

/// The device's copy of the camera states.
#[derive(Default)]
pub struct CameraStates {
    /// The revision that was uploaded, and the range of cameras whose outputs were enabled in it.
    uploaded: Option<(Revision, Range<u32>)>,
    words: Vec<u32>,
    /// The distance in quads from one camera state to the next.
    pub stride: u32,
}

impl CameraStates {
    /// Brings it up to date. Cameras outside `active` get no outputs. `mask_words` is 0 unless any excludes parts.
    pub fn upload(
        &mut self,
        queue: &mut dyn Queue,
        camera_states: &Tracked<Vec<CameraState>>,
        active: Range<u32>,
        mask_words: usize,
    ) -> Result<(), Error> {
        let wanted = Some((camera_states.changed_at(), active.clone()));
        if self.uploaded == wanted {
            return Ok(());
        }
        self.uploaded = None;
        let most_overlays =
            camera_states.iter().map(|camera_state| camera_state.overlays.len()).max().unwrap_or(0);
        let length = layout::CameraState::length(most_overlays.saturating_mul(1 + mask_words).min(1 << 30));
        let total = length.saturating_mul(camera_states.len());
        Error::require(
            total <= u32::MAX as usize,
            "the most overlays on one camera",
            most_overlays,
            "smaller, for this many cameras",
        )?;
        self.stride = length as u32 / 4;
        if self.words.len() != total {
            self.words = host::zeroed(total, "the cameras' lists of overlays")?;
        }

        let mut output_rows = [0; Output::ALL.len()];
        for ((camera_state, words), camera) in
            camera_states.iter().zip(self.words.chunks_exact_mut(length)).zip(0..)
        {
            let outputs = if active.contains(&camera) { camera_state.outputs } else { Outputs::default() };
            camera_state.record().write(words, outputs, &mut output_rows, &camera_state.overlays);
            let masks = &mut words[layout::CAMERA_STATE_OVERLAYS as usize + camera_state.overlays.len()..];
            camera_state.write_exclusions(masks, mask_words);
        }
        queue.reserve(Buffer::Rigs, total)?;
        queue.write(Buffer::Rigs, 0, &self.words)?;
        self.uploaded = wanted;
        Ok(())
    }
}
