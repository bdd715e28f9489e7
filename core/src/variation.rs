//! Per-camera changes to lights and materials. They come straight from users' arrays, perhaps on the device, so each is
//! checked as it is read: a bad one changes nothing and raises a fault.

use crate::context::{Context, SceneView};
use crate::lanes::{Float, Lanes, MAX_WORDS, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Fault, Light, LightKind, MATERIAL_STRIDE, Material, NONE};
use crate::math::pow2;

/// The greatest magnitude of any number in a variation.
pub const LIMIT: f32 = pow2(20);

/// The bit that marks an overlay's slot, in place of an instance id, among the keys of [`Buffer::Subjects`].
pub const SLOT_KEY: u32 = 1 << 31;

/// One of the kinds of change.
#[lanes]
pub trait Variation<L: Lanes>: State<L> {
    /// The one that changes nothing.
    fn neutral() -> Self;

    /// Whether its numbers, which are finite, make sense with a palette of this length.
    fn is_in_range(&self, palette_length: Uint<L>) -> Mask<L>;

    /// Whether a user's words are valid, and their variation, or the neutral one if they are not.
    fn checked(words: &[Uint<L>], palette_length: Uint<L>) -> (Mask<L>, Self) {
        let (mut flushed, mut finite) = ([Uint::from(0); MAX_WORDS], Mask::from(true));
        for (flushed, &word) in flushed.iter_mut().zip(&words[..Self::WORDS]) {
            let within = Float::from_bits(word).is_within(LIMIT);
            (*flushed, finite) =
                (Float::from_bits(within.select(word, 0)).flush_to_zero().to_bits(), finite & within);
        }
        let variation = Self::from_words(&flushed);
        let valid = finite & variation.is_in_range(palette_length);
        (valid, valid.select(variation, Self::neutral()))
    }

    /// Reads one from a dense array.
    fn read(l: L, SceneView { context, view }: SceneView<L>, buffer: Buffer, index: Uint<L>) -> Self {
        l.outlined(|l| {
            let mut words = [Uint::from(0); MAX_WORDS];
            for (k, word) in words[..Self::WORDS].iter_mut().enumerate() {
                *word = l.load(buffer, index * Self::WORDS as u32 + k as u32);
            }
            let (valid, variation) = Self::checked(&words, context.constants.palette_length);
            Fault::Variation.raise_if(l, !valid, view.camera);
            variation
        })
    }
}

/// A change to all of a camera's light.
#[derive(Clone, Copy, State)]
pub struct Atmosphere<L: Lanes> {
    /// A factor on the ambient light.
    pub ambient: Vec3<L>,
    /// A factor on the background.
    pub background: Vec3<L>,
    /// The background's turn about +Z, in radians.
    pub background_yaw: Float<L>,
    /// A factor on the exposure.
    pub exposure: Float<L>,
}

/// A change to one light.
#[derive(Clone, Copy, State)]
pub struct LightChange<L: Lanes> {
    /// A factor on its intensity.
    pub intensity: Vec3<L>,
    /// What is added to its position.
    pub offset: Vec3<L>,
    /// Its new direction, or zero.
    pub direction: Vec3<L>,
}

/// A change to the materials of a group of instances. Negative numbers leave things as they are.
#[derive(Clone, Copy, State)]
pub struct Look<L: Lanes> {
    /// A factor on the base colour.
    pub color: Vec3<L>,
    /// The new metallic factor.
    pub metallic: Float<L>,
    /// The new roughness factor.
    pub roughness: Float<L>,
    /// A factor on the emission.
    pub emission: Float<L>,
    /// The index of the palette's material to start from.
    pub material: Float<L>,
}

#[lanes]
impl<L: Lanes> Variation<L> for Atmosphere<L> {
    fn neutral() -> Self {
        Self {
            ambient: Vec3::splat(1.0),
            background: Vec3::splat(1.0),
            background_yaw: 0.0.into(),
            exposure: 1.0.into(),
        }
    }

    fn is_in_range(&self, _: Uint<L>) -> Mask<L> {
        self.ambient.min(self.background).least().min(self.exposure).ge(0.0)
    }
}

#[lanes]
impl<L: Lanes> Variation<L> for LightChange<L> {
    fn neutral() -> Self {
        Self { intensity: Vec3::splat(1.0), ..State::zero() }
    }

    fn is_in_range(&self, _: Uint<L>) -> Mask<L> {
        self.intensity.least().ge(0.0)
    }
}

#[lanes]
impl<L: Lanes> Variation<L> for Look<L> {
    fn neutral() -> Self {
        let keep = Float::from(-1.0);
        Self {
            color: Vec3::splat(1.0),
            metallic: keep,
            roughness: keep,
            emission: 1.0.into(),
            material: keep,
        }
    }

