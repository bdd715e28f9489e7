//! PNG, JPEG, WebP and KTX2, as the texture of a triangle.
#![no_main]

use bitray_fuzz::{check_error, write};
use std::path::PathBuf;
use std::sync::LazyLock;

static MODEL: LazyLock<PathBuf> = LazyLock::new(|| {
    write("a.mtl", b"newmtl a\nmap_Kd texture");
    write("model.obj", b"mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    write("texture", bytes);
    match bitray_scene::load_scene(&*MODEL) {
        Ok(scene) => scene.validate().unwrap(),
        Err(error) => check_error(&error),
    }
});
