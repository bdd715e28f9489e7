//! What lies beyond everything.

use std::sync::Arc;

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
