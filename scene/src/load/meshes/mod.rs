//! The mesh formats other than glTF: OBJ, STL, PLY and Collada.

mod collada;
mod mtl;
mod obj;
mod ply;
mod polygon;
mod stl;
mod surface;

use super::Loaded;
use super::files::Files;
use crate::{Instance, Material, Mesh, Scene};
use bitray_core::Pose;
use std::sync::Arc;
pub(super) use surface::{Textures, colored, unnamed};

/// Takes (x, y, z) to (x, -z, y).
pub(super) const FROM_Y_UP: Pose = Pose([[1.0, 0.0, 0.0, 0.0], [0.0, 0.0, -1.0, 0.0], [0.0, 1.0, 0.0, 0.0]]);

#[derive(Clone, Copy)]
pub(super) enum MeshFormat {
    Collada,
    Obj,
    Ply,
    Stl,
}

/// What a file holds, in metres along the file's own axes.
#[derive(Default)]
pub(super) struct Model {
    pub instances: Vec<Instance>,
    /// What turns the file's up axis to Z.
    pub upright: Pose,
}

impl MeshFormat {
    pub(super) fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "dae" => Some(Self::Collada),
            "obj" => Some(Self::Obj),
            "ply" => Some(Self::Ply),
            "stl" => Some(Self::Stl),
            _ => None,
        }
    }

    /// Surfaces that have no material or colours in the file get `paint`.
    pub(super) fn read(self, bytes: &[u8], files: &Files, paint: &Material) -> Loaded<Model> {
        let model = match self {
            Self::Collada => collada::read(bytes, files, paint),
            Self::Obj => obj::read(bytes, files, paint),
            Self::Ply => ply::read(bytes, files, paint),
            Self::Stl => stl::read(bytes, files, paint),
        }?;
        if model.instances.iter().all(|instance| instance.mesh.triangles.is_empty()) {
            return Err("it has no faces; points and lines cannot be rendered".into());
        }
        Ok(model)
    }

    pub(super) fn scene(self, bytes: &[u8], files: &Files) -> Loaded<Scene> {
        let Model { instances, upright } = self.read(bytes, files, &Material::default())?;
        let mut scene: Scene = instances.into_iter().map(|instance| instance.moved_by(upright)).collect();
        scene.ignored = files.ignored();
        scene.validate().map_err(|error| error.to_string())?;
        Ok(scene)
    }
}

/// An instance at the origin, with a material for each of the mesh's slots.
pub(super) fn instance(name: &str, mesh: impl Into<Arc<Mesh>>, materials: Vec<Material>) -> Instance {
    Instance { materials: materials.into(), ..Instance::new(mesh, Material::default()).with_name(name) }
}

/// The most that a vertex of these formats takes.
pub(super) const VERTEX_BYTES: usize = size_of::<[f32; 3 + 3 + 2 + 4]>();
