//! Writes the vertices of the parts that deform, from what users give.

use super::import::input_vector;
use super::refit::refit;
use crate::MAX_COORDINATE;
use crate::context::FrameConstants;
use crate::deformation::{Checked, VertexFrame, checked_position};
use crate::lanes::{Affine, Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, DeformTask, Deformer, Face, Follower, Mesh, NONE, Vertex};
use crate::parameters::Arguments;

/// What [`Kernel::Deform`](super::Kernel::Deform) writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeformStage {
    /// The vertices that the mesh has at rest.
    Rest,
    /// Vertices that follow the points of the first input, with the normals of the surface through those.
    Points,
    /// The same, for points that have the first input's heights.
    Heights,
    /// Vertices with the first input's positions, and the second's normals.
    Vertices,
    /// Vertices under the first input's bones, and the second's morph weights.
    Rig,
    /// Vertices between those of two other copies.
    Blend,
    /// The nodes of one height in each tree, with their triangles.
    Refit,
}

impl DeformStage {
    /// All of them.
    pub const ALL: [Self; 7] =
        [Self::Rest, Self::Points, Self::Heights, Self::Vertices, Self::Rig, Self::Blend, Self::Refit];
}

/// The arguments of [`Kernel::Deform`](super::Kernel::Deform).
#[derive(Clone, Copy, State)]
pub struct Deform<L: Lanes> {
    /// The address of its first [`DeformTask`].
    pub tasks: Uint<L>,
    /// Their number.
    pub task_count: Uint<L>,
    /// The first copy that it writes. The launch does all its tasks for each copy in turn.
    pub first_copy: Uint<L>,
    /// The copies that it blends.
    pub sources: [Uint<L>; 2],
    /// [`Buffer::Input`] starts with a pair of words for each part that is set, which say where its two inputs are. This
    /// plus a task's `part` is the index of its pair.
    pub pair_shift: Uint<L>,
}

impl<L: Lanes> Arguments<L> for Deform<L> {}

#[lanes]
impl<L: Lanes> Deform<L> {
    pub(super) fn run(&self, l: L, constants: &FrameConstants<L>, stage: DeformStage, index: Uint<L>) {
        let (later_copies, nth) = (index >> DeformTask::<L>::INDICES.ilog2()).div_rem(self.task_count);
        let task = DeformTask::load(l, Buffer::DeformTasks, self.tasks + nth * DeformTask::<L>::QUADS);
        let (copy, own) =
            (self.first_copy + later_copies, task.first + (index & (DeformTask::<L>::INDICES - 1)));
        l.when(own.lt(task.end), (), |l| {
            let deformer = &Deformer::load(l, Buffer::Library, task.deformer);
            let mesh = Mesh::load(l, Buffer::Library, deformer.mesh);
            let tree_of = |copy: Uint<L>| task.tree + copy * deformer.copy_quads;
            if stage == DeformStage::Refit {
                return refit(l, deformer, (tree_of(copy), mesh.in_copy(tree_of(copy)).vertices), own);
            }
            let (uv, rest) = load_vertex(l, Buffer::Library, &mesh, own);
            let inputs = || each([0, 1], |k| l.load(Buffer::Input, (self.pair_shift + task.part) * 2 + k));
            let vertex = match stage {
                DeformStage::Points => {
                    let [points, _] = inputs();
                    followed(l, deformer, own, |l, point| input_vector(l, points + point * 3))
                }
                DeformStage::Heights => {
                    let [heights, _] = inputs();
                    followed(l, deformer, own, |l, point| Vec3 {
                        z: input_float(l, heights + point),
                        ..Vertex::load(l, Buffer::Library, mesh.vertices + point * Vertex::<L>::QUADS)
                            .position
                    })
                }
                DeformStage::Vertices => {
                    let [position, normal] = each(inputs(), |start| input_vector(l, start + own * 3));
                    VertexFrame { position, normal, ..rest }.checked(true.into())
                }
                DeformStage::Rig => rigged(l, (deformer, &mesh), (own, rest), inputs()),
                DeformStage::Blend => {
                    let [start, end] = each(self.sources, |source| {
                        load_vertex(l, Buffer::Deformed, &mesh.in_copy(tree_of(source)), own).1
                    });
                    start.lerp(end, constants.shutter_share(copy))
                }
                _ => rest,
            };
            store_vertex(l, &mesh.in_copy(tree_of(copy)), own, (uv, vertex));
        });
    }
}

