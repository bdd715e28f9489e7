//! `bitray bench`.

use super::arguments::BenchArguments;
use super::arms::Arms;
use super::job::{Defaults, Job};
use super::{manifest, terminal};
use anyhow::Result;
use bitray::{Error, Outputs, Settings};
use serde_json::json;
use std::time::{Duration, Instant};

const DEFAULTS: Defaults = Defaults { size: [64, 64], cameras: 256 };

/// The warm-up lasts this share of the timed run, after a first frame that may build kernels.
const WARM_UP: f64 = 0.1;

pub fn run(arguments: &BenchArguments) -> Result<()> {
    let job = Job::new(&arguments.job, &DEFAULTS)?;
    let progress = terminal::spinner("warming up");
    let load_arms = |parts| Arms::new(&job.device, &job.handle, &job.settings, &job.cameras, parts);
    let arms = arguments.overlays.map(load_arms).transpose()?;
    let mut renderer = job.renderer(arms.as_ref().map_or(job.settings, |arms| arms.fit(job.settings)))?;
    arms.iter().try_for_each(|arms| arms.spawn(&mut renderer))?;

    let mut step = 0;
    let mut frame = || {
        step += 1;
        renderer.set_cameras(job.motion(0..job.cameras.len()))?;
        arms.iter().try_for_each(|arms| arms.pose(&mut renderer, step))?;
        renderer.launch()?;
        renderer.sync()
    };
    frame()?;
    Timing::of(&mut frame, arguments.seconds.mul_f64(WARM_UP))?;
    progress.set_message("timing");
    let timing = Timing::of(&mut frame, arguments.seconds)?;
    drop(progress);
    report(&job, arguments, &timing, arms.map(|arms| arms.coverage))
}

struct Timing {
    frames: u64,
    seconds: f64,
}

impl Timing {
    /// Runs frames until the time is up, and at least one.
    fn of(frame: &mut impl FnMut() -> Result<(), Error>, time: Duration) -> Result<Self, Error> {
        let (start, mut frames) = (Instant::now(), 0);
        while frames == 0 || start.elapsed() < time {
            frame()?;
            frames += 1;
        }
        Ok(Self { frames, seconds: start.elapsed().as_secs_f64() })
    }
}

/// A frame's pixels, or its probes if it has no image.
fn rays(settings: &Settings) -> f64 {
    let has_image = !settings.outputs.without(Outputs::PROBES).is_empty();
    f64::from(settings.cameras)
        * f64::from(if has_image { settings.width * settings.height } else { settings.probes })
}

fn report(job: &Job, arguments: &BenchArguments, timing: &Timing, coverage: Option<f32>) -> Result<()> {
    let frames_per_s = timing.frames as f64 / timing.seconds;
    let (mrays_per_s, build_s) = (frames_per_s * rays(&job.settings) / 1e6, job.build_time.as_secs_f64());
    if arguments.json {
        return terminal::say(json!({
            "mrays_per_s": mrays_per_s,
            "frames_per_s": frames_per_s,
            "backend": job.device.info().backend,
            "device": job.device.info().name,
            "build_s": build_s,
            "frames": timing.frames,
            "seconds": timing.seconds,
            "threads": rayon::current_num_threads(),
            "triangles": job.scene.triangles,
            "overlay_parts": arguments.overlays,
            "overlay_coverage": coverage,
            "settings": manifest::settings(job, &arguments.job),
        }));
    }
    terminal::say(format_args!(
        "{} in {} on {}",
        job.describe(),
        arguments.job.scene.name(),
        job.device.info()
    ))?;
    if let Some(coverage) = coverage {
        terminal::say(format_args!("Overlays cover {:.1}% of the pixels.", 100.0 * coverage))?;
    }
    terminal::say(format_args!(
        "{mrays_per_s:.2} Mrays/s, {frames_per_s:.2} frames/s over {}; built in {build_s:.3} s",
        terminal::count(timing.frames, "frame")
    ))
}
