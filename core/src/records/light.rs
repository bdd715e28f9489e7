//! Lights as users describe them, and their records.

use super::{flushed, flushed3};
use crate::context::{Features, PhongFeatures};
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
    /// Its terms for the fidelity `phong`. Without them it is as bright there as elsewhere, and has no highlights.
    pub phong: Option<PhongLight>,
}

/// A light as OpenGL has it. Its diffuse term is its intensity over π, and a spot ends sharply at its outer angle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PhongLight {
    /// The term that does not depend on a surface's normal. Shadows block it too.
    pub ambient: [f32; 3],
    /// The colour of its highlights.
    pub specular: [f32; 3],
    /// A point or spot light is divided by `a + b d + c d²` at a distance d, in place of d².
    pub attenuation: [f32; 3],
    /// A spot is multiplied by this power of the cosine from its axis.
    pub exponent: f32,
    /// Half the side of the shadow map outside which it casts no shadow, if it has one. For a spot, at a depth of 1 m.
    pub shadow_extent: Option<f32>,
    /// The centre of a directional light's shadow map. What lies behind that casts no shadow.
    pub shadow_origin: [f32; 3],
}

/// A diffuse term alone, which does not fade.
impl Default for PhongLight {
    fn default() -> Self {
        let none = [0.0; 3];
        Self {
            ambient: none,
            specular: none,
            attenuation: [1.0, 0.0, 0.0],
            exponent: 0.0,
            shadow_extent: None,
            shadow_origin: none,
        }
    }
}

impl PhongLight {
    /// Its record.
    pub fn record(&self) -> layout::PhongLight<Host> {
        layout::PhongLight {
            ambient: flushed3(self.ambient),
            exponent: flushed(self.exponent),
            specular: flushed3(self.specular),
            shadow_extent: flushed(self.shadow_extent.unwrap_or(0.0)),
            attenuation: flushed3(self.attenuation),
        }
    }
}

impl layout::Light<Host> {
    /// The kernel features needed to render it.
    pub fn features(&self) -> Features {
        let shadows = !self.is_shadowless.0 && self.kind.0 != layout::LightKind::Headlight as u32;
        PhongFeatures { shadows, ..PhongFeatures::default() }.into()
    }
}

impl Light {
    /// A light that casts shadows, with no radius and no range.
    pub const fn new(kind: LightKind, intensity: [f32; 3]) -> Self {
        Self { kind, intensity, radius: 0.0, range: None, casts_shadows: true, phong: None }
    }

    /// Its record.
    pub fn record(&self) -> layout::Light<Host> {
        let everywhere = (0.0, 1.0);
        let (kind, position, direction, (cone_scale, cone_offset)) = match self.kind {
            LightKind::Point { position } => (layout::LightKind::Local, position, [0.0; 3], everywhere),
            LightKind::Directional { direction } => {
                let origin = self.phong.map_or([0.0; 3], |phong| phong.shadow_origin);
                (layout::LightKind::Distant, origin, direction, everywhere)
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
            phong: Uint(0),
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
