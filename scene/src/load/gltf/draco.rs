//! Primitives compressed with Draco.

use super::accessor::{Accessor, Format};
use super::document::Document;
use super::extensions::{self, DRACO};
use super::primitive::Unpacked;
use crate::load::{Context, Loaded};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder, PointAttribute, PointIndex};
use gltf_json::accessor::ComponentType;
use gltf_json::mesh::Semantic;
use gltf_json::validation::Checked;
use gltf_json::{self as json, Index};
use serde::Deserialize;
use std::collections::BTreeMap;

/// About what the decoder's tables take for each face.
const FACE_BYTES: u64 = 64;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compression {
    buffer_view: Index<json::buffer::View>,
    /// The id of each attribute in the stream.
    attributes: BTreeMap<Checked<Semantic>, u32>,
}

/// A primitive's indices and attributes, if it is compressed.
pub(super) fn decode(document: &Document, primitive: &json::mesh::Primitive) -> Loaded<Unpacked> {
    let others = primitive.extensions.as_ref().map(|extensions| &extensions.others);
    let Some(compression) = extensions::find::<Compression>(others, &[DRACO])? else {
        return Ok(Unpacked::default());
    };
    let room = document.files.budget.left();
    let limits = DecodeLimits::default().with_max_decoded_bytes(room);
    let limits = limits.with_max_faces(room / FACE_BYTES).with_max_points(room / FACE_BYTES);
    let mut stream = DecoderBuffer::new(document.view(compression.buffer_view)?).with_limits(limits);
    let mut mesh = draco_core::Mesh::new();
    MeshDecoder::new().decode(&mut stream, &mut mesh).about("bad Draco data")?;
    document.spend(mesh.faces().len() as u64, size_of::<[u32; 3]>())?;
    let mut attributes = BTreeMap::new();
    for (semantic, id) in compression.attributes {
        let (Some(&accessor), Checked::Valid(semantic)) = (primitive.attributes.get(&semantic), semantic)
        else {
            continue;
        };
        let values =
            mesh.attribute_by_unique_id(id).ok_or_else(|| format!("the Draco data has no attribute {id}"))?;
        let normalized = document.get("accessor", accessor)?.normalized;
        attributes.insert(semantic, per_point(document, values, mesh.num_points(), normalized)?);
    }
    Ok(Unpacked {
        indices: Some(mesh.faces().as_flattened().iter().map(|point| point.0).collect()),
        attributes,
    })
}

fn per_point(
    document: &Document,
    values: &PointAttribute,
    points: usize,
    normalized: bool,
) -> Loaded<Accessor<'static>> {
    let component = match values.data_type() {
        DataType::Int8 => ComponentType::I8,
        DataType::Uint8 => ComponentType::U8,
        DataType::Int16 => ComponentType::I16,
        DataType::Uint16 => ComponentType::U16,
        DataType::Uint32 => ComponentType::U32,
        DataType::Float32 => ComponentType::F32,
        other => return Err(format!("glTF has no Draco attributes of type {other:?}")),
    };
    let format = Format { component, components: values.num_components().max(1).into(), normalized };
    let mut bytes = Vec::with_capacity(document.spend(points as u64, format.size())? * format.size());
    for point in 0..points as u32 {
        let place = values.mapped_index(PointIndex(point)).0 as usize;
        let value = values.buffer().data().chunks_exact(format.size()).nth(place);
        bytes.extend_from_slice(value.ok_or("a Draco attribute lacks a value")?);
    }
    Ok(Accessor::packed(bytes, format))
}
