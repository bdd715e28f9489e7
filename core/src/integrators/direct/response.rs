//! How a surface is shaded at each fidelity.

use crate::context::SceneView;
use crate::hit::Ray;
use crate::lanes::{Float, Lanes, Mask, State, Vec3, lanes};
use crate::layout::{Map, Material, NONE, material_flags};
use crate::light::{self, Receiver};
use crate::material::{self, Brdf, fresnel, multiple_scattering};
use crate::surface::{MeshTriangle, SurfaceInteraction};

/// The weights of the two rays that continue from a surface.
pub struct Response<L: Lanes> {
    /// The weight of the mirror reflection.
    pub mirror: Vec3<L>,
    /// The transmittance of the ray that passes straight through.
    pub through: Vec3<L>,
    /// The normal of the mirror.
    pub normal: Vec3<L>,
}

/// A shaded surface, before its punctual lights are summed.
#[derive(Clone, Copy, State)]
pub struct LitSurface<L: Lanes> {
    pub brdf: Brdf<L>,
    /// Whether light affects it.
    pub is_lit: Mask<L>,
    origin: Vec3<L>,
    facing: Vec3<L>,
    /// What it emits, and reflects of the ambient light.
    indirect: Vec3<L>,
    opacity: Float<L>,
}

#[lanes]
impl<L: Lanes> LitSurface<L> {
    pub fn receiver(&self) -> Receiver<L> {
        let Brdf { normal, toward_eye, .. } = self.brdf;
        Receiver { origin: self.origin, facing: self.facing, normal, toward_eye }
    }

    /// The outgoing radiance, given the radiance reflected from the punctual lights.
    pub fn radiance(&self, direct: Vec3<L>) -> Vec3<L> {
        (self.indirect + direct) * self.opacity
    }
}

/// `low`: the base colour with its texture's mean, and no light.
#[lanes]
pub fn flat<L: Lanes>(l: L, triangle: &MeshTriangle<L>, material: &Material<L>, ray: &Ray<L>) -> Vec3<L> {
    let color = material.flat_color;
    l.when(triangle.mesh.colors.ne(NONE), color, |l| {
        let (tint, _) =
            triangle.attribute(l, triangle.mesh.colors, ray.cross(triangle.corners).barycentrics(), 1.0);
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
    interaction: &SurfaceInteraction<L>,
    material: &Material<L>,
    may_bounce: Mask<L>,
) -> (Response<L>, Vec3<L>) {
    let (color, normal) =
        (interaction.base_color(l, material), interaction.shading_normal(l, material, false));
    let lit = !material.flags.has(material_flags::UNLIT);
    let brightness = lit.select(0.2 + 0.8 * normal.dot(interaction.toward_eye).abs(), 1.0);
    let polish = l.when(may_bounce & lit & material.metallic.gt(0.0), Float::from(0.0), |l| {
        let (metallic, roughness) = interaction.metallic_roughness(l, material);
        metallic * (1.0 - roughness)
    });
    let response = Response { mirror: color * polish, through: Vec3::splat(0.0), normal };
    (response, color * (brightness * (1.0 - polish)))
}

/// `high` and `veryhigh`: glTF's model under the scene's lights, with thin glass and blending.
#[lanes]
pub fn lit<L: Lanes>(
    l: L,
    scene: SceneView<L>,
    interaction: &SurfaceInteraction<L>,
    material: &Material<L>,
    may_bounce: Mask<L>,
) -> (Response<L>, LitSurface<L>) {
    let (color, normal) =
        (interaction.base_color(l, material), interaction.shading_normal(l, material, true));
    let (metallic, roughness) = interaction.metallic_roughness(l, material);
    let is_lit = !material.flags.has(material_flags::UNLIT);
    let glass = material.transmission * (1.0 - metallic);
    let diffuse = color * (1.0 - metallic - glass).max(0.0);
    let (toward_eye, f0) = (interaction.toward_eye, fresnel::f0(color, metallic));

    // One mirror ray replaces the specular lobe only on smooth surfaces; ambient light approximates the rest.
    let smoothness = (1.0 - roughness * 4.0).max(0.0).lerp(1.0 - roughness, metallic);
    let polish = (may_bounce & is_lit).select(smoothness, 0.0);
    let cosine = normal.dot(toward_eye);
    let mirror = fresnel::schlick(f0, cosine) * polish;
    let unmirrored = 1.0 - fresnel::schlick_dielectric(cosine) * polish;

    let scattered_share =
        l.when(metallic.gt(0.0), 0.0.into(), |_| multiple_scattering(roughness * roughness, cosine.abs()));
    let multiple = color * color * (metallic * scattered_share);
    let albedo =
        diffuse * unmirrored + color * (metallic * (1.0 - polish - scattered_share).max(0.0)) + multiple;
    let ambient = light::ambient(l, scene) * albedo * interaction.ambient_occlusion(l, material);
    let emitted = material.emissive * interaction.sample(l, material, Map::Emissive);
    let opacity = material::opacity(l, scene.context.features, interaction, material);
    let surface = LitSurface {
        brdf: Brdf { normal, toward_eye, diffuse, multiple, f0, roughness },
        is_lit,
        origin: interaction.spawn_origin(),
        facing: interaction.plane.facing,
        indirect: is_lit.select(ambient + emitted, color * (1.0 - glass)),
        opacity,
    };
    let through = if scene.context.features.translucency {
        Vec3::splat(1.0).lerp(color * unmirrored * glass, opacity)
    } else {
        Vec3::splat(0.0)
    };
    (Response { mirror: mirror * opacity, through, normal }, surface)
}
