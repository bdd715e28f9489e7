//! The launches from an empty film to the outputs.

use super::Renderer;
use crate::film_layout::FilmLayout;
use crate::{Error, Plan, Settings};
use bitray_core::film::Job;
use bitray_core::kernel::{Features, Image, Kernel, Parameters};
use bitray_core::lanes::{Float, Host, Uint};
use bitray_core::layout::{Buffer, NONE};
use bitray_core::transport::Stage;
use bitray_core::{Integrator, Output, Outputs};
use std::ops::Range;

/// The denoiser's passes, which together reach 30 pixels.
const DENOISE_PASSES: u32 = 4;

/// Bloom takes as many passes as reach about this share of an image's longer side.
const BLOOM_REACH: u32 = 16;

impl Renderer {
    /// Renders some cameras' outputs, adding `samples` to their film. `history` is that of the last frame.
    pub(super) fn expose_part(
        &mut self,
        plan: &Plan,
        cameras: Range<u32>,
        samples: Range<u32>,
        history: Option<usize>,
    ) -> Result<(), Error> {
        let outputs = self.layout.outputs();
        self.run_passes(outputs.without(Outputs::SHADED))?;
        if !outputs.intersects(Outputs::SHADED) {
            return Ok(());
        }
        let layout = FilmLayout::new(&self.settings, cameras.len() as u32);
        self.queue.reserve(Buffer::Film, layout.quads as usize * 4)?;
        let mut job = self.job(&layout, cameras.start);
        match self.settings.integrator {
            Integrator::Direct => self.stage_pass([Output::Radiance].into(), job)?,
            Integrator::Whitted | Integrator::Path => self.accumulate(plan, &layout, job, samples)?,
        }
        if self.settings.denoise {
            job.source = self.denoise(&layout, job)?;
        }
        if self.settings.temporal {
            job.source = self.blend_history(&layout, job, history)?;
        }
        let has_bloom = self.settings.bloom > 0.0 && outputs.intersects(Outputs::DISPLAYED);
        let job = Job {
            other: if has_bloom { self.bloom(&layout, job)? } else { Uint(NONE) },
            step: Uint(self.settings.tone_mapping as u32),
            strength: Float(self.settings.bloom).tidy(),
            ..job
        };
        self.run_stage(Stage::Develop(outputs.intersection(Outputs::SHADED)), layout.full, job)
    }

    fn run_stage(&mut self, stage: Stage, pixels: u64, job: Job<Host>) -> Result<(), Error> {
        let noise = self.features.noise && matches!(stage, Stage::Develop(_));
        let kernel = Kernel::Transport(Features { noise, ..Features::default() }, stage);
        self.run(kernel, pixels as u32, Parameters { job, ..self.parameters() })
    }

    /// Runs an ordinary pass into the plane at the job's `target`.
    fn stage_pass(&mut self, outputs: Outputs, job: Job<Host>) -> Result<(), Error> {
        for kernel in self.settings.output_kernels(self.features, outputs) {
            if let Kernel::Image(features, image) = kernel {
                let staged = Kernel::Image(features, Image { staged: true, ..image });
                self.run(staged, self.settings.threads(kernel), Parameters { job, ..self.parameters() })?;
            }
        }
        Ok(())
    }

    /// Runs a filter again and again with taps twice as far apart, and gives the address of its result.
    fn filter(
        &mut self,
        (stage, passes): (Stage, u32),
        pixels: u64,
        planes: [u64; 2],
        mut job: Job<Host>,
    ) -> Result<Uint<Host>, Error> {
        for pass in 0..passes {
            job.target = Uint(planes[pass as usize % 2] as u32);
            let strength = Float(f32::from(pass + 1 == passes));
            self.run_stage(stage, pixels, Job { step: Uint(1 << pass), strength, ..job })?;
            job.source = job.target;
        }
        Ok(job.source)
    }

    fn denoise(&mut self, layout: &FilmLayout, job: Job<Host>) -> Result<Uint<Host>, Error> {
        let source = Uint(layout.denoised[1] as u32);
        self.run_stage(Stage::Demodulate, layout.traced, Job { target: source, ..job })?;
        self.filter((Stage::Denoise, DENOISE_PASSES), layout.traced, layout.denoised, Job { source, ..job })
    }

    fn bloom(&mut self, layout: &FilmLayout, job: Job<Host>) -> Result<Uint<Host>, Error> {
        let Settings { width, height, .. } = self.settings;
        let passes = (width.max(height) / BLOOM_REACH).max(2).ilog2();
        self.filter((Stage::Bloom, passes), layout.full, layout.bloom, job)
    }

    fn blend_history(
        &mut self,
        layout: &FilmLayout,
        job: Job<Host>,
        last: Option<usize>,
    ) -> Result<Uint<Host>, Error> {
        let (flow, next) = (Uint(layout.flow as u32), last.map_or(0, |last| 1 - last));
        self.stage_pass(Outputs::BACKWARD, Job { target: flow, ..job })?;
        let other = Uint(last.map_or(NONE, |last| layout.history[last] as u32));
        let target = Uint(layout.history[next] as u32);
        self.run_stage(Stage::Temporal, layout.full, Job { other, target, step: flow, ..job })?;
        self.film.history = Some(next);
        Ok(target)
    }
}
