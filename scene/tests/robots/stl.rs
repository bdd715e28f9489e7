//! STL.

use crate::builder::world_triangles;
use crate::support::{Folder, resaved};
use bitray_scene::scene_from_bytes;

const CORNERS: [[f32; 3]; 3] = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 10.0]];
pub const TEXT: &str = "solid my part\nfacet normal 0 0 1\nouter loop\n\
    vertex 1 2 3\nvertex 4 5 6\nvertex 7 8 1e1\nendloop\nendfacet\nendsolid my part\n";

pub fn binary(header: &str, count: u32) -> Vec<u8> {
    let corners = CORNERS.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    [format!("{header:80}").as_bytes(), &count.to_le_bytes(), &[0; 12], &corners, &[0; 2]].concat()
}

#[test]
fn every_spelling_gives_the_same_triangle() {
    let others = [
        binary("", 1),
        binary("solid part\nfacet", 1),
        binary("{ply", 1),
        binary("glTF, converted", 1),
        TEXT.to_uppercase().into(),
        TEXT.replace(" my part", "").replace("0 0 1", "-1.#IND nan 0").into(),
    ];
    for bytes in &others {
        assert_eq!(world_triangles(&scene_from_bytes(bytes).unwrap()), [CORNERS]);
    }
    for bytes in others.into_iter().chain(resaved(TEXT)).chain([[binary("solid", 1), vec![0; 378]].concat()])
    {
        assert_eq!(world_triangles(&Folder::new().scene("a.StL", bytes)), [CORNERS]);
    }
}

#[test]
fn each_solid_is_an_instance() {
    let scene = Folder::new().scene("a.stl", TEXT.to_owned() + &TEXT.replace("my part", "Größe"));
    assert_eq!(scene.instances.iter().map(|it| &it.name).collect::<Vec<_>>(), ["my part", "Größe"]);
}

#[test]
fn faults_are_named() {
    let folder = Folder::new();
    folder.assert_refused("a.stl", binary("", u32::MAX), "counts 4294967295 triangles, but it holds 1");
    folder.assert_refused("a.stl", binary("solid", 0), "counts 0 triangles, but it holds 1");
    folder.assert_refused("a.stl", &TEXT[..TEXT.find("endsolid").unwrap()], "endsolid");
    folder.assert_refused("a.stl", "sol", "too short");
}
