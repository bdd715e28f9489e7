//! The renderer: a facade over three parts.
//!
//! - The [`World`] is the state that callers set. Any change to it advances its one revision.
//! - A [`FramePlan`] says which kernels, buffers and tiles a frame of that world takes.
//! - The [`Executor`] carries a plan out on the device's queue, and keeps the film and the outputs.

mod checkpoint;
mod executor;
mod free_space;
mod plan;
mod queries;
mod ray_batch;
mod rays;
mod setters;
mod shape_setters;
mod world;
mod world_setters;

pub use checkpoint::Checkpoint;
pub use executor::Progress;
pub use free_space::FreeSpace;
pub use plan::Plan;
pub use ray_batch::{DeviceHits, RayBatch, RayWorlds};
pub use rays::{Ball, Ray, RayHit};
pub use world::shapes::Parts;
pub use world::{All, Placement, Rotations, Selection, Target};

use crate::backend::DeviceInfo;
use crate::{DeviceArray, Error, Frame, SceneHandle, Settings};
use bitray_core::{Output, OutputFormat, Setting};
use executor::Executor;
use plan::{FramePlan, Tiling, memory};
use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use world::{Scope, World};

/// Renders a batch of cameras, frame after frame.
///
/// Whatever is set holds until it is set again. An image depends only on its own camera, scene and overlays.
/// A call that fails on its arguments changes nothing.
pub struct Renderer {
    // Declared first, so that it drops and finishes its work before the world releases the scenes.
    executor: Executor,
    world: World,
}

/// # Setting up
impl Renderer {
    /// A renderer whose cameras all see `scene`, from [`Camera::default`](bitray_core::Camera::default).
    pub fn new(scene: &SceneHandle, settings: Settings) -> Result<Self, Error> {
        settings.validate()?;
        memory::check(&settings, &scene.store().info)?;
        let mut world = World::new(scene, settings);
        let plan = FramePlan::new(&world);
        Tiling::new(&plan, world.store())?;
        let mut executor = Executor::new(&mut world, &plan)?;
        executor.compile(&plan.likely_kernels())?;
        Ok(Self { executor, world })
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        self.world.settings()
    }

    /// The device that it runs on.
    pub fn device_info(&self) -> &DeviceInfo {
        &self.world.store().info
    }

    /// How the next frame will be made: its backend, integrator, samples, tiling and memory.
    pub fn plan(&self) -> Result<Plan, Error> {
        Plan::new(&FramePlan::new(&self.world), self.world.store())
    }

    /// Changes the size of the images and of the batch. Cameras that remain keep everything, including their
    /// fields of view; new ones are as in a new renderer of the first camera's scene.
    pub fn resize(&mut self, width: u32, height: u32, cameras: u32) -> Result<(), Error> {
        let settings = Settings { width, height, cameras, ..*self.settings() };
        settings.validate()?;
        memory::check(&settings, self.device_info())?;
        self.world.check_resize(&settings)?;
        let plan = FramePlan::with_settings(&self.world, settings);
        Tiling::new(&plan, self.world.store())?;
        self.executor.resize(&mut self.world, &plan)
    }

    /// Compiles every kernel that rendering and posing need in the current state, so that no later call stalls on one.
    ///
    /// Otherwise a GPU compiles each kernel at its first launch, which can take seconds. Call this after setting
    /// up, and again after a change that needs other kernels: a first lens, noise or variation, another fidelity,
    /// shading or set of outputs, or a scene, asset or palette with a new kind of material or geometry.
    /// It renders nothing and keeps accumulated samples. Ray queries compile their own kernels when first used.
    pub fn prepare(&mut self) -> Result<(), Error> {
        let mut kernels = FramePlan::new(&self.world).kernels(self.world.outputs());
        kernels.extend(self.executor.conversion_kernels(self.world.outputs()));
        self.executor.compile(&kernels)
    }

    /// Chooses how [`formatted`](Self::formatted) and [`launch_into`](Self::launch_into) lay out the outputs. A
    /// [`Frame`] always has the default format.
    pub fn set_output_format(&mut self, format: OutputFormat) {
        self.executor.format = format;
    }

    /// That format.
    pub fn output_format(&self) -> &OutputFormat {
        &self.executor.format
    }
}

