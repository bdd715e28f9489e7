//! Checks on the terms of Phong shading.

use super::surface::check_image_size;
use super::{COORDINATE, Check, RADIANCE, UNIT, direction, require, within};
use crate::{Fog, Haze, PhongLight, PhongMaterial, PhongScene};
use bitray_core::MAX_COORDINATE;
use bitray_core::records::MAX_EXPONENT;
use std::ops::RangeInclusive;

const EXPONENT: RangeInclusive<f32> = 0.0..=MAX_EXPONENT;
const LENGTH: RangeInclusive<f32> = 1.0 / MAX_COORDINATE..=MAX_COORDINATE;

pub(super) fn check_material(phong: &PhongMaterial) -> Check {
    within("Phong's specular", &[phong.specular], EXPONENT)?;
    within("the shininess", &[phong.shininess], EXPONENT)?;
    within("the reflectance", &[phong.reflectance], UNIT)?;
    within("the back's alpha", &[phong.back_alpha], UNIT)
}

pub(super) fn check_light(phong: &PhongLight) -> Check {
    within("the ambient term", &phong.ambient, RADIANCE)?;
    within("the specular term", &phong.specular, RADIANCE)?;
    within("the attenuation", &phong.attenuation, RADIANCE)?;
    within("the exponent", &[phong.exponent], EXPONENT)?;
    within("the shadow's extent", phong.shadow_extent.as_slice(), LENGTH)?;
    within("the shadow's origin", &phong.shadow_origin, COORDINATE)
}

pub(super) fn check_scene(phong: &PhongScene) -> Check {
    within("Phong's ambient light", &phong.ambient, RADIANCE)?;
    within("the headlight", [phong.headlight_diffuse, phong.headlight_specular].as_flattened(), RADIANCE)?;
    within("the sky's distance", phong.sky_distance.as_slice(), LENGTH)?;
    phong
        .skybox
        .iter()
        .flatten()
        .try_for_each(|face| check_image_size(face.width, face.height, face.texels.len()))?;
    if let Some(Haze { color, width, origin, normal }) = phong.haze {
        require(phong.sky_distance.is_some(), || "a haze needs the sky's distance".into())?;
        within("the haze's colour", &color, UNIT)?;
        within("the haze's width", &[width], UNIT)?;
        within("the haze's origin", &origin, -MAX_COORDINATE / 2.0..=MAX_COORDINATE / 2.0)?;
        direction("the haze's normal", normal)?;
    }
    phong.fog.map_or(Ok(()), |Fog { color, start, end }| {
        within("the fog's colour", &color, UNIT)?;
        within("the fog's start", &[start], 0.0..=MAX_COORDINATE)?;
        within("the distance from the fog's start to its end", &[end - start], LENGTH)
    })
}
