//! A renderer's settings, by the rules that every interface shares.

use crate::error::Exception;
use crate::js::{self, Result};
use bitray::{Settings, SettingsRequest, Spelling};
use js_sys::Number;
use serde_wasm_bindgen::Deserializer;
use wasm_bindgen::prelude::*;

/// More than the host keeps for each camera, overlay, slot and probe beside the device's buffers, in bytes.
const BOOKKEEPING: [u128; 4] = [512, 32, 256, 32];

/// The settings and the seed.
pub fn read(object: &JsValue) -> Result<(Settings, u64)> {
    let mut fields = js::fields(object, "the settings")?;
    let given_seed = fields.extract_if(.., |(name, _)| name == "seed").next();
    let entries = fields.into_iter().map(|(name, value)| (name, Deserializer::from(value)));
    let request = SettingsRequest::from_entries(Spelling::CamelCase, entries);
    let settings = request.map_err(|message| Exception::new(&message))?.resolve()?;
    require_room(&settings)?;
    Ok((settings, given_seed.map_or(Ok(0), |(_, value)| seed(&value))?))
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
