//! PLY.

use crate::builder::{FOUR_COLORS, assert_close};
use crate::support::{Folder, areas, four_colors, resaved};
use bitray_scene::scene_from_bytes;

const HEADER: &str = "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
    property float nx\nproperty float ny\nproperty float nz\nproperty float s\nproperty float t\n\
    property uchar red\nproperty uchar green\nproperty uchar blue\n\
    element face 1\nproperty list uchar int vertex_indices\nend_header\n";
/// A dart of area 2, which a fan from its first corner would overfill.
const DART: [[f32; 2]; 4] = [[0.0, 0.0], [2.0, 1.0], [4.0, 0.0], [2.0, 2.0]];

pub fn text() -> String {
    let vertices = DART.map(|[x, y]| format!("{x} {y} 0 0 0 1 0.5 0.25 255 128 0\n")).concat();
    format!("ply\nformat ascii 1.0\n{HEADER}{vertices}4 0 1 2 3\n")
}

pub fn binary(order: &str, word: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = format!("ply\r\nformat binary_{order}_endian 1.0\ncomment ").into_bytes();
    bytes.extend(b"caf\xE9\n".iter().chain(HEADER.as_bytes()));
    for [x, y] in DART {
        bytes.extend([x, y, 0.0, 0.0, 0.0, 1.0, 0.5, 0.25].map(f32::to_bits).map(word).concat());
        bytes.extend([255, 128, 0]);
    }
    [bytes, vec![4], [0, 1, 2, 3].map(word).concat()].concat()
}

#[test]
fn text_and_binary_files_give_polygons_with_all_attributes() {
    let scene = scene_from_bytes(text().as_bytes()).unwrap();
    let mesh = &scene.instances[0].mesh;
    assert_eq!(areas(&scene), [1.0, 1.0]);
    assert_eq!((mesh.normals[3], mesh.uv_sets[0][3]), ([0.0, 0.0, 1.0], [0.5, 0.75]));
    assert_close(&mesh.colors[3], &[1.0, 0.21586, 0.0, 1.0], 1e-5);
    let others = [
        binary("little", u32::to_le_bytes),
        binary("big", u32::to_be_bytes),
        text().replace("0 0.5", "0. .5").replace("1 0.5", "1. .5").into(),
        text().replace("end_header", "comment was format binary\nend_header").into(),
    ];
    for bytes in others.into_iter().chain(resaved(&text())) {
        assert_eq!(scene_from_bytes(&bytes).unwrap(), scene);
        assert_eq!(Folder::new().scene("a.PLY", bytes), scene);
    }
}

#[test]
fn point_cloud_tools_may_write_nan_and_name_properties_freely() {
    let ply = text().replace("element face", "property float scalar_Illuminance_(PCV)\nelement face");
    let scene = scene_from_bytes(
        ply.replace("0 0 1 0.5 0.25 255 128 0", "nan -nan 1.#QNAN 0.5 0.25 255 128 0 nan").as_bytes(),
    )
    .unwrap();
    assert_eq!(areas(&scene), [1.0, 1.0]);
    assert_eq!(scene.instances[0].mesh.normals, [[0.0; 3]; 4]);
}

#[test]
fn float_colours_have_one_scale_for_the_whole_file() {
    for (color, expected) in
        [("1.0000001 0.50196 0", [1.0, 0.21586, 0.0]), ("255 128 1", [1.0, 0.21586, 0.0003])]
    {
        let ply = text().replace("property uchar", "property float").replace("255 128 0", color);
        assert_close(
            &scene_from_bytes(ply.as_bytes()).unwrap().instances[0].mesh.colors[0][..3],
            &expected,
            1e-5,
        );
    }
}

#[test]
fn meshlab_textures_are_read() {
    let folder = Folder::new();
    let ply = text().replace(
        "end_header",
        "property list uchar float texcoord\ncomment TextureFile my scan.png\nend_header",
    );
    let ply = ply.replace("4 0 1 2 3", "4 0 1 2 3 8 0 0 1 0 1 1 0 1");
    folder.assert_strictly_refused("a.ply", &ply, "my scan.png: cannot be read");
    folder.write("my scan.png", four_colors());
    let instance = folder.scene("a.ply", &ply).instances.remove(0);
    assert_eq!(instance.mesh.uv_sets[0], [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]);
    assert_eq!(instance.materials[0].base_color_texture.as_ref().unwrap().image.texels, FOUR_COLORS);
}

#[test]
fn each_face_shows_its_own_atlas() {
    let folder = Folder::new();
    folder.write("four.png", four_colors());
    folder.write("one.ppm", "P3 1 1 255 1 2 3 ");
    let more = "property list uchar float texcoord\nproperty int texnumber\n\
        comment TextureFile four.png\ncomment TextureFile one.ppm\nend_header";
    let faces = "4 0 1 2 3 8 0 0 1 0 1 1 0 1 1\n3 0 1 2 6 0 0 1 0 1 1 0\n3 0 1 2 6 0 0 1 0 1 1 -1";
    let ply = text().replace("end_header", more).replace("face 1", "face 3").replace("4 0 1 2 3", faces);
    let instance = folder.scene("a.ply", &ply).instances.remove(0);
    assert_eq!(instance.mesh.material_slots, [1, 1, 0, 2]);
    let textures = instance.materials.iter().map(|it| it.base_color_texture.as_ref());
    let firsts: Vec<_> = textures.map(|texture| texture.map(|it| it.image.texels[0])).collect();
    assert_eq!(firsts, [Some(FOUR_COLORS[0]), Some([1, 2, 3, 255]), None]);
    folder.assert_refused("a.ply", ply.replace("1 1 -1", "1 1 2"), "texnumber 2, but there are 2");
}

#[test]
fn a_parse_error_is_no_dump_of_the_parser() {
    let ply = text().replace("vertex 4", "vertex four");
    let error = bitray_scene::scene_from_bytes(ply.as_bytes()).unwrap_err().to_string();
    assert!(error.contains("element vertex four") && !error.contains('{'), "{error}");
}

#[test]
fn faults_are_named() {
    for (from, to, reason) in [
        ("vertex 4", "vertex 4000000000", "counts 4000000000 of vertex"),
        ("face 1", "face 0", "no faces"),
        ("4 0 1 2 3", "4 0 1 2 4", "vertex 4, but there are 4"),
        ("4 0 1 2 3", "4 0 1 2 -1", "vertex_indices"),
        ("float nx", "float nx\0", "bad PLY header"),
        ("float z", "float w", "lacks x, y or z"),
    ] {
        Folder::new().assert_refused("a.ply", text().replace(from, to), reason);
    }
    // Where binary data starts is not known after a lone carriage return.
    let mangled = text().replace("ascii", "binary_big_endian").replace('\n', "\r");
    Folder::new().assert_refused("a.ply", mangled, "too short");
}
