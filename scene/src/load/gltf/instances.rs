//! What mesh nodes show.

use super::accessor::Accessor;
use super::deform::Shape;
use super::document::Document;
use super::node_poses::{NodePoses, NodeState};
use super::nodes::{Hierarchy, Node};
use super::rig::RigReader;
use super::{extensions, geometry, materials::Materials};
use crate::load::{Context, Loaded};
use crate::{Instance, Material, Mesh, Part};
use bitray_core::Pose;
use gltf_json::{self as json, Index};
use rayon::prelude::*;
use serde::Deserialize;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// Everything that decides a mesh's vertices.
#[derive(PartialEq, Eq, Hash)]
struct ShapeKey {
    mesh: Index<json::Mesh>,
    skin: Option<Index<json::Skin>>,
    /// The bits of the morph weights, if they are the node's own.
    weights: Option<Vec<u32>>,
    /// The node, if a clip sets its weights.
    morphed: Option<usize>,
}

/// Makes instances, sharing the meshes and materials that the file shares.
#[derive(Default)]
pub(super) struct Instances {
    shapes: Vec<(Shape, Arc<[Material]>)>,
    /// By the index of their node.
    visuals: HashMap<usize, Visual>,
}

struct Visual {
    name: String,
    shape: usize,
    /// The transform of each copy in the node's frame, if the node has copies.
    copies: Option<Vec<Pose>>,
}

/// Each shape's mesh at one time.
pub(super) struct Meshes(Vec<Arc<Mesh>>);

impl Instances {
    /// `morphed` holds the nodes whose weights a clip may set.
    pub(super) fn read(
        document: &Document,
        hierarchy: &Hierarchy,
        morphed: &BTreeSet<usize>,
    ) -> Loaded<Self> {
        let with_meshes = hierarchy.nodes.iter().filter_map(|node| {
            let json = &document.root.nodes[node.index];
            Some((node.index, json, json.mesh?))
        });
        let materials = Materials::read(document, with_meshes.clone().map(|(_, _, mesh)| mesh))?;
        let (mut instances, mut known) = (Self::default(), HashMap::new());
        for (node, json, mesh) in with_meshes {
            let weights = json.weights.as_ref().map(|weights| weights.iter().map(|w| w.to_bits()).collect());
            let key = ShapeKey { mesh, skin: json.skin, weights, morphed: morphed.get(&node).copied() };
            let (morphs, mesh_json) = (key.morphed.is_some(), document.get("mesh", mesh)?);
            let shape = *known.entry(key).or_insert(instances.shapes.len());
            if shape == instances.shapes.len() {
                document.spend(mesh_json.primitives.len() as u64, size_of::<Material>())?;
                let mut rig = RigReader::new(document, node, mesh_json, morphs)?;
                let mesh =
                    geometry::read_mesh(document, mesh_json, &mut rig).about(format_args!("mesh {mesh}"))?;
                let rig = rig.finish(document, mesh.positions.len()).about(format_args!("node {node}"))?;
                instances.shapes.push((Shape::new(mesh, rig, &hierarchy.rest), materials.of(mesh_json)));
            }
            let visual = Visual::new(document, json, mesh_json, shape).about(format_args!("node {node}"))?;
            instances.visuals.insert(node, visual);
        }
        Ok(instances)
    }

    pub(super) fn meshes(&self, poses: &NodePoses) -> Meshes {
        Meshes(self.shapes.par_iter().map(|(shape, _)| shape.mesh(poses)).collect())
    }

    /// Each shape's mesh in a part that plays it.
    pub(super) fn playable_meshes(&self) -> Meshes {
        Meshes(self.shapes.iter().map(|(shape, _)| shape.playable().0).collect())
    }

    /// The shape of a node's instances.
    pub(super) fn shape_of(&self, node: &Node) -> Option<&Shape> {
        self.visuals.get(&node.index).map(|visual| &self.shapes[visual.shape].0)
    }

    /// A node's instances: none, one, or one for each copy that GPU instancing asks for.
    ///
    /// Their transforms start from `from_node`, or from `from_world` for a skin, which ignores its node's place.
    pub(super) fn of(
        &self,
        node: &Node,
        meshes: &Meshes,
        from_node: Pose,
        from_world: Pose,
    ) -> Vec<Instance> {
        let Some(visual) = self.visuals.get(&node.index) else { return Vec::new() };
        let (shape, materials) = &self.shapes[visual.shape];
        let transform = if shape.is_skinned() { from_world } else { from_node };
        let instance = |transform| Instance {
            name: visual.name.clone(),
            mesh: meshes.0[visual.shape].clone(),
            shape: None,
            materials: materials.clone(),
            transform,
            class: node.class,
        };
        match &visual.copies {
            Some(copies) => copies.iter().map(|&copy| instance(transform * copy)).collect(),
            None => vec![instance(transform)],
        }
    }
}

impl Visual {
    fn new(document: &Document, node: &json::Node, mesh: &json::Mesh, shape: usize) -> Loaded<Self> {
        let name = node.name.as_deref().or(mesh.name.as_deref()).unwrap_or_default();
        let copies = copies(document, node)?;
        document.spend(copies.as_ref().map_or(1, Vec::len) as u64, size_of::<Part>() + 2 * name.len())?;
        Ok(Self { name: name.into(), shape, copies })
    }
}

#[derive(Deserialize)]
struct Instancing {
    attributes: HashMap<String, Index<json::Accessor>>,
}

impl Instancing {
    fn read<const N: usize>(&self, document: &Document, name: &str) -> Loaded<Vec<[f32; N]>> {
        let read = |&index| Accessor::open(document, index)?.floats(document);
        self.attributes.get(name).map_or(Ok(Vec::new()), read).about(name)
    }
}

fn copies(document: &Document, node: &json::Node) -> Loaded<Option<Vec<Pose>>> {
    let others = node.extensions.as_ref().map(|extensions| &extensions.others);
    let Some(instancing) = extensions::find::<Instancing>(others, &[extensions::INSTANCING])? else {
        return Ok(None);
    };
    let translations = instancing.read(document, "TRANSLATION")?;
    let rotations = instancing.read(document, "ROTATION")?;
    let scales = instancing.read(document, "SCALE")?;
    let counts = [translations.len(), rotations.len(), scales.len()];
    let count = counts.into_iter().fold(1, usize::max);
    if counts.iter().any(|&other| other != 0 && other != count) {
        return Err(format!("the attributes of {} differ in length", extensions::INSTANCING));
    }
    document.spend(count as u64, size_of::<Pose>())?;
    let copy = |i: usize| {
        let [translation, scale] = [&translations, &scales].map(|vectors| vectors.get(i).copied());
        NodeState::from_parts(translation, rotations.get(i).copied(), scale).local()
    };
    Ok(Some((0..count).map(copy).collect()))
}
