//! What each record must hold, on its own, for kernels to stay finite and within their buffers.

use super::flushed;
use crate::MAX_COORDINATE;
use crate::bvh::{Bounds, BoxTransform, leaf_flags};
use crate::lanes::{Host, MAX_WORDS, State, Uint};
use crate::layout::{
    Environment, ExtensionMap, Face, Instance, Light, LightKind, Map, Material, MaterialExtensions, Mesh,
    NONE, PhongEnvironment, PhongLight, PhongMaterial, PlacedShape, Quad, ShapeKind, Vertex, decode,
    material_flags, shape_code,
};
use crate::math::pow2;
use core::ops::RangeInclusive;

/// The greatest emitted radiance, light intensity, ambient light or background.
pub const MAX_RADIANCE: f32 = pow2(30);

/// The greatest factor in a vertex's colour.
pub const MAX_VERTEX_COLOR: f32 = 1024.0;

/// The greatest magnitude of a material's factor on its normal texture.
pub const MAX_NORMAL_SCALE: f32 = 1024.0;

/// The greatest exponent of Phong shading, and the greatest strength of a highlight.
pub const MAX_EXPONENT: f32 = 65536.0;

/// The longest side of an image.
pub const MAX_IMAGE_SIDE: u32 = 1 << 15;

const UNIT: RangeInclusive<f32> = 0.0..=1.0;
pub const COORDINATE: RangeInclusive<f32> = -MAX_COORDINATE..=MAX_COORDINATE;
pub const RADIANCE: RangeInclusive<f32> = 0.0..=MAX_RADIANCE;

/// A value, or the name of what is not valid.
pub type Checked<T = ()> = Result<T, &'static str>;

#[inline]
pub fn require(holds: bool, what: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(what) }
}

/// The `length` quads from `start` on.
#[inline]
pub fn span<'a>(quads: &'a [Quad], start: u64, length: u64, what: &'static str) -> Checked<&'a [Quad]> {
    let end = start.checked_add(length).filter(|&end| end <= quads.len() as u64).ok_or(what)?;
    Ok(&quads[start as usize..end as usize])
}

/// The record at quad `at`.
#[inline]
pub fn read<T: State<Host>>(quads: &[Quad], at: u64) -> Checked<T> {
    span(quads, at, T::WORDS.div_ceil(4) as u64, "the place of a record").map(decode)
}

/// Fails unless each word is a float within `range` that flushing to zero leaves unchanged. NaN always fails.
pub fn floats(words: &[u32], range: RangeInclusive<f32>, what: &'static str) -> Checked {
    let fits =
        |bits| range.contains(&f32::from_bits(bits)) & (flushed(f32::from_bits(bits)).to_bits().0 == bits);
    require(words.iter().fold(true, |all, &bits| all & fits(bits)), what)
}

/// [`floats`] for some fields of a record.
pub fn fields<T: State<Host>>(fields: T, range: RangeInclusive<f32>, what: &'static str) -> Checked {
    let mut words = [Uint(0); MAX_WORDS];
    fields.to_words(&mut words);
    floats(&words.map(|word| word.0)[..T::WORDS], range, what)
}

pub fn image_size(size: [u32; 2]) -> Checked {
    require(size.iter().all(|side| (1..=MAX_IMAGE_SIDE).contains(side)), "an image's size")
}

pub fn environment(it: &Environment<Host>) -> Checked {
    fields([it.ambient, it.nadir, it.horizon, it.zenith], RADIANCE, "the ambient light or the background")
}

pub fn light(it: &Light<Host>) -> Checked {
    require(it.kind.0 <= LightKind::Headlight as u32, "a light's kind")?;
    fields(it.position, COORDINATE, "a light's position")?;
    fields(it.direction, -2.0..=2.0, "a light's direction")?;
    fields(it.intensity, RADIANCE, "a light's intensity")?;
    fields(it.radius, 0.0..=MAX_COORDINATE, "a light's radius")?;
    fields(it.inverse_square_range, 0.0..=1e18, "a light's range")?;
    fields([it.cone_scale, it.cone_offset], -pow2(20)..=pow2(20), "a light's cone")
}

pub fn material(it: &Material<Host>) -> Checked {
    require(it.flags.0 & !(Map::ALL_BITS | material_flags::ALL) == 0, "a material's flags")?;
    require(it.phong.0 != 0 || !it.flags.has(material_flags::PHONG_TEXTURE).0, "a material's flags")?;
    fields([it.base_color, it.flat_color], UNIT, "a material's colour")?;
    let shares = [it.metallic, it.roughness, it.alpha, it.transmission, it.occlusion_strength];
    fields(shares, UNIT, "a material's factor from 0 to 1")?;
    fields(it.alpha_cutoff, 0.0..=MAX_COORDINATE, "a material's alpha cutoff")?;
    fields(it.emissive, RADIANCE, "a material's emission")?;
    fields(it.normal_scale, -MAX_NORMAL_SCALE..=MAX_NORMAL_SCALE, "a material's normal scale")
}

pub fn extensions(it: &MaterialExtensions<Host>) -> Checked {
    require(it.maps.0 >> ExtensionMap::ALL.len() == 0, "the extensions' textures")?;
    fields(it.ior, 1.0..=1024.0, "an index of refraction")?;
    fields(it.absorption, RADIANCE, "a volume's absorption")?;
    fields(
        [it.specular, it.clearcoat, it.clearcoat_roughness, it.anisotropy],
        UNIT,
        "the extensions' factor from 0 to 1",
    )?;
    fields(it.specular_color, 0.0..=1024.0, "a specular colour")?;
    fields(it.clearcoat_normal_scale, -MAX_NORMAL_SCALE..=MAX_NORMAL_SCALE, "a coat's normal scale")?;
    fields(it.anisotropy_turn, -1.0..=1.0, "a rotation of anisotropy")
}

