//! Materials, samplers and images.

use crate::builder::*;
use bitray_scene::{AlphaMode, Material, Wrap};
use image::ImageFormat;
use serde_json::{Value, json};
use std::sync::Arc;

fn material(mut file: File, json: Value) -> Material {
    file.json["materials"][0] = json;
    file.scene().instances[0].materials[0].clone()
}

fn base_texels(file: &File) -> Vec<[u8; 4]> {
    file.scene().instances[0].materials[0].base_color_texture.as_ref().unwrap().image.texels.clone()
}

#[test]
fn factors_and_extensions_are_read() {
    let json = json!({
        "pbrMetallicRoughness": {"baseColorFactor": [0.1, 0.2, 1.001, 0.4], "metallicFactor": 0.5, "roughnessFactor": 0.6},
        "emissiveFactor": [1, 0.5, -0.001], "alphaMode": "MASK",
        "extensions": {
            "KHR_materials_unlit": {},
            "KHR_materials_emissive_strength": {"emissiveStrength": 4},
            "KHR_materials_transmission": {"transmissionFactor": 0.7},
        },
    });
    let expected = Material {
        base_color: [0.1, 0.2, 1.0, 0.4],
        emissive: [4.0, 2.0, 0.0],
        transmission: 0.7,
        alpha_mode: AlphaMode::Mask { cutoff: 0.5 },
        unlit: true,
        metallic: 0.5,
        roughness: 0.6,
        double_sided: false,
        ..Material::default()
    };
    assert_eq!(material(File::textured(), json), expected);
    assert!(material(File::textured(), json!({"doubleSided": true})).double_sided);
    assert_eq!(material(File::textured(), json!({})), File::triangle().scene().instances[0].materials[0]);
}

fn extended(extensions: Value) -> Material {
    material(
        File::textured(),
        json!({"pbrMetallicRoughness": {"metallicFactor": 0}, "doubleSided": true, "extensions": extensions}),
    )
}

#[test]
fn the_layers_have_their_factors_and_defaults() {
    let found = extended(json!({
        "KHR_materials_ior": {"ior": 1.33},
        "KHR_materials_specular": {"specularFactor": 0.1, "specularColorFactor": [0.2, 7, 1e9]},
        "KHR_materials_clearcoat": {"clearcoatFactor": 0.3, "clearcoatRoughnessFactor": 0.4},
        "KHR_materials_anisotropy": {"anisotropyStrength": 0.5, "anisotropyRotation": -2},
        "KHR_materials_volume": {"thicknessFactor": 0.01, "attenuationColor": [0.6, 0.7, 0.8], "attenuationDistance": 9},
    }));
    let expected = Material {
        ior: 1.33,
        specular: 0.1,
        specular_color: [0.2, 7.0, 1024.0],
        clearcoat: 0.3,
        clearcoat_roughness: 0.4,
        anisotropy: 0.5,
        anisotropy_rotation: -2.0,
        volume: true,
        attenuation_color: [0.6, 0.7, 0.8],
        attenuation_distance: 9.0,
        ..Material::default()
    };
    assert_eq!(found, expected);
    for name in ["anisotropy", "clearcoat", "ior", "specular", "transmission", "volume"] {
        assert_eq!(extended(json!({format!("KHR_materials_{name}"): {}})), Material::default(), "{name}");
    }
}

#[test]
fn special_values_of_the_layers_keep_their_meaning() {
    for (written, read) in [(0.0, 1000.0), (0.5, 1.0), (-3.0, 1.0), (1e6, 1000.0)] {
        assert_eq!(extended(json!({"KHR_materials_ior": {"ior": written}})).ior, read);
    }
    for endless in [json!(0), json!(f64::MAX)] {
        let found = extended(json!({"KHR_materials_volume": {"attenuationDistance": endless}}));
        assert_eq!(found.attenuation_distance, f32::INFINITY);
    }
    let glass = json!({
        "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0},
        "doubleSided": true,
        "extensions": {
            "KHR_materials_transmission": {"transmissionFactor": 1},
            "KHR_materials_volume": {"thicknessFactor": 2},
        },
    });
    assert_eq!(material(File::textured(), glass), Material::glass(1.5));
}

#[test]
fn each_texture_of_a_layer_goes_to_its_own_slot() {
    let set = |uv_set: u32| json!({"index": 0, "texCoord": uv_set, "scale": 0.25});
    let found = extended(json!({
        "KHR_materials_transmission": {"transmissionTexture": set(1)},
        "KHR_materials_specular": {"specularTexture": set(2), "specularColorTexture": set(3)},
        "KHR_materials_clearcoat": {"clearcoatTexture": set(4), "clearcoatRoughnessTexture": set(5), "clearcoatNormalTexture": set(6)},
        "KHR_materials_anisotropy": {"anisotropyTexture": set(7)},
    }));
    let slots = [
        found.transmission_texture,
        found.specular_texture,
        found.specular_color_texture,
        found.clearcoat_texture,
        found.clearcoat_roughness_texture,
        found.clearcoat_normal_texture,
        found.anisotropy_texture,
    ];
    assert_eq!(slots.map(|slot| slot.unwrap().uv_set), [1, 2, 3, 4, 5, 6, 7]);
    assert_eq!((found.normal_scale, found.clearcoat_normal_scale), (1.0, 0.25));
}

