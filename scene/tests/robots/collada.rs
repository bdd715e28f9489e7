//! Collada.

use crate::builder::{FOUR_COLORS, assert_close, world_triangles};
use crate::support::{Folder, areas, four_colors, resaved};
use bitray_scene::{AlphaMode, Scene, Wrap, scene_from_bytes};
use std::sync::Arc;

/// A red triangle with corners at 1 on the three axes.
pub const FILE: &str = r##"<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="1"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="picture"><init_from>maps/four%20colors.png</init_from></image></library_images>
<library_effects><effect id="look"><profile_COMMON>
  <newparam sid="surface"><surface type="2D"><init_from>picture</init_from></surface></newparam>
  <newparam sid="sampler"><sampler2D><source>surface</source><wrap_t>CLAMP</wrap_t></sampler2D></newparam>
  <technique><phong><diffuse><color>1 0 0 1</color></diffuse></phong></technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="red"><instance_effect url="#look"/></material></library_materials>
<library_geometries><geometry id="shape"><mesh>
  <source id="places"><float_array>1 0 0  0 1 0  0 0 1  0 0 0  4 0 0  4 4 0  0 4 0  2 1 0  1 1 0  1 2 0</float_array>
    <technique_common><accessor stride="3"/></technique_common></source>
  <source id="uvs"><float_array>0 0 0.5 0.25</float_array><technique_common><accessor stride="2"/></technique_common></source>
  <vertices id="vertices"><input semantic="POSITION" source="#places"/></vertices>
  <triangles material="slot"><input semantic="VERTEX" source="#vertices" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries>
<library_nodes><node id="thing"><instance_geometry url="#shape"><bind_material><technique_common>
  <instance_material symbol="slot" target="#red"/>
</technique_common></bind_material></instance_geometry></node></library_nodes>
<library_visual_scenes><visual_scene id="scene"><node><instance_node url="#thing"/></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene>
</COLLADA>
"##;

fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(FILE.into(), |file: String, (from, to)| {
        assert!(file.contains(from), "{from}");
        file.replace(from, to)
    })
}

fn scene(edits: &[(&str, &str)]) -> Scene {
    scene_from_bytes(edited(edits).as_bytes()).unwrap()
}

#[test]
fn the_unit_and_up_axis_apply() {
    for (axis, expected) in [
        ("Z_UP", [[0.5, 0.0, 0.0], [0.0, 0.5, 0.0], [0.0, 0.0, 0.5]]),
        ("Y_UP", [[0.5, 0.0, 0.0], [0.0, 0.0, 0.5], [0.0, -0.5, 0.0]]),
        ("X_UP", [[0.0, 0.0, 0.5], [-0.5, 0.0, 0.0], [0.0, -0.5, 0.0]]),
    ] {
        assert_eq!(world_triangles(&scene(&[("Z_UP", axis), ("meter=\"1", "meter=\"0.5")])), [expected]);
    }
    for bytes in resaved(FILE) {
        assert_eq!(scene_from_bytes(&bytes).unwrap(), scene(&[]));
        assert_eq!(Folder::new().scene("a.DAE", bytes), scene(&[]));
    }
}

#[test]
fn transforms_compose_and_repeated_geometry_is_shared() {
    let nodes = r##"<node><matrix>1 0 0 10 0 1 0 20 0 0 1 30 0 0 0 1</matrix><instance_node url="#thing"/>
        <node><rotate>0 0 1 90</rotate><translate>1 0 0</translate><scale>2 2 2</scale>"##;
    let scene = scene(&[("</node></visual_scene>", "</node></node></visual_scene>"), ("<node>", nodes)]);
    let first_corners: Vec<_> = world_triangles(&scene).iter().flat_map(|triangle| triangle[0]).collect();
    assert_close(&first_corners, &[11.0, 20.0, 30.0, 10.0, 23.0, 30.0], 1e-5);
    assert!(Arc::ptr_eq(&scene.instances[0].mesh, &scene.instances[1].mesh));
}

#[test]
fn every_kind_of_face_covers_its_area() {
    for (kind, lists, area) in [
        ("polylist", "<vcount>4 3</vcount><p>4 5 6 8 3 0 1</p>", 12.5),
        ("polygons", "<ph><p>3 4 5 6</p><h>7 8 9</h></ph>", 15.5),
        ("trifans", "<p>3 4 5 6</p>", 16.0),
        ("tristrips", "<p>3 4 6 5</p>", 16.0),
    ] {
        let areas = areas(&scene(&[("triangles", kind), ("<p>0 1 2</p>", lists)]));
        assert!(areas.iter().all(|&area| area >= 0.0), "{kind}: {areas:?}");
        assert_eq!(areas.iter().sum::<f32>(), area, "{kind}");
    }
}

#[test]
fn colours_and_opacity_apply() {
    for (more, opacity) in [
        ("", 1.0),
        (
            "<transparent><color>0 0 0 0.5</color></transparent><transparency><float>0.5</float></transparency>",
            0.25,
        ),
        ("<transparent opaque='RGB_ZERO'><color>0.25 0.25 0.25 1</color></transparent>", 0.75),
        ("<transparency><float>0</float></transparency>", 1.0),
    ] {
        let material = scene(&[("</phong>", &format!("{more}</phong>"))]).instances[0].materials[0].clone();
        assert_close(&material.base_color, &[1.0, 0.0, 0.0, opacity], 1e-6);
        assert_eq!(material.alpha_mode == AlphaMode::Blend, opacity < 1.0);
    }
}

#[test]
fn textures_are_found_through_their_samplers() {
    let file = edited(&[
        ("<color>1 0 0 1</color>", "<texture texture='sampler'/>"),
        ("<p>0 1 2</p>", "<input semantic='TEXCOORD' source='#uvs' offset='1'/><p>0 0 1 1 2 0</p>"),
    ]);
    let folder = Folder::new();
    folder.assert_strictly_refused("a.dae", &file, "maps/four colors.png: cannot be read");
    folder.write("maps/four colors.png", four_colors());
    let instance = folder.scene("a.dae", &file).instances.remove(0);
    let texture = instance.materials[0].base_color_texture.as_ref().unwrap();
    assert_eq!((&texture.image.texels[..], texture.wrap), (&FOUR_COLORS[..], [Wrap::Repeat, Wrap::Clamp]));
    assert_eq!(instance.mesh.uv_sets[0], [[0.0, 1.0], [0.5, 0.75], [0.0, 1.0]]);
}

#[test]
fn faults_are_named() {
    for (from, to, reason) in [
        ("<p>0 1 2", "<p>0 1 10", "row 10"),
        ("<p>0 1 2", "<p>0 1", "not whole triangles"),
        ("#shape", "other.dae#shape", "other.dae#shape"),
        ("<node id=\"thing\">", "<node id='thing'><instance_node url='#thing'/>", "holds itself"),
        ("<node>", "<node><translate>1 2</translate>", "needs 3 numbers"),
        ("</COLLADA>", "", "bad XML"),
    ] {
        Folder::new().assert_refused("a.dae", edited(&[(from, to)]), reason);
    }
}