pub fn phong_material(it: &PhongMaterial<Host>) -> Checked {
    fields(([it.reflectance, it.back_fade], it.color), UNIT, "a Phong material's factor from 0 to 1")?;
    fields([it.specular, it.shininess], 0.0..=MAX_EXPONENT, "a Phong material's highlight")
}

pub fn phong_light(it: &PhongLight<Host>) -> Checked {
    fields([it.ambient, it.specular, it.attenuation], RADIANCE, "a Phong light's terms")?;
    fields(it.exponent, 0.0..=MAX_EXPONENT, "a Phong light's exponent")?;
    fields(it.shadow_extent, 0.0..=MAX_COORDINATE, "a Phong light's shadow map")
}

pub fn phong_environment(it: &PhongEnvironment<Host>) -> Checked {
    fields([it.ambient, it.headlight_diffuse, it.headlight_specular], RADIANCE, "a Phong scene's light")?;
    fields(([it.haze_color, it.fog_color], it.haze_width), UNIT, "a Phong scene's haze or fog")?;
    fields(
        [it.sky_distance, it.fog_start, it.fog_rate],
        0.0..=2.0 * MAX_COORDINATE,
        "a Phong scene's distances",
    )?;
    fields(it.ground_normal, -2.0..=2.0, "a Phong scene's ground")?;
    fields(it.ground_height, COORDINATE, "a Phong scene's ground")
}

pub fn instance(it: &Instance<Host>) -> Checked {
    require(it.class.0 != NONE, "an instance's class")?;
    fields(it.transform, COORDINATE, "an instance's transform")
}

/// Checks an instance of a shape, and returns its record in the world.
pub fn shape(it: &Instance<Host>) -> Checked<PlacedShape<Host>> {
    let (kind, flags) = ((it.tree.0 ^ shape_code::TAG) >> shape_code::KIND, it.tree.0 & 0xFF);
    let known = leaf_flags::MASKED | leaf_flags::TRANSLUCENT | leaf_flags::ONE_SIDED;
    let has_aspect = [ShapeKind::Capsule as u32, ShapeKind::Cylinder as u32].contains(&kind);
    require(kind <= ShapeKind::EndlessPlane as u32 && flags & !known == 0, "a shape's code")?;
    fields(it.aspect(), 0.0..=if has_aspect { pow2(50) } else { 0.0 }, "a shape's aspect")?;
    fields(it.transform, COORDINATE, "a shape's size")?;
    let (is_valid, shape) = PlacedShape::new(it);
    let in_range = shape.extent.iter().all(|corner| corner.is_within(MAX_COORDINATE).0);
    require(is_valid.0 && in_range, "a shape's transform").map(|()| shape)
}

/// The world box of an instance whose tree lies within `root`.
pub fn world_bounds(it: &Instance<Host>, root: Bounds<Host>) -> Checked<Bounds<Host>> {
    let bounds = BoxTransform::new(it.transform, root).exact(root);
    // Margins take a box a little beyond the triangles in it.
    let in_range = (bounds.center.abs() + bounds.half).is_within(2.0 * MAX_COORDINATE).0;
    require(in_range, "an instance's place in the world").map(|()| bounds)
}

/// Checks the mesh that fills `quads`, whose address is `address`, and returns its header.
pub fn mesh(quads: &[Quad], address: u32, triangles: u32, last_slot: u32) -> Checked<Mesh<Host>> {
    let mesh: Mesh<Host> = read(quads, 0)?;
    let count = u64::from(mesh.vertex_count.0);
    for face in span(quads, Mesh::<Host>::QUADS.into(), triangles.into(), "a mesh's number of triangles")? {
        let Face::<Host> { corners, material_slot } = decode(&[*face]);
        require(corners.iter().all(|index| u64::from(index.0) < count), "a triangle's vertex index")?;
        require(material_slot.0 <= last_slot, "a triangle's material slot")?;
    }
    // No attribute may overlap the header, since relocation rewrites it.
    let attribute = |at: Uint<Host>, length, range, what| {
        let start = at.0.checked_sub(address).filter(|&start| start >= Mesh::<Host>::QUADS).ok_or(what)?;
        floats(span(quads, start.into(), length, what)?.as_flattened(), range, what)
    };
    attribute(mesh.vertices, count * u64::from(Vertex::<Host>::QUADS), COORDINATE, "a mesh's vertices")?;
    if mesh.colors.0 != NONE {
        attribute(mesh.colors, count, 0.0..=MAX_VERTEX_COLOR, "a mesh's colours")?;
    }
    if mesh.tangents.0 != NONE {
        attribute(mesh.tangents, count, COORDINATE, "a mesh's tangents")?;
    }
    let more_sets = u64::from(mesh.uv_set_count.0.saturating_sub(1));
    if more_sets > 0 || mesh.more_uvs.0 != NONE {
        attribute(
            mesh.more_uvs,
            (more_sets * count).div_ceil(2),
            COORDINATE,
            "a mesh's texture coordinates",
        )?;
    }
    Ok(mesh)
}
