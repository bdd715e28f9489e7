//! Basis Universal textures in KTX2 files.

use super::Loaded;
use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};

pub(super) const MAGIC: &[u8] = b"\xABKTX 20";
/// The offset of the index, which gives the offsets and lengths of the sections, and then of the largest level.
const INDEX: usize = 48;

fn open(bytes: &[u8]) -> Loaded<Transcoder<'_>> {
    let texture = Transcoder::new(bytes).map_err(|error| format!("bad KTX2 header: {error:?}"))?;
    match texture.source_format() {
        SourceFormat::Etc1s | SourceFormat::UastcLdr => Ok(texture),
        other => Err(format!("it holds {other:?}, but glTF allows only ETC1S and UASTC")),
    }
}

pub(super) fn size(bytes: &[u8]) -> Loaded<(u32, u32)> {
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
    let rgba = open(bytes)?.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE);
    Ok(rgba.map_err(|error| format!("bad KTX2 data: {error:?}"))?.as_chunks().0.to_vec())
}
