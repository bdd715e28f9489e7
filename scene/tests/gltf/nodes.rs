//! Ids, classes, transforms, lights, cameras and parts.

use crate::builder::*;
use bitray_core::Pose;
use bitray_scene::{Joint, LightKind, Scene, asset_from_bytes};
use serde_json::json;
use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

/// A quarter turn to the left about glTF's up axis.
const TURN: [f32; 4] = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];

fn tree() -> File {
    let mut file = File::triangle();
    push(&mut file.json["meshes"], json!({"primitives": [{"attributes": {"POSITION": 0}, "mode": 0}]}));
    file.json["scenes"] = json!([{}, {"nodes": [3, 0]}]);
    file.json["scene"] = json!(1);
    file.json["nodes"] = json!([
        {"name": "last", "mesh": 0, "extras": {"semantic": "chair"}},
        {"name": "dots", "mesh": 1},
        {"name": "twig", "mesh": 0, "children": [4], "rotation": TURN, "translation": [1, 0, 0]},
        {"name": "root", "children": [2, 1], "extras": {"semantic": 70_000}, "scale": [-2, 3, 4]},
        {"name": "leaf ❤", "mesh": 0, "extras": {"semantic": 5.0}, "matrix": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,1,0,1]},
    ]);
    file
}

#[test]
fn mesh_nodes_of_the_default_scene_are_numbered_depth_first() {
    let scene = tree().scene();
    let labels: Vec<_> =
        scene.instances.iter().map(|instance| (instance.name.as_str(), instance.class)).collect();
    assert_eq!(labels, [("twig", 70_000), ("leaf ❤", 5), ("dots", 70_000), ("last", 0)]);
    assert!(Arc::ptr_eq(&scene.instances[0].mesh, &scene.instances[3].mesh));
    assert_eq!(scene.ignored, ["points"]);
}

#[test]
fn transforms_compose_from_leaf_to_root() {
    // (1, 2, 3) moves to (1, 3, 3), turns to (3, 3, -1), moves to (4, 3, -1) and scales to (-8, 9, -4).
    assert_close(&world_triangles(&tree().scene())[1][0], &[-8.0, 4.0, 9.0], 1e-5);
}

#[test]
fn an_asset_has_rigid_parts_and_looks_like_the_scene() {
    let mut asset = asset_from_bytes(&tree().glb()).unwrap();
    let links: Vec<_> = asset.parts.iter().map(|part| (part.name.as_str(), part.parent)).collect();
    assert_eq!(
        links,
        [("root", None), ("twig", Some(0)), ("leaf ❤", Some(1)), ("dots", Some(0)), ("last", None)]
    );
    let (mut frames, mut posed) = (Vec::<Pose>::new(), Scene::default());
    for part in &asset.parts {
        let frame = part.parent.map_or(Pose::IDENTITY, |parent| frames[parent]) * part.origin;
        posed.instances.extend(part.visual.iter().map(|it| it.clone().with_transform(frame * it.transform)));
        frames.push(frame);
    }
    let corners = |scene: &Scene| world_triangles(scene).into_flattened().into_flattened();
    assert_close(&corners(&posed), &corners(&tree().scene()), 1e-4);
    asset.part_mut("twig").unwrap().joint = Joint::Revolute { axis: [0.0, 0.0, 1.0] };
    assert_eq!(asset.joint_count(), 1);
}

#[test]
fn gpu_instancing_makes_an_instance_or_part_for_each_copy() {
    let mut file = File::triangle();
    let moves = file.accessor(F32, &[[0f32, 0.0, 0.0], [10.0, 0.0, 0.0]]);
    let scales = file.accessor(F32, &[[1f32; 3], [2.0; 3]]);
    let instancing = json!({"attributes": {"TRANSLATION": moves, "SCALE": scales}});
    file.json["nodes"][0] =
        json!({"mesh": 0, "scale": [3, 1, 1], "extensions": {"EXT_mesh_gpu_instancing": instancing}});
    let firsts: Vec<_> = world_triangles(&file.scene()).iter().map(|triangle| triangle[0]).collect();
    assert_eq!(firsts, [[3.0, -3.0, 2.0], [36.0, -6.0, 4.0]]);
    assert_eq!(asset_from_bytes(&file.glb()).unwrap().parts.len(), 2);
}

#[test]
fn lights_and_cameras_point_along_their_nodes() {
    let mut file = File::triangle();
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [
        {"type": "spot", "color": [1, 0.5, 0], "intensity": 8, "range": 5, "spot": {"outerConeAngle": 0.5}},
    ]}});
    file.json["cameras"] = json!([
        {"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}},
        {"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 1, "znear": 0, "zfar": 1}},
    ]);
    file.json["nodes"] = json!([
        {"camera": 0, "rotation": TURN, "translation": [1, 2, 3], "scale": [2, 2, 2], "children": [1]},
        {"camera": 1, "extensions": {"KHR_lights_punctual": {"light": 0}}},
    ]);
    let scene = file.scene();
    let ([light], [view]) = (&scene.lights[..], &scene.viewpoints[..]) else { panic!("{scene:?}") };
    let LightKind::Spot { position, direction, inner_angle: 0.0, outer_angle: 0.5 } = light.kind else {
        panic!()
    };
    assert_close(&[position, direction].concat(), &[1.0, -3.0, 2.0, -1.0, 0.0, 0.0], 1e-6);
    assert_eq!((light.intensity, light.range), ([8.0, 4.0, 0.0], Some(5.0)));
    assert_close(
        view.pose.0.as_flattened(),
        Pose::looking_at(position, [0.0, -3.0, 2.0]).0.as_flattened(),
        1e-6,
    );
    assert_close(&[view.vertical_fov], &[57.29578], 1e-4);
    assert_eq!(scene.ignored, ["orthographic cameras"]);
}
