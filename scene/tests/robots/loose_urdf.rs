//! URDF as people write it, which ROS or Bullet reads.

use crate::stl;
use crate::support::Folder;
use crate::urdf::{GRIPPER, one_link, one_mesh};
use bitray_scene::load_robot;

#[test]
fn other_spellings_and_unused_faults_give_the_same_robot() {
    let folder = Folder::new();
    let expected = load_robot(folder.write("a.urdf", GRIPPER)).unwrap();
    for (from, to) in [
        ("2 4 6", "2, 4, 6"),
        ("2 4 6", "2,4,6"),
        ("2 4 6", " [2.0f; +4. 6e0] "),
        ("2 4 6", "2 4 6 m"),
        ("2 4 6", "$(optenv SIZE 2 4 6)"),
        ("lower=\"-1\"", "lower=\"\u{2212}1.0.\""),
        ("0 0 1 1", "0 0 1"),
        ("xyz=\"0 0 10\"", "xyz=\"0 0 10\"rpy=\"\""),
        ("</robot>", "</robot>\0<notes"),
        ("A &amp; B", "A & B"),
        ("<?xml version=\"1.0\"?>", "\n<?xml version=\"0.0\" ?>"),
        ("Gazebo/Red", "<sensor:camera if='a < b' x:y='1'>R&D\u{1}</sensor:camera>"),
        ("<box size=\"1 1 1\"/>", "<plane normal='up'/>"),
        ("<axis xyz=\"0 0 0\"/>", "<axis xyz='none'/><limit lower='${low}'/><mimic/>"),
        ("effort=\"1\"", "lower='1..2'"),
        ("<gazebo ", "<material name='unused'><color rgba='red'/></material><gazebo "),
    ] {
        assert!(GRIPPER.contains(from), "{from}");
        assert_eq!(load_robot(folder.write("a.urdf", GRIPPER.replace(from, to))).unwrap(), expected, "{to}");
    }
}

#[test]
fn doubtful_parts_give_a_warning() {
    let folder = Folder::new();
    for (from, to, warning) in [
        ("2 4 6", "2 4 6 8", "line 6: <box> size=\"2 4 6 8\": it needs 3 numbers, but has 4"),
        ("<sphere ", "<plane ", "line 3: <plane> is not a box"),
        ("mimic joint=\"turn", "mimic joint=\"gone", "joint slide mimics gone"),
    ] {
        let report = folder.report("a.urdf", GRIPPER.replace(from, to));
        assert!(matches!(&report.warnings[..], [it] if it.contains(warning)), "{:?}", report.warnings);
        assert_eq!(report.value.instances[0], folder.scene("a.urdf", GRIPPER).instances[0]);
        folder.assert_strictly_refused("a.urdf", GRIPPER.replace(from, to), warning);
    }
}

#[test]
fn an_error_gives_the_line_the_attribute_and_the_value() {
    for (from, to, reason) in [
        ("2 4 6", "2 4", "line 8: <box> size=\"2 4\": it needs 3 numbers, but has 2"),
        ("2 4 6", "2,5 4", "line 8: <box> size=\"2,5 4\": a comma may be a decimal mark"),
        ("radius=\"0.5", "radius=\"0,5", "line 5: <sphere> radius=\"0,5\": it needs 1 number"),
        ("0 0 10", "0 0 1O", "line 9: <origin> xyz=\"0 0 1O\": \"1O\" is not a valid number"),
        ("continuous", "screw", "line 14: <joint> type=\"screw\""),
        (" length=\"2\"", "", "line 9: <cylinder> has no length"),
    ] {
        Folder::new().assert_refused("a.urdf", format!("<!-- \n -->\n{}", GRIPPER.replace(from, to)), reason);
    }
}

#[test]
fn loose_paths_are_found() {
    let folder = Folder::new();
    folder.write("arm/Meshes/a.STL", stl::TEXT);
    for uri in [
        "../meshes/A.stl",
        "Meshes/a.STL",
        "arm/Meshes/a.STL",
        "package://Meshes/a.STL",
        "package:///arm/Meshes/a.STL",
        "package://Arm/meshes/a.stl",
        "$(find arm)/Meshes/a.STL",
        "file://$(find arm)/Meshes/a.STL",
    ] {
        assert_eq!(folder.scene("arm/urdf/a.urdf", one_mesh(uri)).triangle_count(), 1, "{uri}");
    }
}

#[test]
fn one_factor_scales_every_axis() {
    let folder = Folder::new();
    folder.write("a.stl", stl::TEXT);
    let scaled = |scale| {
        folder.scene(
            "a.urdf",
            one_link(&format!("<geometry><mesh filename='a.stl' scale='{scale}'/></geometry>")),
        )
    };
    assert_eq!(scaled("2"), scaled("2 2 2"));
}
