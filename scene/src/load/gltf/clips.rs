//! Reading a file's animations.

use super::accessor::Accessor;
use super::animation::Clip;
use super::curve::{Curve, Interpolation};
use super::document::Document;
use super::node_poses::Property;
use super::parse::typed;
use crate::load::{Context, Loaded};
use gltf_json::{self as json, Index};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeSet;

/// One property of one node, over time.
pub(super) struct Channel {
    pub node: usize,
    pub property: Property,
    pub curve: Curve,
}

#[derive(Deserialize)]
struct ClipJson {
    #[serde(default)]
    name: String,
    #[serde(default)]
    channels: Vec<ChannelJson>,
    #[serde(default)]
    samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
struct ChannelJson {
    sampler: usize,
    target: Target,
}

/// A channel's target. One with no node belongs to an extension, which has paths of its own.
#[derive(Deserialize)]
struct Target {
    node: Option<Index<json::Node>>,
    path: Value,
}

#[derive(Deserialize)]
struct Sampler {
    input: Index<json::Accessor>,
    output: Index<json::Accessor>,
    #[serde(default)]
    interpolation: Interpolation,
}

pub(super) fn read(document: &Document) -> Loaded<Vec<(Clip, Vec<Channel>)>> {
    let Some(json) = &document.animations else { return Ok(Vec::new()) };
    let clips: Vec<ClipJson> = typed(json).about("animations")?;
    let read = |(index, json)| clip(document, json).about(format_args!("animation {index}"));
    clips.into_iter().enumerate().map(read).collect()
}

fn clip(document: &Document, json: ClipJson) -> Loaded<(Clip, Vec<Channel>)> {
    let (mut channels, mut targets) = (Vec::new(), BTreeSet::new());
    for (index, link) in json.channels.into_iter().enumerate() {
        let Some(channel) = channel(document, link, &json.samplers).about(format_args!("channel {index}"))?
        else {
            continue;
        };
        if !targets.insert((channel.node, channel.property)) {
            return Err(format!("channel {index} has the same target as an earlier one; remove either"));
        }
        channels.push(channel);
    }
    let duration = channels.iter().map(|channel| channel.curve.end()).fold(0.0, f32::max);
    Ok((Clip { name: json.name, duration }, channels))
}

fn channel(document: &Document, json: ChannelJson, samplers: &[Sampler]) -> Loaded<Option<Channel>> {
    let Some(index) = json.target.node else { return Ok(None) };
    let (node, property) = (document.get("node", index)?, typed(json.target.path).about("its path")?);
    let sampler =
        samplers.get(json.sampler).ok_or_else(|| format!("there is no sampler {}", json.sampler))?;
    let times = Accessor::open(document, sampler.input)?.floats::<1>(document).about("its input")?;
    let output = Accessor::open(document, sampler.output)?;
    let (width, values) = match property {
        Property::Translation | Property::Scale => (3, output.floats::<3>(document).map(Vec::into_flattened)),
        Property::Rotation => (4, output.normalized().floats::<4>(document).map(Vec::into_flattened)),
        Property::Weights => {
            let targets = morph_targets(document, node).about(format_args!("node {index}"))?;
            (targets, output.normalized().floats::<1>(document).map(Vec::into_flattened))
        }
    };
    let values = values.about("its output")?;
    let curve = Curve::new(times.into_flattened(), values, width, sampler.interpolation, property)?;
    Ok(Some(Channel { node: index.value(), property, curve }))
}

fn morph_targets(document: &Document, node: &json::Node) -> Loaded<usize> {
    let mesh = node.mesh.map(|mesh| document.get("mesh", mesh)).transpose()?;
    let primitives = mesh.map_or(&[][..], |mesh| &mesh.primitives);
    // Every channel of every clip may count the same mesh's targets again.
    document.spend(primitives.len() as u64, size_of::<usize>())?;
    let most = primitives.iter().filter_map(|primitive| Some(primitive.targets.as_ref()?.len())).max();
    most.filter(|&count| count > 0).ok_or_else(|| "it has no morph targets to weigh".into())
}
