//! Lists a scene's emissive triangles and shapes.

use super::clusters::Member;
use crate::Error;
use crate::library::capture::Capture;
use crate::library::visuals;
use bitray_core::camera::World;
use bitray_core::hit::Hit;
use bitray_core::kernel::Context;
use bitray_core::lanes::{Affine, Float, Host, MAX_WORDS, Mask, Memory, Scalar, State, Uint, Vec3};
use bitray_core::layout::{
    self, Buffer, Emitter, MATERIAL_STRIDE, Map, NONE, PlacedShape, Quad, ShapeKind, decode, encode,
    material_flags, shape_face,
};
use bitray_core::packed::Blocks;
use bitray_core::shape::Hull;
use bitray_core::surface::Primitive;
use bitray_core::xyz;
use bitray_scene::{Instance, Material, Scene};
use std::collections::HashMap;
use std::sync::Arc;

/// The most triangles that light sampling lists, and the most that are examined for it. BSDF sampling still finds the
/// rest, with more noise.
const MAX_EMITTERS: usize = 1 << 18;
const MAX_SURVEYED: usize = 1 << 23;

/// A shape's list in the directory has an entry for each `triangle` that a hit on it can have.
const SHAPE_FACES: usize = 2 * shape_face::ENTRY as usize;

/// The barycentric points at which a triangle's emissive texture is sampled to estimate its power. The estimate has a
/// floor, since the points may miss the bright texels.
const SAMPLE_POINTS: [[f32; 2]; 4] = [[0.333, 0.333], [0.667, 0.167], [0.167, 0.667], [0.167, 0.167]];
const LEAST_TEXEL: f32 = 1.0 / 256.0;

/// A scene's emissive triangles, by instance and then by index.
#[derive(Default)]
pub struct Emitters {
    pub members: Vec<Member>,
    instance_count: usize,
    /// The id and the number of triangles of each instance that has any of them.
    instances: Vec<(u32, usize)>,
    surveyed: usize,
}

/// A library in host memory.
#[derive(Clone, Copy)]
struct Library<'a>(&'a [Quad]);

impl Memory for Library<'_> {
    fn parameter(self, _: usize) -> u32 {
        0
    }

    fn load(self, _: Buffer, word: usize) -> u32 {
        self.0.as_flattened()[word]
    }

    fn store(self, _: Buffer, _: usize, _: u32) {}
}

impl Emitters {
    /// Lists the emitters of a scene. It packs the emissive instances again on the host, since
    /// the device's library cannot be read.
    pub fn of_scene(scene: &Scene) -> Result<Self, Error> {
        let mut tables: HashMap<_, Option<Arc<[Material]>>> = HashMap::new();
        let mut emissive = Vec::new();
        for (instance, id) in scene.instances.iter().zip(0..) {
            let table = tables
                .entry(Arc::as_ptr(&instance.materials))
                .or_insert_with(|| emission_only(&instance.materials));
            let stripped = |materials| (id, Instance { materials, ..instance.clone() });
            emissive.extend(table.clone().map(stripped));
        }
        let (capture, store) = Capture::open();
        let visuals =
            visuals::store(&store, &emissive.iter().map(|(_, instance)| instance).collect::<Vec<_>>())?;
        let records = store.obtain_records(
            &visuals.iter().flat_map(|visual| encode(visual.record())).collect::<Vec<_>>(),
            Vec::new(),
        )?;
        let mut emitters = Self { instance_count: scene.instances.len(), ..Self::default() };
        let library = &capture.captured().library;
        for ((id, instance), index) in emissive.iter().zip(0..) {
            let address = records.address() + index * layout::Instance::<Host>::QUADS;
            emitters.survey(library, address, *id, instance.mesh.triangles.len());
        }
        Ok(emitters)
    }

    /// Lists the emitters of a packed scene.
    pub fn of_blocks(blocks: Blocks) -> Self {
        let at = |address: u32| &blocks.library[address as usize..];
        let count = |address: u32| {
            blocks.entries[blocks.entries.partition_point(|entry| entry.address < address)].count
        };
        let head: layout::Scene<Host> = decode(at(blocks.scene));
        let (mut emitters, mut tables) =
            (Self { instance_count: head.instance_count.0 as usize, ..Self::default() }, HashMap::new());
        for id in 0..head.instance_count.0 {
            let address = head.instances.0 + id * layout::Instance::<Host>::QUADS;
            let instance @ layout::Instance::<Host> { mesh, materials, .. } = decode(at(address));
            let emits = |slot| {
                decode::<layout::Material<Host>>(at(materials.0 + slot * MATERIAL_STRIDE))
                    .emissive
                    .greatest()
                    .0
                    > 0.0
            };
            if *tables.entry(materials.0).or_insert_with(|| (0..count(materials.0)).any(emits)) {
                emitters.survey(
                    blocks.library,
                    address,
                    id,
                    if instance.is_shape().0 { 0 } else { count(mesh.0) as usize },
                );
            }
        }
        emitters
    }

