//! OBJ and MTL.

use crate::builder::{F32, FOUR_COLORS, File, U16, assert_close, encode, world_triangles};
use crate::support::{Folder, areas, four_colors, renderer, resaved};
use bitray_core::{Camera, Fidelity};
use bitray_engine::Settings;
use bitray_scene::{AlphaMode, Scene, Wrap, load_asset, scene_from_bytes};

/// An upright square that faces -Y.
pub const QUAD: &str = "mtllib quad.mtl\no quad\nv -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\n\
    vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nvn 0 -1 0\nusemtl four\nf 1/1/1 2/2/1 3/3/1 4/4/1\n";
pub const LIBRARY: &str = "newmtl four\nKd 1 1 1\nmap_Kd four.png\n";
const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

pub fn with_library(library: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("quad.mtl", library);
    folder.write("four.png", four_colors());
    folder
}

fn picture(scene: &Scene) -> Vec<u8> {
    let settings = Settings { width: 2, height: 2, fidelity: Fidelity::Medium, ..Settings::default() };
    let (_, mut renderer) = renderer(scene, settings);
    renderer.set_cameras(&[Camera::look_at([0.0, -100.0, 0.0], [0.0; 3], 1.146, 1.0)]).unwrap();
    bytemuck::cast_slice(renderer.render().unwrap().rgb()).to_vec()
}

