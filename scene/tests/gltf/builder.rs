//! Builds small glTF files.

use bitray_scene::{Mesh, Scene, scene_from_bytes};
use bytemuck::Pod;
use image::{DynamicImage, ImageFormat, RgbaImage};
use serde_json::{Value, json};
use std::io::Cursor;

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const U32: u32 = 5125;
pub const F32: u32 = 5126;

pub const FOUR_COLORS: [[u8; 4]; 4] =
    [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [9, 99, 199, 128]];

#[derive(Clone)]
pub struct File {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl File {
    /// One node with one triangle, which in FLU is `[[1, -3, 2], [4, -6, 5], [7, -10, 8]]`.
    pub fn triangle() -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {}}]}],
            "buffers": [{"byteLength": 0}], "bufferViews": [], "accessors": [],
        });
        let mut file = Self { json, binary: Vec::new() };
        file.attribute("POSITION", F32, &[[1f32, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 10.0]]);
        file
    }

    /// The triangle with a PNG of [`FOUR_COLORS`] as its base colour.
    pub fn textured() -> Self {
        let mut file = Self::triangle();
        file.attribute("TEXCOORD_0", F32, &[[0f32, 0.0], [1.0, 0.0], [0.0, 1.0]]);
        file.json["images"] = json!([{"bufferView": file.view(&encode(&FOUR_COLORS, ImageFormat::Png))}]);
        file.json["textures"] = json!([{"source": 0}]);
        file.json["materials"] = json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]);
        file.primitive()["material"] = json!(0);
        file
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn view<T: Pod>(&mut self, data: &[T]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": size_of_val(data)});
        self.binary.extend(bytemuck::cast_slice::<T, u8>(data));
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = json!(self.binary.len());
        push(&mut self.json["bufferViews"], view)
    }

    pub fn accessor<T: Pod, const N: usize>(&mut self, component: u32, data: &[[T; N]]) -> usize {
        let kind = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let view = self.view(data.as_flattened());
        let accessor =
            json!({"bufferView": view, "componentType": component, "type": kind, "count": data.len()});
        push(&mut self.json["accessors"], accessor)
    }

    /// Sets an attribute of the first primitive, and returns its accessor.
    pub fn attribute<T: Pod, const N: usize>(
        &mut self,
        name: &str,
        component: u32,
        data: &[[T; N]],
    ) -> &mut Value {
        let accessor = self.accessor(component, data);
        self.primitive()["attributes"][name] = json!(accessor);
        &mut self.json["accessors"][accessor]
    }

    /// Adds a channel to the first clip.
    pub fn animate<const N: usize>(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        times: &[f32],
        values: &[[f32; N]],
    ) {
        let (input, output) = (self.accessor(F32, times.as_chunks::<1>().0), self.accessor(F32, values));
        if self.json["animations"].is_null() {
            self.json["animations"] = json!([{"channels": [], "samplers": []}]);
        }
        let clip = &mut self.json["animations"][0];
        let sampler = push(
            &mut clip["samplers"],
            json!({"input": input, "output": output, "interpolation": interpolation}),
        );
        push(&mut clip["channels"], json!({"sampler": sampler, "target": {"node": node, "path": path}}));
    }

    /// Copies that each have one stray value, with its JSON pointer.
    pub fn with_each_value_replaced(&self) -> impl Iterator<Item = (String, Self)> {
        pointers(&self.json, String::new()).into_iter().flat_map(move |pointer| {
            let strays = json!([null, 0, 1, 3, -1, 0.5, u32::MAX, 1e300, "", "MAT4", [], {}]);
            strays.as_array().unwrap().clone().into_iter().map(move |stray| {
                let mut changed = self.clone();
                *changed.json.pointer_mut(&pointer).unwrap() = stray;
                (pointer.clone(), changed)
            })
        })
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let header =
            [*b"glTF", word(2), word(28 + text.len() + self.binary.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.binary.len()), b"BIN\0", &self.binary].concat()
    }

    pub fn scene(&self) -> Scene {
        scene_from_bytes(&self.glb()).unwrap()
    }

    pub fn mesh(&self) -> Mesh {
        Mesh::clone(&self.scene().instances[0].mesh)
    }
}

/// The JSON pointer of every value in a tree.
fn pointers(value: &Value, path: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), field)).collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, child)| pointers(child, format!("{path}/{key}")));
    below.chain([path.clone()]).collect()
}

pub fn push(array: &mut Value, item: Value) -> usize {
    let items = array.as_array_mut().unwrap();
    items.push(item);
    items.len() - 1
}

/// A square image.
pub fn encode(texels: &[[u8; 4]], format: ImageFormat) -> Vec<u8> {
    let side = texels.len().isqrt() as u32;
    let image = DynamicImage::from(RgbaImage::from_raw(side, side, texels.as_flattened().into()).unwrap());
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn world_triangles(scene: &Scene) -> Vec<[[f32; 3]; 3]> {
    let triangles = scene.instances.iter().flat_map(|instance| {
        let corner = |index: u32| instance.transform.point(instance.mesh.positions[index as usize]);
        instance.mesh.triangles.iter().map(move |triangle| triangle.map(corner))
    });
    triangles.collect()
}

/// Each triangle's centre, in an order that does not depend on the file's.
pub fn centres(scene: &Scene) -> Vec<f32> {
    let triangles = world_triangles(scene);
    let axis = |k: usize| {
        let mut values: Vec<f32> = triangles.iter().map(|[a, b, c]| (a[k] + b[k] + c[k]) / 3.0).collect();
        values.sort_by(f32::total_cmp);
        values
    };
    (0..3).flat_map(axis).collect()
}

#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    let close =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "{found:?} is not {expected:?}");
}
