//! Materials, textures and images, after glTF's metallic-roughness model.

use crate::AlphaMode;
use bitray_core::records::{Factors, MAX_IMAGE_SIDE};
use std::sync::Arc;

/// How a surface looks. Colours are linear RGB.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// Base colour and alpha, each from 0 to 1.
    pub base_color: [f32; 4],
    /// A factor on the base colour (sRGB) and alpha.
    pub base_color_texture: Option<Texture>,
    /// From 0 (dielectric) to 1 (metal).
    pub metallic: f32,
    /// From 0 (polished) to 1 (matte).
    pub roughness: f32,
    /// Factors on roughness (green) and metalness (blue).
    pub metallic_roughness_texture: Option<Texture>,
    /// Normals in tangent space.
    pub normal_texture: Option<Texture>,
    /// A factor on the normal texture's x and y.
    pub normal_scale: f32,
    /// The share of ambient light that arrives (red).
    pub occlusion_texture: Option<Texture>,
    /// How much of the occlusion texture applies, from 0 to 1.
    pub occlusion_strength: f32,
    /// Emitted radiance; it may exceed 1.
    pub emissive: [f32; 3],
    /// A factor on the emitted radiance (sRGB).
    pub emissive_texture: Option<Texture>,
    /// The share of light that passes through, as through thin glass, from 0 to 1.
    pub transmission: f32,
    /// What alpha means.
    pub alpha_mode: AlphaMode,
    /// Whether the base colour shows as it is, whatever the lighting.
    pub unlit: bool,
}

impl Material {
    /// A matte dielectric of one linear colour.
    pub fn matte([red, green, blue]: [f32; 3]) -> Self {
        Self { base_color: [red, green, blue, 1.0], ..Self::default() }
    }

    /// A metal of one linear colour.
    pub fn metal(color: [f32; 3], roughness: f32) -> Self {
        Self { metallic: 1.0, roughness, ..Self::matte(color) }
    }

    /// A matte dielectric coloured by a texture.
    pub fn textured(texture: impl Into<Texture>) -> Self {
        Self { base_color_texture: Some(texture.into()), ..Self::default() }
    }

    /// All of it but its textures.
    pub fn factors(&self) -> Factors {
        let Self {
            base_color,
            metallic,
            roughness,
            normal_scale,
            occlusion_strength,
            emissive,
            transmission,
            alpha_mode,
            unlit,
            ..
        } = *self;
        Factors {
            base_color,
            metallic,
            roughness,
            normal_scale,
            occlusion_strength,
            emissive,
            transmission,
            alpha_mode,
            unlit,
        }
    }

    /// The textures that it has.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        let slots = [
            &self.base_color_texture,
            &self.metallic_roughness_texture,
            &self.normal_texture,
            &self.occlusion_texture,
            &self.emissive_texture,
        ];
        slots.into_iter().flatten()
    }
}

/// Matte white.
impl Default for Material {
    fn default() -> Self {
        Self {
            base_color: [1.0; 4],
            base_color_texture: None,
            metallic: 0.0,
            roughness: 1.0,
            metallic_roughness_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            emissive: [0.0; 3],
            emissive_texture: None,
            transmission: 0.0,
            alpha_mode: AlphaMode::Opaque,
            unlit: false,
        }
    }
}

/// An image, and how it lies on a mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// The texels.
    pub image: Arc<Image>,
    /// What lies beyond the image's edges, along u and along v.
    pub wrap: [Wrap; 2],
    /// Whether magnified texels show as sharp squares.
    pub nearest: bool,
    /// Which of the mesh's sets of texture coordinates applies. A set that the mesh lacks reads as zero.
    pub uv_set: u32,
    /// The rows of a 2 x 3 matrix that takes (u, v, 1) to the coordinates looked up.
    pub transform: [[f32; 3]; 2],
}

impl From<Arc<Image>> for Texture {
    fn from(image: Arc<Image>) -> Self {
        let transform = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
        Self { image, wrap: [Wrap::Repeat; 2], nearest: false, uv_set: 0, transform }
    }
}

impl From<Image> for Texture {
    fn from(image: Image) -> Self {
        Arc::new(image).into()
    }
}

/// What lies beyond an image's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The image again.
    Repeat,
    /// The edge's texels.
    Clamp,
    /// The image's mirror image.
    Mirror,
}

/// An 8-bit RGBA image. The material slot that uses it decides whether it is sRGB or linear.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Texels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// `width * height` texels, row by row from the top.
    pub texels: Vec<[u8; 4]>,
}

impl Image {
    /// The longest side that an image may have.
    pub const MAX_SIDE: u32 = MAX_IMAGE_SIDE;

    /// An image whose texel at column `x` and row `y` is `texel(x, y)`.
    pub fn from_fn(width: u32, height: u32, mut texel: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        Self { width, height, texels: places.map(|(x, y)| texel(x, y)).collect() }
    }
}
