//! Triangle meshes.

/// An indexed triangle mesh. Each optional attribute is empty, or has one entry per position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// Vertex positions, in metres.
    pub positions: Vec<[f32; 3]>,
    /// Three position indices per triangle, counter-clockwise seen from outside.
    pub triangles: Vec<[u32; 3]>,
    /// Shading normals. Where they are absent or zero, triangles are flat.
    pub normals: Vec<[f32; 3]>,
    /// glTF tangents for normal maps. Where they are absent or zero, texture coordinates give them.
    pub tangents: Vec<[f32; 4]>,
    /// Sets of texture coordinates, with (0, 0) at an image's top left corner.
    pub uv_sets: Vec<Vec<[f32; 2]>>,
    /// Linear RGBA factors on the base colour.
    pub colors: Vec<[f32; 4]>,
    /// For each triangle, an index into its instance's materials. Empty means the first material.
    pub material_slots: Vec<u32>,
}

impl Mesh {
    /// A mesh with no attributes but positions.
    pub fn new(positions: Vec<[f32; 3]>, triangles: Vec<[u32; 3]>) -> Self {
        Self { positions, triangles, ..Self::default() }
    }
}