#[test]
fn a_four_colour_quad_renders_the_same_as_glb_and_as_obj() {
    let mut glb = File::textured();
    glb.attribute(
        "POSITION",
        F32,
        &[[-1f32, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]],
    );
    glb.attribute("TEXCOORD_0", F32, &[[0f32, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]);
    glb.primitive()["indices"] = glb.accessor(U16, &[[0u16], [1], [2], [0], [2], [3]]).into();
    glb.json["materials"][0]["pbrMetallicRoughness"]["metallicFactor"] = 0.into();
    let seen = picture(&with_library(LIBRARY).scene("quad.obj", QUAD));
    assert_eq!(seen, picture(&glb.scene()));
    for (pixel, texel) in seen.chunks(4).zip(FOUR_COLORS) {
        assert!((0..3).all(|k| pixel[k].abs_diff(texel[k]) <= 4), "{pixel:?} is not {texel:?}");
    }
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let folder = with_library(LIBRARY);
    let clean = folder.scene("quad.obj", QUAD);
    for (obj, mtl) in resaved(QUAD).into_iter().zip(resaved(LIBRARY)) {
        assert_eq!(with_library(mtl).scene("QUAD.OBJ", obj), clean);
    }
    folder.write(
        "my looks/a b.mtl",
        "newmtl unused\nmap_Kd gone.png\nnewmtl Material #2\nkd 1\nmap_kd -bm 1 ..\\four.png",
    );
    folder.write("far.mtl", "newmtl four\nKd 0 0 0\nmap_Kd C:\\Users\\me\\four.png");
    for obj in [
        QUAD.replace("o quad", "# from C:\\models\\\no quad"),
        QUAD.replace("1/1/1 2/2/1 3/3/1 4/4/1", "-4/-4/-1 -3/-3/-1 \\\n -2/-2/-1 -1/-1/-1 # a square"),
        QUAD.replace("quad.mtl", "quad.mtl my looks\\a b.mtl").replace("usemtl four", "usemtl\tMaterial #2"),
        QUAD.replace("mtllib quad.mtl\n", "").replace("vt 1 0", "vt 1") + "mtllib far.mtl",
    ] {
        assert_eq!(folder.scene("other.obj", &obj), clean, "{obj}");
    }
}

#[test]
fn objects_and_groups_become_instances_with_material_slots() {
    let folder = with_library("newmtl red\nKd 1 0 0\nKe 2 0 0\nNs 30\nnewmtl glass\nKd 0 0 1\nTr 0.75\n");
    let faces = "o left arm\nusemtl red\nf 1 2 3\nusemtl glass\nf 1 2 3\nl 1 2\no b\ng hand\nf 1 2 3\n\
        o left arm\nusemtl red\nf 3 2 1\no c\nusemtl None\nf 1 2 3\n";
    let scene = folder.scene("a.obj", format!("mtllib quad.mtl\n{TRIANGLE}{faces}"));
    assert_eq!(scene.instances.iter().map(|it| &it.name).collect::<Vec<_>>(), ["left arm", "hand", "c"]);
    assert_eq!(scene.instances[0].mesh.material_slots, [0, 1, 0]);
    let [red, glass] = &scene.instances[0].materials[..] else { panic!() };
    assert_eq!((red.base_color, red.emissive, red.roughness), ([1.0, 0.0, 0.0, 1.0], [2.0, 0.0, 0.0], 0.5));
    assert_eq!((glass.base_color, glass.alpha_mode), ([0.0, 0.0, 1.0, 0.25], AlphaMode::Blend));
    assert_eq!(scene.instances[1].materials[0], *glass);
    assert_eq!(scene.ignored, ["lines", "the undefined material None"]);
    assert_eq!(load_asset(folder.path("a.obj")).unwrap().parts[1].name, "hand");
}

#[test]
fn a_concave_polygon_is_covered_exactly_from_any_corner() {
    let letter_u = "v 0 0 0\nv 3 0 0\nv 3 3 0\nv 2 3 0\nv 2 1 0\nv 1 1 0\nv 1 3 0\nv 0 3 0\n";
    for (first, step, sign) in (0..8).flat_map(|first| [(first, 1, 1.0), (first, 7, -1.0)]) {
        let corners: String = (0..8).map(|k| format!(" {}", (first + k * step) % 8 + 1)).collect();
        let areas = areas(&scene_from_bytes(format!("{letter_u}f{corners}").as_bytes()).unwrap());
        assert!(areas.iter().all(|area| area * sign >= 0.0), "{corners}: {areas:?}");
        assert_eq!(areas.iter().sum::<f32>(), 7.0 * sign);
    }
}

#[test]
fn attributes_that_only_some_vertices_have_stay_in_place() {
    let obj = "v 0 0 0\nv 1 0 0 255 0 128\nv 0 1 0\nvt 0.25 0.25\nvn 0 0 1\nf 1 2/1 3\nf 1/1/1 2/1/1 3/1/1";
    let scene = scene_from_bytes(obj.as_bytes()).unwrap();
    let mesh = &scene.instances[0].mesh;
    assert_eq!(world_triangles(&scene), [[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]; 2]);
    assert_eq!(mesh.uv_sets[0], [[[0.0; 2]; 3], [[0.25, 0.75]; 3]].concat());
    assert_eq!(mesh.normals, [[[0.0; 3]; 3], [[0.0, 0.0, 1.0]; 3]].concat());
    assert_close(mesh.colors[..2].as_flattened(), &[1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.21586, 1.0], 1e-5);
}

#[test]
fn normals_that_an_exporter_could_not_find_leave_faces_flat() {
    for normal in ["nan -nan nan", "-1.#IND00 1.#QNAN0 0"] {
        let scene = scene_from_bytes(format!("{TRIANGLE}vn {normal}\nf 1//1 2//1 3//1").as_bytes()).unwrap();
        assert_eq!(scene.instances[0].mesh.normals, [[0.0; 3]; 3]);
    }
}

#[test]
fn texture_options_and_opacity_maps_apply() {
    let folder =
        with_library("newmtl four\nmap_Kd -s 2 4 -o 0.5 0.25 0 -clamp on four.png\nmap_d the holes.png");
    folder.write(
        "the holes.png",
        encode(&[0, 255, 255, 7].map(|grey| [grey, grey, grey, 255]), image::ImageFormat::Png),
    );
    let material = folder.scene("quad.obj", QUAD).instances[0].materials[0].clone();
    let texture = material.base_color_texture.unwrap();
    // The file's v = 0 is our 1, and is looked up at the file's 0.25, which is our 0.75.
    assert_eq!((texture.transform, texture.wrap), ([[2.0, 0.0, 0.5], [0.0, 4.0, -3.25]], [Wrap::Clamp; 2]));
    assert_eq!(texture.image.texels, [[255, 0, 0, 0], [0, 255, 0, 255], [0, 0, 255, 255], [9, 99, 199, 7]]);
    assert_eq!(material.alpha_mode, AlphaMode::Mask { cutoff: 0.5 });
}

#[test]
fn faults_are_named() {
    with_library(b"newmtl gr\xFCn\nnewmtl gr\xF6n").assert_refused("a.obj", QUAD, "as UTF-8");
    with_library("").assert_strictly_refused("a.obj", QUAD, "quad.mtl: is empty");
    with_library("newmtl four\nKd 0,5 1 1").assert_refused(
        "a.obj",
        QUAD,
        "line 2 of its library: kd 0,5 1 1: \"0,5\" is not a valid number",
    );
    assert!(
        scene_from_bytes(QUAD.as_bytes()).unwrap_err().to_string().contains("quad.mtl: is a separate file")
    );
    for (more, reason) in [
        ("f 1 2 4", "no vertex 4"),
        ("f 1 2 -4", "no vertex -4"),
        ("vt 0 0\nf 1/-9 2/1 3/1", "no texture coordinate -9"),
        ("f 1 2", "no faces"),
        ("f 1 \\\n2 3\n\nv 1", "line 7: `v 1`"),
        ("v 1 two 3", "`v 1 two 3`"),
        ("v nan 0 0\nf 1 2 3 4", "NaN"),
        ("", "no faces"),
    ] {
        Folder::new().assert_refused("a.obj", format!("{TRIANGLE}{more}"), reason);
    }
}
