//! Values to and from JavaScript. wasm-bindgen's own conversions would wrap a negative index, read a missing
//! one as 0, and abort on an array too large to copy.

use crate::error::Exception;
use bitray::backend::host::{self, zeroed};
use bitray::{Element, UnknownName};
use bytemuck::Pod;
use js_sys::{
    Array, ArrayBuffer, Float32Array, Int32Array, Object, Reflect, Uint8Array, Uint8ClampedArray, Uint32Array,
};
use std::fmt::Display;
use std::str::FromStr;
use wasm_bindgen::prelude::*;

/// An error becomes an exception.
pub type Result<T> = std::result::Result<T, Exception>;

pub fn expected(name: &str, requirement: impl Display) -> Exception {
    Exception::new(&format!("{name} must be {requirement}"))
}

pub fn number(value: &JsValue, name: &str) -> Result<f32> {
    value.as_f64().map(|number| number as f32).ok_or_else(|| expected(name, "a number"))
}

pub fn whole(value: &JsValue, name: &str) -> Result<u32> {
    let number = value.as_f64().filter(|&number| f64::from(number as u32) == number);
    number.map(|number| number as u32).ok_or_else(|| expected(name, "a whole number from 0 to 2^32 - 1"))
}

pub fn named<T: FromStr<Err = UnknownName>>(value: &JsValue, name: &str) -> Result<T> {
    Ok(value.as_string().ok_or_else(|| expected(name, "a string"))?.parse()?)
}

pub fn list<T: Pod>(value: &JsValue, name: &str, read: fn(&JsValue, &str) -> Result<T>) -> Result<Vec<T>> {
    let array = value.dyn_ref::<Array>().ok_or_else(|| expected(name, "an array"))?;
    let (mut items, each) = (zeroed(array.length() as usize, "an argument")?, format!("each item of {name}"));
    for (item, value) in items.iter_mut().zip(array.iter()) {
        *item = read(&value, &each)?;
    }
    Ok(items)
}

/// Indices, or flags.
pub fn integers(value: &JsValue, name: &str) -> Result<Vec<i32>> {
    let integer = |value: &JsValue, name: &str| {
        let number = value.as_f64().filter(|&number| f64::from(number as i32) == number);
        let flag = value.as_bool().map(i32::from);
        number.map(|number| number as i32).or(flag).ok_or_else(|| expected(name, "an integer or a boolean"))
    };
    if value.is_instance_of::<Int32Array>() { content(value, name) } else { list(value, name, integer) }
}

/// Records that consist of floats, such as cameras or poses.
pub fn records<T: Pod>(value: &JsValue, name: &str) -> Result<Vec<T>> {
    let floats = match value.dyn_ref::<Float32Array>() {
        Some(floats) => floats.clone(),
        None if value.is_array() => Float32Array::from(&list(value, name, number)?[..]),
        None => return Err(expected(name, "a Float32Array or an array of numbers")),
    };
    let (length, each) = (floats.length() as usize, size_of::<T>() / 4);
    if length % each != 0 {
        return Err(expected(name, format_args!("a multiple of {each} numbers, not {length}")));
    }
    let mut records = zeroed(length / each, "an argument")?;
    if length > 0 {
        floats.copy_to(bytemuck::cast_slice_mut(&mut records));
    }
    Ok(records)
}

pub fn record<T: Pod>(value: &JsValue, name: &str) -> Result<T> {
    match records(value, name)?[..] {
        [record] => Ok(record),
        _ => Err(expected(name, format_args!("{} numbers", size_of::<T>() / 4))),
    }
}

/// The content of an `ArrayBuffer`, or of any view of one.
pub fn content<T: Pod>(value: &JsValue, name: &str) -> Result<Vec<T>> {
    let is_view = ArrayBuffer::is_view(value);
    if !is_view && !value.is_instance_of::<ArrayBuffer>() {
        return Err(expected(name, "a typed array or an ArrayBuffer"));
    }
    let view = value.unchecked_ref::<Uint8Array>();
    let length = whole(&Reflect::get(value, &"byteLength".into()).unwrap_or_default(), "its size")?;
    let mut items = zeroed::<T>(length as usize / size_of::<T>(), "an argument")?;
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut items);
    // A buffer that was transferred is empty, and throws if it is read.
    if !bytes.is_empty() {
        let (buffer, start) =
            if is_view { (view.buffer().into(), view.byte_offset()) } else { (value.clone(), 0) };
        Uint8Array::new_with_byte_offset_and_length(&buffer, start, bytes.len() as u32).copy_to(bytes);
    }
    Ok(items)
}

/// The fields of an optional object, without those that are `undefined`.
pub fn fields(value: &JsValue, name: &str) -> Result<Vec<(String, JsValue)>> {
    if value.is_undefined() {
        return Ok(Vec::new());
    }
    let object = Object::try_from(value).ok_or_else(|| expected(name, "an object"))?;
    let field = |entry: JsValue| {
        let entry: Array = entry.unchecked_into();
        Some((entry.get(0).as_string()?, entry.get(1))).filter(|(_, value)| !value.is_undefined())
    };
    Ok(Object::entries(object).iter().filter_map(field).collect())
}

pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, JsValue)>) -> JsValue {
    let entries: Array = fields.into_iter().map(|(key, value)| Array::of2(&key.into(), &value)).collect();
    Object::from_entries(&entries).expect("each entry is a pair").into()
}

pub fn strings<'a>(texts: impl IntoIterator<Item = &'a String>) -> JsValue {
    texts.into_iter().map(JsValue::from).collect::<Array>().into()
}

/// A copy that JavaScript owns. A view would be emptied when this module's memory grows.
pub fn array<T: Pod>(element: Element, values: &[T]) -> JsValue {
    match element {
        Element::U8 => Uint8ClampedArray::from(bytemuck::cast_slice::<T, u8>(values)).into(),
        Element::U32 => Uint32Array::from(bytemuck::cast_slice::<T, u32>(values)).into(),
        Element::F32 => floats(values).into(),
    }
}

pub fn floats<T: Pod>(records: &[T]) -> Float32Array {
    Float32Array::from(bytemuck::cast_slice::<T, f32>(records))
}

/// Fails unless there is room for what would be allocated unchecked.
pub fn require_room(bytes: u128, purpose: &'static str) -> Result<()> {
    Ok(host::require_room(bytes, purpose)?)
}
