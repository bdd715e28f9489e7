//! A file as a tree of rigid parts.

use super::document::Document;
use super::frame;
use super::instances::Instances;
use super::nodes::Hierarchy;
use crate::load::Loaded;
use crate::load::files::Files;
use crate::{Asset, Part};
use bitray_core::Pose;
use std::collections::BTreeSet;

/// A node's transform, split into a part's rigid frame and the rest.
#[derive(Clone, Copy, Default)]
struct Split {
    part: Option<usize>,
    /// From the part's frame to the asset's.
    rigid: Pose,
    /// From the node's frame to the part's: the scale and shear that visuals and children must carry.
    stretch: Pose,
}

pub(in crate::load) fn asset(bytes: &[u8], files: &Files) -> Loaded<Asset> {
    let document = Document::new(bytes, files)?;
    let hierarchy = Hierarchy::new(&document)?;
    let instances = Instances::read(&document, &hierarchy, &BTreeSet::new())?;
    let meshes = instances.meshes(&hierarchy.rest);
    let nodes = || hierarchy.nodes.iter().map(|node| &document.root.nodes[node.index]);
    let has_lights =
        nodes().any(|node| node.extensions.as_ref().is_some_and(|it| it.khr_lights_punctual.is_some()));
    let has_cameras = nodes().any(|node| node.camera.is_some());
    let extras =
        [("animations", document.animations.is_some()), ("cameras", has_cameras), ("lights", has_lights)];
    extras.into_iter().filter(|&(_, is_present)| is_present).for_each(|(what, _)| document.ignore(what));
    let mut asset = Asset::default();
    let mut splits: Vec<Split> = Vec::new();
    for node in &hierarchy.nodes {
        let parent = node.parent.map_or_else(Split::default, |parent| splits[parent]);
        let in_parent_part = parent.stretch * hierarchy.rest.states[node.index].local();
        let origin = frame::rigid(in_parent_part);
        let (rigid, stretch) =
            (parent.rigid * origin, (origin.inverse() * in_parent_part).with_translation([0.0; 3]));
        let mut visuals = instances.of(node, &meshes, stretch, rigid.inverse()).into_iter();
        let own = Part {
            name: document.root.nodes[node.index].name.clone().unwrap_or_default(),
            parent: parent.part,
            origin,
            visual: visuals.next(),
            ..Part::default()
        };
        let part = Some(asset.add(own));
        asset.parts.extend(visuals.map(|copy| Part { parent: part, ..copy.into() }));
        splits.push(Split { part, rigid, stretch });
    }
    asset.validate().map_err(|error| error.to_string())?;
    Ok(asset)
}
