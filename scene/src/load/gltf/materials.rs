//! The materials that a scene uses.

use super::document::{Document, valid};
use super::specular;
use super::textures::{Images, Reference};
use crate::load::{Context, Loaded};
use crate::{AlphaMode, Material};
use gltf::json::{self, Index, material};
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
        let references = drafts.iter().flat_map(|(_, draft)| draft.textures.iter().flatten());
        let images = Images::decode(document, references.map(|reference| reference.image).collect())?;
        let finish = |(index, draft): (_, Draft)| {
            Ok((index, draft.finish(document, &images).about(format_args!("material {index}"))?))
        };
        drafts.into_iter().map(finish).collect::<Loaded<_>>().map(Self)
    }

    /// One material for each primitive, and at least one.
    pub(super) fn of(&self, mesh: &json::Mesh) -> Arc<[Material]> {
        let material = |slot: usize| match mesh.primitives.get(slot).and_then(|primitive| primitive.material)
        {
            Some(index) => self.0[&index].clone(),
            None => Material::metal([1.0; 3], 1.0),
        };
        (0..mesh.primitives.len().max(1)).map(material).collect()
    }
}

/// A material whose images are yet to be decoded.
struct Draft<'a> {
    json: &'a json::Material,
    /// Colour, roughness (or glossiness), normal, occlusion and emissive.
    textures: [Option<Reference>; 5],
}

impl<'a> Draft<'a> {
    fn new(document: &Document, json: &'a json::Material) -> Loaded<Self> {
        let pbr = &json.pbr_metallic_roughness;
        let (color, roughness) =
            match json.extensions.as_ref().and_then(|it| it.pbr_specular_glossiness.as_ref()) {
                Some(glossy) => (&glossy.diffuse_texture, &glossy.specular_glossiness_texture),
                None => (&pbr.base_color_texture, &pbr.metallic_roughness_texture),
            };
        let info =
            |info: &Option<_>| info.as_ref().map(|info| Reference::from_info(document, info)).transpose();
        let normal = json.normal_texture.as_ref().map(|it| {
            Reference::from_fields(
                document,
                it.index,
                it.tex_coord,
                it.extensions.as_ref().map(|e| &e.others),
            )
        });
        let occlusion = json.occlusion_texture.as_ref().map(|it| {
            Reference::from_fields(
                document,
                it.index,
                it.tex_coord,
                it.extensions.as_ref().map(|e| &e.others),
            )
        });
        let emissive = info(&json.emissive_texture)?;
        Ok(Self {
            json,
            textures: [info(color)?, info(roughness)?, normal.transpose()?, occlusion.transpose()?, emissive],
        })
    }

    fn finish(self, document: &Document, images: &Images) -> Loaded<Material> {
        let (json, pbr) = (self.json, &self.json.pbr_metallic_roughness);
        let extensions = json.extensions.clone().unwrap_or_default();
        let [
            base_color_texture,
            metallic_roughness_texture,
            normal_texture,
            occlusion_texture,
            emissive_texture,
        ] = self.textures.map(|reference| reference.map(|reference| images.texture(&reference)));
        if extensions.transmission.as_ref().is_some_and(|it| it.transmission_texture.is_some()) {
            document.ignore("transmission textures");
        }
        let strength = extensions.emissive_strength.map_or(1.0, |it| it.emissive_strength.0);
        let material = Material {
            base_color: pbr.base_color_factor.0.map(unit),
            base_color_texture,
            metallic: unit(pbr.metallic_factor.0),
            roughness: unit(pbr.roughness_factor.0),
            metallic_roughness_texture,
            normal_texture,
            normal_scale: json.normal_texture.as_ref().map_or(1.0, |it| it.scale),
            occlusion_texture,
            occlusion_strength: json.occlusion_texture.as_ref().map_or(1.0, |it| unit(it.strength.0)),
            emissive: json.emissive_factor.0.map(|value| value * strength),
            emissive_texture,
            transmission: extensions.transmission.map_or(0.0, |it| unit(it.transmission_factor.0)),
            alpha_mode: alpha_mode(json)?,
            unlit: extensions.unlit.is_some(),
            ..Material::default()
        };
        match &extensions.pbr_specular_glossiness {
            Some(glossy) => specular::convert(material, glossy, &document.files.budget),
            None => Ok(material),
        }
    }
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
