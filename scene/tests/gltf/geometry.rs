//! Accessors, topologies, morphs and skins.

use crate::builder::*;
use serde_json::json;
use std::f32::consts::FRAC_1_SQRT_2;

#[test]
fn y_up_becomes_z_up() {
    let mut file = File::triangle();
    file.attribute("NORMAL", F32, &[[0f32, 1.0, 0.0]; 3]);
    file.attribute("TANGENT", F32, &[[0f32, 0.0, 1.0, -1.0]; 3]);
    let mesh = file.mesh();
    assert_eq!(mesh.positions, [[1.0, -3.0, 2.0], [4.0, -6.0, 5.0], [7.0, -10.0, 8.0]]);
    assert_eq!((mesh.normals[2], mesh.tangents[2]), ([0.0, 0.0, 1.0], [0.0, -1.0, 0.0, -1.0]));
    assert_eq!(mesh.triangles, [[0, 1, 2]]);
}

#[test]
fn strips_and_fans_keep_their_winding() {
    let mut file = File::triangle();
    file.attribute("POSITION", F32, &[[0f32; 3]; 5]);
    file.primitive()["mode"] = json!(5);
    assert_eq!(file.mesh().triangles, [[0, 1, 2], [1, 3, 2], [2, 3, 4]]);
    file.primitive()["mode"] = json!(6);
    assert_eq!(file.mesh().triangles, [[1, 2, 0], [2, 3, 0], [3, 4, 0]]);
}

#[test]
fn indices_of_each_width_pick_only_their_vertices() {
    let mut file = File::triangle();
    file.attribute("POSITION", F32, &(0..70_000).map(|x| [x as f32, 0.0, 0.0]).collect::<Vec<_>>());
    let cases = [
        (file.accessor(U8, &[[200u8], [1], [7]]), 200.0),
        (file.accessor(U16, &[[300u16], [1], [7]]), 300.0),
        (file.accessor(U32, &[[69_999u32], [1], [7]]), 69_999.0),
    ];
    for (accessor, first) in cases {
        file.primitive()["indices"] = json!(accessor);
        assert_eq!(world_triangles(&file.scene())[0].map(|corner| corner[0]), [first, 1.0, 7.0]);
        assert_eq!(file.mesh().positions.len(), 3);
    }
}

#[test]
fn quantised_and_normalised_values_are_widened() {
    let mut file = File::triangle();
    file.attribute("POSITION", I16, &[[-300i16, 2, 3]; 3]);
    file.attribute("NORMAL", I8, &[[-128i8, 127, 0]; 3])["normalized"] = json!(true);
    file.attribute("TEXCOORD_1", U16, &[[65535u16, 13107]; 3])["normalized"] = json!(true);
    file.attribute("COLOR_0", U8, &[[255u8, 51, 0]; 3])["normalized"] = json!(true);
    let mesh = file.mesh();
    assert_eq!((mesh.positions[1], mesh.normals[1]), ([-300.0, -3.0, 2.0], [-1.0, 0.0, 1.0]));
    assert_eq!(mesh.uv_sets, [vec![], vec![[1.0, 0.2]; 3]]);
    assert_eq!(mesh.colors[1], [1.0, 0.2, 0.0, 1.0]);
}

#[test]
fn interleaved_attributes_are_told_apart() {
    let mut file = File::triangle();
    let view = file.view(&(0..15).map(|value| value as f32).collect::<Vec<_>>());
    file.json["bufferViews"][view]["byteStride"] = json!(20);
    file.json["accessors"] = json!([
        {"bufferView": view, "componentType": F32, "type": "VEC3", "count": 3},
        {"bufferView": view, "componentType": F32, "type": "VEC2", "count": 3, "byteOffset": 12},
    ]);
    file.primitive()["attributes"]["TEXCOORD_0"] = json!(1);
    let mesh = file.mesh();
    assert_eq!((mesh.positions[2], mesh.uv_sets[0][2]), ([10.0, -12.0, 11.0], [13.0, 14.0]));
}

#[test]
fn sparse_values_replace_stored_ones_or_zeros() {
    let mut file = File::triangle();
    let (places, values) = (file.view(&[1u8]), file.view(&[9f32, 0.0, 0.0]));
    file.json["accessors"][0]["sparse"] = json!({"count": 1, "indices": {"bufferView": places, "componentType": U8}, "values": {"bufferView": values}});
    assert_eq!(file.mesh().positions, [[1.0, -3.0, 2.0], [9.0, 0.0, 0.0], [7.0, -10.0, 8.0]]);
    file.json["accessors"][0]["bufferView"].take();
    assert_eq!(file.mesh().positions, [[0.0; 3], [9.0, 0.0, 0.0], [0.0; 3]]);
}

