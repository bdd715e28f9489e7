//! URDF, and the meshes and textures that it names.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bitray_fuzz::check_model("model.urdf", bytes));
