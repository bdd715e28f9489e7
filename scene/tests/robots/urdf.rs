//! URDF.

use crate::builder::{FOUR_COLORS, File, assert_close, world_triangles};
use crate::support::{Folder, four_colors, resaved};
use crate::{collada, stl};
use bitray_scene::{
    Joint, RobotGeometry, RobotOptions, asset_from_bytes, load_asset, load_robot, load_robot_with,
    scene_from_bytes,
};
use std::f32::consts::FRAC_1_SQRT_2;
use std::process::Command;

/// Children come before their parents, and `tip` follows `slide`, which follows `turn`.
pub const GRIPPER: &str = r#"<?xml version="1.0"?>
<robot name="A &amp; B">
  <link name="tip"><visual><geometry><sphere radius="0.5"/></geometry><material name="blue"/></visual></link>
  <joint name="tip" type="prismatic"><parent link="finger"/><child link="tip"/><mimic joint="slide" multiplier="-3" offset="1"/></joint>
  <link name="base">
    <visual><geometry><box size="2 4 6"/></geometry><material name="blue"/></visual>
    <visual><origin xyz="0 0 10"/><geometry><cylinder radius="1" length="2"/></geometry><material><color rgba="1 0 0 0.5"/></material></visual>
    <collision><geometry><box size="1 1 1"/></geometry></collision>
  </link>
  <link name="palm"/><link name="finger"/><link name="wheel"/><link name="tag"/>
  <joint name="turn" type="revolute"><parent link="base"/><child link="palm"/><axis xyz="0 0 2"/><limit lower="-1" upper="2"/></joint>
  <joint name="spin" type="continuous"><parent link="base"/><child link="wheel"/><limit effort="1" velocity="1"/></joint>
  <joint name="glue" type="fixed"><parent link="wheel"/><child link="tag"/><axis xyz="0 0 0"/></joint>
  <joint name="slide" type="prismatic"><parent link="palm"/><child link="finger"/><axis xyz="0 2 0"/><mimic joint="turn" multiplier="2" offset="0.5"/></joint>
  <material name="blue"><color rgba="0 0 1 1"/></material>
  <gazebo reference="base"><material>Gazebo/Red</material></gazebo>
</robot>
"#;

pub fn one_link(visual: &str) -> String {
    format!("<robot name='r'><link name='only'><visual>{visual}</visual></link></robot>")
}

pub fn one_mesh(uri: &str) -> String {
    one_link(&format!(
        "<geometry><mesh filename='{uri}'/></geometry><material name='m'><color rgba='0 1 0 1'/></material>"
    ))
}

#[test]
fn links_become_parts_and_mimics_follow_their_chain() {
    let folder = Folder::new();
    let path = folder.write("a.URDF", GRIPPER);
    let robot = load_robot(&path).unwrap();
    let parts: Vec<_> = robot.asset.parts.iter().map(|part| (&*part.name, part.parent)).collect();
    let expected = [
        ("base", None),
        ("palm", Some(0)),
        ("finger", Some(1)),
        ("tip", Some(2)),
        ("wheel", Some(0)),
        ("tag", Some(4)),
    ];
    assert_eq!((&*robot.name, &parts[..]), ("A & B", &expected[..]));
    assert_eq!(robot.asset.parts[3].joint, Joint::Prismatic { axis: [1.0, 0.0, 0.0] });
    let joints: Vec<_> = robot.joints.iter().map(|joint| (&*joint.name, joint.part, joint.limits)).collect();
    assert_eq!(joints, [("turn", 1, [-1.0, 2.0]), ("spin", 4, [f32::NEG_INFINITY, f32::INFINITY])]);
    assert_eq!(robot.expand(&[1.0, 7.0, 0.0, 8.0]).unwrap(), [1.0, 2.5, -6.5, 7.0, 0.0, 0.5, -0.5, 8.0]);
    assert!(robot.expand(&[0.0; 3]).unwrap_err().to_string().contains("2 independent joints"));
    assert_eq!(load_asset(&path).unwrap(), robot.asset);
    assert_eq!(asset_from_bytes(GRIPPER.as_bytes()).unwrap(), robot.asset);
    assert_eq!(folder.scene("a.urdf", GRIPPER).instances[1].transform.translation(), [-0.5, 0.5, 0.0]);
    let loose =
        format!("<!-- ---- licence ---- -->\n{}", GRIPPER.replace("<robot", "<!DOCTYPE robot><robot"));
    for bytes in resaved(GRIPPER).into_iter().chain([loose.into()]) {
        assert_eq!(load_robot(folder.write("b.urdf", bytes)).unwrap(), robot);
    }
}

