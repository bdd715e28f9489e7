//! The fidelity `phong`: OpenGL's fixed lighting, as MuJoCo's renderer uses it. Colours are a display's values.
//!
//! MuJoCo draws the lights that cast no shadow in one pass, and adds a pass for each other light. Each pass is clamped
//! to 1 before the texture multiplies it. Mirror images and translucent surfaces take one pass, with no shadows.

use super::horizon::{self, Horizon};
use super::response::Response;
use super::{Branch, Direct, Path, Shadows};
use crate::color::encode_srgb;
use crate::context::{Features, SceneView};
use crate::hit::Hit;
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, Map, Material, NONE, PhongMaterial, material_flags};
use crate::light::phong::{self, IncidentTerms};
use crate::material;
use crate::math::TINY;
use crate::surface::SurfaceInteraction;
use crate::trace::Tracer;

/// MuJoCo takes any alpha from this on to be opaque.
const OPAQUE: f32 = 0.995;

/// A highlight ends where its exponent times its squared sine reaches this. It is then below a thousandth of its peak.
const HIGHLIGHT_WIDTH: f32 = 14.0;

/// A point of a surface, before it is lit.
#[derive(Clone, Copy, State)]
struct Surface<L: Lanes> {
    is_lit: Mask<L>,
    color: Vec3<L>,
    emission: Vec3<L>,
    texel: Vec3<L>,
    specular: Float<L>,
    shininess: Float<L>,
    opacity: Float<L>,
    normal: Vec3<L>,
    toward_eye: Vec3<L>,
}

/// Whether shading reads none of a material's textures, and reflects nothing.
#[lanes]
pub fn is_plain<L: Lanes>(material: &Material<L>, features: Features) -> Mask<L> {
    !material.flags.has(Map::ALL_BITS | material_flags::PHONG_TEXTURE)
        & !(material.phong.is_nonzero() & features.mirrors)
}

#[lanes]
impl<L: Lanes, T: Tracer<L>> Direct<'_, L, T> {
    /// Scatters a path, and adds its hit's colour under the lights from an index on, as far as their shadows go.
    pub(super) fn light_phong(&self, l: L, path: Path<L>, lights: (Uint<L>, Option<Shadows<L>>)) -> Path<L> {
        let (scene, Branch { throughput, hit, .. }) = (self.scene, path.current);
        let depth = path.mirrored.select(Float::from(0.0), hit.t);
        let horizon = Horizon::new(l, scene, &path.ray, depth);
        let hit = horizon.is_beyond_sky.select(Hit::none(hit.t), hit);
        // A mirror dims what it shows before that is lit, so highlights keep their strength.
        let (dimming, weight) =
            path.mirrored.select((throughput, Vec3::splat(1.0)), (Vec3::splat(1.0), throughput));
        let (next, (color, opacity)) = self.scatter(
            l,
            Path { current: Branch { hit, ..path.current }, ..path },
            |l, interaction, material, may_bounce| {
                let (response, surface) =
                    Surface::new(l, scene.context.features, interaction, material, may_bounce);
                let dimmed = Surface {
                    color: surface.color * dimming,
                    emission: surface.emission * dimming,
                    ..surface
                };
                let is_shadowed = !path.mirrored & surface.opacity.eq(1.0);
                let color =
                    l.outlined(|l| dimmed.shade(l, scene, path.ray.point(hit.t), lights, is_shadowed));
                (response, (color, surface.opacity))
            },
        );
        let is_first = lights.0.eq(0);
        let color = l.when(!hit.exists() & !path.mirrored & is_first, color, |l| {
            l.outlined(|l| horizon::sky(l, scene, &path.ray))
        });
        let (clear, veil) = horizon.veil(l, scene, depth);
        let color = color * clear + is_first.select(veil, Vec3::splat(0.0));
        Path { radiance: next.radiance + color * weight * hit.exists().select(opacity, 1.0), ..next }
    }
}

