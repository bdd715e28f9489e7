//! Materials' references to textures, and the images behind them.

use super::document::{Document, valid};
use super::extensions::{self, TEXTURE_TRANSFORM};
use super::geometry::MAX_UV_SETS;
use crate::load::images::EncodedImage;
use crate::load::{Context, Loaded};
use crate::{Image, Texture, Wrap};
use gltf_json::extensions::texture::TextureTransform;
use gltf_json::material::{NormalTexture, OcclusionTexture};
use gltf_json::texture::{Info, MagFilter, Sampler, WrappingMode};
use gltf_json::validation::Checked;
use gltf_json::{self as json, Index};
use rayon::prelude::*;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A [`Texture`] whose image is yet to be decoded.
pub(super) struct Reference {
    pub image: Index<json::Image>,
    wrap: [Wrap; 2],
    nearest: bool,
    uv_set: u32,
    transform: [[f32; 3]; 2],
}

/// The JSON by which a material names a texture.
pub(super) trait Link {
    fn reference(&self, document: &Document) -> Loaded<Reference>;
}

impl Link for Info {
    fn reference(&self, document: &Document) -> Loaded<Reference> {
        let transform = self.extensions.as_ref().and_then(|extensions| extensions.texture_transform.clone());
        Reference::new(document, self.index, self.tex_coord, transform)
    }
}

impl Link for NormalTexture {
    fn reference(&self, document: &Document) -> Loaded<Reference> {
        let others = self.extensions.as_ref().map(|extensions| &extensions.others);
        Reference::new(document, self.index, self.tex_coord, extensions::find(others, &[TEXTURE_TRANSFORM])?)
    }
}

impl Link for OcclusionTexture {
    fn reference(&self, document: &Document) -> Loaded<Reference> {
        let others = self.extensions.as_ref().map(|extensions| &extensions.others);
        Reference::new(document, self.index, self.tex_coord, extensions::find(others, &[TEXTURE_TRANSFORM])?)
    }
}

impl Reference {
    fn new(
        document: &Document,
        index: Index<json::Texture>,
        uv_set: u32,
        transform: Option<TextureTransform>,
    ) -> Loaded<Self> {
        let texture = document.get("texture", index)?;
        let default = Sampler::default();
        let sampler = texture.sampler.map_or(Ok(&default), |sampler| document.get("sampler", sampler))?;
        let transform = transform.unwrap_or_default();
        let uv_set = transform.tex_coord.unwrap_or(uv_set);
        if uv_set >= MAX_UV_SETS {
            return Err(format!("it uses TEXCOORD_{uv_set}, but only the first {MAX_UV_SETS} sets are read"));
        }
        let (sin, cos) = libm::sincosf(transform.rotation.0);
        let ([scale_u, scale_v], [u, v]) = (transform.scale.0, transform.offset.0);
        Ok(Self {
            image: source(texture).about(format_args!("texture {index}"))?,
            wrap: [wrap(sampler.wrap_s)?, wrap(sampler.wrap_t)?],
            nearest: sampler.mag_filter == Some(Checked::Valid(MagFilter::Nearest)),
            uv_set,
            transform: [[cos * scale_u, sin * scale_v, u], [0.0 - sin * scale_u, cos * scale_v, v]],
        })
    }
}

fn wrap(mode: Checked<WrappingMode>) -> Loaded<Wrap> {
    Ok(match valid("a sampler's wrap mode", mode)? {
        WrappingMode::Repeat => Wrap::Repeat,
        WrappingMode::ClampToEdge => Wrap::Clamp,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
    })
}

/// The plain image wins over a compressed one, so that the result does not depend on cargo features.
fn source(texture: &json::Texture) -> Loaded<Index<json::Image>> {
    #[derive(Deserialize)]
    struct Alternative {
        source: Index<json::Image>,
    }
    /// What `gltf-json` puts for a missing `source`.
    const ABSENT: usize = u32::MAX as usize;
    if texture.source.value() != ABSENT {
        return Ok(texture.source);
    }
    let others = texture.extensions.as_ref().map(|extensions| &extensions.others);
    let alternative: Option<Alternative> =
        extensions::find(others, &[extensions::WEBP, extensions::BASIS, extensions::GOOGLE_BASIS])?;
    Ok(alternative.ok_or("it has no image in a supported format")?.source)
}

/// Decoded images, by their index in the file. Those whose files are absent have no entry.
pub(super) struct Images(BTreeMap<Index<json::Image>, Arc<Image>>);

impl Images {
    pub(super) fn decode(document: &Document, wanted: BTreeSet<Index<json::Image>>) -> Loaded<Self> {
        let open = |index| {
            let image = document.get("image", index)?;
            let label = label(index, image);
            Ok(open(document, image, &label)?.map(|image| (index, image, label)))
        };
        let encoded =
            wanted.into_iter().map(open).filter_map(Result::transpose).collect::<Loaded<Vec<_>>>()?;
        let decode =
            |(index, image, label): (_, EncodedImage, _)| Ok((index, image.decode().about(label)?.into()));
        // Collecting every result first keeps the reported error independent of the threads.
        let decoded: Vec<Loaded<_>> = encoded.into_par_iter().map(decode).collect();
        decoded.into_iter().collect::<Loaded<_>>().map(Self)
    }

    pub(super) fn texture(&self, reference: &Reference) -> Option<Texture> {
        let &Reference { image, wrap, nearest, uv_set, transform } = reference;
        Some(Texture { image: self.0.get(&image)?.clone(), wrap, nearest, uv_set, transform })
    }
}

fn open<'a>(document: &'a Document, image: &json::Image, label: &str) -> Loaded<Option<EncodedImage<'a>>> {
    let bytes = match (&image.uri, image.buffer_view) {
        (_, Some(view)) => document.view(view).about(label)?.into(),
        (Some(uri), None) => match document.files.fetch_texture(uri).about("an image")? {
            Some(bytes) => bytes.into(),
            None => return Ok(None),
        },
        (None, None) => return Err(format!("{label} has no data")),
    };
    EncodedImage::new(bytes, &document.files.budget).map(Some).about(label)
}

fn label(index: Index<json::Image>, image: &json::Image) -> String {
    match image.uri.as_ref().filter(|uri| !uri.starts_with("data:")).or(image.name.as_ref()) {
        Some(name) => format!("image {index} ({name:.200})"),
        None => format!("image {index}"),
    }
}
