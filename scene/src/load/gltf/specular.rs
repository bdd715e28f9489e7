//! From specular-glossiness to metallic-roughness.
//!
//! A base colour `c` and a metalness `m` give the diffuse colour `0.96 c (1 - m)` and the specular colour
//! `0.04 (1 - m) + c m`. Eliminating `c` leaves a quadratic in `m`, which is solved for the colours' brightness.

use super::materials::unit;
use crate::load::budget::Budget;
use crate::load::{Loaded, images};
use crate::{Image, Material, Texture, srgb};
use gltf_json::extensions::material::PbrSpecularGlossiness;
use rayon::prelude::*;
use std::array::from_fn;

/// A dielectric's reflectance at normal incidence.
const DIELECTRIC: f32 = 0.04;

/// `material` holds the diffuse texture in its base colour slot, and the specular one in its roughness slot.
pub(super) fn convert(
    mut material: Material,
    glossy: &PbrSpecularGlossiness,
    budget: &Budget,
) -> Loaded<Material> {
    let [red, green, blue] = glossy.specular_factor.0;
    let specular = [red, green, blue, glossy.glossiness_factor.0].map(unit);
    let diffuse = glossy.diffuse_factor.0.map(unit);
    let Some(specular_map) = material.metallic_roughness_texture.take() else {
        let (base_color, [_, roughness, metallic, _]) = solve(diffuse, specular);
        return Ok(Material { base_color, metallic, roughness, ..material });
    };
    // Two maps can be combined texel by texel only if they lie on the mesh in the same way.
    let diffuse_map = material.base_color_texture.take_if(|map| layout(map) == layout(&specular_map));
    let sizes = diffuse_map.iter().chain([&specular_map]).map(|map| (map.image.width, map.image.height));
    let (width, height) = sizes.fold((1, 1), |a, b| (a.0.max(b.0), a.1.max(b.1)));
    let count = images::reserve((width, height), 2 * size_of::<[u8; 4]>(), budget)? as u32;
    let texel = |index: u32| {
        let sample = |map: &Texture, factor: [f32; 4]| {
            let Image { width: columns, height: rows, texels } = &*map.image;
            let (x, y) = (index % width * columns / width, index / width * rows / height);
            let value = srgb::decode(texels[(y * columns + x) as usize]);
            from_fn(|k| value[k] * factor[k])
        };
        let diffuse = diffuse_map.as_ref().map_or(diffuse, |map| sample(map, diffuse));
        let (color, finish) = solve(diffuse, sample(&specular_map, specular));
        (srgb::encode(color), finish.map(srgb::quantize))
    };
    let (colors, finishes) = (0..count).into_par_iter().map(texel).unzip();
    let baked =
        |texels| Some(Texture { image: Image { width, height, texels }.into(), ..specular_map.clone() });
    let (base_color, base_color_texture) = match material.base_color_texture.take() {
        Some(apart) => (diffuse, Some(apart)),
        None => ([1.0; 4], baked(colors)),
    };
    let metallic_roughness_texture = baked(finishes);
    Ok(Material {
        base_color,
        base_color_texture,
        metallic: 1.0,
        roughness: 1.0,
        metallic_roughness_texture,
        ..material
    })
}

fn layout(map: &Texture) -> impl PartialEq + use<> {
    (map.uv_set, map.transform, map.wrap)
}

/// The base colour, and roughness and metalness in a texture's order. `specular` ends with the glossiness.
fn solve(diffuse: [f32; 4], specular: [f32; 4]) -> ([f32; 4], [f32; 4]) {
    let brightness = |[r, g, b, _]: [f32; 4]| (0.299 * r * r + 0.587 * g * g + 0.114 * b * b).sqrt();
    let unreflected = (1.0 - specular[0].max(specular[1]).max(specular[2])) / (1.0 - DIELECTRIC);
    let b = brightness(diffuse) * unreflected + brightness(specular) - 2.0 * DIELECTRIC;
    let c = DIELECTRIC - brightness(specular);
    let metallic =
        if c >= 0.0 { 0.0 } else { unit(((b * b - 4.0 * DIELECTRIC * c).sqrt() - b) / (2.0 * DIELECTRIC)) };
    // Adding the equations for the two colours gives the base colour with no division.
    let base =
        |k: usize| unit(diffuse[k] * unreflected + (specular[k] - DIELECTRIC * (1.0 - metallic)).max(0.0));
    ([base(0), base(1), base(2), diffuse[3]], [1.0, 1.0 - specular[3], metallic, 1.0])
}
