//! What each camera sees and produces.

use super::revision::{Revision, Tracked};
use crate::backend::Queue;
use crate::{Error, SceneHandle, Settings, host};
use bitray_core::lanes::{Float, Host, Uint};
use bitray_core::layout::{self, Buffer};
use bitray_core::{Output, Outputs};
use std::ops::Range;

#[derive(Clone)]
pub struct Rig {
    pub scene: SceneHandle,
    /// The scene whose lights and background it uses, if not its own.
    pub environment: Option<SceneHandle>,
    pub outputs: Outputs,
    pub overlays: Vec<u32>,
    pub exposure: f32,
    /// Whether its next frame stands in for the previous one too.
    pub reset: bool,
}

impl Rig {
    pub fn new(scene: &SceneHandle, settings: &Settings) -> Self {
        Self {
            scene: scene.clone(),
            environment: None,
            outputs: settings.outputs,
            overlays: Vec::new(),
            exposure: 1.0,
            reset: false,
        }
    }

    fn record(&self) -> layout::Rig<Host> {
        let lighting = self.environment.as_ref().unwrap_or(&self.scene);
        layout::Rig {
            scene: Uint(self.scene.address()),
            environment: Uint(lighting.environment_address()),
            exposure: Float::from(self.exposure).tidy(),
            reset: Uint(self.reset.into()),
            overlay_count: Uint(self.overlays.len() as u32),
            sources: [&self.scene, lighting].map(|scene| Uint(scene.sources_address())),
        }
    }
}

/// The device's copy of the rigs.
#[derive(Default)]
pub struct RigTable {
    /// The revision that the device has, and the cameras that have their outputs there.
    uploaded: Option<(Revision, Range<u32>)>,
    words: Vec<u32>,
    /// The distance in quads from one rig to the next.
    pub stride: u32,
}

impl RigTable {
    /// Brings it up to date. Cameras outside `active` get no outputs.
    pub fn upload(
        &mut self,
        queue: &mut dyn Queue,
        rigs: &Tracked<Vec<Rig>>,
        active: Range<u32>,
    ) -> Result<(), Error> {
        let wanted = Some((rigs.changed_at(), active.clone()));
        if self.uploaded == wanted {
            return Ok(());
        }
        self.uploaded = None;
        let most_overlays = rigs.iter().map(|rig| rig.overlays.len()).max().unwrap_or(0);
        let length = layout::Rig::length(most_overlays);
        let total = length.saturating_mul(rigs.len());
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
        for ((rig, words), camera) in rigs.iter().zip(self.words.chunks_exact_mut(length)).zip(0..) {
            let outputs = if active.contains(&camera) { rig.outputs } else { Outputs::default() };
            rig.record().write(words, outputs, &mut output_rows, &rig.overlays);
        }
        queue.reserve(Buffer::Rigs, total)?;
        queue.write(Buffer::Rigs, 0, &self.words)?;
        self.uploaded = wanted;
        Ok(())
    }
}
