//! The launches that make a frame. Their number does not depend on the size of the batch.

use super::{Renderer, memory};
use crate::Error;
use bitray_core::hit::{FAR, NEAREST};
use bitray_core::kernel::{Features, Image, Kernel, Parameters};
use bitray_core::lanes::{Float, Host, Uint};
use bitray_core::layout::{Buffer, GROUP_SLOTS, InputMoment};
use bitray_core::{Fidelity, Outputs};
use std::f64::consts::TAU;

impl Renderer {
    /// Starts rendering a frame from everything as it is now set. On a GPU it returns at once, and it
    /// allocates nothing unless the batch has grown. The CPU backends do the work before they return.
    pub fn launch(&mut self) -> Result<(), Error> {
        self.has_frame = false;
        self.prepare()?;
        self.lay_out_frame()?;
        self.upload_sensors()?;
        for kernel in self.output_kernels(self.layout.outputs()) {
            let threads = match kernel {
                Kernel::Probes(..) => self.settings.cameras * self.settings.probes,
                _ => memory::image_threads(&self.settings) as u32,
            };
            self.run(kernel, threads, self.parameters())?;
        }
        if self.settings.has_flow() {
            self.advance_cameras()?;
            if self.settings.overlays > 0 {
                self.advance_poses()?;
            }
            self.rigs.clear_resets();
        }
        self.sensors.frame = self.sensors.frame.wrapping_add(1);
        self.has_frame = true;
        self.queue.submit()
    }

    /// Sends what has changed, and places the cameras and the parts at every moment.
    pub(super) fn prepare(&mut self) -> Result<(), Error> {
        self.upload_rigs()?;
        let (moments, parameters) = (self.settings.moments(), self.parameters());
        self.run(Kernel::Views, moments * self.settings.cameras, parameters)?;
        if self.settings.overlays > 0 {
            self.flush_journal()?;
            self.overlays.compare_flags();
            self.upload_slots()?;
            self.run(Kernel::Place, moments * parameters.slots().0, parameters)?;
            self.run(
                Kernel::Group,
                moments * self.settings.overlays * parameters.groups_per_overlay.0,
                parameters,
            )?;
        }
        self.may_fault |= self.has_unchecked_inputs || self.settings.overlays > 0;
        Ok(())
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
        if self.settings.overlays == 0 {
            self.output_kernels(self.settings.outputs).try_for_each(|kernel| self.queue.compile(kernel))?;
        }
        Ok(())
    }

    /// The features that matter to a kernel that only traces.
    pub(super) fn geometry_features(&self) -> Features {
        let alpha_masks = self.features.alpha_masks && self.settings.alpha_masks;
        Features {
            alpha_masks,
            instancing: self.features.instancing,
            overlays: self.features.overlays,
            ..Features::default()
        }
    }

    /// The kernels that write these outputs. Those that share first hits share a pass.
    fn output_kernels(&self, outputs: Outputs) -> impl Iterator<Item = Kernel> + use<> {
        let geometry = self.geometry_features();
        let pass = |outputs: Outputs, multisampled| {
            let fidelity =
                if outputs.intersects(Outputs::COLOR) { self.settings.fidelity } else { Fidelity::Low };
            let features = Features {
                translucency: self.features.translucency && fidelity >= Fidelity::High,
                mirrors: self.features.mirrors && fidelity >= Fidelity::Medium,
                variations: self.features.variations && outputs.intersects(Outputs::COLOR),
                alpha_masks: geometry.alpha_masks,
                ..self.features
            };
            (!outputs.is_empty())
                .then_some(Kernel::Image(features, Image { outputs, fidelity, multisampled }))
        };
        let is_multisampled = self.settings.anti_aliasing > 1 || self.settings.blur > 0;
        let multisampled =
            if is_multisampled { outputs.intersection(Outputs::COLOR) } else { Outputs::default() };
        let (forward, probes) =
            (outputs.intersection(Outputs::FORWARD), outputs.intersection(Outputs::PROBES));
        let kernels = [
            pass(outputs.without(multisampled).without(forward).without(probes), false),
            pass(multisampled, true),
            pass(forward, false),
            (!probes.is_empty()).then_some(Kernel::Probes(geometry, probes)),
        ];
        kernels.into_iter().flatten()
    }

    pub(super) fn parameters(&self) -> Parameters<Host> {
        let settings = &self.settings;
        let step = |count: u32| Float(1.0 / count.max(1) as f32);
        let input = |given: bool, moment| Uint(if given { moment } else { InputMoment::Close } as u32);
        Parameters {
            threads: Uint(0),
            cameras: Uint(settings.cameras),
            size: [settings.width, settings.height].map(Uint),
            pixel_step: [settings.width, settings.height].map(step),
            near: Float(settings.near.clamp(NEAREST, FAR)),
            far: Float(settings.far.clamp(NEAREST, FAR)),
            grid: Uint(settings.anti_aliasing),
            grid_step: step(settings.anti_aliasing),
            blur: Uint(settings.blur),
            blur_step: step(settings.blur),
            times: Uint(settings.times()),
            time_step: step(settings.times()),
            readout: Float(settings.rolling_shutter.map_or(0.0, |shutter| shutter.readout)),
            readout_axis: Uint(settings.rolling_shutter.map_or(0, |shutter| shutter.lines as u32)),
            seed: [self.sensors.seed as u32, (self.sensors.seed >> 32) as u32].map(Uint),
            frame: Uint(self.sensors.frame),
            light_changes: Uint(self.variations.light_changes),
            look_groups: Uint(self.variations.groups),
            subjects: self.variations.subjects.map(Uint),
            palette: Uint(self.variations.palette.as_ref().map_or(0, |block| block.address())),
            palette_length: Uint(self.variations.palette_length),
            probes: Uint(settings.probes),
            rig_stride: Uint(self.rigs.stride),
            open_cameras: input(self.cameras.has_open, InputMoment::Open),
            previous_cameras: input(self.cameras.has_previous, InputMoment::Previous),
            overlays: Uint(settings.overlays),
            slots_per_overlay: Uint(settings.slots_per_overlay),
            groups_per_overlay: Uint(settings.slots_per_overlay.div_ceil(GROUP_SLOTS)),
            import_moment: Uint(0),
            import_rows: Uint(0),
        }
    }

    pub(super) fn write_probe_directions(&mut self) -> Result<(), Error> {
        let count = self.settings.probes;
        let quad = |[x, y, z]: [f32; 3]| [x, y, z, 0.0].map(|value| Float::<Host>(value).tidy().to_bits().0);
        let quads: Vec<_> = (0..count).map(|index| quad(probe_direction(index, count))).collect();
        if quads.is_empty() {
            Ok(())
        } else {
            self.queue.write(Buffer::ProbeDirections, 0, quads.as_flattened())
        }
    }
}

/// The unit direction of one of `count` probes, as (forward, left, up) in its camera's frame.
///
/// Probe 0 is the camera's axis. The rest lie on a Fibonacci sphere, from straight up to straight down.
pub fn probe_direction(index: u32, count: u32) -> [f32; 3] {
    if index == 0 {
        return [1.0, 0.0, 0.0];
    }
    let golden_ratio = (1.0 + libm::sqrt(5.0)) / 2.0;
    let (sin, cos) = libm::sincos(TAU * libm::fmod(f64::from(index) / golden_ratio, 1.0));
    let up = 1.0 - 2.0 * (f64::from(index) + 0.5) / f64::from(count);
    let radius = libm::sqrt(1.0 - up * up);
    [radius * cos, radius * sin, up].map(|value| value as f32)
}
