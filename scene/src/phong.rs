//! What the fidelity `phong` needs, to give the look of MuJoCo's OpenGL renderer. Colours here are a display's values.

use crate::{Image, Texture};
use std::sync::Arc;

/// A material's terms. Its colour and its emission are the material's own, encoded as sRGB.
#[derive(Clone, Debug, PartialEq)]
pub struct PhongMaterial {
    /// The strength of its highlights.
    pub specular: f32,
    /// Their exponent.
    pub shininess: f32,
    /// The strength of its mirror reflection, from 0 to 1.
    pub reflectance: f32,
    /// A factor on its alpha when it is seen from behind. Below 1, its back is lit as its front is.
    pub back_alpha: f32,
    /// Whether it blocks light.
    pub casts_shadows: bool,
    /// A factor on the lit colour, in place of the base colour's texture. It is filtered and shown with no decoding.
    pub texture: Option<Texture>,
}

/// Matte.
impl Default for PhongMaterial {
    fn default() -> Self {
        Self {
            specular: 0.0,
            shininess: 0.0,
            reflectance: 0.0,
            back_alpha: 1.0,
            casts_shadows: true,
            texture: None,
        }
    }
}

/// A scene's terms, which replace its ambient light and the headlight of a scene with no lights.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PhongScene {
    /// The light from all around.
    pub ambient: [f32; 3],
    /// The diffuse term of a light that shines along each camera's axis, and casts no shadow.
    pub headlight_diffuse: [f32; 3],
    /// That light's specular term.
    pub headlight_specular: [f32; 3],
    /// A cube map in place of the background, with its faces in OpenGL's order. Its +Y is up, and its -Z is the world's +Y.
    pub skybox: Option<[Arc<Image>; 6]>,
    /// How far the sky is from each camera, sideways and upward. It hides the colour of all that lies beyond.
    pub sky_distance: Option<f32>,
    /// The haze where an endless plane meets the sky.
    pub haze: Option<Haze>,
    /// The fog.
    pub fog: Option<Fog>,
}

/// A band along the horizon. It needs a [`sky_distance`](PhongScene::sky_distance).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Haze {
    /// From 0 to 1.
    pub color: [f32; 3],
    /// The share of the sky's distance that it covers on the ground.
    pub width: f32,
    /// A point of the ground.
    pub origin: [f32; 3],
    /// The ground's normal.
    pub normal: [f32; 3],
}

/// OpenGL's linear fog.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// From 0 to 1.
    pub color: [f32; 3],
    /// The depth at which it starts.
    pub start: f32,
    /// The depth at which it hides everything.
    pub end: f32,
}
