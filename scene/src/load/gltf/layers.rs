//! The extensions that say how light passes into a material, and what coats it.

use super::extensions::{self, ANISOTROPY, CLEARCOAT};
use super::materials::{Draft, unit};
use crate::Material;
use crate::load::Loaded;
use gltf_json::extensions::material::{Ior, Material as Extensions, Specular, Transmission, Volume};
use gltf_json::material::NormalTexture;
use gltf_json::texture::Info;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Clearcoat {
    clearcoat_factor: f32,
    clearcoat_texture: Option<Info>,
    clearcoat_roughness_factor: f32,
    clearcoat_roughness_texture: Option<Info>,
    clearcoat_normal_texture: Option<NormalTexture>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Anisotropy {
    anisotropy_strength: f32,
    anisotropy_rotation: f32,
    anisotropy_texture: Option<Info>,
}

pub(super) fn read(draft: &mut Draft, json: &Extensions) -> Loaded<()> {
    let others = Some(&json.others);
    json.ior.iter().for_each(|it| ior(&mut draft.material, it));
    json.volume.iter().for_each(|it| volume(&mut draft.material, it));
    json.transmission.iter().try_for_each(|it| transmission(draft, it))?;
    json.specular.iter().try_for_each(|it| specular(draft, it))?;
    extensions::find(others, &[CLEARCOAT])?.iter().try_for_each(|it| clearcoat(draft, it))?;
    extensions::find(others, &[ANISOTROPY])?.iter().try_for_each(|it| anisotropy(draft, it))
}

fn ior(material: &mut Material, json: &Ior) {
    // glTF's 0 stands for infinity.
    let ior = if json.ior.0 == 0.0 { f32::INFINITY } else { json.ior.0 };
    material.ior = ior.clamp(1.0, Material::MAX_IOR);
}

/// The thickness and its texture are a rasteriser's approximation; rays measure the true distance.
fn volume(material: &mut Material, json: &Volume) {
    material.volume = json.thickness_factor.0 > 0.0;
    material.attenuation_color = json.attenuation_color.0.map(unit);
    // Exporters write zero for "no absorption".
    if json.attenuation_distance.0 != 0.0 {
        material.attenuation_distance = json.attenuation_distance.0;
    }
}

fn transmission(draft: &mut Draft, json: &Transmission) -> Loaded<()> {
    draft.material.transmission = unit(json.transmission_factor.0);
    draft.attach(&json.transmission_texture, |it| &mut it.transmission_texture)
}

fn specular(draft: &mut Draft, json: &Specular) -> Loaded<()> {
    draft.material.specular = unit(json.specular_factor.0);
    draft.material.specular_color =
        json.specular_color_factor.0.map(|value| value.clamp(0.0, Material::MAX_SPECULAR_COLOR));
    draft.attach(&json.specular_texture, |it| &mut it.specular_texture)?;
    draft.attach(&json.specular_color_texture, |it| &mut it.specular_color_texture)
}

fn clearcoat(draft: &mut Draft, json: &Clearcoat) -> Loaded<()> {
    draft.material.clearcoat = unit(json.clearcoat_factor);
    draft.material.clearcoat_roughness = unit(json.clearcoat_roughness_factor);
    draft.material.clearcoat_normal_scale = json.clearcoat_normal_texture.as_ref().map_or(1.0, |it| it.scale);
    draft.attach(&json.clearcoat_texture, |it| &mut it.clearcoat_texture)?;
    draft.attach(&json.clearcoat_roughness_texture, |it| &mut it.clearcoat_roughness_texture)?;
    draft.attach(&json.clearcoat_normal_texture, |it| &mut it.clearcoat_normal_texture)
}

fn anisotropy(draft: &mut Draft, json: &Anisotropy) -> Loaded<()> {
    draft.material.anisotropy = unit(json.anisotropy_strength);
    draft.material.anisotropy_rotation = json.anisotropy_rotation;
    draft.attach(&json.anisotropy_texture, |it| &mut it.anisotropy_texture)
}
