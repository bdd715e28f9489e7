//! Tracing samples, tile by tile.

use super::launcher::Launcher;
use super::pace::{Stopwatch, TilePacer};
use crate::Error;
use crate::renderer::launch::launch;
use crate::renderer::plan::Tiling;
use bitray_core::film::Job;
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::Buffer;
use bitray_core::transport::{Media, Stage, Whitted};
use std::ops::Range;

/// The least and most samples that a tile takes of each pixel, if the frame has as many: enough that neighbouring
/// lanes trace coherent rays, and few enough that adding them up in order is quick.
const SAMPLES_AT_ONCE: [u32; 2] = [16, 1024];

/// The most samples that one thread traces in turn.
const MAX_RUN: u32 = 256;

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
    /// Hears of each tile that is added to the film.
    pub report: Option<Box<dyn FnMut(Progress) + Send>>,
}

impl TileScheduler {
    /// Adds these samples to each pixel of the job's film.
    pub fn accumulate(
        &mut self,
        launcher: &mut Launcher,
        tiling: &Tiling,
        job: Job<Host>,
        samples: Range<u32>,
    ) -> Result<(), Error> {
        let kernel = launcher.plan.accumulation_kernel();
        launcher.queue.compile(kernel)?;
        let per_camera = u64::from(job.film_size[0].0) * u64::from(job.film_size[1].0) * samples.len() as u64;
        let mut progress = Progress {
            done: u64::from(job.first_camera.0) * per_camera,
            total: u64::from(launcher.plan.settings.cameras) * per_camera,
        };
        trace_tiles(&mut self.pacer, launcher, tiling, job, samples, |launcher, tile| {
            launcher.run_job(kernel, tile.pixels.0, tile)?;
            progress.done += u64::from(tile.sample_count().0);
            self.report.iter_mut().for_each(|report| report(progress));
            Ok(())
        })
    }

    /// Traces the first sample of each pixel, and hands `read` their records in order. It leaves the film alone.
    pub fn read_first_samples(
        &mut self,
        launcher: &mut Launcher,
        tiling: &Tiling,
        job: Job<Host>,
        mut read: impl FnMut(&[u32]),
    ) -> Result<(), Error> {
        trace_tiles(&mut self.pacer, launcher, tiling, job, 0..1, |launcher, tile| {
            let words = tile.pixels.0 as usize * 4;
            launcher.queue.download(Buffer::Samples, words)?;
            read(&launcher.queue.downloaded(Buffer::Samples)[..words]);
            Ok(())
        })
    }
}

/// Traces these samples of each pixel of the film. `take` gets each tile while the sample buffer holds it.
fn trace_tiles(
    pacer: &mut TilePacer,
    launcher: &mut Launcher,
    tiling: &Tiling,
    job: Job<Host>,
    samples: Range<u32>,
    mut take: impl FnMut(&mut Launcher, Job<Host>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (plan, pixels) = (launcher.plan, job.film_pixels.0);
    // Compiling within the first tile would count towards its time.
    launcher.queue.compile(plan.tracing_kernel())?;
    if let Some(kernel) = plan.immersion_kernel() {
        let views = plan.settings.threads(Kernel::Views);
        launcher.queue.reserve(Buffer::Media, views as usize * Media::<Host>::WORDS)?;
        launcher.run(kernel, views)?;
    }
    launcher.queue.reserve(Buffer::Samples, tiling.tile_bytes as usize / 4)?;
    let (mut first_sample, mut first_pixel, mut at_once) = (samples.start, 0, 0);
    while first_sample < samples.end {
        launcher.check_cancel()?;
        let room = tiling.tile_samples.min(pacer.samples);
        if first_pixel == 0 {
            let wanted = (room / pixels).clamp(SAMPLES_AT_ONCE[0], SAMPLES_AT_ONCE[1]);
            at_once = wanted.min(samples.end - first_sample).min(tiling.tile_samples);
        }
        let length = (room / at_once).clamp(1, pixels - first_pixel);
        let tile = Job {
            first_pixel: Uint(first_pixel),
            pixels: Uint(length),
            first_sample: Uint(first_sample),
            samples: Uint(at_once),
            ..job
        };
        let watch = Stopwatch::start();
        trace_tile(launcher, tiling, tile)?;
        take(launcher, tile)?;
        first_pixel = (first_pixel + length) % pixels;
        first_sample += if first_pixel == 0 { at_once } else { 0 };
        launcher.queue.submit()?;
        // Nothing waits for the last tile, so a frame of one is as asynchronous as any other launch.
        if first_sample < samples.end {
            pacer.learn(length * at_once, watch, || launcher.queue.sync())?;
        }
    }
    Ok(())
}

/// Writes a record for each sample of a tile to the sample buffer.
fn trace_tile(launcher: &mut Launcher, tiling: &Tiling, mut job: Job<Host>) -> Result<(), Error> {
    let (plan, queue) = (launcher.plan, &mut *launcher.queue);
    let (kernel, mut parameters, mut threads) =
        (plan.tracing_kernel(), launcher.constants, job.sample_count().0);
    if matches!(kernel, Kernel::Transport(_, Stage::Path { .. })) && !plan.limits_loops {
        threads = threads.min(tiling.concurrency).max(threads.div_ceil(MAX_RUN));
    }
    if plan.settings.temporal {
        // Frames that are blended continue one sequence, so that they fill each other's gaps.
        job.first_sample = job.first_sample + parameters.frame * plan.settings.samples;
        parameters.frame = Uint(0);
    }
    if !matches!(kernel, Kernel::Transport(_, Stage::Whitted(Whitted { pauses: true, .. }))) {
        return launch(queue, kernel, threads, Parameters { job, ..parameters });
    }
    queue.reserve(Buffer::Answers, 1)?;
    loop {
        queue.write(Buffer::Answers, 0, &[0])?;
        launch(queue, kernel, threads, Parameters { job, ..parameters })?;
        queue.download(Buffer::Answers, 1)?;
        if queue.downloaded(Buffer::Answers)[0] == 0 {
            return Ok(());
        }
        job.step = job.step + 1;
    }
}