#[test]
fn primitives_join_with_a_slot_each_and_neutral_filler() {
    let mut file = File::triangle();
    let colors = file.accessor(F32, &[[0.5f32; 4]; 3]);
    file.json["meshes"][0]["primitives"] = json!([
        {"attributes": {"POSITION": 0}},
        {"attributes": {"POSITION": 0}, "mode": 1},
        {"attributes": {"POSITION": 0, "COLOR_0": colors}},
    ]);
    let mesh = file.mesh();
    assert_eq!((mesh.triangles, mesh.material_slots), (vec![[0, 1, 2], [3, 4, 5]], vec![0, 2]));
    assert_eq!(mesh.colors, [[[1.0; 4]; 3], [[0.5; 4]; 3]].concat());
}

#[test]
fn morphs_take_the_weights_of_the_node_or_else_the_mesh() {
    let mut file = File::triangle();
    file.primitive()["targets"] = json!([{"POSITION": file.accessor(F32, &[[0f32, 8.0, 0.0]; 3])}]);
    file.json["meshes"][0]["weights"] = json!([0.5]);
    file.json["nodes"][0]["children"] = json!([1]);
    push(&mut file.json["nodes"], json!({"mesh": 0, "weights": [0.25]}));
    let heights: Vec<f32> = world_triangles(&file.scene()).iter().map(|triangle| triangle[0][2]).collect();
    assert_eq!(heights, [6.0, 4.0]);
}

#[test]
fn skins_follow_their_joints_and_not_their_node() {
    let mut file = File::triangle();
    file.attribute("POSITION", F32, &[[1f32, 0.0, 0.0]; 3]);
    file.attribute("NORMAL", F32, &[[1f32, 0.0, 0.0]; 3]);
    file.attribute("JOINTS_0", U8, &[[0u8, 1, 0, 0]; 3]);
    file.attribute("WEIGHTS_0", F32, &[[1f32, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.5, 0.5, 0.0, 0.0]]);
    let back = |x: f32| [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, -x, 0.0, 0.0, 1.0];
    file.json["skins"] =
        json!([{"joints": [1, 2], "inverseBindMatrices": file.accessor(F32, &[back(0.0), back(3.0)])}]);
    file.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [100, 0, 0]},
        {"translation": [0, 10, 0], "children": [2]},
        {"rotation": [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]},
    ]);
    let expected = [1.0, 0.0, 10.0, 0.0, 0.0, 8.0, 0.5, 0.0, 9.0];
    assert_close(world_triangles(&file.scene())[0].as_flattened(), &expected, 1e-6);
    assert_close(&file.mesh().normals[1], &[0.0, 0.0, 1.0], 1e-6);
}

#[test]
fn a_skin_needs_joints_with_weights_and_without_either_the_mesh_follows_its_node() {
    let mut file = File::triangle();
    file.json["skins"] = json!([{"joints": [0]}]);
    file.json["nodes"][0] = json!({"mesh": 0, "skin": 0, "translation": [100, 0, 0]});
    assert_eq!(world_triangles(&file.scene())[0][0], [101.0, -3.0, 2.0]);
    let refusal = |file: &File| bitray_scene::scene_from_bytes(&file.glb()).unwrap_err().to_string();
    file.attribute("JOINTS_0", U8, &[[1u8; 4]; 3]);
    assert!(refusal(&file).contains("only one of JOINTS_0 and WEIGHTS_0"));
    file.attribute("WEIGHTS_0", F32, &[[0.25f32; 4]; 3]);
    assert!(refusal(&file).contains("no joint 1"));
}

#[test]
fn integer_colours_are_always_normalised_and_tangents_need_normals() {
    let mut file = File::triangle();
    file.attribute("COLOR_0", U8, &[[255u8, 51, 0, 255]; 3]);
    file.attribute("TANGENT", F32, &[[1f32, 0.0, 0.0, 1.0]; 3]);
    assert_eq!((file.mesh().colors[0], file.mesh().tangents), ([1.0, 0.2, 0.0, 1.0], vec![]));
}

#[test]
fn what_has_no_effect_is_named_once() {
    let mut file = File::triangle();
    let cloud = json!({"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}});
    file.json["meshes"][0]["primitives"] = json!([
        {"attributes": {"POSITION": 0}, "targets": [{"COLOR_0": 0}, {"TEXCOORD_1": 0}]},
        {"attributes": {"POSITION": 0}, "mode": 0, "extensions": cloud},
        {"attributes": {"POSITION": 0}, "mode": 2},
        {"attributes": {"POSITION": 0}, "mode": 3},
        {"attributes": {"NORMAL": 0}},
    ]);
    let expected =
        ["lines", "morphs of colours and texture coordinates", "points", "primitives without positions"];
    assert_eq!(file.scene().ignored, expected);
}
