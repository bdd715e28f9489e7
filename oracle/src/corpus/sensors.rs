//! Lenses, noise, a rolling shutter, and per-camera variations.

use super::Recorder;
use super::props::*;
use bitray_core::{Camera, Fidelity, Output, Outputs, Pose};
use bitray_engine::{
    Atmosphere, Error, Flatten, Lens, LightChange, Look, Motion, Noise, RayTable, Renderer, RollingShutter,
    Settings, Subject,
};
use bitray_scene::{Background, Material, Panorama, Scene};

const POINTS: Outputs = Outputs::of(&[Output::Points, Output::CameraPoints]);
const STILL: Outputs = LABELS.union(Outputs::DISPLAYED).union(POINTS);
const SIZE: [u32; 2] = [70, 42];
const NOISE: Noise = Noise { read: 0.01, shot: 0.004, range: 0.01, range_quadratic: 0.002, dropout: 0.1 };

/// A wide, skewed and off-centre camera among the things of the still life.
fn calibrated(eye: [f32; 3]) -> Camera {
    let k = [[24.0, 0.4, 36.2], [0.0, 22.5, 19.1], [0.0, 0.0, 1.0]];
    Camera::from_intrinsics(Pose::looking_at(eye, [0.0, 0.0, 0.4]), k, SIZE)
}

/// A camera for each lens, each of which has moved since the previous frame. Only the first has noise.
fn through(recorder: &Recorder, lenses: &[Lens]) -> Result<Renderer, Error> {
    let [before, now] = [[-1.0, -1.6, 1.3], [-1.7, 0.2, 1.1]].map(|eye| vec![calibrated(eye); lenses.len()]);
    let settings = Settings { outputs: STILL.union(Outputs::BACKWARD), ..settings(Fidelity::Medium) };
    let mut renderer = recorder.open(&still_life(), settings, &now)?;
    renderer.set_cameras(Motion::still(&now).after(&before))?;
    renderer.set_noise(0, NOISE)?;
    for (lens, camera) in lenses.iter().zip(0..) {
        if let Lens::Table(_) = lens {
            renderer.set_outputs(camera, STILL)?;
        }
        renderer.set_lens(camera, lens)?;
    }
    Ok(renderer)
}

/// Every lens that has a formula, with flow. Two of them fold over within the image.
pub fn optics(recorder: &mut Recorder) -> Result<(), Error> {
    let lenses = [
        Lens::Pinhole,
        Lens::from_opencv(&[-0.28, 0.074, 0.002, -0.003])?,
        Lens::from_opencv(&[0.5, -2.6, 0.001, -0.002, 1.5, 0.4, -2.5, 1.45])?,
        Lens::from_opencv(&[-0.5, 0.11, 0.0, 0.0])?,
        Lens::Fisheye { coefficients: [-0.08, 0.001, -0.002, 0.0002], fov: 200.0 },
        Lens::Fisheye { coefficients: [-0.1, 0.0, 0.0, 0.0], fov: 360.0 },
        Lens::Equirectangular { fov: [360.0, 180.0] },
        Lens::Orthographic { size: [5.0, 3.0] },
        Lens::from_opencv(&[
            -0.1, 0.01, 0.0, 0.002, 0.0, 0.0, 0.0, 0.0, 0.01, -0.002, -0.02, 0.003, 0.05, -0.08,
        ])?,
    ];
    recorder.render(&mut through(recorder, &lenses)?)
}

/// The patterns of lidars, and a table with origins and gaps, beside a camera that has flow.
pub fn lidars(recorder: &mut Recorder) -> Result<(), Error> {
    let [width, height] = SIZE;
    let mut own = RayTable::raster(width, height, [40.0, 30.0]);
    own.origins = own.directions.iter().map(|&[x, y, z]| [-x, 3.0 * y, 2.0 * z]).collect();
    own.directions.iter_mut().step_by(9).for_each(|direction| *direction = [0.0; 3]);
    let mut lenses = vec![Lens::Pinhole];
    for table in
        [RayTable::spinning_even(height, width, 30.0, -40.0), RayTable::rosette(width, height, 70.0), own]
    {
        lenses.push(Lens::Table(recorder.device.load_rays(&table)?));
    }
    recorder.render(&mut through(recorder, &lenses)?)
}

/// Faint, usual and overwhelming noise, over two frames and with the seed, stream and frame number set.
pub fn noise(recorder: &mut Recorder) -> Result<(), Error> {
    let fisheye = Lens::Fisheye { coefficients: [0.0; 4], fov: 170.0 };
    let mut renderer = through(recorder, &[fisheye, Lens::Pinhole, Lens::Pinhole])?;
    let all = |level| Noise { read: level, shot: level, range: level, range_quadratic: level, dropout: 0.5 };
    renderer.set_noise(1, all(1e-12))?;
    renderer.set_noise(2, all(1000.0))?;
    recorder.render(&mut renderer)?;
    renderer.set_seed(0x0123_4567_89AB_CDEF);
    renderer.set_stream(0, u32::MAX)?;
    renderer.set_frame_number(u32::MAX);
    recorder.render(&mut renderer)
}

