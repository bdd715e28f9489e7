//! `bitray render --frames`: an animation, as numbered files.

use super::arguments::RenderArguments;
use super::folder::Hashes;
use super::job::Job;
use super::pictures::Pictures;
use super::values::positive;
use super::watch::Watch;
use super::{folder, manifest, npy, terminal};
use anyhow::{Context, Result, bail, ensure};
use bitray::images::write_whole;
use bitray::{Animation, Clip, Output, Player, Sequence, images};
use clap::Args;
use serde_json::json;
use std::ops::Range;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Args)]
pub struct AnimationArguments {
    /// Render frames A up to but not including B of a glTF animation; A..=B includes B, and A.. runs to the end
    #[arg(long, value_name = "A..B", value_parser = span, requires = "path", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["checkpoint", "frame", "open_cameras", "previous_cameras"])]
    pub frames: Option<Span>,
    /// Frames in a second
    #[arg(long, value_name = "F", default_value_t = Sequence::default().fps, value_parser = positive)]
    #[arg(requires = "frames", allow_hyphen_values = true)]
    fps: f32,
    /// Which of the file's animations to play [default: the first]
    #[arg(long, value_name = "NAME|INDEX", requires = "frames")]
    clip: Option<String>,
}

/// A range of frames, whose end may be left to the clip.
#[derive(Clone, Copy)]
pub struct Span {
    start: u32,
    end: Option<u32>,
}

fn span(text: &str) -> Result<Span, &'static str> {
    let parse = || {
        let (start, end) = text.split_once("..")?;
        let start = if start.is_empty() { 0 } else { start.parse().ok()? };
        let end = match end.strip_prefix('=') {
            Some(last) => Some(last.parse::<u32>().ok()?.checked_add(1)?),
            None if end.is_empty() => None,
            None => Some(end.parse().ok()?),
        };
        end.is_none_or(|end| end > start).then_some(Span { start, end })
    };
    parse().ok_or("expected a range of one frame or more, such as 0..48, 0..=47 or 24..")
}

pub fn run(arguments: &RenderArguments, span: Span) -> Result<()> {
    let path = arguments.job.scene.path.as_deref().context("--frames needs a glTF file")?;
    let options = arguments.job.device.apply()?;
    let animation = terminal::warned(arguments.job.scene.loader().animation(bitray::Source::Path(path))?);
    let clip = find_clip(animation.clips(), arguments.animation.clip.as_deref());
    let clip = clip.with_context(|| path.display().to_string())?;
    let job = Job::animated(&arguments.job, options, animation.scene_at(clip, 0.0)?)?;
    let mut player = player(arguments, &job, &animation, clip)?;
    let frames = span.start..span.end.unwrap_or(player.frames().end);
    ensure!(!frames.is_empty(), "--frames starts after the clip's last frame, {}", frames.end - 1);
    if arguments.plan {
        terminal::say_lines(player.renderer().plan()?)?;
        return terminal::say(format_args!("frames:     {}", describe(&frames)));
    }

    folder::create(&arguments.out)?;
    let mut record =
        Record { folder: &arguments.out, frames: frames.start..frames.start, files: Hashes::new() };
    let outcome = render(arguments, &job, &mut player, frames, &mut record);
    if record.frames.is_empty() {
        return outcome;
    }
    let mut manifest = manifest::new(&job, &arguments.job, &[], &record.files);
    manifest["animation"] = json!({
        "clip": clip,
        "name": animation.clips()[clip].name,
        "fps": arguments.animation.fps,
        "frames": [record.frames.start, record.frames.end],
    });
    let listed = record.write(manifest::of_sequence(&record.frames), format!("{manifest:#}\n").as_bytes());
    let (done, folder) = (describe(&record.frames), arguments.out.display());
    outcome.and(listed).with_context(|| format!("frames {done} are whole in {folder}"))?;
    terminal::say(format_args!("Rendered frames {done} of {} on {}.", job.describe(), job.device.info()))?;
    terminal::say_left_out(&job.scene)?;
    terminal::say(format_args!("They are in {folder}."))
}

