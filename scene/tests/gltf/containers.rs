//! Files as people save them, and what a file may refer to.

use crate::builder::*;
use bitray_scene::{Scene, SceneError, load_scene, scene_from_bytes};
use image::ImageFormat;
use serde_json::json;
use std::fs;
use std::path::Path;

fn load_with_image(folder: &Path, uri: &str) -> Result<Scene, SceneError> {
    let mut file = File::textured();
    file.json["buffers"][0]["uri"] = json!("geometry%20%E2%9D%A4.bin");
    file.json["images"][0] = json!({"uri": uri});
    fs::write(folder.join("geometry ❤.bin"), &file.binary).unwrap();
    let text = format!("\u{FEFF}{:#}", file.json).replace('\n', "\r\n");
    fs::write(folder.join("MODEL.GLTF"), text).unwrap();
    load_scene(folder.join("MODEL.GLTF"))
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
    let base64 = "AACAPwAAAEAAAEBAAACAQAAAoEAAAMBAAADgQAAAAEEAACBB";
    file.json["buffers"][0]["uri"] = json!(format!("data:application/octet-stream;base64,{base64}"));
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
