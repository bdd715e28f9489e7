//! Tracing samples, tile by tile.

use super::launcher::Launcher;
use super::pace::{Stopwatch, TilePacer};
use super::waves;
use crate::Error;
use crate::renderer::plan::Tiling;
use bitray_core::film::{Film, Tile};
use bitray_core::integrators::wavefront::Schedule;
use bitray_core::kernel::Kernel;
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::Buffer;
use bitray_core::material::Media;
use std::ops::Range;

/// The least and most samples that a tile takes of each pixel, if the frame has as many: enough that neighbouring
/// lanes trace coherent rays, and few enough that adding them up in order is quick.
const SAMPLES_AT_ONCE: [u32; 2] = [16, 1024];

/// Tiles have a multiple of this many pixels where they can, so that each column of their records starts on a cache
/// line.
const PIXEL_ALIGNMENT: u32 = 8;

/// How far a frame has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The samples that are traced so far, over all its pixels.
    pub done: u64,
    /// How many it takes.
    pub total: u64,
}

/// Cuts a frame's samples into tiles that fit the plan's memory, and that the device traces in a short time.
#[derive(Default)]
pub struct TileScheduler {
    pacer: TilePacer,
    /// Whether even a tile that is too small to gain from stages takes them.
    pub stages_small_tiles: bool,
    /// Hears of each tile that is added to the film.
    pub report: Option<Box<dyn FnMut(Progress) + Send>>,
}

impl TileScheduler {
    /// Adds these samples to each pixel of a film.
    pub fn accumulate(
        &mut self,
        launcher: &mut Launcher,
        tiling: &Tiling,
        film: Film<Host>,
        samples: Range<u32>,
    ) -> Result<(), Error> {
        let (plan, pixels, accumulate) = (launcher.plan, film.pixels.0, launcher.plan.accumulation_kernel());
        // Compiling within the first tile would count towards its time.
        plan.stage_kernels().chain([accumulate]).try_for_each(|kernel| launcher.queue.compile(kernel))?;
        if let Some(kernel) = plan.camera_media_kernel() {
            let views = plan.settings.threads(Kernel::Views);
            launcher.queue.reserve(Buffer::Media, views as usize * Media::<Host>::WORDS)?;
            launcher.run(kernel, views, ())?;
        }
        waves::reserve(launcher.queue, tiling)?;
        let per_camera = u64::from(film.size[0].0) * u64::from(film.size[1].0) * samples.len() as u64;
        let mut progress = Progress {
            done: u64::from(film.first_camera.0) * per_camera,
            total: u64::from(plan.settings.cameras) * per_camera,
        };
        let (mut first_sample, mut first_pixel, mut at_once) = (samples.start, 0, 0);
        while first_sample < samples.end {
            launcher.check_cancel()?;
            let room = tiling.tile_samples.min(self.pacer.samples);
            if first_pixel == 0 {
                let wanted = (room / pixels).clamp(SAMPLES_AT_ONCE[0], SAMPLES_AT_ONCE[1]);
                at_once = wanted.min(samples.end - first_sample).min(tiling.tile_samples);
            }
            let fitting = room / at_once;
            let aligned =
                if fitting > PIXEL_ALIGNMENT { fitting - fitting % PIXEL_ALIGNMENT } else { fitting };
            let length = aligned.clamp(1, pixels - first_pixel);
            let tile = Tile {
                first_pixel: Uint(first_pixel),
                pixels: Uint(length),
                first_sample: Uint(first_sample),
                samples: Uint(at_once),
                film,
            };
            let watch = Stopwatch::start();
            let schedule = match plan.schedule() {
                // Each stage lasts as long as its slowest ray, which costs more than it saves where most of a GPU is idle.
                Schedule::Rounds(_)
                    if length * at_once < tiling.concurrency / 2 && !self.stages_small_tiles =>
                {
                    Schedule::Rounds(0)
                }
                schedule => schedule,
            };
            waves::trace_tile(launcher, tiling, schedule, tile)?;
            launcher.run(accumulate, length, tile)?;
            progress.done += u64::from(tile.sample_count().0);
            self.report.iter_mut().for_each(|report| report(progress));
            first_pixel = (first_pixel + length) % pixels;
            first_sample += if first_pixel == 0 { at_once } else { 0 };
            launcher.queue.submit()?;
            // Nothing waits for the last tile, so a frame of one is as asynchronous as any other launch.
            if first_sample < samples.end {
                self.pacer.learn(length * at_once, watch, || launcher.queue.sync())?;
            }
        }
        Ok(())
    }
}
