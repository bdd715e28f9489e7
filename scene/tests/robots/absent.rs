//! Files that a model names, but that were not shipped with it.

use crate::builder::{FOUR_COLORS, File};
use crate::support::{Folder, four_colors};
use crate::{collada, obj, urdf};
use bitray_scene::{Loader, Source};
use serde_json::json;

#[test]
fn an_absent_library_leaves_the_robot_s_colour() {
    let folder = Folder::new();
    folder.write("a.obj", obj::QUAD);
    let report = folder.report("a.urdf", urdf::one_mesh("a.obj"));
    assert_eq!(report.value.instances[0].materials[0].base_color, [0.0, 1.0, 0.0, 1.0]);
    assert_eq!(report.value.ignored, ["the absent material library quad.mtl"]);
    assert!(report.warnings.is_empty());
    folder.assert_strictly_refused("a.obj", obj::QUAD, "quad.mtl: cannot be read");
}

#[test]
fn an_absent_texture_leaves_the_base_colour_and_a_warning() {
    let folder = obj::with_library(
        "newmtl four\nKd 1 0 0\nmap_Kd gone.png\nKe 1 1 1\nmap_Ke gone.png\nmap_d gone.png",
    );
    let mut gltf = File::textured();
    gltf.json["images"][0] = json!({"uri": "gone.png"});
    let material = &mut gltf.json["materials"][0];
    material["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 0, 0, 1]);
    (material["emissiveFactor"], material["emissiveTexture"]) = (json!([1, 1, 1]), json!({"index": 0}));
    let dae = collada::FILE.replace("1 0 0 1</color>", "1 0 0 1</color><texture texture='sampler'/>");
    let robot = |uri: &str| {
        let material = format!("<material><color rgba='1 0 0 1'/><texture filename='{uri}'/></material>");
        urdf::one_link(&format!("<geometry><box size='1 1 1'/></geometry>{material}")).into_bytes()
    };
    for (name, model) in [
        ("a.obj", obj::QUAD.into()),
        ("a.glb", gltf.glb()),
        ("a.dae", dae.replace("maps/four%20colors.png", "gone.png").into()),
        ("a.urdf", robot("gone.png")),
        ("a.urdf", robot("package://none/gone.png")),
    ] {
        let report = folder.report(name, &model);
        let material = &report.value.instances[0].materials[0];
        assert_eq!((material.base_color, material.emissive), ([1.0, 0.0, 0.0, 1.0], [0.0; 3]), "{name}");
        assert_eq!(material.base_color_texture, None);
        assert!(
            matches!(&report.warnings[..], [it] if it.contains(name) && it.contains("gone.png")),
            "{name}"
        );
        assert!(report.value.ignored.iter().any(|it| it.ends_with("gone.png")), "{name}");
        folder.assert_strictly_refused(name, model, "gone.png");
    }
}

#[test]
fn an_absent_mesh_is_an_error() {
    Folder::new().assert_refused(
        "a.urdf",
        urdf::one_mesh("gone.stl"),
        "link only: mesh gone.stl: cannot be read",
    );
}

#[test]
fn a_texture_may_have_moved_beside_its_model() {
    let folder = obj::with_library(obj::LIBRARY.replace("four.png", "images/four.png"));
    let material = folder.scene("a.obj", obj::QUAD).instances[0].materials[0].clone();
    assert_eq!(material.base_color_texture.unwrap().image.texels, FOUR_COLORS);
}

#[test]
fn gltf_references_match_in_any_case() {
    let (folder, mut file) = (Folder::new(), File::textured());
    file.json["images"][0] = json!({"uri": "maps/été.png"});
    file.json["buffers"][0]["uri"] = json!("a.bin");
    folder.write("Maps/ÉTÉ.PNG", four_colors());
    folder.write("A.BIN", &file.binary);
    assert_eq!(folder.scene("a.gltf", file.json.to_string()), File::textured().scene());
}

#[test]
fn an_asset_s_report_lists_what_was_ignored() {
    let ignored = |bytes: &[u8]| Loader::default().asset(Source::Bytes(bytes)).unwrap().ignored;
    let mut file = File::triangle();
    file.json["extensionsUsed"] = json!(["ACME_sparkle"]);
    file.json["cameras"] = json!([{"type": "perspective", "perspective": {"yfov": 1, "znear": 1}}]);
    file.json["nodes"][0]["camera"] = json!(0);
    assert_eq!(ignored(&file.glb()), ["ACME_sparkle", "cameras"]);
    assert_eq!(
        ignored(b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2\nl 1 2"),
        ["faces with fewer than 3 corners", "lines"]
    );
}
