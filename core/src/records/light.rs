//! Lights as users describe them, and their records.

use super::{flushed, flushed3};
use crate::lanes::{Host, Mask, State, Uint, Vec3};
use crate::{layout, xyz};
use core::f32::consts::PI;

/// The illuminance of the headlight of a scene with no lights. With the default ambient light, white stays below 1.
const HEADLIGHT_LUX: f32 = 0.85 * PI;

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
    /// Whether things block it. A light that they do not is cheaper, as a fill light may be.
    pub casts_shadows: bool,
}

impl Light {
    /// A light that casts shadows, with no radius and no range.
    pub const fn new(kind: LightKind, intensity: [f32; 3]) -> Self {
        Self { kind, intensity, radius: 0.0, range: None, casts_shadows: true }
    }

    /// Its record.
    pub fn record(&self) -> layout::Light<Host> {
        let everywhere = (0.0, 1.0);
        let (kind, position, direction, (cone_scale, cone_offset)) = match self.kind {
            LightKind::Point { position } => (layout::LightKind::Local, position, [0.0; 3], everywhere),
            LightKind::Directional { direction } => {
                (layout::LightKind::Distant, [0.0; 3], direction, everywhere)
            }
            LightKind::Spot { position, direction, inner_angle, outer_angle } => {
                let (inner, outer) = (libm::cosf(inner_angle), libm::cosf(outer_angle));
                let scale = 1.0 / (inner - outer).max(1e-6);
                (layout::LightKind::Local, position, direction, (scale, -outer * scale))
            }
        };
        layout::Light {
            kind: Uint(kind as u32),
            position: flushed3(position).snap(),
            direction: flushed3(xyz::normalize(direction)),
            intensity: flushed3(self.intensity),
            radius: flushed(self.radius),
            inverse_square_range: flushed(self.range.map_or(0.0, |range| (1.0 / (range * range)).min(1e18))),
            cone_scale: flushed(cone_scale),
            cone_offset: flushed(cone_offset),
            is_shadowless: Mask(!self.casts_shadows),
        }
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

/// The records of a scene's lights, or of a headlight if it has none.
pub fn light_records(lights: &[Light]) -> impl Iterator<Item = layout::Light<Host>> + Clone {
    let kind = Uint(layout::LightKind::Headlight as u32);
    let headlight = layout::Light { kind, intensity: Vec3::splat(HEADLIGHT_LUX), ..State::zero() };
    lights.iter().map(Light::record).chain(lights.is_empty().then_some(headlight))
}
