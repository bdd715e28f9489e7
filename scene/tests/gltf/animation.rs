//! Clips against closed forms, what their scenes share, and broken clips.

use crate::builder::*;
use bitray_core::Pose;
use bitray_scene::{Animation, Clip, LightKind, Scene, animation_from_bytes, scene_from_bytes};
use serde_json::json;
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};
use std::sync::Arc;

const STILL: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// The triangle with one channel.
fn moving<const N: usize>(path: &str, interpolation: &str, times: &[f32], values: &[[f32; N]]) -> File {
    let mut file = File::triangle();
    file.animate(0, path, interpolation, times, values);
    file
}

fn play(file: &File) -> Animation {
    animation_from_bytes(&file.glb()).unwrap()
}

fn pose(file: &File, seconds: f32) -> Pose {
    play(file).scene_at(0, seconds).unwrap().instances[0].transform
}

/// A turn about glTF's up axis.
fn yaw(radians: f32) -> [f32; 4] {
    [0.0, (radians / 2.0).sin(), 0.0, (radians / 2.0).cos()]
}

#[track_caller]
fn assert_yaw(pose: Pose, radians: f32) {
    assert_close(
        pose.0.as_flattened(),
        Pose::from_axis_angle([0.0, 0.0, 1.0], radians).0.as_flattened(),
        1e-6,
    );
}

#[test]
fn steps_and_lines_pass_through_their_keys_and_hold_at_the_ends() {
    let times = [f32::NEG_INFINITY, 0.0, 1.0, 1.5, 3.0, 3.5, 4.0, 9.0, f32::INFINITY];
    let heights = |interpolation| {
        let keys = [[0.0, 2.0, 0.0], [0.0, 10.0, 0.0], [0.0, -4.0, 0.0]];
        let file = moving("translation", interpolation, &[1.0, 3.0, 4.0], &keys);
        assert_eq!(play(&file).clips(), [Clip { name: String::new(), duration: 4.0 }]);
        times.map(|seconds| pose(&file, seconds).translation()[2])
    };
    assert_eq!(heights("STEP"), [2.0, 2.0, 2.0, 2.0, 10.0, 10.0, -4.0, -4.0, -4.0]);
    assert_eq!(heights("LINEAR"), [2.0, 2.0, 2.0, 4.0, 10.0, 3.0, -4.0, -4.0, -4.0]);
}

#[test]
fn a_spline_gives_back_a_cubic() {
    let key = |t: f32| [3.0 * t * t, t * t * t, 3.0 * t * t].map(|x| [x, 0.0, 0.0]);
    let file =
        moving("translation", "CUBICSPLINE", &[1.0, 3.0, 3.5], [1.0, 3.0, 3.5].map(key).as_flattened());
    for t in [1.0, 1.25, 2.0, 2.75, 3.0, 3.25, 3.5] {
        assert_eq!(pose(&file, t).translation(), [t * t * t, 0.0, 0.0]);
    }
    assert_eq!([0.0, 9.0].map(|t| pose(&file, t).translation()[0]), [1.0, 42.875]);
}

#[test]
fn rotations_turn_steadily_the_short_way_whatever_the_length_of_their_keys() {
    for (angle, length) in [(3.0, 1.0), (3.0, -1.0), (-1.0, 5.0), (1e-4, 1.0), (0.0, -1.0)] {
        let file =
            moving("rotation", "LINEAR", &[0.0, 1.0], &[STILL, yaw(angle).map(|value| value * length)]);
        for share in [0.1, 0.25, 0.5, 0.9] {
            assert_yaw(pose(&file, share), angle * share);
        }
    }
    let (flat, turned) = ([0.0; 4], yaw(1.0));
    let spline = |end| moving("rotation", "CUBICSPLINE", &[0.0, 1.0], &[flat, turned, flat, flat, end, flat]);
    assert_yaw(pose(&spline(STILL), 0.5), 0.5);
    assert_yaw(pose(&spline(turned.map(|value| -value)), 0.5), 1.0);
}

#[test]
fn single_keys_jumps_and_early_keys_play() {
    assert_eq!(
        pose(&moving("scale", "LINEAR", &[2.0], &[[1.0, 2.0, 3.0]]), 1.0),
        Pose::from_scale([1.0, 3.0, 2.0])
    );
    let keys = [0.0, 2.0, 10.0, 12.0].map(|x| [x, 0.0, 0.0]);
    let file = moving("translation", "LINEAR", &[-1.0, 1.0, 1.0, 2.0], &keys);
    assert_eq!([0.0, 1.0, 1.5].map(|t| pose(&file, t).translation()[0]), [1.0, 10.0, 11.0]);
}

