//! A glTF mesh's primitives, joined into one mesh in FLU.

use super::document::Document;
use super::frame;
use super::primitive::Primitive;
use super::rig::RigReader;
use crate::Mesh;
use crate::load::{Context, Loaded};
use gltf_json::{self as json, mesh::Semantic};

pub(super) const MAX_UV_SETS: u32 = 8;
/// The most that a vertex can grow by when it joins primitives that have more attributes.
const FILLER_BYTES: usize = 64;

/// Merges a mesh's primitives. Each takes its index as its material slot, and adds its morphs and skin to `rig`.
pub(super) fn read_mesh(document: &Document, json: &json::Mesh, rig: &mut RigReader) -> Loaded<Mesh> {
    let mut mesh = Mesh::default();
    for (slot, primitive) in json.primitives.iter().enumerate() {
        let piece = read_primitive(document, primitive, rig, mesh.positions.len());
        mesh.append(&piece.about(format_args!("primitive {slot}"))?, slot as u32);
    }
    Ok(mesh)
}

fn read_primitive(
    document: &Document,
    json: &json::mesh::Primitive,
    rig: &mut RigReader,
    first_vertex: usize,
) -> Loaded<Mesh> {
    let Some(primitive) = Primitive::open(document, json)? else { return Ok(Mesh::default()) };
    let piece = vertices(&primitive)?;
    document.spend(piece.positions.len() as u64, FILLER_BYTES)?;
    if u32::try_from(first_vertex + piece.positions.len()).is_err() {
        return Err("the mesh has more than 2^32 vertices; split it".into());
    }
    rig.add(&primitive, &piece, first_vertex)?;
    Ok(Mesh { triangles: primitive.triangles, ..piece })
}

fn vertices(primitive: &Primitive) -> Loaded<Mesh> {
    let vectors =
        |semantic| Loaded::Ok(primitive.attribute(semantic)?.into_iter().map(frame::vector).collect());
    let normals: Vec<_> = vectors(Semantic::Normals)?;
    // glTF says that tangents mean nothing without normals.
    let tangents = if normals.is_empty() { Vec::new() } else { primitive.attribute(Semantic::Tangents)? };
    let tangents = tangents.into_iter().map(|[x, y, z, handedness]| {
        let [x, y, z] = frame::vector([x, y, z]);
        [x, y, z, handedness]
    });
    Ok(Mesh {
        positions: vectors(Semantic::Positions)?,
        normals,
        tangents: tangents.collect(),
        uv_sets: uv_sets(primitive)?,
        colors: colors(primitive)?,
        ..Mesh::default()
    })
}

fn uv_sets(primitive: &Primitive) -> Loaded<Vec<Vec<[f32; 2]>>> {
    let sets = (0..MAX_UV_SETS).map(|set| primitive.attribute(Semantic::TexCoords(set)));
    let mut sets = sets.collect::<Loaded<Vec<_>>>()?;
    while sets.pop_if(|set| set.is_empty()).is_some() {}
    Ok(sets)
}

fn colors(primitive: &Primitive) -> Loaded<Vec<[f32; 4]>> {
    let semantic = Semantic::Colors(0);
    let colors = match primitive.accessor(semantic.clone())?.map(|accessor| accessor.components()) {
        Some(3) => primitive.attribute(semantic)?.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).collect(),
        _ => primitive.attribute(semantic)?,
    };
    // Baked and quantised colours dip just below zero.
    Ok(colors.into_iter().map(|color| color.map(|value| value.clamp(0.0, f32::INFINITY))).collect())
}
