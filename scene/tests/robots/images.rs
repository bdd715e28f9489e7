//! Damaged textures.

use crate::obj;
use bitray_scene::{Image, SceneError, load_scene};
use image::{ImageFormat, RgbImage};
use std::io::Cursor;
use std::sync::Arc;

fn encode(format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = RgbImage::from_fn(17, 9, |x, y| [15 * x as u8, 30 * y as u8, (x * y) as u8].into());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn loader() -> impl Fn(&[u8]) -> Result<Arc<Image>, SceneError> {
    let folder = obj::with_library(obj::LIBRARY);
    let model = folder.write("a.obj", obj::QUAD);
    move |bytes| {
        folder.write("four.png", bytes);
        Ok(load_scene(&model)?.instances[0].materials[0].base_color_texture.clone().unwrap().image)
    }
}

#[test]
fn a_truncated_image_never_gives_other_texels() {
    let load = loader();
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP] {
        let bytes = encode(format);
        let whole = load(&bytes).unwrap();
        for length in 0..bytes.len() {
            match load(&bytes[..length]) {
                Ok(image) => assert!(image == whole, "{format:?}, {length} of {} bytes", bytes.len()),
                Err(error) => assert!(error.to_string().contains("texture four.png"), "{error}"),
            }
        }
    }
}

#[test]
fn sizes_are_checked_before_anything_is_decoded() {
    const FRAME_HEADER: &[u8] = b"\xFF\xC0\0\x11\x08";
    let mut bytes = encode(ImageFormat::Jpeg);
    let size =
        bytes.windows(FRAME_HEADER.len()).position(|it| it == FRAME_HEADER).unwrap() + FRAME_HEADER.len();
    for (sides, length, reason) in [
        ([1, 32_769], 1000, "from 1 to 32768"),
        ([16_000; 2], 1000, "too short for a JPEG of 16000 x 16000"),
        ([32_768; 2], 3 << 20, "pass the limit"),
    ] {
        bytes[size..size + 4].copy_from_slice(sides.map(u16::to_be_bytes).as_flattened());
        bytes.resize(length, 0);
        let error = loader()(&bytes).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn an_animated_webp_is_refused() {
    const ANIMATED: u8 = 2;
    let chunk = |name: &[u8], data: &[u8]| [name, &(data.len() as u32).to_le_bytes(), data].concat();
    let canvas = chunk(b"VP8X", &[ANIMATED, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    // A frame of one texel, with plain alpha and colours of no size.
    let frame = [
        vec![0; 16],
        chunk(b"ALPH", &[0; 2]),
        chunk(b"VP8 ", b"\x10\x02\0\x9D\x01\x2A\0\0\0\0".repeat(4).as_slice()),
    ];
    let file = [b"WEBP".into(), canvas, chunk(b"ANIM", &[0; 6]), chunk(b"ANMF", &frame.concat())].concat();
    let error = loader()(&chunk(b"RIFF", &file)).unwrap_err().to_string();
    assert!(error.contains("animated WebP"), "{error}");
}
