//! Radiance and OpenEXR panoramas.

use super::budget::Budget;
use super::files::Files;
use super::{Context, Loaded, Loader, Report, Source, images};
use crate::{Panorama, Scene, SceneError};
use exr::{compression::Compression, meta::MetaData};
use image::ImageFormat;
use std::path::Path;

impl Panorama {
    /// Loads an equirectangular `.hdr` or `.exr` file.
    ///
    /// Values are clamped from 0 to [`Scene::MAX_RADIANCE`], since resampled files often dip below zero and
    /// half floats overflow in the sun. A NaN is an error.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        Loader::default().load(Source::Path(path.as_ref()), parse).map(Report::printed)
    }

    /// Like [`Panorama::load`], for a file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SceneError> {
        Loader::default().load(Source::Bytes(bytes), parse).map(Report::printed)
    }
}

fn parse(bytes: &[u8], files: &Files) -> Loaded<Panorama> {
    // Radiance takes any program's name here, but the decoder takes only its own.
    let renamed = bytes.strip_prefix(b"#?RGBE").map(|rest| [b"#?RADIANCE", rest].concat());
    let bytes = renamed.as_deref().unwrap_or(bytes);
    match image::guess_format(bytes) {
        Ok(ImageFormat::Hdr) => {}
        Ok(ImageFormat::OpenExr) => check_layers(bytes, &files.budget)?,
        _ => return Err("is neither a Radiance (.hdr) nor an OpenEXR (.exr) image".into()),
    }
    images::reserve(images::size(bytes)?, size_of::<[f32; 3]>(), &files.budget)?;
    let image = images::decode(bytes)?;
    let (width, height) = (image.width(), image.height());
    let samples = image.as_flat_samples_f32().ok_or("does not hold floats")?.samples;
    let texels = samples.chunks_exact(image.color().channel_count().into()).map(|it| [it[0], it[1], it[2]]);
    if let Some(index) = texels.clone().position(|texel| texel.iter().any(|value| value.is_nan())) {
        return Err(format!(
            "holds NaN at column {}, row {}",
            index % width as usize,
            index / width as usize
        ));
    }
    let texels = texels.map(|texel| texel.map(|value| value.clamp(0.0, Scene::MAX_RADIANCE)));
    Ok(Panorama { width, height, texels: texels.collect() })
}

/// An EXR's size is that of its display window, but its layers are decoded at their own, with all their channels.
pub(super) fn check_layers(bytes: &[u8], budget: &Budget) -> Loaded<()> {
    for layer in MetaData::read_from_buffered(bytes, false).about("bad header")?.headers {
        // Its decoder uses the platform's own `powf` and `cos`.
        if matches!(layer.compression, Compression::DWAA(_) | Compression::DWAB(_)) {
            return Err(
                "uses DWA compression, which decodes differently by platform; save it with PIZ or ZIP".into(),
            );
        }
        let side = |length: usize| u32::try_from(length).unwrap_or(u32::MAX);
        let size = (side(layer.layer_size.width()), side(layer.layer_size.height()));
        images::reserve(size, layer.channels.bytes_per_pixel, budget).about("its data window")?;
    }
    Ok(())
}
