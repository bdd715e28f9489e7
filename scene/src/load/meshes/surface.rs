//! The colours and textures of older formats, as metallic-roughness materials.

use crate::load::files::{Files, Found, NO_SUCH_FILE, is_relative};
use crate::load::images::EncodedImage;
use crate::load::{Context, Loaded};
use crate::{AlphaMode, Image, Material, Mesh, Texture, srgb};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

/// A matte material, blended if its alpha is below 1. Values are clamped from 0 to 1.
pub(in crate::load) fn colored(color: [f32; 4]) -> Material {
    let alpha_mode = if color[3] < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
    Material { base_color: color.map(|value| value.clamp(0.0, 1.0)), alpha_mode, ..Material::default() }
}

/// The material of a mesh that names none. Its vertex colours win over `paint`.
pub(in crate::load) fn unnamed(mesh: &Mesh, paint: &Material) -> Material {
    if mesh.colors.is_empty() { paint.clone() } else { Material::default() }
}

/// The roughness whose highlight is as wide as a Phong exponent's: alpha^2 = 2 / (n + 2) (Walter et al. 2007).
pub(super) fn roughness(exponent: f32) -> f32 {
    (2.0 / (exponent.max(0.0) + 2.0)).sqrt().sqrt()
}

/// What white is in a file whose colours may run to 1 or to 255, given its greatest value.
pub(super) fn white(brightest: f32) -> f32 {
    if brightest < 2.0 { 1.0 } else { 255.0 }
}

/// The linear colour of an sRGB one whose channels run up to `white`.
pub(super) fn vertex_color(color: [f32; 3], white: f32) -> [f32; 4] {
    let [red, green, blue] = color.map(|value| srgb::to_linear((value / white).clamp(0.0, 1.0)));
    [red, green, blue, 1.0]
}

/// Exporters write NaN where they found no normal, and zero is how a mesh says that.
pub(super) fn normal(normal: [f32; 3]) -> [f32; 3] {
    if normal.iter().all(|value| value.is_finite()) { normal } else { [0.0; 3] }
}

/// These formats count v up from an image's bottom edge; we count it down from the top.
pub(super) fn uv([u, v]: [f32; 2]) -> [f32; 2] {
    [u, 1.0 - v]
}

/// Where a file that a model names should be.
///
/// Exporters write paths of the author's machine. One that is absolute or leads nowhere stands for the file of that
/// name beside the model.
pub(super) fn locate(name: &str, files: &Files) -> Loaded<Found> {
    let name = name.trim_matches('"');
    let last = name.rsplit(['/', '\\']).next().unwrap_or(name);
    for path in [name, last].into_iter().filter(|path| is_relative(path)) {
        if let Ok(found) = files.resolve(path)?
            && !found.is_dir()
        {
            return Ok(Ok(found));
        }
    }
    Ok(Err(NO_SUCH_FILE.into()))
}

/// The images of one file, each decoded once.
#[derive(Default)]
pub(in crate::load) struct Textures(HashMap<PathBuf, Arc<Image>>);

impl Textures {
    /// The image that a model names, unless it is absent.
    pub(super) fn named(&mut self, name: &str, files: &Files) -> Loaded<Option<Arc<Image>>> {
        self.found(name, locate(name, files), files)
    }

    /// Like [`named`](Self::named), given the outcome of the search for it.
    pub(in crate::load) fn found(
        &mut self,
        name: &str,
        search: Loaded<Found>,
        files: &Files,
    ) -> Loaded<Option<Arc<Image>>> {
        let subject = format_args!("texture {name:.200}");
        let path = files.texture(name, search.about(subject)?)?;
        path.map(|path| self.decode(path, files)).transpose().about(subject)
    }

    fn decode(&mut self, path: PathBuf, files: &Files) -> Loaded<Arc<Image>> {
        if let Some(image) = self.0.get(&path) {
            return Ok(image.clone());
        }
        let image = Arc::new(EncodedImage::new(files.read(&path)?.into(), &files.budget)?.decode()?);
        self.0.insert(path, image.clone());
        Ok(image)
    }
}

/// Cuts holes in a material where `mask` is clear or, if it has no alpha, dark.
pub(super) fn cut_out(material: &mut Material, mask: Texture, files: &Files) -> Loaded<()> {
    let holes = mask.image.clone();
    let colors = material.base_color_texture.as_ref().map(|texture| texture.image.clone());
    if material.alpha_mode == AlphaMode::Opaque {
        material.alpha_mode = AlphaMode::Mask { cutoff: 0.5 };
    }
    if colors.as_ref().is_some_and(|colors| Arc::ptr_eq(colors, &holes)) {
        return Ok(());
    }
    let colors = colors.unwrap_or_else(|| Image::from_fn(1, 1, |_, _| [255; 4]).into());
    let (width, height) = (colors.width.max(holes.width), colors.height.max(holes.height));
    files.budget.spend(u64::from(width) * u64::from(height), size_of::<[u8; 4]>())?;
    let channel = if holes.texels.iter().any(|texel| texel[3] < 255) { 3 } else { 0 };
    let joined = Image::from_fn(width, height, |x, y| {
        let nearest =
            |it: &Image| it.texels[(y * it.height / height * it.width + x * it.width / width) as usize];
        let [red, green, blue, _] = nearest(&colors);
        [red, green, blue, nearest(&holes)[channel]]
    });
    material.base_color_texture.get_or_insert(mask).image = joined.into();
    Ok(())
}
