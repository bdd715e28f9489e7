//! From a file's bytes to typed JSON.

use crate::load::{Context, Loaded};
use gltf_json as json;
use serde::de::{DeserializeOwned, Deserializer};
use serde_json::{Map, Value};

const GLB_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

pub(super) struct Parsed<'a> {
    pub root: json::Root,
    /// Animations stay untyped until they are played, so that a fault in them cannot stop a static scene.
    pub animations: Option<Value>,
    pub binary_chunk: Option<&'a [u8]>,
    /// Whether morph targets have colours or texture coordinates.
    pub morphs_looks: bool,
}

pub(super) fn parse(bytes: &[u8]) -> Loaded<Parsed<'_>> {
    let (text, binary_chunk) = if bytes.starts_with(b"glTF") { split(bytes)? } else { (bytes, None) };
    if !crate::has_address_space(tree_bytes(text)) {
        return Err(format!("not enough memory for its {} MiB of JSON", text.len() >> 20));
    }
    let text = String::from_utf8_lossy(text);
    // Some exporters pad the JSON chunk with zeros.
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches('\0');
    let mut tree: Value = serde_json::from_str(text).about("is neither GLB nor glTF JSON")?;
    check_version(&tree["asset"])?;
    normalize(&mut tree);
    fill_empty_lists(&mut tree);
    let animations = tree.as_object_mut().and_then(|fields| fields.remove("animations"));
    let animations = animations.filter(|list| !list.as_array().is_some_and(Vec::is_empty));
    Ok(Parsed { morphs_looks: morphs_looks(&tree), root: typed(tree)?, animations, binary_chunk })
}

/// Roughly the most memory that parsing takes. Each object has a node of a tree, and then a typed record.
fn tree_bytes(text: &[u8]) -> u128 {
    let cost = |&byte: &u8| match byte {
        b'{' => 1024,
        b'[' | b',' => 64,
        _ => 4u64,
    };
    text.iter().map(cost).sum::<u64>().into()
}

/// Gives JSON a type, or says where it does not fit.
pub(super) fn typed<'a, T: DeserializeOwned>(value: impl Deserializer<'a>) -> Loaded<T> {
    serde_path_to_error::deserialize(value).map_err(|error| error.to_string())
}

/// A GLB's JSON and binary chunks. Chunks of other kinds are passed over, as glTF asks.
fn split(bytes: &[u8]) -> Loaded<(&[u8], Option<&[u8]>)> {
    let truncated = || format!("is truncated: its {} bytes do not match its header", bytes.len());
    let [_, version, length] = words(bytes).ok_or_else(truncated)?;
    if version != 2 {
        return Err(format!("is GLB version {version}; convert it to glTF 2.0"));
    }
    let body = bytes.get(GLB_HEADER_BYTES..length as usize).ok_or_else(truncated)?;
    let (text, rest) = chunk(body, b"JSON")?.ok_or("its first chunk is not JSON")?;
    Ok((text, chunk(rest, b"BIN\0")?.map(|(binary, _)| binary)))
}

/// The contents of the first chunk and the bytes after it, if it is of this kind.
fn chunk<'a>(bytes: &'a [u8], kind: &[u8; 4]) -> Loaded<Option<(&'a [u8], &'a [u8])>> {
    let Some([length, _]) = words(bytes).filter(|&[_, found]| found == u32::from_le_bytes(*kind)) else {
        return Ok(None);
    };
    let parts = bytes[CHUNK_HEADER_BYTES..].split_at_checked(length as usize);
    parts.map(Some).ok_or_else(|| format!("is truncated: a chunk of {length} bytes runs past its end"))
}

fn words<const N: usize>(bytes: &[u8]) -> Option<[u32; N]> {
    Some(bytes.as_chunks().0.first_chunk()?.map(u32::from_le_bytes))
}

fn check_version(asset: &Value) -> Loaded<()> {
    match (asset["version"].as_str(), asset["minVersion"].as_str()) {
        (None, _) => Err("is not glTF: it has no asset.version".into()),
        (Some(version), _) if version.split('.').next() != Some("2") => {
            Err(format!("is glTF {version}; convert it to 2.0"))
        }
        (_, Some(least)) if least != "2.0" => Err(format!("needs glTF {least}; convert it to 2.0")),
        _ => Ok(()),
    }
}

/// Drops fields that are `null`, which scripts write for "none", and JavaScript for infinity.
///
/// Also makes a number an integer exactly when it is whole and fits 32 bits. glTF allows `3.0` for a count, which
/// `gltf-json` refuses, and that crate would wrap a larger index around to a valid one.
fn normalize(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalize),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(normalize);
        }
        _ => match value.as_f64() {
            Some(number) if f64::from(number as u32) == number => *value = (number as u32).into(),
            Some(number) => *value = number.into(),
            None => {}
        },
    }
}

/// Exporters leave out a list that is empty, but `gltf-json` insists on these.
fn fill_empty_lists(tree: &mut Value) {
    let fill = |owner: &mut Value, list: &str| {
        if let Some(fields) = owner.as_object_mut() {
            fields.entry(list).or_insert(Value::Array(Vec::new()));
        }
    };
    for (owners, list) in [("scenes", "nodes"), ("meshes", "primitives"), ("skins", "joints")] {
        let owners = tree.get_mut(owners).and_then(Value::as_array_mut).into_iter().flatten();
        owners.for_each(|owner| fill(owner, list));
    }
    if let Some(owner) = tree.pointer_mut("/extensions/KHR_lights_punctual") {
        fill(owner, "lights");
    }
}

/// Whether a morph target changes anything but geometry. `gltf-json` would drop that without a word.
fn morphs_looks(tree: &Value) -> bool {
    let primitives = items(&tree["meshes"]).flat_map(|mesh| items(&mesh["primitives"]));
    let targets = primitives.flat_map(|primitive| items(&primitive["targets"])).filter_map(Value::as_object);
    targets.flat_map(Map::keys).any(|name| name.starts_with("COLOR_") || name.starts_with("TEXCOORD_"))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
