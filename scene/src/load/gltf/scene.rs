//! A file as a static scene.

use super::document::{Document, valid};
use super::frame;
use super::instances::Instances;
use super::nodes::{Hierarchy, Node};
use crate::load::files::Files;
use crate::load::{Context, Loaded};
use crate::{Light, LightKind, Scene, Viewpoint};
use bitray_core::{MAX_COORDINATE, Pose, xyz};
use gltf::json::extensions::scene::khr_lights_punctual::Type;
use std::f32::consts::FRAC_PI_4;

pub(in crate::load) fn scene(bytes: &[u8], files: &Files) -> Loaded<Scene> {
    let document = Document::new(bytes, files)?;
    let hierarchy = Hierarchy::new(&document)?;
    let mut instances = Instances::new(&document, &hierarchy)?;
    let mut scene = Scene::default();
    for node in &hierarchy.nodes {
        scene.instances.extend(instances.of(node, node.world, Pose::IDENTITY)?);
        scene.lights.extend(light(&document, node).about(format_args!("node {}", node.index))?);
        scene.viewpoints.extend(viewpoint(&document, node).about(format_args!("node {}", node.index))?);
    }
    if !document.root.animations.is_empty() {
        document.ignore("animations");
    }
    scene.ignored = document.ignored();
    scene.validate().map_err(|error| error.to_string())?;
    Ok(scene)
}

fn light(document: &Document, node: &Node) -> Loaded<Option<Light>> {
    let Some(link) = node.json.extensions.as_ref().and_then(|it| it.khr_lights_punctual.as_ref()) else {
        return Ok(None);
    };
    let all = document.root.extensions.as_ref().and_then(|it| it.khr_lights_punctual.as_ref());
    let json = all.and_then(|all| all.lights.get(link.light.value()));
    let json = json.ok_or_else(|| format!("there is no light {}", link.light))?;
    let (position, [_, direction, _]) = (node.world.translation(), frame::rigid(node.world).axes());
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

fn viewpoint(document: &Document, node: &Node) -> Loaded<Option<Viewpoint>> {
    let Some(index) = node.json.camera else { return Ok(None) };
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
    let [right, forward, up] = frame::rigid(node.world).axes();
    let pose = Pose::from_axes([forward, xyz::sub([0.0; 3], right), up], node.world.translation());
    let name = node.json.name.as_deref().or(camera.name.as_deref()).unwrap_or_default();
    document.spend(1, name.len())?;
    Ok(Some(Viewpoint { name: name.into(), pose, vertical_fov }))
}
