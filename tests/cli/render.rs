//! What `bitray render` writes.

use crate::workspace::{WALL_NAME, Workspace, camera_at, hash};
use bitray::{Camera, Output};
use npyz::{DType, Order, WriteOptions, WriterBuilder};
use serde_json::json;

pub fn assert_all_near(values: &[f32], expected: f32) {
    assert!(!values.is_empty());
    assert_eq!(
        values.iter().find(|value| value.is_nan() || (*value - expected).abs() > 1e-4),
        None,
        "expected {expected}"
    );
}

#[test]
fn no_arguments_render_the_house() {
    let here = Workspace::new();
    assert!(here.succeed("").contains("bitray-out/rgb.png"));
    let picture = image::open(here.path("bitray-out/rgb.png")).unwrap().into_rgb8();
    assert!(picture.pixels().collect::<std::collections::HashSet<_>>().len() > 10_000);
    assert!(here.manifest()["classes"].as_array().unwrap().iter().any(|class| class["name"] == "sofa"));
}

#[test]
fn every_output_has_an_array_a_picture_and_an_entry() {
    let here = Workspace::new();
    here.write_cameras("cameras.npy", &[camera_at([0.0; 3]), camera_at([1.0, 0.0, 0.0])]);
    let outputs = bitray::Outputs::DIRECT.iter().map(Output::name).collect::<Vec<_>>().join(",");
    here.succeed(&format!(
        "render wall.gltf --cameras cameras.npy --size 7x5 --fidelity medium --probes 9 --outputs {outputs}"
    ));

    let manifest = here.manifest();
    for output in bitray::Outputs::DIRECT.iter() {
        let (entry, array) = (&manifest["outputs"][output.name()], here.npy(output.name()));
        assert_eq!(entry["shape"], json!(array.shape()));
        assert_eq!(
            entry["hash"],
            hash(&std::io::Read::bytes(array.into_inner()).flatten().collect::<Vec<_>>())
        );
        image::open(here.path("bitray-out").join(entry["preview"].as_str().unwrap())).unwrap();
    }
    let shapes =
        ["rgb", "depth", "flow_forward", "probe_hit"].map(|name| &manifest["outputs"][name]["shape"]);
    assert_eq!(json!(shapes), json!([[2, 5, 7, 4], [2, 5, 7], [2, 5, 7, 2], [2, 9]]));
    assert_eq!(manifest["instances"], json!([{ "id": 0, "name": WALL_NAME, "class": 7 }]));
    assert_eq!(manifest["pixel_version"], bitray::PIXEL_VERSION);

    assert_all_near(&here.array("depth")[..35], 2.0);
    assert_all_near(&here.array("depth")[35..], 1.0);
    assert_eq!(here.array::<u32>("semantic"), [7; 70]);
    assert_eq!(here.array::<u8>("rgb")[17 * 4..][..4], [255; 4]);
    assert_eq!(here.array::<f32>("used_cameras")[12..15], [1.0, 0.0, 0.0]);
}

#[test]
fn cameras_read_alike_in_any_type_and_order() {
    let here = Workspace::new();
    let cameras = [[0.0, 0.3, 0.1], [1.0, -0.2, 0.5], [-1.0, 0.0, 0.0]]
        .map(|eye| Camera::look_at(eye, [2.0, 0.0, 0.0], 70.0, 1.0));
    let values: &[f32] = bytemuck::cast_slice(&cameras);
    for kind in ["<f4", ">f4", "<f8", ">f8"] {
        for order in [Order::C, Order::Fortran] {
            let header = WriteOptions::new_header_only().dtype(DType::Plain(kind.parse().unwrap()));
            let mut bytes =
                header.order(order).shape(&[3, 12]).writer(Vec::new()).write_header_only().unwrap();
            for value in (0..36).map(|k| values[if order == Order::C { k } else { k % 3 * 12 + k / 3 }]) {
                match kind {
                    "<f4" => bytes.extend(value.to_le_bytes()),
                    ">f4" => bytes.extend(value.to_be_bytes()),
                    "<f8" => bytes.extend(f64::from(value).to_le_bytes()),
                    _ => bytes.extend(f64::from(value).to_be_bytes()),
                }
            }
            here.write("cameras.npy", &bytes);
            here.succeed("render wall.gltf --cameras cameras.npy --size 2x2 --backend cpu");
            assert_eq!(here.array::<f32>("used_cameras"), values, "{kind} in {order:?} order");
        }
    }
}

#[test]
fn one_camera_can_be_placed_by_hand() {
    let here = Workspace::new();
    here.succeed(
        "render wall.gltf --eye -1,-2,0.5 --look-at 5,-2,0.5 --fov 90 --size 2x1 --outputs depth,range",
    );
    assert_all_near(&here.array("depth"), 3.0);
    assert_all_near(&here.array("range"), 3.0 * 1.25f32.sqrt());
    here.succeed("render wall.gltf --eye -2,0,0 --size 1x1");
    assert_all_near(&here.array("depth"), 4.0);
}

