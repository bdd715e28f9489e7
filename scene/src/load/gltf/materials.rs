//! The materials that a scene uses.

use super::document::{Document, valid};
use super::textures::{Images, Link, Reference};
use super::{layers, specular};
use crate::load::{Context, Loaded};
use crate::{AlphaMode, Material, Texture};
use gltf_json::extensions::material::PbrSpecularGlossiness;
use gltf_json::{self as json, Index, material};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(super) struct Materials(BTreeMap<Index<json::Material>, Material>);

impl Materials {
    /// Reads the materials of these meshes, and decodes only their images.
    pub(super) fn read(document: &Document, meshes: impl Iterator<Item = Index<json::Mesh>>) -> Loaded<Self> {
        let mut used = BTreeSet::new();
        for mesh in meshes.collect::<BTreeSet<_>>() {
            used.extend(
                document.get("mesh", mesh)?.primitives.iter().filter_map(|primitive| primitive.material),
            );
        }
        let draft = |index| {
            let draft = Draft::new(document, document.get("material", index)?);
            Ok((index, draft.about(format_args!("material {index}"))?))
        };
        let drafts = used.into_iter().map(draft).collect::<Loaded<Vec<_>>>()?;
        let textures = drafts.iter().flat_map(|(_, draft)| &draft.textures);
        let images = Images::decode(document, textures.map(|(_, reference)| reference.image).collect())?;
        let finish = |(index, draft): (_, Draft)| {
            Ok((index, draft.finish(&images).about(format_args!("material {index}"))?))
        };
        drafts.into_iter().map(finish).collect::<Loaded<_>>().map(Self)
    }

    /// One material for each primitive, and at least one.
    pub(super) fn of(&self, mesh: &json::Mesh) -> Arc<[Material]> {
        let material = |slot: usize| match mesh.primitives.get(slot).and_then(|primitive| primitive.material)
        {
            Some(index) => self.0[&index].clone(),
            None => default_material(),
        };
        (0..mesh.primitives.len().max(1)).map(material).collect()
    }
}

/// The material of a primitive that names none.
pub(in crate::load) fn default_material() -> Material {
    Material { double_sided: false, ..Material::metal([1.0; 3], 1.0) }
}

/// Where in a material a texture belongs.
type Slot = fn(&mut Material) -> &mut Option<Texture>;

/// A material whose images are yet to be decoded.
pub(super) struct Draft<'a> {
    pub material: Material,
    document: &'a Document<'a>,
    textures: Vec<(Slot, Reference)>,
    has_emissive_texture: bool,
    glossy: Option<&'a PbrSpecularGlossiness>,
}

impl<'a> Draft<'a> {
    fn new(document: &'a Document, json: &'a json::Material) -> Loaded<Self> {
        let (pbr, extensions) = (&json.pbr_metallic_roughness, json.extensions.as_ref());
        let glossy = extensions.and_then(|it| it.pbr_specular_glossiness.as_ref());
        let mut draft = Self {
            material: factors(json)?,
            document,
            textures: Vec::new(),
            has_emissive_texture: json.emissive_texture.is_some(),
            glossy,
        };
        let (color, roughness) = match glossy {
            Some(glossy) => (&glossy.diffuse_texture, &glossy.specular_glossiness_texture),
            None => (&pbr.base_color_texture, &pbr.metallic_roughness_texture),
        };
        draft.attach(color, |it| &mut it.base_color_texture)?;
        draft.attach(roughness, |it| &mut it.metallic_roughness_texture)?;
        draft.attach(&json.normal_texture, |it| &mut it.normal_texture)?;
        draft.attach(&json.occlusion_texture, |it| &mut it.occlusion_texture)?;
        draft.attach(&json.emissive_texture, |it| &mut it.emissive_texture)?;
        if let Some(extensions) = extensions {
            layers::read(&mut draft, extensions)?;
        }
        Ok(draft)
    }

    /// Notes that a slot has a texture, if it has.
    pub(super) fn attach(&mut self, link: &Option<impl Link>, slot: Slot) -> Loaded<()> {
        if let Some(link) = link {
            self.textures.push((slot, link.reference(self.document)?));
        }
        Ok(())
    }

    fn finish(mut self, images: &Images) -> Loaded<Material> {
        for (slot, reference) in &self.textures {
            *slot(&mut self.material) = images.texture(reference);
        }
        // The factor beside a texture is mostly white, and alone would light up the whole surface.
        if self.has_emissive_texture && self.material.emissive_texture.is_none() {
            self.material.emissive = [0.0; 3];
        }
        match self.glossy {
            Some(glossy) => specular::convert(self.material, glossy, &self.document.files.budget),
            None => Ok(self.material),
        }
    }
}

fn factors(json: &json::Material) -> Loaded<Material> {
    let (pbr, extensions) = (&json.pbr_metallic_roughness, json.extensions.as_ref());
    let strength = extensions.and_then(|it| it.emissive_strength.as_ref());
    let strength = strength.map_or(1.0, |it| it.emissive_strength.0);
    Ok(Material {
        base_color: pbr.base_color_factor.0.map(unit),
        metallic: unit(pbr.metallic_factor.0),
        roughness: unit(pbr.roughness_factor.0),
        normal_scale: json.normal_texture.as_ref().map_or(1.0, |it| it.scale),
        occlusion_strength: json.occlusion_texture.as_ref().map_or(1.0, |it| unit(it.strength.0)),
        emissive: json.emissive_factor.0.map(|value| (value * strength).clamp(0.0, f32::INFINITY)),
        alpha_mode: alpha_mode(json)?,
        unlit: extensions.is_some_and(|it| it.unlit.is_some()),
        double_sided: json.double_sided,
        ..Material::default()
    })
}

/// Exporters write factors a little out of range, and other viewers accept them.
pub(super) fn unit(factor: f32) -> f32 {
    factor.clamp(0.0, 1.0)
}

fn alpha_mode(json: &json::Material) -> Loaded<AlphaMode> {
    Ok(match valid("alphaMode", json.alpha_mode)? {
        material::AlphaMode::Opaque => AlphaMode::Opaque,
        material::AlphaMode::Mask => AlphaMode::Mask { cutoff: json.alpha_cutoff.unwrap_or_default().0 },
        material::AlphaMode::Blend => AlphaMode::Blend,
    })
}
