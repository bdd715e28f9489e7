//! Whether the direct integrator's passes run in stages, and in tiles of what size.

use crate::Settings;
use crate::backend::WaveControl;
use crate::library::Store;
use bitray_core::kernel::{ImageStage, ImageTile, Kernel};
use bitray_core::lanes::Host;
use bitray_core::layout::Quad;

/// A tile's records take at most one part in so many of the device's memory.
const MEMORY_SHARE: u64 = 48;

/// How a device runs image passes.
#[derive(Clone, Copy)]
pub struct ImageTiling {
    is_staged: bool,
    bytes: u64,
    /// The most threads that share a queue.
    walkers: u32,
}

impl ImageTiling {
    pub fn new(Store { backend, info, .. }: &Store, settings: &Settings) -> Self {
        let is_staged = settings.image_threads() >= backend.least_staged_pixels().into();
        // A driver that cuts long loops short gets a thread for each ray.
        let is_persistent = backend.wave_control() == WaveControl::Asynchronous;
        let walkers = if is_persistent { backend.concurrency() } else { u32::MAX };
        Self { is_staged, bytes: info.memory / MEMORY_SHARE, walkers }
    }

    /// A kernel's stages, or none if it runs whole.
    pub fn stages(self, kernel: Kernel) -> impl Iterator<Item = ImageStage> + Clone {
        kernel.image_stages().filter(move |_| self.is_staged)
    }

    /// The kernels that do a kernel's work.
    pub fn launches(self, kernel: Kernel) -> impl Iterator<Item = Kernel> {
        let whole = self.stages(kernel).next().is_none().then_some(kernel);
        self.stages(kernel).map(move |stage| kernel.image_stage(stage)).chain(whole)
    }

    /// The size of the equal tiles of a pass, whose pixels each take so many quads.
    pub fn tile_pixels(self, pixels: u32, quads: u32) -> u32 {
        let fitting = self.bytes / (u64::from(quads) * size_of::<Quad>() as u64 + 4);
        let most = fitting.clamp(1 << 10, ImageTile::<Host>::MAX_PIXELS.into()) as u32;
        pixels.div_ceil(pixels.div_ceil(most)).next_multiple_of(32)
    }

    /// The number of indices in a stage of a tile.
    pub fn threads(self, kernel: Kernel, pixels: u32) -> u32 {
        match kernel {
            Kernel::ImageStage(features, _, stage) if stage.shares_queue(features) => {
                pixels.min(self.walkers)
            }
            _ => pixels,
        }
    }
}
