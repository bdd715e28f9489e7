//! A library with a directory of its blocks.
//!
//! The directory states what other blocks need to know about each block. So every block is validated once, however many
//! instances share it, and with no visited set.

use super::PackError;
use super::walk::{Move, Walk};
use crate::context::Features;
use crate::lanes::Host;
use crate::layout::{Instance, Quad, Scene};
use crate::records::ranges::{Checked, read, require};
use bytemuck::{Pod, Zeroable};

/// What a block holds. Its addresses point only into itself and into blocks of earlier kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// An image's mip levels. `count` and `detail` are its width and height.
    Image,
    /// An environment map's size and texels.
    Panorama,
    /// `count` lights and their Phong terms. The scene's own are at the offset `detail`, unless that is 0.
    Lights,
    /// `count` materials.
    Materials,
    /// A mesh of `count` triangles, whose material slots are `detail` at most.
    Mesh,
    /// The tree of the mesh at the address `detail`.
    MeshTree,
    /// `count` instances. If any is a shape, a record for each follows them.
    Instances,
    /// The tree of the flattened instances' triangles.
    FlatTree,
    /// The tree of the other instances.
    InstanceTree,
    /// The scene and its environment.
    Scene,
}

impl Kind {
    /// All of them, in order.
    pub const ALL: [Self; 10] = [
        Self::Image,
        Self::Panorama,
        Self::Lights,
        Self::Materials,
        Self::Mesh,
        Self::MeshTree,
        Self::Instances,
        Self::FlatTree,
        Self::InstanceTree,
        Self::Scene,
    ];
}

/// An entry of the directory. Its block reaches to the next one's address, or to the library's end.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    /// A [`Kind`].
    pub kind: u32,
    /// Where it starts.
    pub address: u32,
    /// Its meaning depends on the [`Kind`].
    pub count: u32,
    /// Its meaning depends on the [`Kind`].
    pub detail: u32,
}

/// The blocks of one scene.
#[derive(Clone, Copy)]
pub struct Blocks<'a> {
    /// Their quads, from address 0 on.
    pub library: &'a [Quad],
    /// The directory, by address.
    pub entries: &'a [Entry],
    /// The address of the scene's own block.
    pub scene: u32,
}

/// A block that an address leads to.
#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub index: usize,
    pub entry: Entry,
    pub quads: &'a [Quad],
}

impl<'a> Blocks<'a> {
    /// The quads of a block; none if the directory is out of order there.
    pub fn quads(&self, index: usize) -> &'a [Quad] {
        let end = self.entries.get(index + 1).map_or(self.library.len(), |next| next.address as usize);
        self.library.get(self.entries[index].address as usize..end).unwrap_or_default()
    }

    /// Copies a block into `copy` and rewrites its addresses. `moved` maps each block's index to its new address.
    ///
    /// # Panics
    /// If `copy` is too short for the block's records.
    pub fn relocate(
        &self,
        index: usize,
        copy: &mut [Quad],
        moved: &dyn Fn(usize) -> u32,
    ) -> Result<(), PackError> {
        copy.iter_mut().zip(self.quads(index)).for_each(|(copy, quad)| *copy = *quad);
        self.walk(index, Some(Move { copy, moved })).map(drop)
    }

    /// Checks every block, and returns the features that they need.
    pub(super) fn validate(&self) -> Result<Features, PackError> {
        if let Some(block) = (0..self.entries.len()).find(|&index| self.quads(index).is_empty()) {
            return Err(PackError::Invalid { block, what: "the order of the directory" });
        }
        (0..self.entries.len())
            .try_fold(Features::default(), |all, index| Ok(all.union(self.walk(index, None)?)))
    }

    fn walk(&self, index: usize, moving: Option<Move>) -> Result<Features, PackError> {
        Walk::run(*self, self.found(index), moving).map_err(|what| PackError::Invalid { block: index, what })
    }

    fn found(&self, index: usize) -> Found<'a> {
        Found { index, entry: self.entries[index], quads: self.quads(index) }
    }

    /// The block that starts at `address`, which must be of this kind.
    pub(super) fn find(&self, address: u32, kind: Kind) -> Checked<Found<'a>> {
        let index = self.entries.binary_search_by_key(&address, |entry| entry.address).ok();
        let index = index.filter(|&index| self.entries[index].kind == kind as u32);
        index.map(|index| self.found(index)).ok_or("an address, which leads to no block of its kind")
    }

    pub(super) fn head(&self) -> Checked<Scene<Host>> {
        read(self.library, self.scene.into())
    }

    /// The scene's instance of an id.
    pub(super) fn instance(&self, id: u32) -> Checked<Instance<Host>> {
        let scene = self.head()?;
        require(id < scene.instance_count.0, "an instance id")?;
        read(self.library, u64::from(scene.instances.0) + u64::from(id) * u64::from(Instance::<Host>::QUADS))
    }
}
