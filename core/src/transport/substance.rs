//! From a hit to the material there.

use super::bsdf::Layers;
use super::media::Media;
use super::microfacet::{Frame, Ggx};
use crate::kernel::Features;
use crate::lanes::{Float, Lanes, Mask, Uint, Vec3, lanes};
use crate::layout::{Buffer, Finish, FinishMap, Map, Material, material_flags};
use crate::math::pow2;
use crate::shade::contact::Contact;
use crate::shade::texture::Footprint;
use crate::surface::Facet;

/// Thin glass that is smoother than this counts as perfectly smooth. Only then can lights be sampled through it.
const WINDOW_ROUGHNESS: f32 = 0.125;

/// A surface at one point.
pub struct Substance<L: Lanes> {
    /// How it scatters.
    pub layers: Layers<L>,
    /// The share of it that is there at all.
    pub opacity: Float<L>,
    /// The solids before it and beyond it.
    pub media: [Media<L>; 2],
}

/// The texel of each [`FinishMap`], or white.
type Texels<L> = [Vec3<L>; FinishMap::ALL.len()];

/// The share of a point that blending leaves.
#[lanes]
pub fn opacity<L: Lanes>(
    l: L,
    features: Features,
    (facet, material): (&Facet<L>, &Material<L>),
    weights: [Float<L>; 2],
    footprint: Option<&Footprint<L>>,
) -> Float<L> {
    let blended = material.flags.has(material_flags::BLENDED) & features.translucency;
    l.when(blended, 1.0.into(), |l| l.outlined(|l| facet.alpha(l, material, weights, footprint)))
}

/// The radiance that a point emits where it is opaque. An unlit material emits its colour.
#[lanes]
pub fn emission<L: Lanes>(
    l: L,
    (facet, material): (&Facet<L>, &Material<L>),
    weights: [Float<L>; 2],
    footprint: Option<&Footprint<L>>,
) -> Vec3<L> {
    let emitted = l.when(material.emissive.greatest().gt(0.0), material.emissive, |l| {
        material.emissive * facet.sample(l, material, Map::Emissive, weights, footprint)
    });
    l.when(material.flags.has(material_flags::UNLIT), emitted, |l| {
        l.outlined(|l| facet.base_color(l, material, weights, footprint))
    })
    .min(Vec3::splat(pow2(30)))
    .tidy()
}

#[lanes]
impl<L: Lanes> Substance<L> {
    /// The surface that a ray meets from within `media`.
    pub fn new(
        l: L,
        features: Features,
        contact: &Contact<L>,
        material: &Material<L>,
        media: Media<L>,
    ) -> Self {
        l.outlined(|l| {
            let address = contact.facet.material + material.finish;
            let finish = l.when(material.finish.is_nonzero() & features.finishes, Finish::plain(), |l| {
                Finish::load(l, Buffer::Library, address)
            });
            let mapped =
                Mapped { contact, finish, address, texels: finish_texels(l, contact, &finish, address) };
            let (metallic, roughness) = contact.metallic_roughness(l, material);
            let normal = facing_eye(contact, contact.shading_normal(l, material, true));
            let refracts = finish.volume & material.transmission.gt(0.0) & features.volumes;
            let is_window = material.transmission.gt(0.0) & !refracts & roughness.lt(WINDOW_ROUGHNESS);
            let surface = mapped.surface(
                l,
                material,
                Frame::around(normal),
                is_window.select(Float::from(0.0), roughness),
            );
            let (media, eta) = l.when(refracts, ([media; 2], finish.ior), |l| {
                let [before, beyond] = media.around(address, contact.is_outside());
                let eta = beyond.innermost(l).ior.over(before.innermost(l).ior);
                // Between equal indices every facet would give the same direction.
                let too_alike = (eta - 1.0).abs().lt(pow2(-10)) & !surface.is_polished();
                ([before, beyond], too_alike.select(Float::from(1.0 + pow2(-10)), eta))
            });
            let layers = Layers {
                base_color: contact.base_color(l, material).max(Vec3::splat(0.0)).tidy(),
                metallic: metallic.min(1.0).tidy(),
                transmission: (material.transmission * mapped.texel(FinishMap::Transmission).x)
                    .min(1.0)
                    .tidy(),
                specular: (finish.specular * mapped.texel(FinishMap::Specular).x).min(1.0).tidy(),
                specular_color: finish.specular_color * mapped.texel(FinishMap::SpecularColor),
                eta,
                refracts,
                surface,
                coat: if features.coats { Some(mapped.coat(l, surface)) } else { None },
            };
            let point = (contact.facet, material);
            Self {
                layers,
                opacity: opacity(l, features, point, contact.weights, contact.footprint.as_ref()),
                media,
            }
        })
    }
}

