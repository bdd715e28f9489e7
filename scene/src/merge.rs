//! Several instances as one.

use crate::{Instance, Material, Mesh};

/// Those around a round shape that becomes triangles.
const SEGMENTS: u32 = 64;

impl Instance {
    /// One mesh with the triangles and the materials of all, where their transforms put them. Shapes become triangles.
    pub fn merged<'a>(instances: impl IntoIterator<Item = &'a Self>) -> Self {
        let (mut whole, mut slots, mut materials) = (Mesh::default(), Vec::new(), Vec::new());
        for instance in instances {
            let mesh = instance.world_mesh();
            let slot = |triangle| mesh.material_slots.get(triangle).copied().unwrap_or(0);
            slots.extend(
                (0..mesh.triangles.len())
                    .map(|triangle| slot(triangle).saturating_add(materials.len() as u32)),
            );
            materials.extend_from_slice(&instance.materials);
            whole.append(&mesh, 0);
        }
        Self {
            materials: materials.into(),
            ..Self::new(Mesh { material_slots: slots, ..whole }, Material::default())
        }
    }

    /// Its mesh under its transform, with the same sides facing outward.
    pub(crate) fn world_mesh(&self) -> Mesh {
        let mut mesh =
            self.shape.map_or_else(|| Mesh::clone(&self.mesh), |shape| Mesh::of_shape(shape, SEGMENTS));
        mesh.transform_vertices(self.transform);
        if self.transform.determinant() < 0.0 {
            mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        mesh
    }
}