    /// Adds the emissive triangles of the instance whose record is at an address.
    fn survey(&mut self, library: &[Quad], address: u32, id: u32, triangles: usize) {
        if self.surveyed + triangles > MAX_SURVEYED || self.members.len() == MAX_EMITTERS {
            return;
        }
        let instance: layout::Instance<Host> = decode(&library[address as usize..]);
        if instance.is_shape().0 {
            let member = shape_member(id, &instance, &decode(&library[instance.materials.0 as usize..]));
            self.instances.extend(member.is_some().then_some((id, SHAPE_FACES)));
            return self.members.extend(member);
        }
        let (l, listed) = (Scalar::<_>::new(Library(library)), self.members.len());
        let context = Context { features: Default::default(), constants: State::zero() };
        let world =
            World { scene: layout::Scene { instances: Uint(address), ..State::zero() }, ..State::zero() };
        let members = (0..triangles as u32).filter_map(|index| {
            let hit = Hit { triangle: Uint(index), ..State::zero() };
            let mut triangle = Primitive::of_triangle(l, &context, &world, hit, State::zero());
            let material = triangle.material(l);
            (material.emissive.greatest().0 > 0.0).then_some(())?;
            let texels = SAMPLE_POINTS.map(|weights| {
                triangle.barycentrics = weights.map(Float);
                triangle.sample(l, &material, Map::Emissive, None)
            });
            let texel = (texels.into_iter().fold(Vec3::splat(0.0), |sum, texel| sum + texel) * 0.25)
                .max(Vec3::splat(LEAST_TEXEL));
            let inverse_area = triangle.corners.plane(Vec3::splat(1.0)).inverse_area.0;
            // Averaged over all directions, a triangle's projected area is half of its area.
            let power = (material.emissive * texel).mean().0 / (4.0 * inverse_area);
            let emitter =
                Emitter { corners: to_host(triangle.corners), ..emitter(id, index, &to_host(material)) };
            let corners = emitter.corners.extent();
            (inverse_area > 0.0 && power > 0.0).then_some(Member { corners, power, emitter })
        });
        self.members.extend(members.take(MAX_EMITTERS - listed));
        self.surveyed += triangles;
        self.instances.extend((self.members.len() > listed).then_some((id, triangles)));
    }

    /// The length of their [directory](layout::LightTables::directory).
    pub fn directory_words(&self) -> usize {
        let triangles: usize = self.instances.iter().map(|&(_, triangles)| triangles).sum();
        if triangles == 0 { 0 } else { self.instance_count + triangles }
    }

    /// Writes the directory into `words`, which start at word `start` of the library. `links` leads to each member.
    pub fn write_directory(&self, start: u32, words: &mut [u32], links: &[u32]) {
        words.fill(NONE);
        let mut end = self.instance_count;
        for &(id, triangles) in &self.instances {
            words[id as usize] = start + end as u32;
            end += triangles;
        }
        for (Member { emitter, .. }, &link) in self.members.iter().zip(links) {
            let list = (words[emitter.instance.0 as usize] - start) as usize;
            match emitter.index.0 {
                NONE => words[list..][..SHAPE_FACES].fill(link),
                index => words[list + index as usize] = link,
            }
        }
    }
}

/// An emitter with no corners.
fn emitter(id: u32, index: u32, material: &layout::Material<Host>) -> Emitter<Host> {
    let varies = material.flags.has(Map::Emissive.bit() | material_flags::BLENDED | material_flags::UNLIT).0;
    Emitter {
        instance: Uint(id),
        index: Uint(index),
        is_masked: Mask(material.alpha_cutoff.0 > 0.0),
        corners: State::zero(),
        radiance: if varies { Vec3::splat(0.0) } else { material.emissive },
    }
}

/// A shape as one light, if it emits and has an end. Its power is estimated from the box around it.
fn shape_member(
    id: u32,
    instance: &layout::Instance<Host>,
    material: &layout::Material<Host>,
) -> Option<Member> {
    let hull = Hull::of_shape(instance);
    let Affine { x, y, z, .. } = hull.transform.scaled(hull.unit_half_size());
    let quarter_faces = [x.cross(y), y.cross(z), z.cross(x)].map(|normal| xyz::length(normal.into()));
    let power = material.emissive.mean().0 * 2.0 * quarter_faces.iter().sum::<f32>();
    let [low, high] = PlacedShape::new(instance).1.extent;
    (power > 0.0 && !ShapeKind::EndlessPlane.is(instance.tree).0).then(|| Member {
        corners: (low, high),
        power,
        emitter: emitter(id, NONE, material),
    })
}

fn to_host<'a, T: State<Scalar<Library<'a>>>, U: State<Host>>(value: T) -> U {
    let mut words = [Uint(0); MAX_WORDS];
    value.to_words(&mut words);
    U::from_words(&words.map(|word| Uint(word.0)))
}

/// The materials with only their emissive textures, or `None` if none of them emits.
fn emission_only(materials: &[Material]) -> Option<Arc<[Material]>> {
    let emits = |material: &Material| material.emissive.iter().any(|&value| value > 0.0);
    let strip = |material: &Material| Material {
        emissive: material.emissive,
        emissive_texture: material.emissive_texture.clone().filter(|_| emits(material)),
        alpha_mode: material.alpha_mode,
        unlit: material.unlit,
        ..Material::default()
    };
    materials.iter().any(emits).then(|| materials.iter().map(strip).collect())
}
