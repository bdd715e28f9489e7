//! A material's factors as users describe them, and their records.

use super::{flushed, flushed3};
use crate::bvh::leaf_flags;
use crate::context::{Features, PhongFeatures};
use crate::lanes::{Host, Uint, Vec3};
use crate::layout::{Map, Material, MaterialExtensions, PhongMaterial, material_flags};

/// The factors of a glTF material, without its textures. Colours are linear RGB.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "glTF's factors")]
pub struct Factors {
    pub base_color: [f32; 4],
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub emissive: [f32; 3],
    pub transmission: f32,
    pub alpha_mode: AlphaMode,
    pub unlit: bool,
    pub double_sided: bool,
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Alpha is ignored.
    Opaque,
    /// The surface has a hole, in every output, where alpha is below the cutoff.
    Mask {
        /// The least alpha that is solid.
        cutoff: f32,
    },
    /// Alpha is opacity for colour and shadows. The surface is solid to depth and labels.
    Blend,
}

impl Factors {
    /// A matte dielectric of one linear colour.
    pub const fn matte([red, green, blue]: [f32; 3]) -> Self {
        Self {
            base_color: [red, green, blue, 1.0],
            metallic: 0.0,
            roughness: 1.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            emissive: [0.0; 3],
            transmission: 0.0,
            alpha_mode: AlphaMode::Opaque,
            unlit: false,
            double_sided: true,
        }
    }

    /// Its record, given the [`Map::bit`] of each texture that it has and the mean of its base colour texture.
    pub fn record(&self, maps: u32, texture_mean: Vec3<Host>) -> Material<Host> {
        let [red, green, blue, alpha] = self.base_color;
        let base_color = flushed3([red, green, blue]);
        let flags = (u32::from(self.alpha_mode == AlphaMode::Blend) * material_flags::BLENDED)
            | (u32::from(self.unlit) * material_flags::UNLIT)
            | (u32::from(!self.double_sided) * material_flags::ONE_SIDED);
        Material {
            base_color,
            flags: Uint(maps | flags),
            metallic: flushed(self.metallic),
            roughness: flushed(self.roughness),
            alpha: flushed(alpha),
            alpha_cutoff: flushed(if let AlphaMode::Mask { cutoff } = self.alpha_mode {
                cutoff
            } else {
                0.0
            }),
            emissive: flushed3(self.emissive),
            transmission: flushed(self.transmission),
            flat_color: (base_color * texture_mean).flush_to_zero(),
            normal_scale: flushed(self.normal_scale),
            occlusion_strength: flushed(self.occlusion_strength),
            extensions: Uint(0),
            phong: Uint(0),
        }
    }
}

impl Material<Host> {
    /// The kernel features needed to render it.
    pub fn features(&self) -> Features {
        let polished = self.roughness.0 < if self.metallic.0 > 0.0 { 1.0 } else { 0.25 };
        Features {
            alpha_masks: self.alpha_cutoff.0 > 0.0,
            translucency: self.flags.has(material_flags::BLENDED).0 || self.transmission.0 > 0.0,
            mirrors: polished || self.flags.has(Map::MetallicRoughness.bit()).0,
            rich_materials: self
                .quads()
                .as_flattened()
                .iter()
                .zip(self.plain().quads().as_flattened())
                .any(|(a, b)| a.0 != b.0),
            phong: PhongFeatures {
                shadowless: self.flags.has(material_flags::SHADOWLESS).0,
                ..PhongFeatures::default()
            },
            ..Features::default()
        }
    }

    /// The [`leaf_flags`] of its triangles.
    pub fn leaf_flags(&self) -> u32 {
        let Features { alpha_masks, translucency, phong, .. } = self.features();
        (u32::from(alpha_masks) * leaf_flags::MASKED)
            | (u32::from(translucency || phong.shadowless) * leaf_flags::TRANSLUCENT)
            | (u32::from(self.flags.has(material_flags::ONE_SIDED).0) * leaf_flags::ONE_SIDED)
    }
}

impl MaterialExtensions<Host> {
    /// The kernel features needed to render it.
    pub fn features(&self) -> Features {
        Features {
            material_extensions: true,
            coats: self.clearcoat.0 > 0.0,
            volumes: self.volume.0,
            ..Features::default()
        }
    }
}

impl PhongMaterial<Host> {
    /// The kernel features needed to render it.
    pub fn features(&self) -> Features {
        PhongFeatures { mirrors: self.reflectance.0 > 0.0, ..PhongFeatures::default() }.into()
    }
}
