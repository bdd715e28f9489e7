//! A folder of small files to refer to, and what every load must satisfy.

use bitray_scene::{SceneError, load_asset, load_scene};
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;
use tempfile::TempDir;

/// The files that seeds refer to.
const NEIGHBOURS: [(&str, &[u8]); 6] = [
    ("a.dae", include_bytes!("../seeds/collada/faces.dae")),
    ("a.gltf", include_bytes!("../seeds/gltf/triangle.gltf")),
    ("a.ply", include_bytes!("../seeds/ply/text.ply")),
    ("a.png", include_bytes!("../seeds/image/rgba.png")),
    ("a.stl", include_bytes!("../seeds/stl/text.stl")),
    ("b.png", include_bytes!("../seeds/image/palette.png")),
];

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in NEIGHBOURS {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
});

/// Puts a file in this process's folder.
pub fn write(name: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.path().join(name);
    // Overwriting a file makes some file systems wait for the disk.
    fs::remove_file(&path).ok();
    fs::write(&path, bytes).unwrap();
    path
}

/// A model loads as a valid scene and a valid asset, or is refused in one line.
pub fn check_model(name: &str, bytes: &[u8]) {
    let path = write(name, bytes);
    match load_scene(&path) {
        Ok(scene) => scene.validate().unwrap(),
        Err(error) => check_error(&error),
    }
    match load_asset(&path) {
        Ok(asset) => asset.validate().unwrap(),
        Err(error) => check_error(&error),
    }
}

/// A refusal is one short line.
pub fn check_error(error: &SceneError) {
    let message = error.to_string();
    assert!(message.chars().count() < 2000 && !message.contains(char::is_control), "{message}");
}
