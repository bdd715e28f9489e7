//! How a surface is shaded at each fidelity.

use super::shadows::Shadows;
use crate::Fidelity;
use crate::context::{Features, SceneView};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Map, Material, NONE, material_flags};
use crate::light::{self, IncidentLight};
use crate::material::{self, Brdf, fresnel, multiple_scattering};
use crate::surface::{Primitive, SurfaceInteraction};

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
    facing: Vec3<L>,
    /// What it emits, and reflects of the ambient light.
    indirect: Vec3<L>,
    opacity: Float<L>,
}

#[lanes]
impl<L: Lanes> LitSurface<L> {
    /// The radiance that it reflects at a position from the lights of index `first` on, as far as their shadows go.
    pub fn direct_light(
        &self,
        l: L,
        scene: SceneView<L>,
        position: Vec3<L>,
        (first, shadows): (Uint<L>, Option<Shadows<L>>),
    ) -> Vec3<L> {
        let (Self { brdf, facing, .. }, eye_area) = (self, self.brdf.eye_area());
        let (has_shadows, shadows) =
            (shadows.is_some(), shadows.unwrap_or(Shadows::none(scene.view.light_count)));
        let (_, sum) = l.iterate(((first, shadows), Vec3::splat(0.0)), |l, ((index, shadows), sum)| {
            let light = IncidentLight::new(l, scene, index, position, brdf.toward_eye);
            let (transmittance, shadows) = (light.needs_shadow(*facing) & has_shadows)
                .select(shadows.take(scene.context.features.translucency), (Vec3::splat(1.0), shadows));
            let shines = self.is_lit & light.reaches(*facing) & transmittance.greatest().gt(0.0);
            let sum = l.when(shines, sum, |_| {
                sum + brdf.eval(eye_area, light.direction, light.angular_radius)
                    * (light.illuminance * transmittance)
            });
            (self.is_lit & (index + 1).lt(shadows.end), ((index + 1, shadows), sum))
        });
        sum
    }

    /// The outgoing radiance, given what it reflects of some punctual lights. Only the first of those count the rest.
    pub fn radiance(&self, direct: Vec3<L>, is_first: Mask<L>) -> Vec3<L> {
        (is_first.select(self.indirect, Vec3::splat(0.0)) + direct) * self.opacity
    }
}

/// `low`: the base colour with its texture's mean, and no light.
#[lanes]
pub fn flat<L: Lanes>(l: L, primitive: &Primitive<L>, material: &Material<L>) -> Vec3<L> {
    let color = material.flat_color;
    l.when(primitive.mesh.colors.ne(NONE), color, |l| {
        let (tint, _) = primitive.tint(l);
        (color * tint).min(Vec3::splat(1.0))
    })
}

/// Whether shading reads none of a material's textures, and reflects nothing.
#[lanes]
pub fn is_plain<L: Lanes>(material: &Material<L>, fidelity: Fidelity, features: Features) -> Mask<L> {
    if fidelity == Fidelity::Medium {
        return !material.flags.has(Map::BaseColor.bit()) & material.metallic.le(0.0);
    }
    !material.flags.has(Map::ALL_BITS)
        & ((material.metallic.le(0.0) & material.roughness.ge(0.25)) | !features.mirrors)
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
