//! Builds scenes and assets in a slice.

use super::room::Room;
use super::{Error, Library, Owner};
use crate::Pose;
use crate::bvh::{Bounds, END, Shape as _};
use crate::kernel::{Features, is_valid_pose};
use crate::lanes::{Host, State, Uint, Vec3};
use crate::layout::{self, Environment, MATERIAL_STRIDE, MAX_QUADS, PART_STRIDE, PlacedShape, Quad};
use crate::packed::Packed;
use crate::records::ranges::{self, require};
use crate::records::{self, Factors, Joint, Light, MeshData, flushed_pose};
use crate::xyz::Xyz;

/// A mesh with its materials and its tree, or an analytic shape with its material. Any number of instances can show it.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    owner: Owner,
    geometry: Geometry,
    materials: u32,
    features: Features,
}

#[derive(Clone, Copy, Debug)]
enum Geometry {
    /// Its addresses, and the centre and half the size of its tree's box.
    Mesh { mesh: u32, tree: u32, bounds: [Xyz; 2] },
    /// With its material's leaf flags.
    Analytic(records::Shape, u32),
}

/// A shape with a transform and a class.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    /// What it shows.
    pub shape: Shape,
    /// From the mesh's frame to the scene's, or to its part's. It may scale, shear and mirror.
    pub transform: Pose,
    /// The value in the `semantic` output.
    pub class: u32,
}

/// One rigid body of an asset. Its frame is `parent * origin * joint(coordinate)`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part {
    /// The index of an earlier part, or `None` for a part that hangs from the placement's base.
    pub parent: Option<usize>,
    /// The part's rigid pose in its parent's frame, when its joint coordinate is 0.
    pub origin: Pose,
    /// How it moves against its parent.
    pub joint: Joint,
    /// What it looks like, in its own frame, if it can be seen.
    pub visual: Option<Instance>,
}

/// The light in a scene, as linear radiance.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lighting<'a> {
    /// With none, each camera carries a headlight.
    pub lights: &'a [Light],
    /// The ambient radiance.
    pub ambient: Xyz,
    /// The background straight down, at eye level and straight up.
    pub background: [Xyz; 3],
}

/// A scene in a [`Library`].
#[derive(Clone, Copy, Debug)]
pub struct SceneHandle {
    pub(super) owner: Owner,
    pub(super) address: u32,
    pub(super) features: Features,
}

/// An asset in a [`Library`].
#[derive(Clone, Copy, Debug)]
pub struct AssetHandle {
    pub(super) owner: Owner,
    pub(super) address: u32,
    pub(super) parts: u32,
    pub(super) features: Features,
}

/// Fills a slice with shapes, scenes and assets. A call that fails adds nothing.
///
/// While it builds a tree it also borrows 112 bytes for each triangle or instance from the slice's free end.
pub struct Builder<'a> {
    packed: &'a [Quad],
    quads: &'a mut [Quad],
    used: usize,
}

impl<'a> Builder<'a> {
    /// A builder with nothing in it.
    pub fn new(quads: &'a mut [Quad]) -> Self {
        Self { packed: &[], quads, used: 0 }
    }

    /// A builder that starts with a packed scene, which is used in place. `quads` may be empty if nothing is added.
    pub fn after(packed: &Packed<'a>, quads: &'a mut [Quad]) -> (Self, SceneHandle) {
        let blocks = packed.blocks();
        let scene =
            SceneHandle { owner: Owner::of(quads), address: blocks.scene, features: packed.features() };
        (Self { packed: blocks.library, quads, used: 0 }, scene)
    }

