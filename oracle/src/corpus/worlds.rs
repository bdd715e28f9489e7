//! Analytic shapes, and what differs from world to world.

use super::Recorder;
use super::props::*;
use bitray_core::rng::Xorshift32;
use bitray_core::{Camera, Element, Fidelity, Integrator, Output, Outputs, Pose, xyz};
use bitray_engine::{All, Error, Motion, Ray, Renderer, Rotations, Settings};
use bitray_scene::{Asset, Instance, Light, Material, Part, Scene, Texture};

/// Each shape with a texture, on the endless plane; then one that is masked, a glass one, and three that glow. Some are
/// sheared and mirrored.
pub fn gallery() -> Scene {
    let warp = Pose::from_axes([[1.0, 0.0, 0.0], [0.2, -0.8, 0.0], [0.1, 0.3, 1.0]], [0.0; 3]);
    let glowing = Material { emissive: [3.0, 2.0, 1.0], ..Material::matte(GREY) };
    let mapped = |uv_set| Material::textured(Texture { uv_set, ..pattern(8, 8).into() });
    let textured = SHAPES.into_iter().zip([0, 2, 0, 0, 1, 0, 0]).map(|(shape, set)| (shape, mapped(set)));
    let others = [
        (0, masked(0.5)),
        (3, Material::glass(1.5)),
        (2, glowing.clone()),
        (4, glowing.clone()),
        (5, glowing),
    ];
    let all = textured.chain(others.map(|(k, material)| (SHAPES[k], material)));
    let instances = all.zip(0u8..).map(|((shape, material), k)| {
        let position = [f32::from(k / 4) * 1.3 - 1.5, f32::from(k % 4) * 1.3 - 2.0, 0.6];
        let pose =
            if k == 6 { Pose::IDENTITY } else { turned([1.0, 0.4, 0.2], f32::from(k) * 0.7, position) };
        Instance::of_shape(shape, material)
            .with_transform(if k % 3 == 1 { pose * warp } else { pose })
            .with_class(k.into())
    });
    Scene { background: sky(), lights: vec![sun(0.03), bulb([-1.5, 1.0, 2.0], 0.0)], ..instances.collect() }
}

/// From outside, from inside and at a grazing angle: as it is, in millimetres, and 10 km out.
pub fn analytic(recorder: &mut Recorder) -> Result<(), Error> {
    let cameras = [views()[0], look([-1.5, -2.0, 0.6], [0.0; 3]), look([-4.0, 0.3, 1e-3], [0.0, 0.0, 1e-3])];
    for (scale, offset) in [(1.0, [0.0; 3]), (1e-3, [0.0; 3]), (1.0, [10_000.0, -9_000.0, 3_000.0])] {
        let (mut scene, pose) = (gallery(), Pose::from_scale([scale; 3]).with_translation(offset));
        scene.instances.iter_mut().for_each(|instance| instance.transform = pose * instance.transform);
        let cameras = cameras.map(|camera| Camera { position: pose.point(camera.position), ..camera });
        recorder.shoot(&scene, settings(Fidelity::VeryHigh), &cameras)?;
    }
    let mut rng = Xorshift32::new(6);
    let mut renderer = recorder.open(
        &gallery(),
        Settings { outputs: Outputs::PROBES, probes: 9, ..Settings::default() },
        &cameras,
    )?;
    let points: Vec<_> = (0..600).map(|_| xyz::add(random_point(&mut rng, 2.0), [0.0, 0.0, 0.6])).collect();
    let rays: Vec<_> = points.windows(2).map(|pair| Ray::new(pair[0], xyz::sub(pair[1], pair[0]))).collect();
    recorder.cast(&mut renderer, &rays)?;
    let clear = renderer.is_clear(0, &points, 0.2)?;
    recorder.note("clear", Element::U32, clear.into_iter().map(|clear| [clear.into()]));
    Ok(())
}

