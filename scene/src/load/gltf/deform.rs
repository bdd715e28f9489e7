//! Morph targets and skins, baked in the file's default pose.

use super::accessor::Accessor;
use super::document::Document;
use super::frame;
use super::primitive::Primitive;
use crate::Mesh;
use crate::load::{Context, Loaded};
use bitray_core::{Pose, xyz};
use gltf::json::{self, Index, mesh::Semantic};
use std::array::from_fn;

/// What a node does to its mesh's vertices.
pub(super) struct Deformation<'a> {
    pub morph_weights: &'a [f32],
    /// For each joint of a skin, the transform from the mesh's frame to the world.
    pub joints: Option<Vec<Pose>>,
}

pub(super) fn joint_transforms(
    document: &Document,
    skin: Index<json::Skin>,
    worlds: &[Pose],
) -> Loaded<Vec<Pose>> {
    let skin = document.get("skin", skin)?;
    document.spend(skin.joints.len() as u64, size_of::<Pose>())?;
    let unbind: Vec<Pose> = match skin.inverse_bind_matrices {
        Some(index) => {
            Accessor::open(document, index)?.floats(document)?.into_iter().map(frame::from_columns).collect()
        }
        None => vec![Pose::IDENTITY; skin.joints.len()],
    };
    let transform = |(place, node): (usize, &Index<json::Node>)| {
        let world = worlds.get(node.value()).ok_or_else(|| format!("there is no node {node}"))?;
        Ok(*world * *unbind.get(place).ok_or("a skin has more joints than inverse bind matrices")?)
    };
    skin.joints.iter().enumerate().map(transform).collect()
}

pub(super) fn apply(mesh: &mut Mesh, primitive: &Primitive, deformation: &Deformation) -> Loaded<()> {
    morph(mesh, primitive, deformation.morph_weights).about("a morph target")?;
    if let Some(joints) = &deformation.joints {
        let transforms = blend_joints(primitive, joints, mesh.positions.len())?;
        mesh.transform_vertices(|vertex| transforms[vertex]);
    }
    Ok(())
}

fn morph(mesh: &mut Mesh, primitive: &Primitive, weights: &[f32]) -> Loaded<()> {
    let targets = primitive.json.targets.iter().flatten().zip(weights);
    for (target, &weight) in targets.filter(|(_, weight)| **weight != 0.0) {
        displace(&mut mesh.positions, &primitive.displacement(target.positions)?, weight);
        displace(&mut mesh.normals, &primitive.displacement(target.normals)?, weight);
        displace(&mut mesh.tangents, &primitive.displacement(target.tangents)?, weight);
    }
    Ok(())
}

fn displace<const N: usize>(values: &mut [[f32; N]], displacements: &[[f32; 3]], weight: f32) {
    for (value, &displacement) in values.iter_mut().zip(displacements) {
        let step = xyz::scale(frame::vector(displacement), weight);
        value.iter_mut().zip(step).for_each(|(component, step)| *component += step);
    }
}

/// Each vertex's weighted mean of its joints. Quantised weights do not sum to 1, so they are scaled to.
fn blend_joints(primitive: &Primitive, joints: &[Pose], vertices: usize) -> Loaded<Vec<Pose>> {
    let mut sums = vec![([0.0; 12], 0.0); vertices];
    for set in 0.. {
        let indices: Vec<[f32; 4]> = primitive.attribute(Semantic::Joints(set))?;
        let weights: Vec<[f32; 4]> = primitive.attribute(Semantic::Weights(set))?;
        if indices.is_empty() {
            break;
        }
        for ((sum, total), (indices, weights)) in sums.iter_mut().zip(indices.into_iter().zip(weights)) {
            for (index, weight) in indices.into_iter().zip(weights).filter(|&(_, weight)| weight != 0.0) {
                let joint =
                    joints.get(index as usize).ok_or_else(|| format!("the skin has no joint {index}"))?;
                *sum = from_fn(|k| sum[k] + weight * joint.0.as_flattened()[k]);
                *total += weight;
            }
        }
    }
    let mean = |(sum, total): ([f32; 12], f32)| {
        if total == 0.0 { Pose::IDENTITY } else { sum.map(|v| v / total).into() }
    };
    Ok(sums.into_iter().map(mean).collect())
}
