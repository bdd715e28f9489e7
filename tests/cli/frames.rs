//! `--frames`.

use crate::errors::assert_each_fails;
use crate::moving_wall::{self, ODD_NAME};
use crate::workspace::Workspace;
use serde_json::{Value, json};

const RENDER: &str = "render moving.gltf --size 15x15 --fps 4";

fn workspace() -> Workspace {
    let here = Workspace::new();
    moving_wall::write(&here.path(""));
    here
}

fn assert_depth(here: &Workspace, frame: u32, expected: f32) {
    let picture = image::open(here.path(&format!("bitray-out/depth_cam00_{frame:04}.exr"))).unwrap();
    crate::render::assert_all_near(&picture.into_rgb32f()[(7, 7)].0, expected);
}

#[test]
fn ranges_add_up_to_the_whole_clip() {
    let here = workspace();
    let traced = format!("{RENDER} --integrator path --spp 2 --outputs rgb,depth,instance");
    for range in ["..2", "2..=2", "3.."] {
        here.succeed(&format!("{traced} --frames {range}"));
    }
    (0..5).for_each(|frame| assert_depth(&here, frame, 2.0 + frame as f32));
    assert_eq!(here.npy("instance_cam00_0004").shape(), [15, 15]);

    here.succeed(&format!("{traced} --frames 0..5 --out whole"));
    let manifest = std::fs::read(here.path("whole/manifest_0000-0004.json")).unwrap();
    let manifest: Value = serde_json::from_slice(&manifest).unwrap();
    assert_eq!(manifest["animation"], json!({ "clip": 0, "name": "recede", "fps": 4.0, "frames": [0, 5] }));
    let mut files = here.files("bitray-out");
    files.retain(|name, _| !name.starts_with("manifest_"));
    assert_eq!((files.len(), &manifest["files"]), (15, &json!(files)));
}

#[test]
fn a_clip_is_chosen_by_name_or_index_and_moves_only_the_file_s_camera() {
    let here = workspace();
    for (options, depth) in [
        (format!("--clip {ODD_NAME}"), 1.5),
        ("--clip recede".into(), 4.0),
        ("--clip 1".into(), 1.5),
        ("--clip 1 --eye -1,0,0".into(), 3.0),
    ] {
        here.succeed(&format!("{RENDER} --frames 2..3 {options}"));
        assert_depth(&here, 2, depth);
        let names: Vec<_> = here.files("bitray-out").into_keys().collect();
        assert_eq!(names, ["depth_cam00_0002.exr", "manifest_0002-0002.json", "rgb_cam00_0002.png"]);
    }
}

#[test]
fn a_plan_names_the_frames() {
    let here = workspace();
    assert!(here.succeed(&format!("{RENDER} --frames .. --plan")).contains("frames:     0 to 4"));
    assert!(!here.path("bitray-out").exists());
}

#[cfg(unix)]
#[test]
fn an_interruption_keeps_the_finished_frames() {
    let here = workspace();
    let message =
        here.interrupt(&format!("{RENDER} --frames 0..1000000"), "bitray-out/rgb_cam00_0001.png", "INT");
    let last: usize = message.split(' ').skip_while(|&word| word != "to").nth(1).unwrap().parse().unwrap();
    let files = here.files("bitray-out");
    assert!(
        files.len() == 2 * (last + 1) + 1 && files.contains_key(&format!("manifest_0000-{last:04}.json"))
    );
}

#[test]
fn errors() {
    let here = workspace();
    let text = std::fs::read_to_string(here.path("moving.gltf")).unwrap();
    here.write("twins.gltf", text.replace(ODD_NAME, "recede").as_bytes());
    let cases = [
        ("render --frames 0..2", "<SCENE>"),
        ("render wall.gltf --frames 0..2", "wall.gltf: it has no animation"),
        ("render wall.bin --frames 0..2", "wall.bin"),
        ("render moving.gltf --frames 2..2", "0..48"),
        ("render moving.gltf --frames -1..2", "0..48"),
        ("render moving.gltf --frames 7", "0..48"),
        ("render moving.gltf --frames 31..", "last frame, 30"),
        ("render moving.gltf --frames .. --fps 0", "above 0"),
        ("render moving.gltf --frames .. --clip 2", "its clips are 0 \"recede\", 1"),
        ("render twins.gltf --frames .. --clip recede", "[0, 1]"),
        ("render moving.gltf --fps 24", "--frames"),
        ("render moving.gltf --clip 1", "--frames"),
        ("render moving.gltf --frames .. --frame 1", "cannot be used with"),
        ("render moving.gltf --frames .. --checkpoint film", "cannot be used with"),
        ("render moving.gltf --frames .. --blur 2", "still scene"),
        ("render moving.gltf --frames .. --outputs flow_forward", "still scene"),
    ];
    assert_each_fails(&here, &cases);
}
