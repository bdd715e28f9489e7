//! Shapes, meshes, materials and lights, from the plain objects that describe them.

use crate::js::{self, Result};
use bitray::{Deformation, Instance, Light, LightKind, Material, Mesh, Part, Pose, Shape};
use bytemuck::Pod;
use js_sys::Array;
use std::f32::consts::FRAC_PI_4;
use wasm_bindgen::prelude::*;

/// More than a described thing takes on a device and on its way there, in bytes.
const BYTES_EACH: u128 = 4096;

/// The fields of an object that are not yet read.
struct Fields(Vec<(String, JsValue)>);

impl Fields {
    fn take(&mut self, name: &str) -> Option<JsValue> {
        self.0.extract_if(.., |(key, _)| key == name).next().map(|(_, value)| value)
    }

    fn optional<T>(&mut self, name: &str, read: fn(&JsValue, &str) -> Result<T>) -> Result<Option<T>> {
        self.take(name).map(|value| read(&value, name)).transpose()
    }

    fn number(&mut self, name: &str) -> Result<f32> {
        js::number(&self.take(name).unwrap_or_default(), name)
    }

    fn record<T: Pod>(&mut self, name: &str) -> Result<T> {
        js::record(&self.take(name).unwrap_or_default(), name)
    }

    fn kind(&mut self) -> Result<String> {
        text(&self.take("kind").unwrap_or_default(), "kind")
    }

    /// Reads the last fields of an instance.
    fn finish_instance(mut self, instance: Instance) -> Result<Instance> {
        let instance = Instance {
            name: self.optional("name", text)?.unwrap_or_default(),
            transform: self.optional("transform", js::record)?.unwrap_or(Pose::IDENTITY),
            class: self.optional("semantic", js::whole)?.unwrap_or(0),
            ..instance
        };
        self.finish(instance)
    }

    /// Fails if any is left, since it would have no effect.
    fn finish<T>(self, value: T) -> Result<T> {
        self.0
            .first()
            .map_or(Ok(value), |(name, _)| Err(js::expected(name, "left out, since it has no use here")))
    }
}

fn text(value: &JsValue, name: &str) -> Result<String> {
    value.as_string().ok_or_else(|| js::expected(name, "a string"))
}

fn flag(value: &JsValue, name: &str) -> Result<bool> {
    value.as_bool().ok_or_else(|| js::expected(name, "true or false"))
}

/// Reads each item of an array.
pub fn all<T>(value: &JsValue, name: &str, read: fn(&JsValue, &str) -> Result<T>) -> Result<Vec<T>> {
    let array = value.dyn_ref::<Array>().ok_or_else(|| js::expected(name, "an array"))?;
    js::require_room(u128::from(array.length()) * BYTES_EACH, "an argument")?;
    let each = format!("each item of {name}");
    array.iter().map(|item| read(&item, &each)).collect()
}

pub fn material(value: &JsValue, name: &str) -> Result<Material> {
    let (mut fields, plain) = (Fields(js::fields(value, name)?), Material::default());
    let color = fields.optional("color", js::record)?.unwrap_or([1.0; 3]);
    let material = Material {
        metallic: fields.optional("metallic", js::number)?.unwrap_or(plain.metallic),
        roughness: fields.optional("roughness", js::number)?.unwrap_or(plain.roughness),
        emissive: fields.optional("emissive", js::record)?.unwrap_or(plain.emissive),
        ..Material::matte(color)
    };
    fields.finish(material)
}

pub fn shape(value: &JsValue, name: &str) -> Result<Instance> {
    let mut fields = Fields(js::fields(value, name)?);
    let shape = match fields.kind()?.as_str() {
        "sphere" => Shape::Sphere { radius: fields.number("radius")? },
        "ellipsoid" => Shape::Ellipsoid { radii: fields.record("radii")? },
        "capsule" => Shape::Capsule { radius: fields.number("radius")?, height: fields.number("height")? },
        "cylinder" => Shape::Cylinder { radius: fields.number("radius")?, height: fields.number("height")? },
        "cuboid" => Shape::Cuboid { size: fields.record("size")? },
        "plane" => Shape::Plane { size: fields.record("size")? },
        "endless_plane" => Shape::EndlessPlane,
        other => return Err(js::expected("kind", format_args!("that of a shape, not {other:?}"))),
    };
    let instance = Instance::of_shape(shape, fields.optional("material", material)?.unwrap_or_default());
    fields.finish_instance(instance)
}

/// A part whose mesh changes shape.
pub fn deforming(value: &JsValue, name: &str) -> Result<Part> {
    let mut fields = Fields(js::fields(value, name)?);
    let mut required = |name| fields.take(name).unwrap_or_default();
    let (positions, indices) = (
        js::records(&required("positions"), "positions")?,
        js::integers(&required("triangles"), "triangles")?,
    );
    let (triangles, []) = bytemuck::cast_slice(&indices).as_chunks() else {
        return Err(js::expected("triangles", "three indices for each"));
    };
    let mesh = Mesh {
        normals: fields.optional("normals", js::records)?.unwrap_or_default(),
        uv_sets: fields.optional("uvs", js::records)?.into_iter().collect(),
        ..Mesh::new(positions, triangles.into())
    };
    let deformation = match fields.optional("deformation", text)?.as_deref() {
        None | Some("vertices") => Deformation::Vertices,
        Some("heights") => Deformation::Heights,
        Some(other) => {
            return Err(js::expected("deformation", format_args!("vertices or heights, not {other:?}")));
        }
    };
    let instance = Instance::new(mesh, fields.optional("material", material)?.unwrap_or_default());
    Ok(Part::deforming(fields.finish_instance(instance)?, deformation))
}

pub fn light(value: &JsValue, name: &str) -> Result<Light> {
    let mut fields = Fields(js::fields(value, name)?);
    let kind = match fields.kind()?.as_str() {
        "point" => LightKind::Point { position: fields.record("position")? },
        "directional" => LightKind::Directional { direction: fields.record("direction")? },
        "spot" => LightKind::Spot {
            position: fields.record("position")?,
            direction: fields.record("direction")?,
            inner_angle: fields.optional("innerAngle", js::number)?.unwrap_or(0.0),
            outer_angle: fields.optional("outerAngle", js::number)?.unwrap_or(FRAC_PI_4),
        },
        other => return Err(js::expected("kind", format_args!("point, spot or directional, not {other:?}"))),
    };
    let light = Light {
        radius: fields.optional("radius", js::number)?.unwrap_or(0.0),
        range: fields.optional("range", js::number)?,
        casts_shadows: fields.optional("castsShadows", flag)?.unwrap_or(true),
        ..Light::new(kind, fields.record("intensity")?)
    };
    fields.finish(light)
}
