//! Checks on lights and backgrounds.

use super::surface::check_image_size;
use super::{COORDINATE, Check, RADIANCE, direction, within};
use crate::{Background, Light, LightKind};
use bitray_core::MAX_COORDINATE;
use std::f32::consts::{FRAC_PI_2, PI};

pub(super) fn check_light(light: &Light) -> Check {
    within("the intensity", &light.intensity, RADIANCE)?;
    within("the radius", &[light.radius], 0.0..=MAX_COORDINATE)?;
    within("the range", light.range.as_slice(), 1.0 / MAX_COORDINATE..=MAX_COORDINATE)?;
    light.phong.iter().try_for_each(super::phong::check_light)?;
    match light.kind {
        LightKind::Point { position } => within("the position", &position, COORDINATE),
        LightKind::Spot { position, direction: axis, inner_angle, outer_angle } => {
            within("the position", &position, COORDINATE)?;
            direction("the direction", axis)?;
            within("the outer angle", &[outer_angle], 0.0..=PI)?;
            within("the inner angle", &[inner_angle], 0.0..=outer_angle)
        }
        LightKind::Directional { direction: axis } => {
            within("the angular radius", &[light.radius], 0.0..=FRAC_PI_2)?;
            direction("the direction", axis)
        }
    }
}

pub(super) fn check_background(background: &Background) -> Check {
    let check = |colors: &[[f32; 3]]| within("the background", colors.as_flattened(), RADIANCE);
    match background {
        Background::Solid(color) => check(&[*color]),
        Background::Gradient { nadir, horizon, zenith } => check(&[*nadir, *horizon, *zenith]),
        Background::Equirectangular(panorama) => {
            check_image_size(panorama.width, panorama.height, panorama.texels.len())?;
            check(&panorama.texels)
        }
    }
}
