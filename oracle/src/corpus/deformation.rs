//! Meshes that change shape.

use super::Recorder;
use super::props::*;
use bitray_core::rng::Xorshift32;
use bitray_core::xyz::{self, Xyz};
use bitray_core::{Integrator, Output, Pose};
use bitray_engine::{All, Error, Motion, Ray, Renderer, Settings};
use bitray_scene::{Asset, Deformation, Instance, Material, Mesh, MorphTarget, Part, Rig, Scene, Shell};

/// The columns and rows of each sheet's vertices, and their number.
const GRID: [u32; 2] = [9, 7];
const VERTICES: usize = 63;

/// A sheet for each way to deform, a lone triangle, and a part that stays rigid.
fn sheets() -> Asset {
    let sheet = Mesh { tangents: vec![[1.0, 0.0, 0.0, 1.0]; VERTICES], ..Mesh::grid([1.2, 1.0], GRID) };
    let bumpy = Material { normal_texture: Some(pattern(4, 4).into()), ..Material::textured(pattern(8, 8)) };
    let shell =
        Shell { points: VERTICES as u32, sources: (0..VERTICES as u32).rev().collect(), offset: 0.05 };
    let rig = Rig {
        inverse_binds: vec![Pose::IDENTITY, Pose::from_translation([-0.3, 0.0, 0.0])],
        bones: [0, 1].repeat(VERTICES),
        weights: sheet.positions.iter().flat_map(|&[x, ..]| [0.6 - x, 0.6 + x]).collect(),
        morph_targets: vec![MorphTarget {
            positions: sheet.positions.iter().map(|&[x, y, _]| [0.0, 0.0, x * y]).collect(),
            normals: vec![[0.1, 0.2, 0.0]; VERTICES],
            tangents: vec![[0.0, 0.3, 0.0]; VERTICES],
        }],
    };
    let kinds = [
        Deformation::Vertices,
        Deformation::Shell(shell.into()),
        Deformation::Heights,
        Deformation::Rig(rig.into()),
    ];
    let mut parts =
        Vec::from(kinds.map(|kind| Part::deforming(Instance::new(sheet.clone(), bumpy.clone()), kind)));
    let triangle = Mesh::new(sheet.positions[..3].into(), vec![[0, 1, 2]]);
    parts.push(Part::deforming(Instance::new(triangle, Material::matte(RED)), Deformation::Vertices));
    parts.push(block([0.4; 3], GOLD).into());
    Asset { parts }
}

/// Three worlds of those, each with its own camera.
fn open(recorder: &Recorder, settings: Settings) -> Result<Renderer, Error> {
    let scene = Scene {
        background: sky(),
        lights: vec![sun(0.0)],
        ..[floor(Material::matte(GREY))].into_iter().collect()
    };
    let settings = Settings { overlays: 3, slots_per_overlay: 6, ..settings };
    let (mut renderer, asset) =
        (recorder.open(&scene, settings, &[views()[0]; 3])?, recorder.device.load_asset(&sheets())?);
    for world in 0..3 {
        renderer.spawn(world, &asset)?;
        renderer.set_overlays(world, &[world])?;
    }
    let transform = |k: u8| {
        let position = [f32::from(k / 3) - 1.5, f32::from(k % 3) * 1.2 - 1.2, 0.5 + f32::from(k / 3) * 0.7];
        turned([0.2, -1.0, 0.0], 0.8, position)
            * Pose::from_scale([1.0, if k == 3 { -1.1 } else { 1.0 }, 1.0])
    };
    renderer.set_part_transforms(All, &[0, 1, 2, 3, 4, 5].map(transform).repeat(3))?;
    Ok(renderer)
}

/// A value for now, and if there is blur for shutter open.
fn moving<T>([open, close]: &[Vec<T>; 2], blurs: bool) -> Motion<'_, T> {
    if blurs { Motion::between(open, close) } else { Motion::still(close) }
}

/// Gives every part that deforms a new shape.
fn crumple(renderer: &mut Renderer, rng: &mut Xorshift32) -> Result<(), Error> {
    let (rest, blurs) = (Mesh::grid([1.2, 1.0], GRID).positions.repeat(6), renderer.settings().blur > 0);
    let mut shaken = |count: usize, reach: f32| -> [Vec<Xyz>; 2] {
        [(); 2]
            .map(|()| rest[..count].iter().map(|&point| xyz::add(point, random_point(rng, reach))).collect())
    };
    renderer.set_vertices(0..2, moving(&shaken(6 * VERTICES, 0.1), blurs))?;
    renderer.set_vertices_with_normals(4..5, moving(&shaken(9, 0.8), blurs), &shaken(9, 1.0)[0])?;
    let heights = shaken(3 * VERTICES, 0.15).map(|points| points.iter().map(|point| point[2]).collect());
    renderer.set_heights(All, moving(&heights, blurs))?;
    let turns =
        shaken(6, 1.0).map(|axes| axes.iter().map(|&axis| turned(axis, axis[2], [0.1, 0.0, 0.0])).collect());
    renderer.set_rigs(All, moving(&turns, blurs), &[0.0, 0.7, -1.5])
}

/// At rest, and then with blur and flow; and rays that are cast at them.
pub fn deformed(recorder: &mut Recorder) -> Result<(), Error> {
    let outputs =
        [Output::Rgb, Output::Depth, Output::Normals, Output::FlowBackward, Output::FlowBackwardStatus];
    let settings =
        Settings { width: 35, height: 25, outputs: outputs.into(), blur: 2, ..Settings::default() };
    let (mut renderer, rng) = (open(recorder, settings)?, &mut Xorshift32::new(11));
    recorder.render(&mut renderer)?;
    crumple(&mut renderer, rng)?;
    recorder.render(&mut renderer)?;
    recorder.render(&mut renderer)?;
    let ray = |camera| Ray {
        camera,
        ..Ray::new([-4.0, 0.0, 1.0], xyz::add([3.0, 0.0, 0.0], random_point(rng, 1.2)))
    };
    recorder.cast(&mut renderer, &(0..300).map(|k| k % 3).map(ray).collect::<Vec<_>>())
}

/// Large enough for a GPU to render it in stages; and path-traced.
pub fn deformed_worlds(recorder: &mut Recorder) -> Result<(), Error> {
    let staged = Settings { width: 88, height: 64, outputs: [Output::Rgb].into(), ..Settings::default() };
    for settings in
        [staged, Settings { width: 25, height: 15, integrator: Integrator::Path, samples: 4, ..staged }]
    {
        let mut renderer = open(recorder, settings)?;
        crumple(&mut renderer, &mut Xorshift32::new(12))?;
        recorder.render(&mut renderer)?;
    }
    Ok(())
}
