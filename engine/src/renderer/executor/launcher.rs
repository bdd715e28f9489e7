//! What the launches of one frame share.

use crate::Error;
use crate::backend::Queue;
use crate::renderer::plan::FramePlan;
use bitray_core::Outputs;
use bitray_core::kernel::{Arguments, Divergence, FrameConstants, ImageTile, Kernel, LightFlags, Parameters};
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::Buffer;
use bitray_core::sensor::FilmTarget;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Launches a plan's kernels on a world that is uploaded.
pub struct Launcher<'a> {
    pub queue: &'a mut dyn Queue,
    pub plan: &'a FramePlan,
    pub constants: FrameConstants<Host>,
    pub light_flags: LightFlags<Host>,
    pub cancel: &'a AtomicBool,
}

impl Launcher<'_> {
    pub fn run(
        &mut self,
        kernel: Kernel,
        threads: u32,
        arguments: impl Arguments<Host>,
    ) -> Result<(), Error> {
        self.queue.launch(kernel, &Parameters::new(threads, self.constants, arguments))
    }

    /// Renders the outputs, among `outputs`, that bypass the film.
    pub fn render_direct(&mut self, outputs: Outputs) -> Result<(), Error> {
        self.check_cancel()?;
        let plan = self.plan;
        let divergence =
            Divergence { time_samples: Uint(plan.settings.time_samples()), lights: self.light_flags };
        plan.divergence_kernels(outputs)
            .try_for_each(|kernel| self.run(kernel, plan.settings.threads(kernel), divergence))?;
        plan.direct_kernels(outputs)
            .try_for_each(|kernel| self.run_pass(kernel, plan.settings.threads(kernel), State::zero()))
    }

    /// Runs a kernel of the direct integrator: whole, or tile by tile in its stages.
    pub fn run_pass(&mut self, kernel: Kernel, threads: u32, film: FilmTarget<Host>) -> Result<(), Error> {
        const COUNTERS: usize = ImageTile::<Host>::COUNTERS as usize;
        let (tiling, stages) = (self.plan.images, self.plan.images.stages(kernel));
        if stages.clone().next().is_none() {
            return self.run(kernel, threads, film);
        }
        let quads = ImageTile::<Host>::quads(stages.clone(), self.constants.bin_grids.0);
        let most = tiling.tile_pixels(threads, quads);
        self.queue.reserve(Buffer::Paths, most as usize * quads as usize * 4)?;
        self.queue.reserve(Buffer::Counters, COUNTERS + most as usize)?;
        for first in (0..threads).step_by(most as usize) {
            let pixels = most.min(threads - first);
            let tile = ImageTile { film, first: Uint(first), pixels: Uint(pixels) };
            self.queue.write(Buffer::Counters, 0, &[0; COUNTERS])?;
            for stage in stages.clone().map(|stage| kernel.image_stage(stage)) {
                self.run(stage, tiling.threads(stage, pixels), tile)?;
            }
        }
        Ok(())
    }

    /// Fails if the work is cancelled. A GPU's queue never looks at the flag itself.
    pub fn check_cancel(&self) -> Result<(), Error> {
        if self.cancel.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
