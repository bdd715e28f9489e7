//! From a file's bytes to typed JSON.

use crate::load::{Context, Loaded};
use gltf::{Glb, json};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::borrow::Cow;

const GLB_HEADER_BYTES: usize = 12;

pub(super) struct Parsed<'a> {
    pub root: json::Root,
    /// They stay untyped until they are played, so that a fault in them cannot stop a static scene.
    pub animations: Option<Value>,
    pub binary_chunk: Option<Cow<'a, [u8]>>,
}

pub(super) fn parse(bytes: &[u8]) -> Loaded<Parsed<'_>> {
    let (text, binary_chunk) = if bytes.starts_with(b"glTF") { split(bytes)? } else { (bytes.into(), None) };
    if !crate::has_address_space(tree_bytes(&text)) {
        return Err(format!("not enough memory for its {} MiB of JSON", text.len() >> 20));
    }
    let text = String::from_utf8_lossy(&text);
    // Some exporters pad the JSON chunk with zeros.
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches('\0');
    let mut tree: Value = serde_json::from_str(text).about("is neither GLB nor glTF JSON")?;
    match tree["asset"]["version"].as_str() {
        Some(version) if version.starts_with("2.") => {}
        Some(version) => return Err(format!("is glTF {version}; convert it to 2.0")),
        None => return Err("is not glTF: it has no asset.version".into()),
    }
    normalize_numbers(&mut tree);
    fill_empty_scenes(&mut tree);
    let animations = tree.as_object_mut().and_then(|fields| fields.remove("animations"));
    let animations = animations.filter(|list| !list.as_array().is_some_and(Vec::is_empty));
    Ok(Parsed { root: typed(tree)?, animations, binary_chunk })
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
pub(super) fn typed<T: DeserializeOwned>(value: Value) -> Loaded<T> {
    serde_path_to_error::deserialize(value).map_err(|error| error.to_string())
}

type Chunks<'a> = (Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);

fn split(bytes: &[u8]) -> Loaded<Chunks<'_>> {
    let declared = bytes.as_chunks().0.get(2).map(|&word| u32::from_le_bytes(word) as usize);
    let whole = declared.filter(|&length| length >= GLB_HEADER_BYTES).and_then(|length| bytes.get(..length));
    let whole =
        whole.ok_or_else(|| format!("is truncated: its {} bytes do not match its header", bytes.len()))?;
    let glb = Glb::from_slice(whole).about("bad GLB container")?;
    Ok((glb.json, glb.bin))
}

/// Makes a number an integer exactly when it is whole and fits 32 bits. glTF allows `3.0` for a count, which
/// the `gltf` crate refuses, and that crate would wrap a larger index around to a valid one.
fn normalize_numbers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalize_numbers),
        Value::Object(fields) => fields.values_mut().for_each(normalize_numbers),
        _ => match value.as_f64() {
            Some(number) if f64::from(number as u32) == number => *value = (number as u32).into(),
            Some(number) => *value = number.into(),
            None => {}
        },
    }
}

/// glTF lets an empty scene omit `nodes`, and the `gltf` crate does not.
fn fill_empty_scenes(tree: &mut Value) {
    let scenes = tree.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten();
    for scene in scenes.filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
}
