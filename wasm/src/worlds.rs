//! The renderer's methods that make one world differ from another.

use crate::described;
use crate::js::{self, Result};
use crate::renderer::{Placement, Renderer};
use crate::scene::Asset;
use bitray::xyz::Xyz;
use bitray::{All, Error, Motion, Rotations, Selection};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl Renderer {
    /// Poses every part from a simulator's arrays, which hold as many bodies for each world. A world's part i follows body
    /// `bodies[i]`. Rotations are 3 x 3 matrices by rows, or else quaternions in an `order`.
    #[wasm_bindgen(js_name = gatherPartPoses)]
    pub fn gather_part_poses(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] positions: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "Floats")] rotations: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "readonly number[]")] bodies: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "QuaternionOrder")] order: &JsValue,
    ) -> Result<()> {
        gather([positions, rotations, bodies, order], |positions, rotations, bodies| {
            self.renderer.gather_part_poses(positions, rotations, bodies)
        })
    }

    /// Sets every camera from the same arrays. Each world has these `cameras` in turn, each in the frame of its body.
    #[wasm_bindgen(js_name = gatherCameras)]
    pub fn gather_cameras(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] positions: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "Floats")] rotations: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "Floats")] cameras: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "readonly number[]")] bodies: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "QuaternionOrder")] order: &JsValue,
    ) -> Result<()> {
        let cameras = js::records(cameras, "cameras")?;
        gather([positions, rotations, bodies, order], |positions, rotations, bodies| {
            self.renderer.gather_cameras(positions, rotations, bodies, &cameras)
        })
    }

    /// Sets three factors for each part of every placement, along the axes of its visual.
    #[wasm_bindgen(js_name = setPartSizes)]
    pub fn set_part_sizes(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] sizes: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_part_sizes(All, &js::records::<Xyz>(sizes, "sizes")?)?)
    }

    /// Sets a linear base colour for each. A negative red restores a part's own.
    #[wasm_bindgen(js_name = setPartColors)]
    pub fn set_part_colors(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] colors: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_part_colors(All, &js::records::<Xyz>(colors, "colors")?)?)
    }

    /// Shows or hides each, in every output, shadow and cast.
    #[wasm_bindgen(js_name = setPartVisibility)]
    pub fn set_part_visibility(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Integers")] shown: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_part_visibility(All, &js::integers(shown, "shown")?)?)
    }

    /// Says which geometries parts can choose: those of an asset's parts.
    #[wasm_bindgen(js_name = definePartGeometries)]
    pub fn define_part_geometries(&mut self, geometries: &Asset) -> Result<()> {
        Ok(self.renderer.define_part_geometries(&geometries.handle)?)
    }

    /// Chooses one of those for each part, or with -1 its own.
    #[wasm_bindgen(js_name = setPartGeometries)]
    pub fn set_part_geometries(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Integers")] indices: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_part_geometries(All, &js::integers(indices, "indices")?)?)
    }

    /// Says which materials parts can choose.
    #[wasm_bindgen(js_name = definePartMaterials)]
    pub fn define_part_materials(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "readonly Material[]")] materials: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.define_part_materials(&described::all(
            materials,
            "materials",
            described::material,
        )?)?)
    }

    /// Chooses one of those for each part, or with -1 its own.
    #[wasm_bindgen(js_name = setPartMaterials)]
    pub fn set_part_materials(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Integers")] indices: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_part_materials(All, &js::integers(indices, "indices")?)?)
    }

    /// Gives each overlay `count` lights, in the world's frame: the same ones for all, or each its own in turn.
    #[wasm_bindgen(js_name = setLights)]
    pub fn set_lights(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "number")] count: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "readonly Light[]")] lights: &JsValue,
    ) -> Result<()> {
        let lights = described::all(lights, "lights", described::light)?;
        Ok(self.renderer.set_lights(js::whole(count, "count")?, &lights)?)
    }

    /// Moves those lights, overlay by overlay.
    #[wasm_bindgen(js_name = setLightPositions)]
    pub fn set_light_positions(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] positions: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_light_positions(&js::records::<Xyz>(positions, "positions")?)?)
    }

    /// Sets the ways that their light travels.
    #[wasm_bindgen(js_name = setLightDirections)]
    pub fn set_light_directions(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] directions: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_light_directions(&js::records::<Xyz>(directions, "directions")?)?)
    }

    /// Sets their intensities.
    #[wasm_bindgen(js_name = setLightIntensities)]
    pub fn set_light_intensities(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] intensities: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_light_intensities(&js::records::<Xyz>(intensities, "intensities")?)?)
    }

    /// Says which of them cast shadows.
    #[wasm_bindgen(js_name = setLightShadows)]
    pub fn set_light_shadows(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Integers")] casts: &JsValue,
    ) -> Result<()> {
        Ok(self.renderer.set_light_shadows(&js::integers(casts, "casts")?)?)
    }

    /// Takes a placement, or those of its `parts`, out of a camera's world. This replaces what it excluded before.
    #[wasm_bindgen(js_name = setExcluded)]
    pub fn set_excluded(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "number")] camera: &JsValue,
        placement: &Placement,
        #[wasm_bindgen(unchecked_optional_param_type = "readonly number[]")] parts: &JsValue,
    ) -> Result<()> {
        let selections = match parts.is_undefined() {
            true => vec![Selection::Whole(placement.0)],
            false => js::list(parts, "parts", js::whole)?
                .into_iter()
                .map(|part| (placement.0, part).into())
                .collect(),
        };
        Ok(self.renderer.set_excluded(js::whole(camera, "camera")?, selections)?)
    }
}

/// Reads a simulator's arrays for a setter.
fn gather(
    [positions, rotations, bodies, order]: [&JsValue; 4],
    set: impl FnOnce(&[Xyz], Rotations, &[u32]) -> std::result::Result<(), Error>,
) -> Result<()> {
    let (positions, bodies) = (js::records(positions, "positions")?, js::list(bodies, "bodies", js::whole)?);
    let set = |rotations: Rotations| Ok(set(&positions, rotations, &bodies)?);
    let quaternions = || js::records::<[f32; 4]>(rotations, "rotations");
    match order.as_string().as_deref() {
        None if order.is_undefined() => {
            set(Rotations::Matrices(Motion::still(&js::records::<[f32; 9]>(rotations, "rotations")?)))
        }
        Some("wxyz") => set(Rotations::Wxyz(Motion::still(&quaternions()?))),
        Some("xyzw") => set(Rotations::Xyzw(Motion::still(&quaternions()?))),
        _ => Err(js::expected("order", "wxyz or xyzw")),
    }
}