/// # Frames
impl Renderer {
    /// Renders a frame and brings it to host memory: [`launch`](Self::launch), then [`frame`](Self::frame).
    pub fn render(&mut self) -> Result<Frame<'_>, Error> {
        self.launch()?;
        self.frame()
    }

    /// Like [`render`](Self::render), without blocking a browser.
    pub async fn render_async(&mut self) -> Result<Frame<'_>, Error> {
        self.launch()?;
        self.frame_async().await
    }

    /// Starts rendering a frame from everything as it is now set. On a GPU it returns at once, and it
    /// allocates nothing unless the batch has grown. The CPU backends do the work before they return.
    /// The Whitted and path tracers wait for every tile but the last, where a frame takes more than one.
    pub fn launch(&mut self) -> Result<(), Error> {
        self.print_warnings();
        let plan = FramePlan::new(&self.world);
        self.executor.launch(&mut self.world, &plan, plan.settings.samples_per_pixel())
    }

    /// Like [`launch`](Self::launch), but writes these outputs into the caller's words, with no copy. Each must
    /// have its [size](OutputFormat::bytes) for [`cameras_with`](Self::cameras_with) it, rounded up to whole words.
    ///
    /// It works on CUDA and on the CPU backends. Afterwards the renderer has no [frame](Self::frame) of its own.
    ///
    /// # Safety
    /// The memory must be writable, and nothing else may use it until the launch has run.
    pub unsafe fn launch_into(&mut self, targets: &[(Output, DeviceArray<u32>)]) -> Result<(), Error> {
        self.print_warnings();
        let plan = FramePlan::new(&self.world);
        // SAFETY: the callee has the same requirements as this function.
        unsafe { self.executor.launch_into(&mut self.world, &plan, targets) }
    }

    /// Something that the next frame most likely lacks by mistake: a camera was never set, or no camera sees what was
    /// spawned. Each is given once. A launch prints those that nobody took on standard error.
    pub fn take_warning(&mut self) -> Option<String> {
        self.world.take_warning()
    }

    fn print_warnings(&mut self) {
        while let Some(warning) = self.take_warning() {
            // A closed stream is no reason to fail the frame.
            let _ = writeln!(io::stderr(), "bitray: warning: {warning}");
        }
    }

    /// A hash of the scenes, cameras, parts, variations, seed and frame number that the next frame would show. It is the
    /// same on every backend and in every process. It waits for the device.
    pub fn fingerprint(&mut self) -> Result<u64, Error> {
        let plan = FramePlan::new(&self.world);
        self.executor.fingerprint(&mut self.world, &plan, Scope::Frame)
    }

    /// Waits until the last launch's outputs are complete on the device.
    ///
    /// It reports, once, any [fault](Error::is_fault) that the device met since the last sync. The frame is
    /// complete even then, and can be read.
    pub fn sync(&mut self) -> Result<(), Error> {
        self.executor.sync(self.world.settings())
    }

    /// Waits for the last launch as [`sync`](Self::sync) does, and brings its outputs to host memory.
    pub fn frame(&mut self) -> Result<Frame<'_>, Error> {
        self.executor.frame(self.world.settings())
    }

    /// Like [`frame`](Self::frame), without blocking a browser.
    pub async fn frame_async(&mut self) -> Result<Frame<'_>, Error> {
        self.executor.frame_async(self.world.settings()).await
    }

    /// Waits for the last launch as [`sync`](Self::sync) does, and brings one of its outputs to host memory in the
    /// [output format](Self::set_output_format). The bytes are aligned to a word.
    pub fn formatted(&mut self, output: Output) -> Result<&[u8], Error> {
        self.executor.formatted(self.world.settings(), output)
    }

    /// The words of one of the last launch's outputs, in the device's own memory and the default format.
    ///
    /// They are complete after [`sync`](Self::sync), or for later work on [`cuda_stream`](Self::cuda_stream).
    /// The next launch overwrites them, and a resize may move them.
    pub fn output_on_device(&self, output: Output) -> Result<DeviceArray<u32>, Error> {
        self.executor.output_on_device(self.settings(), output)
    }

    /// The `CUstream` that orders this renderer's work, on the CUDA backend.
    pub fn cuda_stream(&self) -> Option<u64> {
        self.executor.cuda_stream()
    }

    /// Lets another thread stop a long launch or cast, which fails with [`Error::Cancelled`] while `flag` is set.
    /// Keep it set until that call has returned. A GPU finishes its tile, or a direct frame. Accumulated samples
    /// are lost.
    pub fn cancel_on(&mut self, flag: Arc<AtomicBool>) {
        self.executor.cancel_on(flag);
    }

    /// Has the Whitted and path tracers call `report` between tiles, about twenty times a second, and at the end.
    pub fn on_progress(&mut self, report: impl FnMut(Progress) + Send + 'static) {
        self.executor.film.on_progress(Box::new(report));
    }

    /// Has a GPU take even small tiles through the path tracer's stages, as it does large ones. No bit changes; the
    /// corpus does this so that its small frames check those kernels.
    #[doc(hidden)]
    pub fn stage_small_tiles(&mut self) {
        self.executor.film.stage_small_tiles();
    }
}

/// # Accumulating samples
impl Renderer {
    /// Changes the number of paths through each pixel in a frame. It needs the path integrator.
    pub fn set_samples(&mut self, samples: u32) -> Result<(), Error> {
        let kept = self.accumulated_samples();
        self.world.reconfigure(Setting::Samples, Settings { samples, ..*self.settings() })?;
        // This is the only edit after which the accumulated samples stay valid.
        self.executor.film.keep_samples(&self.world, kept);
        Ok(())
    }

    /// The samples in each pixel that a [progressive](Settings::progressive) renderer's next frame will add to.
    pub fn accumulated_samples(&self) -> u32 {
        self.executor.film.samples_of(&self.world)
    }

    /// Has a progressive renderer start again, so that it replays the samples of its seed.
    ///
    /// Changing anything that the cameras could see has the same effect.
    pub fn reset_samples(&mut self) {
        self.executor.film.keep_samples(&self.world, 0);
    }

    /// The samples that a [progressive](Settings::progressive) renderer has so far, as bytes to save.
    pub fn checkpoint(&mut self) -> Result<Vec<u8>, Error> {
        let plan = FramePlan::new(&self.world);
        self.executor.checkpoint(&mut self.world, &plan)
    }

    /// Resumes from a [checkpoint](Self::checkpoint) of any backend, and launches its frame. Later frames add to it.
    ///
    /// Set everything as it was first. A checkpoint of another world, camera, seed or pixel version is refused;
    /// [`Checkpoint::develop`] shows any.
    pub fn resume(&mut self, checkpoint: &[u8]) -> Result<(), Error> {
        let plan = FramePlan::new(&self.world);
        self.executor.resume(&mut self.world, &plan, &Checkpoint::open(checkpoint)?)
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Renderer")
            .field("device", self.device_info())
            .field("settings", self.settings())
            .finish_non_exhaustive()
    }
}