    fn is_in_range(&self, palette_length: Uint<L>) -> Mask<L> {
        let is_index = self.material.eq(self.material.floor()) & self.material.lt(palette_length.to_float());
        self.color.least().min(self.emission).ge(0.0)
            & self.metallic.max(self.roughness).le(1.0)
            & (is_index | self.material.lt(0.0))
    }
}

#[lanes]
impl<L: Lanes> Atmosphere<L> {
    /// A view's atmosphere, if the kernel has variations.
    pub fn of(l: L, scene: SceneView<L>) -> Option<Self> {
        if scene.context.features.variations {
            Some(Self::read(l, scene, Buffer::Atmospheres, scene.view.camera))
        } else {
            None
        }
    }
}

/// Radiance times the camera's exposure.
#[lanes]
pub fn expose<L: Lanes>(l: L, scene: SceneView<L>, radiance: Vec3<L>) -> Vec3<L> {
    match Atmosphere::of(l, scene) {
        Some(atmosphere) => radiance * (scene.view.exposure * atmosphere.exposure),
        None => radiance * scene.view.exposure,
    }
}

#[lanes]
impl<L: Lanes> LightChange<L> {
    /// `value`, or what a view's change to its light of this index makes of it.
    pub fn modify<T: State<L>>(
        l: L,
        scene: SceneView<L>,
        index: Uint<L>,
        value: T,
        changed: impl FnOnce(Self) -> T,
    ) -> T {
        if !scene.context.features.variations {
            return value;
        }
        let count = scene.context.constants.light_changes;
        l.when(index.lt(count), value, |l| {
            changed(Self::read(l, scene, Buffer::LightChanges, scene.view.camera * count + index))
        })
    }

    /// Applies a view's change to its light of this index.
    pub fn apply(l: L, scene: SceneView<L>, index: Uint<L>, light: Light<L>) -> Light<L> {
        Self::modify(l, scene, index, light, |change| {
            let is_local = light.kind.eq(LightKind::Local as u32);
            Light {
                intensity: (light.intensity * change.intensity).min(Vec3::splat(pow2(30))).flush_to_zero(),
                position: is_local.select(light.position + change.offset, light.position),
                direction: change.direction.normalize_or(light.direction).flush_to_zero(),
                ..light
            }
        })
    }
}

#[lanes]
impl<L: Lanes> Look<L> {
    /// A view's look for an instance: that of the group which lists its id or slot, or else its class.
    pub fn of(l: L, SceneView { context, view }: SceneView<L>, id: Uint<L>, class: Uint<L>) -> Self {
        let (constants, scene_instances) = (&context.constants, view.world.scene.instance_count);
        let mut key = id;
        if context.features.overlays {
            key = l.when(id.ge(scene_instances), id, |_| {
                (id - scene_instances).div_rem(constants.slots_per_overlay).1 | SLOT_KEY
            });
        }
        let [by_id, by_class] = constants.subjects;
        let group = find_group(l, [0.into(), by_id], key);
        let group = l.when(group.eq(NONE), group, |l| find_group(l, [by_id, by_id + by_class], class));
        l.when(group.ne(NONE), Self::neutral(), |l| {
            Self::read(
                l,
                SceneView { context, view },
                Buffer::Looks,
                view.camera * constants.look_groups + group,
            )
        })
    }

    /// The address of the material to start from, given the surface's own.
    pub fn material_address(&self, context: &Context<L>, own: Uint<L>) -> Uint<L> {
        self.material
            .lt(0.0)
            .select(own, context.constants.palette + self.material.max(0.0).truncate() * MATERIAL_STRIDE)
    }

    /// Applies this look to a material.
    pub fn apply(&self, material: Material<L>) -> Material<L> {
        Material {
            base_color: (material.base_color * self.color).flush_to_zero(),
            flat_color: (material.flat_color * self.color).min(Vec3::splat(1.0)).flush_to_zero(),
            metallic: self.metallic.lt(0.0).select(material.metallic, self.metallic),
            roughness: self.roughness.lt(0.0).select(material.roughness, self.roughness),
            emissive: (material.emissive * self.emission).flush_to_zero(),
            ..material
        }
    }
}

/// The group of a key in a sorted span of (key, group) pairs, or `NONE`.
#[lanes]
fn find_group<L: Lanes>(l: L, span: [Uint<L>; 2], key: Uint<L>) -> Uint<L> {
    let start = (span, Uint::from(NONE));
    let (_, group) = l.repeat(
        start,
        |([low, high], _)| low.lt(high),
        |l, ([low, high], group)| {
            let middle = (low + high) >> 1;
            let [found, own] = each([0, 1], |k| l.load(Buffer::Subjects, middle * 2 + k));
            (found.lt(key).select([middle + 1, high], [low, middle]), found.eq(key).select(own, group))
        },
    );
    group
}
