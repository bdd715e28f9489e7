//! The renderer: it holds a batch's state on a device, and turns each step into a fixed sequence of launches.

mod asynchronous;
mod cameras;
mod cast;
mod film;
mod free_space;
mod journal;
mod launch;
mod lend;
mod memory;
mod overlays;
mod poses;
mod rigs;
mod sensors;
mod variations;

pub use cast::{Ray, RayHit};
pub use film::Progress;
pub use free_space::FreeSpace;
pub use overlays::Placement;
pub use poses::{All, Target};

use crate::backend::{DeviceInfo, Queue};
use crate::frame::FrameLayout;
use crate::library::Store;
use crate::{DeviceArray, Error, Frame, SceneHandle, Settings};
use bitray_core::kernel::Features;
use bitray_core::layout::{Buffer, Fault};
use bitray_core::{Fidelity, Output};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Renders a batch of cameras, frame after frame.
///
/// Whatever is set holds until it is set again. An image depends only on its own camera, scene and overlays.
/// A call that fails on its arguments changes nothing.
pub struct Renderer {
    // First, so that its work ends before the scenes that it reads are released.
    queue: Box<dyn Queue>,
    store: Arc<Store>,
    settings: Settings,
    /// What any scene or asset has needed so far. It never shrinks, so kernels are not rebuilt back and forth.
    features: Features,
    cameras: cameras::Cameras,
    rigs: rigs::Rigs,
    overlays: overlays::Overlays,
    journal: journal::Journal,
    sensors: sensors::Sensors,
    variations: variations::Variations,
    film: film::Film,
    cancel: Arc<AtomicBool>,
    layout: FrameLayout,
    /// Whether the rigs have changed since that was worked out.
    layout_is_stale: bool,
    /// Whether the outputs hold a frame of the current size.
    has_frame: bool,
    /// Whether any input is one that the host could not check, and whether work since the last sync used one.
    has_unchecked_inputs: bool,
    may_fault: bool,
}

impl Renderer {
    /// A renderer whose cameras all see `scene`, from [`Camera::default`](bitray_core::Camera::default).
    pub fn new(scene: &SceneHandle, settings: Settings) -> Result<Self, Error> {
        settings.validate()?;
        let store = scene.store().clone();
        memory::check(&settings, &store.info)?;
        let mut renderer = Self {
            queue: store.backend.queue()?,
            store,
            settings,
            features: settings.features(scene.features),
            cameras: cameras::Cameras::default(),
            rigs: rigs::Rigs::new(scene, &settings),
            overlays: overlays::Overlays::new(&settings),
            journal: journal::Journal::default(),
            sensors: Default::default(),
            variations: Default::default(),
            film: Default::default(),
            cancel: Arc::default(),
            has_unchecked_inputs: false,
            layout: FrameLayout::default(),
            layout_is_stale: true,
            has_frame: false,
            may_fault: false,
        };
        renderer.plan()?;
        renderer.reserve()?;
        renderer.queue.write(Buffer::Faults, 0, &[0; Fault::ALL.len()])?;
        renderer.sensors.resize(settings.cameras);
        renderer.lay_out_cameras(0)?;
        renderer.write_probe_directions()?;
        renderer.compile()?;
        Ok(renderer)
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The device that it runs on.
    pub fn device_info(&self) -> &DeviceInfo {
        &self.store.info
    }

    /// Changes the size of the images and of the batch. Cameras that remain keep everything, including their
    /// fields of view; new ones are as in a new renderer of the first camera's scene.
    pub fn resize(&mut self, width: u32, height: u32, cameras: u32) -> Result<(), Error> {
        let (old, new) = (self.settings, Settings { width, height, cameras, ..self.settings });
        new.validate()?;
        memory::check(&new, &self.store.info)?;
        self.sensors.check(&new)?;
        self.plan_for(&new)?;
        self.film.clear();
        (self.settings, self.has_frame) = (new, false);
        if let Err(error) = self
            .reserve()
            .and_then(|()| self.lay_out_variations(old.cameras))
            .and_then(|()| self.lay_out_cameras(old.cameras))
        {
            self.settings = old;
            self.reserve()?;
            return Err(error);
        }
        self.rigs.resize(&new);
        self.sensors.resize(cameras);
        Ok(())
    }

    /// Changes how much work goes into colour.
    pub fn set_fidelity(&mut self, fidelity: Fidelity) {
        self.settings.fidelity = fidelity;
    }

    /// Changes the depths, in metres, between which pixels see.
    pub fn set_clip(&mut self, near: f32, far: f32) -> Result<(), Error> {
        let settings = Settings { near, far, ..self.settings };
        settings.validate()?;
        self.settings = settings;
        self.reset_samples();
        Ok(())
    }

    /// Renders a frame and brings it to host memory: [`launch`](Self::launch), then [`frame`](Self::frame).
    pub fn render(&mut self) -> Result<Frame<'_>, Error> {
        self.launch()?;
        self.frame()
    }

