//! Checks on meshes and on where instances put them.

use super::{COORDINATE, Check, require, within};
use crate::bounds::{self, Bounds};
use crate::{Instance, Mesh};
use bitray_core::records::MAX_VERTEX_COLOR;
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// What an instance needs to know of a sound mesh.
struct Summary {
    bounds: Option<Bounds>,
    last_slot: u32,
}

/// The verdict on each distinct mesh, by address.
pub(super) struct CheckedMeshes(HashMap<usize, Result<Summary, String>>);

impl CheckedMeshes {
    pub(super) fn new<'a>(instances: impl Iterator<Item = &'a Instance>) -> Self {
        let meshes: HashMap<usize, &Mesh> = instances.map(|it| (address(it), &*it.mesh)).collect();
        Self(meshes.into_par_iter().map(|(address, mesh)| (address, summarize(mesh))).collect())
    }

    pub(super) fn check_instance(&self, instance: &Instance) -> Check {
        let Summary { bounds, last_slot } = self.0[&address(instance)].as_ref()?;
        let count = instance.materials.len();
        require((*last_slot as usize) < count, || {
            format!("the mesh uses material slot {last_slot}, but there are {count} materials")
        })?;
        within("the transform", instance.transform.0.as_flattened(), COORDINATE)?;
        if let Some(shape) = instance.shape {
            require(bounds.is_none(), || "it has both a shape and a mesh; leave the mesh empty".into())?;
            require(shape.is_valid(), || format!("each size of {shape:?} must lie from 0 to 2^24"))?;
            require(shape.fits(instance.transform), || {
                format!("the transform flattens {shape:?}, shears it to a sliver, or puts it beyond 2^24 m")
            })?;
        }
        bounds.iter().try_for_each(|&bounds| {
            let moved = bounds::transformed(bounds, &instance.transform);
            within("the transformed bounding box", moved.as_flattened(), COORDINATE)
        })
    }
}

fn address(instance: &Instance) -> usize {
    Arc::as_ptr(&instance.mesh).addr()
}

fn summarize(mesh: &Mesh) -> Result<Summary, String> {
    let vertices = mesh.positions.len();
    check_attribute("a position", &mesh.positions, vertices, COORDINATE)?;
    check_attribute("a normal", &mesh.normals, vertices, COORDINATE)?;
    check_attribute("a tangent", &mesh.tangents, vertices, COORDINATE)?;
    check_attribute("a colour", &mesh.colors, vertices, 0.0..=MAX_VERTEX_COLOR)?;
    for uvs in &mesh.uv_sets {
        check_attribute("a texture coordinate", uvs, vertices, COORDINATE)?;
    }
    if let Some(last) = mesh.triangles.as_flattened().iter().copied().reduce(u32::max) {
        require((last as usize) < vertices, || {
            format!("a triangle uses vertex {last}, but there are {vertices} positions")
        })?;
    }
    let (slots, triangles) = (mesh.material_slots.len(), mesh.triangles.len());
    require(slots == 0 || slots == triangles, || {
        format!("there are {slots} material slots for {triangles} triangles; give one each, or none")
    })?;
    let last_slot = mesh.material_slots.iter().copied().fold(0, u32::max);
    Ok(Summary { bounds: bounds::of_points(&mesh.positions), last_slot })
}

pub(super) fn check_attribute<const N: usize>(
    what: &str,
    values: &[[f32; N]],
    vertices: usize,
    range: std::ops::RangeInclusive<f32>,
) -> Check {
    let count = values.len();
    require(count == 0 || count == vertices, || {
        format!("{count} of {vertices} vertices have {what}; give each one, or none")
    })?;
    within(what, values.as_flattened(), range)
}
