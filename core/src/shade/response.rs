//! What one surface does with a beam, at each fidelity.

use super::Shader;
use super::brdf::{self, Brdf};
use super::contact::Contact;
use super::light::Receiver;
use super::variation::Atmosphere;
use crate::hit::{Hit, Ray};
use crate::lanes::{Float, Lanes, Mask, Vec3, lanes};
use crate::layout::{Buffer, Environment, Map, Material, NONE, material_flags};
use crate::surface::Facet;
use crate::trace::Tracer;

/// The radiance that leaves a surface along a beam, as its own and shares of two other beams'.
pub struct Response<L: Lanes> {
    /// What it emits and scatters.
    pub radiance: Vec3<L>,
    /// The share of the mirrored beam.
    pub mirror: Vec3<L>,
    /// The share of what lies behind it.
    pub through: Vec3<L>,
    /// The normal of the mirror.
    pub normal: Vec3<L>,
}

/// `low`: the base colour with its texture's mean, and no light.
#[lanes]
pub fn flat<L: Lanes>(l: L, facet: &Facet<L>, material: &Material<L>, ray: &Ray<L>) -> Vec3<L> {
    let color = material.flat_color;
    l.when(facet.mesh.colors.ne(NONE), color, |l| {
        let (tint, _) = facet.attribute(l, facet.mesh.colors, ray.cross(facet.corners).weights(), 1.0);
        (color * tint).min(Vec3::splat(1.0))
    })
}

/// Whether [`headlit`] reads none of a material's textures, and reflects nothing.
#[lanes]
pub fn is_plain<L: Lanes>(material: &Material<L>) -> Mask<L> {
    !material.flags.has(Map::BaseColor.bit()) & material.metallic.le(0.0)
}

/// `medium`: the base colour times `0.2 + 0.8 |cos|`, giving way to a mirror as a metal gets smoother.
#[lanes]
pub fn headlit<L: Lanes>(
    l: L,
    contact: &Contact<L>,
    material: &Material<L>,
    may_bounce: Mask<L>,
) -> Response<L> {
    let (color, normal) = (contact.base_color(l, material), contact.shading_normal(l, material, false));
    let lit = !material.flags.has(material_flags::UNLIT);
    let brightness = lit.select(0.2 + 0.8 * normal.dot(contact.toward_eye).abs(), 1.0);
    let polish = l.when(may_bounce & lit & material.metallic.gt(0.0), Float::from(0.0), |l| {
        let (metallic, roughness) = contact.metallic_roughness(l, material);
        metallic * (1.0 - roughness)
    });
    Response {
        radiance: color * (brightness * (1.0 - polish)),
        mirror: color * polish,
        through: Vec3::splat(0.0),
        normal,
    }
}

#[lanes]
impl<L: Lanes, T: Tracer<L>> Shader<'_, L, T> {
    /// `high` and `veryhigh`: glTF's model under the scene's lights, with thin glass and blending.
    pub(super) fn lit(
        &self,
        l: L,
        contact: &Contact<L>,
        material: &Material<L>,
        hit: Hit<L>,
        may_bounce: Mask<L>,
    ) -> Response<L> {
        let (color, normal) = (contact.base_color(l, material), contact.shading_normal(l, material, true));
        let (metallic, roughness) = contact.metallic_roughness(l, material);
        let lit = !material.flags.has(material_flags::UNLIT);
        let glass = material.transmission * (1.0 - metallic);
        let diffuse = color * (1.0 - metallic - glass).max(0.0);
        let brdf = Brdf {
            normal,
            toward_eye: contact.toward_eye,
            diffuse,
            f0: brdf::f0(color, metallic),
            roughness,
        };

        // One sharp ray stands for the specular lobe only on smooth surfaces; ambient light stands in for the rest.
        let smoothness = (1.0 - roughness * 4.0).max(0.0).lerp(1.0 - roughness, metallic);
        let polish = (may_bounce & lit).select(smoothness, 0.0);
        let cosine = normal.dot(contact.toward_eye);
        let mirror = brdf::fresnel(brdf.f0, cosine) * polish;
        let unmirrored = 1.0 - brdf::dielectric_fresnel(cosine) * polish;

        let mut environment = Environment::load(l, Buffer::Library, self.view.environment);
        if let Some(atmosphere) = Atmosphere::of(l, self.context, self.view) {
            environment.ambient = environment.ambient * atmosphere.ambient;
        }

        let open = contact.sample(l, material, Map::Occlusion).x;
        let albedo = diffuse * unmirrored + color * (metallic * (1.0 - polish));
        let ambient = environment.ambient * albedo * Float::from(1.0).lerp(open, material.occlusion_strength);
        let emitted = material.emissive * contact.sample(l, material, Map::Emissive);
        let receiver = Receiver { brdf, origin: contact.lifted(), facing: contact.plane.facing, hit, lit };
        let direct = l.outlined(|l| self.direct_light(l, &environment, &receiver));
        let radiance = lit.select(ambient + emitted + direct, color * (1.0 - glass));
        if !self.context.features.translucency {
            return Response { radiance, mirror, through: Vec3::splat(0.0), normal };
        }
        let alpha = l.when(material.flags.has(material_flags::BLENDED), Float::from(1.0), |l| {
            contact.facet.alpha(l, material, contact.weights, contact.footprint.as_ref())
        });
        let through = Vec3::splat(1.0).lerp(color * unmirrored * glass, alpha);
        Response { radiance: radiance * alpha, mirror: mirror * alpha, through, normal }
    }
}
