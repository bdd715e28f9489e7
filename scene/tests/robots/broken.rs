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
fn files_whose_cost_would_be_the_square_of_their_size_are_refused() {
    let attributes: String = (0..2000).map(|k| format!(" a{k}=''")).collect();
    let instances = format!("<node>{}", "<instance_geometry url='#shape'/>".repeat(4000));
    let long = |length| "a".repeat(length);
    for (name, file, reason) in [
        ("a.urdf", format!("<robot{attributes}/>"), "more than 1024 attributes"),
        ("a.urdf", format!("<robot>{}</robot>", "<a xmlns:b='c'/>".repeat(5000)), "more than 4096 times"),
        ("a.obj", format!("o {}", long(1025)), "1024 bytes at most"),
        (
            "a.dae",
            collada::FILE
                .replace("triangles", "polylist")
                .replace("<p>", "<vcount>3</vcount><p>0 1 2</p><p>"),
            "adds up to 0",
        ),
    ] {
        Folder::new().assert_refused(name, file, reason);
    }
    let slot = collada::FILE.replace("material=\"slot", &format!("material=\"{}", long(500_000)));
    Folder::new().assert_refused("a.dae", slot.replace("<node>", &instances), "pass the limit");
}

#[test]
fn a_position_that_is_not_finite_is_an_error_in_every_format() {
    let mut binary = stl::binary("", 1);
    binary[96..100].copy_from_slice(&f32::NAN.to_le_bytes());
    Folder::new().assert_refused("a.stl", binary, "NaN");
    for word in ["nan", "-inf", "1e39"] {
        for (name, file, reason) in [
            ("a.obj", format!("v {word} 0 0\nf 1 1 1"), "a position"),
            ("a.stl", stl::TEXT.replace("1e1", word), "bad STL"),
            ("a.ply", ply::text().replace("\n4 0 0 ", &format!("\n{word} 0 0 ")), "a position"),
            ("a.dae", collada::FILE.replace(">1 0 0  ", &format!(">{word} 0 0 ")), "a position"),
            ("a.urdf", urdf::GRIPPER.replace("2 4 6", &format!("2 4 {word}")), "a position"),
        ] {
            Folder::new().assert_refused(name, file, reason);
        }
    }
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
