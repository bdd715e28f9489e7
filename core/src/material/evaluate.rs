//! From a material's factors and textures to its BSDF parameters at a point.

use super::bsdf::{BsdfParameters, CLEAR_ROUGHNESS, Coat};
use super::media::Media;
use super::microfacet::Ggx;
use super::opacity;
use crate::context::Features;
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, ExtensionMap, Map, Material, MaterialExtensions};
use crate::math::pow2;
use crate::sampling::Frame;
use crate::surface::SurfaceInteraction;

/// A material at one point.
pub struct EvaluatedMaterial<L: Lanes> {
    /// How it scatters.
    pub parameters: BsdfParameters<L>,
    /// Its opacity under alpha blending.
    pub opacity: Float<L>,
    /// The media on the ray's side of the surface, and on the far side.
    pub media: [Media<L>; 2],
}

/// The texel of each [`ExtensionMap`], or white.
type Texels<L> = [Vec3<L>; ExtensionMap::ALL.len()];

#[lanes]
impl<L: Lanes> EvaluatedMaterial<L> {
    /// The surface that a ray meets from within `media`.
    pub fn new(
        l: L,
        features: Features,
        interaction: &SurfaceInteraction<L>,
        material: &Material<L>,
        media: Media<L>,
    ) -> Self {
        l.outlined(|l| Self::inline(l, features, interaction, material, media))
    }

    /// The same with no call, for the one caller that is worth a copy of its own.
    pub fn inline(
        l: L,
        features: Features,
        interaction: &SurfaceInteraction<L>,
        material: &Material<L>,
        media: Media<L>,
    ) -> Self {
        let address = interaction.primitive.material + material.extensions;
        let extensions = l.when(
            material.extensions.is_nonzero() & features.material_extensions,
            MaterialExtensions::plain(),
            |l| MaterialExtensions::load(l, Buffer::Library, address),
        );
        let textured = TexturedExtensions {
            interaction,
            extensions,
            address,
            texels: extension_texels(l, interaction, &extensions, address),
        };
        let (metallic, roughness) = interaction.metallic_roughness(l, material);
        let normal = facing_eye(interaction, interaction.shading_normal(l, material, true));
        let refracts = extensions.volume & material.transmission.gt(0.0) & features.volumes;
        // Only a perfectly smooth sheet lets every kind of light be sampled through it.
        let is_window = material.transmission.gt(0.0) & !refracts & roughness.lt(CLEAR_ROUGHNESS);
        let surface = textured.surface(
            l,
            material,
            Frame::around(normal),
            is_window.select(Float::from(0.0), roughness),
        );
        let (media, eta) = l.when(refracts, ([media; 2], extensions.ior), |l| {
            let [before, beyond] = media.around(address, interaction.is_outside());
            let eta = beyond.innermost(l).ior.over(before.innermost(l).ior);
            // With equal indices, every microfacet would refract into the same direction.
            let too_alike = (eta - 1.0).abs().lt(pow2(-10)) & !surface.is_smooth();
            ([before, beyond], too_alike.select(Float::from(1.0 + pow2(-10)), eta))
        });
        let parameters = BsdfParameters {
            base_color: interaction.base_color(l, material).max(Vec3::splat(0.0)).flush_to_zero(),
            metallic: metallic.min(1.0).flush_to_zero(),
            transmission: (material.transmission * textured.texel(ExtensionMap::Transmission).x)
                .min(1.0)
                .flush_to_zero(),
            specular: (extensions.specular * textured.texel(ExtensionMap::Specular).x)
                .min(1.0)
                .flush_to_zero(),
            specular_color: extensions.specular_color * textured.texel(ExtensionMap::SpecularColor),
            eta,
            refracts,
            surface,
            coat: textured.coat(l, features, surface),
        };
        Self { parameters, opacity: opacity(l, features, interaction, material), media }
    }
}

/// A shading normal, turned just enough that the eye is above it.
#[lanes]
fn facing_eye<L: Lanes>(interaction: &SurfaceInteraction<L>, normal: Vec3<L>) -> Vec3<L> {
    let least = interaction.toward_eye.dot(interaction.plane.facing).clamp(pow2(-16), pow2(-6));
    let lack = (least - normal.dot(interaction.toward_eye)).max(0.0);
    (normal + interaction.toward_eye * lack).flush_to_zero().normalize_or(interaction.toward_eye)
}