    /// The library of everything that was added.
    pub fn finish(self) -> Library<'a> {
        Library { packed: self.packed, built: &self.quads[..self.used] }
    }

    /// Adds a mesh of at least one triangle, with the materials that its slots refer to.
    pub fn shape(&mut self, mesh: &MeshData, materials: &[Factors]) -> Result<Shape, Error> {
        check_lengths(mesh)?;
        let last_slot = materials.len().checked_sub(1).ok_or("the number of materials")? as u32;
        let record = |slot: usize| materials[slot].record(0, Vec3::splat(1.0));
        (0..materials.len()).try_for_each(|slot| ranges::material(&record(slot)))?;
        let features = (0..materials.len())
            .map(|slot| record(slot).features())
            .fold(Features { meshes: true, ..Features::default() }, Features::union);
        self.add(|room, owner| {
            let (address, quads) = room.take(mesh.quads())?;
            mesh.write(address, quads);
            ranges::mesh(quads, address, mesh.triangles.len() as u32, last_slot)?;
            let materials = room.records(MATERIAL_STRIDE, materials.len(), |slot| Ok(record(slot)))?;
            let (tree, bounds) = room.mesh_tree(mesh, &|slot| record(slot as usize).leaf_flags())?;
            let bounds = [bounds.center.into(), bounds.half.into()];
            Ok(Shape { owner, geometry: Geometry::Mesh { mesh: address, tree, bounds }, materials, features })
        })
    }

    /// Adds an analytic shape, which takes no memory but its material's.
    pub fn analytic(&mut self, shape: records::Shape, material: &Factors) -> Result<Shape, Error> {
        let record = material.record(0, Vec3::splat(1.0));
        ranges::material(&record)?;
        require(shape.is_valid(), "a shape's size")?;
        let (geometry, features) =
            (Geometry::Analytic(shape, record.leaf_flags()), Features { shapes: true, ..record.features() });
        self.add(|room, owner| {
            Ok(Shape {
                owner,
                geometry,
                materials: room.records(MATERIAL_STRIDE, 1, |_| Ok(record))?,
                features,
            })
        })
    }

    /// Adds a scene. An instance's index is its id in the `instance` output.
    pub fn scene(&mut self, instances: &[Instance], lighting: &Lighting) -> Result<SceneHandle, Error> {
        self.add(|room, owner| {
            let records = room.records(layout::Instance::<Host>::QUADS, instances.len(), |id| {
                instances[id].record(owner)
            })?;
            let own = Features { instancing: true, ..Features::default() };
            let features = instances.iter().fold(own, |all, it| all.union(it.shape.features));
            let placed = |id: usize| Ok(ranges::shape(&instances[id].record(owner)?)?);
            room.records(PlacedShape::<Host>::QUADS, usize::from(features.shapes) * instances.len(), |id| {
                Ok(placed(id).unwrap_or(State::zero()))
            })?;
            let built = room.build(instances.len(), 1, &|id| {
                let Geometry::Mesh { bounds, .. } = instances[id].shape.geometry else {
                    return placed(id).map(|shape| shape.bounds().extent());
                };
                let [center, half] = bounds.map(Vec3::from);
                Ok(ranges::world_bounds(&instances[id].record(owner)?, Bounds { center, half })?.extent())
            })?;
            let (address, quads) = room.take(built.nodes_end())?;
            let scene = layout::Scene {
                flattened: Uint(END),
                instanced: built.write_tree(address, quads, |run| built.items[run.start].id).root,
                instances: Uint(records),
                instance_count: Uint(instances.len() as u32),
            };
            let head = (scene, room.environment(lighting)?);
            let address =
                room.records(layout::Scene::<Host>::QUADS + Environment::<Host>::QUADS, 1, |_| Ok(head))?;
            Ok(SceneHandle { owner, address, features })
        })
    }

    /// Adds an asset of at least one part. Joint coordinates follow the order of the parts that move.
    pub fn asset(&mut self, parts: &[Part]) -> Result<AssetHandle, Error> {
        require(!parts.is_empty(), "an asset with no parts")?;
        self.add(|room, owner| {
            let address =
                room.records(PART_STRIDE, parts.len(), |index| parts[index].records(index, owner))?;
            let visuals = parts.iter().filter_map(|part| part.visual);
            let features = visuals.fold(Features::default(), |all, it| all.union(it.shape.features));
            Ok(AssetHandle { owner, address, parts: parts.len() as u32, features })
        })
    }

    /// Runs `fill` on the free memory, and commits its allocations only if it succeeds.
    fn add<T>(&mut self, fill: impl FnOnce(&mut Room, Owner) -> Result<T, Error>) -> Result<T, Error> {
        let (owner, given) =
            (Owner::of(self.quads), self.quads.len().min(MAX_QUADS as usize - self.packed.len()));
        let address = (self.packed.len() + self.used) as u32;
        let mut room = Room { free: &mut self.quads[self.used..given], address, given };
        let added = fill(&mut room, owner)?;
        self.used = room.address as usize - self.packed.len();
        Ok(added)
    }
}

fn check_lengths(mesh: &MeshData) -> Result<(), Error> {
    let attributes = [mesh.normals.len(), mesh.tangents.len(), mesh.colors.len()].into_iter();
    let mut lengths = attributes.chain(mesh.uv_sets.iter().map(|set| set.len()));
    require(
        lengths.all(|length| length == 0 || length == mesh.positions.len()),
        "the length of a vertex attribute",
    )?;
    require([0, mesh.triangles.len()].contains(&mesh.material_slots.len()), "the number of material slots")?;
    Ok(require(!mesh.triangles.is_empty(), "a mesh with no triangles")?)
}

impl Instance {
    fn record(&self, owner: Owner) -> Result<layout::Instance<Host>, Error> {
        owner.check(self.shape.owner)?;
        let (transform, materials, class) =
            (flushed_pose(self.transform), Uint(self.shape.materials), Uint(self.class));
        let record = match self.shape.geometry {
            Geometry::Mesh { mesh, tree, .. } => {
                layout::Instance { transform, mesh: Uint(mesh), materials, class, tree: Uint(tree) }
            }
            Geometry::Analytic(shape, flags) => {
                layout::Instance { materials, class, ..shape.record(self.transform, flags) }
            }
        };
        ranges::instance(&record)?;
        Ok(record)
    }
}

impl Part {
    /// Its record, and its visual's record.
    fn records(&self, index: usize, owner: Owner) -> Result<impl State<Host> + use<>, Error> {
        let part = layout::Part::new(self.parent, self.origin, self.joint);
        require(self.parent.is_none_or(|parent| parent < index), "a part's parent, which must come first,")?;
        require(is_valid_pose(part.origin).0, "a part's origin")?;
        ranges::fields([part.turn_axis, part.slide_axis], -2.0..=2.0, "a joint's axis")?;
        require(part.moves() == (self.joint != Joint::Fixed), "a joint's axis")?;
        let visual = self.visual.map_or(Ok(layout::Instance::unseen()), |visual| visual.record(owner))?;
        Ok((part, visual))
    }
}
