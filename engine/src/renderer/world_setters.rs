//! The renderer's calls that make one world differ from another: its parts' states, and its lights.

use super::world::lights::{DIRECTION, INTENSITY, POSITION, SHADOWS};
use super::{Renderer, Target};
use crate::{AssetHandle, Error, Input};
use bitray_core::layout::LightField;
use bitray_core::xyz::Xyz;
use bitray_scene::{Light, Material};

/// # Each part in its own world
///
/// Each call takes a value for every part of its targets, from host or device memory, and rebuilds nothing. A value holds
/// until it is set again, or its placement is replaced.
impl Renderer {
    /// Sets the factors on each part's visual, along that visual's own axes. The parts' frames stay where they are.
    ///
    /// A capsule keeps its round ends: the third factor is for its straight part.
    pub fn set_part_sizes<'a>(
        &mut self,
        target: impl Into<Target>,
        sizes: impl Into<Input<'a, Xyz>>,
    ) -> Result<(), Error> {
        self.world.set_part_sizes(self.executor.queue(), target.into(), sizes.into())
    }

    /// Shows each part whose value is not 0, and hides the others from every output, shadow and query.
    pub fn set_part_visibility<'a>(
        &mut self,
        target: impl Into<Target>,
        shown: impl Into<Input<'a, i32>>,
    ) -> Result<(), Error> {
        self.world.set_part_visibility(self.executor.queue(), target.into(), shown.into())
    }

    /// Sets the linear base colour of all of each part's materials. Textures and vertex colours still multiply it. A
    /// negative first number gives the part its own colours back.
    pub fn set_part_colors<'a>(
        &mut self,
        target: impl Into<Target>,
        colors: impl Into<Input<'a, Xyz>>,
    ) -> Result<(), Error> {
        self.world.set_part_colors(self.executor.queue(), target.into(), colors.into())
    }

    /// Says which geometries parts can choose: the visual of each of an asset's parts, with its materials and its class.
    pub fn define_part_geometries(&mut self, geometries: &AssetHandle) -> Result<(), Error> {
        self.world.define_part_geometries(geometries)
    }

    /// Has each part show the [geometry](Self::define_part_geometries) of an index, or its own if that is negative.
    pub fn set_part_geometries<'a>(
        &mut self,
        target: impl Into<Target>,
        indices: impl Into<Input<'a, i32>>,
    ) -> Result<(), Error> {
        self.world.set_part_geometries(self.executor.queue(), target.into(), indices.into())
    }

    /// Says which opaque materials parts can choose.
    pub fn define_part_materials(&mut self, materials: &[Material]) -> Result<(), Error> {
        self.world.define_part_materials(materials)
    }

    /// Gives each part the [material](Self::define_part_materials) of an index, or its own if that is negative.
    pub fn set_part_materials<'a>(
        &mut self,
        target: impl Into<Target>,
        indices: impl Into<Input<'a, i32>>,
    ) -> Result<(), Error> {
        self.world.set_part_materials(self.executor.queue(), target.into(), indices.into())
    }
}

/// # Each world's lights
///
/// A camera has its scene's lights, and then those of each overlay that it sees. The calls that change them take a value
/// for every light, overlay by overlay, from host or device memory.
impl Renderer {
    /// Gives each overlay `count` lights, in the world's frame: the same ones for all, or each its own in turn.
    ///
    /// They replace the headlight of a scene with no lights. The fidelities `low` and `medium` refuse this.
    pub fn set_lights(&mut self, count: u32, lights: &[Light]) -> Result<(), Error> {
        self.world.set_lights(self.executor.queue(), count, lights)
    }

    /// Moves those lights. A directional one has no position, and ignores its own.
    pub fn set_light_positions<'a>(&mut self, positions: impl Into<Input<'a, Xyz>>) -> Result<(), Error> {
        self.world.set_light_field(self.executor.queue(), LightField::Position, positions.into(), &POSITION)
    }

    /// Sets the way that each one's light travels. A point light ignores its own.
    pub fn set_light_directions<'a>(&mut self, directions: impl Into<Input<'a, Xyz>>) -> Result<(), Error> {
        self.world.set_light_field(
            self.executor.queue(),
            LightField::Direction,
            directions.into(),
            &DIRECTION,
        )
    }

    /// Sets each one's [intensity](Light::intensity).
    pub fn set_light_intensities<'a>(&mut self, intensities: impl Into<Input<'a, Xyz>>) -> Result<(), Error> {
        self.world.set_light_field(
            self.executor.queue(),
            LightField::Intensity,
            intensities.into(),
            &INTENSITY,
        )
    }

    /// Has each one whose value is not 0 cast shadows.
    pub fn set_light_shadows<'a>(&mut self, casts: impl Into<Input<'a, i32>>) -> Result<(), Error> {
        self.world.set_light_field(self.executor.queue(), LightField::Shadows, casts.into(), &SHADOWS)
    }
}
