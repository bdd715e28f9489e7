//! Radiance and OpenEXR files.

use bitray_scene::{Panorama, Scene};
use image::{ImageFormat, Rgb32FImage, Rgba32FImage};
use std::io::Cursor;

fn encode(texels: [[f32; 3]; 2], format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    Rgb32FImage::from_raw(1, 2, texels.concat()).unwrap().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn both_formats_keep_their_values_and_refuse_truncation() {
    let texels = [[4096.0, 1024.0, 0.0], [0.5, 0.25, 0.125]];
    for format in [ImageFormat::Hdr, ImageFormat::OpenExr] {
        let bytes = encode(texels, format);
        assert_eq!(
            Panorama::from_bytes(&bytes).unwrap(),
            Panorama { width: 1, height: 2, texels: texels.into() }
        );
        assert!((0..bytes.len()).all(|length| Panorama::from_bytes(&bytes[..length]).is_err()));
    }
}

#[test]
fn alpha_is_dropped() {
    let mut bytes = Cursor::new(Vec::new());
    let image = Rgba32FImage::from_raw(2, 1, vec![1.0, 2.0, 3.0, 0.5, 4.0, 5.0, 6.0, f32::NAN]).unwrap();
    image.write_to(&mut bytes, ImageFormat::OpenExr).unwrap();
    assert_eq!(Panorama::from_bytes(bytes.get_ref()).unwrap().texels, [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
}

#[test]
fn stray_values_are_clamped_but_nan_and_bombs_are_errors() {
    let load = |texel| Panorama::from_bytes(&encode([[0.0; 3], texel], ImageFormat::OpenExr));
    assert_eq!(load([-0.1, f32::INFINITY, 1.0]).unwrap().texels[1], [0.0, Scene::MAX_RADIANCE, 1.0]);
    assert!(load([f32::NAN; 3]).unwrap_err().to_string().contains("row 1"));
    let bomb = Panorama::from_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 30000 +X 30000\n");
    assert!(bomb.unwrap_err().to_string().contains("pass the limit"));
}

#[test]
fn a_radiance_file_may_call_itself_rgbe() {
    let panorama = Panorama::from_bytes(b"#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x40\x20\x81");
    assert_eq!(panorama.unwrap().texels, [[1.0, 0.5, 0.25]]);
}

/// Why an EXR is refused once the attribute of this name and type starts with `value`.
fn refusal(attribute: &[u8], value: &[u8]) -> String {
    let mut bytes = encode([[1.0; 3]; 2], ImageFormat::OpenExr);
    let start = bytes.windows(attribute.len()).position(|window| window == attribute).unwrap();
    bytes[start + attribute.len() + size_of::<u32>()..][..value.len()].copy_from_slice(value);
    Panorama::from_bytes(&bytes).unwrap_err().to_string()
}

#[test]
fn a_compression_that_varies_by_platform_is_refused() {
    const DWAA: u8 = 8;
    assert!(refusal(b"compression\0compression\0", &[DWAA]).contains("save it with PIZ"));
}

#[test]
fn a_bomb_cannot_hide_behind_a_small_display_window() {
    for (last, reason) in [([1 << 28, 1], "from 1 to 32768"), ([32_000; 2], "pass the limit")] {
        let error =
            refusal(b"dataWindow\0box2i\0", [0, 0, last[0], last[1]].map(i32::to_le_bytes).as_flattened());
        assert!(error.contains("its data window") && error.contains(reason), "{error}");
    }
}
