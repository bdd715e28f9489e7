//! The fidelity `phong`.

use super::Recorder;
use super::props::*;
use super::worlds::{gallery, populate};
use bitray_core::{Fidelity, Output};
use bitray_engine::{Error, Settings};
use bitray_scene::{
    Fog, Haze, Instance, Light, LightKind, Material, PhongLight, PhongMaterial, PhongScene, Scene, Shape,
    Texture,
};
use std::sync::Arc;

/// The gallery, with each kind of mapping and of light, under a hazy sky. Some of its materials have no Phong terms.
fn stage(reflectance: f32, casts_shadows: bool) -> Scene {
    let mut scene = gallery();
    for (instance, k) in scene.instances.iter_mut().zip(0u8..8) {
        let texture = Texture { uv_set: [4, 3, 4, 4, 4, 1, 0, 3][usize::from(k)], ..pattern(6, 36).into() };
        let phong = PhongMaterial {
            specular: 0.2 * f32::from(k),
            shininess: 18.0 * f32::from(k),
            reflectance: if instance.shape == Some(Shape::EndlessPlane) { reflectance } else { 0.0 },
            back_alpha: 0.3,
            casts_shadows: casts_shadows || k != 1,
            texture: Some(texture),
        };
        instance.materials = [Material { phong: Some(phong), ..Material::matte(GOLD) }].into();
    }
    scene.add(
        Instance::of_shape(SHAPES[2], Material::textured(Texture { uv_set: 3, ..pattern(6, 36).into() }))
            .at([-2.5, 1.0, 0.7]),
    );
    scene.add(panel(0.8, blended(RED, 0.5), [-2.4, 0.1, 1.0]));
    let terms = PhongLight {
        ambient: [0.1; 3],
        specular: [0.5, 0.4, 0.3],
        shadow_extent: Some(1.2),
        ..PhongLight::default()
    };
    let spot = LightKind::Spot {
        position: [-1.0, 0.0, 4.0],
        direction: [0.1, 0.0, -1.0],
        inner_angle: 0.0,
        outer_angle: 0.6,
    };
    scene.lights.extend([
        Light { phong: Some(PhongLight { shadow_origin: [-1.5, 1.8, 3.0], ..terms }), ..sun(0.0) },
        Light {
            phong: Some(PhongLight {
                attenuation: [1.0, 0.1, 0.05],
                exponent: 10.0,
                shadow_extent: Some(0.3),
                ..terms
            }),
            ..Light::new(spot, [2.0, 1.0, 3.0])
        },
    ]);
    scene.lights.swap_remove(0);
    scene.phong = Some(PhongScene {
        ambient: [0.1; 3],
        headlight_diffuse: [0.2; 3],
        headlight_specular: [0.5; 3],
        skybox: Some([3, 4, 8, 16, 64, 5].map(|side| Arc::new(pattern(side, side)))),
        sky_distance: Some(12.0),
        haze: Some(Haze { color: [0.9, 0.8, 0.7], width: 0.4, origin: [0.0; 3], normal: [0.0, 0.0, 1.0] }),
        fog: Some(Fog { color: [0.2, 0.3, 0.3], start: 5.0, end: 400.0 }),
    });
    scene
}

/// From above and from below its floor; and a scene that has no Phong terms.
pub fn phong(recorder: &mut Recorder) -> Result<(), Error> {
    let outputs = [Output::Rgb, Output::RgbFloat, Output::Radiance].into();
    let settings = Settings { outputs, ..settings(Fidelity::Phong) };
    let cameras = [views()[0], views()[1], look([-4.0, 0.5, -1.0], [0.0, 0.0, 0.5])];
    recorder.shoot(&stage(0.3, false), settings, &cameras)?;
    recorder.shoot(&gallery(), settings, &cameras[..1])
}

/// Large enough for a GPU to render it in stages: once with shadows that wait in queues, and once with a mirror.
pub fn phong_worlds(recorder: &mut Recorder) -> Result<(), Error> {
    let settings =
        Settings { width: 88, height: 64, outputs: [Output::Rgb].into(), ..settings(Fidelity::Phong) };
    [stage(0.0, true), stage(0.3, false)]
        .iter()
        .try_for_each(|scene| recorder.render(&mut populate(recorder, scene, settings)?))
}
