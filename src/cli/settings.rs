//! From options to a renderer's settings.

use super::arguments::JobArguments;
use anyhow::{Result, anyhow, ensure};
use bitray::{Error, Integrator, Noise, Outputs, Setting, Settings, SettingsRequest, Spelling, images};

/// Reads the settings, and refuses options that rule each other out or would have no effect.
pub fn read(arguments: &JobArguments, default_size: [u32; 2], cameras: u32) -> Result<Settings> {
    let JobArguments { images, light, sensor, .. } = arguments;
    let [width, height] = images.size.unwrap_or(default_size);
    let rolling_shutter = sensor.rolling_shutter([width, height], images.blur.unwrap_or(0))?;
    let request = SettingsRequest {
        width: Some(width),
        height: Some(height),
        cameras: Some(cameras),
        outputs: Some(outputs(arguments)),
        fidelity: images.fidelity,
        near: images.near,
        far: images.far,
        alpha_masks: Some(!images.no_alpha_masks),
        two_sided: Some(images.two_sided),
        anti_aliasing: images.aa,
        blur: images.blur,
        rolling_shutter: rolling_shutter.map(Into::into),
        probes: images.probes,
        ..light.request()
    };
    let settings = images::with_needed_alpha(request.resolve().map_err(in_options)?);
    check_other_options(arguments, &settings)?;
    Ok(settings)
}

fn in_options(error: impl Into<Error>) -> anyhow::Error {
    anyhow!(Spelling::CommandLine.describe(&error.into()))
}

/// The outputs that are named, and those that other options imply.
fn outputs(JobArguments { cameras, images, .. }: &JobArguments) -> Outputs {
    let when = |condition: bool, outputs: Outputs| if condition { outputs } else { Outputs::default() };
    let chosen = match images.outputs[..] {
        [] => Settings::default().outputs.union(when(cameras.previous_cameras.is_some(), Outputs::FLOW)),
        ref named => named.iter().copied().collect(),
    };
    chosen.union(when(images.probes.is_some(), Outputs::PROBES))
}

/// Checks the options that are not settings against the settings.
fn check_other_options(arguments: &JobArguments, settings: &Settings) -> Result<()> {
    let JobArguments { cameras, light, sensor, .. } = arguments;
    if cameras.previous_cameras.is_some() {
        ensure!(
            settings.outputs.intersects(Outputs::FLOW),
            "--previous-cameras needs a flow output in --outputs"
        );
        ensure!(
            !settings.temporal,
            "--preset realtime builds its history from cameras that stand still; leave out --previous-cameras"
        );
    }
    ensure!(
        cameras.open_cameras.is_none() || settings.times() > 0,
        "--open-cameras needs --blur or --rolling-shutter"
    );
    ensure!(
        cameras.fov.is_none() || !sensor.lens.has_own_field(),
        "--lens {} has no use for --fov",
        sensor.lens.text
    );
    ensure!(
        light.aperture.is_none() || settings.integrator == Integrator::Path,
        "the {} integrator has no use for --aperture, which needs --integrator path",
        settings.integrator
    );
    if light.has_oidn() {
        settings.require_effect(Setting::Denoise).map_err(in_options)?;
        let Noise { read, shot, .. } = sensor.noise();
        ensure!(
            [settings.bloom, read, shot] == [0.0; 3],
            "--denoise oidn runs after the device's work, so it rules out --bloom, --read-noise and --shot-noise"
        );
    }
    Ok(())
}
