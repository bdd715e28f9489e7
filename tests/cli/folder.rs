//! The output folder is never half-written, and its manifest never lies.

use crate::workspace::{Workspace, camera_at, success};
use bitray::Camera;
use serde_json::{Value, json};
use std::mem::discriminant;
use std::process::Stdio;

const OUT: &str = "bitray-out";

/// The folder holds the manifest, exactly the files that it lists, and `others`.
pub fn assert_consistent(here: &Workspace, others: &[&str]) {
    let mut files = here.files(OUT);
    for name in others.iter().chain(&["manifest.json"]) {
        assert!(files.remove(*name).is_some(), "{name} is gone");
    }
    assert_eq!(here.manifest()["files"], json!(files));
}

#[test]
fn a_rerun_removes_its_own_old_files_and_no_others() {
    let here = Workspace::new();
    here.succeed("render wall.gltf --size 4x4 --outputs rgb,depth,normals");
    assert_consistent(&here, &[]);
    let mine = ["notes.txt", "range.npy", "cameras.npy", "normals.png"];
    mine.iter().for_each(|name| here.write(&format!("{OUT}/{name}"), b"mine"));

    here.succeed("render wall.gltf --size 8x8 --outputs depth");
    assert_consistent(&here, &mine);
    assert_eq!(here.npy("depth").shape(), [12, 8, 8]);
}

#[test]
fn an_edited_manifest_cannot_reach_other_files() {
    let here = Workspace::new();
    here.succeed("render wall.gltf --size 4x4");
    let mut manifest = here.manifest();
    manifest["files"]["../wall.bin"] =
        crate::workspace::hash(&std::fs::read(here.path("wall.bin")).unwrap()).into();
    here.write("bitray-out/manifest.json", manifest.to_string().as_bytes());
    here.succeed("render wall.gltf --size 4x4");
    assert!(here.path("wall.bin").exists());
}

#[test]
fn another_program_s_manifest_is_kept() {
    let here = Workspace::new();
    here.write("manifest.json", br#"{ "name": "my web app" }"#);
    let before = here.files("");
    here.fail("render wall.gltf --size 4x4 --out .", "is not bitray's");
    assert_eq!(here.files(""), before);
}

#[test]
fn a_failure_in_a_later_part_leaves_the_last_render_whole() {
    let here = Workspace::new();
    here.succeed("render wall.gltf --size 4x4");
    let before = here.files(OUT);
    // Halfway between these two there is no image plane.
    let good = camera_at([0.0; 3]);
    let reversed = Camera { dir_du: good.dir_du.map(|value| -value), ..good };
    here.write_cameras("close.npy", &[good; 2]);
    here.write_cameras("open.npy", &[good, reversed]);
    here.fail(
        "render wall.gltf --size 800x800 --cameras close.npy --open-cameras open.npy --blur 1",
        "camera 1 saw nothing",
    );
    assert_eq!(here.files(OUT), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_leaves_the_last_render_whole() {
    let here = Workspace::new();
    here.succeed("render wall.gltf --size 4x4");
    let (before, folder) = (here.files(OUT), here.path(OUT).canonicalize().unwrap());
    let mut child =
        here.command("render wall.gltf --size 256x256 --count 1024 --backend oracle").spawn().unwrap();
    let descriptors = format!("/proc/{}/fd", child.id());
    let is_output = |file: std::fs::DirEntry| {
        file.path().read_link().is_ok_and(|target| target.starts_with(&folder))
            && std::fs::metadata(file.path()).is_ok_and(|found| found.len() > 100_000)
    };
    while !std::fs::read_dir(&descriptors).into_iter().flatten().flatten().any(is_output) {
        assert_eq!(child.try_wait().unwrap(), None, "it ended before it could be killed");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(shown(&here), before);
    here.succeed("render wall.gltf --size 4x4");
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), before.len(), "a draft is left");
}

/// The hashes of the files that a reader finds.
#[cfg(target_os = "linux")]
fn shown(here: &Workspace) -> std::collections::BTreeMap<String, String> {
    let file = |entry: std::fs::DirEntry| {
        Some((
            entry.file_name().into_string().ok()?,
            crate::workspace::hash(&std::fs::read(entry.path()).ok()?),
        ))
    };
    std::fs::read_dir(here.path(OUT)).unwrap().flatten().filter_map(file).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_while_the_files_are_replaced_leaves_the_old_render_or_the_new() {
    let here = Workspace::new();
    let [old, new] = ["rgb,depth --fov 40", "rgb,range --fov 50"].map(|rest| {
        format!("render wall.gltf --size 4x4 --count 40 --images --backend cpu --outputs {rest}")
    });
    let wholes = [&new, &old].map(|command| {
        here.succeed(command);
        shown(&here)
    });
    for watched in ["depth.npy", "manifest.json", "range.npy", "rgb_cam39.png"].repeat(2) {
        here.succeed(&old);
        assert_eq!(std::fs::read_dir(here.path(OUT)).unwrap().count(), wholes[1].len());
        let mut child = here.command(&new).stdout(Stdio::null()).spawn().unwrap();
        let (path, inode) = (here.path(OUT).join(watched), |path: &std::path::Path| {
            path.symlink_metadata().ok().map(|found| std::os::unix::fs::MetadataExt::ino(&found))
        });
        let before = inode(&path);
        while inode(&path) == before && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(wholes.contains(&shown(&here)), "mixed, once {watched} had changed");
    }
}

#[test]
fn renders_into_one_folder_take_turns() {
    let here = Workspace::new();
    let children = ["rgb", "depth", "rgb,normals", "depth,range"].map(|outputs| {
        let mut command = here.command(&format!("render wall.gltf --size 4x4 --outputs {outputs}"));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    children.into_iter().for_each(|child| drop(success(child.wait_with_output().unwrap())));
    assert_consistent(&here, &[]);
}

/// The manifest of `render wall.gltf --size 4x4 --count 1 --outputs depth` in format version 1. It never changes.
const VERSION_1: &str = include_str!("../data/version-1-manifest.json");

/// Every key is still there, with a value of the same kind.
fn assert_has_the_keys_of(old: &Value, new: &Value) {
    assert_eq!(discriminant(old), discriminant(new), "{old} became {new}");
    match old {
        Value::Object(fields) => fields.iter().for_each(|(key, old)| assert_has_the_keys_of(old, &new[key])),
        Value::Array(items) => {
            items.iter().zip(0..).for_each(|(old, k)| assert_has_the_keys_of(old, &new[k]))
        }
        _ => {}
    }
}

#[test]
fn a_saved_manifest_of_version_1_opens_and_a_later_one_is_kept() {
    let (here, saved) = (Workspace::new(), serde_json::from_str::<Value>(VERSION_1).unwrap());
    here.succeed("render wall.gltf --size 4x4 --count 1 --outputs depth");
    assert_eq!(here.manifest()["format_version"], saved["format_version"]);
    assert_has_the_keys_of(&saved, &here.manifest());

    // Only the saved manifest says that the array is a render's, to be removed.
    here.write("bitray-out/manifest.json", VERSION_1.as_bytes());
    here.succeed("render wall.gltf --size 4x4 --outputs rgb");
    assert!(!here.path("bitray-out/depth.npy").exists());

    let later = VERSION_1.replace(r#""format_version": 1"#, r#""format_version": 2"#);
    here.write("bitray-out/manifest.json", later.as_bytes());
    let before = here.files(OUT);
    here.fail("render wall.gltf --size 4x4", "a later release");
    assert_eq!(here.files(OUT), before);
}
