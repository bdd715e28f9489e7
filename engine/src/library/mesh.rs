//! Packs a mesh.

use super::store::{Block, Draft, Hasher, Key, Store};
use super::words::{put, tidy, tidy3};
use crate::Error;
use bitray_core::lanes::{Host, Uint};
use bitray_core::layout::{self, Face, NONE, Vertex};
use bitray_scene::Mesh;
use std::sync::Arc;

pub fn key(mesh: &Mesh) -> Key {
    let mut hasher = Hasher::new("mesh");
    hasher.add(&mesh.positions).add(&mesh.triangles).add(&mesh.normals).add(&mesh.tangents);
    hasher.add(&mesh.colors).add(&mesh.material_slots);
    mesh.uv_sets.iter().fold(&mut hasher, |hasher, set| hasher.add(set)).finish()
}

pub fn material_slot(mesh: &Mesh, triangle: usize) -> u32 {
    mesh.material_slots.get(triangle).copied().unwrap_or(0)
}

pub fn insert(store: &Arc<Store>, key: Key, mesh: &Mesh) -> Result<Arc<Block>, Error> {
    let (count, more_sets) = (mesh.positions.len(), mesh.uv_sets.len().saturating_sub(1));
    let faces = layout::Mesh::<Host>::QUADS as usize;
    let vertices = (faces + mesh.triangles.len()).next_multiple_of(2);
    let colors = vertices + count * Vertex::<Host>::QUADS as usize;
    let tangents = colors + mesh.colors.len();
    let more_uvs = tangents + mesh.tangents.len();

    store.insert(Draft::records(key, more_uvs + (more_sets * count).div_ceil(2)), |address, quads| {
        let at = |offset: usize, present: bool| Uint(if present { address + offset as u32 } else { NONE });
        put(
            quads,
            layout::Mesh {
                vertices: at(vertices, true),
                colors: at(colors, !mesh.colors.is_empty()),
                tangents: at(tangents, !mesh.tangents.is_empty()),
                more_uvs: at(more_uvs, more_sets > 0),
                vertex_count: Uint(count as u32),
                uv_set_count: Uint(mesh.uv_sets.len() as u32),
            },
        );
        for (k, corners) in mesh.triangles.iter().enumerate() {
            put(
                &mut quads[faces + k..],
                Face { corners: corners.map(Uint), material_slot: Uint(material_slot(mesh, k)) },
            );
        }
        for (k, record) in
            quads[vertices..colors].chunks_exact_mut(Vertex::<Host>::QUADS as usize).enumerate()
        {
            let uv = mesh.uv_sets.first().and_then(|set| set.get(k)).copied().unwrap_or_default();
            let normal = mesh.normals.get(k).copied().unwrap_or_default();
            put(
                record,
                Vertex { position: tidy3(mesh.positions[k]), uv: uv.map(tidy), normal: tidy3(normal) },
            );
        }
        let mut write = |word: usize, values: &[f32]| {
            for (word, &value) in quads.as_flattened_mut()[word..].iter_mut().zip(values) {
                *word = tidy(value).to_bits().0;
            }
        };
        write(colors * 4, mesh.colors.as_flattened());
        write(tangents * 4, mesh.tangents.as_flattened());
        for (k, set) in mesh.uv_sets.iter().skip(1).enumerate() {
            write(more_uvs * 4 + k * count * 2, set.as_flattened());
        }
    })
}
