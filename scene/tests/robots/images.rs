//! Textures of each layout, and damaged ones.

use crate::obj;
use bitray_scene::{Image, SceneError, load_scene};
use image::{DynamicImage, ImageBuffer, ImageFormat, RgbImage, Rgba};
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
fn every_png_layout_gives_the_texels_that_image_converts_it_to() {
    let load = loader();
    let pixel = |x, y| Rgba([x * 256 + y, y * 255 + x, x * y, 65_535 - x * 256 - y].map(|it| it as u16));
    let whole = DynamicImage::from(ImageBuffer::from_fn(256, 256, pixel));
    let layouts: [DynamicImage; 8] = [
        whole.to_luma8().into(),
        whole.to_luma_alpha8().into(),
        whole.to_rgb8().into(),
        whole.to_rgba8().into(),
        whole.to_luma16().into(),
        whole.to_luma_alpha16().into(),
        whole.to_rgb16().into(),
        whole,
    ];
    for image in layouts {
        let mut bytes = Cursor::new(Vec::new());
        image.write_to(&mut bytes, ImageFormat::Png).unwrap();
        let loaded = load(bytes.get_ref()).unwrap();
        assert!(loaded.texels.as_flattened() == image.to_rgba8().as_raw(), "{:?}", image.color());
    }
}

#[test]
fn lossless_formats_give_the_same_texels_whatever_the_file_is_called() {
    use ImageFormat::*;
    let load = loader();
    let expected = load(&encode(Png)).unwrap();
    let image = image::load_from_memory(&encode(Png)).unwrap();
    for format in [Bmp, Farbfeld, Gif, Ico, Pnm, Qoi, Tga, Tiff] {
        let mut bytes = Cursor::new(Vec::new());
        let layout: DynamicImage =
            if format == Farbfeld { image.to_rgba16().into() } else { image.to_rgba8().into() };
        layout.write_to(&mut bytes, format).unwrap();
        assert!(load(bytes.get_ref()).unwrap() == expected, "{format:?}");
        for length in 0..bytes.get_ref().len().min(200) {
            assert!(load(&bytes.get_ref()[..length]).ok().is_none_or(|it| it == expected), "{format:?}");
        }
    }
}

#[test]
fn float_images_hold_linear_light() {
    let image = DynamicImage::from(image::Rgb32FImage::from_pixel(1, 1, [0.0, 0.5, 2.0].into()));
    for format in [ImageFormat::Hdr, ImageFormat::OpenExr] {
        let mut bytes = Cursor::new(Vec::new());
        image.write_to(&mut bytes, format).unwrap();
        assert_eq!(loader()(bytes.get_ref()).unwrap().texels, [[0, 188, 255, 255]]);
    }
}

#[test]
fn a_tiff_with_jpeg_compression_is_refused() {
    const UNCOMPRESSED: &[u8] = b"\x03\x01\x03\0\x01\0\0\0\x01";
    let mut bytes = encode(ImageFormat::Tiff);
    let entry = bytes.windows(UNCOMPRESSED.len()).position(|it| it == UNCOMPRESSED).unwrap();
    bytes[entry + 8] = 7;
    assert!(loader()(&bytes).unwrap_err().to_string().contains("JPEG compression"));
}

#[cfg(feature = "ktx2")]
#[test]
fn a_basis_texture_is_upright_whichever_way_it_is_stored() {
    use crate::builder::File;
    use serde_json::json;
    let (first, second) = ([10, 20, 30, 255], [40, 50, 60, 255]);
    let block = |color| (0x17 | u128::from(u32::from_le_bytes(color)) << 5).to_le_bytes();
    for (flags, top, bottom) in [(0, first, second), (2, second, first)] {
        // A header, and one slice of UASTC that is 4 x 8 texels: two blocks, each of one colour.
        let mut basis = vec![0; 100];
        let header = [
            (0, b's'),
            (1, b'B'),
            (2, 0x13),
            (4, 77),
            (8, 55),
            (14, 1),
            (17, 1),
            (20, 1),
            (21, flags),
            (65, 77),
        ];
        for (offset, byte) in
            header.into_iter().chain([(82, 4), (84, 8), (86, 1), (88, 2), (90, 100), (94, 32)])
        {
            basis[offset] = byte;
        }
        basis.extend([block(first), block(second)].concat());
        let mut file = File::textured();
        file.json["images"][0] = json!({"bufferView": file.view(&basis), "mimeType": "image/x-basis"});
        file.json["textures"][0] = json!({"extensions": {"GOOGLE_texture_basis": {"source": 0}}});
        file.json["extensionsRequired"] = json!(["GOOGLE_texture_basis"]);
        let texture = file.scene().instances[0].materials[0].base_color_texture.clone().unwrap();
        assert_eq!(texture.image.texels, [[top; 16], [bottom; 16]].concat());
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
    for (sides, reason) in [
        ([1, 32_769], "from 1 to 32768"),
        ([16_000; 2], "too short for a JPEG of 16000 x 16000"),
        ([32_768; 2], "pass the limit"),
    ] {
        bytes[size..size + 4].copy_from_slice(sides.map(u16::to_be_bytes).as_flattened());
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

#[cfg(feature = "ktx2")]
#[test]
fn the_index_of_a_ktx2_file_is_checked() {
    const UASTC: u32 = 166;
    const SRGB: u32 = 2;
    const RGBA: u32 = 3;
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let header = words(&[0, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0]);
    let format = words(&[
        44,
        0,
        2 | 40 << 16,
        UASTC | SRGB << 16,
        0x303,
        16,
        0,
        127 << 16 | RGBA << 24,
        0,
        0,
        u32::MAX,
    ]);
    // One block, in the mode for a solid colour.
    let block = (0x17 | u128::from(u32::from_le_bytes([10, 20, 30, 40])) << 5).to_le_bytes();
    let load = |index: [u64; 5]| {
        let index = index.map(u64::to_le_bytes);
        loader()(&[b"\xABKTX 20\xBB\r\n\x1A\n", &header[..], index.as_flattened(), &format, &block].concat())
    };
    assert_eq!(load([0, 0, 148, 16, 16]).unwrap().texels, [[10, 20, 30, 40]; 16]);
    for (index, reason) in [
        ([0, 0, u64::MAX, 16, 16], "past its end"),
        ([1, u64::MAX, 148, 16, 16], "past its end"),
        ([0, 0, 148, 16, 1 << 40], "too long"),
    ] {
        assert!(load(index).unwrap_err().to_string().contains(reason), "{index:?}");
    }
}
