//! How a part's mesh changes shape in each world.

use crate::{Mesh, SceneError};
use bitray_core::Pose;
use bitray_core::deformation::{Checked, VertexFrame};
use bitray_core::lanes::{Float, Host, Uint, Vec3};
use bitray_core::xyz::Xyz;
use std::sync::Arc;

/// What moves the vertices of a part's mesh. Its triangles, texture coordinates and colours stay.
///
/// Without a rig, a mesh that has normals gets new ones from its triangles, and tangents from its texture coordinates.
/// Vertices with the same position and normal at rest share their normal, so that a seam does not show.
#[derive(Clone, Debug, PartialEq)]
pub enum Deformation {
    /// Each world gives a position for each vertex.
    Vertices,
    /// Each world gives a Z for each vertex, as for terrain.
    Heights,
    /// Each world gives points that the vertices follow, such as a cloth's particles.
    Shell(Arc<Shell>),
    /// Each world gives the poses of bones, and the weights of morph targets.
    Rig(Arc<Rig>),
}

/// A surface around a simulator's points.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shell {
    /// The number of points that a world gives. The mesh need not use them all.
    pub points: u32,
    /// The index of each vertex's point.
    pub sources: Vec<u32>,
    /// How far each vertex lies from its point, along its normal. A sheet with two sides is twice as thick.
    pub offset: f32,
}

/// A skin and morph targets, as in glTF. Morphing comes first, and either may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rig {
    /// For each bone, the transform from the mesh's frame to the bone's at rest.
    pub inverse_binds: Vec<Pose>,
    /// The bones that each vertex follows, with the same number for each.
    pub bones: Vec<u32>,
    /// How much it follows each of those. They need not sum to 1.
    pub weights: Vec<f32>,
    /// The morph targets.
    pub morph_targets: Vec<MorphTarget>,
}

/// What a weight of 1 adds to a mesh. Each list is empty, or has an entry for each vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    /// To its positions.
    pub positions: Vec<Xyz>,
    /// To its normals.
    pub normals: Vec<Xyz>,
    /// To its tangents.
    pub tangents: Vec<Xyz>,
}

/// Some copies of an [animated asset](crate::Animation::asset), each at one time. Each list goes copy by copy.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Posture {
    /// From each part's frame to the world.
    pub transforms: Vec<Pose>,
    /// Each bone of each part that has a rig, in that part's frame.
    pub bones: Vec<Pose>,
    /// The weight of each morph target of those parts.
    pub morph_weights: Vec<f32>,
}

impl MorphTarget {
    /// What it adds to one vertex.
    #[inline]
    pub fn displacement(&self, vertex: usize) -> VertexFrame<Host> {
        let [position, normal, tangent] = [&self.positions, &self.normals, &self.tangents]
            .map(|steps| Vec3::from(steps.get(vertex).copied().unwrap_or_default()));
        VertexFrame { position, normal, tangent, handedness: Float(0.0) }
    }
}

impl Rig {
    /// A mesh under these poses of the bones and weights of the morph targets, with the bits that a renderer gives it.
    pub fn apply(&self, mesh: &Mesh, bones: &[Pose], morph_weights: &[f32]) -> Result<Mesh, SceneError> {
        self.validate(mesh, [bones.len(), morph_weights.len()])?;
        Ok(self.deformed(mesh, bones, morph_weights))
    }

    /// The number of bones that each of a mesh's vertices follows.
    pub fn influences(&self, mesh: &Mesh) -> usize {
        self.bones.len() / mesh.positions.len().max(1)
    }

    pub(crate) fn deformed(&self, mesh: &Mesh, bones: &[Pose], morph_weights: &[f32]) -> Mesh {
        let matrix = |(&bone, &inverse_bind): (&Pose, &Pose)| {
            Checked::skinning_matrix(bone.into(), inverse_bind.into())
        };
        let matrices: Vec<Checked<Host>> = bones.iter().zip(&self.inverse_binds).map(matrix).collect();
        let (mut deformed, influences, host) = (mesh.clone(), self.influences(mesh), Host::default());
        for (vertex, position) in deformed.positions.iter_mut().enumerate() {
            let [x, y, z, handedness] = mesh.tangents.get(vertex).copied().unwrap_or_default();
            let normal = mesh.normals.get(vertex).copied().unwrap_or_default().into();
            let rest = VertexFrame {
                position: (*position).into(),
                normal,
                tangent: [x, y, z].into(),
                handedness: Float(handedness),
            };
            let morphed = rest.morphed(
                host,
                Uint(morph_weights.len() as u32),
                |_, target| Float(morph_weights[target.0 as usize]),
                |_, target| self.morph_targets[target.0 as usize].displacement(vertex),
            );
            let own = |k: Uint<Host>| vertex * influences + k.0 as usize;
            let moved = morphed.skinned(
                host,
                Uint(influences as u32),
                |_, k| Float(self.weights[own(k)]),
                |_, k| matrices[self.bones[own(k)] as usize],
            );
            let [x, y, z] = moved.tangent.into();
            *position = moved.position.into();
            deformed.normals.get_mut(vertex).into_iter().for_each(|normal| *normal = moved.normal.into());
            deformed.tangents.get_mut(vertex).into_iter().for_each(|it| *it = [x, y, z, moved.handedness.0]);
        }
        deformed
    }
}
