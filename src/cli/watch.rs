//! Watching over a render: its progress bar, and Ctrl-C.

use super::terminal;
use anyhow::{Context, Result};
use bitray::{Error, Integrator, Progress, Renderer, Settings};
use indicatif::ProgressBar;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The exit status that shells know as Ctrl-C's.
pub const INTERRUPTED: u8 = 130;

pub struct Watch {
    /// The progress bar, which counts samples.
    pub bar: ProgressBar,
    interruption: Arc<AtomicBool>,
}

impl Watch {
    /// Watches so many stills of a batch. From now on Ctrl-C and SIGTERM ask the render to stop, and a second
    /// Ctrl-C ends the process.
    pub fn start(settings: &Settings, stills: usize) -> Result<Self> {
        let interruption = Arc::<AtomicBool>::default();
        flag::register_conditional_shutdown(SIGINT, INTERRUPTED.into(), interruption.clone())
            .and_then(|_| flag::register(SIGINT, interruption.clone()))
            .and_then(|_| flag::register(SIGTERM, interruption.clone()))
            .context("cannot listen for Ctrl-C")?;
        let total = samples(settings) * f64::from(bitray::frames_per_still(settings)) * stills as f64;
        Ok(Self { bar: terminal::bar("rendering", total as u64), interruption })
    }

    /// Has a tracer move the bar within its frames.
    pub fn follow(&self, renderer: &mut Renderer) {
        let (bar, mut counted) = (self.bar.clone(), 0);
        renderer.on_progress(move |Progress { done, total }| {
            bar.inc(done.saturating_sub(counted));
            counted = if done == total { 0 } else { done };
        });
    }

    /// Lets an interruption stop a renderer within a frame, which is then lost.
    pub fn interrupt(&self, renderer: &mut Renderer) {
        renderer.cancel_on(self.interruption.clone());
    }

    /// Counts a finished frame, if no tracer did.
    pub fn count(&self, settings: &Settings) {
        if settings.integrator == Integrator::Direct {
            self.bar.inc(samples(settings) as u64);
        }
    }

    /// Fails after an interruption.
    pub fn proceed(&self) -> Result<(), Error> {
        if self.interruption.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

impl Drop for Watch {
    /// Clears the bar explicitly, since a renderer may still hold a clone of it.
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// The samples that a frame's colour takes.
pub fn samples(settings: &Settings) -> f64 {
    let [width, height] = [settings.width, settings.height].map(|side| side.div_ceil(settings.upscale));
    [settings.cameras, width, height, settings.samples_per_pixel()].map(f64::from).iter().product()
}
