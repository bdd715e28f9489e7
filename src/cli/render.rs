//! `bitray render`.

use super::arguments::RenderArguments;
use super::folder::Folder;
use super::job::{Defaults, Job};
use super::manifest::{self, Array};
use super::{npy, terminal};
use anyhow::Result;
use bitray::preview::ContactSheet;
use bitray::{Element, Error, Frame, Output, Renderer, Settings};
use image::{ExtendedColorType, ImageEncoder, codecs::png::PngEncoder};
use xxhash_rust::xxh3::Xxh3;

const DEFAULTS: Defaults = Defaults { size: [480, 360], cameras: 12 };

/// The batch is rendered in parts of about this many samples, which bounds memory and lets progress show.
/// An image does not depend on its batch, so that changes no bit.
const PART_SAMPLES: u64 = 1 << 20;

pub fn run(arguments: &RenderArguments) -> Result<()> {
    let job = Job::new(&arguments.job, &DEFAULTS)?;
    let progress = terminal::bar("rendering", job.cameras.len());
    let part = cameras_per_part(&job.settings);
    let mut renderer = job.renderer(Settings { cameras: part as u32, ..job.settings })?;
    let mut folder = Folder::open(&arguments.out)?;
    let mut recorders: Vec<_> =
        job.settings.outputs.iter().map(|output| Recorder::new(output, &job)).collect();
    for first in (0..job.cameras.len()).step_by(part) {
        let frame = render_part(&job, &mut renderer, first)?;
        recorders.iter_mut().try_for_each(|recorder| recorder.add(&frame, &mut folder))?;
        progress.inc(frame.settings().cameras.into());
    }

    progress.set_message("writing");
    let arrays =
        recorders.into_iter().map(|recorder| recorder.finish(&mut folder)).collect::<Result<Vec<_>>>()?;
    save_cameras(&job, &mut folder)?;
    let manifest = manifest::new(&job, &arguments.job, &arrays, &folder.hashes());
    folder.commit(format!("{manifest:#}\n").as_bytes())?;
    drop(progress);
    report(&job, arguments)
}

fn cameras_per_part(settings: &Settings) -> usize {
    let Settings { width, height, anti_aliasing: grid, blur, probes, cameras, .. } = *settings;
    let samples = [width, height, grid, grid, blur.max(1)].map(u64::from).iter().product::<u64>();
    let steps = settings.rolling_shutter.map_or(0, |shutter| shutter.steps);
    (PART_SAMPLES / (samples + u64::from(probes + steps))).clamp(1, cameras.into()) as usize
}

/// Renders as many cameras as the renderer holds, or as remain, from `first` on.
fn render_part<'a>(job: &Job, renderer: &'a mut Renderer, first: usize) -> Result<Frame<'a>, Error> {
    let Settings { width, height, cameras, .. } = *renderer.settings();
    let part = first..job.cameras.len().min(first + cameras as usize);
    renderer.resize(width, height, part.len() as u32)?;
    // Each camera gets the noise that it would have in one whole batch.
    part.clone().zip(0..).try_for_each(|(stream, camera)| renderer.set_stream(camera, stream as u32))?;
    renderer.set_frame_number(job.frame);
    renderer.set_cameras(job.motion(part))?;
    renderer.render().map_err(|error| match error {
        Error::BlindCamera { camera } => Error::BlindCamera { camera: first as u32 + camera },
        error => error,
    })
}

/// Turns the parts of one output into its array and its contact sheet.
struct Recorder {
    output: Output,
    cameras: usize,
    /// Empty until the first part.
    shape: Vec<usize>,
    hasher: Xxh3,
    sheet: ContactSheet,
}

impl Recorder {
    fn new(output: Output, job: &Job) -> Self {
        let sheet = ContactSheet::new(output, &job.settings, job.cameras.len());
        Self { output, cameras: job.cameras.len(), shape: Vec::new(), hasher: Xxh3::new(), sheet }
    }

    fn add(&mut self, frame: &Frame, folder: &mut Folder) -> Result<()> {
        let name = manifest::array_file(self.output);
        if self.shape.is_empty() {
            self.shape = frame.shape(self.output);
            self.shape[0] = self.cameras;
            folder.append(&name, &npy::header(self.output.element(), &self.shape)?)?;
        }
        let bytes = bytemuck::cast_slice(frame.words(self.output));
        self.hasher.update(bytes);
        self.sheet.add(frame);
        folder.append(&name, bytes)
    }

    fn finish(self, folder: &mut Folder) -> Result<Array> {
        let (image, mut png) = (self.sheet.image(), Vec::new());
        let bytes = image.texels.as_flattened();
        PngEncoder::new(&mut png).write_image(bytes, image.width, image.height, ExtendedColorType::Rgba8)?;
        folder.append(&manifest::preview_file(self.output), &png)?;
        Ok(Array { output: self.output, shape: self.shape, hash: self.hasher.digest() })
    }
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
