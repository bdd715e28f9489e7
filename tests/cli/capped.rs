//! Bad input is an error of one line even under a cap on memory and time.

use crate::workspace::{Workspace, assert_failure, success};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::{Command, Output};

const RENDER: &str = "render --backend cpu --threads 1";

/// With 1 GiB of addresses, and a guard against hangs.
fn run(here: &Workspace, arguments: &str) -> Output {
    here.run_after(
        r#"ulimit -v 1048576 && export RAYON_NUM_THREADS=1 && set -- timeout -s KILL 120 "$@""#,
        arguments,
    )
}

fn assert_each_fails(here: &Workspace, cases: &[(&str, &str)]) {
    for (arguments, expected) in cases {
        assert_failure(run(here, &format!("{RENDER} {arguments}")), expected);
    }
}

#[test]
fn a_good_file_renders() {
    assert!(success(run(&Workspace::new(), &format!("{RENDER} wall.gltf --size 4x4"))).contains("4x4"));
}

#[test]
fn broken_scenes() {
    let here = Workspace::new();
    let wall: Value = serde_json::from_slice(&fs::read(here.path("wall.gltf")).unwrap()).unwrap();
    here.write("nan.bin", bytemuck::cast_slice(&[f32::NAN; 18]));
    here.write("short.bin", &[0; 71]);
    let link = |k: usize| if k < 5000 { json!({ "children": [k + 1] }) } else { json!({}) };
    let mut unstored = wall["accessors"][0].clone();
    unstored.as_object_mut().unwrap().remove("bufferView");
    let mut zeros = |count: u32| {
        unstored["count"] = count.into();
        unstored.clone()
    };
    for (place, value, expected) in [
        ("/buffers/0/uri", json!("short.bin"), "72"),
        ("/buffers/0/uri", json!("nan.bin"), "NaN"),
        ("/buffers/0/uri", json!("https://example.invalid/wall.bin"), "not a relative path"),
        ("/nodes/0", json!({ "children": [0] }), "node 0"),
        (
            "/nodes",
            [json!({ "children": [2] }), json!({})].into_iter().chain((2..=5000).map(link)).collect(),
            "4096",
        ),
        ("/nodes/0/mesh", json!(7), "mesh"),
        ("/nodes/0", json!({ "mesh": 0, "translation": [2e7, 0, 0] }), "16777216"),
        ("/accessors/0", zeros(3 << 30), "1 GiB plus 256 times"),
        ("/accessors/0", zeros(48 << 20), "not enough memory"),
    ] {
        let mut scene = wall.clone();
        *scene.pointer_mut(place).unwrap() = value;
        here.write("bad.gltf", scene.to_string().as_bytes());
        assert_each_fails(&here, &[("bad.gltf", expected)]);
    }
}

#[test]
fn files_and_batches_beyond_the_cap() {
    let here = Workspace::new();
    // These take no room on the disk.
    for (name, length) in [("large.glb", 3 << 30), ("vast.glb", 1 << 32), ("large.bitray", 3 << 30)] {
        File::create(here.path(name)).unwrap().set_len(length).unwrap();
    }
    here.write("header.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{");
    let cases = [
        ("large.glb", "large.glb: not enough memory"),
        ("vast.glb", "the limit is 4 GiB"),
        ("large.bitray", "large.bitray: out of memory"),
        ("wall.gltf --cameras header.npy", "not a .npy array"),
        ("wall.gltf --eye 0,0,0 --size 16384x16384", "not enough memory"),
        ("wall.gltf --eye 0,0,0 --size 8192x8192 --integrator path", "not enough memory"),
        ("wall.gltf --eye 0,0,0 --size 8192x8192 --lens spinning:10,-10", "not enough memory"),
        ("wall.gltf --count 16777217", "16777216"),
    ];
    assert_each_fails(&here, &cases);
}

/// Nothing writes to the pipe, and the device never ends.
#[test]
fn pipes_and_devices_are_not_read() {
    let here = Workspace::new();
    assert!(Command::new("mkfifo").arg(here.path("pipe")).status().unwrap().success());
    for (folder, target) in [("a", here.path("pipe")), ("b", "/dev/zero".into())] {
        fs::create_dir(here.path(folder)).unwrap();
        for name in ["scene.glb", "scene.bitray", "wall.bin", "sky.hdr", "film", "manifest.json"] {
            symlink(&target, here.path(folder).join(name)).unwrap();
        }
        fs::copy(here.path("wall.gltf"), here.path(folder).join("wall.gltf")).unwrap();
        for arguments in [
            "@/scene.glb",
            "@/scene.bitray",
            "@/wall.gltf",
            "wall.gltf --environment @/sky.hdr",
            "wall.gltf --size 2x2 --integrator path --checkpoint @/film",
            "wall.gltf --size 2x2 --out @",
        ] {
            assert_each_fails(&here, &[(&arguments.replace('@', folder), "is not a regular file")]);
        }
    }
}
