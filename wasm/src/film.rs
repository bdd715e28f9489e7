//! The part of a renderer that belongs to the Whitted and path tracers.

use crate::js::{self, Result};
use crate::renderer::Renderer;
use crate::settings;
use bitray::{Element, Error, Focus, Outputs};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl Renderer {
    /// How the next frame will be made.
    #[wasm_bindgen(unchecked_return_type = "Plan")]
    pub fn plan(&self) -> Result<JsValue> {
        let plan = self.renderer.plan()?;
        Ok(js::object([
            ("backend", plan.device.backend.into()),
            ("integrator", plan.integrator.name().into()),
            ("samples", plan.samples.into()),
            ("tracedSize", js::array(Element::U32, &plan.traced_size)),
            ("camerasPerPart", plan.cameras_per_part.into()),
            ("parts", plan.parts.into()),
            ("tileSamples", plan.tile_samples.into()),
            ("outputBytes", (plan.output_bytes as f64).into()),
            ("filmBytes", (plan.film_bytes as f64).into()),
            ("tileBytes", (plan.tile_bytes as f64).into()),
            ("text", plan.to_string().into()),
        ]))
    }

    /// Sets the 64-bit seed of all paths.
    #[wasm_bindgen(js_name = setSeed)]
    pub fn set_seed(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "number | bigint")] seed: &JsValue,
    ) -> Result<()> {
        self.renderer.set_seed(settings::seed(seed)?);
        Ok(())
    }

    /// Sets the number of the next frame, to replay its paths. It counts frames from 0, unless `progressive`.
    #[wasm_bindgen(js_name = setFrameNumber)]
    pub fn set_frame_number(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "number")] number: &JsValue,
    ) -> Result<()> {
        self.renderer.set_frame_number(js::whole(number, "number")?);
        Ok(())
    }

    /// Gives a camera depth of field in the path tracer: the radius of its lens, and the depth that is sharp.
    /// Both are in metres.
    #[wasm_bindgen(js_name = setFocus)]
    pub fn set_focus(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "number")] camera: &JsValue,
        aperture: f32,
        distance: f32,
    ) -> Result<()> {
        Ok(self.renderer.set_focus(js::whole(camera, "camera")?, Focus { aperture, distance })?)
    }

    /// Changes the number of paths through each pixel in a frame. Accumulated ones stay.
    #[wasm_bindgen(js_name = setSpp)]
    pub fn set_spp(&mut self, #[wasm_bindgen(unchecked_param_type = "number")] spp: &JsValue) -> Result<()> {
        Ok(self.renderer.set_samples(js::whole(spp, "spp")?)?)
    }

    /// The samples in each pixel that a `progressive` renderer's next frame will add to.
    #[wasm_bindgen(js_name = accumulatedSamples)]
    pub fn accumulated_samples(&self) -> u32 {
        self.renderer.accumulated_samples()
    }

    /// Has a `progressive` renderer start again, and replay the samples of its seed. Setting anything that the
    /// cameras could see does so too.
    #[wasm_bindgen(js_name = resetSamples)]
    pub fn reset_samples(&mut self) {
        self.renderer.reset_samples();
    }

    /// The samples that a `progressive` renderer on a CPU device has so far, as bytes to save.
    pub fn checkpoint(&mut self) -> Result<Uint8Array> {
        self.prepare_for_checkpoint()?;
        if !self.makes_film {
            return Err(Error::Misuse("only the first share has samples to save").into());
        }
        Ok(self.renderer.checkpoint()?[..].into())
    }

    /// Takes up a checkpoint from any backend, on a CPU device. Later frames add to it.
    ///
    /// Set everything as it was first. A checkpoint of another world, camera, seed or pixel version is refused;
    /// `Device.openCheckpoint` shows any.
    pub fn resume(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "ArrayBuffer | ArrayBufferView")] checkpoint: &JsValue,
    ) -> Result<()> {
        let checkpoint = js::content(checkpoint, "the checkpoint")?;
        self.prepare_for_checkpoint()?;
        if self.makes_film {
            return Ok(self.renderer.resume(&checkpoint)?);
        }
        // Every share must accept or refuse it alike, which takes colour.
        self.leave_out(Outputs::default())?;
        let resumed = self.renderer.resume(&checkpoint);
        self.leave_out(Outputs::SHADED).and(resumed.map_err(Into::into))
    }
}

impl Renderer {
    /// Has every camera produce all of the settings' outputs but these.
    pub(crate) fn leave_out(&mut self, outputs: Outputs) -> Result<()> {
        let settings = *self.renderer.settings();
        let kept = settings.outputs.without(outputs);
        Ok((0..settings.cameras).try_for_each(|camera| self.renderer.set_outputs(camera, kept))?)
    }

    fn prepare_for_checkpoint(&self) -> Result<()> {
        if self.renderer.device_info().backend == "webgpu" {
            let reason = "checkpoints need a CPU device, since a browser cannot wait for WebGPU";
            return Err(Error::Unsupported(reason).into());
        }
        // The film on the device, its copy, and a tile.
        let plan = self.renderer.plan()?;
        js::require_room(u128::from(2 * plan.film_bytes + plan.tile_bytes), "a checkpoint")
    }
}
