//! Basis Universal textures in KTX2 files.

use super::Loaded;
use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};

pub(super) const MAGIC: &[u8] = b"\xABKTX 20";
/// Where the header gives the inflated length of the largest level.
const INFLATED_LENGTH: std::ops::Range<usize> = 96..104;

fn open(bytes: &[u8]) -> Loaded<Transcoder<'_>> {
    let texture = Transcoder::new(bytes).map_err(|error| format!("bad KTX2 header: {error:?}"))?;
    match texture.source_format() {
        SourceFormat::Etc1s | SourceFormat::UastcLdr => Ok(texture),
        other => Err(format!("it holds {other:?}, but glTF allows only ETC1S and UASTC")),
    }
}

pub(super) fn size(bytes: &[u8]) -> Loaded<(u32, u32)> {
    let (width, height) = open(bytes)?.base_dimensions();
    // The transcoder allocates whatever length the header claims. Blocks of 4 x 4 texels take 16 bytes.
    let most = (u64::from(width) + 3).saturating_mul(u64::from(height) + 3);
    match bytes.get(INFLATED_LENGTH).and_then(|field| field.try_into().ok()).map(u64::from_le_bytes) {
        Some(claimed) if claimed <= most => Ok((width, height)),
        _ => Err(format!("its data is too long for one image of {width} x {height}")),
    }
}

/// The largest level; the renderer makes its own mipmaps.
pub(super) fn decode(bytes: &[u8]) -> Loaded<Vec<[u8; 4]>> {
    let rgba = open(bytes)?.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE);
    Ok(rgba.map_err(|error| format!("bad KTX2 data: {error:?}"))?.as_chunks().0.to_vec())
}