#[lanes]
fn input_float<L: Lanes>(l: L, word: Uint<L>) -> Float<L> {
    Float::from_bits(l.load(Buffer::Input, word))
}

/// A vertex that follows a point. Its normal is the mean of its fan's, weighted by area.
#[lanes]
fn followed<L: Lanes>(
    l: L,
    deformer: &Deformer<L>,
    vertex: Uint<L>,
    point_at: impl Fn(L, Uint<L>) -> Vec3<L>,
) -> VertexFrame<L> {
    let Follower { point, fan, fan_length } = Follower::load(l, Buffer::Library, deformer.followers + vertex);
    let sum = l.fold(fan_length, Vec3::splat(0.0), |l, k, sum| {
        let corners = Face::load(l, Buffer::Library, fan + k).corners;
        let [a, b, c] = each(corners, |corner| checked_position(point_at(l, corner)));
        sum + (b - a).snap().cross((c - a).snap())
    });
    let (point, normal) = (checked_position(point_at(l, point)), sum.normalize().flush_to_zero());
    let is_valid: Mask<L> = point.is_within(MAX_COORDINATE);
    VertexFrame { position: point + normal * deformer.offset, normal, ..State::zero() }.checked(is_valid)
}

/// A vertex under the bones and the morph weights that start at two words of the input.
#[lanes]
fn rigged<L: Lanes>(
    l: L,
    (deformer, mesh): (&Deformer<L>, &Mesh<L>),
    (vertex, rest): (Uint<L>, VertexFrame<L>),
    [bones, weights]: [Uint<L>; 2],
) -> VertexFrame<L> {
    let displacement = |l: L, target: Uint<L>| {
        let index = target * mesh.vertex_count + vertex;
        VertexFrame::load(l, Buffer::Library, deformer.displacements + index * VertexFrame::<L>::QUADS)
    };
    let morphed =
        rest.morphed(l, deformer.morph_targets, |l, target| input_float(l, weights + target), displacement);
    let influences = deformer.influences + vertex * deformer.influence_count * 2;
    let matrix = |l: L, k: Uint<L>| {
        let bone = l.load(Buffer::Library, influences + k * 2);
        let pose =
            each([0, 4, 8], |row| each([0, 1, 2, 3], |k| input_float(l, bones + bone * 12 + (row + k))));
        let inverse_bind = l.load_quads::<3>(Buffer::Library, deformer.inverse_binds + bone * 3);
        Checked::skinning_matrix(
            Affine::from_rows(pose),
            Affine::from_rows(State::from_words(inverse_bind.as_flattened())),
        )
    };
    let weight = |l: L, k: Uint<L>| Float::from_bits(l.load(Buffer::Library, influences + k * 2 + 1));
    morphed.skinned(l, deformer.influence_count, weight, matrix)
}

/// A vertex's texture coordinates, and the rest of it.
#[lanes]
fn load_vertex<L: Lanes>(
    l: L,
    buffer: Buffer,
    mesh: &Mesh<L>,
    index: Uint<L>,
) -> ([Float<L>; 2], VertexFrame<L>) {
    let Vertex { position, uv, normal } = Vertex::load(l, buffer, mesh.vertices + index * Vertex::<L>::QUADS);
    let (tangent, handedness) = l.when(mesh.tangents.ne(NONE), State::zero(), |l| {
        State::from_words(&l.load_quads::<1>(buffer, mesh.tangents + index)[0])
    });
    (uv, VertexFrame { position, normal, tangent, handedness })
}

#[lanes]
fn store_vertex<L: Lanes>(
    l: L,
    mesh: &Mesh<L>,
    index: Uint<L>,
    (uv, vertex): ([Float<L>; 2], VertexFrame<L>),
) {
    let VertexFrame { position, normal, tangent: Vec3 { x, y, z }, handedness } = vertex;
    Vertex { position, uv, normal }.store(l, Buffer::Deformed, mesh.vertices + index * Vertex::<L>::QUADS);
    l.when(mesh.tangents.ne(NONE), (), |l| {
        l.store_quads(
            Buffer::Deformed,
            mesh.tangents + index,
            &[each([x, y, z, handedness], |it| it.to_bits())],
        )
    });
}
