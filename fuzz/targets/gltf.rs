//! glTF and GLB, with Draco, meshopt and embedded images.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bitray_fuzz::check_model("model.gltf", bytes));
