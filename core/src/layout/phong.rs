//! What Phong shading adds to materials, lights and a scene. Colours here are a display's values.

use super::Texture;
use crate::MAX_COORDINATE;
use crate::lanes::{Float, Host, Lanes, Mask, State, Uint, Vec3, lanes};

/// The Phong terms of a [`Material`](super::Material). A [`Texture`] follows.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct PhongMaterial<L: Lanes> {
    /// The strength of its highlights.
    pub specular: Float<L>,
    /// Their exponent.
    pub shininess: Float<L>,
    /// The strength of its mirror reflection.
    pub reflectance: Float<L>,
    /// The share of its alpha that it lacks from behind.
    pub back_fade: Float<L>,
    /// Its base colour, encoded.
    pub color: Vec3<L>,
}

/// The quads of a [`PhongMaterial`] with its texture.
pub const PHONG_MATERIAL_QUADS: u32 = PhongMaterial::<Host>::QUADS + Texture::<Host>::QUADS;

/// The Phong terms of a [`Light`](super::Light). Its intensity over π is the diffuse one.
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
pub struct PhongLight<L: Lanes> {
    /// The term that does not depend on the normal.
    pub ambient: Vec3<L>,
    /// The power of the cosine from a spot's axis.
    pub exponent: Float<L>,
    /// The colour of its highlights.
    pub specular: Vec3<L>,
    /// Half the side of the square within which it casts shadows, for a spot at a depth of 1. With 0, everywhere.
    pub shadow_extent: Float<L>,
    /// A local light is divided by the polynomial in its distance that has these coefficients.
    pub attenuation: Vec3<L>,
}

/// The Phong terms of an [`Environment`](super::Environment). A [`Texture`] for each face of its skybox follows.
#[derive(Clone, Copy, State)]
#[record(quads = 6)]
pub struct PhongEnvironment<L: Lanes> {
    /// The light from all around.
    pub ambient: Vec3<L>,
    /// Whether it has a skybox.
    pub has_skybox: Mask<L>,
    /// The diffuse term of the light along each camera's axis.
    pub headlight_diffuse: Vec3<L>,
    /// The radius, and half the height, of the cylinder around a camera that hides all that lies beyond it.
    pub sky_distance: Float<L>,
    /// That light's specular term.
    pub headlight_specular: Vec3<L>,
    /// The share of the sky's distance that the haze covers on the ground.
    pub haze_width: Float<L>,
    /// The haze's colour.
    pub haze_color: Vec3<L>,
    /// The ground's distance from the origin, along its normal.
    pub ground_height: Float<L>,
    /// The ground's unit normal.
    pub ground_normal: Vec3<L>,
    /// The depth at which the fog starts.
    pub fog_start: Float<L>,
    /// The fog's colour.
    pub fog_color: Vec3<L>,
    /// Its opacity for each metre beyond its start.
    pub fog_rate: Float<L>,
}

#[lanes]
impl<L: Lanes> PhongEnvironment<L> {
    /// A [`sky_distance`](Self::sky_distance) that hides nothing.
    pub const NO_SKY: f32 = 2.0 * MAX_COORDINATE;

    /// The offset in quads from this record to a face of its skybox, in OpenGL's order.
    pub fn face_offset(face: Uint<L>) -> Uint<L> {
        Self::QUADS + face * Texture::<L>::QUADS
    }
}
