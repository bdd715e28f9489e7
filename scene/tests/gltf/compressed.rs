//! Compressed geometry, made here with the decoders' own encoders. The samples come from the reference ones.

use crate::builder::*;
use bitray_scene::scene_from_bytes;
use serde_json::json;

/// The file must give the plain triangle, and no damage to its last `stream` bytes may cause a panic.
fn check(mut file: File, stream: usize) {
    let mut corners = world_triangles(&file.scene())[0];
    corners.sort_by(|a, b| a[0].total_cmp(&b[0]));
    assert_eq!([corners], *world_triangles(&File::triangle().scene()));
    let mut refusals = 0;
    for place in file.binary.len() - stream..file.binary.len() {
        for flip in [1, 0x40, 0xFF] {
            file.binary[place] ^= flip;
            refusals += usize::from(scene_from_bytes(&file.glb()).is_err());
            file.binary[place] ^= flip;
        }
    }
    assert!(refusals > 0);
}

#[cfg(feature = "meshopt")]
#[test]
fn meshopt_views_are_decoded() {
    use meshoptimizer_rs::{Workspace, codec};
    for name in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        let mut file = File::triangle();
        let (encoding, workspace) = (codec::VertexEncoding::default(), &mut Workspace::default());
        let stream = codec::encode_vertex_buffer(&file.binary, 3, 12, encoding, workspace).unwrap();
        file.binary.clear();
        file.view(&stream);
        let compression = json!({"buffer": 0, "byteLength": stream.len(), "byteStride": 12, "count": 3, "mode": "ATTRIBUTES"});
        file.json["bufferViews"][0]["extensions"] = json!({name: compression});
        file.json["extensionsRequired"] = json!([name]);
        check(file.clone(), stream.len());
        file.json["bufferViews"][0]["extensions"][name]["count"] = json!(u32::MAX);
        assert!(scene_from_bytes(&file.glb()).unwrap_err().to_string().contains("pass the limit"));
    }
}

#[cfg(feature = "draco")]
#[test]
fn draco_primitives_are_decoded() {
    use draco_core::*;
    let mut file = File::triangle();
    let mut positions = PointAttribute::new();
    positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 3);
    positions.buffer_mut().write(0, &file.binary);
    let mut mesh = Mesh::new();
    mesh.add_attribute(positions);
    mesh.add_face([0, 1, 2].map(PointIndex));
    let (mut encoder, mut stream) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut stream).unwrap();

    let compression = json!({"bufferView": file.view(stream.data()), "attributes": {"POSITION": 0}});
    file.primitive()["extensions"] = json!({"KHR_draco_mesh_compression": compression});
    file.json["accessors"][0]["bufferView"].take();
    file.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    check(file, stream.data().len());
}
