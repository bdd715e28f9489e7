//! Packs what glTF's extensions add to a material.

use bitray_core::lanes::{Host, Mask, Uint};
use bitray_core::layout::{ExtensionMap, MaterialExtensions, encode};
use bitray_core::records::{MAX_RADIANCE, flushed, flushed3};
use bitray_scene::{Material, Texture};

/// The texture that serves a map.
pub fn texture(material: &Material, map: ExtensionMap) -> Option<&Texture> {
    match map {
        ExtensionMap::Transmission => material.transmission_texture.as_ref(),
        ExtensionMap::Specular => material.specular_texture.as_ref(),
        ExtensionMap::SpecularColor => material.specular_color_texture.as_ref(),
        ExtensionMap::Clearcoat => material.clearcoat_texture.as_ref(),
        ExtensionMap::ClearcoatRoughness => material.clearcoat_roughness_texture.as_ref(),
        ExtensionMap::ClearcoatNormal => material.clearcoat_normal_texture.as_ref(),
        ExtensionMap::Anisotropy => material.anisotropy_texture.as_ref(),
    }
}

/// The record of a material's extensions, unless they all have their defaults.
pub fn record(material: &Material) -> Option<MaterialExtensions<Host>> {
    let absorption = |left: f32| {
        (-libm::log2f(left.max(f32::MIN_POSITIVE)) / material.attenuation_distance).min(MAX_RADIANCE)
    };
    let (sin, cos) = libm::sincosf(material.anisotropy_rotation);
    let maps = ExtensionMap::ALL
        .into_iter()
        .filter(|&map| texture(material, map).is_some())
        .map(ExtensionMap::bit)
        .sum();
    let extensions = MaterialExtensions {
        ior: flushed(material.ior),
        absorption: flushed3(material.attenuation_color.map(absorption)),
        volume: Mask(material.volume),
        specular: flushed(material.specular),
        specular_color: flushed3(material.specular_color),
        clearcoat: flushed(material.clearcoat),
        clearcoat_roughness: flushed(material.clearcoat_roughness),
        clearcoat_normal_scale: flushed(material.clearcoat_normal_scale),
        anisotropy: flushed(material.anisotropy),
        anisotropy_turn: [cos, sin].map(flushed),
        maps: Uint(maps),
    };
    encode(extensions).ne(encode(MaterialExtensions::<Host>::plain())).then_some(extensions)
}
