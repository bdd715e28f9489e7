//! What mesh nodes show.

use super::accessor::Accessor;
use super::deform::{self, Deformation};
use super::document::Document;
use super::nodes::{Hierarchy, Node};
use super::{extensions, frame, geometry, materials::Materials};
use crate::load::{Context, Loaded};
use crate::{Instance, Material, Mesh, Part};
use bitray_core::Pose;
use gltf::json::{self, Index};
use serde::Deserialize;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

/// Everything that decides a mesh's vertices: its index, a skin, and the bits of the morph weights if they are the node's own.
type MeshKey = (Index<json::Mesh>, Option<Index<json::Skin>>, Option<Vec<u32>>);

/// Makes instances, sharing the meshes and materials that the file shares.
pub(super) struct Instances<'a> {
    document: &'a Document<'a>,
    worlds: &'a [Pose],
    materials: Materials,
    meshes: HashMap<MeshKey, (Arc<Mesh>, Arc<[Material]>)>,
}

impl<'a> Instances<'a> {
    pub(super) fn new(document: &'a Document, hierarchy: &'a Hierarchy) -> Loaded<Self> {
        let materials = Materials::read(document, hierarchy.nodes.iter().filter_map(|node| node.json.mesh))?;
        Ok(Self { document, worlds: &hierarchy.worlds, materials, meshes: HashMap::new() })
    }

    /// A node's instances: none, one, or one for each copy that GPU instancing asks for.
    ///
    /// Their transforms start from `from_node`, or from `from_world` for a skin, which ignores its node's place.
    pub(super) fn of(&mut self, node: &Node, from_node: Pose, from_world: Pose) -> Loaded<Vec<Instance>> {
        let Some(index) = node.json.mesh else { return Ok(Vec::new()) };
        let json = self.document.get("mesh", index)?;
        let (mesh, materials) = self.mesh(index, json, node.json).about(format_args!("mesh {index}"))?;
        let name = node.json.name.as_deref().or(json.name.as_deref()).unwrap_or_default();
        let copies = copies(self.document, node.json).about(format_args!("node {}", node.index))?;
        self.document
            .spend(copies.as_ref().map_or(1, Vec::len) as u64, size_of::<Part>() + 2 * name.len())?;
        let transform = if node.json.skin.is_some() { from_world } else { from_node };
        let instance = Instance { name: name.into(), mesh, materials, transform, class: node.class };
        Ok(match copies {
            Some(copies) => {
                copies.into_iter().map(|copy| instance.clone().with_transform(transform * copy)).collect()
            }
            None => vec![instance],
        })
    }

    fn mesh(
        &mut self,
        index: Index<json::Mesh>,
        json: &json::Mesh,
        node: &json::Node,
    ) -> Loaded<(Arc<Mesh>, Arc<[Material]>)> {
        let own_weights = node.weights.as_ref().map(|weights| weights.iter().map(|w| w.to_bits()).collect());
        match self.meshes.entry((index, node.skin, own_weights)) {
            Entry::Occupied(known) => Ok(known.get().clone()),
            Entry::Vacant(place) => {
                self.document.spend(json.primitives.len() as u64, size_of::<Material>())?;
                let morph_weights = node.weights.as_deref().or(json.weights.as_deref()).unwrap_or_default();
                let joints = node.skin.map(|skin| deform::joint_transforms(self.document, skin, self.worlds));
                let deformation = Deformation { morph_weights, joints: joints.transpose()? };
                let mesh = geometry::read_mesh(self.document, json, &deformation)?;
                Ok(place.insert((mesh.into(), self.materials.of(json))).clone())
            }
        }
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

/// The transform of each copy in the node's frame, if the node has copies.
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
    let copy = |i| {
        frame::from_parts(translations.get(i).copied(), rotations.get(i).copied(), scales.get(i).copied())
    };
    Ok(Some((0..count).map(copy).collect()))
}
