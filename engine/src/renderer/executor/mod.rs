//! Carries out the plan of a frame on a queue. The number of launches does not depend on the size of the batch.

mod cast;
mod checkpoint;
mod external_outputs;
mod faults;
mod film;
mod formats;
mod launcher;
mod pace;
mod parts;
mod placing;
mod stages;
mod tiles;
mod waves;

pub use tiles::Progress;

use super::plan::{FramePlan, Tiling, memory};
use super::world::{Revision, World};
use crate::backend::Queue;
use crate::frame::FrameLayout;
use crate::{DeviceArray, Error, Frame, Settings};
use bitray_core::kernel::{FrameConstants, Kernel};
use bitray_core::lanes::Uint;
use bitray_core::layout::Buffer;
use bitray_core::{Output, OutputFormat};
use film::Film;
use launcher::Launcher;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

const NOT_WHOLE: Error =
    Error::Unsupported("this batch does not fit the device whole; read the frame instead");

/// A renderer's queue, with the film and the outputs on its device.
pub struct Executor {
    queue: Box<dyn Queue>,
    cancel: Arc<AtomicBool>,
    pub film: Film,
    pub format: OutputFormat,
    layout: FrameLayout,
    /// The output that was last converted on the host.
    converted: Vec<u32>,
    /// The [`World::outputs_revision`] at which `layout` was computed.
    layout_revision: Option<Revision>,
    /// Whether the outputs hold a frame of the current size.
    has_frame: bool,
    /// Whether work since the last sync used an input that the host could not check.
    may_fault: bool,
    /// The number of lights in each overlay at the last upload, by which a fault names one.
    overlay_lights: u32,
}

impl Executor {
    /// Opens a queue on a new world's device, and allocates and initialises the world's buffers.
    pub fn new(world: &mut World, plan: &FramePlan) -> Result<Self, Error> {
        let mut executor = Self {
            queue: world.store().backend.queue()?,
            cancel: Arc::default(),
            film: Film::default(),
            format: OutputFormat::default(),
            layout: FrameLayout::default(),
            converted: Vec::new(),
            layout_revision: None,
            has_frame: false,
            may_fault: false,
            overlay_lights: 0,
        };
        executor.reserve(plan)?;
        executor.queue.write(Buffer::Faults, 0, &[0; faults::BUFFER.1])?;
        world.initialise(executor.queue())?;
        Ok(executor)
    }

    pub fn queue(&mut self) -> &mut dyn Queue {
        &mut *self.queue
    }

    pub fn cuda_stream(&self) -> Option<u64> {
        self.queue.cuda_stream()
    }

    pub fn cancel_on(&mut self, flag: Arc<AtomicBool>) {
        self.queue.cancel_on(flag.clone());
        self.cancel = flag;
    }

    pub fn compile(&mut self, kernels: &[Kernel]) -> Result<(), Error> {
        kernels.iter().try_for_each(|&kernel| self.queue.compile(kernel))
    }

    /// Resizes the buffers and the world for a validated plan. The last frame is lost even if that fails.
    pub fn resize(&mut self, world: &mut World, plan: &FramePlan) -> Result<(), Error> {
        self.has_frame = false;
        self.film.clear();
        let resized = self.reserve(plan).and_then(|()| world.resize(self.queue(), plan.settings));
        if resized.is_err() {
            // A buffer that failed to grow may be gone.
            self.reserve(&FramePlan::new(world))?;
        }
        resized
    }

    /// Launches a frame that adds `samples` to each pixel, and advances the world.
    pub fn launch(&mut self, world: &mut World, plan: &FramePlan, samples: u32) -> Result<(), Error> {
        self.has_frame = false;
        self.place(world, plan)?;
        let kept = self.film.samples_of(world);
        let total = kept + samples;
        if plan.settings.uses_film() {
            self.render_with_film(world, plan, kept..total)?;
        } else {
            self.reserve_outputs(world)?;
            let outputs = self.layout.outputs();
            self.launcher(world, plan).0.render_direct(outputs)?;
        }
        world.advance(self.queue())?;
        if plan.settings.progressive {
            // Advancing changes nothing that colour depends on, so the samples stay valid for the new revision.
            self.film.keep_samples(world, total);
        }
        self.has_frame = true;
        self.queue.submit()
    }

    /// Waits for the queue, and fails with the first fault that it met.
    pub fn sync(&mut self, settings: &Settings) -> Result<(), Error> {
        if !self.may_fault {
            return self.queue.sync();
        }
        let (buffer, words) = faults::BUFFER;
        self.queue.download(buffer, words)?;
        self.report_fault(settings)
    }

    pub fn frame<'a>(&'a mut self, settings: &'a Settings) -> Result<Frame<'a>, Error> {
        self.require_frame()?;
        self.sync(settings)?;
        memory::check_host(settings, &self.layout)?;
        for (buffer, words) in self.layout.on_device(settings) {
            self.queue.download(buffer, words)?;
        }
        Ok(Frame { queue: &*self.queue, settings, layout: &self.layout })
    }

