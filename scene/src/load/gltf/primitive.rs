//! One primitive's triangles, and access to the vertices that they use.

use super::accessor::Accessor;
use super::document::{Document, valid};
use crate::load::{Context, Loaded};
use gltf_json::mesh::{Mode, Semantic};
use gltf_json::validation::Checked;
use gltf_json::{self as json, Index};
use std::collections::BTreeMap;
use std::convert::identity;

/// The data that a compressed primitive has in place of its accessors'.
#[derive(Default)]
pub(super) struct Unpacked {
    pub indices: Option<Vec<u32>>,
    pub attributes: BTreeMap<Semantic, Accessor<'static>>,
}

pub(super) struct Primitive<'a> {
    pub json: &'a json::mesh::Primitive,
    /// Indices into the vertices that [`Self::attribute`] returns.
    pub triangles: Vec<[u32; 3]>,
    pub document: &'a Document<'a>,
    unpacked: Unpacked,
    /// The length of the file's attribute arrays.
    stored: usize,
    /// Which of their elements become vertices.
    kept: Vec<u32>,
}

impl<'a> Primitive<'a> {
    /// `None` for a primitive that has no surface.
    pub(super) fn open(document: &'a Document, json: &'a json::mesh::Primitive) -> Loaded<Option<Self>> {
        let mode = valid("mode", json.mode)?;
        let left_out = match mode {
            Mode::Points => "points",
            Mode::Lines | Mode::LineLoop | Mode::LineStrip => "lines",
            _ if !json.attributes.contains_key(&Checked::Valid(Semantic::Positions)) => {
                "primitives without positions"
            }
            _ => return Self::surface(document, json, mode).map(Some),
        };
        document.ignore(left_out);
        Ok(None)
    }

    fn surface(document: &'a Document, json: &'a json::mesh::Primitive, mode: Mode) -> Loaded<Self> {
        #[cfg(feature = "draco")]
        let unpacked = super::draco::decode(document, json)?;
        #[cfg(not(feature = "draco"))]
        let unpacked = Unpacked::default();
        // Draco gives back a list, whatever it was made from.
        let mode = if unpacked.indices.is_some() { Mode::Triangles } else { mode };
        let mut primitive =
            Self { json, triangles: Vec::new(), document, unpacked, stored: 0, kept: Vec::new() };
        primitive.stored = primitive.accessor(Semantic::Positions)?.map_or(0, |positions| positions.count);
        primitive.triangles = assemble(mode, &primitive.renumbered_indices()?);
        Ok(primitive)
    }

    /// Also chooses the vertices to keep.
    fn renumbered_indices(&mut self) -> Loaded<Vec<u32>> {
        let (document, stored) = (self.document, self.stored);
        let mut indices = match (self.unpacked.indices.take(), self.json.indices) {
            (Some(indices), _) => indices,
            (None, Some(indices)) => Accessor::open(document, indices)?.indices(document)?,
            (None, None) => (0..document.spend(stored as u64, size_of::<u32>())? as u32).collect(),
        };
        document.spend(indices.len() as u64, size_of::<[u32; 4]>())?;
        if let Some(stray) = indices.iter().find(|&&index| index as usize >= stored) {
            return Err(format!("index {stray} is beyond its {stored} vertices"));
        }
        if stored <= indices.len() {
            self.kept = (0..stored as u32).collect();
            return Ok(indices);
        }
        // Hundreds of primitives may index one array of vertices, so each copies only its own.
        self.kept = indices.clone();
        self.kept.sort_unstable();
        self.kept.dedup();
        indices.iter_mut().for_each(|index| *index = self.kept.partition_point(|kept| kept < index) as u32);
        Ok(indices)
    }

    pub(super) fn accessor(&self, semantic: Semantic) -> Loaded<Option<Accessor<'_>>> {
        if let Some(unpacked) = self.unpacked.attributes.get(&semantic) {
            return Ok(Some(unpacked.borrowed()));
        }
        let index = self.json.attributes.get(&Checked::Valid(semantic));
        index.map(|&index| Accessor::open(self.document, index)).transpose()
    }

    /// An attribute's value at each vertex. It is empty if the primitive lacks the attribute.
    pub(super) fn attribute<const N: usize>(&self, semantic: Semantic) -> Loaded<Vec<[f32; N]>> {
        let name = semantic.to_string();
        // glTF has no colours in whole numbers, but exporters forget to say that theirs are normalised.
        let widen = if matches!(semantic, Semantic::Colors(_)) { Accessor::normalized } else { identity };
        self.accessor(semantic).and_then(|accessor| self.per_vertex(accessor.map(widen))).about(name)
    }

    /// A morph target's displacement of each vertex. It is empty if there is none.
    pub(super) fn displacement(&self, index: Option<Index<json::Accessor>>) -> Loaded<Vec<[f32; 3]>> {
        self.per_vertex(index.map(|index| Accessor::open(self.document, index)).transpose()?)
    }

    fn per_vertex<const N: usize>(&self, accessor: Option<Accessor>) -> Loaded<Vec<[f32; N]>> {
        let Some(accessor) = accessor else { return Ok(Vec::new()) };
        if accessor.count < self.stored {
            return Err(format!("it has {} elements for {} vertices", accessor.count, self.stored));
        }
        accessor.gather(self.document, self.kept.iter().map(|&index| index as usize))
    }
}

fn assemble(mode: Mode, indices: &[u32]) -> Vec<[u32; 3]> {
    let runs = indices.windows(3);
    match mode {
        Mode::TriangleStrip => {
            runs.enumerate().map(|(i, run)| [run[0], run[1 + i % 2], run[2 - i % 2]]).collect()
        }
        Mode::TriangleFan => runs.map(|run| [run[1], run[2], indices[0]]).collect(),
        _ => indices.as_chunks().0.to_vec(),
    }
}
