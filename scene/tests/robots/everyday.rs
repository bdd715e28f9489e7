//! What goes for every format.

use crate::support::{Folder, four_colors};
use crate::{collada, obj, urdf};

#[test]
fn an_empty_file_is_called_empty() {
    for name in ["a.glb", "a.gltf", "a.obj", "a.stl", "a.ply", "a.dae", "a.urdf"] {
        Folder::new().assert_refused(name, "", "is empty");
    }
    let folder = Folder::new();
    folder.write("quad.mtl", obj::LIBRARY);
    folder.write("four.png", "");
    folder.assert_refused("a.obj", obj::QUAD, "four.png: is empty");
}

#[test]
fn a_list_of_libraries_may_be_in_upper_case() {
    let folder = Folder::new();
    folder.write("four.png", four_colors());
    folder.write("quad.mtl", obj::LIBRARY);
    folder.write("ÉTÉ 1.MTL", "newmtl unused");
    let listed = obj::QUAD.replace("quad.mtl", "ÉTÉ 1.MTL quad.mtl");
    assert_eq!(folder.scene("a.obj", listed), folder.scene("a.obj", obj::QUAD));
}

#[test]
fn what_a_robot_s_meshes_lack_is_named_once() {
    let folder = Folder::new();
    let lit = collada::FILE
        .replace("<node><instance_node", "<node><instance_light/><instance_light/><instance_node")
        .replace("</mesh>", "<lines/><linestrips/></mesh>");
    assert_eq!(folder.scene("a.dae", lit).ignored, ["lights", "lines"]);
    let robot = urdf::one_mesh("a.dae");
    let visual = &robot[robot.find("<visual").unwrap()..robot.find("</link>").unwrap()];
    let twice = robot.replace(visual, &(visual.to_owned() + &visual.replace("a.dae", "./a.dae")));
    let scene = folder.scene("a.urdf", twice);
    assert_eq!(scene.triangle_count(), 2);
    assert_eq!(scene.ignored, ["lights", "lines"]);
}

#[test]
fn a_model_in_utm_coordinates_is_refused_and_a_vast_one_is_not() {
    let triangle = |[x, y]: [f64; 2], side: f64| {
        format!("v {x} {y} 0\nv {} {y} 0\nv {x} {} 0\nf 1 2 3\n", x + side, y + side)
    };
    let folder = Folder::new();
    folder.assert_refused("a.obj", triangle([5e5, 4.5e6], 20.0), "rounded to 0.5 m");
    for (corner, side) in [([1e4, 1e4], 20.0), ([-1e6, -1e6], 2e6)] {
        assert_eq!(folder.scene("a.obj", triangle(corner, side)).triangle_count(), 1);
    }
}
