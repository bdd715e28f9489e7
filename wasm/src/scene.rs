//! Scenes and assets on a device.

use crate::js::{self, Result};
use bitray::xyz::Xyz;
use bitray::{AssetHandle, Background, Framing, Instance, Panorama, SceneHandle};
use js_sys::Float32Array;
use wasm_bindgen::prelude::*;

/// More than it takes to find a good place for a camera, in bytes.
const BYTES_PER_VIEW: u128 = 1 << 16;

/// More than an environment's texel takes on a device and on its way there, in bytes.
const BYTES_PER_TEXEL: u128 = 64;

/// Everything that stands still, on a device.
#[wasm_bindgen]
pub struct Scene {
    pub(crate) handle: SceneHandle,
    source: bitray::Scene,
    tour: Vec<Xyz>,
}

impl Scene {
    pub(crate) fn load(device: &bitray::Device, source: bitray::Scene, tour: Vec<Xyz>) -> Result<Self> {
        Ok(Self { handle: device.load(&source)?, source, tour })
    }

    pub(crate) fn with_instances(&self, device: &bitray::Device, more: Vec<Instance>) -> Result<Self> {
        let mut source = self.source.clone();
        source.instances.extend(more);
        Self::load(device, source, self.tour.clone())
    }

    pub(crate) fn under(&self, device: &bitray::Device, sky: Panorama) -> Result<Self> {
        js::require_room(sky.texels.len() as u128 * BYTES_PER_TEXEL, "the environment")?;
        let mut source = self.source.clone();
        source.set_background(Background::Equirectangular(sky.into()));
        Self::load(device, source, self.tour.clone())
    }
}

#[wasm_bindgen]
impl Scene {
    /// What is in it.
    #[wasm_bindgen(unchecked_return_type = "SceneInfo")]
    pub fn info(&self) -> JsValue {
        js::object([
            ("instances", js::strings(self.source.instances.iter().map(|instance| &instance.name))),
            ("triangles", (self.source.triangle_count() as f64).into()),
            ("bounds", self.source.bounds().map(|corners| js::floats(&corners)).into()),
            ("ignored", js::strings(&self.source.ignored)),
            ("tour", js::floats(&self.tour).into()),
        ])
    }

    /// Cameras that show it: its own, then others inside its rooms or around it. It needs a CPU device.
    #[wasm_bindgen(js_name = defaultCameras)]
    pub fn default_cameras(
        &self,
        #[wasm_bindgen(unchecked_param_type = "number")] count: &JsValue,
        aspect: f32,
    ) -> Result<Float32Array> {
        let framing = Framing { count: js::whole(count, "count")? as usize, aspect, ..Framing::default() };
        js::require_room(framing.count as u128 * BYTES_PER_VIEW, "so many cameras")?;
        Ok(js::floats(&bitray::default_cameras(&self.source, &self.handle, &framing)?))
    }
}

/// Rigid parts and their joints, on a device. A renderer can place it any number of times.
#[wasm_bindgen]
pub struct Asset {
    pub(crate) handle: AssetHandle,
    pub(crate) animation: Option<bitray::Animation>,
    part_names: Vec<String>,
    ignored: Vec<String>,
}

impl Asset {
    pub(crate) fn load(device: &bitray::Device, source: bitray::Asset, ignored: Vec<String>) -> Result<Self> {
        let handle = device.load_asset(&source)?;
        Ok(Self {
            handle,
            animation: None,
            part_names: source.parts.into_iter().map(|part| part.name).collect(),
            ignored,
        })
    }
}

#[wasm_bindgen]
impl Asset {
    /// What it consists of.
    #[wasm_bindgen(unchecked_return_type = "AssetInfo")]
    pub fn info(&self) -> JsValue {
        let clip = |clip: &bitray::Clip| {
            js::object([("name", clip.name.as_str().into()), ("duration", clip.duration.into())])
        };
        js::object([
            (
                "clips",
                self.animation.iter().flat_map(|it| it.clips()).map(clip).collect::<js_sys::Array>().into(),
            ),
            ("parts", js::strings(&self.part_names)),
            ("joints", self.handle.joint_count().into()),
            ("ignored", js::strings(&self.ignored)),
        ])
    }
}
