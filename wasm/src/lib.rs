//! bitray for browsers and Node. `docs/browser.md` is its manual, and `js/` adds a loader and a pool of workers.
//!
//! A trap would leave the module in an unknown state, so every argument is checked here or by the renderer.
#![cfg(target_arch = "wasm32")]

mod backends;
mod cameras;
#[cfg(feature = "corpus")]
mod corpus;
mod deforming;
mod described;
mod device;
mod error;
mod film;
mod frame;
mod js;
mod moments;
mod queries;
mod renderer;
mod scene;
mod settings;
mod worlds;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = include_str!("types.d.ts");

#[wasm_bindgen(typescript_custom_section)]
const SETTINGS: &str = include_str!("settings.d.ts");

/// A panic is a fault in bitray. Its message at least tells more than the trap that would follow.
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&format!("bitray has a fault: {panic}"))));
}