#[lanes]
impl<L: Lanes> Surface<L> {
    /// A material with no Phong terms is matte, and has its colour texture.
    fn new(
        l: L,
        features: Features,
        interaction: &SurfaceInteraction<L>,
        material: &Material<L>,
        may_bounce: Mask<L>,
    ) -> (Response<L>, Self) {
        let (primitive, white) = (interaction.primitive, Vec3::splat(1.0));
        let address = primitive.material + material.phong;
        let terms = l.when(material.phong.is_nonzero(), State::zero(), |l| {
            PhongMaterial::load(l, Buffer::Library, address)
        });
        let is_displayed = material.flags.has(material_flags::PHONG_TEXTURE);
        let texel = l.when(is_displayed | material.flags.has(Map::BaseColor.bit()), white, |l| {
            let own = address + PhongMaterial::<L>::QUADS;
            interaction.sample_at(l, is_displayed.select(own, primitive.texture_address(Map::BaseColor)))
        });
        let (linear_texel, texel) = is_displayed.select((white, texel), (texel, white));
        let is_repainted = l.when((features.paints || features.variations).into(), false.into(), |l| {
            (primitive.material(l).base_color - material.base_color).reach().gt(0.0)
        });
        let is_tinted =
            primitive.mesh.colors.ne(NONE) | (material.flags.has(Map::BaseColor.bit()) & !is_displayed);
        let color = l.when(material.phong.eq(0) | is_repainted | is_tinted, terms.color, |l| {
            (material.base_color * primitive.tint(l).0 * linear_texel).map(|value| encode_srgb(value))
        });
        let emission =
            l.when(material.emissive.greatest().gt(0.0) & features.rich_materials, Vec3::splat(0.0), |l| {
                (material.emissive * interaction.sample(l, material, Map::Emissive))
                    .map(|value| encode_srgb(value))
            });

        let (outward, side) = interaction.smooth_normal(l);
        let is_faded = terms.back_fade.gt(0.0) & !interaction.is_outside();
        let alpha = material::opacity(l, features, interaction, material) * (1.0 - material.transmission);
        let clear = 1.0 - is_faded.select(alpha * (1.0 - terms.back_fade), alpha);
        // MuJoCo blends each translucent surface twice.
        let through = clear.le(1.0 - OPAQUE).select(Float::from(0.0), clear * clear);
        let reflectance = (may_bounce & through.eq(0.0)).select(terms.reflectance, 0.0);

        let (is_lit, normal) =
            (!material.flags.has(material_flags::UNLIT), is_faded.select(outward, outward * side));
        let surface = Self {
            is_lit,
            color,
            emission: is_lit.select(emission, color),
            texel,
            specular: terms.specular,
            shininess: terms.shininess,
            opacity: 1.0 - through,
            normal,
            toward_eye: interaction.toward_eye,
        };
        (Response { mirror: Vec3::splat(reflectance), through: Vec3::splat(through), normal }, surface)
    }

    /// Its colour at a position under the lights of index `first` on, as far as their shadows go.
    fn shade(
        &self,
        l: L,
        scene: SceneView<L>,
        position: Vec3<L>,
        (first, shadows): (Uint<L>, Option<Shadows<L>>),
        is_shadowed: Mask<L>,
    ) -> Vec3<L> {
        let (has_shadows, shadows) =
            (shadows.is_some(), shadows.unwrap_or(Shadows::none(scene.view.light_count)));
        let (none, white) = (Vec3::splat(0.0), Vec3::splat(1.0));
        let ambience = phong::ambience(l, scene);
        let headlit =
            l.when(self.is_lit, none, |l| self.reflect(l, -scene.view.forward, phong::headlight(l, scene)));
        let start = ((first, shadows), [first.eq(0).select(self.emission + headlit, none), none]);
        let (.., [shared, passes]) = l.iterate(start, |l, ((index, shadows), sums @ [shared, passes])| {
            let IncidentTerms { direction, strength, has_shadow_pass, ambient, diffuse, specular, .. } =
                IncidentTerms::new(l, scene, index, position, self.toward_eye);
            let (transmittance, shadows) =
                (has_shadow_pass & has_shadows).select(shadows.take(false), (white, shadows));
            let has_pass = has_shadow_pass & is_shadowed & has_shadows;
            let shines = self.is_lit & strength.greatest().gt(0.0) & !(has_pass & transmittance.x.le(0.0));
            let sums = l.when(shines, sums, |l| {
                let color = self.reflect(l, direction, [ambient * ambience, diffuse, specular]) * strength;
                has_pass.select([shared, passes + color.min(white)], [shared + color, passes])
            });
            (self.is_lit & (index + 1).lt(shadows.end), ((index + 1, shadows), sums))
        });
        ((shared.min(white) + passes) * self.texel).min(white)
    }

    /// What it reflects of a light's ambient, diffuse and specular terms, with Blinn's half vector.
    fn reflect(&self, l: L, direction: Vec3<L>, [ambient, diffuse, specular]: [Vec3<L>; 3]) -> Vec3<L> {
        let (cosine, half) = (self.normal.dot(direction), direction + self.toward_eye);
        let color = self.color * (ambient + diffuse * cosine.max(0.0));
        let (along, square) = (self.normal.dot(half), half.dot(half));
        let is_near = ((square - along * along) * self.shininess).lt(square * HIGHLIGHT_WIDTH);
        l.when(is_near & (cosine * self.specular * specular.greatest()).ge(TINY), color, |_| {
            let highlight = (along * square.max(TINY).rough_rsqrt()).rough_power(self.shininess);
            color + specular * (self.specular * highlight)
        })
    }
}
