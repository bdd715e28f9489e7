//! Which extensions are read, which are passed over, and which make a file unreadable.

use super::parse::typed;
use crate::load::{Context, Loaded};
use gltf_json as json;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(super) const ANISOTROPY: &str = "KHR_materials_anisotropy";
pub(super) const BASIS: &str = "KHR_texture_basisu";
pub(super) const CLEARCOAT: &str = "KHR_materials_clearcoat";
pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
pub(super) const GOOGLE_BASIS: &str = "GOOGLE_texture_basis";
pub(super) const MESHOPT: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];
pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(super) const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
pub(super) const WEBP: &str = "EXT_texture_webp";

const READ: &[&str] = &[
    ANISOTROPY,
    CLEARCOAT,
    INSTANCING,
    TEXTURE_TRANSFORM,
    WEBP,
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
];

/// These only refine a material that is complete without them, so even a file that requires one loads.
const REFINEMENTS: &[&str] = &[
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_iridescence",
    "KHR_materials_sheen",
    "KHR_materials_variants",
];

/// The cargo feature that reads an extension, and whether it is on.
fn feature(extension: &str) -> Option<(&'static str, bool)> {
    match extension {
        BASIS | GOOGLE_BASIS => Some(("ktx2", cfg!(feature = "ktx2"))),
        DRACO => Some(("draco", cfg!(feature = "draco"))),
        _ => MESHOPT.contains(&extension).then_some(("meshopt", cfg!(feature = "meshopt"))),
    }
}

/// The file's extensions that will be ignored, or a refusal if it cannot do without one of them.
pub(super) fn ignored(root: &json::Root) -> Loaded<impl Iterator<Item = String>> {
    let unread = |name: &&String| !READ.contains(&name.as_str()) && !matches!(feature(name), Some((_, true)));
    let mut required = root.extensions_required.iter().filter(unread);
    match required.find(|name| !REFINEMENTS.contains(&name.as_str())).map(|name| (name, feature(name))) {
        Some((name, Some((feature, _)))) => {
            Err(format!("requires {name}; build with the feature `{feature}`"))
        }
        Some((name, None)) => Err(format!("requires the unsupported extension {name}; export it without")),
        None => Ok(root.extensions_used.iter().chain(&root.extensions_required).filter(unread).cloned()),
    }
}

/// Reads the first of the named extensions that is present, among those that `gltf-json` leaves as JSON.
pub(super) fn find<T: DeserializeOwned>(
    others: Option<&Map<String, Value>>,
    names: &[&str],
) -> Loaded<Option<T>> {
    names.iter().find_map(|&name| Some(typed(others?.get(name)?).about(name))).transpose()
}