#[test]
fn integer_outputs_are_shares_of_their_full_scale() {
    let mut file = moving("rotation", "LINEAR", &[0.0, 1.0], &[STILL; 2]);
    let outputs = [
        file.accessor(I8, &[[0i8, 0, 0, 127], [0, -128, 0, 127]]),
        file.accessor(I16, &[[0i16, 0, 0, 32767], [0, -23170, 0, 23170]]),
    ];
    for output in outputs {
        file.json["accessors"][output]["normalized"] = json!(true);
        file.json["animations"][0]["samplers"][0]["output"] = json!(output);
        assert_yaw(pose(&file, 0.5), -FRAC_PI_2 / 2.0);
    }
    let mut file = moving("weights", "LINEAR", &[0.0, 1.0], &[[0.0]; 2]);
    file.primitive()["targets"] = json!([{"POSITION": file.accessor(F32, &[[10f32, 0.0, 0.0]; 3])}]);
    for output in [file.accessor(U8, &[[51u8], [255]]), file.accessor(U16, &[[13107u16], [65535]])] {
        file.json["animations"][0]["samplers"][0]["output"] = json!(output);
        assert_eq!(play(&file).scene_at(0, 0.5).unwrap().instances[0].mesh.positions[0][0], 7.0);
    }
}

#[test]
fn a_channel_leaves_the_other_properties_alone_even_in_a_matrix() {
    let mut file = moving("translation", "STEP", &[0.0], &[[7.0, 8.0, 9.0]]);
    let nodes = [
        json!({"mesh": 0, "rotation": yaw(FRAC_PI_2), "scale": [-2, 3, 4]}),
        json!({"mesh": 0, "matrix": [0,0,2,0, 0,3,0,0, 4,0,0,0, 1,1,1,1]}),
    ];
    for node in nodes {
        file.json["nodes"][0] = node;
        assert_close(&pose(&file, 0.0).point([1.0, -1.0, 1.0]), &[11.0, -11.0, 11.0], 1e-5);
    }
}

/// A turning root carries a camera, a light, a plain mesh, a skinned one, and two that morph, of which one is animated.
fn troupe() -> File {
    let mut file = File::textured();
    file.attribute("NORMAL", F32, &[[1f32, 0.0, 0.0]; 3]);
    file.attribute("TANGENT", F32, &[[0f32, 1.0, 0.0, 1.0]; 3]);
    file.attribute("JOINTS_0", U8, &[[0u8; 4]; 3]);
    file.attribute("WEIGHTS_0", F32, &[[1f32, 0.0, 0.0, 0.0]; 3]);
    file.primitive()["targets"] = json!([{"POSITION": file.accessor(F32, &[[8f32, 0.0, 0.0]; 3])}]);
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "spot"}]}});
    file.json["cameras"] = json!([{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}]);
    file.json["skins"] = json!([{"joints": [0]}]);
    file.json["nodes"] = json!([
        {"children": [1, 2, 3, 4, 5]},
        {"camera": 0, "translation": [0, 0, 2], "extensions": {"KHR_lights_punctual": {"light": 0}}},
        {"mesh": 0}, {"mesh": 0, "skin": 0}, {"mesh": 0, "weights": [0.5]}, {"mesh": 0, "weights": [0.5]},
    ]);
    file.animate(0, "rotation", "LINEAR", &[0.0, 2.0], &[STILL, [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2]]);
    file.animate(5, "weights", "LINEAR", &[0.0, 1.0], &[[0.5], [1.0]]);
    file
}

#[test]
fn the_default_pose_is_that_of_the_static_scene() {
    let still = troupe().scene();
    assert_eq!(still.ignored, ["animations"]);
    assert_eq!(play(&troupe()).scene_at(0, 0.0).unwrap(), Scene { ignored: Vec::new(), ..still });
}

#[test]
fn scenes_share_all_that_does_not_deform() {
    let mut file = troupe();
    push(&mut file.json["animations"], json!({"name": "rest"}));
    let animation = play(&file);
    let shared = |clip| {
        let [early, late] = [0.5, 1.5].map(|seconds| animation.scene_at(clip, seconds).unwrap().instances);
        assert!(early.iter().zip(&late).all(|(a, b)| Arc::ptr_eq(&a.materials, &b.materials)));
        early.iter().zip(&late).map(|(a, b)| Arc::ptr_eq(&a.mesh, &b.mesh)).collect::<Vec<_>>()
    };
    assert_eq!((shared(0), shared(1)), (vec![true, false, true, false], vec![true; 4]));
    let late =
        std::thread::scope(|scope| scope.spawn(|| animation.scene_at(0, 1.5)).join()).unwrap().unwrap();
    assert_eq!([0, 2, 3].map(|id| late.instances[id].mesh.positions[0][0]), [1.0, 5.0, 9.0]);
}

#[test]
fn cameras_and_lights_follow_their_nodes() {
    let scene = play(&troupe()).scene_at(0, 2.0).unwrap();
    let LightKind::Spot { position, direction, .. } = scene.lights[0].kind else { panic!() };
    assert_close(&[position, direction].concat(), &[2.0, 0.0, 0.0, -1.0, 0.0, 0.0], 1e-6);
    let expected = Pose::looking_at([2.0, 0.0, 0.0], [0.0; 3]);
    assert_close(scene.viewpoints[0].pose.0.as_flattened(), expected.0.as_flattened(), 1e-6);
}

