//! A borrowed mesh, and its records.

use super::{flushed, flushed3};
use crate::hit::Triangle;
use crate::lanes::{Host, Uint};
use crate::layout::{Face, Mesh, NONE, Quad, Vertex, put};

/// An indexed triangle mesh. Each optional attribute is empty, or has one entry per position.
#[derive(Clone, Copy, Debug)]
pub struct MeshData<'a, Uvs = &'a [[f32; 2]]> {
    /// Vertex positions, in metres.
    pub positions: &'a [[f32; 3]],
    /// Three position indices per triangle.
    pub triangles: &'a [[u32; 3]],
    /// Shading normals.
    pub normals: &'a [[f32; 3]],
    /// glTF tangents.
    pub tangents: &'a [[f32; 4]],
    /// Sets of texture coordinates.
    pub uv_sets: &'a [Uvs],
    /// Linear RGBA factors on the base colour.
    pub colors: &'a [[f32; 4]],
    /// For each triangle, an index into its instance's materials. Empty means the first material.
    pub material_slots: &'a [u32],
}

impl<'a> MeshData<'a> {
    /// A mesh with no attributes but positions.
    pub const fn new(positions: &'a [[f32; 3]], triangles: &'a [[u32; 3]]) -> Self {
        Self {
            positions,
            triangles,
            normals: &[],
            tangents: &[],
            uv_sets: &[],
            colors: &[],
            material_slots: &[],
        }
    }
}

impl<Uvs: AsRef<[[f32; 2]]>> MeshData<'_, Uvs> {
    /// The material slot of a triangle.
    #[inline]
    pub fn material_slot(&self, triangle: usize) -> u32 {
        self.material_slots.get(triangle).copied().unwrap_or(0)
    }

    /// The corners of a triangle, in the mesh's frame.
    #[inline]
    pub fn corners(&self, triangle: usize) -> Triangle<Host> {
        let [a, b, c] = self.triangles[triangle].map(|index| flushed3(self.positions[index as usize]));
        Triangle { a, b, c }
    }

    /// The size of its records.
    pub fn quads(&self) -> usize {
        let [.., more_uvs] = self.offsets();
        more_uvs + (self.uv_sets.len().saturating_sub(1) * self.positions.len()).div_ceil(2)
    }

    /// Where the vertices, the colours, the tangents and the later texture coordinates start.
    fn offsets(&self) -> [usize; 4] {
        let vertices = (Mesh::<Host>::QUADS as usize + self.triangles.len()).next_multiple_of(2);
        let colors = vertices + self.positions.len() * Vertex::<Host>::QUADS as usize;
        let tangents = colors + self.colors.len();
        [vertices, colors, tangents, tangents + self.tangents.len()]
    }

    /// Writes its records into zeroed `quads`, whose address is `address`.
    pub fn write(&self, address: u32, quads: &mut [Quad]) {
        let (count, [vertices, colors, tangents, more_uvs]) = (self.positions.len(), self.offsets());
        let at = |offset: usize, present: bool| Uint(if present { address + offset as u32 } else { NONE });
        put(
            quads,
            Mesh {
                vertices: at(vertices, true),
                colors: at(colors, !self.colors.is_empty()),
                tangents: at(tangents, !self.tangents.is_empty()),
                more_uvs: at(more_uvs, self.uv_sets.len() > 1),
                vertex_count: Uint(count as u32),
                uv_set_count: Uint(self.uv_sets.len() as u32),
            },
        );
        for (k, corners) in self.triangles.iter().enumerate() {
            put(
                &mut quads[Mesh::<Host>::QUADS as usize + k..],
                Face { corners: corners.map(Uint), material_slot: Uint(self.material_slot(k)) },
            );
        }
        for (k, record) in
            quads[vertices..colors].chunks_exact_mut(Vertex::<Host>::QUADS as usize).enumerate()
        {
            let uv = self.uv_sets.first().and_then(|set| set.as_ref().get(k)).copied().unwrap_or_default();
            let normal = self.normals.get(k).copied().unwrap_or_default();
            put(
                record,
                Vertex {
                    position: flushed3(self.positions[k]),
                    uv: uv.map(flushed),
                    normal: flushed3(normal),
                },
            );
        }
        let mut write = |word: usize, values: &[f32]| {
            for (word, &value) in quads.as_flattened_mut()[word..].iter_mut().zip(values) {
                *word = flushed(value).to_bits().0;
            }
        };
        write(colors * 4, self.colors.as_flattened());
        write(tangents * 4, self.tangents.as_flattened());
        for (k, set) in self.uv_sets.iter().skip(1).enumerate() {
            write(more_uvs * 4 + k * count * 2, set.as_ref().as_flattened());
        }
    }
}
