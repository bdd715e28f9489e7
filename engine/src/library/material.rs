//! Packs an instance's materials.

use super::image::{self, Reading};
use super::store::{Block, Hasher, Key, Store};
use super::{extensions, phong};
use crate::Error;
use bitray_core::kernel::Features;
use bitray_core::lanes::{Host, State, Uint, Vec3};
use bitray_core::layout::{self, ExtensionMap, MATERIAL_STRIDE, Map, Quad, encode, texture_flags};
use bitray_core::records::flushed3;
use bitray_scene::{AlphaMode, Image, Material, Texture, Wrap};
use std::sync::Arc;

/// The texture that serves a map, if the map has any effect.
fn texture(material: &Material, map: Map) -> Option<&Texture> {
    match map {
        Map::Alpha if material.alpha_mode == AlphaMode::Opaque => None,
        Map::BaseColor | Map::Alpha => material.base_color_texture.as_ref(),
        Map::MetallicRoughness => material.metallic_roughness_texture.as_ref(),
        Map::Normal => material.normal_texture.as_ref(),
        Map::Occlusion => material.occlusion_texture.as_ref(),
        Map::Emissive => material.emissive_texture.as_ref(),
    }
}

/// Every image that a material needs, and how it is read.
pub fn images(material: &Material) -> impl Iterator<Item = (&Arc<Image>, Reading)> {
    textures(material).map(|(texture, reading)| (&texture.image, reading))
}

fn textures(material: &Material) -> impl Iterator<Item = (&Texture, Reading)> {
    let own = Map::ALL.into_iter().map(|map| (texture(material, map), Reading::of(map)));
    let more = ExtensionMap::ALL
        .into_iter()
        .map(|map| (extensions::texture(material, map), Reading::of_extension(map)));
    let displayed = material.phong.iter().map(|phong| (phong.texture.as_ref(), Reading::Linear));
    own.chain(more).chain(displayed).filter_map(|(texture, reading)| Some((texture?, reading)))
}

/// The kernel features needed to render a material.
pub fn features(material: &Material) -> Features {
    let more = extensions::record(material).map(|extensions| extensions.features());
    let phong = material.phong.as_ref().map(|terms| phong::material(material, terms).features());
    more.into_iter().chain(phong).fold(record(material, Vec3::splat(1.0)).features(), Features::union)
}

/// The leaf flags of a material's triangles.
pub fn flags(material: &Material) -> u32 {
    record(material, Vec3::splat(1.0)).leaf_flags()
}

/// The block of a table of materials. `stored` gives the block of each image that they use.
pub fn obtain(
    store: &Arc<Store>,
    materials: &[Material],
    stored: impl Fn(&Arc<Image>, Reading) -> Arc<Block>,
) -> Result<Arc<Block>, Error> {
    let textures = |texture: Option<&Texture>, reading| {
        encode(
            texture
                .map_or(State::zero(), |texture| texture_record(texture, &stored(&texture.image, reading))),
        )
    };
    let (mut quads, mut further) = (Vec::new(), Vec::new());
    for material in materials {
        let colors = material.base_color_texture.as_ref();
        let mut own = record(
            material,
            colors.map_or(Vec3::splat(1.0), |it| stored(&it.image, Reading::Srgb).summary()),
        );
        let offset = |further: &[Quad]| {
            Uint((materials.len() * MATERIAL_STRIDE as usize + further.len() - quads.len()) as u32)
        };
        if let Some(record) = extensions::record(material) {
            own.extensions = offset(&further);
            further.extend(encode(record));
            further.extend(
                ExtensionMap::ALL
                    .into_iter()
                    .flat_map(|map| textures(extensions::texture(material, map), Reading::of_extension(map))),
            );
        }
        if let Some(terms) = &material.phong {
            own.phong = offset(&further);
            further.extend(
                encode(phong::material(material, terms))
                    .chain(textures(terms.texture.as_ref(), Reading::Linear)),
            );
        }
        quads.extend(encode(own));
        quads.extend(Map::ALL.into_iter().flat_map(|map| textures(texture(material, map), Reading::of(map))));
    }
    quads.extend(further);
    let needs = materials.iter().flat_map(images).map(|(image, reading)| stored(image, reading));
    store.obtain_records(&quads, needs.collect())
}

/// What a table of materials looks like. Unlike its block's key, this does not depend on where its images lie.
pub fn content_key(materials: &[Material], stored: impl Fn(&Arc<Image>, Reading) -> Arc<Block>) -> Key {
    let mut hasher = Hasher::new("materials");
    for material in materials {
        let extensions = extensions::record(material).unwrap_or_else(State::zero);
        hasher.add(&encode(record(material, Vec3::splat(1.0))).chain(encode(extensions)).collect::<Vec<_>>());
        material
            .phong
            .iter()
            .for_each(|terms| _ = hasher.add(&encode(phong::material(material, terms)).collect::<Vec<_>>()));
        for (texture, reading) in textures(material) {
            let image = stored(&texture.image, reading);
            let unplaced = layout::Texture { image: Uint(0), ..texture_record(texture, &image) };
            hasher.add_key(image.key).add(&encode(unplaced).collect::<Vec<_>>());
        }
    }
    hasher.finish()
}

fn record(material: &Material, texture_mean: Vec3<Host>) -> layout::Material<Host> {
    let maps = Map::ALL.into_iter().filter(|&map| texture(material, map).is_some()).map(Map::bit).sum();
    let record = material.factors().record(maps, texture_mean);
    let mapping = match material.textures().next().map(|first| first.uv_set) {
        Some(1) => layout::material_flags::PLANAR,
        Some(2) => layout::material_flags::CUBIC,
        Some(3) => layout::material_flags::CUBIC | layout::material_flags::PROPORTIONAL,
        Some(4) => layout::material_flags::PIECEWISE,
        _ => 0,
    };
    layout::Material {
        flags: record.flags | mapping | material.phong.as_ref().map_or(0, phong::flags),
        ..record
    }
}

pub fn texture_record(texture: &Texture, image: &Block) -> layout::Texture<Host> {
    let wrap = |axis: usize| match texture.wrap[axis] {
        Wrap::Repeat => texture_flags::REPEAT[axis],
        Wrap::Mirror => texture_flags::MIRROR[axis],
        Wrap::Clamp => 0,
    };
    layout::Texture {
        image: Uint(image.address()),
        size: [texture.image.width, texture.image.height].map(Uint),
        last_level: Uint(image::last_level(&texture.image)),
        flags: Uint(wrap(0) + wrap(1) + u32::from(texture.nearest) * texture_flags::NEAREST),
        uv_set: Uint(texture.uv_set),
        transform: texture.transform.map(flushed3),
    }
}