#[test]
fn a_node_may_shrink_to_nothing() {
    for end in
        [[0.0; 3], [0.0, 1.0, 1.0], [1.0, 0.0, 1.0], [1.0, 1.0, 0.0], [1e-20; 3], [1e-44; 3], [-1.0; 3]]
    {
        let mut file = troupe();
        file.animate(0, "scale", "LINEAR", &[0.0, 1.0], &[[1.0; 3], end]);
        for seconds in [0.5, 1.0] {
            let scene = play(&file).scene_at(0, seconds).unwrap();
            scene.validate().unwrap();
            assert_eq!((scene.instances.len(), scene.lights.len(), scene.viewpoints.len()), (4, 1, 1));
        }
    }
}

#[test]
fn channels_of_extensions_are_passed_over() {
    let mut file = troupe();
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/cameras/0/perspective/yfov"}});
    file.json["animations"][0]["channels"][0]["target"] = json!({"path": "pointer", "extensions": pointer});
    file.json["extensionsUsed"] = json!(["KHR_animation_pointer"]);
    assert_eq!(file.scene().ignored, ["KHR_animation_pointer", "animations"]);
    assert_eq!(play(&file).scene_at(0, 1.0).unwrap().ignored, ["KHR_animation_pointer"]);
}

#[track_caller]
fn assert_unplayable(file: &File, words: &str) {
    let message = animation_from_bytes(&file.glb()).unwrap_err().to_string();
    assert!(message.starts_with("<bytes>: ") && message.contains(words), "{message:?} lacks {words:?}");
    assert!(file.scene().ignored.contains(&"animations".into()));
}

#[test]
fn a_broken_clip_is_named_and_leaves_the_static_scene() {
    let faults = [
        ("/animations", json!(7), "animations: invalid type"),
        ("/animations/0/channels/0/sampler", json!(5), "animation 0: channel 0: there is no sampler 5"),
        ("/animations/0/channels/0/target/node", json!(9), "no node 9"),
        ("/animations/0/channels/0/target/path", json!("colour"), "colour"),
        ("/animations/0/channels/0/target/path", json!("scale"), "its output: it has 4 components, not 3"),
        ("/animations/0/channels/1/target/node", json!(0), "node 0: it has no morph targets"),
        (
            "/animations/0/channels/1",
            json!({"sampler": 0, "target": {"node": 0, "path": "rotation"}}),
            "same target",
        ),
        ("/animations/0/samplers/0/interpolation", json!("BEZIER"), "BEZIER"),
        ("/animations/0/samplers/0/interpolation", json!("CUBICSPLINE"), "8 numbers, but its 2 keys need 24"),
        ("/animations/0/samplers/0/input", json!(0), "its input: it has 3 components"),
        ("/animations/0/samplers/0/output", json!(99), "no accessor 99"),
    ];
    for (pointer, value, words) in faults {
        let mut file = troupe();
        *file.json.pointer_mut(pointer).unwrap() = value;
        assert_unplayable(&file, words);
    }
    assert_unplayable(&moving::<3>("scale", "STEP", &[], &[]), "no keys");
    assert_unplayable(&moving("scale", "STEP", &[1.0, 0.5], &[[1.0; 3]; 2]), "go back from 1 to 0.5 s");
    assert_unplayable(&moving("scale", "STEP", &[f32::NAN], &[[1.0; 3]]), "time is NaN");
    assert_unplayable(&moving("scale", "STEP", &[0.0], &[[f32::INFINITY; 3]]), "holds inf");
    assert_unplayable(&moving("rotation", "STEP", &[0.0, 1.0], &[STILL, [0.0; 4]]), "key 1 is zero");
    let mut file = moving("weights", "STEP", &[0.0], &[[1.0]]);
    file.primitive()["targets"] = json!([{"POSITION": 99}]);
    assert_unplayable(&file, "morph target 0: there is no accessor 99");
    file.primitive()["targets"] = json!([{"POSITION": file.accessor(F32, &[[f32::NAN; 3]; 3])}]);
    assert_unplayable(&file, "morph target 0: it holds NaN");
}

#[test]
fn a_bad_clip_time_or_pose_is_an_error() {
    let refusal = |file: &File, clip, seconds| play(file).scene_at(clip, seconds).unwrap_err().to_string();
    assert_eq!(refusal(&File::triangle(), 0, 1.0), "clip 0 at 1 s: there is no such clip among the file's 0");
    assert!(refusal(&troupe(), 0, f32::NAN).contains("not a number"));
    assert!(refusal(&moving("scale", "STEP", &[0.0], &[[1e7; 3]]), 0, 0.0).contains("bounding box"));
}

#[test]
fn no_replaced_json_value_panics_and_none_in_a_clip_stops_the_static_scene() {
    for (pointer, changed) in troupe().with_each_value_replaced() {
        let bytes = changed.glb();
        if let Ok(scene) = animation_from_bytes(&bytes).and_then(|animation| animation.scene_at(0, 0.7)) {
            scene.validate().unwrap();
        }
        assert!(!pointer.starts_with("/animations") || scene_from_bytes(&bytes).is_ok(), "{pointer}");
    }
}
