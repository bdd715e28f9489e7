//! A property test of bins and of the trees over parts: a swarm of parts must look as it does in a static scene.

use super::trial::{analytic, point, rotation};
use crate::Snapshot;
use bitray_core::rng::Xorshift32;
use bitray_core::{Camera, Output, Pose, xyz};
use bitray_engine::{All, Device, Error, Renderer, Settings};
use bitray_scene::{Asset, Instance, Light, LightKind, Material, Mesh, Part, Scene, Shape};

/// The number of parts in each swarm, and how many swarms there are of it. They reach one word of bins and many, a tree
/// of one pass and of three, and both backends' thresholds for sorting.
const SIZES: [(usize, u32); 5] = [(5, 24), (33, 24), (130, 8), (500, 2), (1100, 2)];

/// Checks that random swarms of shapes and meshes, under lights of every kind, have the same bits when they are an
/// overlay's parts as when they are a scene's instances.
///
/// # Panics
/// At a difference.
pub fn check_swarms(device: &Device) {
    for (parts, seed) in
        SIZES.into_iter().flat_map(|(parts, count)| (0..count).map(move |seed| (parts, seed)))
    {
        let [fixed, moving] = render(device, parts, seed).expect("a swarm is valid");
        if let Err(difference) = fixed.compare(&moving) {
            panic!(
                "{} draws swarm {seed} of {parts} parts unlike a static scene: {difference}",
                device.info()
            );
        }
    }
}

fn render(device: &Device, parts: usize, seed: u32) -> Result<[Snapshot; 2], Error> {
    let rng = &mut Xorshift32::new(seed + 1000 * parts as u32);
    let (unit, offset) = [(1.0, 0.0), (1e-3, 0.0), (1.0, 1e3), (50.0, 0.0)][seed as usize % 4];
    let place = |rng: &mut _, reach: f32| xyz::add([offset; 3], point(rng, reach * unit));
    let size = unit * 1.5 / (parts as f32).cbrt();
    let (mut visuals, mut poses) = (Vec::new(), Vec::new());
    for k in 0..parts {
        let shape = if k == 3 { Shape::EndlessPlane } else { analytic(rng, size) };
        let material = Material::matte([(); 3].map(|()| rng.uniform(0.2, 1.0)));
        let is_mesh = k % 3 == 1;
        visuals.push(if is_mesh {
            Instance::new(Mesh::of_shape(shape, 6), material)
        } else {
            Instance::of_shape(shape, material)
        });
        let floor = Pose::from_translation([offset, offset, offset - 2.0 * unit]);
        poses.push(if k == 3 { floor } else { rotation(rng).with_translation(place(rng, 2.0)) });
    }
    let softness = [0.0, 0.02, 0.4][seed as usize % 3];
    let lights = vec![
        Light {
            radius: softness,
            ..Light::new(
                LightKind::Directional { direction: xyz::add(point(rng, 1.0), [0.0, 0.0, -1.0]) },
                [1.0; 3],
            )
        },
        Light {
            radius: softness * unit,
            ..Light::new(LightKind::Point { position: place(rng, 2.0) }, [unit * unit; 3])
        },
        Light::new(
            LightKind::Point { position: xyz::add(place(rng, 4.0), [0.0, 0.0, 9.0 * unit]) },
            [40.0 * unit * unit; 3],
        ),
    ];
    let [width, height] = [[40, 24], [131, 9], [16, 70]][seed as usize / 3 % 3];
    let outputs = [Output::Rgb, Output::Depth, Output::Instance].into();
    let settings = Settings { width, height, cameras: 3, outputs, ..Settings::default() };
    let cameras = [(1.0, 160.0), (6.0, 60.0), (300.0, 0.7)].map(|(reach, fov)| {
        let [x, y, z] = place(rng, reach);
        Camera::look_at([x, y, offset + (z - offset).abs()], place(rng, 0.5), fov, 1.0)
    });

    let instances =
        visuals.iter().zip(&poses).map(|(visual, &pose)| visual.clone().with_transform(pose)).collect();
    let scene = Scene { lights, ..Scene::default() };
    let mut fixed = Renderer::new(&device.load(&Scene { instances, ..scene.clone() })?, settings)?;
    let mut moving = Renderer::new(
        &device.load(&scene)?,
        Settings { overlays: 1, slots_per_overlay: parts as u32, ..settings },
    )?;
    moving.spawn(0, &device.load_asset(&Asset { parts: visuals.into_iter().map(Part::from).collect() })?)?;
    moving.set_part_poses(All, &poses)?;
    fixed.set_cameras(&cameras)?;
    moving.set_cameras(&cameras)?;
    Ok([fixed.render()?.into(), moving.render()?.into()])
}