    /// Waits until the last launch's outputs are complete on the device.
    ///
    /// It reports, once, any bad camera, pose or variation that the device met since the last sync. The frame is
    /// complete even then, and can be read.
    pub fn sync(&mut self) -> Result<(), Error> {
        if !std::mem::take(&mut self.may_fault) {
            return self.queue.sync();
        }
        self.queue.download(Buffer::Faults, Fault::ALL.len())?;
        self.report_fault()
    }

    /// Fails with the first of the faults that were just downloaded, and clears it.
    fn report_fault(&mut self) -> Result<(), Error> {
        let (words, slots) = (self.queue.downloaded(Buffer::Faults), self.settings.slots_per_overlay);
        let raised =
            Fault::ALL.into_iter().find_map(|fault| Some((fault, words[fault as usize].checked_sub(1)?)));
        let Some((fault, index)) = raised else { return Ok(()) };
        let error = match fault {
            Fault::Camera => Error::BlindCamera { camera: index },
            Fault::Slot => Error::HiddenPart { overlay: index / slots, slot: index % slots },
            Fault::Variation => Error::BadVariation { camera: index },
        };
        // If several kinds occurred, the next sync reports the next.
        self.may_fault = true;
        self.queue.write(Buffer::Faults, fault as usize, &[0])?;
        Err(error)
    }

    /// Waits for the last launch as [`sync`](Self::sync) does, and brings its outputs to host memory.
    pub fn frame(&mut self) -> Result<Frame<'_>, Error> {
        self.require_frame()?;
        self.sync()?;
        memory::check_host(&self.settings, &self.layout)?;
        for (buffer, words) in self.layout.on_device(&self.settings) {
            self.queue.download(buffer, words)?;
        }
        Ok(Frame { queue: &*self.queue, settings: &self.settings, layout: &self.layout })
    }

    /// The words of one of the last launch's outputs, in the device's own memory.
    ///
    /// They are complete after [`sync`](Self::sync), or for later work on [`cuda_stream`](Self::cuda_stream).
    /// The next launch overwrites them, and a resize may move them.
    pub fn output_on_device(&self, output: Output) -> Result<DeviceArray<u32>, Error> {
        self.require_frame()?;
        if !self.layout.outputs().contains(output) {
            return Err(Error::Misuse("no camera has that output"));
        }
        require_whole(self.layout.is_in_parts())?;
        let address = self.queue.address(Buffer::Output(output));
        let address = address
            .ok_or(Error::Unsupported("this backend does not share its memory; read the frame instead"))?;
        // SAFETY: the buffer has this many words. Only `Input`s of floats are ever read through, never this.
        Ok(unsafe { DeviceArray::new(address, self.layout.words(&self.settings, output)) })
    }

    /// The `CUstream` that orders this renderer's work, on the CUDA backend.
    pub fn cuda_stream(&self) -> Option<u64> {
        self.queue.cuda_stream()
    }

    /// Lets another thread stop a long launch or cast, which fails with [`Error::Cancelled`] while `flag` is set.
    /// Keep it set until that call has returned. A GPU finishes its tile, or a direct frame. Accumulated samples
    /// are lost.
    pub fn cancel_on(&mut self, flag: Arc<AtomicBool>) {
        self.queue.cancel_on(flag.clone());
        self.cancel = flag;
    }

    /// Fails with `complaint` unless a handle's store is this device's.
    fn require_own(&self, store: &Arc<Store>, complaint: &'static str) -> Result<(), Error> {
        if Arc::ptr_eq(store, &self.store) { Ok(()) } else { Err(Error::ForeignHandle(complaint)) }
    }

    fn require_frame(&self) -> Result<(), Error> {
        if self.has_frame {
            Ok(())
        } else {
            Err(Error::Misuse("no frame of this size has been launched yet"))
        }
    }
}

fn require_whole(is_in_parts: bool) -> Result<(), Error> {
    if is_in_parts {
        return Err(Error::Unsupported("this batch does not fit the device whole; read the frame instead"));
    }
    Ok(())
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Renderer")
            .field("device", self.device_info())
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
