//! The renderer's methods that give meshes another shape in each world.

use crate::js::{self, Result};
use crate::moments::Moments;
use crate::renderer::{Placement, Renderer};
use crate::scene::Asset;
use bitray::Error;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl Renderer {
    /// Sets a position for each vertex of those of a placement's meshes that deform so. Normals follow.
    #[wasm_bindgen(js_name = setVertices)]
    pub fn set_vertices(
        &mut self,
        placement: &Placement,
        #[wasm_bindgen(unchecked_param_type = "Floats")] positions: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Moments")] moments: &JsValue,
    ) -> Result<()> {
        Ok(self
            .renderer
            .set_vertices(placement.0, Moments::read(positions, moments, "positions")?.motion())?)
    }

    /// Sets the Z of each vertex of its height fields.
    #[wasm_bindgen(js_name = setHeights)]
    pub fn set_heights(
        &mut self,
        placement: &Placement,
        #[wasm_bindgen(unchecked_param_type = "Floats")] heights: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Moments")] moments: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_heights(placement.0, Moments::read(heights, moments, "heights")?.motion())?)
    }

    /// Poses a placement of an animation as it is at a time in a clip, by default the first.
    #[wasm_bindgen(js_name = setPosture)]
    pub fn set_posture(
        &mut self,
        placement: &Placement,
        animation: &Asset,
        #[wasm_bindgen(unchecked_param_type = "number")] seconds: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "number")] clip: &JsValue,
    ) -> Result<()> {
        let animation = animation
            .animation
            .as_ref()
            .ok_or(Error::Misuse("this asset has no clips; load it with loadAnimation"))?;
        let clip = if clip.is_undefined() { 0 } else { js::whole(clip, "clip")? };
        let posture = animation.posture(clip as usize, &[js::number(seconds, "seconds")?])?;
        Ok(self.renderer.set_posture(placement.0, &posture)?)
    }
}
