//! What the launches of one frame share.

use crate::Error;
use crate::backend::Queue;
use crate::renderer::plan::FramePlan;
use bitray_core::Outputs;
use bitray_core::kernel::{Arguments, FrameConstants, Kernel, Parameters};
use bitray_core::lanes::Host;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Launches a plan's kernels on a world that is uploaded.
pub struct Launcher<'a> {
    pub queue: &'a mut dyn Queue,
    pub plan: &'a FramePlan,
    pub constants: FrameConstants<Host>,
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

    /// Runs kernels whose number of threads follows from the settings.
    pub fn run_over_batch(&mut self, mut kernels: impl Iterator<Item = Kernel>) -> Result<(), Error> {
        kernels.try_for_each(|kernel| self.run(kernel, self.plan.settings.threads(kernel), ()))
    }

    /// Renders the outputs, among `outputs`, that bypass the film.
    pub fn render_direct(&mut self, outputs: Outputs) -> Result<(), Error> {
        self.check_cancel()?;
        self.run_over_batch(self.plan.direct_kernels(outputs))
    }

    /// Fails if the work is cancelled. A GPU's queue never looks at the flag itself.
    pub fn check_cancel(&self) -> Result<(), Error> {
        if self.cancel.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
