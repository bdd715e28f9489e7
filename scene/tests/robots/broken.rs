//! Damaged and oversized files end in an error, never in a panic.

use crate::support::Folder;
use crate::{collada, obj, ply, stl, urdf};
use bitray_scene::load_scene;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const SPLICES: [&str; 12] =
    ["", "-", "0", "-1", "4294967295", "99999999999999999999", "nan", "1e39", "/", "\n", "é", "&#0;"];

#[test]
fn truncated_and_mutated_files_never_panic() {
    let folder = obj::with_library(obj::LIBRARY);
    folder.write("quad.obj", obj::QUAD);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let samples: [(&str, Vec<u8>); 8] = [
        ("a.obj", obj::QUAD.into()),
        ("a.stl", stl::TEXT.into()),
        ("a.stl", stl::binary("solid", 1)),
        ("a.ply", ply::text().into()),
        ("a.ply", ply::binary("big", u32::to_be_bytes)),
        ("a.dae", collada::FILE.into()),
        ("a.urdf", urdf::GRIPPER.into()),
        ("quad.mtl", obj::LIBRARY.into()),
    ];
    for (name, sample) in samples {
        let mut refused = 0;
        for place in 0..sample.len() {
            let splice = SPLICES[rng.next_u32() as usize % SPLICES.len()].as_bytes();
            for bytes in [sample[..place].to_vec(), [&sample[..place], splice, &sample[place + 1..]].concat()]
            {
                folder.write(name, bytes);
                if let Err(error) = load_scene(folder.path(&name.replace(".mtl", ".obj"))) {
                    assert!(!error.to_string().contains('\n'), "{error}");
                    refused += 1;
                }
            }
        }
        assert!(refused > 0, "{name}");
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nest = |tag: &str| format!("<{tag}>").repeat(100_000) + &format!("</{tag}>").repeat(100_000);
    let folder = Folder::new();
    folder.assert_refused(
        "a.dae",
        collada::FILE.replace("<node>", &format!("<node>{}", nest("node"))),
        "4096 deep",
    );
    let deep = urdf::GRIPPER.replace("<collision>", &format!("<collision>{}", nest("a")));
    assert_eq!(folder.scene("a.urdf", deep), folder.scene("a.urdf", urdf::GRIPPER));
}

#[test]
fn nodes_that_multiply_meet_the_memory_limit() {
    let doubling = |level| {
        format!("<node id='n{}'>{}</node>", level + 1, format!("<instance_node url='#n{level}'/>").repeat(2))
    };
    let nodes = format!("<library_nodes><node id='n0'/>{}", (0..60).map(doubling).collect::<String>());
    let bomb = collada::FILE.replace("#thing", "#n60").replace("<library_nodes>", &nodes);
    Folder::new().assert_refused("a.dae", bomb, "pass the limit");
}

#[test]
fn other_formats_are_refused() {
    Folder::new().assert_refused(
        "a.fbx",
        "Kaydara FBX Binary",
        "not a glTF, OBJ, STL, PLY, Collada or URDF file",
    );
    Folder::new().assert_refused("a.urdf", "<mujoco/>", "<mujoco>, not <robot>");
}
