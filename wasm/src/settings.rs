//! Objects of options, in which a misspelt name is an error.

use crate::js::{self, Result};
use bitray::{Input, Motion, Output, Outputs, Settings};
use bytemuck::Pod;
use js_sys::Array;
use wasm_bindgen::prelude::*;

/// More than the host keeps for each camera, overlay, slot and probe beside the device's buffers, in bytes.
const BOOKKEEPING: [u128; 4] = [512, 32, 256, 32];

pub fn read(object: &JsValue) -> Result<Settings> {
    let mut settings = Settings::default();
    for (name, value) in &js::fields(object, "the settings")? {
        match name.as_str() {
            "width" => settings.width = js::whole(value, name)?,
            "height" => settings.height = js::whole(value, name)?,
            "cameras" => settings.cameras = js::whole(value, name)?,
            "outputs" => settings.outputs = outputs(value)?,
            "fidelity" => settings.fidelity = js::named(value, name)?,
            "near" => settings.near = js::number(value, name)?,
            "far" => settings.far = js::number(value, name)?,
            "alphaMasks" => {
                settings.alpha_masks = value.as_bool().ok_or_else(|| js::expected(name, "true or false"))?
            }
            "antiAliasing" => settings.anti_aliasing = js::whole(value, name)?,
            "blur" => settings.blur = js::whole(value, name)?,
            "probes" => settings.probes = js::whole(value, name)?,
            "overlays" => settings.overlays = js::whole(value, name)?,
            "slotsPerOverlay" => settings.slots_per_overlay = js::whole(value, name)?,
            _ => return Err(JsError::new(&format!("there is no setting named {name:?}"))),
        }
    }
    require_room(&settings)?;
    Ok(settings)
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

/// The arrays that a [`Motion`] borrows.
pub struct Moments<T> {
    close: Vec<T>,
    open: Option<Vec<T>>,
    previous: Option<Vec<T>>,
}

impl<T: Pod> Moments<T> {
    pub fn read(close: &JsValue, others: &JsValue, name: &str) -> Result<Self> {
        let mut moments = Self { close: js::records(close, name)?, open: None, previous: None };
        for (moment, value) in &js::fields(others, "the other moments")? {
            match moment.as_str() {
                "open" => moments.open = Some(js::records(value, moment)?),
                "previous" => moments.previous = Some(js::records(value, moment)?),
                _ => return Err(js::expected("a moment", format_args!("open or previous, not {moment:?}"))),
            }
        }
        Ok(moments)
    }

    pub fn motion(&self) -> Motion<'_, T> {
        let [open, previous] = [&self.open, &self.previous].map(|values| values.as_deref().map(Input::Host));
        Motion { close: Input::Host(&self.close), open, previous }
    }
}