#[test]
fn the_seed_and_the_count_choose_default_cameras() {
    let here = Workspace::new();
    let [first, again, other] = [0, 0, 1].map(|seed| {
        here.succeed(&format!("render wall.gltf --size 4x4 --count 5 --seed {seed}"));
        here.array::<f32>("used_cameras")
    });
    assert!(first.len() == 5 * 12 && first == again && first != other);
}

#[test]
fn clipping_and_alpha_masks_decide_what_is_hit() {
    let here = Workspace::new();
    here.write_wall(
        "cut.gltf",
        json!({ "alphaMode": "MASK", "pbrMetallicRoughness": { "baseColorFactor": [1, 1, 1, 0] } }),
    );
    for (arguments, is_hit) in [
        ("wall.gltf --near 1.9 --far 2.1", true),
        ("wall.gltf --near 2.1", false),
        ("wall.gltf --far 1.9", false),
        ("cut.gltf", false),
        ("cut.gltf --no-alpha-masks", true),
    ] {
        here.succeed(&format!("render {arguments} --eye 0,0,0 --size 1x1"));
        assert_eq!(here.array::<f32>("depth")[0].is_finite(), is_hit, "{arguments}");
    }
}

#[test]
fn a_wall_s_back_shows_if_its_material_or_the_option_says_so() {
    let here = Workspace::new();
    here.write_wall("both.gltf", json!({ "doubleSided": true }));
    for (arguments, is_hit) in [("wall.gltf", false), ("wall.gltf --two-sided", true), ("both.gltf", true)] {
        here.succeed(&format!("render {arguments} --eye 4,0,0 --size 1x1"));
        assert_eq!(here.array::<f32>("depth")[0].is_finite(), is_hit, "{arguments}");
    }
}

#[test]
fn colour_options_take_effect() {
    let here = Workspace::new();
    here.write_cameras("open.npy", &[camera_at([0.0, 300.0, 0.0])]);
    here.write_cameras("close.npy", &[camera_at([0.0; 3])]);
    here.write_cameras("edge.npy", &[camera_at([0.0, 100.0, 0.0])]);
    image::Rgb32FImage::from_pixel(2, 1, [0.0, 1.0, 0.0].into()).save(here.path("sky.exr")).unwrap();
    // Half of white, in linear light, is 188.
    for (arguments, color) in [
        ("--cameras close.npy", [255; 3]),
        ("--cameras close.npy --exposure 0.5", [188; 3]),
        ("--cameras edge.npy --aa 2", [188; 3]),
        ("--cameras close.npy --open-cameras open.npy --blur 2", [188; 3]),
        ("--cameras open.npy --environment sky.exr", [0, 255, 0]),
    ] {
        here.succeed(&format!("render wall.gltf --size 1x1 --fidelity low {arguments}"));
        assert_eq!(here.array::<u8>("rgb")[..3], color, "{arguments}");
    }
}

/// Five of these images make more than one part, and the last part is smaller.
const IN_PARTS: &str = "render wall.gltf --size 600x600 --cameras cameras.npy";

#[test]
fn each_part_of_a_long_render_has_its_own_cameras() {
    let here = Workspace::new();
    let moved = |left: f32| [0.0, 1.0, 2.0, 3.0, 4.0].map(|k| camera_at([-k, left * (2.0 + k), 0.0]));
    here.write_cameras("cameras.npy", &moved(0.0));
    here.write_cameras("previous.npy", &moved(0.01));
    here.succeed(&format!("{IN_PARTS} --outputs depth,flow_backward --previous-cameras previous.npy"));
    for (camera, depths) in here.array("depth").chunks(600 * 600).enumerate() {
        assert_all_near(depths, 2.0 + camera as f32);
    }
    let flows = here.array::<f32>("flow_backward");
    assert_eq!(flows.len(), 5 * 600 * 600 * 2);
    assert!(flows.chunks(2).all(|flow| (flow[0] - 3.0).abs() < 1e-3 && flow[1].abs() < 1e-3));

    here.succeed(&format!("{IN_PARTS} --outputs flow_backward"));
    assert_all_near(&here.array("flow_backward"), 0.0);
}

#[test]
fn probes_and_previous_cameras_add_their_outputs() {
    let here = Workspace::new();
    here.write_cameras("cameras.npy", &[camera_at([0.0; 3])]);
    here.succeed(
        "render wall.gltf --size 2x2 --cameras cameras.npy --previous-cameras cameras.npy --probes 4",
    );
    assert_eq!(here.manifest()["outputs"].as_object().unwrap().len(), 8);
    assert_all_near(&here.array("probe_distance")[..1], 2.0);
}

#[test]
fn an_empty_scene_renders() {
    let here = Workspace::new();
    here.write("empty.gltf", br#"{ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [] }] }"#);
    here.succeed("render empty.gltf --size 3x2");
    assert_eq!(here.array::<f32>("depth"), [f32::INFINITY; 12 * 6]);
}
