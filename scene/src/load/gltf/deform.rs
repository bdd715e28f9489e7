//! Meshes under their morph targets and skins.

use super::posture::Posture;
use super::rig::Rig;
use crate::Mesh;
use bitray_core::Pose;
use bitray_core::xyz::{self, Xyz};
use std::array::from_fn;
use std::sync::Arc;

/// A mesh that is deformed by its nodes' pose.
pub(super) struct Shape {
    rig: Rig,
    undeformed: Arc<Mesh>,
    /// The default pose, which every posture that does not change it shares.
    rest: Deformation,
    resting: Arc<Mesh>,
}

/// The morph weights and joint matrices of one posture.
#[derive(PartialEq)]
struct Deformation {
    weights: Vec<f32>,
    /// For each joint, the transform from the mesh's frame to the world.
    joints: Vec<Pose>,
}

impl Shape {
    pub(super) fn new(undeformed: Mesh, rig: Rig, rest: &Posture) -> Self {
        let (undeformed, rest) = (Arc::new(undeformed), Deformation::new(&rig, rest));
        Self { resting: rest.apply(&rig, &undeformed), rig, undeformed, rest }
    }

    /// Whether its vertices are in the world's frame, and not in its node's.
    pub(super) fn is_skinned(&self) -> bool {
        !self.rig.influences.is_empty()
    }

    pub(super) fn mesh(&self, posture: &Posture) -> Arc<Mesh> {
        let deformation = Deformation::new(&self.rig, posture);
        if deformation == self.rest {
            return self.resting.clone();
        }
        deformation.apply(&self.rig, &self.undeformed)
    }
}

impl Deformation {
    fn new(rig: &Rig, posture: &Posture) -> Self {
        Self {
            weights: posture.states[rig.node].weights.as_ref().unwrap_or(&rig.weights).clone(),
            joints: rig.joints.iter().map(|joint| posture.worlds[joint.node] * joint.unbind).collect(),
        }
    }

    /// A mesh that nothing moves is not copied.
    fn apply(&self, rig: &Rig, undeformed: &Arc<Mesh>) -> Arc<Mesh> {
        let mut mesh = undeformed.clone();
        for displacement in &rig.displacements {
            if let Some(&weight) = self.weights.get(displacement.target).filter(|&&weight| weight != 0.0) {
                let (mesh, first) = (Arc::make_mut(&mut mesh), displacement.first_vertex);
                displace(&mut mesh.positions, first, &displacement.positions, weight);
                displace(&mut mesh.normals, first, &displacement.normals, weight);
                displace(&mut mesh.tangents, first, &displacement.tangents, weight);
            }
        }
        if !rig.influences.is_empty() {
            let transforms = self.blend_joints(rig, mesh.positions.len());
            Arc::make_mut(&mut mesh).transform_vertices(|vertex| transforms[vertex]);
        }
        mesh
    }

    /// Each vertex's linear blend skinning matrix. Quantised weights do not sum to 1, so they are normalised.
    fn blend_joints(&self, rig: &Rig, vertices: usize) -> Vec<Pose> {
        let mut sums = vec![([0.0; 12], 0.0); vertices];
        for influence in &rig.influences {
            let (sum, total) = &mut sums[influence.vertex as usize];
            let joint = self.joints[influence.joint as usize].0.as_flattened();
            *sum = from_fn(|k| sum[k] + influence.weight * joint[k]);
            *total += influence.weight;
        }
        let mean = |(sum, total): ([f32; 12], f32)| {
            if total == 0.0 { Pose::IDENTITY } else { sum.map(|v| v / total).into() }
        };
        sums.into_iter().map(mean).collect()
    }
}

fn displace<const N: usize>(values: &mut [[f32; N]], first: usize, steps: &[Xyz], weight: f32) {
    for (value, &step) in values.iter_mut().skip(first).zip(steps) {
        value.iter_mut().zip(xyz::scale(step, weight)).for_each(|(component, step)| *component += step);
    }
}
