//! Triangle meshes.

use bitray_core::{Pose, xyz};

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

    /// Adds the triangles of `other`, all in one material slot.
    ///
    /// An attribute that only one of the meshes has gets the value that means "absent" in the other.
    pub fn append(&mut self, other: &Self, slot: u32) {
        let vertices = [self.positions.len(), other.positions.len()];
        join(&mut self.normals, &other.normals, vertices, [0.0; 3]);
        join(&mut self.tangents, &other.tangents, vertices, [0.0; 4]);
        join(&mut self.colors, &other.colors, vertices, [1.0; 4]);
        self.uv_sets.resize(self.uv_sets.len().max(other.uv_sets.len()), Vec::new());
        for (set, uvs) in self.uv_sets.iter_mut().enumerate() {
            join(uvs, other.uv_sets.get(set).map_or(&[], Vec::as_slice), vertices, [0.0; 2]);
        }
        if slot != 0 || !self.material_slots.is_empty() {
            self.material_slots.resize(self.triangles.len(), 0);
            self.material_slots.resize(self.triangles.len() + other.triangles.len(), slot);
        }
        let shift = |index: u32| index.saturating_add(vertices[0] as u32);
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(shift)));
        self.positions.extend(&other.positions);
    }

    /// Moves each vertex, with its normal and tangent.
    pub(crate) fn transform_vertices(&mut self, transform: Pose) {
        let ([x, y, z], sign) = (transform.axes(), transform.determinant().signum());
        // The cofactor matrix is parallel to the inverse transpose, and exists for a singular transform too.
        let cofactors = Pose::from_axes([xyz::cross(y, z), xyz::cross(z, x), xyz::cross(x, y)], [0.0; 3]);
        for position in &mut self.positions {
            *position = transform.point(*position);
        }
        for normal in &mut self.normals {
            *normal = xyz::scale(xyz::normalize(cofactors.vector(*normal)), sign);
        }
        for [x, y, z, handedness] in &mut self.tangents {
            [*x, *y, *z] = xyz::normalize(transform.vector([*x, *y, *z]));
            *handedness *= sign;
        }
    }
}

/// Joins the attribute arrays of two meshes with the given numbers of vertices.
fn join<T: Copy>(first: &mut Vec<T>, second: &[T], vertices: [usize; 2], absent: T) {
    if !first.is_empty() || !second.is_empty() {
        first.resize(vertices[0], absent);
        first.extend(second);
        first.resize(vertices[0] + vertices[1], absent);
    }
}
