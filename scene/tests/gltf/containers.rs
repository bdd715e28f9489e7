//! Files as people save them, and what a file may refer to.

use crate::builder::*;
use bitray_scene::{Loader, Scene, SceneError, Source, load_scene, scene_from_bytes};
use image::ImageFormat;
use serde_json::json;
use std::fs;
use std::path::Path;

/// The buffer of [`File::triangle`].
const TRIANGLE_URI: &str =
    "data:application/octet-stream;base64,AACAPwAAAEAAAEBAAACAQAAAoEAAAMBAAADgQAAAAEEAACBB";

fn load_with_image(folder: &Path, uri: &str) -> Result<Scene, SceneError> {
    let mut file = File::textured();
    file.json["buffers"][0]["uri"] = json!("geometry%20%E2%9D%A4.bin");
    file.json["images"][0] = json!({"uri": uri});
    fs::write(folder.join("geometry ❤.bin"), &file.binary).unwrap();
    let text = format!("\u{FEFF}{:#}", file.json).replace('\n', "\r\n");
    fs::write(folder.join("MODEL.GLTF"), text).unwrap();
    Ok(Loader::default().strict(true).scene(Source::Path(&folder.join("MODEL.GLTF")))?.value)
}

#[test]
fn separate_files_with_awkward_names_equal_the_glb() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("maps")).unwrap();
    fs::write(folder.path().join("maps/100% é.PNG"), encode(&FOUR_COLORS, ImageFormat::Png)).unwrap();
    for uri in
        ["maps/100% é.PNG", "maps/100%25%20%C3%A9.PNG", ".\\maps\\100% é.PNG", "maps/../maps%5C100% é.PNG"]
    {
        assert_eq!(load_with_image(folder.path(), uri).unwrap(), File::textured().scene(), "{uri}");
    }
}

#[test]
fn data_uris_whole_floats_and_trailing_bytes_are_read() {
    let mut file = File::triangle();
    let expected = file.scene();
    assert_eq!(scene_from_bytes(&[file.glb(), vec![0; 3]].concat()).unwrap(), expected);
    file.json["buffers"][0]["uri"] = json!(TRIANGLE_URI);
    file.json["accessors"][0]["count"] = json!(3.0);
    assert_eq!(scene_from_bytes(file.json.to_string().as_bytes()).unwrap(), expected);
}

#[test]
fn only_regular_files_at_relative_paths_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |uri: &str| load_with_image(folder.path(), uri).unwrap_err().to_string();
    let missing = refusal("bricks.png");
    assert!(missing.contains("MODEL.GLTF") && missing.contains("bricks.png: cannot be read"), "{missing}");
    let absolute = folder.path().join("bricks.png").display().to_string();
    for uri in ["scheme:bricks.png", &absolute, &format!("\\{absolute}"), &format!("%2F{absolute}"), ""] {
        assert!(refusal(uri).contains("not a relative path"), "{uri}");
    }
    assert!(refusal(".").contains("not a regular file"));
    #[cfg(unix)]
    {
        assert!(
            std::process::Command::new("mkfifo").arg(folder.path().join("pipe")).status().unwrap().success()
        );
        assert!(refusal("pipe").contains("not a regular file"));
        assert!(load_scene(folder.path().join("pipe")).is_err());
    }
}

#[test]
fn chunks_of_other_kinds_are_passed_over() {
    let with_last_chunk = |mut bytes: Vec<u8>, cut: usize| {
        bytes.truncate(bytes.len() - cut);
        bytes.extend(b"\x04\0\0\0NOTEdata");
        let length = bytes.len() as u32;
        bytes[8..12].copy_from_slice(&length.to_le_bytes());
        scene_from_bytes(&bytes).unwrap()
    };
    let mut file = File::triangle();
    assert_eq!(with_last_chunk(file.glb(), 0), file.scene());
    file.json["buffers"][0]["uri"] = json!(TRIANGLE_URI);
    assert_eq!(with_last_chunk(file.glb(), 8 + file.binary.len()), File::triangle().scene());
}

#[test]
fn null_fields_and_missing_lists_mean_nothing() {
    let mut file = File::textured();
    let expected = file.scene();
    file.json["materials"][0]["extensions"] = json!({"KHR_materials_volume": {"attenuationDistance": null}});
    file.json["materials"][0]["alphaMode"] = json!(null);
    file.json["accessors"][0]["normalized"] = json!(null);
    file.json["extensionsUsed"] = json!(null);
    file.json["animations"] = json!(null);
    file.json["extensions"] = json!({"KHR_lights_punctual": {}});
    file.json["skins"] = json!([{}]);
    push(&mut file.json["meshes"], json!({"name": "empty"}));
    assert_eq!(file.scene(), expected);
    file.json["nodes"][0]["mesh"] = json!(1);
    assert_eq!((file.scene().instances.len(), file.scene().triangle_count()), (1, 0));
}

#[test]
fn a_later_minor_version_loads_unless_it_is_needed() {
    let with_asset = |asset| {
        let mut file = File::triangle();
        file.json["asset"] = asset;
        scene_from_bytes(&file.glb()).map_err(|error| error.to_string())
    };
    for asset in [json!({"version": "2"}), json!({"version": "2.1", "minVersion": "2.0"})] {
        assert_eq!(with_asset(asset).unwrap(), File::triangle().scene());
    }
    assert!(
        with_asset(json!({"version": "2.1", "minVersion": "2.1"})).unwrap_err().contains("needs glTF 2.1")
    );
    let mut old = File::triangle().glb();
    old[4] = 1;
    assert!(scene_from_bytes(&old).unwrap_err().to_string().contains("version 1; convert"));
}
