//! Basis Universal textures in KTX2 and `.basis` files.

use super::{Context, Loaded};
use basisu::{DecodeFlags, Error, SourceFormat, TargetFormat, Transcoder};

const KTX2_MAGIC: &[u8] = b"\xABKTX 20";
const BASIS_MAGIC: &[u8] = b"sB";
/// The offset of a `.basis` file's flags, and the one that says that its rows run from the bottom up.
const BASIS_FLAGS: usize = 21;
const Y_FLIPPED: u8 = 2;
/// The offset of the index, which gives the offsets and lengths of the sections, and then of the largest level.
const INDEX: usize = 48;

pub(super) fn is_basis(bytes: &[u8]) -> bool {
    bytes.starts_with(KTX2_MAGIC) || bytes.starts_with(BASIS_MAGIC)
}

fn describe(error: Error) -> &'static str {
    match error {
        Error::Truncated => "it is truncated",
        Error::InvalidData => "it is damaged",
        Error::VideoRequiresState => "it is a video",
        Error::UnsupportedFeature(feature) => feature,
        _ => "it is of a kind that is not read",
    }
}

fn open(bytes: &[u8]) -> Loaded<Transcoder<'_>> {
    let texture = Transcoder::new(bytes).map_err(describe).about("bad Basis Universal header")?;
    match texture.source_format() {
        SourceFormat::Etc1s | SourceFormat::UastcLdr => Ok(texture),
        _ => Err("it holds neither ETC1S nor UASTC, which are all that glTF allows".into()),
    }
}

pub(super) fn size(bytes: &[u8]) -> Loaded<(u32, u32)> {
    if bytes.starts_with(BASIS_MAGIC) {
        return Ok(open(bytes)?.base_dimensions());
    }
    let index =
        bytes.get(INDEX..).and_then(|rest| rest.as_chunks().0.first_chunk()).ok_or("it is too short")?;
    let [format, keys, global, global_length, level, level_length, inflated] = index.map(u64::from_le_bytes);
    let end = |offset_and_length: u64| (offset_and_length & 0xFFFF_FFFF) + (offset_and_length >> 32);
    let ends =
        [end(format), end(keys), global.saturating_add(global_length), level.saturating_add(level_length)];
    // The transcoder's own sums can overflow.
    if ends.into_iter().any(|end| end > bytes.len() as u64) {
        return Err("its data reaches past its end".into());
    }
    let (width, height) = open(bytes)?.base_dimensions();
    // The transcoder allocates whatever length the header claims. Blocks of 4 x 4 texels take 16 bytes.
    if inflated > (u64::from(width) + 3).saturating_mul(u64::from(height) + 3) {
        return Err(format!("its data is too long for one image of {width} x {height}"));
    }
    Ok((width, height))
}

/// The largest level; the renderer makes its own mipmaps.
pub(super) fn decode(bytes: &[u8]) -> Loaded<Vec<[u8; 4]>> {
    let texture = open(bytes)?;
    let rgba = texture.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE);
    let rgba = rgba.map_err(describe).about("bad Basis Universal data")?;
    let rows = rgba.as_chunks().0.chunks(texture.base_dimensions().0 as usize);
    // Habitat's scenes are stored flipped, for OpenGL.
    let is_flipped = bytes.starts_with(BASIS_MAGIC) && bytes[BASIS_FLAGS] & Y_FLIPPED != 0;
    Ok(if is_flipped { rows.rev().collect::<Vec<_>>().concat() } else { rgba.as_chunks().0.to_vec() })
}
