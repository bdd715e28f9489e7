//! Meshes under their morph targets and skins.

use super::node_poses::NodePoses;
use super::rig::NodeRig;
use crate::{Deformation, Mesh, Posture};
use std::sync::Arc;

/// A mesh that is deformed by its nodes' pose.
pub(super) struct Shape {
    rig: NodeRig,
    undeformed: Arc<Mesh>,
    /// The default pose, and the mesh that is shared whenever nothing changes that.
    rest: Posture,
    resting: Arc<Mesh>,
}

impl Shape {
    pub(super) fn new(undeformed: Mesh, rig: NodeRig, rest: &NodePoses) -> Self {
        let (undeformed, rest) = (Arc::new(undeformed), rig.posture(rest));
        Self { resting: deformed(&rig, &undeformed, &rest), rig, undeformed, rest }
    }

    /// Whether its vertices are in the world's frame, and not in its node's.
    pub(super) fn is_skinned(&self) -> bool {
        !self.rig.rig.bones.is_empty()
    }

    pub(super) fn mesh(&self, poses: &NodePoses) -> Arc<Mesh> {
        let posture = self.rig.posture(poses);
        if posture == self.rest {
            self.resting.clone()
        } else {
            deformed(&self.rig, &self.undeformed, &posture)
        }
    }

    /// Its rig, if a clip can change its shape.
    pub(super) fn live_rig(&self) -> Option<&NodeRig> {
        let morphs = self.rig.morphs && !self.rig.rig.morph_targets.is_empty();
        ((self.is_skinned() || morphs) && !self.undeformed.triangles.is_empty()).then_some(&self.rig)
    }

    /// The mesh of a part that plays it, and what deforms that.
    pub(super) fn playable(&self) -> (Arc<Mesh>, Option<Deformation>) {
        match self.live_rig() {
            Some(live) => (self.undeformed.clone(), Some(Deformation::Rig(live.rig.clone()))),
            None => (self.resting.clone(), None),
        }
    }
}

/// A mesh that nothing moves is not copied.
fn deformed(NodeRig { rig, .. }: &NodeRig, mesh: &Arc<Mesh>, posture: &Posture) -> Arc<Mesh> {
    if rig.bones.is_empty() && posture.morph_weights.iter().all(|&weight| weight == 0.0) {
        return mesh.clone();
    }
    Arc::new(rig.deformed(mesh, &posture.bones, &posture.morph_weights))
}
