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
        "emissiveFactor": [1, 0.5, 0], "alphaMode": "MASK",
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
        ..Material::default()
    };
    assert_eq!(material(File::textured(), json), expected);
    assert_eq!(material(File::textured(), json!({})), File::triangle().scene().instances[0].materials[0]);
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
    let json = json!({"pbrMetallicRoughness": pbr, "normalTexture": slot, "occlusionTexture": slot, "emissiveTexture": slot});
    let material = material(file, json);
    assert_eq!(material.textures().count(), 5);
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