#[test]
fn every_slot_has_its_sampler_and_transform_and_shares_the_image() {
    let mut file = File::textured();
    file.json["samplers"] = json!([{"wrapS": 33071, "wrapT": 33648, "magFilter": 9728}]);
    file.json["textures"][0]["sampler"] = json!(0);
    let transform =
        json!({"offset": [5, 6], "rotation": std::f32::consts::FRAC_PI_2, "scale": [2, 3], "texCoord": 1});
    let slot = json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    let pbr = json!({"baseColorTexture": slot, "metallicRoughnessTexture": slot});
    let extensions = json!({
        "KHR_materials_transmission": {"transmissionTexture": slot},
        "KHR_materials_specular": {"specularTexture": slot, "specularColorTexture": slot},
        "KHR_materials_clearcoat": {"clearcoatTexture": slot, "clearcoatRoughnessTexture": slot, "clearcoatNormalTexture": slot},
        "KHR_materials_anisotropy": {"anisotropyTexture": slot},
    });
    let json = json!({
        "pbrMetallicRoughness": pbr, "normalTexture": slot, "occlusionTexture": slot, "emissiveTexture": slot,
        "extensions": extensions,
    });
    let material = material(file, json);
    assert_eq!(material.textures().count(), 12);
    for texture in material.textures() {
        assert_eq!((texture.wrap, texture.nearest, texture.uv_set), ([Wrap::Clamp, Wrap::Mirror], true, 1));
        assert_close(texture.transform.as_flattened(), &[0.0, 3.0, 5.0, -2.0, 0.0, 6.0], 1e-6);
        assert!(Arc::ptr_eq(&texture.image, &material.textures().next().unwrap().image));
    }
}

#[test]
fn png_webp_and_jpeg_decode_and_unused_images_are_left_alone() {
    let mut file = File::textured();
    push(&mut file.json["images"], json!({"uri": "unused.png"}));
    assert_eq!(base_texels(&file), FOUR_COLORS);

    file.json["images"][0] = json!({"bufferView": file.view(&encode(&FOUR_COLORS, ImageFormat::WebP))});
    file.json["textures"][0] = json!({"extensions": {"EXT_texture_webp": {"source": 0}}});
    assert_eq!(base_texels(&file), FOUR_COLORS);

    let jpeg = file.view(&encode(&[[200, 100, 50, 255]; 256], ImageFormat::Jpeg));
    file.json["images"][0] = json!({"bufferView": jpeg, "mimeType": "image/png"});
    assert_close(&base_texels(&file)[255].map(f32::from), &[200.0, 100.0, 50.0, 255.0], 2.0);
}

#[test]
fn specular_glossiness_gives_back_the_metal_or_dielectric_that_it_describes() {
    let convert = |glossy| {
        material(File::textured(), json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": glossy}}))
    };
    let cases = [
        ([0.0, 0.0, 0.0, 1.0], [1.0, 0.8, 0.3], [1.0, 0.8, 0.3, 1.0, 1.0]),
        ([0.5, 0.2, 0.1, 0.5], [0.04; 3], [0.5, 0.2, 0.1, 0.5, 0.0]),
    ];
    for (diffuse, specular, expected) in cases {
        let found =
            convert(json!({"diffuseFactor": diffuse, "specularFactor": specular, "glossinessFactor": 0.75}));
        assert_close(&[&found.base_color[..], &[found.metallic]].concat(), &expected, 1e-3);
        assert_eq!(found.roughness, 0.25);
    }
    let mapped = convert(json!({"diffuseFactor": [0, 0, 0, 1], "specularGlossinessTexture": {"index": 0}}));
    assert_eq!(mapped.base_color_texture.unwrap().image.texels[3], [9, 99, 199, 255]);
    assert_eq!(mapped.metallic_roughness_texture.unwrap().image.texels[3], [255, 127, 255, 255]);
}

#[test]
fn ignored_extensions_are_named_once() {
    let mut file = File::triangle();
    file.json["extensionsUsed"] = json!(["KHR_materials_sheen", "KHR_materials_unlit", "ACME_sparkle"]);
    file.json["extensionsRequired"] = json!(["KHR_materials_sheen", "KHR_materials_unlit"]);
    assert_eq!(file.scene().ignored, ["ACME_sparkle", "KHR_materials_sheen"]);
}
