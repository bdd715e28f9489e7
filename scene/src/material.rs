//! Materials, after glTF's metallic-roughness model.

use crate::{AlphaMode, PhongMaterial, Texture};
use bitray_core::records::Factors;

/// How a surface looks. Colours are linear RGB.
///
/// The fields from `transmission_texture` on are those of glTF's `KHR_materials_*` extensions. They are used by
/// the whitted and path integrators.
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
    /// Whether cameras see it from behind too. Shadows, reflections and ray casts always meet both sides.
    pub double_sided: bool,
    /// Its terms for the fidelity `phong`. Without them it is matte there.
    pub phong: Option<PhongMaterial>,
    /// A factor on the transmission (red).
    pub transmission_texture: Option<Texture>,
    /// The index of refraction, from 1 to [`Self::MAX_IOR`].
    pub ior: f32,
    /// The strength of a dielectric's specular reflection, from 0 to 1.
    pub specular: f32,
    /// A factor on that strength (alpha).
    pub specular_texture: Option<Texture>,
    /// A factor on a dielectric's reflectance at normal incidence, from 0 to [`Self::MAX_SPECULAR_COLOR`].
    pub specular_color: [f32; 3],
    /// A factor on the specular colour (sRGB).
    pub specular_color_texture: Option<Texture>,
    /// The strength of a thin, clear layer over the surface, from 0 to 1.
    pub clearcoat: f32,
    /// A factor on that strength (red).
    pub clearcoat_texture: Option<Texture>,
    /// The layer's roughness, from 0 to 1.
    pub clearcoat_roughness: f32,
    /// A factor on the layer's roughness (green).
    pub clearcoat_roughness_texture: Option<Texture>,
    /// The layer's normals in tangent space. Without it the layer has the mesh's, whatever `normal_texture` is.
    pub clearcoat_normal_texture: Option<Texture>,
    /// A factor on the x and y of the layer's normal texture.
    pub clearcoat_normal_scale: f32,
    /// How much rougher the surface is along one direction, from 0 to 1.
    pub anisotropy: f32,
    /// The angle in radians from the tangent towards the bitangent of that direction, within ±8192.
    pub anisotropy_rotation: f32,
    /// The direction before the rotation (red and green, as -1 to 1), and a factor on the anisotropy (blue).
    pub anisotropy_texture: Option<Texture>,
    /// Whether the mesh encloses a solid that refracts and absorbs. Otherwise it is a thin wall.
    pub volume: bool,
    /// What white light turns into after `attenuation_distance` inside the solid, from 0 to 1.
    pub attenuation_color: [f32; 3],
    /// That distance in metres, above 0. Infinity absorbs nothing.
    pub attenuation_distance: f32,
}

impl Material {
    /// The greatest index of refraction.
    pub const MAX_IOR: f32 = 1000.0;
    /// The greatest component of a specular colour.
    pub const MAX_SPECULAR_COLOR: f32 = 1024.0;

    /// A matte dielectric of one linear colour.
    pub fn matte([red, green, blue]: [f32; 3]) -> Self {
        Self { base_color: [red, green, blue, 1.0], ..Self::default() }
    }

    /// A metal of one linear colour.
    pub fn metal(color: [f32; 3], roughness: f32) -> Self {
        Self { metallic: 1.0, roughness, ..Self::matte(color) }
    }

    /// A Lambertian surface of one linear colour: matte, with no specular reflection.
    pub fn diffuse(color: [f32; 3]) -> Self {
        Self { specular: 0.0, ..Self::matte(color) }
    }

    /// A clear, polished solid with this index of refraction. Its mesh should be closed.
    pub fn glass(ior: f32) -> Self {
        Self { ior, roughness: 0.0, transmission: 1.0, volume: true, ..Self::default() }
    }

    /// A surface that emits this radiance and reflects nothing.
    pub fn emitter(radiance: [f32; 3]) -> Self {
        Self { emissive: radiance, ..Self::diffuse([0.0; 3]) }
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
            // As in glTF, a solid's surface can be seen from within.
            double_sided: self.double_sided || (self.volume && transmission > 0.0),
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
            &self.transmission_texture,
            &self.specular_texture,
            &self.specular_color_texture,
            &self.clearcoat_texture,
            &self.clearcoat_roughness_texture,
            &self.clearcoat_normal_texture,
            &self.anisotropy_texture,
        ];
        slots.into_iter().flatten().chain(self.phong.iter().flat_map(|phong| &phong.texture))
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
            double_sided: true,
            phong: None,
            transmission_texture: None,
            ior: 1.5,
            specular: 1.0,
            specular_texture: None,
            specular_color: [1.0; 3],
            specular_color_texture: None,
            clearcoat: 0.0,
            clearcoat_texture: None,
            clearcoat_roughness: 0.0,
            clearcoat_roughness_texture: None,
            clearcoat_normal_texture: None,
            clearcoat_normal_scale: 1.0,
            anisotropy: 0.0,
            anisotropy_rotation: 0.0,
            anisotropy_texture: None,
            volume: false,
            attenuation_color: [1.0; 3],
            attenuation_distance: f32::INFINITY,
        }
    }
}
