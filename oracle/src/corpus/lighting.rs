//! Colour at `high` and `veryhigh`.

use super::Recorder;
use super::props::*;
use bitray_core::{Camera, Fidelity, Pose};
use bitray_engine::{Error, Settings};
use bitray_scene::{AlphaMode, Background, Image, Instance, Light, LightKind, Material, Mesh, Scene};

fn spot(inner_angle: f32, radius: f32) -> Light {
    let kind = LightKind::Spot {
        position: [-2.0, -1.0, 2.5],
        direction: [1.0, 0.5, -1.2],
        inner_angle,
        outer_angle: 0.5,
    };
    Light { radius, ..Light::new(kind, [12.0, 20.0, 25.0]) }
}

/// Records a scene with and without shadows.
fn shoot_lit(recorder: &mut Recorder, scene: &Scene, cameras: &[Camera]) -> Result<(), Error> {
    recorder.shoot(scene, color(Fidelity::High), cameras)?;
    recorder.shoot(scene, color(Fidelity::VeryHigh), cameras)
}

/// Each kind of light alone.
pub fn lights(recorder: &mut Recorder) -> Result<(), Error> {
    let ranged = Light { range: Some(2.5), ..bulb([-1.2, 0.6, 1.0], 1.1) };
    [sun(0.0), bulb([-1.0, 0.5, 2.0], 0.0), ranged, spot(0.2, 0.0), spot(0.5, 0.2)].into_iter().try_for_each(
        |light| {
            recorder.shoot(
                &Scene { lights: vec![light], ..still_life() },
                color(Fidelity::High),
                &views()[..1],
            )
        },
    )
}

pub fn headlight(recorder: &mut Recorder) -> Result<(), Error> {
    shoot_lit(recorder, &still_life(), &views())
}

/// Normal maps with and without tangents, also mirrored and from behind; occlusion; emission; unlit.
pub fn maps(recorder: &mut Recorder) -> Result<(), Error> {
    let bumps = Image::from_fn(4, 4, |x, y| {
        [[40, 128, 215, 128][x as usize], [215, 128, 40, 128][y as usize], 220, 255]
    });
    let bumpy = Material { normal_texture: Some(bumps.into()), normal_scale: 1.3, ..Material::matte(GREY) };
    let with_tangents = |sign| Mesh { tangents: vec![[1.0, 0.0, 0.0, sign]; 4], ..Mesh::plane([1.0; 2]) };
    let mirrored =
        |it: Instance| Instance { transform: it.transform * Pose::from_scale([-1.0, 1.0, 1.0]), ..it };
    let occluded = Material {
        occlusion_texture: Some(pattern(4, 4).into()),
        occlusion_strength: 0.8,
        ..Material::default()
    };
    let glowing = Material {
        emissive: [0.5, 2.0, 0.3],
        emissive_texture: Some(pattern(5, 3).into()),
        ..Material::matte([0.0; 3])
    };
    let mut scene = Scene::from_iter([
        panel(1.0, bumpy.clone(), [0.0, 1.65, 0.6]),
        upright(with_tangents(1.0), bumpy.clone(), [0.0, 0.55, 0.6]),
        mirrored(panel(1.0, bumpy.clone(), [0.0, -0.55, 0.6])),
        mirrored(upright(with_tangents(-1.0), bumpy.clone(), [0.0, -1.65, 0.6])),
        ball(0.5, bumpy, [0.0, 1.65, -0.6]),
        panel(1.0, occluded, [0.0, 0.55, -0.6]),
        panel(1.0, glowing, [0.0, -0.55, -0.6]),
        panel(1.0, Material { unlit: true, ..Material::textured(pattern(3, 3)) }, [0.0, -1.65, -0.6]),
    ]);
    (scene.ambient, scene.lights) = ([0.3; 3], vec![sun(0.0), bulb([1.5, 1.0, 1.0], 0.0)]);
    recorder.shoot(&scene, color(Fidelity::High), &[front_view()[0], look([4.0, 0.5, 0.0], [0.0; 3])])
}

/// Hard and soft shadows from each kind of light.
pub fn shadows(recorder: &mut Recorder) -> Result<(), Error> {
    [0.0, 0.15].into_iter().try_for_each(|radius| {
        let lights = vec![sun(radius), bulb([0.5, 0.4, 2.0], radius), spot(0.3, radius)];
        recorder.shoot(&Scene { lights, ..still_life() }, color(Fidelity::VeryHigh), &views())
    })
}

