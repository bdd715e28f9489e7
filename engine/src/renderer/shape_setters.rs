//! The renderer's calls that give meshes another shape in each world.

use super::world::shapes::{BONE, Given, HEIGHT, MORPH_WEIGHT, NORMAL, POSITION};
use super::{Parts, Renderer, Target};
use crate::{Error, Motion};
use bitray_core::Pose;
use bitray_core::kernel::DeformStage;
use bitray_core::xyz::Xyz;
use bitray_scene::Posture;

/// The second input of a call that needs only one.
fn nothing() -> Given<'static, f32> {
    (Motion::still(&[0.0; 0][..]), &HEIGHT)
}

/// # Meshes that deform
///
/// Each call serves one kind of [`Deformation`](bitray_scene::Deformation), and takes the values of one part after
/// another, from host or device memory. They are in the frame of the part's mesh, and hold until they are set again.
/// During an exposure each vertex moves along a straight line.
impl Renderer {
    /// Sets a position for each vertex, or for each of a [shell's](bitray_scene::Shell) points. Normals follow.
    pub fn set_vertices<'a>(
        &mut self,
        parts: impl Into<Parts>,
        positions: impl Into<Motion<'a, Xyz>>,
    ) -> Result<(), Error> {
        let inputs = ((positions.into(), &POSITION), nothing());
        self.world.set_shapes(self.executor.queue(), (parts.into(), DeformStage::Points), inputs)
    }

    /// Sets a position and a shading normal for each vertex.
    pub fn set_vertices_with_normals<'a>(
        &mut self,
        parts: impl Into<Parts>,
        positions: impl Into<Motion<'a, Xyz>>,
        normals: impl Into<Motion<'a, Xyz>>,
    ) -> Result<(), Error> {
        let inputs = ((positions.into(), &POSITION), (normals.into(), &NORMAL));
        self.world.set_shapes(self.executor.queue(), (parts.into(), DeformStage::Vertices), inputs)
    }

    /// Sets the Z of each vertex of a height field.
    pub fn set_heights<'a>(
        &mut self,
        parts: impl Into<Parts>,
        heights: impl Into<Motion<'a, f32>>,
    ) -> Result<(), Error> {
        let inputs = ((heights.into(), &HEIGHT), nothing());
        self.world.set_shapes(self.executor.queue(), (parts.into(), DeformStage::Heights), inputs)
    }

    /// Sets the transform of each bone of a [rig](bitray_scene::Rig), and the weight of each of its morph targets.
    pub fn set_rigs<'a>(
        &mut self,
        parts: impl Into<Parts>,
        bones: impl Into<Motion<'a, Pose>>,
        morph_weights: impl Into<Motion<'a, f32>>,
    ) -> Result<(), Error> {
        let inputs = ((bones.into(), &BONE), (morph_weights.into(), &MORPH_WEIGHT));
        self.world.set_shapes(self.executor.queue(), (parts.into(), DeformStage::Rig), inputs)
    }

    /// Poses placements of an [animated asset](bitray_scene::Animation::asset): their parts' transforms, and their rigs.
    pub fn set_posture(&mut self, target: impl Into<Target>, posture: &Posture) -> Result<(), Error> {
        let Posture { transforms, bones, morph_weights } = posture;
        self.set_posture_from(target, transforms, bones, morph_weights)
    }

    /// The same from a posture's three arrays, which may be on the device or in motion.
    pub fn set_posture_from<'a>(
        &mut self,
        target: impl Into<Target>,
        transforms: impl Into<Motion<'a, Pose>>,
        bones: impl Into<Motion<'a, Pose>>,
        morph_weights: impl Into<Motion<'a, f32>>,
    ) -> Result<(), Error> {
        let (target, bones, morph_weights) =
            (target.into(), (bones.into(), &BONE), (morph_weights.into(), &MORPH_WEIGHT));
        let has_rigs =
            self.world.has_rigs(target)? || bones.0.close.length() + morph_weights.0.close.length() > 0;
        if has_rigs {
            let rigs = (target.into(), DeformStage::Rig);
            self.world.check_shapes(self.executor.queue(), rigs, (&bones, &morph_weights))?;
        }
        self.set_part_transforms(target, transforms)?;
        if has_rigs { self.set_rigs(target, bones.0, morph_weights.0) } else { Ok(()) }
    }
}
