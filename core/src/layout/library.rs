//! The records of [`Buffer::Library`](super::Buffer::Library). Trees are in [`bvh`](crate::bvh).

use super::{DEFORMED, PlacedShape};
use crate::lanes::{Affine, Float, Host, Lanes, Mask, State, Uint, Vec3, lanes};

/// The static geometry of a scene. Its [`Environment`] follows it.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
pub struct Scene<L: Lanes> {
    /// The link to a tree of world-space triangles.
    pub flattened: Uint<L>,
    /// The link to a tree of the other instances, which are transformed on the fly.
    pub instanced: Uint<L>,
    /// The address of an [`Instance`] for each id.
    pub instances: Uint<L>,
    /// The number of instances.
    pub instance_count: Uint<L>,
}

#[lanes]
impl<L: Lanes> Scene<L> {
    /// The address of the [`PlacedShape`] of an instance id.
    pub fn shape_address(&self, id: Uint<L>) -> Uint<L> {
        self.instances + self.instance_count * Instance::<L>::QUADS + id * PlacedShape::<L>::QUADS
    }
}

/// The light in a scene.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
pub struct Environment<L: Lanes> {
    /// The address of the [`Light`]s.
    pub lights: Uint<L>,
    /// The number of lights: one at least.
    pub light_count: Uint<L>,
    /// The address in the texture buffer of a width and a height, and then a quad for each texel; or `NONE`.
    pub environment_map: Uint<L>,
    /// The ambient radiance.
    pub ambient: Vec3<L>,
    /// The background straight down, where there is no environment map.
    pub nadir: Vec3<L>,
    /// The background at eye level.
    pub horizon: Vec3<L>,
    /// The background straight up.
    pub zenith: Vec3<L>,
    /// The offset in quads from its lights to its [`PhongEnvironment`](super::PhongEnvironment), or 0 if it has none.
    pub phong: Uint<L>,
}

/// A punctual light.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
pub struct Light<L: Lanes> {
    /// A [`LightKind`].
    pub kind: Uint<L>,
    /// The centre of a local light, or of a distant one's shadow map.
    pub position: Vec3<L>,
    /// The unit vector along which a spot or distant light shines.
    pub direction: Vec3<L>,
    /// Colour times candela, or times lux.
    pub intensity: Vec3<L>,
    /// In metres, or in radians for a distant light.
    pub radius: Float<L>,
    /// One over the squared range, or 0.
    pub inverse_square_range: Float<L>,
    /// A spot's strength is the square of `cos * cone_scale + cone_offset`, clamped.
    pub cone_scale: Float<L>,
    /// See `cone_scale`.
    pub cone_offset: Float<L>,
    /// Whether it shines through everything.
    pub is_shadowless: Mask<L>,
    /// The offset in quads to its [`PhongLight`](super::PhongLight), or 0 if it has none.
    pub phong: Uint<L>,
}

/// Where a [`Light`] is.
#[derive(Clone, Copy)]
pub enum LightKind {
    /// At a point.
    Local,
    /// Infinitely far away.
    Distant,
    /// Shines along each ray from behind it, so that it casts no visible shadow.
    Headlight,
}

/// A mesh with its materials and a transform, or an analytic [shape](super::PlacedShape).
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
pub struct Instance<L: Lanes> {
    /// From the mesh's frame to the world, or to its part's frame.
    pub transform: Affine<L>,
    /// The address of its [`Mesh`].
    pub mesh: Uint<L>,
    /// The address of its [`Material`]s.
    pub materials: Uint<L>,
    /// Its semantic class.
    pub class: Uint<L>,
    /// The address of its mesh's [`Tree`](crate::bvh::Tree); `NONE` if it is flattened or cannot be seen.
    pub tree: Uint<L>,
}

#[lanes]
impl<L: Lanes> Instance<L> {
    /// Whether it has a tree and vertices of its own world.
    pub fn is_deformed(&self) -> Mask<L> {
        (self.tree >> 30).eq(DEFORMED >> 30) & !L::IS_MINIMAL
    }
}

/// A mesh. A [`Face`] for each triangle follows it.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct Mesh<L: Lanes> {
    /// The address of a [`Vertex`] for each vertex.
    pub vertices: Uint<L>,
    /// The address of a quad of RGBA for each vertex, or `NONE`.
    pub colors: Uint<L>,
    /// The address of a quad for each vertex's glTF tangent, or `NONE`.
    pub tangents: Uint<L>,
    /// The address of two words for each vertex, for each set of texture coordinates after the first.
    pub more_uvs: Uint<L>,
    /// The number of vertices.
    pub vertex_count: Uint<L>,
    /// The number of sets of texture coordinates.
    pub uv_set_count: Uint<L>,
}

/// A triangle of a mesh.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
pub struct Face<L: Lanes> {
    /// Vertex indices.
    pub corners: [Uint<L>; 3],
    /// An index into the instance's materials.
    pub material_slot: Uint<L>,
}

/// A vertex of a mesh.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct Vertex<L: Lanes> {
    /// In the mesh's frame.
    pub position: Vec3<L>,
    /// The first set of texture coordinates.
    pub uv: [Float<L>; 2],
    /// The shading normal, or zero.
    pub normal: Vec3<L>,
}

