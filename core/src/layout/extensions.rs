//! What glTF's extensions add to a material. Only the Whitted and path tracers read it.

use super::Texture;
use crate::lanes::{Float, Host, Lanes, Mask, State, Uint, Vec3, lanes};

/// The extension parameters of a [`Material`](super::Material). A [`Texture`] for each [`ExtensionMap`] follows.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
#[expect(missing_docs, reason = "the other fields are glTF's factors")]
pub struct MaterialExtensions<L: Lanes> {
    pub ior: Float<L>,
    /// The volume's absorption coefficient, base 2, per metre.
    pub absorption: Vec3<L>,
    /// Whether its mesh encloses a volume.
    pub volume: Mask<L>,
    pub specular: Float<L>,
    pub specular_color: Vec3<L>,
    pub clearcoat: Float<L>,
    pub clearcoat_roughness: Float<L>,
    pub clearcoat_normal_scale: Float<L>,
    pub anisotropy: Float<L>,
    /// The cosine and sine of the anisotropy's rotation.
    pub anisotropy_turn: [Float<L>; 2],
    /// A bit for each [`ExtensionMap`] that it has.
    pub maps: Uint<L>,
}

#[lanes]
impl<L: Lanes> MaterialExtensions<L> {
    /// The defaults, for a material with no extensions.
    pub fn plain() -> Self {
        let one = Float::from(1.0);
        Self {
            ior: 1.5.into(),
            specular: one,
            specular_color: Vec3::splat(one),
            clearcoat_normal_scale: one,
            anisotropy_turn: [one, 0.0.into()],
            ..State::zero()
        }
    }

    /// The offset in quads from this record to the texture of an [`ExtensionMap`].
    pub fn texture_offset(map: Uint<L>) -> Uint<L> {
        Self::QUADS + map * Texture::<L>::QUADS
    }
}

/// The distance in quads from one [`MaterialExtensions`] to the next. They follow the last material of their table.
pub const EXTENSIONS_STRIDE: u32 =
    MaterialExtensions::<Host>::QUADS + Texture::<Host>::QUADS * ExtensionMap::ALL.len() as u32;

/// The parameter of [`MaterialExtensions`] that a texture modulates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "glTF's textures")]
pub enum ExtensionMap {
    Transmission,
    Specular,
    SpecularColor,
    Clearcoat,
    ClearcoatRoughness,
    ClearcoatNormal,
    Anisotropy,
}

impl ExtensionMap {
    /// All of them, in the order of their records.
    pub const ALL: [Self; 7] = [
        Self::Transmission,
        Self::Specular,
        Self::SpecularColor,
        Self::Clearcoat,
        Self::ClearcoatRoughness,
        Self::ClearcoatNormal,
        Self::Anisotropy,
    ];

    /// Its bit in [`MaterialExtensions::maps`].
    #[inline(always)]
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }
}
