//! Decoding textures, to the same bytes on every platform. Colour profiles are ignored, as glTF asks.

#[cfg(feature = "ktx2")]
use super::basis;
use super::budget::Budget;
use super::{Context, Loaded, panorama};
use crate::{Image, srgb};
use image::codecs::webp::WebPDecoder;
use image::{ImageFormat, ImageReader, Limits};
use jpeg_decoder::PixelFormat;
use std::borrow::Cow;
use std::convert::identity;
use std::io::Cursor;

const JPEG_MAGIC: &[u8] = b"\xFF\xD8";

/// An image file whose decoded size has been checked and charged to the budget.
pub(super) struct EncodedImage<'a> {
    bytes: Cow<'a, [u8]>,
    size: (u32, u32),
}

impl<'a> EncodedImage<'a> {
    /// Reads the header alone. The format is told from the bytes, since names and MIME types often lie.
    pub(super) fn new(bytes: Cow<'a, [u8]>, budget: &Budget) -> Loaded<Self> {
        if image::guess_format(&bytes).is_ok_and(|format| format == ImageFormat::OpenExr) {
            panorama::check_layers(&bytes, budget)?;
        }
        let size = (codec(&bytes).size)(&bytes)?;
        reserve(size, size_of::<[u8; 4]>(), budget)?;
        Ok(Self { bytes, size })
    }

    pub(super) fn decode(&self) -> Loaded<Image> {
        let (width, height) = self.size;
        Ok(Image { width, height, texels: (codec(&self.bytes).texels)(&self.bytes)? })
    }
}

struct Codec {
    size: fn(&[u8]) -> Loaded<(u32, u32)>,
    texels: fn(&[u8]) -> Loaded<Vec<[u8; 4]>>,
}

fn codec(bytes: &[u8]) -> Codec {
    match bytes {
        _ if bytes.starts_with(JPEG_MAGIC) => Codec { size: jpeg_size, texels: decode_jpeg },
        #[cfg(feature = "ktx2")]
        _ if basis::is_basis(bytes) => Codec { size: basis::size, texels: basis::decode },
        _ => Codec { size: other_size, texels: decode_other },
    }
}

/// Naming the formats keeps them from depending on which features of `image` the user's program turns on.
fn other_size(bytes: &[u8]) -> Loaded<(u32, u32)> {
    use ImageFormat::*;
    match format(bytes) {
        // The decoder does not check that a frame has the size that it claims, and then panics.
        Some(WebP) if WebPDecoder::new(Cursor::new(bytes)).about("bad header")?.has_animation() => {
            Err("it is an animated WebP; save one frame of it".into())
        }
        Some(Hdr | OpenExr | Png | WebP) => size(bytes),
        #[cfg(feature = "robots")]
        Some(Tiff) if holds_jpeg(bytes)? => {
            Err("it is a TIFF with JPEG compression, which decodes differently by platform; save it as PNG or JPEG".into())
        }
        #[cfg(feature = "robots")]
        Some(Bmp | Dds | Farbfeld | Gif | Ico | Pnm | Qoi | Tga | Tiff) => size(bytes),
        _ => Err("it is not an image of a supported format; save it as PNG or JPEG".into()),
    }
}

fn format(bytes: &[u8]) -> Option<ImageFormat> {
    // TGA has no signature, so its kind of palette, its kind of image and its bits a pixel must do.
    let is_tga = matches!(bytes, [_, 1, 1 | 9, ..] | [_, 0 | 1, 2 | 3 | 10 | 11, ..])
        && matches!(bytes.get(16), Some(8 | 15 | 16 | 24 | 32));
    image::guess_format(bytes).ok().or(is_tga.then_some(ImageFormat::Tga))
}

#[cfg(feature = "robots")]
fn holds_jpeg(tiff: &[u8]) -> Loaded<bool> {
    use tiff::tags::{CompressionMethod, Tag};
    let mut decoder = tiff::decoder::Decoder::new(Cursor::new(tiff)).about("bad header")?;
    let method = decoder.find_tag_unsigned(Tag::Compression).about("bad header")?;
    Ok(matches!(
        method.and_then(CompressionMethod::from_u16),
        Some(CompressionMethod::JPEG | CompressionMethod::ModernJPEG)
    ))
}

