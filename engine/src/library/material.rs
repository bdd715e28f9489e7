//! Packs an instance's materials.

use super::image::{self, Reading};
use super::store::{Block, Store};
use crate::Error;
use bitray_core::kernel::Features;
use bitray_core::lanes::{Host, State, Uint, Vec3};
use bitray_core::layout::{self, Map, encode, texture_flags};
use bitray_core::records::tidy3;
use bitray_scene::{AlphaMode, Image, Material, Texture, Wrap};
use std::sync::Arc;

/// The texture that serves a map, if the map has any effect.
pub fn texture(material: &Material, map: Map) -> Option<&Texture> {
    match map {
        Map::Alpha if material.alpha_mode == AlphaMode::Opaque => None,
        Map::BaseColor | Map::Alpha => material.base_color_texture.as_ref(),
        Map::MetallicRoughness => material.metallic_roughness_texture.as_ref(),
        Map::Normal => material.normal_texture.as_ref(),
        Map::Occlusion => material.occlusion_texture.as_ref(),
        Map::Emissive => material.emissive_texture.as_ref(),
    }
}

/// What kernels must be able to do to render a material.
pub fn features(material: &Material) -> Features {
    record(material, Vec3::splat(1.0)).features()
}

/// The leaf flags of a material's triangles.
pub fn flags(material: &Material) -> u32 {
    record(material, Vec3::splat(1.0)).leaf_flags()
}

/// The table of `materials`, whose images `stored` finds.
pub fn obtain(
    store: &Arc<Store>,
    materials: &[Material],
    stored: impl Fn(&Arc<Image>, Reading) -> Arc<Block>,
) -> Result<Arc<Block>, Error> {
    let (mut quads, mut needs) = (Vec::new(), Vec::new());
    for material in materials {
        let maps = Map::ALL.map(|map| {
            texture(material, map).map(|texture| (texture, stored(&texture.image, Reading::of(map))))
        });
        let mean =
            maps[Map::BaseColor as usize].as_ref().map_or(Vec3::splat(1.0), |(_, image)| image.summary());
        quads.extend(encode(record(material, mean)));
        for map in maps {
            quads.extend(encode(
                map.as_ref().map_or(State::zero(), |(texture, image)| texture_record(texture, image)),
            ));
            needs.extend(map.map(|(_, image)| image));
        }
    }
    store.obtain_records(&quads, needs)
}

fn record(material: &Material, texture_mean: Vec3<Host>) -> layout::Material<Host> {
    let maps = Map::ALL.into_iter().filter(|&map| texture(material, map).is_some()).map(Map::bit).sum();
    material.factors().record(maps, texture_mean)
}

fn texture_record(texture: &Texture, image: &Block) -> layout::Texture<Host> {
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
        transform: texture.transform.map(tidy3),
    }
}
