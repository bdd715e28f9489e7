//! A renderer's settings, among which a misspelt name is an error.

use crate::js::{self, Result};
use bitray::{Integrator, Output, Outputs, Settings};
use js_sys::{Array, Number};
use wasm_bindgen::prelude::*;

/// More than the host keeps for each camera, overlay, slot and probe beside the device's buffers, in bytes.
const BOOKKEEPING: [u128; 4] = [512, 32, 256, 32];

/// The settings and the seed.
pub fn read(object: &JsValue) -> Result<(Settings, u64)> {
    let (mut settings, mut first_seed) = (Settings::default(), 0);
    let mut fields = js::fields(object, "the settings")?;
    // The preset goes first, so that the others win.
    if let Some(preset) = fields.iter().position(|(name, _)| name == "preset") {
        fields.swap(0, preset);
    }
    for (name, value) in &fields {
        match name.as_str() {
            "preset" => settings = settings.with_preset(js::named(value, name)?),
            "seed" => first_seed = seed(value)?,
            "width" => settings.width = js::whole(value, name)?,
            "height" => settings.height = js::whole(value, name)?,
            "cameras" => settings.cameras = js::whole(value, name)?,
            "outputs" => settings.outputs = outputs(value)?,
            "fidelity" => settings.fidelity = js::named(value, name)?,
            "near" => settings.near = js::number(value, name)?,
            "far" => settings.far = js::number(value, name)?,
            "alphaMasks" => settings.alpha_masks = js::flag(value, name)?,
            "antiAliasing" => settings.anti_aliasing = js::whole(value, name)?,
            "blur" => settings.blur = js::whole(value, name)?,
            "probes" => settings.probes = js::whole(value, name)?,
            "overlays" => settings.overlays = js::whole(value, name)?,
            "slotsPerOverlay" => settings.slots_per_overlay = js::whole(value, name)?,
            "integrator" => settings.integrator = js::named(value, name)?,
            "spp" => settings.samples = js::whole(value, name)?,
            "progressive" => settings.progressive = js::flag(value, name)?,
            "maxBounces" => settings.max_bounces = js::whole(value, name)?,
            "clamp" => settings.clamp = js::number(value, name)?,
            "transparentBackground" => settings.transparent_background = js::flag(value, name)?,
            "denoise" => settings.denoise = js::flag(value, name)?,
            "temporal" => settings.temporal = js::flag(value, name)?,
            "upscale" => settings.upscale = js::whole(value, name)?,
            "bloom" => settings.bloom = js::number(value, name)?,
            "toneMapping" => settings.tone_mapping = js::named(value, name)?,
            "memoryBudget" => settings.memory_budget = Some(js::whole(value, name)?.into()),
            _ => return Err(JsError::new(&format!("there is no setting named {name:?}"))),
        }
    }
    if fields.iter().any(|(name, _)| name == "spp") {
        require_path(&settings)?;
    }
    settings.validate().map_err(bitray::Error::from)?;
    require_room(&settings)?;
    Ok((settings, first_seed))
}

/// The other integrators would ignore a number of paths.
pub fn require_path(settings: &Settings) -> Result<()> {
    match settings.integrator {
        Integrator::Path => Ok(()),
        _ => Err(JsError::new("spp needs the path integrator; the others supersample by antiAliasing")),
    }
}

pub fn seed(value: &JsValue) -> Result<u64> {
    let seed = match value.as_f64() {
        Some(number) => Number::is_safe_integer(value).then_some(number as u64).filter(|_| number >= 0.0),
        None => u64::try_from(value.clone()).ok(),
    };
    seed.ok_or_else(|| {
        js::expected("seed", "a whole number from 0 to 2^53 - 1, or a bigint from 0 to 2^64 - 1")
    })
}

fn require_room(settings: &Settings) -> Result<()> {
    let Settings { cameras, overlays, slots_per_overlay, probes, .. } = *settings;
    let counts = [cameras, overlays, overlays.saturating_mul(slots_per_overlay), probes];
    let bytes = counts.into_iter().zip(BOOKKEEPING).map(|(count, each)| u128::from(count) * each).sum();
    js::require_room(bytes, "a batch of this size")
}

fn outputs(value: &JsValue) -> Result<Outputs> {
    let names = value.dyn_ref::<Array>().ok_or_else(|| js::expected("outputs", "an array of names"))?;
    names.iter().map(|name| js::named::<Output>(&name, "each output")).collect()
}
