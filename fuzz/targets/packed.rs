//! Packed scenes. Whatever passes the validator must render with no read out of bounds, NaN or infinity, at each of
//! which the flushing backend panics.
#![no_main]

use bitray_core::packed::{self, Packed};
use bitray_core::{Camera, Fidelity, Output};
use bitray_engine::{Device, PackedScene, Renderer, Settings};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    if bytes.len() >= packed::header(0, 0, 0).len() {
        packed::seal(&mut bytes);
    }
    if let Ok(packed) = Packed::open(&bytes) {
        render(packed);
        // This reads the notes too.
        PackedScene::from_bytes(bytes).ok();
    }
});

fn render(packed: Packed) {
    let device = Device::new_inexact(bitray_oracle::flushing_backend());
    let outputs = [Output::Rgb, Output::Depth, Output::Instance, Output::Semantic, Output::Normals].into();
    let settings = Settings { width: 4, height: 4, outputs, ..Settings::default() };
    let mut renderer = Renderer::new(&device.load_packed(packed).unwrap(), settings).unwrap();
    renderer.set_camera(0, Camera::look_at([-2.0, 0.1, 1.8], [0.3, 0.0, 0.3], 70.0, 1.0)).unwrap();
    for fidelity in [Fidelity::Medium, Fidelity::VeryHigh, Fidelity::Phong] {
        renderer.set_fidelity(fidelity).unwrap();
        renderer.render().unwrap();
    }
}