#[test]
fn a_joint_with_several_coordinates_is_a_chain() {
    let [x, y, z] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let (slide, turn) = (|axis| Joint::Prismatic { axis }, |axis| Joint::Revolute { axis });
    let turns = [("j/yaw", turn(z)), ("j/pitch", turn(y)), ("j/roll", turn(x))];
    let folder = Folder::new();
    for (kind, axis, steps) in [
        ("floating", "0 0 0", [[("j/x", slide(x)), ("j/y", slide(y)), ("j/z", slide(z))], turns].concat()),
        ("spherical", "0 0 0", turns.into()),
        ("planar", "0 0 1", vec![("j/x", slide(x)), ("j/y", slide(y)), ("j/yaw", turn(z))]),
        ("planar", "1 0 0", vec![("j/x", slide(y)), ("j/y", slide(z)), ("j/yaw", turn(x))]),
    ] {
        let joint = format!(
            "<link name='world'/><joint name='j' type='{kind}'><parent link='world'/><child link='only'/>\
             <origin xyz='1 2 3'/><axis xyz='{axis}'/></joint></robot>"
        );
        let urdf = one_link("<geometry><box size='2 2 2'/></geometry>").replace("</robot>", &joint);
        assert_eq!(folder.scene("a.urdf", urdf).bounds(), Some([[0.0, 1.0, 2.0], [2.0, 3.0, 4.0]]));
        let robot = load_robot(folder.path("a.urdf")).unwrap();
        let found: Vec<_> =
            robot.joints.iter().map(|it| (&*it.name, robot.asset.parts[it.part].joint)).collect();
        assert_eq!(found, steps);
        assert_eq!(robot.asset.parts[steps.len()].name, "only");
    }
}

#[test]
fn a_declared_encoding_applies() {
    for (label, name) in [("ISO-8859-1", &b"Fu\xDF"[..]), ("utf-16", "Fuß".as_bytes())] {
        let start = format!("<?xml version='1.0' encoding='{label}'?><robot name='r'><link name='");
        let asset = asset_from_bytes(&[start.as_bytes(), name, b"'/></robot>"].concat()).unwrap();
        assert_eq!(asset.parts[0].name, "Fuß");
    }
}

#[test]
fn the_shapes_of_a_link_merge_into_one_instance() {
    let folder = Folder::new();
    let base = folder.scene("a.urdf", GRIPPER).instances.remove(0);
    assert_eq!(
        base.materials.iter().map(|it| it.base_color).collect::<Vec<_>>(),
        [[0.0, 0.0, 1.0, 1.0], [1.0, 0.0, 0.0, 0.5]]
    );
    for (triangle, &slot) in base.mesh.triangles.iter().zip(&base.mesh.material_slots) {
        assert_eq!(base.mesh.positions[triangle[0] as usize][2] >= 9.0, slot == 1);
    }
    assert_eq!(bitray_scene::Scene::from_iter([base]).bounds(), Some([[-1.0, -2.0, -3.0], [1.0, 2.0, 11.0]]));
    let options = RobotOptions { geometry: RobotGeometry::Collision, ..RobotOptions::default() };
    let parts = load_robot_with(folder.path("a.urdf"), &options).unwrap().asset.parts;
    let alone: Vec<_> = parts.iter().flat_map(|part| &part.visual).map(|it| it.shape).collect();
    assert!(matches!(alone[..], [Some(bitray_scene::Shape::Cuboid { .. })]), "{alone:?}");
}

