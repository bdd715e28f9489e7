//! PLY, as text and binary.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bitray_fuzz::check_model("model.ply", bytes));