/// A material. A [`Texture`] for each [`Map`] follows it.
#[derive(Clone, Copy, State)]
#[record(quads = 5)]
#[expect(missing_docs, reason = "the other fields are glTF's factors")]
pub struct Material<L: Lanes> {
    pub base_color: Vec3<L>,
    /// [`material_flags`], and [`Map::bit`] of each texture that it has.
    pub flags: Uint<L>,
    pub metallic: Float<L>,
    pub roughness: Float<L>,
    pub alpha: Float<L>,
    pub alpha_cutoff: Float<L>,
    pub emissive: Vec3<L>,
    pub transmission: Float<L>,
    /// The base colour times its texture's mean.
    pub flat_color: Vec3<L>,
    pub normal_scale: Float<L>,
    pub occlusion_strength: Float<L>,
    /// The offset in quads to its [`MaterialExtensions`](super::MaterialExtensions), or 0 if it has none.
    pub extensions: Uint<L>,
    /// Likewise to its [`PhongMaterial`](super::PhongMaterial).
    pub phong: Uint<L>,
}

/// The distance in quads from one [`Material`] to the next.
pub const MATERIAL_STRIDE: u32 = 5 + 3 * Map::ALL.len() as u32;

#[lanes]
impl<L: Lanes> Material<L> {
    /// This one, with constants for all that only [rich](crate::context::Features::rich_materials) materials have.
    pub fn plain(self) -> Self {
        let kept =
            Map::BaseColor.bit() | material_flags::ALL & !(material_flags::BLENDED | material_flags::UNLIT);
        let zero = Float::from(0.0);
        Self {
            flags: self.flags & kept,
            metallic: zero,
            emissive: Vec3::splat(zero),
            transmission: zero,
            ..self
        }
    }
}

/// The bits of [`Material::flags`].
pub mod material_flags {
    /// Alpha is opacity.
    pub const BLENDED: u32 = 1 << 8;
    /// Light does not affect it.
    pub const UNLIT: u32 = 1 << 9;
    /// Cameras do not see its back.
    pub const ONE_SIDED: u32 = 1 << 10;
    /// Its first texture has the set of coordinates 1, which on a shape is a projection along Z.
    pub const PLANAR: u32 = 1 << 11;
    /// That has the set 2, which on a shape is a cube map.
    pub const CUBIC: u32 = 1 << 12;
    /// With `CUBIC`, that has the set 3, which is a cube map of the shape at its own proportions.
    pub const PROPORTIONAL: u32 = 1 << 13;
    /// That has the set 4, in which each piece of a shape shows the whole image.
    pub const PIECEWISE: u32 = 1 << 14;
    /// Its [`PhongMaterial`](super::super::PhongMaterial) has a texture.
    pub const PHONG_TEXTURE: u32 = 1 << 15;
    /// Under Phong shading it casts no shadow.
    pub const SHADOWLESS: u32 = 1 << 16;
    /// All of them.
    pub const ALL: u32 = (SHADOWLESS << 1) - BLENDED;
}

/// What a texture modulates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "glTF's textures, with alpha apart from the base colour")]
pub enum Map {
    BaseColor,
    Alpha,
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
}

impl Map {
    /// All of them, in the order of their records.
    pub const ALL: [Self; 6] = [
        Self::BaseColor,
        Self::Alpha,
        Self::MetallicRoughness,
        Self::Normal,
        Self::Occlusion,
        Self::Emissive,
    ];

    /// The [bits](Self::bit) of them all.
    pub const ALL_BITS: u32 = (1 << Self::ALL.len()) - 1;

    /// Its bit in [`Material::flags`].
    #[inline(always)]
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// An image with its sampler state and UV transform.
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
pub struct Texture<L: Lanes> {
    /// The address in the texture buffer of [`MAX_LEVELS`] words, each the distance in words from there to a mip
    /// level's [texels](crate::texture::pack_texel).
    pub image: Uint<L>,
    /// The width and height of level 0.
    pub size: [Uint<L>; 2],
    /// The index of the smallest level.
    pub last_level: Uint<L>,
    /// [`texture_flags`].
    pub flags: Uint<L>,
    /// The set of texture coordinates.
    pub uv_set: Uint<L>,
    /// The rows of a 2 x 3 matrix applied to them.
    pub transform: [Vec3<L>; 2],
}

/// The most mip levels of an image.
pub const MAX_LEVELS: usize = 16;

/// The bits of [`Texture::flags`]. An axis that neither repeats nor mirrors clamps.
pub mod texture_flags {
    /// It repeats along u, and along v.
    pub const REPEAT: [u32; 2] = [1, 2];
    /// It mirrors along u, and along v.
    pub const MIRROR: [u32; 2] = [4, 8];
    /// Magnification uses nearest-neighbour filtering.
    pub const NEAREST: u32 = 16;
}

/// A part's joint and its pose relative to its parent. The [`Instance`] of its visual follows.
#[derive(Clone, Copy, State)]
#[record(quads = 5)]
pub struct Part<L: Lanes> {
    /// Its pose in its parent's frame at joint coordinate 0.
    pub origin: Affine<L>,
    /// The unit axis that it turns about, or zero.
    pub turn_axis: Vec3<L>,
    /// Its parent's index in the asset, or `NONE`.
    pub parent: Uint<L>,
    /// The unit axis that it slides along, or zero.
    pub slide_axis: Vec3<L>,
    /// If its mesh deforms, the [distance](super::Deformer::copy_quads) between its copies; otherwise 0.
    pub copy_quads: Uint<L>,
}

/// The distance in quads from one [`Part`] to the next.
pub const PART_STRIDE: u32 = Part::<Host>::QUADS + Instance::<Host>::QUADS;