    pub async fn frame_async<'a>(&'a mut self, settings: &'a Settings) -> Result<Frame<'a>, Error> {
        self.require_frame()?;
        memory::check_host(settings, &self.layout)?;
        self.download_async(settings, self.layout.on_device(settings).collect()).await?;
        Ok(Frame { queue: &*self.queue, settings, layout: &self.layout })
    }

    pub fn output_on_device(&self, settings: &Settings, output: Output) -> Result<DeviceArray<u32>, Error> {
        self.require_output(output)?;
        if self.layout.is_in_parts() {
            return Err(NOT_WHOLE);
        }
        let address = self.queue.address(Buffer::Output(output));
        let address = address
            .ok_or(Error::Unsupported("this backend does not share its memory; read the frame instead"))?;
        // SAFETY: the buffer has this many words. The renderer never reads an `Input` of `u32`.
        Ok(unsafe { DeviceArray::new(address, self.layout.words(settings, output)) })
    }

    /// A launcher for a world that is uploaded, and the film that it may work on.
    fn launcher<'a>(&'a mut self, world: &World, plan: &'a FramePlan) -> (Launcher<'a>, &'a mut Film) {
        let (bin_grids, bin_words) = (Uint(plan.parts.grids), Uint(plan.parts.words));
        let constants = FrameConstants { bin_grids, bin_words, ..world.frame_constants() };
        let light_flags = world.light_flags();
        (
            Launcher { queue: &mut *self.queue, plan, constants, light_flags, cancel: &self.cancel },
            &mut self.film,
        )
    }

    /// Uploads what has changed, and places the cameras and the parts at every time sample.
    fn place(&mut self, world: &mut World, plan: &FramePlan) -> Result<(), Error> {
        self.upload(world)?;
        self.launcher(world, plan).0.place_frame(world)
    }

    fn upload(&mut self, world: &mut World) -> Result<(), Error> {
        self.may_fault |= world.may_fault();
        self.overlay_lights = world.frame_constants().overlay_lights.0;
        world.upload(self.queue())
    }

    /// Renders every output, adding the sample indices in `samples` to a film that holds all earlier ones.
    fn render_with_film(
        &mut self,
        world: &mut World,
        plan: &FramePlan,
        samples: Range<u32>,
    ) -> Result<(), Error> {
        let tiling = Tiling::new(plan, world.store())?;
        Error::require(
            samples.end <= Settings::MAX_SAMPLES,
            "the number of accumulated samples",
            samples.end,
            format_args!("{} at most", Settings::MAX_SAMPLES),
        )?;
        // A failure would leave some pixels with more samples than others, so the film counts as empty meanwhile.
        let history = self.film.clear();
        if tiling.parts > 1 {
            return self.render_in_parts(world, plan, &tiling, samples.end);
        }
        let held = if self.layout.is_in_parts() { 0 } else { samples.start };
        self.reserve_outputs(world)?;
        let (outputs, cameras) = (self.layout.outputs(), 0..plan.settings.cameras);
        let (mut launcher, film) = self.launcher(world, plan);
        launcher.render_direct(outputs)?;
        film.render(launcher, &tiling, outputs, cameras, held..samples.end, history)
    }

    fn reserve(&mut self, plan: &FramePlan) -> Result<(), Error> {
        plan.fixed_buffers().try_for_each(|(buffer, words)| self.queue.reserve(buffer, words))
    }

    /// Works out which cameras each output holds.
    fn list_cameras(&mut self, world: &World) {
        if self.layout_revision != Some(world.outputs_revision()) {
            for output in world.settings().outputs.iter() {
                let cameras = &mut self.layout.cameras[output as usize];
                cameras.clear();
                cameras.extend(world.cameras_with(output));
            }
            self.layout_revision = Some(world.outputs_revision());
        }
    }

    /// Sizes the outputs for all the cameras that have them.
    fn reserve_outputs(&mut self, world: &World) -> Result<(), Error> {
        self.list_cameras(world);
        self.layout.gathered = None;
        let settings = world.settings();
        settings.outputs.iter().try_for_each(|output| {
            self.queue.reserve(Buffer::Output(output), self.layout.words(settings, output))
        })
    }

    /// Downloads the start of some buffers, and reports faults as [`sync`](Self::sync) does.
    async fn download_async(
        &mut self,
        settings: &Settings,
        mut parts: Vec<(Buffer, usize)>,
    ) -> Result<(), Error> {
        parts.push(faults::BUFFER);
        self.queue.download_async(&parts).await?;
        if self.may_fault { self.report_fault(settings) } else { Ok(()) }
    }

    fn report_fault(&mut self, settings: &Settings) -> Result<(), Error> {
        let fault = faults::take_first(&mut *self.queue, settings, self.overlay_lights)?;
        // If several kinds occurred, the next sync reports the next.
        self.may_fault = fault.is_some();
        fault.map_or(Ok(()), Err)
    }

    fn require_output(&self, output: Output) -> Result<(), Error> {
        self.require_frame()?;
        if self.layout.outputs().contains(output) { Ok(()) } else { Err(Error::MissingOutput(output)) }
    }

    fn require_frame(&self) -> Result<(), Error> {
        if self.has_frame {
            Ok(())
        } else {
            Err(Error::Misuse("no frame of this size has been launched yet"))
        }
    }
}
