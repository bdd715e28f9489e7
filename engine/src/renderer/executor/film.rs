//! The film, as it carries over from one frame to the next.

use super::launcher::Launcher;
use super::stages::FilmStages;
use super::tiles::{Progress, TileScheduler};
use crate::Error;
use crate::renderer::plan::{FilmStep, Tiling};
use crate::renderer::world::{Revision, World};
use bitray_core::Outputs;
use bitray_core::layout::Buffer;
use std::ops::Range;

/// What the host knows about the film; its pixels are on the device.
#[derive(Default)]
pub struct Film {
    /// The samples in each pixel's mean, and the revision of the world that they show.
    samples: u32,
    revision: Revision,
    /// Which of the two history planes holds the last frame, if either does.
    history: Option<usize>,
    tiles: TileScheduler,
}

impl Film {
    /// The accumulated samples per pixel that are valid for this world: none, if it has changed since.
    pub fn samples_of(&self, world: &World) -> u32 {
        if self.revision == world.revision() { self.samples } else { 0 }
    }

    /// Records that each pixel has this many samples of the world's current revision.
    pub fn keep_samples(&mut self, world: &World, samples: u32) {
        (self.samples, self.revision) = (samples, world.revision());
    }

    pub fn stage_small_tiles(&mut self) {
        self.tiles.stages_small_tiles = true;
    }

    pub fn on_progress(&mut self, report: Box<dyn FnMut(Progress) + Send>) {
        self.tiles.report = Some(report);
    }

    /// Discards the accumulated samples and the history. Returns the history plane that held the last frame.
    pub(super) fn clear(&mut self) -> Option<usize> {
        self.samples = 0;
        self.history.take()
    }

    /// Adds `samples` to some cameras' pixels, and writes their outputs. `history` is the last frame's history plane.
    pub(super) fn render(
        &mut self,
        launcher: Launcher,
        tiling: &Tiling,
        outputs: Outputs,
        cameras: Range<u32>,
        samples: Range<u32>,
        history: Option<usize>,
    ) -> Result<(), Error> {
        let mut steps = launcher.plan.film_steps(outputs).peekable();
        let mut stages = FilmStages::new(launcher, cameras);
        if steps.peek().is_some() {
            stages.launcher.queue.reserve(Buffer::Film, stages.layout.quads as usize * 4)?;
        }
        for step in steps {
            match step {
                FilmStep::Shade => stages.shade()?,
                FilmStep::Trace => {
                    self.tiles.accumulate(&mut stages.launcher, tiling, stages.film, samples.clone())?;
                }
                FilmStep::Denoise => stages.denoise()?,
                FilmStep::Temporal => self.history = Some(stages.blend_history(history)?),
                FilmStep::Bloom => stages.bloom()?,
                FilmStep::Develop(outputs) => stages.develop(outputs)?,
            }
        }
        Ok(())
    }
}