fn describe(frames: &Range<u32>) -> String {
    format!("{} to {}", frames.start, frames.end - 1)
}

/// Finds a clip by name, or else by index.
fn find_clip(clips: &[Clip], wanted: Option<&str>) -> Result<usize> {
    ensure!(!clips.is_empty(), "it has no animation; leave out --frames");
    let Some(wanted) = wanted else { return Ok(0) };
    let named: Vec<_> = (0..clips.len()).filter(|&index| clips[index].name == wanted).collect();
    match (&named[..], wanted.parse()) {
        (&[index], _) => Ok(index),
        ([], Ok(index)) if index < clips.len() => Ok(index),
        ([], _) => {
            let all = clips.iter().enumerate().map(|(index, clip)| format!("{index} {:?}", clip.name));
            bail!("it has no clip {wanted:?}; its clips are {}", all.collect::<Vec<_>>().join(", "))
        }
        _ => bail!("its clips {named:?} are all named {wanted:?}; give --clip one of those indices"),
    }
}

fn player<'a>(
    arguments: &RenderArguments,
    job: &'a Job,
    animation: &'a Animation,
    clip: usize,
) -> Result<Player<'a>> {
    let wanted = &arguments.job.cameras;
    let sequence = Sequence {
        clip,
        frames: None,
        fps: arguments.animation.fps,
        cameras: (!wanted.are_default()).then(|| job.cameras.clone()),
        fov: wanted.fov,
        seed: arguments.job.scene.seed,
        background: job.background.clone(),
    };
    let mut player = Player::new(&job.device, animation, sequence, job.widen(job.settings))?;
    job.equip(player.renderer())?;
    Ok(player)
}

fn render(
    arguments: &RenderArguments,
    job: &Job,
    player: &mut Player,
    frames: Range<u32>,
    record: &mut Record,
) -> Result<()> {
    let watch = Watch::start(&job.settings, frames.len())?;
    watch.follow(player.renderer());
    watch.interrupt(player.renderer());
    for number in frames {
        watch.proceed()?;
        let (cameras, renderer) = (player.seek(number)?, player.renderer());
        if arguments.job.cameras.are_default() {
            renderer.set_cameras(&arguments.job.sensor.lens.fit_all(cameras)?)?;
        }
        bitray::launch_still(renderer, number)?;
        let pictures = Pictures::new(renderer.frame()?, job.oidn.as_ref())?;
        job.settings.outputs.iter().try_for_each(|output| record.add(&pictures, output, number))?;
        record.frames.end += 1;
        watch.count(&job.settings);
    }
    Ok(())
}

/// What has been written. Unlike a still's files, each appears at once and none is ever removed, so that a long
/// animation can be rendered range by range.
struct Record<'a> {
    folder: &'a Path,
    frames: Range<u32>,
    files: Hashes,
}

impl Record<'_> {
    /// Writes each camera's image, or its array if the output has no image file.
    fn add(&mut self, pictures: &Pictures, output: Output, frame: u32) -> Result<()> {
        for (words, camera) in pictures.cameras(output).zip(0..) {
            let (extension, bytes) = match images::extension(output) {
                Ok(extension) => (extension, pictures.file(output, camera)?.encode()?),
                Err(_) => {
                    let shape: Vec<_> = pictures.settings().shape(output, 1).skip(1).collect();
                    ("npy", [&npy::header(output.element(), &shape)?, bytemuck::cast_slice(words)].concat())
                }
            };
            self.write(format!("{}.{extension}", images::file_stem(output, camera, Some(frame))), &bytes)?;
        }
        Ok(())
    }

    fn write(&mut self, name: String, bytes: &[u8]) -> Result<()> {
        let path = self.folder.join(&name);
        write_whole(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        self.files.insert(name, manifest::hex(xxh3_64(bytes)));
        Ok(())
    }
}
