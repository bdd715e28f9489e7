//! Checks on materials and their images.

use super::{COORDINATE, Check, RADIANCE, UNIT, require, within};
use crate::{AlphaMode, Image, Material};
use bitray_core::records::MAX_NORMAL_SCALE;

pub(super) fn check_material(material: &Material) -> Check {
    within("the base colour", &material.base_color, UNIT)?;
    within("metallic", &[material.metallic], UNIT)?;
    within("roughness", &[material.roughness], UNIT)?;
    within("the normal scale", &[material.normal_scale], -MAX_NORMAL_SCALE..=MAX_NORMAL_SCALE)?;
    within("the occlusion strength", &[material.occlusion_strength], UNIT)?;
    within("the emissive colour", &material.emissive, RADIANCE)?;
    within("transmission", &[material.transmission], UNIT)?;
    if let AlphaMode::Mask { cutoff } = material.alpha_mode {
        within("the alpha cutoff", &[cutoff], 0.0..=*COORDINATE.end())?;
    }
    material.textures().try_for_each(|texture| {
        within("a texture transform", texture.transform.as_flattened(), COORDINATE)?;
        check_image_size(texture.image.width, texture.image.height, texture.image.texels.len())
    })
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
