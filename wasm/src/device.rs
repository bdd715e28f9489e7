//! Opening a device, and loading things onto it.

use crate::js::{self, Result};
use crate::renderer::Renderer;
use crate::scene::{Asset, Scene};
use crate::{backends, described, frame, settings};
use bitray::{Checkpoint, House, Loader, Panorama, Part, SceneError, Source};
use bitray_cpu::Share;
use wasm_bindgen::prelude::*;

/// More than it takes to generate any of the built-in models, in bytes.
const BUILT_IN_BYTES: u128 = 64 << 20;

/// A backend, and the scenes and assets that its renderers share.
#[wasm_bindgen]
pub struct Device {
    device: bitray::Device,
    share: Share,
    /// Whether that is the first share.
    is_first: bool,
}

#[wasm_bindgen]
impl Device {
    /// Renders on the calling thread.
    pub fn cpu() -> Result<Device> {
        Self::sharing(0, 1)
    }

    /// Renders one of `count` shares of each frame, for `Renderer.renderShare`. A `Pool` is made of these.
    #[wasm_bindgen(js_name = cpuShare)]
    pub fn cpu_share(
        #[wasm_bindgen(unchecked_param_type = "number")] index: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "number")] count: &JsValue,
    ) -> Result<Device> {
        Self::sharing(js::whole(index, "index")?, js::whole(count, "count")?)
    }

    /// Renders on the browser's GPU. It throws if there is none, or if its arithmetic would give other bits.
    pub async fn webgpu() -> Result<Device> {
        let device = bitray::Device::new_async(backends::webgpu().await?).await?;
        Ok(Self { device, share: Share::WHOLE, is_first: true })
    }

    fn sharing(index: u32, count: u32) -> Result<Self> {
        let share = Share::new(index, count)?;
        Ok(Self { device: bitray::Device::new(backends::cpu(share)?)?, share, is_first: index == 0 })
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
        let report = parse(bytes, name, |bytes| Loader::default().asset(Source::Bytes(bytes)))?;
        Asset::load(&self.device, report.value, report.ignored)
    }

    /// A scene like this one, with an equirectangular `.hdr` or `.exr` file for its background. In the path tracer
    /// that lights it, beside its own lights. Errors call the file by `name`.
    #[wasm_bindgen(js_name = withEnvironment)]
    pub fn with_environment(
        &self,
        scene: &Scene,
        #[wasm_bindgen(unchecked_param_type = "ArrayBuffer | ArrayBufferView")] bytes: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "string")] name: &JsValue,
    ) -> Result<Scene> {
        scene.under(&self.device, parse(bytes, name, Panorama::from_bytes)?)
    }

    /// A scene of analytic shapes.
    #[wasm_bindgen(js_name = sceneOfShapes)]
    pub fn scene_of_shapes(
        &self,
        #[wasm_bindgen(unchecked_param_type = "readonly Shape[]")] shapes: &JsValue,
    ) -> Result<Scene> {
        let instances = described::all(shapes, "shapes", described::shape)?;
        Scene::load(&self.device, instances.into_iter().collect(), Vec::new())
    }

    /// A scene like this one, with analytic shapes after its own instances.
    #[wasm_bindgen(js_name = withShapes)]
    pub fn with_shapes(
        &self,
        scene: &Scene,
        #[wasm_bindgen(unchecked_param_type = "readonly Shape[]")] shapes: &JsValue,
    ) -> Result<Scene> {
        scene.with_instances(&self.device, described::all(shapes, "shapes", described::shape)?)
    }

    /// An asset with a part for each analytic shape.
    #[wasm_bindgen(js_name = assetOfShapes)]
    pub fn asset_of_shapes(
        &self,
        #[wasm_bindgen(unchecked_param_type = "readonly Shape[]")] shapes: &JsValue,
    ) -> Result<Asset> {
        let parts = described::all(shapes, "shapes", described::shape)?.into_iter().map(Part::from).collect();
        Asset::load(&self.device, bitray::Asset { parts }, Vec::new())
    }

    /// An asset with a part for each of these meshes.
    #[wasm_bindgen(js_name = assetOfMeshes)]
    pub fn asset_of_meshes(
        &self,
        #[wasm_bindgen(unchecked_param_type = "readonly DeformingMesh[]")] meshes: &JsValue,
    ) -> Result<Asset> {
        Asset::load(
            &self.device,
            bitray::Asset { parts: described::all(meshes, "meshes", described::deforming)? },
            Vec::new(),
        )
    }

    /// Loads a glTF file with its clips, as an asset that `setPosture` plays.
    #[wasm_bindgen(js_name = loadAnimation)]
    pub fn load_animation(
        &self,
        #[wasm_bindgen(unchecked_param_type = "ArrayBuffer | ArrayBufferView")] bytes: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "string")] name: &JsValue,
    ) -> Result<Asset> {
        let report = parse(bytes, name, |bytes| Loader::default().animation(Source::Bytes(bytes)))?;
        let mut asset = Asset::load(&self.device, report.value.asset(), report.ignored)?;
        asset.animation = Some(report.value);
        Ok(asset)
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
        Asset::load(&self.device, bitray::quadrotor(), Vec::new())
    }

    /// The frame in a checkpoint of this release or an earlier one, with no world. It needs a whole CPU device.
    #[wasm_bindgen(js_name = openCheckpoint, unchecked_return_type = "Frame")]
    pub fn open_checkpoint(
        &self,
        #[wasm_bindgen(unchecked_param_type = "ArrayBuffer | ArrayBufferView")] checkpoint: &JsValue,
    ) -> Result<JsValue> {
        if self.share != Share::WHOLE || self.device.info().backend == "webgpu" {
            return Err(bitray::Error::Unsupported("opening a checkpoint needs Device.cpu()").into());
        }
        let bytes = js::content(checkpoint, "the checkpoint")?;
        Ok(frame::whole(Checkpoint::open(&bytes)?.develop(&self.device)?.frame()?))
    }

    /// A renderer whose cameras all see `scene`.
    pub fn renderer(
        &self,
        scene: &Scene,
        #[wasm_bindgen(unchecked_optional_param_type = "Settings")] settings: &JsValue,
    ) -> Result<Renderer> {
        let (settings, seed) = settings::read(settings)?;
        let mut renderer = bitray::Renderer::new(&scene.handle, settings)?;
        renderer.set_seed(seed);
        if !std::ptr::eq(renderer.device_info(), self.device.info()) {
            return Err(bitray::Error::ForeignHandle("scene was loaded on another device").into());
        }
        Renderer::new(renderer, self.share, self.is_first)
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
