//! The node hierarchy, checked and laid flat.

use super::document::Document;
use super::frame;
use crate::load::{Context, Loaded};
use bitray_core::Pose;
use gltf::json::{self, Index};
use serde_json::Value;
use std::collections::HashSet;

const MAX_DEPTH: usize = 4096;

/// A node with what it inherits.
pub(super) struct Node<'a> {
    pub index: usize,
    pub json: &'a json::Node,
    /// The parent's place in the same list.
    pub parent: Option<usize>,
    pub local: Pose,
    pub world: Pose,
    pub class: u32,
    depth: usize,
}

pub(super) struct Hierarchy<'a> {
    /// The default scene's nodes, depth first.
    pub nodes: Vec<Node<'a>>,
    /// The world transform of each of the file's nodes, since a skin's joints may lie outside the scene.
    pub worlds: Vec<Pose>,
}

impl<'a> Hierarchy<'a> {
    pub(super) fn new(document: &'a Document) -> Loaded<Self> {
        let everything = walk(document, &parentless(&document.root))?;
        let mut worlds = vec![None; document.root.nodes.len()];
        everything.iter().for_each(|node| worlds[node.index] = Some(node.world));
        let reached = |(index, world): (usize, Option<Pose>)| {
            world.ok_or_else(|| format!("node {index} lies in or under a cycle of nodes"))
        };
        let worlds = worlds.into_iter().enumerate().map(reached).collect::<Loaded<_>>()?;
        let first = (!document.root.scenes.is_empty()).then_some(Index::new(0));
        let nodes = match document.root.scene.or(first) {
            Some(scene) => walk(document, &document.get("scene", scene)?.nodes)?,
            None => everything,
        };
        Ok(Self { nodes, worlds })
    }
}

fn children(node: &json::Node) -> &[Index<json::Node>] {
    node.children.as_deref().unwrap_or_default()
}

fn parentless(root: &json::Root) -> Vec<Index<json::Node>> {
    let parented: HashSet<_> = root.nodes.iter().flat_map(children).collect();
    (0..root.nodes.len() as u32).map(Index::new).filter(|index| !parented.contains(index)).collect()
}

fn walk<'a>(document: &'a Document, roots: &[Index<json::Node>]) -> Loaded<Vec<Node<'a>>> {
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

impl<'a> Node<'a> {
    fn new(index: usize, json: &'a json::Node, parent: Option<usize>, earlier: &[Node]) -> Loaded<Self> {
        let local = match json.matrix {
            Some(matrix) => frame::from_columns(matrix),
            None => frame::from_parts(json.translation, json.rotation.map(|rotation| rotation.0), json.scale),
        };
        let (world, inherited, depth) = match parent.map(|parent| &earlier[parent]) {
            Some(parent) => (parent.world * local, parent.class, parent.depth + 1),
            None => (local, 0, 1),
        };
        if depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep"));
        }
        if !world.is_finite() {
            return Err("its transform is not finite".into());
        }
        Ok(Self { index, json, parent, local, world, class: own_class(json)?.unwrap_or(inherited), depth })
    }

    pub(super) fn name(&self) -> &'a str {
        self.json.name.as_deref().unwrap_or_default()
    }
}

/// Other tools keep text under the same key, so only a number counts.
fn own_class(node: &json::Node) -> Loaded<Option<u32>> {
    let Some(extras) = &node.extras else { return Ok(None) };
    let extras: Value = serde_json::from_str(extras.get()).about("extras")?;
    let Value::Number(number) = &extras["semantic"] else { return Ok(None) };
    let class = number.as_u64().and_then(|class| u32::try_from(class).ok());
    class
        .map(Some)
        .ok_or_else(|| format!("extras.semantic is {number}, not a whole number from 0 to 2^32 - 2"))
}
