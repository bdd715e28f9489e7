//! An animated glTF file, for the tests of the library and of the program.

use serde_json::json;

/// A clip's name that would be trouble in a path.
pub const ODD_NAME: &str = "../../walk";

/// A wall 2 m across in the plane x = 2, and a camera at the origin that faces it. Both clips last a second. In
/// clip 0, `recede`, the wall goes to x = 6. In clip 1 the camera goes to x = 1.
pub fn write(folder: &std::path::Path) -> std::path::PathBuf {
    let corners = [[-1, -1], [1, 1], [1, -1], [-1, -1], [-1, 1], [1, 1]];
    let positions = corners.map(|[y, z]| [2.0, y as f32, z as f32]);
    let (times, recede, walk) = ([0.0, 1.0], [0.0, 0.0, 0.0, 4.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    let floats = [positions.as_flattened(), &times, &recede, &walk].concat();
    let accessor = |first: usize, count: usize, kind: &str| json!({ "bufferView": 0, "byteOffset": 4 * first, "componentType": 5126, "count": count, "type": kind });
    let mut accessors = [(0, 6, "VEC3"), (18, 2, "SCALAR"), (20, 2, "VEC3"), (26, 2, "VEC3")]
        .map(|(a, b, c)| accessor(a, b, c));
    (accessors[0]["min"], accessors[0]["max"]) = (json!([2, -1, -1]), json!([2, 1, 1]));
    let clip = |name: &str, node: usize| {
        json!({
            "name": name,
            "samplers": [{ "input": 1, "output": 2 + node }],
            "channels": [{ "sampler": 0, "target": { "node": node, "path": "translation" } }],
        })
    };
    let half = std::f32::consts::FRAC_1_SQRT_2;
    let file = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 1] }],
        "nodes": [{ "mesh": 0 }, { "camera": 0, "rotation": [0, -half, 0, half] }],
        "cameras": [{ "type": "perspective", "perspective": { "yfov": 1.0, "znear": 0.1 } }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "animations": [clip("recede", 0), clip(ODD_NAME, 1)],
        "accessors": accessors,
        "bufferViews": [{ "buffer": 0, "byteLength": 4 * floats.len() }],
        "buffers": [{ "uri": "moving.bin", "byteLength": 4 * floats.len() }],
    });
    std::fs::write(folder.join("moving.bin"), bytemuck::cast_slice(&floats)).unwrap();
    std::fs::write(folder.join("moving.gltf"), file.to_string()).unwrap();
    folder.join("moving.gltf")
}
