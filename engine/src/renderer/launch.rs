//! The launches that make a frame. Their number does not depend on the size of the batch.

use super::Renderer;
use crate::Error;
use bitray_core::Outputs;
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::{Host, Uint};
use bitray_core::layout::{Buffer, InputMoment};
use std::sync::atomic::Ordering::Relaxed;

impl Renderer {
    /// Starts rendering a frame from everything as it is now set. On a GPU it returns at once, and it
    /// allocates nothing unless the batch has grown. The CPU backends do the work before they return.
    /// The Whitted and path tracers wait for every tile but the last, where a frame takes more than one.
    pub fn launch(&mut self) -> Result<(), Error> {
        self.launch_samples(self.settings.samples_per_pixel())
    }

    pub(super) fn launch_samples(&mut self, samples: u32) -> Result<(), Error> {
        self.has_frame = false;
        self.prepare()?;
        self.upload_sensors()?;
        if self.settings.uses_film() {
            self.expose(samples)?;
        } else {
            self.lay_out_frame()?;
            self.run_passes(self.layout.outputs())?;
        }
        if self.settings.has_flow() {
            self.advance_cameras()?;
            if self.settings.overlays > 0 {
                self.advance_poses()?;
            }
            self.rigs.clear_resets();
        }
        self.sensors.frame = self.sensors.frame.wrapping_add((!self.settings.progressive).into());
        self.has_frame = true;
        self.queue.submit()
    }

    /// Sends what has changed, and places the cameras and the parts at every moment.
    pub(super) fn prepare(&mut self) -> Result<(), Error> {
        self.upload_rigs()?;
        self.run_over_frame(Kernel::Views)?;
        if self.settings.overlays > 0 {
            self.flush_journal()?;
            self.overlays.compare_flags();
            self.upload_slots()?;
            self.run_over_frame(Kernel::Place)?;
            self.run_over_frame(Kernel::Group)?;
        }
        self.may_fault |= self.has_unchecked_inputs || self.settings.overlays > 0;
        Ok(())
    }

    /// Renders these outputs with the direct integrator.
    pub(super) fn run_passes(&mut self, outputs: Outputs) -> Result<(), Error> {
        self.check_cancel()?;
        self.settings
            .output_kernels(self.features, outputs)
            .try_for_each(|kernel| self.run_over_frame(kernel))
    }

    /// A GPU's queue never looks at the flag.
    pub(super) fn check_cancel(&self) -> Result<(), Error> {
        if self.cancel.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn run_over_frame(&mut self, kernel: Kernel) -> Result<(), Error> {
        self.run(kernel, self.settings.threads(kernel), self.parameters())
    }

    pub(super) fn run(
        &mut self,
        kernel: Kernel,
        threads: u32,
        parameters: Parameters<Host>,
    ) -> Result<(), Error> {
        self.queue.launch(kernel, &Parameters { threads: Uint(threads), ..parameters })
    }

    /// Builds the kernels that the first frame is likely to need.
    pub(super) fn compile(&mut self) -> Result<(), Error> {
        self.queue.compile(Kernel::Views)?;
        // Assets may bring features of their own, and with them other kernels.
        if self.settings.overlays == 0 && !self.settings.uses_film() {
            self.settings
                .output_kernels(self.features, self.settings.outputs)
                .try_for_each(|kernel| self.queue.compile(kernel))?;
        }
        Ok(())
    }

    pub(super) fn parameters(&self) -> Parameters<Host> {
        let input = |given: bool, moment| Uint(if given { moment } else { InputMoment::Close } as u32);
        Parameters {
            seed: [self.sensors.seed as u32, (self.sensors.seed >> 32) as u32].map(Uint),
            frame: Uint(self.sensors.frame),
            light_changes: Uint(self.variations.light_changes),
            look_groups: Uint(self.variations.groups),
            subjects: self.variations.subjects.map(Uint),
            palette: Uint(self.variations.palette.as_ref().map_or(0, |block| block.address())),
            palette_length: Uint(self.variations.palette_length),
            rig_stride: Uint(self.rigs.stride),
            open_cameras: input(self.cameras.has_open, InputMoment::Open),
            previous_cameras: input(self.cameras.has_previous, InputMoment::Previous),
            ..self.settings.parameters()
        }
    }

    pub(super) fn write_probe_directions(&mut self) -> Result<(), Error> {
        let quads: Vec<_> = self.settings.probe_directions().collect();
        if quads.is_empty() {
            Ok(())
        } else {
            self.queue.write(Buffer::ProbeDirections, 0, quads.as_flattened())
        }
    }
}