/// A panning camera and a panorama watch a crane pass: by rows, by columns, and with blur.
pub fn rolling_shutter(recorder: &mut Recorder) -> Result<(), Error> {
    let blurred = RollingShutter { readout: 0.75, ..RollingShutter::rows(17) };
    for (shutter, anti_aliasing, blur) in
        [(RollingShutter::rows(42), 2, 0), (RollingShutter::columns(70), 2, 0), (blurred, 1, 3)]
    {
        let moving =
            Settings { overlays: 1, slots_per_overlay: 6, outputs: STILL, ..settings(Fidelity::Medium) };
        let settings = Settings { rolling_shutter: Some(shutter), anti_aliasing, blur, ..moving };
        let mut renderer = recorder.open(&still_life(), settings, &views())?;
        renderer.set_lens(1, &Lens::Equirectangular { fov: [90.0, 54.0] })?;
        let open = [look([-4.5, 0.8, 1.8], [0.0, 1.0, 0.5]), views()[1]];
        renderer.set_cameras(Motion::between(&open, &views()))?;
        let crane = renderer.spawn(0, &recorder.device.load_asset(&crane())?)?;
        let [from, to] = [[-2.0, -1.0, 0.6], [-1.5, 0.8, 0.6]].map(Pose::from_translation);
        renderer.set_base(crane, Motion::between(&from, &to))?;
        renderer.set_joints(crane, Motion::between(&[0.0; 4], &[0.4, 0.5, 0.2, 9.0]))?;
        recorder.render(&mut renderer)?;
    }
    Ok(())
}

/// Four cameras see one world: as it is, in other light, in other materials, and at the limits of both.
pub fn variations(recorder: &mut Recorder) -> Result<(), Error> {
    let scene = Scene { lights: vec![sun(0.0), bulb([-1.5, 1.0, 2.0], 0.0)], ..showcase() };
    let settings = Settings { overlays: 1, slots_per_overlay: 6, ..color(Fidelity::VeryHigh) };
    let mut renderer = recorder.open_with(&scene, Flatten::Never, settings, &[views()[0]; 4])?;
    let crane = renderer.spawn(0, &recorder.device.load_asset(&crane())?)?;
    renderer.set_base(crane, &Pose::from_translation([-2.0, -0.6, 0.2]))?;

    let (air, light, look) = (Atmosphere::default(), LightChange::default(), Look::default());
    let dusk = Atmosphere {
        ambient: [2.0, 1.0, 3.0],
        background: [1.0, 0.5, 0.3],
        background_yaw: 2.0,
        exposure: 0.7,
    };
    let limit =
        Atmosphere { ambient: [1e6; 3], background: [1e6, 1e-12, 0.0], background_yaw: -1e6, exposure: 1e-6 };
    renderer.set_atmospheres(&[air, dusk, air, limit])?;
    let low_sun = LightChange { intensity: [1.0, 0.6, 0.3], direction: [1.0, 2.0, -0.7], ..light };
    let moved = LightChange { offset: [-0.5, -2.0, -0.5], ..light };
    let limit =
        LightChange { intensity: [1e6, 1e-12, 0.0], offset: [1e-12; 3], direction: [1e-12, 0.0, -1e6] };
    renderer.set_light_changes(2, [[light; 2], [low_sun, moved], [light; 2], [limit; 2]].as_flattened())?;

    let groups = [
        vec![Subject::Class(1)],
        vec![Subject::Instance(2), Subject::Slot(0)],
        vec![Subject::Class(0), Subject::Class(2)],
    ];
    renderer.define_looks(&groups, &[Material::matte(GREY), Material::textured(pattern(3, 5))])?;
    let changed = [
        Look { material: 0.0, color: [1.0, 0.8, 0.5], ..look },
        Look { metallic: 1.0, roughness: 0.1, ..look },
        Look { material: 1.0, ..look },
    ];
    let limit =
        Look { color: [1e6, 1e-12, 0.0], metallic: 1e-12, roughness: 0.0, emission: 1e6, material: -1e6 };
    renderer.set_looks([[look; 3], [look; 3], changed, [limit; 3]].as_flattened())?;
    recorder.render(&mut renderer)?;

    let stripes = Panorama { width: 6, height: 1, texels: [RED, GREEN, BLUE, GOLD, GREY, [0.0; 3]].into() };
    let outdoors = Scene { background: Background::Equirectangular(stripes.into()), ..Scene::default() };
    let outdoors = recorder.device.load(&outdoors)?;
    renderer.resize(70, 42, 2)?;
    (0..2).try_for_each(|camera| renderer.set_environment(camera, Some(&outdoors)))?;
    recorder.render(&mut renderer)
}
