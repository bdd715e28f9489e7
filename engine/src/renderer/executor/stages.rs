//! The launches that filter the film and develop it.

use super::launcher::Launcher;
use crate::renderer::plan::FilmLayout;
use crate::{Error, Settings};
use bitray_core::Outputs;
use bitray_core::film::{Bloom, Demodulate, Denoise, Develop, Film, FilmStage, Temporal, jitter};
use bitray_core::kernel::{Arguments, Kernel};
use bitray_core::lanes::{Float, Host, Mask, Uint};
use bitray_core::layout::NONE;
use bitray_core::sensor::FilmTarget;
use std::ops::Range;

/// The denoiser's passes, which together reach 30 pixels.
const DENOISE_PASSES: u32 = 4;

/// Bloom's radius is about the image's longer side divided by this.
const BLOOM_REACH: u32 = 16;

/// Launches the film stages for a range of cameras.
pub struct FilmStages<'a> {
    pub launcher: Launcher<'a>,
    pub layout: FilmLayout,
    pub film: Film<Host>,
    /// The plane that holds the picture so far.
    picture: Uint<Host>,
    /// The plane that holds the bloom, or `NONE`.
    bloom: Uint<Host>,
}

impl<'a> FilmStages<'a> {
    pub fn new(launcher: Launcher<'a>, cameras: Range<u32>) -> Self {
        let settings = &launcher.plan.settings;
        let layout = FilmLayout::new(settings, cameras.len() as u32);
        let film = Film {
            first_camera: Uint(cameras.start),
            size: layout.size.map(Uint),
            pixels: Uint(layout.traced as u32),
            upscale: Uint(settings.upscale),
        };
        Self { launcher, layout, film, picture: Uint(0), bloom: Uint(NONE) }
    }

    /// Fills the film with the direct integrator's radiance.
    pub fn shade(&mut self) -> Result<(), Error> {
        self.render_into_plane(self.launcher.plan.shading_kernels(), self.picture)
    }

    pub fn denoise(&mut self) -> Result<(), Error> {
        let (FilmLayout { traced, denoised, .. }, film) = (self.layout, self.film);
        self.picture = Uint(denoised[1] as u32);
        self.run(FilmStage::Demodulate, traced, Demodulate { film, target: self.picture })?;
        self.picture =
            self.filter(FilmStage::Denoise, DENOISE_PASSES, traced, denoised, |source, target, pass| {
                Denoise {
                    film,
                    source,
                    target,
                    tap_spacing: Uint(1 << pass),
                    remodulates: Mask(pass + 1 == DENOISE_PASSES),
                }
            })?;
        Ok(())
    }

    /// Blends the picture with the `last` history plane into the other history plane, and returns that one's index.
    pub fn blend_history(&mut self, last: Option<usize>) -> Result<usize, Error> {
        let (FilmLayout { full, history, flow, .. }, next) = (self.layout, last.map_or(0, |last| 1 - last));
        let arguments = Temporal {
            film: self.film,
            jitter: jitter(self.launcher.constants.frame.0).map(Float),
            source: self.picture,
            flow: Uint(flow as u32),
            history: Uint(last.map_or(NONE, |last| history[last] as u32)),
            target: Uint(history[next] as u32),
        };
        self.render_into_plane(self.launcher.plan.reprojection_kernels(), arguments.flow)?;
        self.run(FilmStage::Temporal, full, arguments)?;
        self.picture = arguments.target;
        Ok(next)
    }

    pub fn bloom(&mut self) -> Result<(), Error> {
        let (Settings { width, height, .. }, FilmLayout { full, bloom, .. }) =
            (self.launcher.plan.settings, self.layout);
        let passes = (width.max(height) / BLOOM_REACH).max(2).ilog2();
        let arguments = |source, target, pass: u32| Bloom { source, target, tap_spacing: Uint(1 << pass) };
        self.bloom = self.filter(FilmStage::Bloom, passes, full, bloom, arguments)?;
        Ok(())
    }

    pub fn develop(&mut self, outputs: Outputs) -> Result<(), Error> {
        let settings = &self.launcher.plan.settings;
        let arguments = Develop {
            film: self.film,
            source: self.picture,
            bloom: self.bloom,
            bloom_strength: Float(settings.bloom).flush_to_zero(),
            tone_mapping: Uint(settings.tone_mapping as u32),
            is_transparent: Mask(settings.transparent_background),
        };
        self.run(FilmStage::Develop(outputs), self.layout.full, arguments)
    }

    fn run(&mut self, stage: FilmStage, pixels: u64, arguments: impl Arguments<Host>) -> Result<(), Error> {
        self.launcher.run(self.launcher.plan.film_kernel(stage), pixels as u32, arguments)
    }

    /// Runs image kernels that write to a plane of the film, in place of an output.
    fn render_into_plane(
        &mut self,
        mut kernels: impl Iterator<Item = Kernel>,
        plane: Uint<Host>,
    ) -> Result<(), Error> {
        let target = FilmTarget { first_camera: self.film.first_camera, plane };
        kernels.try_for_each(|kernel| {
            self.launcher.run_pass(kernel, self.launcher.plan.settings.threads(kernel), target)
        })
    }

    /// Runs an à-trous filter over the picture, ping-ponging between two planes. Returns the one with its result.
    fn filter<A: Arguments<Host>>(
        &mut self,
        stage: FilmStage,
        passes: u32,
        pixels: u64,
        planes: [u64; 2],
        arguments: impl Fn(Uint<Host>, Uint<Host>, u32) -> A,
    ) -> Result<Uint<Host>, Error> {
        (0..passes).try_fold(self.picture, |source, pass| {
            let target = Uint(planes[pass as usize % 2] as u32);
            self.run(stage, pixels, arguments(source, target, pass)).map(|()| target)
        })
    }
}
