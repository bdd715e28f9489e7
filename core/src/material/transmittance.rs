//! The transmittance of one surface for shadow rays, which do not refract.

use super::{Bsdf, EvaluatedMaterial, opacity, resolve};
use crate::context::{Features, SceneView};
use crate::hit::Hit;
use crate::lanes::{Float, Lanes, Mask, State, Vec3, lanes};
use crate::layout::{Buffer, ExtensionMap, Map, Material, MaterialExtensions, material_flags};
use crate::surface::{Primitive, SurfaceInteraction};
use crate::trace::Segment;

/// How transmissive materials filter shadows.
pub trait Glass<L: Lanes>: Copy {
    /// Whether an unlit material transmits too.
    const UNLIT_TRANSMITS: bool;

    /// The share of light that passes a transmissive material, at a distance from the last surface on the ray.
    fn transmittance(
        self,
        l: L,
        features: Features,
        point: &SurfaceInteraction<L>,
        material: &Material<L>,
        distance: Float<L>,
    ) -> Vec3<L>;
}

/// Transmissive materials tint shadows by their base colour.
#[derive(Clone, Copy)]
pub struct TintedGlass<const UNLIT_TRANSMITS: bool>;

/// Only clear, lit materials transmit, as their BSDF does.
#[derive(Clone, Copy)]
pub struct PhysicalGlass<L: Lanes> {
    /// The BSDF's two random numbers.
    pub random: [Float<L>; 2],
    /// Whether solids transmit as windows do. They must for a punctual light, which no refracted path can hit.
    pub passes_solids: Mask<L>,
}

#[lanes]
impl<L: Lanes, const UNLIT: bool> Glass<L> for TintedGlass<UNLIT> {
    const UNLIT_TRANSMITS: bool = UNLIT;

    fn transmittance(
        self,
        l: L,
        features: Features,
        point: &SurfaceInteraction<L>,
        material: &Material<L>,
        _: Float<L>,
    ) -> Vec3<L> {
        tint(l, features.material_extensions, point, material)
    }
}

#[lanes]
impl<L: Lanes> Glass<L> for PhysicalGlass<L> {
    const UNLIT_TRANSMITS: bool = false;

    fn transmittance(
        self,
        l: L,
        features: Features,
        point: &SurfaceInteraction<L>,
        material: &Material<L>,
        distance: Float<L>,
    ) -> Vec3<L> {
        let evaluated = EvaluatedMaterial::new(l, features, point, material, State::zero());
        let bsdf = Bsdf::new(l, &evaluated.parameters, point.toward_eye, Some(self.random));
        let transmittance = bsdf.straight_transmittance(l, self.passes_solids);
        if features.volumes {
            return transmittance * evaluated.media[0].innermost(l).transmittance(l, distance);
        }
        transmittance
    }
}

/// The transmittance of the surface that a shadow ray hits.
#[lanes]
pub fn surface_transmittance<L: Lanes, G: Glass<L>>(
    l: L,
    scene: SceneView<L>,
    segment: &Segment<L>,
    hit: Hit<L>,
    glass: G,
) -> Vec3<L> {
    let features = scene.context.features;
    let mut primitive = Primitive::load(l, scene.context, &scene.view.world, hit, &segment.query().ray);
    let material = resolve(l, scene, &mut primitive, hit);
    if scene.context.is_phong() {
        return material.flags.has(material_flags::SHADOWLESS).select(Vec3::splat(1.0), Vec3::splat(0.0));
    }
    let interaction = SurfaceInteraction::without_footprint(l, &primitive, segment.direction);
    let may_transmit = !material.flags.has(material_flags::UNLIT) | G::UNLIT_TRANSMITS;
    let transmitted = l.when(material.transmission.gt(0.0) & may_transmit, Vec3::splat(0.0), |l| {
        glass.transmittance(l, features, &interaction, &material, segment.length_to(hit))
    });
    Vec3::splat(1.0).lerp(transmitted, opacity(l, features, &interaction, &material))
}

/// The base colour, times the fraction of the material that is transmissive and not metallic.
#[lanes]
fn tint<L: Lanes>(
    l: L,
    material_extensions: bool,
    interaction: &SurfaceInteraction<L>,
    material: &Material<L>,
) -> Vec3<L> {
    let address = interaction.primitive.material + material.extensions;
    let maps = l.when(material.extensions.is_nonzero() & material_extensions, 0.into(), |l| {
        MaterialExtensions::load(l, Buffer::Library, address).maps
    });
    let transmission = l.when(maps.has(ExtensionMap::Transmission.bit()), material.transmission, |l| {
        let texture =
            address + MaterialExtensions::texture_offset((ExtensionMap::Transmission as u32).into());
        (material.transmission * interaction.sample_at(l, texture).x).min(1.0)
    });
    let metallic = (material.metallic * interaction.sample(l, material, Map::MetallicRoughness).z).min(1.0);
    interaction.base_color(l, material) * (transmission * (1.0 - metallic))
}
