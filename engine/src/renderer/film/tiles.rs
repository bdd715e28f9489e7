//! Tracing samples, tile by tile.

use super::pace::Stopwatch;
use super::{Progress, Renderer};
use crate::film_layout::FilmLayout;
use crate::{Error, Plan};
use bitray_core::film::{Job, jitter};
use bitray_core::kernel::{Features, Kernel, Parameters};
use bitray_core::lanes::{Float, Host, Mask, State, Uint};
use bitray_core::layout::Buffer;
use bitray_core::math::pow2;
use bitray_core::transport::{Media, Stage, Whitted};
use std::ops::Range;

/// The samples that a tile's pixels take at once, if there are as many: enough for neighbouring lanes to look the
/// same way, and few enough that adding them up in order is quick.
const SAMPLES_AT_ONCE: [u32; 2] = [16, 1024];

/// The most samples that one index traces in turn.
const MAX_RUN: u32 = 256;

impl Renderer {
    /// What every stage of some cameras' film shares.
    pub(super) fn job(&self, layout: &FilmLayout, first_camera: u32) -> Job<Host> {
        let settings = &self.settings;
        Job {
            first_camera: Uint(first_camera),
            film_size: layout.size.map(Uint),
            film_pixels: Uint(layout.traced as u32),
            upscale: Uint(settings.upscale),
            max_bounces: Uint(settings.max_bounces),
            clamp: Float(settings.clamp.min(pow2(60))).tidy(),
            is_transparent: Mask(settings.transparent_background),
            is_jittered: Mask(settings.temporal),
            jitter: jitter(self.sensors.frame).map(Float),
            ..State::zero()
        }
    }

    /// Adds these samples to each pixel of the film.
    pub(super) fn accumulate(
        &mut self,
        plan: &Plan,
        layout: &FilmLayout,
        job: Job<Host>,
        samples: Range<u32>,
    ) -> Result<(), Error> {
        let (guides, per_camera) = (layout.has_guides, u64::from(layout.size[0]) * u64::from(layout.size[1]));
        let adding = Kernel::Transport(Features::default(), Stage::Accumulate { guides });
        self.queue.compile(adding)?;
        let count = samples.len() as u64;
        let mut progress = Progress {
            done: u64::from(job.first_camera.0) * per_camera * count,
            total: u64::from(self.settings.cameras) * per_camera * count,
        };
        self.trace_tiles(plan, guides, job, samples, |renderer, tile| {
            renderer.run(adding, tile.pixels.0, Parameters { job: tile, ..renderer.parameters() })?;
            progress.done += u64::from(tile.sample_count().0);
            renderer.film.progress.iter_mut().for_each(|report| report(progress));
            Ok(())
        })
    }

    /// Traces these samples of each pixel of the film. `take` gets each tile while the sample buffer holds it.
    pub(super) fn trace_tiles(
        &mut self,
        plan: &Plan,
        guides: bool,
        job: Job<Host>,
        samples: Range<u32>,
        mut take: impl FnMut(&mut Self, Job<Host>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let ((features, stage), pixels) = (self.tracing(guides), job.film_pixels.0);
        let kernel = Kernel::Transport(features, stage);
        self.queue.compile(kernel)?;
        if features.volumes {
            let views = self.settings.threads(Kernel::Views);
            self.queue.reserve(Buffer::Media, views as usize * Media::<Host>::WORDS)?;
            self.run(Kernel::Transport(features, Stage::Immerse), views, self.parameters())?;
        }
        self.queue.reserve(Buffer::Samples, plan.tile_bytes as usize / 4)?;
        let room = |renderer: &Self| plan.tile_samples.min(renderer.film.pace.samples);
        let (mut first_sample, mut first_pixel, mut at_once) = (samples.start, 0, 0);
        while first_sample < samples.end {
            self.check_cancel()?;
            if first_pixel == 0 {
                let wanted = (room(self) / pixels).clamp(SAMPLES_AT_ONCE[0], SAMPLES_AT_ONCE[1]);
                at_once = wanted.min(samples.end - first_sample).min(plan.tile_samples);
            }
            let length = (room(self) / at_once).clamp(1, pixels - first_pixel);
            let tile = Job {
                first_pixel: Uint(first_pixel),
                pixels: Uint(length),
                first_sample: Uint(first_sample),
                samples: Uint(at_once),
                ..job
            };
            let watch = Stopwatch::start();
            self.trace_tile(kernel, tile)?;
            take(self, tile)?;
            first_pixel = (first_pixel + length) % pixels;
            first_sample += if first_pixel == 0 { at_once } else { 0 };
            self.queue.submit()?;
            // Nothing waits for the last tile, so a frame of one is as asynchronous as any other launch.
            if first_sample < samples.end {
                self.film.pace.learn(length * at_once, watch, || self.queue.sync())?;
            }
        }
        Ok(())
    }

    fn trace_tile(&mut self, kernel: Kernel, mut job: Job<Host>) -> Result<(), Error> {
        let (mut parameters, mut threads) = (self.parameters(), job.sample_count().0);
        if matches!(kernel, Kernel::Transport(_, Stage::Path { .. })) && !self.limits_loops() {
            threads = threads.min(self.store.backend.concurrency()).max(threads.div_ceil(MAX_RUN));
        }
        if self.settings.temporal {
            // Frames that are blended continue one sequence, so that they fill each other's gaps.
            job.first_sample = job.first_sample + parameters.frame * self.settings.samples;
            parameters.frame = Uint(0);
        }
        if !matches!(kernel, Kernel::Transport(_, Stage::Whitted(Whitted { pauses: true, .. }))) {
            return self.run(kernel, threads, Parameters { job, ..parameters });
        }
        self.queue.reserve(Buffer::Answers, 1)?;
        loop {
            self.queue.write(Buffer::Answers, 0, &[0])?;
            self.run(kernel, threads, Parameters { job, ..parameters })?;
            self.queue.download(Buffer::Answers, 1)?;
            if self.queue.downloaded(Buffer::Answers)[0] == 0 {
                return Ok(());
            }
            job.step = job.step + 1;
        }
    }
}
