//! Lights and backgrounds.

use std::sync::Arc;

/// A punctual light, in glTF's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// Where it is and where it shines.
    pub kind: LightKind,
    /// Linear colour times candela, or times lux for a directional light.
    ///
    /// A white matte surface that faces π lux has a radiance of about 1, which is white at exposure 1.
    pub intensity: [f32; 3],
    /// The radius of the emitting sphere in metres, or for a directional light in radians.
    /// It softens shadows and widens highlights.
    pub radius: f32,
    /// The distance in metres at which a point or spot light has faded out, if any.
    pub range: Option<f32>,
}

impl Light {
    /// A light with no radius and no range.
    pub fn new(kind: LightKind, intensity: [f32; 3]) -> Self {
        Self { kind, intensity, radius: 0.0, range: None }
    }
}

/// The shape of a light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// Shines equally in all directions.
    Point {
        /// Its centre.
        position: [f32; 3],
    },
    /// Shines in a cone.
    Spot {
        /// Its centre.
        position: [f32; 3],
        /// The way its light travels.
        direction: [f32; 3],
        /// The angle from the axis at which it starts to fade, in radians.
        inner_angle: f32,
        /// The angle from the axis at which it has faded out, in radians.
        outer_angle: f32,
    },
    /// Shines from infinitely far away, like the sun.
    Directional {
        /// The way its light travels.
        direction: [f32; 3],
    },
}

/// The linear radiance that a ray sees when it hits nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum Background {
    /// One colour.
    Solid([f32; 3]),
    /// A blend by the height of the ray's unit direction.
    Gradient {
        /// Straight down.
        nadir: [f32; 3],
        /// Level.
        horizon: [f32; 3],
        /// Straight up.
        zenith: [f32; 3],
    },
    /// An equirectangular image.
    Equirectangular(Arc<Panorama>),
}

/// Black.
impl Default for Background {
    fn default() -> Self {
        Self::Solid([0.0; 3])
    }
}

/// An equirectangular image of linear radiance. +Z is along the top, +X in the middle and +Y left of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Panorama {
    /// Texels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// `width * height` texels, row by row from the top.
    pub texels: Vec<[f32; 3]>,
}