/// A shading normal, turned just enough that the eye is above it.
#[lanes]
fn facing_eye<L: Lanes>(contact: &Contact<L>, normal: Vec3<L>) -> Vec3<L> {
    let least = contact.toward_eye.dot(contact.plane.facing).clamp(pow2(-16), pow2(-6));
    let lack = (least - normal.dot(contact.toward_eye)).max(0.0);
    (normal + contact.toward_eye * lack).tidy().normalize_or(contact.toward_eye)
}

/// One loop reads all of a finish's textures, so that a kernel holds one copy of the filter for them.
#[lanes]
fn finish_texels<L: Lanes>(l: L, contact: &Contact<L>, finish: &Finish<L>, address: Uint<L>) -> Texels<L> {
    let white = [Vec3::splat(1.0); FinishMap::ALL.len()];
    l.when(finish.maps.is_nonzero(), white, |l| {
        let (_, texels) = l.iterate((finish.maps, white), |l, (maps, mut texels)| {
            let map = maps.trailing_zeros();
            let texel = contact.sample_at(l, address + Finish::texture_offset(map));
            for (k, slot) in texels.iter_mut().enumerate() {
                *slot = map.eq(k as u32).select(texel, *slot);
            }
            let left = maps & (maps - 1);
            (left.is_nonzero(), (left, texels))
        });
        texels
    })
}

/// A finish at one point.
struct Mapped<'a, L: Lanes> {
    contact: &'a Contact<'a, L>,
    finish: Finish<L>,
    address: Uint<L>,
    texels: Texels<L>,
}

#[lanes]
impl<L: Lanes> Mapped<'_, L> {
    fn texel(&self, map: FinishMap) -> Vec3<L> {
        self.texels[map as usize]
    }

    fn has(&self, map: FinishMap) -> Mask<L> {
        self.finish.maps.has(map.bit())
    }

    fn texture(&self, map: FinishMap) -> Uint<L> {
        self.address + Finish::texture_offset((map as u32).into())
    }

    fn surface(&self, l: L, material: &Material<L>, frame: Frame<L>, roughness: Float<L>) -> Ggx<L> {
        let (contact, texel) = (self.contact, self.texel(FinishMap::Anisotropy));
        let strength = (self.finish.anisotropy * texel.z).min(1.0).tidy();
        let frame = l.when(strength.gt(0.0), frame, |l| {
            l.outlined(|l| {
                let mapped = self.has(FinishMap::Anisotropy);
                let [x, y] =
                    mapped.select([texel.x * 2.0 - 1.0, texel.y * 2.0 - 1.0], [1.0.into(), 0.0.into()]);
                let [cos, sin] = self.finish.anisotropy_turn;
                let own = mapped.select(self.texture(FinishMap::Anisotropy), Contact::<L>::FIRST_UVS);
                let texture = material
                    .flags
                    .has(Map::Normal.bit())
                    .select(contact.facet.texture_address(Map::Normal), own);
                let [tangent, bitangent] = contact.tangents(l, texture, contact.smooth_normal().0);
                frame.turned_to(tangent * (x * cos - y * sin) + bitangent * (x * sin + y * cos))
            })
        });
        Ggx::new(frame, roughness.min(1.0), strength)
    }

    fn coat(&self, l: L, fallback: Ggx<L>) -> (Float<L>, Ggx<L>) {
        let (contact, finish) = (self.contact, &self.finish);
        let strength = (finish.clearcoat * self.texel(FinishMap::Clearcoat).x).min(1.0).tidy();
        let surface = l.when(strength.gt(0.0), fallback, |l| {
            l.outlined(|l| {
                let ((outward, side), map) = (contact.smooth_normal(), FinishMap::ClearcoatNormal);
                let normal = l.when(self.has(map), outward, |l| {
                    contact.bend(
                        l,
                        self.texture(map),
                        self.texel(map),
                        finish.clearcoat_normal_scale,
                        outward,
                    )
                });
                let roughness = finish.clearcoat_roughness * self.texel(FinishMap::ClearcoatRoughness).y;
                Ggx::new(Frame::around(facing_eye(contact, normal * side)), roughness.min(1.0), 0.0.into())
            })
        });
        (strength, surface)
    }
}
