//! Colour by way of the film: tracing it, keeping it from frame to frame, and developing it.

mod checkpoint;
mod pace;
mod parts;
mod stages;
mod tiles;

use super::Renderer;
use crate::film_layout::FilmLayout;
use crate::{Error, Plan, Settings};
use bitray_core::kernel::Features;
use bitray_core::script::Script;
use bitray_core::transport::{Stage, Whitted};
use bitray_core::{Integrator, Outputs};
use pace::Pace;

/// The deepest that a user's shading may nest its branches and loops.
const SHADING_DEPTH: usize = 8;

/// How far a frame has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The samples that are traced so far, over all its pixels.
    pub done: u64,
    /// How many it takes.
    pub total: u64,
}

/// What the host knows about the film.
#[derive(Default)]
pub struct Film {
    /// The samples in each pixel's mean that the next frame may add to.
    samples: u32,
    /// Which of the two histories holds the last frame, if either does.
    history: Option<usize>,
    shading: Option<Script>,
    pace: Pace,
    progress: Option<Box<dyn FnMut(Progress) + Send>>,
}

impl Film {
    /// Forgets the frames before, for a film of another size.
    pub fn clear(&mut self) {
        (self.samples, self.history) = (0, None);
    }
}

impl Renderer {
    /// How the next frame will be made: its backend, integrator, samples, tiling and memory.
    pub fn plan(&self) -> Result<Plan, Error> {
        self.plan_for(&self.settings)
    }

    pub(super) fn plan_for(&self, settings: &Settings) -> Result<Plan, Error> {
        let waiting = match settings.integrator {
            Integrator::Whitted => {
                self.whitted(false).continuation_quads(self.features, settings.max_bounces)
            }
            Integrator::Direct | Integrator::Path => 0,
        };
        let is_traced =
            settings.integrator != Integrator::Direct && settings.outputs.intersects(Outputs::SHADED);
        let records = 1 + 2 * u32::from(FilmLayout::new(settings, 1).has_guides);
        Plan::new(
            settings,
            &self.store.info,
            self.store.usage().bytes,
            u32::from(is_traced) * (records + waiting),
        )
    }

    /// Whether the driver may end a kernel's loops early, as lavapipe 22.3 does. A browser's does not, and cannot be waited for.
    fn limits_loops(&self) -> bool {
        self.store.info.emulated && !cfg!(target_arch = "wasm32")
    }

    fn whitted(&self, guides: bool) -> Whitted {
        Whitted { guides, shading: self.film.shading, pauses: self.limits_loops() }
    }

    /// Changes the number of paths through each pixel in a frame.
    pub fn set_samples(&mut self, samples: u32) -> Result<(), Error> {
        let settings = Settings { samples, ..self.settings };
        settings.validate()?;
        self.settings = settings;
        Ok(())
    }

    /// The samples in each pixel that a [progressive](Settings::progressive) renderer's next frame will add to.
    pub fn accumulated_samples(&self) -> u32 {
        if self.rigs.is_edited { 0 } else { self.film.samples }
    }

    /// Has a progressive renderer start again, so that it replays the samples of its seed.
    ///
    /// Setting anything that the cameras could see does so too.
    pub fn reset_samples(&mut self) {
        self.film.samples = 0;
    }

    /// Has the Whitted tracer pass each hit through a recorded [`Shading`](bitray_core::transport::Shading).
    pub fn set_shading(&mut self, shading: Option<Script>) -> Result<(), Error> {
        if self.settings.integrator != Integrator::Whitted {
            return Err(Error::Misuse("a shading function needs the whitted integrator"));
        }
        let depth = shading.map_or(0, |script| script.nesting());
        let limit = format_args!("{SHADING_DEPTH} at most");
        Error::require(
            depth <= SHADING_DEPTH,
            "the nesting of the shading's branches and loops",
            depth,
            limit,
        )?;
        self.film.shading = shading;
        Ok(())
    }

    /// Has the Whitted and path tracers call `report` between tiles, about twenty times a second, and at the end.
    pub fn on_progress(&mut self, report: impl FnMut(Progress) + Send + 'static) {
        self.film.progress = Some(Box::new(report));
    }

    /// The stage that traces samples, and what it must be able to do.
    fn tracing(&self, guides: bool) -> (Features, Stage) {
        let alpha_masks = self.settings.geometry_features(self.features).alpha_masks;
        let stage = match self.settings.integrator {
            Integrator::Whitted => Stage::Whitted(self.whitted(guides)),
            Integrator::Direct | Integrator::Path => Stage::Path { guides },
        };
        (Features { alpha_masks, mirrors: false, noise: false, ..self.features }, stage)
    }

    /// Renders a frame's outputs, with so many more samples in each pixel.
    pub(super) fn expose(&mut self, samples: u32) -> Result<(), Error> {
        let (plan, kept) = (self.plan()?, self.accumulated_samples());
        let total = kept + samples;
        let limit = format_args!("{} at most", Settings::MAX_SAMPLES);
        Error::require(total <= Settings::MAX_SAMPLES, "the number of accumulated samples", total, limit)?;
        // A failure leaves some pixels with more samples than others.
        let history = self.film.history.take();
        (self.film.samples, self.rigs.is_edited) = (0, false);
        if plan.parts > 1 {
            // The film holds one part at a time, so each starts again from the first sample.
            self.gather_parts(&plan, |renderer, cameras| {
                renderer.expose_part(&plan, cameras, 0..total, None)
            })?;
        } else {
            let held = if self.layout.is_in_parts() { 0 } else { kept };
            self.lay_out_frame()?;
            self.expose_part(&plan, 0..self.settings.cameras, held..total, history)?;
        }
        self.film.samples = if self.settings.progressive { total } else { 0 };
        Ok(())
    }
}