/// Two worlds of forty shapes and meshes, posed from a simulator's arrays, and with all that they can have of their own.
pub fn populate(recorder: &Recorder, scene: &Scene, settings: Settings) -> Result<Renderer, Error> {
    let mut renderer = recorder.open(
        scene,
        Settings { overlays: 2, slots_per_overlay: 41, ..settings },
        &[views()[0]; 3],
    )?;
    (0..3)
        .try_for_each(|camera| renderer.set_overlays(camera, [&[0][..], &[1], &[1, 0]][camera as usize]))?;
    let visual = |k: usize| match k % 7 {
        6 => block([0.8, 0.5, 0.9], GOLD),
        nth => Instance::of_shape(SHAPES[nth], Material::matte(GREEN)),
    };
    let asset =
        recorder.device.load_asset(&Asset { parts: (0..40).map(visual).map(Part::from).collect() })?;
    let placements = [renderer.spawn(0, &asset)?, renderer.spawn(1, &asset)?];

    let rng = &mut Xorshift32::new(7);
    let mut vectors = |count: usize, middle: xyz::Xyz, reach: f32| -> Vec<_> {
        (0..count).map(|_| xyz::add(middle, random_point(rng, reach))).collect()
    };
    let (positions, turns) = (vectors(90, [-0.5, 0.0, 1.0], 1.5), vectors(90, [0.0; 3], 1.0));
    let quaternions: Vec<_> = turns.iter().map(|&[x, y, z]| [0.5, x, y, z]).collect();
    let bodies: Vec<_> = (0..40).map(|part| part * 7 % 45).collect();
    renderer.gather_part_poses(&positions, Rotations::Wxyz(Motion::still(&quaternions)), &bodies)?;
    let mounts =
        [[0.0; 3], [0.0, 0.2, 0.1], [-0.3, 0.0, 0.0]].map(|position| Camera { position, ..views()[0] });
    let turn = [[0.02, 0.0, 0.1, 2.0]];
    renderer.gather_cameras(
        &[views()[0].position],
        Rotations::Xyzw(Motion::still(&turn)),
        &[0; 3],
        &mounts,
    )?;
    renderer.set_part_sizes(All, &vectors(80, [0.45; 3], 0.25))?;
    renderer.set_part_colors(placements[1], &vectors(40, [0.5; 3], 0.5))?;
    renderer.set_part_visibility(All, &(0..80).map(|k| k % 9).collect::<Vec<_>>())?;
    renderer.define_part_materials(&[Material::textured(pattern(4, 4))])?;
    renderer.set_part_materials(All, &(0..80).map(|k| -(k % 4)).collect::<Vec<_>>())?;
    renderer.define_part_geometries(&recorder.device.load_asset(&crane())?)?;
    renderer.set_part_geometries(All, &(0..80).map(|k| 5 - k % 20).collect::<Vec<_>>())?;
    renderer.set_excluded(1, (0..20).map(|part| (placements[1], part)))?;
    renderer.set_lights(2, &[bulb([0.0; 3], 0.05), Light { casts_shadows: false, ..sun(0.0) }])?;
    renderer.set_light_positions(&vectors(4, [-1.5, 0.0, 2.5], 1.0))?;
    renderer.set_light_directions(&vectors(4, [0.5, 0.0, -1.0], 0.5))?;
    renderer.set_light_intensities(&vectors(4, [1.0; 3], 0.7))?;
    renderer.set_light_shadows(&[1, 0, 1, 1])?;
    Ok(renderer)
}

/// Through bins; and then too small for those, through sorted trees.
pub fn many_worlds(recorder: &mut Recorder) -> Result<(), Error> {
    let scene = Scene { background: sky(), ..[floor(Material::matte(GREY))].into_iter().collect() };
    let mut renderer = populate(recorder, &scene, settings(Fidelity::VeryHigh))?;
    recorder.render(&mut renderer)?;
    renderer.resize(25, 15, 3)?;
    recorder.render(&mut renderer)
}

/// Large enough for a GPU to render it in stages: once with meshes that wait in queues, and once with mirrors and glass.
pub fn staged_worlds(recorder: &mut Recorder) -> Result<(), Error> {
    let outputs = [Output::Rgb, Output::Depth].into();
    let settings = Settings { width: 88, height: 64, outputs, ..Settings::default() };
    let open_air = Scene { lights: vec![sun(0.0)], ..[floor(Material::matte(GREY))].into_iter().collect() };
    [open_air, gallery()]
        .iter()
        .try_for_each(|scene| recorder.render(&mut populate(recorder, scene, settings)?))
}

pub fn traced_worlds(recorder: &mut Recorder) -> Result<(), Error> {
    for (integrator, samples) in [(Integrator::Path, 4), (Integrator::Whitted, Settings::default().samples)] {
        let outputs = [Output::Rgb, Output::Radiance].into();
        let settings =
            Settings { width: 25, height: 15, outputs, integrator, samples, ..Settings::default() };
        recorder.render(&mut populate(recorder, &gallery(), settings)?)?;
    }
    Ok(())
}
