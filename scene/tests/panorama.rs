//! Radiance and OpenEXR files.

use bitray_scene::{Panorama, Scene};
use image::{ImageFormat, Rgb32FImage};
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
fn stray_values_are_clamped_but_nan_and_bombs_are_errors() {
    let load = |texel| Panorama::from_bytes(&encode([[0.0; 3], texel], ImageFormat::OpenExr));
    assert_eq!(load([-0.1, f32::INFINITY, 1.0]).unwrap().texels[1], [0.0, Scene::MAX_RADIANCE, 1.0]);
    assert!(load([f32::NAN; 3]).unwrap_err().to_string().contains("row 1"));
    let bomb = Panorama::from_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 30000 +X 30000\n");
    assert!(bomb.unwrap_err().to_string().contains("pass the limit"));
}

#[test]
fn a_compression_that_varies_by_platform_is_refused() {
    const FIELD: &[u8] = b"compression\0compression\0\x01\0\0\0";
    const DWAA: u8 = 8;
    let mut bytes = encode([[1.0; 3]; 2], ImageFormat::OpenExr);
    let place = bytes.windows(FIELD.len()).position(|window| window == FIELD).unwrap() + FIELD.len();
    bytes[place] = DWAA;
    assert!(Panorama::from_bytes(&bytes).unwrap_err().to_string().contains("save it with PIZ"));
}
