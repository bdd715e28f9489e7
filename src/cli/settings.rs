//! From options to a renderer's settings.

use super::arguments::JobArguments;
use anyhow::{Result, ensure};
use bitray::{Noise, Outputs, Settings, images};

/// It refuses options that rule each other out, or that would have no effect.
pub fn read(arguments: &JobArguments, default_size: [u32; 2], cameras: u32) -> Result<Settings> {
    let JobArguments { cameras: wanted, images, sensor, .. } = arguments;
    let has_previous = wanted.previous_cameras.is_some();
    let when = |condition: bool, outputs: Outputs| if condition { outputs } else { Outputs::default() };
    let outputs = match images.outputs[..] {
        [] => Settings::default().outputs.union(when(has_previous, Outputs::FLOW)),
        ref named => named.iter().copied().collect(),
    };
    ensure!(
        !has_previous || outputs.intersects(Outputs::FLOW),
        "--previous-cameras needs a flow output in --outputs"
    );
    ensure!(
        images.probes.is_some() || !outputs.intersects(Outputs::PROBES),
        "the probe outputs need --probes N"
    );
    let [width, height] = images.size.unwrap_or(default_size);
    let blur = images.blur.unwrap_or(0);
    let rolling_shutter = sensor.rolling_shutter([width, height], blur)?;
    ensure!(
        wanted.open_cameras.is_none() || blur > 0 || rolling_shutter.is_some(),
        "--open-cameras needs --blur or --rolling-shutter"
    );
    ensure!(
        wanted.fov.is_none() || !sensor.lens.has_own_field(),
        "--lens {} has no use for --fov",
        sensor.lens.text
    );
    let settings = Settings {
        width,
        height,
        cameras,
        outputs: outputs.union(when(images.probes.is_some(), Outputs::PROBES)),
        fidelity: images.fidelity.unwrap_or(Settings::default().fidelity),
        near: images.near,
        far: images.far,
        alpha_masks: !images.no_alpha_masks,
        anti_aliasing: images.aa.unwrap_or(1),
        blur,
        rolling_shutter,
        probes: images.probes.unwrap_or(0),
        ..Settings::default()
    };
    let settings = images::with_needed_alpha(arguments.light.apply(settings, images)?);
    ensure!(
        !(has_previous && settings.temporal),
        "--preset realtime builds its history from cameras that stand still; leave out --previous-cameras"
    );
    let Noise { read, shot, .. } = sensor.noise();
    ensure!(
        !arguments.light.has_oidn() || [settings.bloom, read, shot] == [0.0; 3],
        "--denoise oidn runs after the device's work, so it rules out --bloom, --read-noise and --shot-noise"
    );
    settings.validate()?;
    Ok(settings)
}
