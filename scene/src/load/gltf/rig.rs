//! Reading what deforms a mesh: its morph targets and its skin.

use super::accessor::Accessor;
use super::document::Document;
use super::frame;
use super::node_poses::NodePoses;
use super::primitive::Primitive;
use crate::load::{Context, Loaded};
use crate::validate::check_coordinates;
use crate::{Mesh, MorphTarget, Posture, Rig};
use bitray_core::Pose;
use bitray_core::xyz::Xyz;
use gltf_json::{self as json, Index, mesh::Semantic};
use std::collections::BTreeMap;
use std::sync::Arc;

/// About what a vertex takes in a deformed copy of its mesh, with its share of the triangles.
const DEFORMED_BYTES: usize = 192;

/// How one node deforms its mesh. Vertices are numbered as in the joined mesh.
pub(super) struct NodeRig {
    pub rig: Arc<Rig>,
    node: usize,
    /// Whether a clip animates its morph weights. Otherwise targets of weight zero are never read.
    pub morphs: bool,
    /// The file's morph weights, for where no clip sets them.
    weights: Vec<f32>,
    /// The index in the file of each of the rig's morph targets.
    targets: Vec<usize>,
    /// The node of each bone.
    joints: Vec<usize>,
}

/// Gathers a [`NodeRig`] from a mesh's primitives.
pub(super) struct RigReader {
    node: usize,
    morphs: bool,
    weights: Vec<f32>,
    targets: BTreeMap<usize, MorphTarget>,
    joints: Vec<SkinJoint>,
    influences: Vec<Influence>,
}

struct SkinJoint {
    node: usize,
    /// From the mesh's frame to the joint's.
    unbind: Pose,
}

/// How much a vertex follows a joint.
struct Influence {
    vertex: u32,
    joint: u32,
    weight: f32,
}

impl NodeRig {
    /// Its bones and its morph weights.
    pub(super) fn posture(&self, poses: &NodePoses) -> Posture {
        let weights = poses.states[self.node].weights.as_ref().unwrap_or(&self.weights);
        Posture {
            transforms: Vec::new(),
            bones: self.joints.iter().map(|&node| poses.worlds[node]).collect(),
            morph_weights: self.targets.iter().map(|&k| weights.get(k).copied().unwrap_or(0.0)).collect(),
        }
    }
}

impl RigReader {
    /// One that has no primitives yet.
    pub(super) fn new(document: &Document, node: usize, mesh: &json::Mesh, morphs: bool) -> Loaded<Self> {
        let json = &document.root.nodes[node];
        let weights = json.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default();
        document.spend(weights.len() as u64, 2 * size_of::<f32>())?;
        let joints = json.skin.map(|skin| joints(document, skin).about(format_args!("skin {skin}")));
        Ok(Self {
            node,
            weights: weights.into(),
            morphs,
            targets: BTreeMap::new(),
            joints: joints.transpose()?.unwrap_or_default(),
            influences: Vec::new(),
        })
    }

    /// Adds a primitive, whose vertices are those of `piece`.
    pub(super) fn add(&mut self, primitive: &Primitive, piece: &Mesh, first_vertex: usize) -> Loaded<()> {
        let targets = primitive.json.targets.as_deref().unwrap_or_default();
        primitive.document.spend(targets.len() as u64, size_of::<MorphTarget>())?;
        for (index, json) in targets.iter().enumerate() {
            if self.morphs || self.weights.get(index).is_some_and(|&weight| weight != 0.0) {
                let MorphTarget { positions, normals, tangents } = self.targets.entry(index).or_default();
                for (joined, accessor) in [
                    (positions, json.positions),
                    (normals, json.normals.filter(|_| !piece.normals.is_empty())),
                    (tangents, json.tangents.filter(|_| !piece.tangents.is_empty())),
                ] {
                    let steps = steps(primitive, accessor).about(format_args!("morph target {index}"))?;
                    if !steps.is_empty() {
                        pad(primitive.document, joined, first_vertex)?;
                        joined.extend(steps);
                    }
                }
            }
        }
        if self.joints.is_empty() { Ok(()) } else { self.add_influences(primitive, first_vertex) }
    }

    /// The rig of the joined mesh, which has so many vertices.
    pub(super) fn finish(mut self, document: &Document, vertices: usize) -> Loaded<NodeRig> {
        if !self.targets.is_empty() || !self.influences.is_empty() {
            document.spend(vertices as u64, DEFORMED_BYTES + self.targets.len())?;
        }
        let lists =
            self.targets.values_mut().flat_map(|it| [&mut it.positions, &mut it.normals, &mut it.tangents]);
        lists.filter(|steps| !steps.is_empty()).try_for_each(|steps| pad(document, steps, vertices))?;

        self.influences.sort_by_key(|influence| influence.vertex);
        let by_vertex = || self.influences.chunk_by(|a, b| a.vertex == b.vertex);
        let each = by_vertex().map(<[_]>::len).max().unwrap_or(0);
        let length = document.spend(vertices as u64 * each as u64, size_of::<(u32, f32)>())?;
        let (mut bones, mut weights) = (vec![0; length], vec![0.0; length]);
        for (k, &Influence { vertex, joint, weight }) in by_vertex().flat_map(|own| own.iter().enumerate()) {
            let place = vertex as usize * each + k;
            (bones[place], weights[place]) = (joint, weight);
        }
        let (joints, inverse_binds) = self.joints.iter().map(|joint| (joint.node, joint.unbind)).unzip();
        let (targets, morph_targets) = self.targets.into_iter().unzip();
        let rig = Arc::new(Rig { inverse_binds, bones, weights, morph_targets });
        Ok(NodeRig { rig, node: self.node, morphs: self.morphs, weights: self.weights, targets, joints })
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

/// Lengthens a morph target's list with zeros, for the vertices of primitives that it leaves alone.
fn pad(document: &Document, steps: &mut Vec<Xyz>, length: usize) -> Loaded<()> {
    document.spend((length - steps.len()) as u64, size_of::<Xyz>())?;
    steps.resize(length, [0.0; 3]);
    Ok(())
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
