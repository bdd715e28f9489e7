//! Opening a device, and loading things onto it.

use crate::js::{self, Result};
use crate::renderer::Renderer;
use crate::scene::{Asset, Scene};
use crate::{backends, settings};
use bitray::{House, SceneError};
use bitray_cpu::Share;
use wasm_bindgen::prelude::*;

/// More than it takes to generate any of the built-in models, in bytes.
const BUILT_IN_BYTES: u128 = 64 << 20;

/// A backend, and the scenes and assets that its renderers share.
#[wasm_bindgen]
pub struct Device {
    device: bitray::Device,
    share: Share,
}

#[wasm_bindgen]
impl Device {
    /// Renders on the calling thread.
    pub fn cpu() -> Result<Device> {
        Self::sharing(Share::WHOLE)
    }

    /// Renders one of `count` shares of each frame, for `Renderer.renderShare`. A `Pool` is made of these.
    #[wasm_bindgen(js_name = cpuShare)]
    pub fn cpu_share(
        #[wasm_bindgen(unchecked_param_type = "number")] index: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "number")] count: &JsValue,
    ) -> Result<Device> {
        Self::sharing(Share::new(js::whole(index, "index")?, js::whole(count, "count")?)?)
    }

    /// Renders on the browser's GPU. It throws if there is none, or if its arithmetic would give other bits.
    pub async fn webgpu() -> Result<Device> {
        Ok(Self { device: bitray::Device::new_async(backends::webgpu().await?).await?, share: Share::WHOLE })
    }

    fn sharing(share: Share) -> Result<Self> {
        Ok(Self { device: bitray::Device::new(backends::cpu(share)?)?, share })
    }

    /// What it is.
    #[wasm_bindgen(unchecked_return_type = "DeviceInfo")]
    pub fn info(&self) -> JsValue {
        let info = self.device.info();
        js::object([
            ("backend", info.backend.into()),
            ("name", info.name.as_str().into()),
            ("emulated", info.emulated.into()),
        ])
    }

    /// Loads a GLB file, or glTF that refers to no other file. Errors call it by `name`.
    #[wasm_bindgen(js_name = loadScene)]
    pub fn load_scene(
        &self,
        #[wasm_bindgen(unchecked_param_type = "ArrayBuffer | ArrayBufferView")] bytes: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "string")] name: &JsValue,
    ) -> Result<Scene> {
        Scene::load(&self.device, parse(bytes, name, bitray::scene_from_bytes)?, Vec::new())
    }

    /// Loads such a file as an asset, with a part for each node.
    #[wasm_bindgen(js_name = loadAsset)]
    pub fn load_asset(
        &self,
        #[wasm_bindgen(unchecked_param_type = "ArrayBuffer | ArrayBufferView")] bytes: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "string")] name: &JsValue,
    ) -> Result<Asset> {
        Asset::load(&self.device, parse(bytes, name, bitray::asset_from_bytes)?)
    }

    /// Generates a furnished house. The default seed is 0.
    pub fn house(
        &self,
        #[wasm_bindgen(unchecked_optional_param_type = "number")] seed: &JsValue,
    ) -> Result<Scene> {
        let seed = if seed.is_undefined() { 0 } else { js::whole(seed, "seed")? };
        js::require_room(BUILT_IN_BYTES, "the house")?;
        let House { scene, tour } = House::new(seed.into());
        Scene::load(&self.device, scene, tour)
    }

    /// A drone 0.35 m across, of five parts. Its four joints turn the propellers.
    pub fn quadrotor(&self) -> Result<Asset> {
        js::require_room(BUILT_IN_BYTES, "the quadrotor")?;
        Asset::load(&self.device, bitray::quadrotor())
    }

    /// A renderer whose cameras all see `scene`.
    pub fn renderer(
        &self,
        scene: &Scene,
        #[wasm_bindgen(unchecked_optional_param_type = "Settings")] settings: &JsValue,
    ) -> Result<Renderer> {
        let renderer = bitray::Renderer::new(&scene.handle, settings::read(settings)?)?;
        if !std::ptr::eq(renderer.device_info(), self.device.info()) {
            return Err(bitray::Error::ForeignHandle("scene was loaded on another device").into());
        }
        Ok(Renderer::new(renderer, self.share))
    }
}

fn parse<T>(
    bytes: &JsValue,
    name: &JsValue,
    read: fn(&[u8]) -> std::result::Result<T, SceneError>,
) -> Result<T> {
    read(&js::content(bytes, "the file")?).map_err(|error| match (error, name.as_string()) {
        (SceneError::File { problem, .. }, Some(name)) => {
            SceneError::File { path: name.into(), problem }.into()
        }
        (error, _) => error.into(),
    })
}
