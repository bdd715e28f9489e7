//! A file as a scene.

use super::deform::Shape;
use super::document::{Document, valid};
use super::frame;
use super::instances::Instances;
use super::node_poses::NodePoses;
use super::nodes::Hierarchy;
use crate::load::files::Files;
use crate::load::{Context, Loaded};
use crate::{Instance, Light, LightKind, Scene, Viewpoint};
use bitray_core::{MAX_COORDINATE, Pose, xyz};
use gltf_json as json;
use gltf_json::extensions::scene::khr_lights_punctual::Type;
use std::collections::BTreeSet;
use std::f32::consts::FRAC_PI_4;

pub(in crate::load) fn scene(bytes: &[u8], files: &Files) -> Loaded<Scene> {
    let document = Document::new(bytes, files)?;
    if document.animations.is_some() {
        document.ignore("animations");
    }
    Stage::read(&document, &BTreeSet::new())?.at_rest()
}

/// All that a scene is made of, but the poses of its nodes.
pub(super) struct Stage {
    pub hierarchy: Hierarchy,
    instances: Instances,
    /// Each with the index of the node that will place it.
    lights: Vec<(usize, Light)>,
    viewpoints: Vec<(usize, Viewpoint)>,
    ignored: Vec<String>,
}

impl Stage {
    /// `morphed` holds the nodes whose weights a clip may set.
    pub(super) fn read(document: &Document, morphed: &BTreeSet<usize>) -> Loaded<Self> {
        let hierarchy = Hierarchy::new(document)?;
        let instances = Instances::read(document, &hierarchy, morphed)?;
        let (mut lights, mut viewpoints) = (Vec::new(), Vec::new());
        for index in hierarchy.nodes.iter().map(|node| node.index) {
            let (node, subject) = (&document.root.nodes[index], format_args!("node {index}"));
            lights.extend(light(document, node).about(subject)?.map(|light| (index, light)));
            viewpoints.extend(viewpoint(document, node).about(subject)?.map(|view| (index, view)));
        }
        Ok(Self { hierarchy, instances, lights, viewpoints, ignored: document.files.ignored() })
    }

    pub(super) fn at_rest(&self) -> Loaded<Scene> {
        self.scene(&self.hierarchy.rest)
    }

    /// Each instance of the scene with the mesh that a part would play, and its shape.
    pub(super) fn playable(&self, poses: &NodePoses) -> impl Iterator<Item = (Instance, &Shape)> {
        let meshes = self.instances.playable_meshes();
        self.hierarchy.nodes.iter().flat_map(move |node| {
            let instances = self.instances.of(node, &meshes, poses.worlds[node.index], Pose::IDENTITY);
            instances.into_iter().zip(self.instances.shape_of(node).into_iter().cycle())
        })
    }

    pub(super) fn scene(&self, poses: &NodePoses) -> Loaded<Scene> {
        let (meshes, worlds) = (self.instances.meshes(poses), &poses.worlds);
        let nodes = self.hierarchy.nodes.iter();
        let instances =
            nodes.flat_map(|node| self.instances.of(node, &meshes, worlds[node.index], Pose::IDENTITY));
        let scene = Scene {
            lights: self.lights.iter().map(|(node, light)| place_light(*light, worlds[*node])).collect(),
            viewpoints: self.viewpoints.iter().map(|(node, view)| place_view(view, worlds[*node])).collect(),
            ignored: self.ignored.clone(),
            ..instances.collect()
        };
        scene.validate().map_err(|error| error.to_string())?;
        Ok(scene)
    }
}

fn place_light(light: Light, world: Pose) -> Light {
    let (position, [_, direction, _]) = (world.translation(), frame::rigid(world).axes());
    let kind = match light.kind {
        LightKind::Point { .. } => LightKind::Point { position },
        LightKind::Directional { .. } => LightKind::Directional { direction },
        LightKind::Spot { inner_angle, outer_angle, .. } => {
            LightKind::Spot { position, direction, inner_angle, outer_angle }
        }
    };
    Light { kind, ..light }
}

fn place_view(viewpoint: &Viewpoint, world: Pose) -> Viewpoint {
    let [right, forward, up] = frame::rigid(world).axes();
    let pose = Pose::from_axes([forward, xyz::sub([0.0; 3], right), up], world.translation());
    Viewpoint { pose, ..viewpoint.clone() }
}

/// A node's light, yet to be placed.
fn light(document: &Document, node: &json::Node) -> Loaded<Option<Light>> {
    let Some(link) = node.extensions.as_ref().and_then(|it| it.khr_lights_punctual.as_ref()) else {
        return Ok(None);
    };
    let all = document.root.extensions.as_ref().and_then(|it| it.khr_lights_punctual.as_ref());
    let json = all.and_then(|all| all.lights.get(link.light.value()));
    let json = json.ok_or_else(|| format!("there is no light {}", link.light))?;
    let (position, direction) = Default::default();
    let kind = match valid("the light's type", json.type_)? {
        Type::Point => LightKind::Point { position },
        Type::Directional => LightKind::Directional { direction },
        Type::Spot => {
            let cone = json.spot.as_ref().map(|spot| (spot.inner_cone_angle, spot.outer_cone_angle));
            let (inner, outer_angle) = cone.unwrap_or((0.0, FRAC_PI_4));
            LightKind::Spot { position, direction, inner_angle: inner.min(outer_angle), outer_angle }
        }
    };
    // Exporters write both zero and huge numbers for "no limit".
    let range = json.range.filter(|&range| range > 0.0 && range <= MAX_COORDINATE);
    Ok(Some(Light { range, ..Light::new(kind, xyz::scale(json.color, json.intensity)) }))
}

/// A node's camera, yet to be placed.
fn viewpoint(document: &Document, node: &json::Node) -> Loaded<Option<Viewpoint>> {
    let Some(index) = node.camera else { return Ok(None) };
    let camera = document.get("camera", index)?;
    let Some(perspective) = &camera.perspective else {
        document.ignore("orthographic cameras");
        return Ok(None);
    };
    let vertical_fov = perspective.yfov.to_degrees();
    if vertical_fov <= 0.0 || vertical_fov >= 180.0 {
        document.ignore("cameras with no valid field of view");
        return Ok(None);
    }
    let name = node.name.as_deref().or(camera.name.as_deref()).unwrap_or_default();
    document.spend(1, name.len())?;
    Ok(Some(Viewpoint { name: name.into(), pose: Pose::IDENTITY, vertical_fov }))
}
