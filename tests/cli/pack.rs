//! `bitray pack`, and the other commands on what it writes.

use crate::workspace::Workspace;
use std::fs;

#[test]
fn a_packed_scene_renders_and_is_described_as_its_source_is() {
    let workspace = Workspace::new();
    assert!(workspace.succeed("pack wall.gltf").contains("wall.bitray"));
    let [source, packed] = ["wall.gltf", "wall.bitray"].map(|name| {
        workspace
            .succeed(&format!("render {name} --size 16x12 --count 3 --outputs rgb,instance --backend cpu"));
        let mut manifest = workspace.manifest();
        assert_eq!(manifest["scene"].take(), name);
        (manifest, workspace.succeed(&format!("info {name}")).replace(name, ""))
    });
    assert_eq!(source, packed);

    fs::rename(workspace.path("wall.bitray"), workspace.path("wall.blob")).unwrap();
    workspace.succeed("info wall.blob");
}

#[test]
fn packing_replaces_only_packed_scenes() {
    let workspace = Workspace::new();
    let source = fs::read(workspace.path("wall.gltf")).unwrap();
    workspace.fail("pack wall.gltf --out wall.gltf", "is not a packed scene");
    assert_eq!(fs::read(workspace.path("wall.gltf")).unwrap(), source);
    workspace.succeed("pack wall.gltf --out small.bitray");
    workspace.succeed("pack wall.gltf --out small.bitray --instanced");
    workspace.fail("pack small.bitray", "packed already");
    workspace.fail("render small.bitray --environment sky.hdr", "bitray pack");

    let bytes = fs::read(workspace.path("small.bitray")).unwrap();
    workspace.write("cut.bitray", &bytes[..100]);
    workspace.fail("render cut.bitray", "cut.bitray: it has 100 bytes");
}
