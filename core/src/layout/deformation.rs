//! The records of meshes that change shape.
//!
//! Each such part has a *copy* of its mesh's geometry in [`Buffer::Deformed`] for each time sample, and with blur one
//! more for shutter open. A copy holds any tangents, then the vertices, then a tree with the layout of the mesh's own.

use super::{Buffer, Mesh, NONE, Vertex};
use crate::lanes::{Float, Lanes, State, Uint, lanes};

/// The bit that marks an address, or a link, as one in [`Buffer::Deformed`].
pub const DEFORMED: u32 = 1 << 30;

/// Where the records of trees and vertices lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// All in one buffer.
    In(Buffer),
    /// In the library, unless an address has the bit [`DEFORMED`].
    ByAddress,
}

#[lanes]
impl Storage {
    /// Reads the record at an address with its own `load`.
    pub fn read<L: Lanes, T: State<L>>(
        self,
        l: L,
        address: Uint<L>,
        load: impl Fn(L, Buffer, Uint<L>) -> T,
    ) -> T {
        match self {
            Self::ByAddress if !L::IS_MINIMAL => l.outlined(|l| {
                l.either(
                    address.has(DEFORMED),
                    |l| load(l, Buffer::Deformed, address ^ DEFORMED),
                    |l| load(l, Buffer::Library, address),
                )
            }),
            _ => load(l, if let Self::In(buffer) = self { buffer } else { Buffer::Library }, address),
        }
    }
}

#[lanes]
impl<L: Lanes> Mesh<L> {
    /// This mesh, with the vertices and the tangents of the copy whose tree is at an address.
    pub fn in_copy(self, tree: Uint<L>) -> Self {
        let vertices = tree - self.vertex_count * Vertex::<L>::QUADS;
        let tangents = self.tangents.eq(NONE).select(self.tangents, vertices - self.vertex_count);
        Self { vertices, tangents, ..self }
    }
}

/// How a mesh changes shape. All its addresses are in the library.
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
pub struct Deformer<L: Lanes> {
    /// The address of the [`Mesh`] at rest.
    pub mesh: Uint<L>,
    /// The address of that one's tree.
    pub tree: Uint<L>,
    /// The distance in quads from one copy to the next.
    pub copy_quads: Uint<L>,
    /// The word where the offsets of the tree's nodes start, lowest nodes first. The last is 0, for its head.
    pub refit_order: Uint<L>,
    /// The address of a [`Follower`] for each vertex, unless it has a rig.
    pub followers: Uint<L>,
    /// How far each vertex lies from its point, along its normal.
    pub offset: Float<L>,
    /// The word where each vertex's pairs of a bone and a weight start.
    pub influences: Uint<L>,
    /// The number of those pairs for each vertex.
    pub influence_count: Uint<L>,
    /// The address of three quads for each bone: the rows of its inverse bind matrix.
    pub inverse_binds: Uint<L>,
    /// The address of a [`VertexFrame`](crate::deformation::VertexFrame) for each morph target and vertex.
    pub displacements: Uint<L>,
    /// The number of morph targets.
    pub morph_targets: Uint<L>,
}

/// What a vertex follows, among the points that users set.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
pub struct Follower<L: Lanes> {
    /// The index of its point.
    pub point: Uint<L>,
    /// The address of the [`Face`](super::Face)s that give its normal. Their corners are points.
    pub fan: Uint<L>,
    /// Their number.
    pub fan_length: Uint<L>,
}

/// A run of one part's vertices or nodes, for [`Self::INDICES`] indices of a launch.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct DeformTask<L: Lanes> {
    /// The address of the part's [`Deformer`].
    pub deformer: Uint<L>,
    /// The address of the tree in its first copy.
    pub tree: Uint<L>,
    /// The first of the run.
    pub first: Uint<L>,
    /// The end of all those of the part that the launch takes.
    pub end: Uint<L>,
    /// The part's index among all that deform.
    pub part: Uint<L>,
}

impl<L: Lanes> DeformTask<L> {
    /// The most that a run holds.
    pub const INDICES: u32 = 32;
}