/// Avoids `into_rgba8`, which is not generic, and so is compiled at the low optimisation level of `image`.
fn decode_other(bytes: &[u8]) -> Loaded<Vec<[u8; 4]>> {
    let image = decode(bytes)?;
    let channels = image.color().channel_count();
    if let Some(linear) = image.as_flat_samples_f32() {
        let texel = |it: &[f32]| srgb::encode([it[0], it[1], it[2], it.get(3).copied().unwrap_or(1.0)]);
        return Ok(linear.samples.chunks_exact(channels.into()).map(texel).collect());
    }
    Ok(match image.as_flat_samples_u16() {
        Some(wide) => to_rgba(wide.samples, channels, |sample| ((u32::from(sample) + 128) / 257) as u8),
        None if channels == 4 => bytemuck::try_cast_vec(image.into_bytes())
            .unwrap_or_else(|(_, samples)| to_rgba(&samples, channels, identity)),
        None => to_rgba(image.as_bytes(), channels, identity),
    })
}

/// Texels from samples of grey or RGB, with or without alpha.
fn to_rgba<T: Copy>(samples: &[T], channels: u8, byte: impl Fn(T) -> u8) -> Vec<[u8; 4]> {
    match channels {
        1 => samples.iter().map(|&grey| byte(grey)).map(|grey| [grey, grey, grey, 255]).collect(),
        2 => {
            samples.as_chunks().0.iter().map(|&[grey, alpha]| [grey, grey, grey, alpha].map(&byte)).collect()
        }
        3 => samples.as_chunks().0.iter().map(|&[r, g, b]| [byte(r), byte(g), byte(b), 255]).collect(),
        _ => samples.as_chunks().0.iter().map(|texel| texel.map(&byte)).collect(),
    }
}

pub(super) fn reserve((width, height): (u32, u32), texel_bytes: usize, budget: &Budget) -> Loaded<usize> {
    if width.max(height) > Image::MAX_SIDE || width.min(height) == 0 {
        return Err(format!("it is {width} x {height}, but each side must be from 1 to {}", Image::MAX_SIDE));
    }
    budget.spend(u64::from(width) * u64::from(height), texel_bytes)
}

fn reader(bytes: &[u8]) -> Loaded<ImageReader<Cursor<&[u8]>>> {
    Ok(ImageReader::with_format(Cursor::new(bytes), format(bytes).ok_or("bad header")?))
}

pub(super) fn size(bytes: &[u8]) -> Loaded<(u32, u32)> {
    reader(bytes)?.into_dimensions().about("bad header")
}

/// Decodes an image whose size has passed [`reserve`].
pub(super) fn decode(bytes: &[u8]) -> Loaded<image::DynamicImage> {
    let (width, height) = size(bytes)?;
    let mut limits = Limits::default();
    let widest_pixels = u64::from(width) * u64::from(height) * size_of::<[f32; 4]>() as u64;
    limits.max_alloc = limits.max_alloc.map(|scratch| scratch + widest_pixels);
    let mut reader = reader(bytes)?;
    reader.limits(limits);
    reader.decode().about("bad data")
}

fn jpeg_size(bytes: &[u8]) -> Loaded<(u32, u32)> {
    let mut decoder = jpeg_decoder::Decoder::new(bytes);
    decoder.read_info().about("bad header")?;
    let info = decoder.info().ok_or("bad header")?;
    Ok((info.width.into(), info.height.into()))
}

fn decode_jpeg(bytes: &[u8]) -> Loaded<Vec<[u8; 4]>> {
    let (width, height) = jpeg_size(bytes)?;
    // Each block of 8 x 8 takes a bit at least. The decoder would make up the missing ones, however many.
    if u64::from(width * height) > 8 * 8 * 8 * bytes.len() as u64 {
        return Err(format!("it is too short for a JPEG of {width} x {height}"));
    }
    let mut decoder = jpeg_decoder::Decoder::new(bytes);
    let samples = decoder.decode().about("bad data")?;
    let uninked = |ink: u8, black: u8| (u32::from(!ink) * u32::from(!black) / 255) as u8;
    Ok(match decoder.info().ok_or("bad header")?.pixel_format {
        PixelFormat::L8 => to_rgba(&samples, 1, identity),
        PixelFormat::RGB24 => to_rgba(&samples, 3, identity),
        PixelFormat::CMYK32 => {
            let rgba = |&[c, m, y, k]: &[u8; 4]| [uninked(c, k), uninked(m, k), uninked(y, k), 255];
            samples.as_chunks().0.iter().map(rgba).collect()
        }
        PixelFormat::L16 => return Err("it is a 16-bit JPEG; save it as PNG".into()),
    })
}
