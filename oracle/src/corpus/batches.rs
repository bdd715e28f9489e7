//! Batches whose cameras differ, and which change between frames.

use super::Recorder;
use super::props::*;
use bitray_core::{Camera, Fidelity, Output};
use bitray_engine::{Error, Flatten};
use bitray_scene::{Material, Scene};

/// Each camera has its own scene, outputs and exposure, and some change them.
pub fn mixed_scenes(recorder: &mut Recorder) -> Result<(), Error> {
    let mut renderer = recorder.open(&still_life(), settings(Fidelity::Low), &[views()[0]; 5])?;
    let globe = Scene::from_iter([ball(1.0, Material::matte(GOLD), [0.0, 0.0, 0.5]).with_class(5)]);
    let globe = recorder.device.load_with(&globe, Flatten::Never)?;
    renderer.set_scene(1, &globe)?;
    renderer.set_scene(2, &recorder.device.load(&Scene::default())?)?;
    renderer.set_outputs(0, [Output::Rgb, Output::Instance])?;
    renderer.set_outputs(3, [Output::Depth, Output::Normals])?;
    renderer.set_exposure(4, 0.25)?;
    recorder.render(&mut renderer)?;
    renderer.set_scene(0, &globe)?;
    renderer.set_outputs(2, [])?;
    renderer.set_exposure(1, 3.0)?;
    renderer.set_exposure(4, 0.0)?;
    renderer.set_camera(3, views()[1])?;
    recorder.render(&mut renderer)
}

/// Sizes that fill no tile, and batches that shrink and grow.
pub fn resize(recorder: &mut Recorder) -> Result<(), Error> {
    let mut renderer = recorder.open(&still_life(), settings(Fidelity::Medium), &views())?;
    for (width, height, cameras) in [(7, 5, 3), (1, 1, 2), (65, 33, 2), (84, 84, 1), (130, 3, 1), (2, 67, 1)]
    {
        renderer.resize(width, height, cameras)?;
        recorder.render(&mut renderer)?;
    }
    renderer.resize(3, 2, 259)?;
    let cameras: Vec<_> =
        (0..259u16).map(|k| look([-3.0, f32::from(k) * 0.02 - 2.5, 1.0], [0.0; 3])).collect();
    renderer.set_cameras(&cameras)?;
    recorder.render(&mut renderer)
}

/// The default scene, so that its generator too is checked for the same bits on every platform.
pub fn house(recorder: &mut Recorder) -> Result<(), Error> {
    let scene = bitray_scene::house(0);
    let camera = Camera::from_fov(scene.viewpoints[0].pose, 80.0, 70.0 / 42.0);
    recorder.shoot(&scene, color(Fidelity::VeryHigh), &[camera])
}
