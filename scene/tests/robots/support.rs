//! Files in a temporary folder, and measures of what they load as.

use crate::builder::{FOUR_COLORS, encode, world_triangles};
use bitray_core::xyz;
use bitray_engine::{Device, Renderer, Settings};
use bitray_scene::{Loader, Report, Scene, Source, load_scene};
use std::fs;
use std::path::PathBuf;

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Overwriting a file makes some file systems wait for the disk.
        fs::remove_file(&path).ok();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn scene(&self, name: &str, contents: impl AsRef<[u8]>) -> Scene {
        load_scene(self.write(name, contents)).unwrap()
    }

    pub fn report(&self, name: &str, contents: impl AsRef<[u8]>) -> Report<Scene> {
        Loader::default().scene(Source::Path(&self.write(name, contents))).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, name: &str, contents: impl AsRef<[u8]>, reason: &str) {
        self.assert_refused_by(Loader::default(), name, contents.as_ref(), reason);
    }

    #[track_caller]
    pub fn assert_strictly_refused(&self, name: &str, contents: impl AsRef<[u8]>, reason: &str) {
        self.assert_refused_by(Loader::default().strict(true), name, contents.as_ref(), reason);
    }

    #[track_caller]
    fn assert_refused_by(&self, loader: Loader, name: &str, contents: &[u8], reason: &str) {
        let error = loader.scene(Source::Path(&self.write(name, contents))).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(reason) && !error.contains('\n'), "{error}");
    }
}

pub fn four_colors() -> Vec<u8> {
    encode(&FOUR_COLORS, image::ImageFormat::Png)
}

/// The same text as editors on other systems save it.
pub fn resaved(text: &str) -> [Vec<u8>; 5] {
    let windows = text.replace('\n', "\r\n");
    [
        format!("\u{feff}{windows}").into(),
        format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.replace('\n', "\r").into(),
        format!("\n{}", text.replace('\n', " \t\n\n  ")).into(),
        text.trim_end().into(),
    ]
}

/// The area of each triangle as seen from above, negative if it faces down.
pub fn areas(scene: &Scene) -> Vec<f32> {
    let area = |[a, b, c]: [[f32; 3]; 3]| xyz::cross(xyz::sub(b, a), xyz::sub(c, a))[2] / 2.0;
    world_triangles(scene).into_iter().map(area).collect()
}

pub fn renderer(scene: &Scene, settings: Settings) -> (Device, Renderer) {
    let device = Device::new(bitray_oracle::backend()).unwrap();
    let renderer = Renderer::new(&device.load(scene).unwrap(), settings).unwrap();
    (device, renderer)
}
