//! Reading what deforms a mesh: its morph targets and its skin.

use super::accessor::Accessor;
use super::document::Document;
use super::frame;
use super::primitive::Primitive;
use crate::Mesh;
use crate::load::{Context, Loaded};
use crate::validate::check_coordinates;
use bitray_core::Pose;
use bitray_core::xyz::Xyz;
use gltf_json::{self as json, Index, mesh::Semantic};

/// How one node deforms its mesh. Vertices are numbered as in the joined mesh.
pub(super) struct Rig {
    pub node: usize,
    /// The morph weights where no clip sets them.
    pub weights: Vec<f32>,
    /// Whether a clip animates the weights. Otherwise targets of weight zero are never read.
    morphs: bool,
    pub displacements: Vec<Displacement>,
    pub joints: Vec<SkinJoint>,
    pub influences: Vec<Influence>,
}

/// What one morph target does to one primitive. Each list is empty, or has an entry for each of its vertices.
pub(super) struct Displacement {
    pub target: usize,
    pub first_vertex: usize,
    pub positions: Vec<Xyz>,
    pub normals: Vec<Xyz>,
    pub tangents: Vec<Xyz>,
}

pub(super) struct SkinJoint {
    pub node: usize,
    /// From the mesh's frame to the joint's.
    pub unbind: Pose,
}

/// How much a vertex follows a joint.
pub(super) struct Influence {
    pub vertex: u32,
    pub joint: u32,
    pub weight: f32,
}

impl Rig {
    /// A rig that has no primitives yet.
    pub(super) fn new(document: &Document, node: usize, mesh: &json::Mesh, morphs: bool) -> Loaded<Self> {
        let json = &document.root.nodes[node];
        let weights = json.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default();
        document.spend(weights.len() as u64, 2 * size_of::<f32>())?;
        let joints = json.skin.map(|skin| joints(document, skin).about(format_args!("skin {skin}")));
        Ok(Self {
            node,
            weights: weights.into(),
            morphs,
            displacements: Vec::new(),
            joints: joints.transpose()?.unwrap_or_default(),
            influences: Vec::new(),
        })
    }

    /// Adds a primitive, whose vertices are those of `piece`.
    pub(super) fn add(&mut self, primitive: &Primitive, piece: &Mesh, first_vertex: usize) -> Loaded<()> {
        let targets = primitive.json.targets.as_deref().unwrap_or_default();
        primitive.document.spend(targets.len() as u64, size_of::<Displacement>())?;
        for (target, json) in targets.iter().enumerate() {
            if self.morphs || self.weights.get(target).is_some_and(|&weight| weight != 0.0) {
                let read = |index: Option<_>, has_attribute: bool| {
                    steps(primitive, index.filter(|_| has_attribute))
                        .about(format_args!("morph target {target}"))
                };
                self.displacements.push(Displacement {
                    target,
                    first_vertex,
                    positions: read(json.positions, true)?,
                    normals: read(json.normals, !piece.normals.is_empty())?,
                    tangents: read(json.tangents, !piece.tangents.is_empty())?,
                });
            }
        }
        if self.joints.is_empty() { Ok(()) } else { self.add_influences(primitive, first_vertex) }
    }

    fn add_influences(&mut self, primitive: &Primitive, first_vertex: usize) -> Loaded<()> {
        for set in 0.. {
            let joints: Vec<[f32; 4]> = primitive.attribute(Semantic::Joints(set))?;
            let weights: Vec<[f32; 4]> = primitive.attribute(Semantic::Weights(set))?;
            if joints.len() != weights.len() {
                return Err(format!("it has only one of JOINTS_{set} and WEIGHTS_{set}"));
            }
            if joints.is_empty() {
                break;
            }
            primitive.document.spend(joints.len() as u64, size_of::<[Influence; 4]>())?;
            let pairs = joints.into_flattened().into_iter().zip(weights.into_flattened()).enumerate();
            for (place, (joint, weight)) in pairs.filter(|(_, (_, weight))| *weight != 0.0) {
                if !(0.0..self.joints.len() as f32).contains(&joint) {
                    return Err(format!("the skin has no joint {joint}"));
                }
                let vertex = (first_vertex + place / 4) as u32;
                self.influences.push(Influence { vertex, joint: joint as u32, weight });
            }
        }
        Ok(())
    }
}

/// A morph target's displacements. They are checked here, since a target with no weight in the default pose escapes the
/// scene's validation.
fn steps(primitive: &Primitive, index: Option<Index<json::Accessor>>) -> Loaded<Vec<Xyz>> {
    let steps = primitive.displacement(index)?;
    check_coordinates("it", steps.as_flattened())?;
    Ok(steps.into_iter().map(frame::vector).collect())
}

fn joints(document: &Document, index: Index<json::Skin>) -> Loaded<Vec<SkinJoint>> {
    let skin = document.get("skin", index)?;
    document.spend(skin.joints.len() as u64, size_of::<SkinJoint>() + size_of::<Pose>())?;
    let unbinds: Vec<Pose> = match skin.inverse_bind_matrices {
        Some(index) => {
            let matrices = Accessor::open(document, index)?.floats(document)?;
            matrices.into_iter().map(frame::from_columns).map(frame::transform).collect()
        }
        None => vec![Pose::IDENTITY; skin.joints.len()],
    };
    if unbinds.len() < skin.joints.len() {
        return Err("it has more joints than inverse bind matrices".into());
    }
    let joint =
        |(&node, unbind)| document.get("node", node).map(|_| SkinJoint { node: node.value(), unbind });
    skin.joints.iter().zip(unbinds).map(joint).collect()
}
