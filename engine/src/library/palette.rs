//! Packs the materials that looks can choose from.

use super::store::Store;
use super::visuals::{self, Visual};
use super::{Block, material};
use crate::Error;
use bitray_scene::{Instance, Material, Mesh, Scene};
use std::sync::Arc;

/// The table of a palette's materials.
pub fn obtain(store: &Arc<Store>, materials: &[Material]) -> Result<Arc<Block>, Error> {
    // BVH leaves flag the triangles that let rays through, and a look must not need a rebuild.
    if let Some(index) = materials.iter().position(|material| material::flags(material) != 0) {
        return Err(Error::Invalid {
            what: "palette material",
            index,
            requirement: "opaque, with no transmission",
        });
    }
    let holder =
        Instance { materials: materials.into(), ..Instance::new(Mesh::default(), Material::default()) }
            .with_name("the palette");
    let scene: Scene = [holder].into_iter().collect();
    scene.validate()?;
    let Visual { materials, .. } = visuals::store(store, &[&scene.instances[0]])?.remove(0);
    Ok(materials)
}
