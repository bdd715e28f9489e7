//! Broken files give one clear line, never a panic.

use crate::builder::*;
use bitray_scene::{asset_from_bytes, scene_from_bytes};
use image::ImageFormat;
use serde_json::json;

#[track_caller]
fn assert_refused(file: &File, words: &str) {
    let message = scene_from_bytes(&file.glb()).err().map(|error| error.to_string()).unwrap_or_default();
    assert!(message.starts_with("<bytes>: ") && message.contains(words), "{message:?} lacks {words:?}");
    assert!(!message.contains('\n') && asset_from_bytes(&file.glb()).is_err());
}

#[test]
fn each_fault_in_the_json_is_named() {
    let faults = [
        ("/asset/version", json!("1.0"), "glTF 1.0"),
        ("/scenes/0/nodes", json!([7]), "no node 7"),
        ("/scenes/0/nodes", json!([0, 0]), "reached twice"),
        ("/nodes/0", json!({"children": [0]}), "cycle"),
        ("/nodes/0", json!({"rotation": [0, 0, 0, 0]}), "not finite"),
        ("/nodes/0", json!({"mesh": 0, "scale": [1e20, 1, 1]}), "transform"),
        ("/nodes/0", json!({"extras": {"semantic": -1}}), "extras.semantic is -1"),
        ("/nodes/0/mesh", json!(1), "no mesh 1"),
        ("/nodes/0/mesh", json!(1u64 << 32), "nodes[0].mesh"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "no accessor 9"),
        ("/accessors/0/count", json!(u32::MAX), "accessor 0: it ends at byte"),
        ("/accessors/0/type", json!("VEC2"), "POSITION: it has 2 components"),
        ("/accessors/0/componentType", json!(1), "componentType"),
        ("/accessors/1/count", json!(2), "2 elements for 3 vertices"),
        ("/accessors/0", json!({"componentType": F32, "type": "VEC3", "count": u32::MAX}), "pass the limit"),
        ("/bufferViews/0/byteOffset", json!(4000), "buffer view 0"),
        ("/buffers/0", json!({"byteLength": 1, "uri": "a\nb.bin"}), "a b.bin: is a separate file"),
        ("/textures/0", json!({}), "no image"),
        ("/images/0/bufferView", json!(0), "image 0: it is not an image"),
    ];
    for (pointer, value, words) in faults {
        let mut file = File::textured();
        *file.json.pointer_mut(pointer).unwrap() = value;
        assert_refused(&file, words);
    }
}

#[test]
fn bad_numbers_deep_nodes_and_unknown_requirements_are_refused() {
    let mut file = File::triangle();
    file.attribute("POSITION", F32, &[[f32::NAN; 3]; 3]);
    assert_refused(&file, "NaN");
    file.primitive()["indices"] = json!(file.accessor(U8, &[[0u8], [1], [3]]));
    assert_refused(&file, "index 3 is beyond");
    file.json["nodes"] = (1..5000).map(|child| json!({"children": [child]})).chain([json!({})]).collect();
    assert_refused(&file, "4096 deep");
    file.json["extensionsRequired"] = json!(["ACME_voxels"]);
    assert_refused(&file, "ACME_voxels");
}

#[test]
fn image_bombs_and_truncated_images_are_refused() {
    let with_image = |bytes: &[u8]| {
        let mut file = File::textured();
        file.json["images"][0] = json!({"name": "rust", "bufferView": file.view(bytes)});
        file
    };
    let noise: Vec<_> = (0..4096u32).map(|index| index.wrapping_mul(0x9E37_79B9).to_le_bytes()).collect();
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP] {
        let bytes = encode(&noise, format);
        assert_refused(&with_image(&bytes[..bytes.len() * 3 / 4]), "image 0 (rust)");
    }
    let mut bomb = encode(&noise, ImageFormat::Jpeg);
    let size = bomb.windows(2).position(|marker| marker == b"\xFF\xC0").unwrap() + 5;
    bomb[size..size + 4].copy_from_slice(&[0x7F; 4]);
    assert_refused(&with_image(&bomb), "pass the limit");
    bomb[size] = 0xF0;
    assert_refused(&with_image(&bomb), "each side");
}

#[test]
fn every_truncation_is_an_error_and_no_changed_byte_panics() {
    let bytes = File::textured().glb();
    for place in 0..bytes.len() {
        assert!(scene_from_bytes(&bytes[..place]).is_err(), "{place}");
        for byte in [0, b'1', b'9', 0xFF] {
            let mut changed = bytes.clone();
            changed[place] = byte;
            scene_from_bytes(&changed).iter().for_each(|scene| scene.validate().unwrap());
        }
    }
}

#[test]
fn no_replaced_json_value_panics() {
    for (_, changed) in File::textured().with_each_value_replaced() {
        asset_from_bytes(&changed.glb()).iter().for_each(|asset| asset.validate().unwrap());
    }
}
