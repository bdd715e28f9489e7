//! What a training loop takes: outputs in a network's format, and flags of diverged worlds.

use super::Recorder;
use super::props::*;
use bitray_core::{Camera, ColorType, Element, Fidelity, Output, OutputFormat, Pose};
use bitray_engine::{All, Error, Settings};

/// The images have an odd size, so that elements of different cameras share a word.
pub fn formats(recorder: &mut Recorder) -> Result<(), Error> {
    let settings = Settings { width: 13, height: 7, ..settings(Fidelity::Medium) };
    let mut renderer = recorder.open(&still_life(), settings, &views())?;
    renderer.launch()?;
    for (color, alpha, channels_first) in
        [(ColorType::U8, false, false), (ColorType::F16, false, true), (ColorType::F32, true, true)]
    {
        renderer.set_output_format(OutputFormat { alpha, color, channels_first, miss: -1.0 });
        for output in [Output::Rgb, Output::Depth, Output::Normals] {
            let bytes = renderer.formatted(output)?;
            recorder.note(output.name(), Element::U32, bytes.iter().map(|&byte| [byte.into()]));
        }
    }
    Ok(())
}

/// One camera is sound. The others have a bad pose of their own, a bad part, and a bad light.
pub fn diverged(recorder: &mut Recorder) -> Result<(), Error> {
    let outputs = [Output::Diverged].into();
    let settings = Settings { outputs, overlays: 4, slots_per_overlay: 6, ..Settings::default() };
    let (sound, lost) = (views()[0], [f32::NAN; 3]);
    let cameras = [sound, Camera { position: lost, ..sound }, sound, sound];
    let mut renderer = recorder.open(&still_life(), settings, &cameras)?;
    let crane = recorder.device.load_asset(&crane())?;
    for world in 0..4 {
        renderer.set_overlays(world, &[world])?;
        renderer.spawn(world, &crane)?;
    }
    let positions = |bad| [0, 1, 2, 3].map(|world| if world == bad { lost } else { [0.0, 0.0, 2.0] });
    renderer.set_base(All, &positions(2).map(|position| Pose::IDENTITY.with_translation(position)))?;
    renderer.set_lights(1, &[bulb([0.0; 3], 0.0)])?;
    renderer.set_light_positions(&positions(3))?;
    recorder.render(&mut renderer)
}
