//! The renderer's questions about rays and free space.

use crate::js::{self, Result};
use crate::renderer::Renderer;
use bitray::ids::MISS;
use bitray::xyz::Xyz;
use bitray::{Ball, Element, FreeSpace, Ray, RayHit};
use js_sys::{Array, Float32Array};
use wasm_bindgen::prelude::*;

/// More than a ray or a point and its answer take in all their forms, in bytes.
const BYTES_PER_QUERY: u128 = 256;

#[wasm_bindgen]
impl Renderer {
    /// Casts rays on a CPU device. Each is 6 numbers: an origin and a direction.
    #[wasm_bindgen(unchecked_return_type = "Hits")]
    pub fn cast(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] rays: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Worlds")] cameras: &JsValue,
    ) -> Result<JsValue> {
        Ok(hits(self.renderer.cast(&read_rays(rays, cameras)?)?))
    }

    /// Like `cast`, on any device. Await it before using the renderer again.
    #[wasm_bindgen(js_name = castAsync, unchecked_return_type = "Hits")]
    pub async fn cast_async(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] rays: JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Worlds")] cameras: JsValue,
    ) -> Result<JsValue> {
        Ok(hits(self.renderer.cast_async(&read_rays(&rays, &cameras)?).await?))
    }

    /// Whether each point is at least `clearance` metres from every surface, on a CPU device.
    #[wasm_bindgen(js_name = isClear, unchecked_return_type = "boolean[]")]
    pub fn is_clear(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] points: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "number")] clearance: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Worlds")] cameras: &JsValue,
    ) -> Result<Array> {
        let clearance = js::number(clearance, "clearance")?;
        let points = in_worlds(js::records::<Xyz>(points, "points")?, cameras)?;
        let balls: Vec<_> = points.map(|(center, camera)| Ball { center, clearance, camera }).collect();
        Ok(self.renderer.are_clear(&balls)?.into_iter().map(JsValue::from).collect())
    }

    /// `count` positions for each camera's world in turn, on a CPU device. They lie between a least and a greatest corner,
    /// clear of every surface and inside no solid.
    #[wasm_bindgen(js_name = sampleFreeSpace)]
    pub fn sample_free_space(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Floats")] region: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "number")] count: &JsValue,
        #[wasm_bindgen(unchecked_param_type = "number")] clearance: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "number")] seed: &JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Worlds")] cameras: &JsValue,
    ) -> Result<Float32Array> {
        let (count, cameras) = (js::whole(count, "count")?, read_cameras(cameras)?);
        let seed = if seed.is_undefined() { 0 } else { js::whole(seed, "seed")?.into() };
        let space = FreeSpace::new(js::record(region, "region")?, js::number(clearance, "clearance")?);
        js::require_room(
            u128::from(count.max(1)) * cameras.len() as u128 * BYTES_PER_QUERY,
            "so many positions",
        )?;
        let spaces: Vec<_> = cameras.into_iter().map(|camera| FreeSpace { seed, camera, ..space }).collect();
        Ok(js::floats(&self.renderer.sample_free_spaces(&spaces, count as usize)?.concat()))
    }
}

fn read_cameras(cameras: &JsValue) -> Result<Vec<u32>> {
    match cameras {
        _ if cameras.is_undefined() => Ok(vec![0]),
        _ if cameras.is_array() => js::list(cameras, "cameras", js::whole),
        _ => Ok(vec![js::whole(cameras, "cameras")?]),
    }
}

/// Each query with the camera whose world it asks about.
fn in_worlds<T>(queries: Vec<T>, cameras: &JsValue) -> Result<impl Iterator<Item = (T, u32)> + use<T>> {
    let (count, cameras) = (queries.len(), read_cameras(cameras)?);
    if ![1, count].contains(&cameras.len()) {
        return Err(js::expected("cameras", format_args!("one index or {count}, not {}", cameras.len())));
    }
    js::require_room(count as u128 * BYTES_PER_QUERY, "so many rays or points")?;
    Ok(queries.into_iter().zip(cameras.into_iter().cycle()))
}

fn read_rays(rays: &JsValue, cameras: &JsValue) -> Result<Vec<Ray>> {
    let rays = in_worlds(js::records::<[Xyz; 2]>(rays, "rays")?, cameras)?;
    Ok(rays.map(|([origin, direction], camera)| Ray { camera, ..Ray::new(origin, direction) }).collect())
}

fn hits(hits: Vec<Option<RayHit>>) -> JsValue {
    let fields = |hit: RayHit| (hit.distance, hit.instance, hit.normal);
    let (range, instance, normals): (Vec<_>, Vec<_>, Vec<_>) =
        hits.into_iter().map(|hit| hit.map_or((f32::INFINITY, MISS, [0.0; 3]), fields)).collect();
    js::object([
        ("range", js::floats(&range).into()),
        ("instance", js::array(Element::U32, &instance)),
        ("normals", js::floats(&normals).into()),
    ])
}
