//! Radiance and OpenEXR.
#![no_main]

use bitray_scene::{Background, Panorama, Scene};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match Panorama::from_bytes(bytes) {
    Ok(panorama) => {
        let background = Background::Equirectangular(panorama.into());
        Scene { background, ..Scene::default() }.validate().unwrap();
    }
    Err(error) => bitray_fuzz::check_error(&error),
});
