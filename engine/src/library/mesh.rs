//! Packs a mesh.

use super::store::{Block, Draft, Hasher, Key, Store};
use crate::Error;
use bitray_core::records::MeshData;
use bitray_scene::Mesh;
use std::sync::Arc;

pub fn key(mesh: &Mesh) -> Key {
    let mut hasher = Hasher::new("mesh");
    hasher.add(&mesh.positions).add(&mesh.triangles).add(&mesh.normals).add(&mesh.tangents);
    hasher.add(&mesh.colors).add(&mesh.material_slots);
    mesh.uv_sets.iter().fold(&mut hasher, |hasher, set| hasher.add(set)).finish()
}

#[inline]
pub fn data(mesh: &Mesh) -> MeshData<'_, Vec<[f32; 2]>> {
    let Mesh { positions, triangles, normals, tangents, uv_sets, colors, material_slots } = mesh;
    MeshData { positions, triangles, normals, tangents, uv_sets, colors, material_slots }
}

pub fn insert(store: &Arc<Store>, key: Key, mesh: &Mesh) -> Result<Arc<Block>, Error> {
    let mesh = data(mesh);
    store.insert(Draft::records(key, mesh.quads()), |address, quads| mesh.write(address, quads))
}
