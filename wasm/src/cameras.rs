//! Poses and cameras, with the same bits as on other platforms. `Math.tan` promises no such thing.

use crate::js::{self, Result};
use bitray::xyz::Xyz;
use bitray::{Camera, Pose};
use js_sys::Float32Array;
use wasm_bindgen::prelude::*;

/// The level pose at `eye` whose +X axis points at `target`.
#[wasm_bindgen(js_name = poseLookingAt)]
pub fn pose_looking_at(
    #[wasm_bindgen(unchecked_param_type = "Floats")] eye: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "Floats")] target: &JsValue,
) -> Result<Float32Array> {
    Ok(js::floats(&[Pose::looking_at(js::record::<Xyz>(eye, "eye")?, js::record::<Xyz>(target, "target")?)]))
}

/// The pose at `position` that is turned by a quaternion (x, y, z, w).
#[wasm_bindgen(js_name = poseFromQuaternion)]
pub fn pose_from_quaternion(
    #[wasm_bindgen(unchecked_param_type = "Floats")] position: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "Floats")] quaternion: &JsValue,
) -> Result<Float32Array> {
    let rotation = Pose::from_quaternion_xyzw(js::record::<[f32; 4]>(quaternion, "quaternion")?);
    Ok(js::floats(&[rotation.with_translation(js::record::<Xyz>(position, "position")?)]))
}

/// A camera that looks along a pose's +X axis with +Z up, given its horizontal field of view in degrees and its
/// image's width over its height.
#[wasm_bindgen(js_name = cameraFromFov)]
pub fn camera_from_fov(
    #[wasm_bindgen(unchecked_param_type = "Floats")] pose: &JsValue,
    fov: f32,
    aspect: f32,
) -> Result<Float32Array> {
    Ok(js::floats(&[Camera::from_fov(js::record(pose, "pose")?, fov, aspect)]))
}

/// Likewise, given OpenCV's 3 x 3 calibration matrix for an image of `width` x `height` pixels.
#[wasm_bindgen(js_name = cameraFromIntrinsics)]
pub fn camera_from_intrinsics(
    #[wasm_bindgen(unchecked_param_type = "Floats")] pose: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "Floats")] k: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "number")] width: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "number")] height: &JsValue,
) -> Result<Float32Array> {
    let size = [js::whole(width, "width")?, js::whole(height, "height")?];
    Ok(js::floats(&[Camera::from_intrinsics(js::record(pose, "pose")?, js::record(k, "k")?, size)]))
}
