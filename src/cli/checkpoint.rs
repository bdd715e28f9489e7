//! `--checkpoint`: a path-traced frame in steps, saved along the way.

use super::watch::{self, Watch};
use anyhow::{Context, Result, ensure};
use bitray::images::write_whole;
use bitray::{Renderer, Settings};
use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

/// Steps grow until they take about this long. Ctrl-C waits for the one under way.
const STEP: Duration = Duration::from_secs(1);

pub struct Checkpoint<'a> {
    pub path: &'a Path,
    /// The time between saves.
    pub interval: Duration,
}

impl Checkpoint<'_> {
    /// Launches a progressive renderer's frame, resuming from the file if it exists. The first step is saved at once,
    /// so that an unwritable file wastes only that step.
    pub fn launch(&self, renderer: &mut Renderer, watch: &Watch) -> Result<()> {
        let wanted = renderer.settings().samples;
        self.resume(renderer, watch).with_context(|| self.path.display().to_string())?;
        let (mut step, mut saved) = (1, None::<Instant>);
        while renderer.accumulated_samples() < wanted {
            let start = Instant::now();
            renderer.set_samples(step.min(wanted - renderer.accumulated_samples()))?;
            renderer.launch()?;
            renderer.sync()?;
            step =
                ((f64::from(step) * STEP.div_duration_f64(start.elapsed()).min(4.0)) as u32).clamp(1, wanted);

            let (samples, outcome) = (renderer.accumulated_samples(), watch.proceed());
            if samples == wanted || outcome.is_err() || saved.is_none_or(|at| at.elapsed() >= self.interval) {
                let written = write_whole(self.path, &renderer.checkpoint()?);
                written.with_context(|| format!("cannot write {}", self.path.display()))?;
                saved = Some(Instant::now());
            }
            outcome.with_context(|| {
                let path = self.path.display();
                format!("{path} holds {samples} of {wanted} samples, and the same command goes on from there")
            })?;
        }
        Ok(())
    }

    fn resume(&self, renderer: &mut Renderer, watch: &Watch) -> Result<()> {
        match bitray_scene::read_regular_file(self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            bytes => renderer.resume(&bytes?)?,
        }
        let (samples, settings) = (renderer.accumulated_samples(), *renderer.settings());
        ensure!(
            samples <= settings.samples,
            "it already has {samples} samples; give --spp {samples} or more"
        );
        watch.bar.inc(watch::samples(&Settings { samples, ..settings }) as u64);
        watch.bar.reset_eta();
        Ok(())
    }
}
