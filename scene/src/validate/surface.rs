//! Checks on materials and their images.

use super::{COORDINATE, Check, RADIANCE, UNIT, require, within};
use crate::{AlphaMode, Image, Material};
use bitray_core::records::MAX_NORMAL_SCALE;
use std::ops::RangeInclusive;

const NORMAL_SCALE: RangeInclusive<f32> = -MAX_NORMAL_SCALE..=MAX_NORMAL_SCALE;
/// The angles whose sine and cosine the kernels find accurately.
const ANGLE: RangeInclusive<f32> = -8192.0..=8192.0;

pub(super) fn check_material(material: &Material) -> Check {
    within("the base colour", &material.base_color, UNIT)?;
    within("metallic", &[material.metallic], UNIT)?;
    within("roughness", &[material.roughness], UNIT)?;
    within("the normal scale", &[material.normal_scale], NORMAL_SCALE)?;
    within("the occlusion strength", &[material.occlusion_strength], UNIT)?;
    within("the emissive colour", &material.emissive, RADIANCE)?;
    within("transmission", &[material.transmission], UNIT)?;
    if let AlphaMode::Mask { cutoff } = material.alpha_mode {
        within("the alpha cutoff", &[cutoff], 0.0..=*COORDINATE.end())?;
    }
    check_extensions(material)?;
    material.phong.iter().try_for_each(super::phong::check_material)?;
    material.textures().try_for_each(|texture| {
        within("a texture transform", texture.transform.as_flattened(), COORDINATE)?;
        check_image_size(texture.image.width, texture.image.height, texture.image.texels.len())
    })
}

fn check_extensions(material: &Material) -> Check {
    within("the index of refraction", &[material.ior], 1.0..=Material::MAX_IOR)?;
    within("specular", &[material.specular], UNIT)?;
    within("the specular colour", &material.specular_color, 0.0..=Material::MAX_SPECULAR_COLOR)?;
    within("clearcoat", &[material.clearcoat], UNIT)?;
    within("the clearcoat's roughness", &[material.clearcoat_roughness], UNIT)?;
    within("the clearcoat's normal scale", &[material.clearcoat_normal_scale], NORMAL_SCALE)?;
    within("anisotropy", &[material.anisotropy], UNIT)?;
    within("the anisotropy's rotation", &[material.anisotropy_rotation], ANGLE)?;
    within("the attenuation colour", &material.attenuation_color, UNIT)?;
    let distance = material.attenuation_distance;
    require(distance > 0.0, || format!("the attenuation distance is {distance:?}, but must be above 0"))
}

pub(super) fn check_image_size(width: u32, height: u32, texels: usize) -> Check {
    let sides = 1..=Image::MAX_SIDE;
    require(sides.contains(&width) && sides.contains(&height), || {
        format!("an image is {width} x {height}, but each side must be from 1 to {}", Image::MAX_SIDE)
    })?;
    require(texels == width as usize * height as usize, || {
        format!("an image of {width} x {height} has {texels} texels")
    })
}
