//! The launches that filter the film and develop it.

use super::launcher::Launcher;
use crate::renderer::plan::FilmLayout;
use crate::{Error, Settings};
use bitray_core::Outputs;
use bitray_core::film::{Job, jitter};
use bitray_core::kernel::Kernel;
use bitray_core::lanes::{Float, Host, Mask, State, Uint};
use bitray_core::layout::NONE;
use bitray_core::math::pow2;
use bitray_core::transport::Stage;
use std::ops::Range;

/// The denoiser's passes, which together reach 30 pixels.
const DENOISE_PASSES: u32 = 4;

/// Bloom takes as many passes as reach about this share of an image's longer side.
const BLOOM_REACH: u32 = 16;

/// The film of some cameras, on its way to their outputs.
pub struct FilmStages<'a> {
    pub launcher: Launcher<'a>,
    pub layout: FilmLayout,
    /// What every stage shares. Its `source` is the plane that holds the picture so far.
    pub job: Job<Host>,
    /// The plane that holds the bloom, or `NONE`.
    bloom: Uint<Host>,
}

impl<'a> FilmStages<'a> {
    pub fn new(launcher: Launcher<'a>, cameras: Range<u32>) -> Self {
        let settings = &launcher.plan.settings;
        let layout = FilmLayout::new(settings, cameras.len() as u32);
        let job = Job {
            first_camera: Uint(cameras.start),
            film_size: layout.size.map(Uint),
            film_pixels: Uint(layout.traced as u32),
            upscale: Uint(settings.upscale),
            max_bounces: Uint(settings.max_bounces),
            clamp: Float(settings.clamp.min(pow2(60))).tidy(),
            is_transparent: Mask(settings.transparent_background),
            is_jittered: Mask(settings.temporal),
            jitter: jitter(launcher.constants.frame.0).map(Float),
            ..State::zero()
        };
        Self { launcher, layout, job, bloom: Uint(NONE) }
    }

    /// Fills the film with the direct integrator's radiance.
    pub fn shade(&mut self) -> Result<(), Error> {
        self.render_into_plane(self.launcher.plan.shading_kernels(), self.job.target)
    }

    pub fn denoise(&mut self) -> Result<(), Error> {
        let FilmLayout { traced, denoised, .. } = self.layout;
        let demodulated = Uint(denoised[1] as u32);
        self.run(Stage::Demodulate, traced, Job { target: demodulated, ..self.job })?;
        self.job.source = demodulated;
        self.job.source = self.filter(Stage::Denoise, DENOISE_PASSES, traced, denoised)?;
        Ok(())
    }

    /// Blends the picture with the `last` history plane into the other one, and returns that.
    pub fn blend_history(&mut self, last: Option<usize>) -> Result<usize, Error> {
        let FilmLayout { full, history, flow, .. } = self.layout;
        let (flow, next) = (Uint(flow as u32), last.map_or(0, |last| 1 - last));
        self.render_into_plane(self.launcher.plan.reprojection_kernels(), flow)?;
        let other = Uint(last.map_or(NONE, |last| history[last] as u32));
        let target = Uint(history[next] as u32);
        self.run(Stage::Temporal, full, Job { other, target, step: flow, ..self.job })?;
        self.job.source = target;
        Ok(next)
    }

    pub fn bloom(&mut self) -> Result<(), Error> {
        let Settings { width, height, .. } = self.launcher.plan.settings;
        let passes = (width.max(height) / BLOOM_REACH).max(2).ilog2();
        self.bloom = self.filter(Stage::Bloom, passes, self.layout.full, self.layout.bloom)?;
        Ok(())
    }

    pub fn develop(&mut self, outputs: Outputs) -> Result<(), Error> {
        let settings = &self.launcher.plan.settings;
        let job = Job {
            other: self.bloom,
            step: Uint(settings.tone_mapping as u32),
            strength: Float(settings.bloom).tidy(),
            ..self.job
        };
        self.run(Stage::Develop(outputs), self.layout.full, job)
    }

    fn run(&mut self, stage: Stage, pixels: u64, job: Job<Host>) -> Result<(), Error> {
        self.launcher.run_job(self.launcher.plan.film_kernel(stage), pixels as u32, job)
    }

    /// Runs image kernels that write to a plane of the film, in place of an output.
    fn render_into_plane(
        &mut self,
        mut kernels: impl Iterator<Item = Kernel>,
        target: Uint<Host>,
    ) -> Result<(), Error> {
        kernels.try_for_each(|kernel| {
            let threads = self.launcher.plan.settings.threads(kernel);
            self.launcher.run_job(kernel, threads, Job { target, ..self.job })
        })
    }

    /// Runs an à-trous filter over the picture, ping-ponging between two planes. Returns the one with its result.
    fn filter(
        &mut self,
        stage: Stage,
        passes: u32,
        pixels: u64,
        planes: [u64; 2],
    ) -> Result<Uint<Host>, Error> {
        let mut job = self.job;
        for pass in 0..passes {
            job.target = Uint(planes[pass as usize % 2] as u32);
            let strength = Float(f32::from(pass + 1 == passes));
            self.run(stage, pixels, Job { step: Uint(1 << pass), strength, ..job })?;
            job.source = job.target;
        }
        Ok(job.source)
    }
}
