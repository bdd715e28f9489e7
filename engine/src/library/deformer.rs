//! Packs what a kernel needs to deform a mesh, and to refit its tree.

use super::store::{Block, Store};
use super::tree;
use super::visuals::Visual;
use crate::{Error, host};
use bitray_core::bvh::{FIRST_NODE, LEAF, Node, Tree};
use bitray_core::deformation::VertexFrame;
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::{self, Face, Follower, Quad, Vertex, decode, encode};
use bitray_core::records::flushed;
use bitray_scene::{Deformation, Mesh, Rig};
use std::collections::HashMap;
use std::sync::Arc;

/// Which call sets a part's shape.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Vertices,
    Shell,
    Heights,
    Rig,
}

/// A part's [`layout::Deformer`] in the library, and what the host must know of it.
pub struct Deformer {
    pub block: Arc<Block>,
    pub kind: Kind,
    /// The elements that it takes of each of a call's two inputs.
    pub inputs: [usize; 2],
    pub vertex_count: u32,
    /// The quads of a copy that its vertices and tangents take. Its tree follows.
    pub vertex_quads: u32,
    /// The quads from the start of a copy to its tree, and to its end.
    pub tree_offset: u32,
    pub copy_quads: u32,
    /// Where the nodes of each height end in the refit order.
    pub height_ends: Vec<u32>,
}

impl Deformer {
    /// It also gives the visual its tree.
    pub fn obtain(store: &Arc<Store>, visual: &mut Visual, deformation: &Deformation) -> Result<Self, Error> {
        let (mut by_height, mut tree_quads) = (Vec::new(), 0);
        let tree = tree::obtain_inspected(store, visual, |address, quads| {
            list_nodes(&mut by_height, (address, quads), decode::<Tree<Host>>(quads).root.0);
            by_height.push(vec![0]);
            tree_quads = quads.len();
        })?;
        let (mesh, mut blocks) = (&*visual.instance.mesh, vec![visual.mesh.clone(), tree.clone()]);
        let vertices = mesh.positions.len();
        let vertex_quads = vertices * Vertex::<Host>::QUADS as usize + mesh.tangents.len();
        let tree_offset = vertex_quads.next_multiple_of(FIRST_NODE as usize);
        let copy_quads = (tree_offset + tree_quads).next_multiple_of(FIRST_NODE as usize);
        store.check_room(copy_quads)?;

        let mut keep = |block: Result<Arc<Block>, Error>| {
            block.inspect(|block| blocks.push(block.clone())).map(|block| Uint(block.address()))
        };
        let mut record = layout::Deformer {
            mesh: Uint(visual.mesh.address()),
            tree: Uint(tree.address()),
            copy_quads: Uint(copy_quads as u32),
            refit_order: keep(obtain_words(store, by_height.concat()))? * 4,
            ..State::zero()
        };
        let (kind, inputs) = match deformation {
            Deformation::Vertices => (Kind::Vertices, [vertices; 2]),
            Deformation::Heights => (Kind::Heights, [vertices, 0]),
            Deformation::Shell(shell) => (Kind::Shell, [shell.points as usize, 0]),
            Deformation::Rig(rig) => (Kind::Rig, [rig.inverse_binds.len(), rig.morph_targets.len()]),
        };
        match deformation {
            Deformation::Rig(rig) => {
                let pairs =
                    rig.bones.iter().zip(&rig.weights).flat_map(|(&bone, weight)| [bone, weight.to_bits()]);
                record.influences = keep(obtain_words(store, pairs.collect()))? * 4;
                record.influence_count = Uint(rig.influences(mesh) as u32);
                record.inverse_binds =
                    keep(obtain_words(store, bytemuck::cast_slice(&rig.inverse_binds).into()))?;
                record.displacements = keep(obtain_displacements(store, rig, vertices))?;
                record.morph_targets = Uint(rig.morph_targets.len() as u32);
            }
            Deformation::Shell(shell) => {
                record.followers = keep(obtain_followers(store, mesh, Some(&shell.sources)))?;
                record.offset = flushed(shell.offset);
            }
            _ => record.followers = keep(obtain_followers(store, mesh, None))?,
        }
        visual.tree = Some(tree);
        let ends = by_height
            .iter()
            .scan(0, |end, nodes| Some(*end + nodes.len() as u32).inspect(|next| *end = *next));
        Ok(Self {
            block: store.obtain_records(&encode(record).collect::<Vec<_>>(), blocks)?,
            kind,
            inputs,
            vertex_count: vertices as u32,
            vertex_quads: vertex_quads as u32,
            tree_offset: tree_offset as u32,
            copy_quads: copy_quads as u32,
            height_ends: ends.collect(),
        })
    }
}

