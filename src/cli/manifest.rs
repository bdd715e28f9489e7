//! `manifest.json`, which says what a folder holds and how it was made, and the names of the other files.

use super::arguments::JobArguments;
use super::folder::Hashes;
use super::job::Job;
use anyhow::{Context, Result, ensure};
use bitray::{Noise, Output, PIXEL_VERSION, Preset, SettingsRequest, images};
use serde_json::{Map, Value, json};
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

pub const NAME: &str = "manifest.json";

/// The cameras at shutter close, at shutter open and in the previous frame. They are named so as not to replace
/// the user's own.
pub const CAMERA_FILES: [&str; 3] =
    ["used_cameras.npy", "used_open_cameras.npy", "used_previous_cameras.npy"];

const GENERATOR: &str = "bitray";

/// Incremented when a key is removed or changes its meaning.
const FORMAT_VERSION: u64 = 1;

/// Settings that a manifest has under an option's name, or that no option sets.
const LEFT_OUT: [&str; 6] =
    ["anti_aliasing", "transparent_background", "temporal", "progressive", "overlays", "slots_per_overlay"];

pub fn array_file(output: Output) -> String {
    format!("{output}.npy")
}

pub fn preview_file(output: Output) -> String {
    format!("{output}.png")
}

/// One camera's image at full size, if the output has such files.
pub fn image_file(output: Output, camera: u32) -> Option<String> {
    Some(format!("{}.{}", images::file_stem(output, camera, None), images::extension(output).ok()?))
}

/// The name of the manifest of some frames of an animation.
pub fn of_sequence(frames: &Range<u32>) -> String {
    format!("manifest_{:04}-{:04}.json", frames.start, frames.end - 1)
}

/// A hash as text, since JSON's numbers are too short for it.
pub fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}

/// An output that has been written.
pub struct Array {
    pub output: Output,
    pub shape: Vec<usize>,
    pub hash: u64,
}

pub fn new(job: &Job, arguments: &JobArguments, arrays: &[Array], files: &Hashes) -> Value {
    let instances = job.scene.instances.iter().enumerate();
    let instances =
        instances.map(|(id, found)| json!({ "id": id, "name": found.name, "class": found.class }));
    let classes = job.scene.class_names.iter().map(|(id, name)| json!({ "id": id, "name": name }));
    json!({
        "generator": GENERATOR,
        "format_version": FORMAT_VERSION,
        "version": env!("CARGO_PKG_VERSION"),
        "pixel_version": PIXEL_VERSION,
        "backend": job.device.info().backend,
        "device": job.device.info().name,
        "scene": arguments.scene.path.as_deref().map(Path::to_string_lossy),
        "ignored": job.scene.ignored,
        "settings": settings(job, arguments),
        "outputs": arrays.iter().map(|array| (array.output.to_string(), entry(array))).collect::<Map<_, _>>(),
        "files": files,
        "instances": instances.collect::<Value>(),
        "classes": classes.collect::<Value>(),
    })
}

/// Whatever, besides the scene and the cameras, decides the outputs.
pub fn settings(job: &Job, arguments: &JobArguments) -> Value {
    let Noise { read, shot, range, range_quadratic, dropout } = arguments.sensor.noise();
    let mut all = json!({
        "preset": arguments.light.preset.map(Preset::name),
        "spp": job.settings.samples_per_pixel(),
        "aa": job.settings.anti_aliasing,
        "transparent": job.settings.transparent_background,
        "denoise": denoiser(job),
        "temporal_frames": job.settings.temporal.then(|| bitray::frames_per_still(&job.settings)),
        "aperture": arguments.light.focus().aperture,
        "focus_distance": arguments.light.focus().distance,
        "exposure": job.exposure,
        "environment": arguments.images.environment.as_deref().map(Path::to_string_lossy),
        "lens": arguments.sensor.lens.text,
        "noise": { "read": read, "shot": shot, "range": range, "range_quadratic": range_quadratic, "dropout": dropout },
        "frame": job.frame,
        "seed": arguments.scene.seed,
        "allow_inexact": arguments.device.allow_inexact,
    });
    let shared = json!(SettingsRequest::from(job.settings));
    for (key, value) in shared.as_object().into_iter().flatten() {
        if all.get(key).is_none() && !LEFT_OUT.contains(&key.as_str()) {
            all[key] = value.clone();
        }
    }
    all
}

fn denoiser(job: &Job) -> &'static str {
    match job.oidn {
        Some(_) => "oidn",
        None if job.settings.denoise => "atrous",
        None => "none",
    }
}

fn entry(&Array { output, ref shape, hash }: &Array) -> Value {
    let (file, preview) = (array_file(output), preview_file(output));
    json!({ "file": file, "preview": preview, "dtype": output.element().dtype(), "shape": shape, "hash": hex(hash) })
}

/// The files of the last render into a folder. Only names that a render can make count, whatever the manifest says.
pub fn listed_files(folder: &Path) -> Result<Hashes> {
    let path = folder.join(NAME);
    let bytes = match bitray_scene::read_regular_file(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Hashes::new()),
        bytes => bytes.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let manifest =
        serde_json::from_slice::<Value>(&bytes).ok().filter(|found| found["generator"] == GENERATOR);
    let manifest = manifest.with_context(|| {
        format!("{} is not bitray's; move it, or choose another folder with --out", path.display())
    })?;
    ensure!(
        manifest["format_version"].as_u64() <= Some(FORMAT_VERSION),
        "a later release wrote {}; upgrade, or choose another folder with --out",
        path.display()
    );
    let files = manifest["files"].as_object().into_iter().flatten().filter(|(name, _)| can_make(name));
    Ok(files.filter_map(|(name, hash)| Some((name.clone(), hash.as_str()?.into()))).collect())
}

fn can_make(name: &str) -> bool {
    let camera = name.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0);
    let files =
        |output| [array_file(output), preview_file(output)].into_iter().chain(image_file(output, camera));
    CAMERA_FILES.contains(&name) || Output::ALL.into_iter().flat_map(files).any(|file| file == name)
}
