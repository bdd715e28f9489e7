//! What people and tools need to know about a scene, without its triangles and images.

use crate::{Instance, Material, Scene, Viewpoint, bounds};
use bitray_core::{MAX_COORDINATE, Pose};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

/// A scene's names, sizes and viewpoints. A packed scene keeps one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// The objects, by id.
    pub instances: Vec<InstanceOutline>,
    /// Names for the values of the `semantic` output.
    pub class_names: BTreeMap<u32, String>,
    /// Good places for a camera.
    pub viewpoints: Vec<Viewpoint>,
    /// What the loader left out.
    pub ignored: Vec<String>,
    /// The number of triangles, counting each instance's.
    pub triangles: u64,
    /// The number of distinct meshes.
    pub meshes: usize,
    /// The number of distinct images.
    pub images: usize,
    /// The number of lights.
    pub lights: usize,
}

/// One object of an [`Outline`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstanceOutline {
    /// A name for people.
    pub name: String,
    /// The value in the `semantic` output.
    pub class: u32,
    /// The least and greatest corners of a box around it in the world, unless it is empty or endless.
    pub bounds: Option<[[f32; 3]; 2]>,
}

impl Scene {
    /// Its outline.
    pub fn outline(&self) -> Outline {
        let meshes: HashSet<_> = self
            .instances
            .iter()
            .filter(|instance| instance.shape.is_none())
            .map(|instance| Arc::as_ptr(&instance.mesh))
            .collect();
        let materials = self.instances.iter().flat_map(|instance| instance.materials.iter());
        let images: HashSet<_> =
            materials.flat_map(Material::textures).map(|texture| Arc::as_ptr(&texture.image)).collect();
        let instance = |(Instance { name, class, .. }, bounds): (&Instance, _)| InstanceOutline {
            name: name.clone(),
            class: *class,
            bounds,
        };
        Outline {
            instances: self.instances.iter().zip(self.instance_bounds()).map(instance).collect(),
            class_names: self.class_names.clone(),
            viewpoints: self.viewpoints.clone(),
            ignored: self.ignored.clone(),
            triangles: self.triangle_count(),
            meshes: meshes.len(),
            images: images.len(),
            lights: self.lights.len(),
        }
    }
}

impl Outline {
    /// A box around all instances, as [`Scene::bounds`] gives it.
    pub fn bounds(&self) -> Option<[[f32; 3]; 2]> {
        self.bounds_of(|_| true)
    }

    /// A box around the instances whose own boxes are `chosen`.
    pub fn bounds_of(&self, chosen: impl Fn(&[[f32; 3]; 2]) -> bool) -> Option<[[f32; 3]; 2]> {
        self.instances.iter().filter_map(|instance| instance.bounds).filter(chosen).reduce(bounds::union)
    }

    /// This outline as JSON.
    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("an outline has no key that JSON cannot hold")
    }

    /// Reads that JSON, or says what is wrong with it.
    pub fn from_json(json: &[u8]) -> Result<Self, String> {
        let outline: Self = serde_json::from_slice(json).map_err(|error| error.to_string())?;
        let is_box = |[low, high]: [[f32; 3]; 2]| {
            (0..3).all(|k| [-MAX_COORDINATE, low[k], high[k], MAX_COORDINATE].is_sorted())
        };
        match outline.instances.iter().position(|instance| !instance.bounds.is_none_or(is_box)) {
            Some(id) => Err(format!("the bounds of instance {id} are no box within 2^24 m")),
            None => Ok(outline),
        }
    }
}

/// How serde reads and writes a [`Pose`]: as its rows.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Pose")]
pub(crate) struct PoseRows([[f32; 4]; 3]);
