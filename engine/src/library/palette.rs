//! Packs the materials that looks can choose from.

use super::store::{Key, Store};
use super::visuals::{self, Visual};
use super::{Block, material};
use crate::Error;
use bitray_core::bvh::leaf_flags;
use bitray_scene::{Instance, Material, Mesh, Scene};
use std::sync::Arc;

/// The table of a palette's materials, and their [`material::content_key`].
pub fn obtain(store: &Arc<Store>, materials: &[Material]) -> Result<(Arc<Block>, Key), Error> {
    // BVH leaves flag the triangles that let rays through, and a look must not need a rebuild.
    if let Some(index) =
        materials.iter().position(|material| material::flags(material) & !leaf_flags::ONE_SIDED != 0)
    {
        let (Material { alpha_mode, transmission, .. }, requirement) =
            (&materials[index], "opaque, with no transmission");
        let value = format!("{alpha_mode:?}, with a transmission of {transmission}");
        return Err(Error::Invalid {
            what: "palette material",
            index,
            place: String::new(),
            value,
            requirement,
        });
    }
    let holder =
        Instance { materials: materials.into(), ..Instance::new(Mesh::default(), Material::default()) }
            .with_name("the palette");
    let scene: Scene = [holder].into_iter().collect();
    scene.validate()?;
    let Visual { materials, materials_key, .. } = visuals::store(store, &[&scene.instances[0]])?.remove(0);
    Ok((materials, materials_key))
}