#[test]
fn origins_turn_about_fixed_axes_after_the_scale() {
    let folder = Folder::new();
    folder.write("a.stl", stl::TEXT);
    let half = FRAC_1_SQRT_2;
    for (turn, expected) in [
        ("rpy='1.5707963268 0 1.5707963268'".into(), [13.0, -2.0, 2.0]),
        ("quat_xyzw='0.5 0.5 0.5 0.5'".into(), [13.0, -2.0, 2.0]),
        ("rpy='0 1.5707963268 0'".into(), [13.0, 2.0, 2.0]),
        (format!("quat_xyzw='0 {half} 0 {half}'"), [13.0, 2.0, 2.0]),
    ] {
        let urdf = one_link(&format!(
            "<origin xyz='10 0 0' {turn}/><geometry><mesh filename='a.stl' scale='-2 1 1'/></geometry>"
        ));
        assert_close(&world_triangles(&folder.scene("a.urdf", urdf))[0][0], &expected, 1e-5);
    }
}

#[test]
fn meshes_keep_their_own_axes_and_materials() {
    let folder = Folder::new();
    folder.write("a.glb", File::triangle().glb());
    folder.write("a.stl", stl::TEXT);
    folder.write("a.dae", collada::FILE.replace("Z_UP", "Y_UP").replace("meter=\"1", "meter=\"2"));
    for (mesh, corner, color) in [
        ("a.glb", [4.0, 5.0, 6.0], [0.0, 1.0, 0.0, 1.0]),
        ("a.stl", [4.0, 5.0, 6.0], [0.0, 1.0, 0.0, 1.0]),
        ("a.dae", [0.0, 2.0, 0.0], [1.0, 0.0, 0.0, 1.0]),
    ] {
        let scene = folder.scene("a.urdf", one_mesh(mesh));
        assert_eq!(
            (world_triangles(&scene)[0][1], scene.instances[0].materials[0].base_color),
            (corner, color)
        );
    }
    let options = RobotOptions { gltf_y_up: true, ..RobotOptions::default() };
    let mut robot = load_robot_with(folder.write("a.urdf", one_mesh("a.glb")), &options).unwrap();
    assert_eq!(
        world_triangles(&robot.asset.parts.remove(0).visual.into_iter().collect())[0][1],
        [4.0, -6.0, 5.0]
    );
}

#[test]
fn rgba_is_a_display_colour_and_only_shapes_are_one_sided() {
    let folder = Folder::new();
    folder.write("a.stl", stl::TEXT);
    for (shape, double_sided) in [
        ("<box size='1 1 1'/>", false),
        ("<cylinder radius='1' length='1'/>", false),
        ("<sphere radius='1'/>", false),
        ("<mesh filename='a.stl'/>", true),
    ] {
        let link =
            format!("<geometry>{shape}</geometry><material name='m'><color rgba='0.5 0 1 0.5'/></material>");
        let material = folder.scene("a.urdf", one_link(&link)).instances[0].materials[0].clone();
        let [red, rest @ ..] = material.base_color;
        assert!((red - 0.214).abs() < 1e-3 && rest == [0.0, 1.0, 0.5], "{:?}", material.base_color);
        assert_eq!(material.double_sided, double_sided, "{shape}");
    }
}

#[test]
fn materials_may_have_textures() {
    let folder = Folder::new();
    let urdf = one_link(
        "<geometry><box size='1 1 1'/></geometry><material name='m'><texture filename='four.png'/></material>",
    );
    folder.assert_strictly_refused("a.urdf", &urdf, "link only: texture four.png: cannot be read");
    folder.write("four.png", four_colors());
    let material = folder.scene("a.urdf", urdf).instances[0].materials[0].clone();
    assert_eq!(material.base_color_texture.unwrap().image.texels, FOUR_COLORS);
}

