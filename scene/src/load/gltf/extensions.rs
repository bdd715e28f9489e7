//! Which extensions are read, which are passed over, and which make a file unreadable.

use super::parse::typed;
use crate::load::{Context, Loaded};
use gltf::json;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(super) const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
pub(super) const WEBP: &str = "EXT_texture_webp";

const READ: &[&str] = &[
    INSTANCING,
    TEXTURE_TRANSFORM,
    WEBP,
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
];

/// These only refine a material that is complete without them, so even a file that requires one loads.
const REFINEMENTS: &[&str] = &[
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_variants",
    "KHR_materials_volume",
];

/// The file's extensions that will be ignored, or a refusal if it cannot do without one of them.
pub(super) fn ignored(root: &json::Root) -> Loaded<impl Iterator<Item = String>> {
    let unread = |name: &&String| !READ.contains(&name.as_str());
    let mut required = root.extensions_required.iter().filter(unread);
    match required.find(|name| !REFINEMENTS.contains(&name.as_str())) {
        Some(name) => Err(format!("requires the unsupported extension {name}; export it without")),
        None => Ok(root.extensions_used.iter().chain(&root.extensions_required).filter(unread).cloned()),
    }
}

/// Reads an extension for which the `gltf` crate has no field.
pub(super) fn find<T: DeserializeOwned>(
    others: Option<&Map<String, Value>>,
    name: &str,
) -> Loaded<Option<T>> {
    others.and_then(|others| others.get(name)).map(|value| typed(value.clone()).about(name)).transpose()
}
