//! The Whitted and path tracers, and the stages after them.

use super::Recorder;
use super::props::*;
use super::stages::*;
use bitray_core::{Camera, Fidelity, Integrator, Output, Outputs, Pose, Preset, ToneMapping};
use bitray_engine::{
    All, Atmosphere, Error, Flatten, Focus, Lens, LightChange, Look, Motion, Noise, Settings, Subject,
};
use bitray_scene::{Background, Instance, Light, Material, Scene};

fn traced(integrator: Integrator) -> Settings {
    let settings =
        Settings { width: 45, height: 27, outputs: Outputs::SHADED, integrator, ..Settings::default() };
    if integrator == Integrator::Path { Settings { samples: 4, ..settings } } else { settings }
}

fn in_box() -> Settings {
    Settings { width: 26, height: 26, ..traced(Integrator::Path) }
}

pub fn path_box(recorder: &mut Recorder) -> Result<(), Error> {
    let mut renderer =
        recorder.open(&cornell_box(), Settings { progressive: true, ..in_box() }, &[box_view(); 2])?;
    renderer.set_seed(0x1234_5678_9ABC);
    (0..2).try_for_each(|_| recorder.render(&mut renderer))
}

pub fn path_materials(recorder: &mut Recorder) -> Result<(), Error> {
    let settings = Settings { max_bounces: 12, ..traced(Integrator::Path) };
    recorder.shoot(&gallery(), settings, &views())?;
    let within_water_and_glass = look([-1.1, 0.0, 0.6], [0.0, 0.2, 0.6]);
    recorder.shoot(&gallery(), Settings { samples: 1, ..settings }, &[within_water_and_glass])
}

pub fn whitted_materials(recorder: &mut Recorder) -> Result<(), Error> {
    let settings = traced(Integrator::Whitted);
    recorder.shoot(&gallery(), settings, &views())?;
    let tight =
        Settings { anti_aliasing: 2, transparent_background: true, memory_budget: Some(1 << 20), ..settings };
    recorder.shoot(&gallery(), tight, &views()[..1])
}

/// Scenes with no light, and with sizes and radiances at the ends of their ranges.
pub fn transport_extremes(recorder: &mut Recorder) -> Result<(), Error> {
    let scaled = |scale: f32, radiance: f32| {
        let place = |instance: Instance| {
            let glow = |material: &Material| Material {
                emissive: material.emissive.map(|value| value.min(1.0) * radiance),
                ..material.clone()
            };
            let materials = instance.materials.iter().map(glow).collect();
            Instance { transform: Pose::from_scale([scale; 3]) * instance.transform, materials, ..instance }
        };
        let Scene { instances, lights, .. } = gallery();
        let lights = lights.into_iter().map(|light| Light { intensity: [radiance; 3], ..light }).collect();
        let scene = Scene {
            lights,
            background: Background::Solid([radiance; 3]),
            ..instances.into_iter().map(place).collect()
        };
        (scene, look([-4.5 * scale, 0.3 * scale, 1.8 * scale], [0.0; 3]))
    };
    for (scene, camera) in
        [scaled(1.0, 0.0), scaled(1e6, 1e9), scaled(1e-5, 1e9), scaled(1e6, 1e-11), scaled(1e-5, 1e-11)]
    {
        let scene = Scene {
            lights: scene.lights.into_iter().filter(|light| light.intensity[0] > 0.0).collect(),
            ..scene
        };
        for (integrator, denoise) in [(Integrator::Whitted, false), (Integrator::Path, true)] {
            let settings = Settings {
                width: 20,
                height: 12,
                denoise,
                bloom: 0.5,
                tone_mapping: ToneMapping::Aces,
                ..traced(integrator)
            };
            recorder.shoot(&scene, settings, &[camera])?;
        }
    }
    Ok(())
}

/// Both tracers with instances, moving parts, blur, a lens, noise and variations, and depth of field in one.
pub fn transport_motion(recorder: &mut Recorder) -> Result<(), Error> {
    for integrator in [Integrator::Whitted, Integrator::Path] {
        let settings = Settings {
            width: 30,
            height: 18,
            blur: 3,
            overlays: 1,
            slots_per_overlay: 8,
            ..traced(integrator)
        };
        let mut renderer = recorder.open_with(&gallery(), Flatten::Never, settings, &views())?;
        renderer.spawn(0, &recorder.device.load_asset(&crane())?)?;
        let bases = [-0.3, 0.3].map(|y| Pose::from_translation([-2.0, y, 0.4]));
        renderer.set_base(All, Motion::between(&bases[0], &bases[1]))?;
        renderer.set_lens(1, &Lens::Fisheye { coefficients: [0.05, 0.0, 0.0, 0.0], fov: 60.0 })?;
        renderer.set_noise(1, Noise { read: 0.02, shot: 0.01, ..Noise::default() })?;
        renderer.set_atmospheres(
            &[Atmosphere { background_yaw: 1.0, background: GOLD, ..Atmosphere::default() }; 2],
        )?;
        renderer
            .set_light_changes(2, &[LightChange { offset: [0.5, -2.0, 0.0], ..LightChange::default() }; 4])?;
        renderer.define_looks(&[[Subject::Instance(9), Subject::Instance(6)]], &[Material::emitter(BLUE)])?;
        renderer.set_looks(&[
            Look { emission: 3.0, ..Look::default() },
            Look { material: 0.0, ..Look::default() },
        ])?;
        if integrator == Integrator::Path {
            renderer.set_focus(0, Focus { aperture: 0.15, distance: 4.0 })?;
        }
        recorder.render(&mut renderer)?;
    }
    Ok(())
}

pub fn realtime(recorder: &mut Recorder) -> Result<(), Error> {
    let settings = Settings { width: 37, height: 37, ..in_box() }.with_preset(Preset::Realtime);
    let mut renderer = recorder.open(&cornell_box(), settings, &[box_view()])?;
    for step in [0.0, 0.0, 0.1, 0.25] {
        renderer.set_cameras(&Camera::look_at([-3.4, step, 1.0], [0.0, 0.0, 1.0], 50.0, 1.0))?;
        recorder.render(&mut renderer)?;
    }
    Ok(())
}

pub fn tone_mapping(recorder: &mut Recorder) -> Result<(), Error> {
    let outputs = [Output::Rgb, Output::Radiance].into();
    ToneMapping::ALL.into_iter().try_for_each(|tone_mapping| {
        let settings = Settings { outputs, tone_mapping, bloom: 0.3, ..settings(Fidelity::High) };
        let mut renderer = recorder.open(&still_life(), settings, &views()[..1])?;
        renderer.set_exposure(0, 4.0)?;
        recorder.render(&mut renderer)
    })
}
