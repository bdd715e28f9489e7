//! The node hierarchy, validated and flattened.

use super::document::Document;
use super::node_poses::{NodePoses, NodeState};
use crate::load::{Context, Loaded};
use bitray_core::Pose;
use gltf_json::{self as json, Index};
use serde_json::Value;
use std::collections::HashSet;

const MAX_DEPTH: usize = 4096;

/// A node with what it inherits.
#[derive(Clone)]
pub(super) struct Node {
    pub index: usize,
    /// The parent's place in the same list.
    pub parent: Option<usize>,
    pub class: u32,
    depth: usize,
}

pub(super) struct Hierarchy {
    /// The default scene's nodes, depth first.
    pub nodes: Vec<Node>,
    /// The file's default pose.
    pub rest: NodePoses,
    /// All of the file's nodes, depth first.
    everything: Vec<Node>,
}

impl Hierarchy {
    pub(super) fn new(document: &Document) -> Loaded<Self> {
        let everything = walk(document, &parentless(&document.root))?;
        let reached: HashSet<usize> = everything.iter().map(|node| node.index).collect();
        if let Some(index) = (0..document.root.nodes.len()).find(|index| !reached.contains(index)) {
            return Err(format!("node {index} lies in or under a cycle of nodes"));
        }
        let first = (!document.root.scenes.is_empty()).then_some(Index::new(0));
        let nodes = match document.root.scene.or(first) {
            Some(scene) => walk(document, &document.get("scene", scene)?.nodes)?,
            None => everything.clone(),
        };
        let rest = poses([&everything, &nodes], document.root.nodes.iter().map(NodeState::new).collect())?;
        Ok(Self { nodes, rest, everything })
    }

    /// Where the nodes are, given a state for each of the file's.
    pub(super) fn poses(&self, states: Vec<NodeState>) -> Loaded<NodePoses> {
        poses([&self.everything, &self.nodes], states)
    }
}

/// The later traversal wins, so that a scene's roots are roots even if a node outside the scene lists them as children.
fn poses(walks: [&[Node]; 2], states: Vec<NodeState>) -> Loaded<NodePoses> {
    let mut worlds = vec![Pose::IDENTITY; states.len()];
    for nodes in walks {
        for &Node { index, parent, .. } in nodes {
            let local = states[index].local();
            worlds[index] = parent.map_or(local, |parent| worlds[nodes[parent].index] * local);
            if !worlds[index].is_finite() {
                return Err(format!("node {index}: its transform is not finite"));
            }
        }
    }
    Ok(NodePoses { states, worlds })
}

fn children(node: &json::Node) -> &[Index<json::Node>] {
    node.children.as_deref().unwrap_or_default()
}

fn parentless(root: &json::Root) -> Vec<Index<json::Node>> {
    let parented: HashSet<_> = root.nodes.iter().flat_map(children).collect();
    (0..root.nodes.len() as u32).map(Index::new).filter(|index| !parented.contains(index)).collect()
}

fn walk(document: &Document, roots: &[Index<json::Node>]) -> Loaded<Vec<Node>> {
    let mut nodes: Vec<Node> = Vec::new();
    let mut seen = vec![false; document.root.nodes.len()];
    let mut pending: Vec<_> = roots.iter().rev().map(|&root| (root, None)).collect();
    while let Some((index, parent)) = pending.pop() {
        let json = document.get("node", index)?;
        if std::mem::replace(&mut seen[index.value()], true) {
            return Err(format!("node {index} is reached twice: it has two parents, or lies in a cycle"));
        }
        pending.extend(children(json).iter().rev().map(|&child| (child, Some(nodes.len()))));
        nodes.push(Node::new(index.value(), json, parent, &nodes).about(format_args!("node {index}"))?);
    }
    Ok(nodes)
}

impl Node {
    fn new(index: usize, json: &json::Node, parent: Option<usize>, earlier: &[Node]) -> Loaded<Self> {
        let (inherited, depth) =
            parent.map_or((0, 1), |place| (earlier[place].class, earlier[place].depth + 1));
        if depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep"));
        }
        Ok(Self { index, parent, class: own_class(json)?.unwrap_or(inherited), depth })
    }
}

/// A node's semantic class. Other tools keep text under the same key, so only a number counts.
fn own_class(node: &json::Node) -> Loaded<Option<u32>> {
    let Some(extras) = &node.extras else { return Ok(None) };
    let extras: Value = serde_json::from_str(extras.get()).about("extras")?;
    let Value::Number(number) = &extras["semantic"] else { return Ok(None) };
    let class = number.as_u64().and_then(|class| u32::try_from(class).ok());
    class
        .map(Some)
        .ok_or_else(|| format!("extras.semantic is {number}, not a whole number from 0 to 2^32 - 2"))
}
