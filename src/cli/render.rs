//! `bitray render`.

use super::arguments::RenderArguments;
use super::checkpoint::Checkpoint;
use super::folder::Folder;
use super::job::{Defaults, Job};
use super::pictures::Pictures;
use super::recorder::Recorder;
use super::watch::Watch;
use super::{manifest, npy, terminal};
use anyhow::{Result, ensure};
use bitray::{Element, Error, Frame, Integrator, Renderer, Settings};

/// The batch is rendered in parts of about this many samples; or pixels for the Whitted and path tracers, which tile
/// their samples themselves. That bounds memory and lets progress show. An image does not depend on its batch, so no
/// bit changes.
const PART_SAMPLES: u64 = 1 << 20;

pub fn run(arguments: &RenderArguments) -> Result<()> {
    let job = Job::new(&arguments.job, &Defaults::RENDER)?;
    let checkpoint = arguments.checkpoint.as_deref();
    let checkpoint = checkpoint.map(|path| Checkpoint { path, interval: arguments.checkpoint_every });
    let mut renderer = job.renderer(part_settings(&job.settings, checkpoint.is_some())?)?;
    if arguments.plan {
        let mut plan = renderer.plan()?;
        plan.parts = job.settings.cameras.div_ceil(plan.cameras_per_part);
        return terminal::say_lines(plan);
    }

    let watch = Watch::start(&job.settings, 1)?;
    watch.follow(&mut renderer);
    if checkpoint.is_none() {
        watch.interrupt(&mut renderer);
    }
    let mut folder = Folder::open(&arguments.out)?;
    let recorder = |output| Recorder::new(output, &job, arguments.images);
    let mut recorders: Vec<_> = job.settings.outputs.iter().map(recorder).collect();
    for first in (0..job.settings.cameras).step_by(renderer.settings().cameras as usize) {
        aim(&job, &mut renderer, first)?;
        match &checkpoint {
            Some(checkpoint) => checkpoint.launch(&mut renderer, &watch)?,
            None => bitray::launch_still(&mut renderer, job.frame)?,
        }
        let pictures = Pictures::new(frame(&mut renderer, first)?, job.oidn.as_ref())?;
        recorders.iter_mut().try_for_each(|recorder| recorder.add(&pictures, first, &mut folder))?;
        watch.count(pictures.settings());
        watch.proceed()?;
    }

    watch.bar.set_message("writing");
    let arrays = Recorder::finish_all(recorders, &mut folder)?;
    save_cameras(&job, &mut folder)?;
    let manifest = manifest::new(&job, &arguments.job, &arrays, &folder.hashes());
    folder.commit(format!("{manifest:#}\n").as_bytes())?;
    drop(watch);
    report(&job, arguments)
}

/// The settings of one part. A checkpoint holds the whole batch.
fn part_settings(settings: &Settings, has_checkpoint: bool) -> Result<Settings> {
    let Settings { width, height, probes, cameras, integrator, temporal, .. } = *settings;
    if has_checkpoint {
        ensure!(integrator == Integrator::Path, "--checkpoint needs --integrator path");
        ensure!(!temporal, "--preset realtime keeps no samples, so it has no use for --checkpoint");
        return Ok(Settings { progressive: true, ..*settings });
    }
    let per_pixel = if integrator == Integrator::Direct { settings.samples_per_pixel() } else { 1 };
    let samples = [width, height, per_pixel].map(u64::from).iter().product::<u64>();
    let steps = settings.rolling_shutter.map_or(0, |shutter| shutter.steps);
    let cameras = (PART_SAMPLES / (samples + u64::from(probes + steps))).clamp(1, cameras.into());
    Ok(Settings { cameras: cameras as u32, ..*settings })
}

/// Gives the renderer as many cameras as it holds, or as remain, from `first` on.
fn aim(job: &Job, renderer: &mut Renderer, first: u32) -> Result<(), Error> {
    let Settings { width, height, cameras, .. } = *renderer.settings();
    let count = cameras.min(job.settings.cameras - first);
    renderer.resize(width, height, count)?;
    // Each camera gets the noise that it would have in one whole batch.
    (0..count).try_for_each(|camera| renderer.set_stream(camera, first + camera))?;
    renderer.set_cameras(job.motion(first as usize..(first + count) as usize))
}

/// The frame of the part that starts with camera `first`.
fn frame(renderer: &mut Renderer, first: u32) -> Result<Frame<'_>, Error> {
    renderer.frame().map_err(|error| match error {
        Error::BlindCamera { camera } => Error::BlindCamera { camera: first + camera },
        error => error,
    })
}

fn save_cameras(job: &Job, folder: &mut Folder) -> Result<()> {
    let moments = [Some(&job.cameras), job.open_cameras.as_ref(), job.previous_cameras.as_ref()];
    for (name, cameras) in manifest::CAMERA_FILES.into_iter().zip(moments) {
        if let Some(cameras) = cameras {
            folder.append(name, &npy::header(Element::F32, &[cameras.len(), 12])?)?;
            folder.append(name, bytemuck::cast_slice(cameras))?;
        }
    }
    Ok(())
}

fn report(job: &Job, arguments: &RenderArguments) -> Result<()> {
    let scene = arguments.job.scene.name();
    terminal::say(format_args!("Rendered {} in {scene} on {}.", job.describe(), job.device.info()))?;
    terminal::say_left_out(&job.scene)?;
    terminal::say("The pictures, each beside its .npy array:")?;
    let picture = |output| arguments.out.join(manifest::preview_file(output));
    job.settings
        .outputs
        .iter()
        .try_for_each(|output| terminal::say(format_args!("  {}", picture(output).display())))
}