/// Metals and dielectrics from polished to matte, among mirrors, glass, blended surfaces and alpha masks.
pub fn materials(recorder: &mut Recorder) -> Result<(), Error> {
    let mut scene = showcase();
    for k in 0..8u8 {
        let (roughness, metallic) = ([0.0, 0.15, 0.5, 0.9][usize::from(k / 2)], f32::from(k % 2));
        let material = Material { roughness, metallic, ..Material::matte(GOLD) };
        scene.add(ball(0.25, material, [0.0, f32::from(k) * 0.55 - 1.9, 1.8]));
    }
    shoot_lit(recorder, &scene, &views())
}

/// Stacks of blended and glass panels, some coincident, that cast shadows, show in a mirror and are clipped.
pub fn layers(recorder: &mut Recorder) -> Result<(), Error> {
    let mut scene = Scene { lights: vec![sun(0.0)], ..showcase() };
    for k in 0..20u8 {
        let material = match k % 4 {
            0 => glass([0.9, 1.0, 0.9]),
            1 => Material { alpha_mode: AlphaMode::Blend, ..masked(0.0) },
            2 => Material { unlit: true, ..blended(BLUE, 0.2) },
            _ => Material { metallic: 0.5, transmission: 0.5, roughness: 0.1, ..blended(GOLD, 0.3) },
        };
        scene.add(panel(0.9, material, [f32::from(k / 2) * 0.1 - 1.0, f32::from(k) * 0.06 - 0.5, 1.5]));
    }
    shoot_lit(recorder, &scene, &views()[..1])?;
    recorder.shoot(&scene, Settings { near: 3.6, far: 4.2, ..color(Fidelity::High) }, &views()[..1])?;

    // Pixels whose rays meet an edge between two triangles of a layer.
    let pane = Scene::from_iter([panel(4.0, blended(RED, 0.5), [2.0, 0.0, 0.0])]);
    let mut renderer = recorder.open(
        &scene,
        Settings { width: 8, height: 8, ..color(Fidelity::High) },
        &[Camera::default()],
    )?;
    renderer.set_scene(0, &recorder.device.load(&pane)?)?;
    recorder.render(&mut renderer)?;

    // As many layers as a ray follows.
    let veil = panel(1.0, blended(GREEN, 0.001), [0.0; 3]);
    scene.instances.extend((0..1024u16).map(|k| veil.clone().at([f32::from(k) * 1e-3, 0.0, 9.0])));
    let camera = look([-0.5, 0.0, 9.0], [0.0, 0.0, 9.0]);
    recorder.shoot(&scene, Settings { width: 1, height: 1, ..color(Fidelity::High) }, &[camera])
}

/// The brightest and dimmest lights and exposures, a light on a surface, and the largest world.
pub fn extremes(recorder: &mut Recorder) -> Result<(), Error> {
    let (most, edge) = ([Scene::MAX_RADIANCE; 3], bitray_core::MAX_COORDINATE);
    let mut scene = showcase();
    scene.add(Instance::new(Mesh::plane([2.0 * edge; 2]), Material::metal(GREY, 0.2)).at([0.0, 0.0, -9.0]));
    for (intensity, exposure) in [(most, 1e-9), ([1e-9; 3], Scene::MAX_RADIANCE)] {
        let lights = [bulb([-1.0, 0.0, 0.0], 0.0), bulb([edge, -edge, edge], edge), spot(0.5, 0.0), sun(1.5)];
        scene.lights = lights.map(|light| Light { intensity, ..light }).into();
        (scene.ambient, scene.background) =
            (intensity.map(|value| value / 8.0), Background::Solid(intensity));
        let cameras = [views()[0], look([-edge, edge, edge], [0.0; 3])];
        let mut renderer = recorder.open(
            &scene,
            Settings { width: 35, height: 21, ..color(Fidelity::VeryHigh) },
            &cameras,
        )?;
        (0..2).try_for_each(|camera| renderer.set_exposure(camera, exposure))?;
        recorder.render(&mut renderer)?;
    }
    Ok(())
}