#[test]
fn every_kind_of_path_is_found() {
    let folder = Folder::new();
    let mesh = folder.write("src/arm-main/meshes/a b.stl", stl::TEXT);
    folder.write("src/arm-main/package.xml", "<package><name>arm</name></package>");
    folder.write("src/hand/a.stl", stl::TEXT);
    let absolute = format!("file://{}", mesh.display());
    for uri in [
        "..\\meshes\\a b.stl",
        "../meshes/a%20b.stl",
        "package://arm/meshes/a b.stl",
        "package://arm-main/meshes/a b.stl",
        "package://hand/a.stl",
        &absolute,
    ] {
        assert_eq!(folder.scene("src/arm-main/urdf/a.urdf", one_mesh(uri)).triangle_count(), 1, "{uri}");
    }
    folder.assert_refused("a.urdf", one_mesh("package://tool/a.stl"), "give the folder of tool");
    let options = RobotOptions {
        packages: [("tool".into(), folder.path("src/hand"))].into(),
        ..RobotOptions::default()
    };
    assert!(load_robot_with(folder.path("a.urdf"), &options).unwrap().asset.parts[0].visual.is_some());
    folder.assert_refused("a.urdf", one_mesh("other://a.stl"), "other:// is not read");
    folder.assert_refused("a.urdf", one_mesh("src"), "not a regular file");
    folder.assert_refused("a.urdf", one_mesh("a.urdf"), "is a robot");
    assert!(
        scene_from_bytes(one_mesh(&absolute).as_bytes())
            .unwrap_err()
            .to_string()
            .contains("is a separate file")
    );
}

/// The variables are set for a second run of this test, since changing our own would race with other threads.
#[test]
fn packages_are_found_through_the_environment() {
    if let Some(urdf) = std::env::var_os("BITRAY_TEST_URDF") {
        return assert!(load_robot(urdf).unwrap().asset.parts[0].visual.is_some());
    }
    let folder = Folder::new();
    folder.write("install/share/tool/a.stl", stl::TEXT);
    let urdf = folder.write("elsewhere/a.urdf", one_mesh("package://tool/a.stl"));
    let finds = |variable: &str, place: &str| {
        let mut run = Command::new(std::env::current_exe().unwrap());
        run.arg("packages_are_found_through_the_environment").env("BITRAY_TEST_URDF", &urdf);
        run.env(variable, std::env::join_paths([folder.path("none"), folder.path(place)]).unwrap());
        run.output().unwrap().status.success()
    };
    assert!(finds("AMENT_PREFIX_PATH", "install") && finds("ROS_PACKAGE_PATH", "install"));
    assert!(!finds("AMENT_PREFIX_PATH", "install/share"));
}

#[test]
fn faults_are_named() {
    for (from, to, reason) in [
        ("mimic joint=\"turn", "mimic joint=\"tip", "leads to no independent joint"),
        ("child link=\"tag", "child link=\"tog", "joint glue: there is no link tog"),
        ("child link=\"tag", "child link=\"tip", "link tip hangs from both"),
        ("parent link=\"wheel", "parent link=\"tag", "cycle"),
        (
            "<link name=\"tag\"/>",
            "<link name='tag'/><link name='stray'/>",
            "base and stray both have no parent",
        ),
        ("<link name=\"tag\"/>", "<link name='tag'/><link name='tag'/>", "two links are named tag"),
        ("<link name=\"tag\"/>", "<xacro:tag/>", "xacro"),
        ("2 4 6", "2,0 4 6", "link base"),
        ("0 0 2", "0 0 0", "axis is zero"),
        ("0 0 10", "0 0 nan", "NaN"),
    ] {
        Folder::new().assert_refused("a.urdf", GRIPPER.replace(from, to), reason);
    }
}
