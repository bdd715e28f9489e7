//! `bitray bench`.

use super::arguments::BenchArguments;
use super::arms::Arms;
use super::job::{Defaults, Job};
use super::{manifest, terminal, watch};
use anyhow::{Result, ensure};
use bitray::{Error, Integrator, Outputs, Renderer, Settings};
use serde_json::json;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The warm-up lasts this share of the timed run, after a first frame that may build kernels.
const WARM_UP: f64 = 0.1;

pub fn run(arguments: &BenchArguments) -> Result<()> {
    ensure!(!arguments.job.light.has_oidn(), "bench reads no frame back, so it cannot time --denoise oidn");
    let job = Job::new(&arguments.job, &Defaults::BENCH)?;
    let progress = terminal::spinner("warming up");
    let load_arms = |parts| Arms::new(&job.device, &job.handle, &job.settings, &job.cameras, parts);
    let arms = arguments.overlays.map(load_arms).transpose()?;
    let mut renderer = job.renderer(arms.as_ref().map_or(job.settings, |arms| arms.fit(job.settings)))?;
    arms.iter().try_for_each(|arms| arms.spawn(&mut renderer))?;

    let mut step = 0;
    let mut frame = |renderer: &mut Renderer| {
        step += 1;
        renderer.set_cameras(job.motion(0..job.cameras.len()))?;
        arms.iter().try_for_each(|arms| arms.pose(renderer, step))?;
        renderer.launch()?;
        renderer.sync()
    };
    warm_up(&mut renderer, &mut frame, arguments.seconds.mul_f64(WARM_UP))?;
    progress.set_message("timing");
    let timing = Timing::of(&mut || frame(&mut renderer), arguments.seconds)?;
    drop(progress);
    report(&job, arguments, &timing, arms.map(|arms| arms.coverage))
}

/// Compiles the kernels with a frame of one path per pixel, and then runs whole frames for some time. The tracers are
/// cancelled when that time is up, so that a long frame is rendered only once.
fn warm_up(
    renderer: &mut Renderer,
    frame: &mut impl FnMut(&mut Renderer) -> Result<(), Error>,
    time: Duration,
) -> Result<(), Error> {
    let Settings { integrator, samples, .. } = *renderer.settings();
    if integrator == Integrator::Path {
        renderer.set_samples(1)?;
        frame(renderer)?;
        renderer.set_samples(samples)?;
    } else {
        frame(renderer)?;
    }

    let (start, is_over) = (Instant::now(), Arc::new(AtomicBool::new(false)));
    renderer.cancel_on(is_over.clone());
    renderer.on_progress(move |_| is_over.store(start.elapsed() >= time, Relaxed));
    let outcome = Timing::of(&mut || frame(renderer), time);
    renderer.cancel_on(Arc::default());
    renderer.on_progress(|_| ());
    match outcome {
        Ok(_) | Err(Error::Cancelled) => renderer.sync(),
        Err(error) => Err(error),
    }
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
    let has_image = settings.outputs.intersects(Outputs::IMAGES);
    f64::from(settings.cameras)
        * f64::from(if has_image { settings.width * settings.height } else { settings.probes })
}

fn report(job: &Job, arguments: &BenchArguments, timing: &Timing, coverage: Option<f32>) -> Result<()> {
    let frames_per_s = timing.frames as f64 / timing.seconds;
    let (mrays_per_s, build_s) = (frames_per_s * rays(&job.settings) / 1e6, job.build_time.as_secs_f64());
    let has_color = job.settings.outputs.intersects(Outputs::SHADED);
    let msamples_per_s = if has_color { frames_per_s * watch::samples(&job.settings) / 1e6 } else { 0.0 };
    if arguments.json {
        return terminal::say(json!({
            "mrays_per_s": mrays_per_s,
            "msamples_per_s": msamples_per_s,
            "frames_per_s": frames_per_s,
            "backend": job.device.info().backend,
            "device": job.device.info().name,
            "load_s": job.load_time.as_secs_f64(),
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
    let rate = match job.settings.integrator {
        Integrator::Direct => format!("{mrays_per_s:.2} Mrays/s, {frames_per_s:.2} frames/s"),
        _ => format!("{msamples_per_s:.2} Msamples/s, {:.4} s a frame", frames_per_s.recip()),
    };
    terminal::say(format_args!(
        "{rate} over {}; built in {build_s:.3} s",
        terminal::count(timing.frames, "frame")
    ))
}
