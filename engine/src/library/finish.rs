//! Packs what glTF's extensions add to a material.

use bitray_core::lanes::{Host, Mask, Uint};
use bitray_core::layout::{Finish, FinishMap, encode};
use bitray_core::records::{MAX_RADIANCE, tidy, tidy3};
use bitray_scene::{Material, Texture};

/// The texture that serves a map.
pub fn texture(material: &Material, map: FinishMap) -> Option<&Texture> {
    match map {
        FinishMap::Transmission => material.transmission_texture.as_ref(),
        FinishMap::Specular => material.specular_texture.as_ref(),
        FinishMap::SpecularColor => material.specular_color_texture.as_ref(),
        FinishMap::Clearcoat => material.clearcoat_texture.as_ref(),
        FinishMap::ClearcoatRoughness => material.clearcoat_roughness_texture.as_ref(),
        FinishMap::ClearcoatNormal => material.clearcoat_normal_texture.as_ref(),
        FinishMap::Anisotropy => material.anisotropy_texture.as_ref(),
    }
}

/// The record of a material's extensions, unless they all have their defaults.
pub fn record(material: &Material) -> Option<Finish<Host>> {
    let halvings = |left: f32| {
        (-libm::log2f(left.max(f32::MIN_POSITIVE)) / material.attenuation_distance).min(MAX_RADIANCE)
    };
    let (sin, cos) = libm::sincosf(material.anisotropy_rotation);
    let maps =
        FinishMap::ALL.into_iter().filter(|&map| texture(material, map).is_some()).map(FinishMap::bit).sum();
    let finish = Finish {
        ior: tidy(material.ior),
        absorption: tidy3(material.attenuation_color.map(halvings)),
        volume: Mask(material.volume),
        specular: tidy(material.specular),
        specular_color: tidy3(material.specular_color),
        clearcoat: tidy(material.clearcoat),
        clearcoat_roughness: tidy(material.clearcoat_roughness),
        clearcoat_normal_scale: tidy(material.clearcoat_normal_scale),
        anisotropy: tidy(material.anisotropy),
        anisotropy_turn: [cos, sin].map(tidy),
        maps: Uint(maps),
    };
    encode(finish).ne(encode(Finish::<Host>::plain())).then_some(finish)
}
