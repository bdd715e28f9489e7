//! A write that fails or is killed halfway leaves the file that was there. A limit on files' size causes both.

use crate::moving_wall;
use crate::workspace::{Workspace, assert_failure};
use std::os::unix::process::ExitStatusExt;

/// It allows 4 blocks of 512 or 1024 bytes. A write past that kills the writer, unless it ignores the signal.
const LIMIT: &str = "ulimit -c 0 && ulimit -f 4";

/// Runs a command, and then another that would replace its files in `out` with larger ones.
fn assert_keeps_files(first: &str, second: &str) {
    let here = Workspace::new();
    moving_wall::write(&here.path(""));
    std::fs::create_dir(here.path("out")).unwrap();
    here.succeed(first);
    let before = here.files("out");
    assert!(!before.is_empty());

    assert_failure(here.run_after(&format!("trap '' XFSZ && {LIMIT}"), second), "cannot write out/");
    assert_eq!(here.files("out"), before, "after a full disk");

    let killed = here.run_after(LIMIT, second);
    assert!(killed.status.signal().is_some(), "{killed:?}");
    let mut after = here.files("out");
    after.retain(|name, _| !name.starts_with('.'));
    assert_eq!(after, before, "after a kill");

    here.succeed(second);
    assert!(before.iter().any(|(name, hash)| here.files("out")[name] != *hash));
}

#[test]
fn a_render() {
    let render = "render wall.gltf --backend cpu --out out --images --size";
    assert_keeps_files(&format!("{render} 4x4"), &format!("{render} 64x64"));
}

#[test]
fn an_animation() {
    let render = "render moving.gltf --backend cpu --out out --frames 0..2 --outputs points --size";
    assert_keeps_files(&format!("{render} 4x4"), &format!("{render} 256x256"));
}

#[test]
fn a_checkpoint() {
    let render = "render wall.gltf --backend cpu --size 8x8 --integrator path --checkpoint out/film --spp";
    assert_keeps_files(&format!("{render} 1"), &format!("{render} 2"));
}

#[test]
fn a_packed_scene() {
    assert_keeps_files("pack wall.gltf --out out/scene.bitray", "pack --out out/scene.bitray");
}
