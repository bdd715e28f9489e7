//! Packs the Phong terms of materials and scenes.

use super::image::{self, Reading};
use super::material::texture_record;
use super::store::{Block, Store};
use crate::Error;
use bitray_core::color::encode_srgb;
use bitray_core::lanes::{Host, Mask};
use bitray_core::layout::{self, PhongEnvironment, Quad, encode, material_flags};
use bitray_core::records::{flushed, flushed3};
use bitray_core::xyz;
use bitray_scene::{Haze, Image, Material, PhongMaterial, PhongScene, Texture, Wrap};
use rayon::prelude::*;
use std::sync::Arc;

pub fn material(
    Material { base_color: [red, green, blue, _], .. }: &Material,
    phong: &PhongMaterial,
) -> layout::PhongMaterial<Host> {
    let [specular, shininess, reflectance, back_fade] =
        [phong.specular, phong.shininess, phong.reflectance, 1.0 - phong.back_alpha].map(flushed);
    let color = flushed3([*red, *green, *blue]).map(encode_srgb);
    layout::PhongMaterial { specular, shininess, reflectance, back_fade, color }
}

/// What a material's terms add to its flags.
pub fn flags(phong: &PhongMaterial) -> u32 {
    (u32::from(phong.texture.is_some()) * material_flags::PHONG_TEXTURE)
        | (u32::from(!phong.casts_shadows) * material_flags::SHADOWLESS)
}

/// Appends a scene's records, and returns the blocks of its skybox.
pub fn pack_scene(
    store: &Arc<Store>,
    phong: &PhongScene,
    quads: &mut Vec<Quad>,
) -> Result<Vec<Arc<Block>>, Error> {
    let faces = phong.skybox.as_ref().map_or(&[][..], |faces| faces);
    let obtain = |face: &Arc<Image>| {
        let key = image::key(face, Reading::Linear);
        store.obtain(key, || image::insert(store, key, face, Reading::Linear))
    };
    let blocks: Vec<_> = faces.par_iter().map(obtain).collect::<Result<_, _>>()?;
    quads.extend(encode(environment(phong)));
    for (face, block) in faces.iter().zip(&blocks) {
        quads.extend(encode(texture_record(
            &Texture { wrap: [Wrap::Clamp; 2], ..face.clone().into() },
            block,
        )));
    }
    Ok(blocks)
}

pub fn environment(phong: &PhongScene) -> PhongEnvironment<Host> {
    let clear = Haze { color: [0.0; 3], width: 0.0, origin: [0.0; 3], normal: [0.0, 0.0, 1.0] };
    let (haze, fog) = (phong.haze.unwrap_or(clear), phong.fog);
    let normal = xyz::normalize(haze.normal);
    PhongEnvironment {
        ambient: flushed3(phong.ambient),
        has_skybox: Mask(phong.skybox.is_some()),
        headlight_diffuse: flushed3(phong.headlight_diffuse),
        sky_distance: flushed(phong.sky_distance.unwrap_or(PhongEnvironment::<Host>::NO_SKY)),
        headlight_specular: flushed3(phong.headlight_specular),
        haze_width: flushed(haze.width),
        haze_color: flushed3(haze.color),
        ground_height: flushed(xyz::dot(haze.origin, normal)),
        ground_normal: flushed3(normal),
        fog_start: flushed(fog.map_or(0.0, |fog| fog.start)),
        fog_color: flushed3(fog.map_or([0.0; 3], |fog| fog.color)),
        fog_rate: flushed(fog.map_or(0.0, |fog| 1.0 / (fog.end - fog.start))),
    }
}