/// Adds the offset of each node from a link down to the list for its height, and returns the link's number of levels.
fn list_nodes(by_height: &mut Vec<Vec<u32>>, tree @ (address, quads): (u32, &[Quad]), link: u32) -> usize {
    if link >= LEAF {
        return 0;
    }
    let node: Node<Host> = decode(&quads[(link - address) as usize..]);
    let [left, right] = node.links.map(|child| list_nodes(by_height, tree, child.0));
    let height = left.max(right);
    by_height.resize(by_height.len().max(height + 1), Vec::new());
    by_height[height].push(link - address);
    height + 1
}

fn obtain_words(store: &Arc<Store>, mut words: Vec<u32>) -> Result<Arc<Block>, Error> {
    words.resize(words.len().next_multiple_of(4), 0);
    store.obtain_records(words.as_chunks().0, Vec::new())
}

fn obtain_displacements(store: &Arc<Store>, rig: &Rig, vertices: usize) -> Result<Arc<Block>, Error> {
    let quads = (rig.morph_targets.len() * VertexFrame::<Host>::QUADS as usize).saturating_mul(vertices);
    store.check_room(quads)?;
    let mut records = host::with_capacity(quads, "the morph targets")?;
    for target in &rig.morph_targets {
        records.extend((0..vertices).flat_map(|vertex| encode(target.displacement(vertex))));
    }
    store.obtain_records(&records, Vec::new())
}

/// Each vertex's [`Follower`]. Without `sources`, each is its own point.
fn obtain_followers(store: &Arc<Store>, mesh: &Mesh, sources: Option<&[u32]>) -> Result<Arc<Block>, Error> {
    let point = |vertex: u32| sources.map_or(vertex, |sources| sources[vertex as usize]);
    let bits = |vector: [f32; 3]| vector.map(|value| flushed(value).to_bits().0);
    // What vertices have in common if they share a normal. A vertex with none leaves its triangles flat.
    let seam = |vertex: u32| {
        let normal = bits(mesh.normals.get(vertex as usize).copied().unwrap_or_default());
        match sources {
            Some(_) => Some(([point(vertex); 3], normal)),
            None => (normal != [0; 3]).then(|| (bits(mesh.positions[vertex as usize]), normal)),
        }
    };
    let mut fans: HashMap<_, Vec<[u32; 3]>> = HashMap::new();
    for &corners in &mesh.triangles {
        for seam in corners.into_iter().filter_map(seam) {
            fans.entry(seam).or_default().push(corners.map(point));
        }
    }
    let (mut faces, mut placed) = (Vec::new(), HashMap::new());
    let mut place =
        |seam| {
            let (start, fan) = (faces.len() as u32, fans.remove(&seam).unwrap_or_default());
            faces.extend(fan.iter().flat_map(|corners| {
                encode(Face { corners: corners.map(Uint), material_slot: Uint::<Host>(0) })
            }));
            [start, fan.len() as u32]
        };
    let vertices = 0..mesh.positions.len() as u32;
    let runs: Vec<_> = vertices
        .clone()
        .map(|vertex| *placed.entry(seam(vertex)).or_insert_with_key(|seam| seam.map_or([0; 2], &mut place)))
        .collect();
    let fans = store.obtain_records(&faces, Vec::new())?;
    let follower = |(vertex, [start, length]): (u32, [u32; 2])| {
        encode(Follower::<Host> {
            point: Uint(point(vertex)),
            fan: Uint(fans.address() + start),
            fan_length: Uint(length),
        })
    };
    store.obtain_records(&vertices.zip(runs).flat_map(follower).collect::<Vec<_>>(), vec![fans.clone()])
}
