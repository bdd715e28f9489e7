//! Colour at `low` and `medium`.

use super::Recorder;
use super::props::*;
use bitray_core::{Camera, Fidelity, Output, Outputs};
use bitray_engine::{Error, Settings};
use bitray_scene::{Background, Image, Instance, Material, Mesh, Panorama, Scene, Texture, Wrap};
use std::sync::Arc;

/// The centre of one of six panels that fill the front view.
fn place(index: usize) -> [f32; 3] {
    [0.0, [1.45, 0.0, -1.45][index % 3], [0.68, -0.68][index / 3]]
}

/// Each wrap mode on each axis: smooth above, and sharp and sheared below.
pub fn wrap_modes(recorder: &mut Recorder) -> Result<(), Error> {
    let modes = [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror];
    let sample = |k: usize| {
        let (nearest, shear) = if k < 3 { (false, 0.0) } else { (true, 0.4) };
        let (wrap, transform) =
            ([modes[k % 3], modes[(k + k / 3) % 3]], [[3.0, shear, -1.0], [0.0, 3.0, -1.0]]);
        panel(1.3, Material::textured(Texture { wrap, nearest, transform, ..pattern(3, 2).into() }), place(k))
    };
    recorder.shoot(&(0..6).map(sample).collect(), settings(Fidelity::Medium), &front_view())
}

/// Images of odd sizes on strips that run to the horizon.
pub fn mip_levels(recorder: &mut Recorder) -> Result<(), Error> {
    let strip = |(k, [width, height]): (u8, [u32; 2])| {
        let transform = [[60.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
        let texture = Texture { transform, nearest: k == 2, ..pattern(width, height).into() };
        Instance::new(Mesh::plane([120.0, 1.0]), Material::textured(texture)).at([
            55.0,
            f32::from(k) - 2.0,
            0.0,
        ])
    };
    let scene = (0..).zip([[1, 1], [37, 21], [16, 16], [3, 50], [255, 1]]).map(strip).collect();
    let cameras = [look([-4.0, 0.0, 1.2], [0.0, 0.0, 0.3]), look([0.0, -4.0, 3.0], [1.0, 0.0, 0.0])];
    recorder.shoot(&scene, settings(Fidelity::Medium), &cameras)
}

/// Vertex colours, sets of texture coordinates (one of them absent), material slots, and no attributes at all.
pub fn vertex_attributes(recorder: &mut Recorder) -> Result<(), Error> {
    let mut mesh = Mesh::plane([1.3; 2]);
    mesh.uv_sets.push(mesh.uv_sets[0].iter().map(|&[u, v]| [v, u]).collect());
    mesh.uv_sets.push(mesh.uv_sets[0].iter().map(|&[u, v]| [2.0 * u, -v]).collect());
    let in_set = |uv_set| Material::textured(Texture { uv_set, ..pattern(4, 3).into() });
    let colors = vec![[3.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0], [1.0; 4]];
    let slots = upright(Mesh { material_slots: vec![1, 0], ..mesh.clone() }, Material::default(), place(4));
    let Mesh { positions, triangles, .. } = Mesh::sphere(0.6, 8);
    let scene = Scene::from_iter([
        upright(mesh.clone(), in_set(1), place(0)),
        upright(mesh.clone(), in_set(2), place(1)),
        upright(mesh.clone(), in_set(3), place(2)),
        upright(Mesh { colors, ..mesh }, in_set(0), place(3)),
        Instance { materials: [in_set(0), Material { unlit: true, ..Material::matte(RED) }].into(), ..slots },
        upright(Mesh::new(positions, triangles), in_set(0), place(5)),
    ]);
    recorder.shoot(&scene, settings(Fidelity::Medium), &front_view())?;
    recorder.shoot(&scene, settings(Fidelity::Low), &front_view())
}

/// Holes cut by textures, vertices and factors, one behind another; and the same with masks off.
pub fn alpha_masks(recorder: &mut Recorder) -> Result<(), Error> {
    let colors = [0.0, 1.0, 0.3, 0.9].map(|alpha| [1.0, 1.0, 1.0, alpha]).into();
    let plain =
        |alpha| Material { base_color: [1.0, 0.5, 0.2, alpha], base_color_texture: None, ..masked(0.5) };
    let scene = Scene::from_iter([
        panel(1.3, masked(0.5), place(0)),
        panel(1.3, masked(0.0), place(1)),
        panel(1.3, plain(0.5), place(2)),
        panel(1.3, plain(0.4), place(3)),
        upright(Mesh { colors, ..Mesh::plane([1.3; 2]) }, plain(1.0), place(4)),
        ball(0.6, masked(0.4), place(5)),
        panel(6.0, masked(0.6), [1.0, 0.0, 0.0]),
    ]);
    [true, false].into_iter().try_for_each(|alpha_masks| {
        recorder.shoot(&scene, Settings { alpha_masks, ..settings(Fidelity::Medium) }, &front_view())
    })
}

/// Each background, all the way round: across the environment map's seam and through both poles.
pub fn backgrounds(recorder: &mut Recorder) -> Result<(), Error> {
    let texels =
        pattern(7, 5).texels.iter().map(|texel| [0, 1, 2].map(|k| f32::from(texel[k]) / 200.0)).collect();
    let panorama = Background::Equirectangular(Arc::new(Panorama { width: 7, height: 5, texels }));
    let targets = [[1.0, 0.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, -1.0]];
    let cameras = targets.map(|target| Camera::look_at([0.0; 3], target, 120.0, 1.0));
    [Background::Solid([0.002, 0.5, 7.0]), sky(), panorama].into_iter().try_for_each(|background| {
        let settings = Settings { width: 25, height: 25, ..settings(Fidelity::Low) };
        recorder.shoot(&Scene { background, ..Scene::default() }, settings, &cameras)
    })
}

/// Flat, curved, rough and partly metallic mirrors, which also show each other.
pub fn mirrors(recorder: &mut Recorder) -> Result<(), Error> {
    let stripes = Image::from_fn(4, 1, |x, _| [0, x as u8 * 40, x as u8 % 2 * 255, 255]);
    let striped = Material { metallic_roughness_texture: Some(stripes.into()), ..Material::metal(GREY, 1.0) };
    let mut scene = still_life();
    scene.instances.extend([
        panel(2.4, Material::metal([0.9; 3], 0.0), [2.0, 0.5, 1.2]),
        ball(0.5, Material::metal(GOLD, 0.3), [-1.2, 1.0, 0.5]),
        panel(1.2, striped, [0.5, -2.0, 0.8]),
    ]);
    recorder.shoot(&scene, settings(Fidelity::Medium), &views())
}

pub fn anti_aliasing(recorder: &mut Recorder) -> Result<(), Error> {
    let outputs = Outputs::DISPLAYED.union([Output::Depth].into());
    [2, 3].into_iter().try_for_each(|anti_aliasing| {
        let settings = Settings { anti_aliasing, outputs, ..settings(Fidelity::Medium) };
        recorder.shoot(&still_life(), settings, &views()[..1])
    })
}
