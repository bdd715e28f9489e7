//! Radiance and OpenEXR panoramas.

use super::files::Files;
use super::{Context, Loaded, from_bytes, from_file, images};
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
        from_file(path.as_ref(), parse)
    }

    /// Like [`Panorama::load`], for a file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SceneError> {
        from_bytes(bytes, parse)
    }
}

fn parse(bytes: &[u8], files: &Files) -> Loaded<Panorama> {
    match image::guess_format(bytes) {
        Ok(ImageFormat::Hdr) => {}
        Ok(ImageFormat::OpenExr) => refuse_dwa(bytes)?,
        _ => return Err("is neither a Radiance (.hdr) nor an OpenEXR (.exr) image".into()),
    }
    images::reserve(images::size(bytes)?, size_of::<[f32; 3]>(), &files.budget)?;
    let image = images::decode(bytes)?.into_rgb32f();
    let (width, height) = image.dimensions();
    if let Some((x, y, _)) = image.enumerate_pixels().find(|(.., texel)| texel.0.iter().any(|v| v.is_nan())) {
        return Err(format!("holds NaN at column {x}, row {y}"));
    }
    let texels = image.pixels().map(|texel| texel.0.map(|value| value.clamp(0.0, Scene::MAX_RADIANCE)));
    Ok(Panorama { width, height, texels: texels.collect() })
}

/// The decoder for DWA uses the platform's own `powf` and `cos`.
fn refuse_dwa(bytes: &[u8]) -> Loaded<()> {
    let headers = MetaData::read_from_buffered(bytes, false).about("bad header")?.headers;
    if headers.iter().any(|header| matches!(header.compression, Compression::DWAA(_) | Compression::DWAB(_)))
    {
        return Err(
            "uses DWA compression, which decodes differently by platform; save it with PIZ or ZIP".into()
        );
    }
    Ok(())
}
