//! Buffer views compressed with meshoptimizer.

use super::document::{Document, slice};
use super::extensions::{self, MESHOPT};
use crate::load::{Context, Loaded};
use gltf_json::{self as json, Index};
use meshoptimizer_rs::{Limits, Workspace, codec};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compression {
    buffer: Index<json::Buffer>,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
    byte_stride: usize,
    count: u64,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

/// A view's bytes, if it is compressed.
pub(super) fn decode(document: &Document, view: &json::buffer::View) -> Loaded<Option<Vec<u8>>> {
    let others = view.extensions.as_ref().map(|extensions| &extensions.others);
    let Some(compression) = extensions::find::<Compression>(others, &MESHOPT)? else { return Ok(None) };
    let source =
        slice(document.buffer(compression.buffer)?, compression.byte_offset, compression.byte_length)?;
    let (count, stride) =
        (document.spend(compression.count, compression.byte_stride)?, compression.byte_stride);
    let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
    let decoded = match compression.mode {
        Mode::Attributes => codec::decode_vertex_buffer(count, stride, source, workspace),
        Mode::Triangles => codec::decode_index_buffer(count, stride, source, workspace),
        Mode::Indices => codec::decode_index_sequence(count, stride, source, workspace),
    };
    let mut bytes = decoded.about("bad meshopt data")?;
    let unfilter = match compression.filter {
        Filter::None => return Ok(Some(bytes)),
        Filter::Octahedral => codec::decode_filter_oct,
        Filter::Quaternion => codec::decode_filter_quat,
        Filter::Exponential => codec::decode_filter_exp,
        Filter::Color => codec::decode_filter_color,
    };
    unfilter(&mut bytes, count, stride, workspace).about("bad meshopt filter")?;
    Ok(Some(bytes))
}
