//! Per-camera changes to lights and materials. Each is plain floats, so that it can come from a tensor.

use bytemuck::{Pod, Zeroable};

/// A change to all of one camera's light: 8 floats. The default changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Atmosphere {
    /// A factor on the ambient light.
    pub ambient: [f32; 3],
    /// A factor on the background.
    pub background: [f32; 3],
    /// The background's turn about +Z, in radians.
    pub background_yaw: f32,
    /// A factor on the camera's exposure.
    pub exposure: f32,
}

impl Default for Atmosphere {
    fn default() -> Self {
        Self { ambient: [1.0; 3], background: [1.0; 3], background_yaw: 0.0, exposure: 1.0 }
    }
}

/// A change to one light, for one camera: 9 floats. The default changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct LightChange {
    /// A factor on its intensity.
    pub intensity: [f32; 3],
    /// How far a point or spot light moves, in metres.
    pub offset: [f32; 3],
    /// The new direction of a spot or directional light; zero keeps the old one.
    pub direction: [f32; 3],
}

impl Default for LightChange {
    fn default() -> Self {
        Self { intensity: [1.0; 3], ..Zeroable::zeroed() }
    }
}

/// A change to the materials of a group of instances, for one camera: 7 floats. The default changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Look {
    /// A factor on the base colour.
    pub color: [f32; 3],
    /// The new metallic factor, up to 1; a negative one keeps the old.
    pub metallic: f32,
    /// The new roughness factor, up to 1; a negative one keeps the old.
    pub roughness: f32,
    /// A factor on the emission.
    pub emission: f32,
    /// The index of a material in the palette, which replaces the group's own before the other changes apply;
    /// a negative one keeps those. Holes that an alpha mask cuts stay.
    pub material: f32,
}

impl Default for Look {
    fn default() -> Self {
        Self { color: [1.0; 3], metallic: -1.0, roughness: -1.0, emission: 1.0, material: -1.0 }
    }
}

/// Selects instances for a group that shares a [`Look`]. An id or a slot takes precedence over a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The instance with this id in a camera's scene.
    Instance(u32),
    /// The part in this slot of any overlay.
    Slot(u32),
    /// Every instance and part of this semantic class.
    Class(u32),
}
