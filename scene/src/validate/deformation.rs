//! Checks on what deforms a mesh.

use super::geometry::check_attribute;
use super::{COORDINATE, Check, require, within};
use crate::{Deformation, Instance, Mesh, Rig, SceneError, Shell};

impl Rig {
    /// Fails unless it suits a mesh, and so many bones and morph weights.
    pub(crate) fn validate(&self, mesh: &Mesh, given: [usize; 2]) -> Result<(), SceneError> {
        let [bones, targets] = [self.inverse_binds.len(), self.morph_targets.len()];
        let checked = require(given == [bones, targets], || {
            format!(
                "it needs {bones} bones and {targets} morph weights, but got {} and {}",
                given[0], given[1]
            )
        });
        checked
            .and_then(|()| check_rig(self, mesh))
            .map_err(|problem| SceneError::Invalid { subject: "the rig".into(), problem })
    }
}

pub fn check(deformation: &Deformation, visual: Option<&Instance>) -> Check {
    let mesh = visual.map(|visual| &*visual.mesh).filter(|mesh| !mesh.triangles.is_empty());
    let mesh = mesh.ok_or("it deforms, so its visual must be a mesh with triangles")?;
    match deformation {
        Deformation::Vertices | Deformation::Heights => Ok(()),
        Deformation::Shell(shell) => check_shell(shell, mesh),
        Deformation::Rig(rig) => check_rig(rig, mesh),
    }
}

fn check_shell(Shell { points, sources, offset }: &Shell, mesh: &Mesh) -> Check {
    let vertices = mesh.positions.len();
    require(sources.len() == vertices, || {
        format!("the shell has {} sources for {vertices} vertices; give one each", sources.len())
    })?;
    check_indices(sources, *points as usize, "point")?;
    within("the shell's offset", &[*offset], COORDINATE)
}

fn check_rig(rig @ Rig { inverse_binds, bones, weights, morph_targets }: &Rig, mesh: &Mesh) -> Check {
    let vertices = mesh.positions.len();
    require(bones.len() == rig.influences(mesh) * vertices && weights.len() == bones.len(), || {
        let (bones, weights) = (bones.len(), weights.len());
        format!(
            "the rig has {bones} bones and {weights} weights for {vertices} vertices; give each as many of both"
        )
    })?;
    check_indices(bones, inverse_binds.len(), "bone")?;
    within("a bone's weight", weights, COORDINATE)?;
    inverse_binds
        .iter()
        .try_for_each(|it| within("an inverse bind matrix", it.0.as_flattened(), COORDINATE))?;
    let mut steps = morph_targets.iter().flat_map(|it| [&it.positions, &it.normals, &it.tangents]);
    steps.try_for_each(|steps| check_attribute("a morph target's displacement", steps, vertices, COORDINATE))
}

fn check_indices(indices: &[u32], count: usize, what: &str) -> Check {
    let stray = indices.iter().find(|&&index| index as usize >= count);
    stray.map_or(Ok(()), |index| Err(format!("a vertex follows {what} {index}, but there are {count}")))
}
