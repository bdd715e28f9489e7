//! The renderer, with typed arrays in and out.

use crate::frame;
use crate::js::{self, Result};
use crate::moments::Moments;
use crate::scene::{Asset, Scene};
use bitray::{Error, Outputs};
use bitray_cpu::Share;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console)]
    fn warn(message: &str);
}

/// Renders a batch of cameras, frame after frame. Whatever is set holds until it is set again.
#[wasm_bindgen]
pub struct Renderer {
    pub(crate) renderer: bitray::Renderer,
    share: Share,
    is_first: bool,
    /// Whether it makes the colour that goes by way of the film. Shares cannot split that, so the first does.
    pub(crate) makes_film: bool,
}

/// An asset in one of a renderer's overlays.
#[wasm_bindgen]
pub struct Placement(pub(crate) bitray::Placement);

impl Renderer {
    pub(crate) fn new(renderer: bitray::Renderer, share: Share, is_first: bool) -> Result<Self> {
        let makes_film = is_first || !renderer.settings().uses_film();
        let mut renderer = Self { renderer, share, is_first, makes_film };
        if !makes_film {
            renderer.leave_out(Outputs::SHADED)?;
        }
        Ok(renderer)
    }
}

#[wasm_bindgen]
impl Renderer {
    /// Sets every camera, each as 12 numbers: position, dir_00, dir_du and dir_dv.
    #[wasm_bindgen(js_name = setCameras)]
    pub fn set_cameras(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] cameras: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Moments")] moments: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_cameras(Moments::read(cameras, moments, "cameras")?.motion())?)
    }

    /// Gives a camera another scene of the same device.
    #[wasm_bindgen(js_name = setScene)]
    pub fn set_scene(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "number")] camera: &JsValue,
        scene: &Scene,
    ) -> Result<()> {
        Ok(self.renderer.set_scene(js::whole(camera, "camera")?, &scene.handle)?)
    }

    /// Chooses the overlays that a camera sees. Until the first call, camera i sees overlay i if there is one for each,
    /// and every camera sees an only overlay.
    #[wasm_bindgen(js_name = setOverlays)]
    pub fn set_overlays(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "number")] camera: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "readonly number[]")] overlays: &JsValue,
    ) -> Result<()> {
        Ok(self
            .renderer
            .set_overlays(js::whole(camera, "camera")?, &js::list(overlays, "overlays", js::whole)?)?)
    }

    /// Sets the factor on a camera's radiance before it becomes colour. At first it is 1.
    #[wasm_bindgen(js_name = setExposure)]
    pub fn set_exposure(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "number")] camera: &JsValue,
        exposure: f32,
    ) -> Result<()> {
        Ok(self.renderer.set_exposure(js::whole(camera, "camera")?, exposure)?)
    }

    /// Changes how much work goes into colour.
    #[wasm_bindgen(js_name = setFidelity)]
    pub fn set_fidelity(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Fidelity")] fidelity: &JsValue,
    ) -> Result<()> {
        self.renderer.set_fidelity(js::named(fidelity, "fidelity")?)?;
        Ok(())
    }

    /// Changes the size of the images. Cameras keep their fields of view.
    pub fn resize(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "number")] width: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "number")] height: &JsValue,
    ) -> Result<()> {
        let cameras = self.renderer.settings().cameras;
        Ok(self.renderer.resize(js::whole(width, "width")?, js::whole(height, "height")?, cameras)?)
    }

    /// Makes a camera's next frame its own previous one, so that a teleport shows no flow.
    pub fn reset(&mut self, #[wasm_bindgen(unchecked_param_type = "number")] camera: &JsValue) -> Result<()> {
        Ok(self.renderer.reset(js::whole(camera, "camera")?)?)
    }

    /// Places an asset at the origin, in the first free run of an overlay's slots.
    pub fn spawn(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "number")] overlay: &JsValue,
        asset: &Asset,
    ) -> Result<Placement> {
        Ok(Placement(self.renderer.spawn(js::whole(overlay, "overlay")?, &asset.handle)?))
    }

    /// Removes a placement.
    pub fn despawn(&mut self, placement: &Placement) -> Result<()> {
        Ok(self.renderer.despawn(placement.0)?)
    }

    /// Sets the rigid pose of a placement's base, from which its parts follow by their joints.
    #[wasm_bindgen(js_name = setBase)]
    pub fn set_base(
        &mut self,
        placement: &Placement,
        #[wasm_bindgen(unchecked_param_type = "Floats")] pose: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Moments")] moments: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_base(placement.0, Moments::read(pose, moments, "pose")?.motion())?)
    }

    /// Sets a placement's scale along the three axes of its base.
    #[wasm_bindgen(js_name = setScale)]
    pub fn set_scale(
        &mut self,
        placement: &Placement,
        #[wasm_bindgen(unchecked_param_type = "Floats")] scale: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Moments")] moments: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_scale(placement.0, Moments::read(scale, moments, "scale")?.motion())?)
    }

    /// Sets a placement's joint coordinates, in radians or metres, in the order of its parts.
    #[wasm_bindgen(js_name = setJoints)]
    pub fn set_joints(
        &mut self,
        placement: &Placement,
        #[wasm_bindgen(unchecked_param_type = "Floats")] coordinates: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Moments")] moments: &JsValue,
    ) -> Result<()> {
        Ok(self
            .renderer
            .set_joints(placement.0, Moments::read(coordinates, moments, "coordinates")?.motion())?)
    }

    /// Sets the world pose of each of a placement's parts, in place of its base and joints.
    #[wasm_bindgen(js_name = setPartPoses)]
    pub fn set_part_poses(
        &mut self,
        placement: &Placement,
        #[wasm_bindgen(unchecked_param_type = "Floats")] poses: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Moments")] moments: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_part_poses(placement.0, Moments::read(poses, moments, "poses")?.motion())?)
    }

    /// Compiles the kernels that the renderer needs as it is now set, so that no later frame waits for one.
    pub fn prepare(&mut self) -> Result<()> {
        Ok(self.renderer.prepare()?)
    }

    /// Renders a frame on a CPU device.
    #[wasm_bindgen(unchecked_return_type = "Frame")]
    pub fn render(&mut self) -> Result<JsValue> {
        self.require_whole()?;
        self.warn();
        Ok(frame::whole(self.renderer.render()?))
    }

    /// Like `render`, on any device. Await it before using the renderer again.
    #[wasm_bindgen(js_name = renderAsync, unchecked_return_type = "Frame")]
    pub async fn render_async(&mut self) -> Result<JsValue> {
        self.require_whole()?;
        self.warn();
        Ok(frame::whole(self.renderer.render_async().await?))
    }

    /// Renders the share of a frame that falls to a device from `Device.cpuShare`.
    #[wasm_bindgen(js_name = renderShare, unchecked_return_type = "Partial<Record<Output, Piece>>")]
    pub fn render_share(&mut self) -> Result<JsValue> {
        self.warn();
        frame::pieces(self.renderer.render()?, self.share)
    }

    /// Every share has the same warnings, so one of them speaks.
    fn warn(&mut self) {
        while let Some(warning) = self.renderer.take_warning() {
            if self.is_first {
                warn(&format!("bitray: {warning}"));
            }
        }
    }

    fn require_whole(&self) -> Result<()> {
        match self.share == Share::WHOLE {
            true => Ok(()),
            false => {
                Err(Error::Misuse("this device renders only a share of each frame; call renderShare").into())
            }
        }
    }
}
