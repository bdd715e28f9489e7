//! Approximates a material with specular rays alone.

use super::{Onward, Scattered};
use crate::context::SceneView;
use crate::lanes::{Float, Lanes, State, Vec3, each, lanes};
use crate::layout::{Buffer, Irradiance, Material, NONE, material_flags};
use crate::light::{self, LightSampler, background};
use crate::material::{Bsdf, emission};
use crate::surface::SurfaceInteraction;
use crate::variation::Atmosphere;

/// A point's outgoing radiance, apart from its punctual lights.
#[derive(Clone, Copy, State)]
pub struct Outgoing<L: Lanes> {
    emitted: Vec3<L>,
    /// The reflected light of the ambient term and the environment map.
    ambient: Vec3<L>,
    /// The opacity, or 0 for an unlit material.
    lit_share: Float<L>,
}

#[lanes]
impl<L: Lanes> Outgoing<L> {
    /// The total radiance, given the radiance reflected from the punctual lights.
    pub fn radiance(&self, direct: Vec3<L>) -> Vec3<L> {
        self.emitted + (self.ambient + direct) * self.lit_share
    }
}

/// The rays that leave a point, and its outgoing radiance. The [`Scattered`]'s own radiance is left at zero.
#[lanes]
pub fn respond<L: Lanes>(
    l: L,
    scene: SceneView<L>,
    interaction: &SurfaceInteraction<L>,
    material: &Material<L>,
    bsdf: &Bsdf<L>,
    opacity: Float<L>,
) -> (Scattered<L>, Outgoing<L>) {
    let (parameters, normal) = (&bsdf.parameters, bsdf.parameters.surface.frame.normal);
    let (cosine, mirrored) = (interaction.toward_eye.dot(normal), (-interaction.toward_eye).reflect(normal));
    let split = parameters.split(l, cosine);

    // A mirror ray is weighted by the surface's smoothness; ambient and environment light approximate the rest.
    let smoothness = |roughness: Float<L>| (1.0 - roughness * 4.0).max(0.0);
    let roughness = parameters.surface.roughness();
    let polish =
        smoothness(roughness).lerp(1.0 - roughness, parameters.metallic.max(parameters.transmission));
    let mirror = split.reflected * (bsdf.coat_transmittance * polish);
    // What a metal scatters more than once is part of its diffuse lobe.
    let multiple = parameters.metallic * parameters.surface.multiple_scattering(interaction.toward_eye);
    let haze = parameters.split(l, cosine.lerp(1.0.into(), roughness)).reflected
        * (bsdf.coat_transmittance * (1.0 - polish - multiple).max(0.0));
    let (mirror, haze) = l.when(parameters.coat.exists, (mirror, haze), |_| {
        let polish = smoothness(parameters.coat.surface.roughness());
        (
            mirror + parameters.coat.reflectance(cosine) * polish,
            haze + (1.0 - bsdf.coat_transmittance) * (1.0 - polish),
        )
    });

    let [around, ahead] =
        each([normal, mirrored], |direction| l.outlined(|l| surroundings(l, scene, direction)));
    let lit_share = material.flags.has(material_flags::UNLIT).select(Float::from(0.0), opacity);
    let outgoing = Outgoing {
        emitted: emission(l, interaction, material) * opacity,
        ambient: (bsdf.diffuse.reflected * around + haze * ahead)
            * interaction.ambient_occlusion(l, material),
        lit_share,
    };
    let (transmitted, none) = (split.transmitted * (bsdf.coat_transmittance * lit_share), Vec3::splat(0.0));
    let scattered = Scattered {
        radiance: none,
        reflected: Onward { weight: mirror * lit_share, direction: mirrored },
        refracted: Onward {
            weight: parameters.refracts.select(transmitted, none),
            direction: parameters.refract(interaction.toward_eye, normal, &split),
        },
        through: parameters.refracts.select(none, transmitted) + (1.0 - opacity),
    };
    (scattered, outgoing)
}

/// The radiance of a white diffuse surface that faces a direction, under the ambient light and the environment map.
#[lanes]
fn surroundings<L: Lanes>(l: L, scene: SceneView<L>, direction: Vec3<L>) -> Vec3<L> {
    let light_tables = LightSampler::new(l, scene).light_tables;
    let mut environment_map = l.when(light_tables.quarters.ne(NONE), Vec3::splat(0.0), |l| {
        Irradiance::load(l, Buffer::Library, light_tables.irradiance)
            .along(background::to_local(l, scene, direction))
    });
    if let Some(atmosphere) = Atmosphere::of(l, scene) {
        environment_map = environment_map * atmosphere.background;
    }
    light::ambient(l, scene) + environment_map
}