/// Reads all of the extensions' textures in one loop, so that a kernel holds one copy of their filtering code.
#[lanes]
fn extension_texels<L: Lanes>(
    l: L,
    interaction: &SurfaceInteraction<L>,
    extensions: &MaterialExtensions<L>,
    address: Uint<L>,
) -> Texels<L> {
    let white = [Vec3::splat(1.0); ExtensionMap::ALL.len()];
    l.when(extensions.maps.is_nonzero(), white, |l| {
        let (_, texels) = l.iterate((extensions.maps, white), |l, (maps, mut texels)| {
            let map = maps.trailing_zeros();
            let texel = interaction.sample_at(l, address + MaterialExtensions::texture_offset(map));
            for (k, slot) in texels.iter_mut().enumerate() {
                *slot = map.eq(k as u32).select(texel, *slot);
            }
            let left = maps & (maps - 1);
            (left.is_nonzero(), (left, texels))
        });
        texels
    })
}

/// A material's extensions, with their textures sampled at one point.
///
/// Outlined code takes a copy, so that SIMD lanes write one to memory only when they call it.
#[derive(Clone, Copy)]
struct TexturedExtensions<'a, L: Lanes> {
    interaction: &'a SurfaceInteraction<'a, L>,
    extensions: MaterialExtensions<L>,
    address: Uint<L>,
    texels: Texels<L>,
}

#[lanes]
impl<L: Lanes> TexturedExtensions<'_, L> {
    fn texel(&self, map: ExtensionMap) -> Vec3<L> {
        self.texels[map as usize]
    }

    fn has(&self, map: ExtensionMap) -> Mask<L> {
        self.extensions.maps.has(map.bit())
    }

    fn texture(&self, map: ExtensionMap) -> Uint<L> {
        self.address + MaterialExtensions::texture_offset((map as u32).into())
    }

    fn surface(&self, l: L, material: &Material<L>, frame: Frame<L>, roughness: Float<L>) -> Ggx<L> {
        let (interaction, texel) = (self.interaction, self.texel(ExtensionMap::Anisotropy));
        let strength = (self.extensions.anisotropy * texel.z).min(1.0).flush_to_zero();
        let frame = l.when(strength.gt(0.0), frame, |l| {
            let this = *self;
            l.outlined(move |l| {
                let mapped = this.has(ExtensionMap::Anisotropy);
                let [x, y] =
                    mapped.select([texel.x * 2.0 - 1.0, texel.y * 2.0 - 1.0], [1.0.into(), 0.0.into()]);
                let [cos, sin] = this.extensions.anisotropy_turn;
                let own =
                    mapped.select(this.texture(ExtensionMap::Anisotropy), SurfaceInteraction::<L>::FIRST_UVS);
                let texture = material
                    .flags
                    .has(Map::Normal.bit())
                    .select(interaction.primitive.texture_address(Map::Normal), own);
                let [tangent, bitangent] = interaction.tangents(l, texture, interaction.smooth_normal(l).0);
                frame.turned_to(tangent * (x * cos - y * sin) + bitangent * (x * sin + y * cos))
            })
        });
        Ggx::new(frame, roughness.min(1.0), strength)
    }

    fn coat(&self, l: L, features: Features, fallback: Ggx<L>) -> Coat<L> {
        let (interaction, extensions) = (self.interaction, &self.extensions);
        let strength =
            (extensions.clearcoat * self.texel(ExtensionMap::Clearcoat).x).min(1.0).flush_to_zero();
        let exists = strength.gt(0.0) & features.coats;
        let (map, is_mapped) =
            (ExtensionMap::ClearcoatNormal, exists & self.has(ExtensionMap::ClearcoatNormal));
        let (outward, side) = l.when(exists, State::zero(), |l| l.outlined(|l| interaction.smooth_normal(l)));
        let normal = l.when(is_mapped, outward, |l| {
            let (texture, texel, scale) =
                (self.texture(map), self.texel(map), extensions.clearcoat_normal_scale);
            l.outlined(move |l| interaction.apply_normal_map(l, texture, texel, scale, outward))
        });
        let surface = l.when(exists, fallback, |l| {
            let roughness = extensions.clearcoat_roughness * self.texel(ExtensionMap::ClearcoatRoughness).y;
            l.outlined(move |_| {
                Ggx::new(
                    Frame::around(facing_eye(interaction, normal * side)),
                    roughness.min(1.0),
                    0.0.into(),
                )
            })
        });
        Coat { exists, strength, surface }
    }
}
