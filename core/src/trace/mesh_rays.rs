//! A queue for the rays that reach the box of a moving mesh.
//!
//! A robot covers few pixels of each subgroup, so walking its meshes in place leaves most lanes idle. A launch of its own
//! walks them with persistent threads: a subgroup votes, and puts off each kind of step until enough lanes wait for it.

use super::bins::Cell;
use super::cells::{Best, Candidates, MeshWalk};
use super::descent::Cursor;
use super::instances::Searcher;
use super::walk::{AlongRay, Leaves};
use super::{Query, Stop};
use crate::camera::{View, World};
use crate::context::Context;
use crate::hit::{Hit, Rank, Ray};
use crate::lanes::{Float, Lanes, Mask, Stacks, State, Uint, Vec3, lanes};
use crate::work_queue::WorkQueue;

/// The lanes, of a subgroup of 32, that make it worth while to take a kind of step while the others wait. Anything from 6
/// to 12 takes within 3% as many instructions.
const QUORUM: u32 = 8;

/// A ray that has met everything but the meshes in its cell.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
pub struct MeshRay<L: Lanes> {
    origin: Vec3<L>,
    far: Float<L>,
    direction: Vec3<L>,
    /// The index of its view.
    view: Uint<L>,
    cell: Cell<L>,
    /// What its owner knows it by.
    tag: Uint<L>,
    meshes: Candidates<L>,
}

/// Lets a tracer leave a ray's moving meshes to a later launch. Its hit is then only the best so far.
#[derive(Clone, Copy)]
pub struct Deferral<L: Lanes> {
    /// The queue of [`MeshRay`]s. It has room for all, so a kernel whose rays all wait holds no walk of meshes.
    pub queue: WorkQueue<L>,
    /// Whether this ray may wait.
    pub is_allowed: Mask<L>,
    /// The index of its view.
    pub view: Uint<L>,
    /// What its [owner](MeshRayOwner) knows it by.
    pub tag: Uint<L>,
}

#[lanes]
impl<L: Lanes> Deferral<L> {
    /// Queues a ray where that is `needed`, and says whether it must be walked at once instead.
    pub(super) fn push(
        &self,
        l: L,
        needed: Mask<L>,
        query: &Query<L>,
        (cell, meshes): (Cell<L>, Candidates<L>),
    ) -> Mask<L> {
        let Self { queue, is_allowed, view, tag } = *self;
        let Query { ray: Ray { origin, direction, .. }, far, .. } = *query;
        l.when(needed & is_allowed, (), |l| {
            MeshRay { origin, far, direction, view, cell, tag, meshes }
                .store_row(l, queue.row(queue.push(l)));
        });
        needed & !is_allowed
    }
}

/// Whoever deferred some rays.
pub trait MeshRayOwner<L: Lanes> {
    /// When their walks may stop. Those that need the nearest hit come from cameras.
    fn stop(&self) -> Stop;

    /// Where the hits of the ray with a tag start to count, and its best so far. No hit counts beyond `far`.
    fn progress(&self, l: L, tag: Uint<L>, far: Float<L>) -> (Rank<L>, Hit<L>);

    /// Takes its final hit.
    fn answer(&self, l: L, tag: Uint<L>, hit: Hit<L>);
}

/// A ray under way.
#[derive(Clone, Copy, State)]
struct Job<L: Lanes> {
    /// Its position in the queue.
    position: Uint<L>,
    world: World<L>,
    query: Query<L>,
    walk: MeshWalk<L>,
    best: Best<L>,
}

/// Does one index's part of walking the rays in a queue.
#[lanes]
pub fn walk_mesh_rays<L: Stacks>(
    l: L,
    context: &Context<L>,
    (queue, owner): (&WorkQueue<L>, &impl MeshRayOwner<L>),
    index: Uint<L>,
) {
    let (mut stack, length) = (Cursor::new_stack(l), queue.length(l));
    let idle = Job { walk: MeshWalk::before(State::zero()), ..State::zero() };
    let read = |l: L, position: Uint<L>| MeshRay::load_row(l, queue.row(position));
    l.iterate((idle, [Mask::from(true); 2]), |l, (job, [is_done, is_first])| {
        let has_ended = job.walk.at.has_ended();
        let enters = has_ended & (l.vote(has_ended).ge(QUORUM) | l.vote(!has_ended).eq(0));
        let position = l.when(enters & is_done & !is_first, is_first.select(index, job.position), |l| {
            owner.answer(l, read(l, job.position).tag, job.best.0);
            queue.claim(l)
        });
        let exists = position.lt(length);
        let Job { world, query, walk, best, .. } = l.when(enters & is_done & exists, job, |l| {
            let MeshRay { origin, far, direction, view, tag, meshes, .. } = read(l, position);
            let ((start, best), is_camera_ray) =
                (owner.progress(l, tag, far), (owner.stop() == Stop::Nearest).into());
            let query = Query { ray: Ray::new(origin, direction), start, far, is_camera_ray };
            let (world, walk) = (View::at(l, view).world, MeshWalk::before(meshes));
            Job { position, world, query, walk, best: (best, false.into()) }
        });

        let query = Query { is_camera_ray: (owner.stop() == Stop::Nearest).into(), ..query };
        let mut walk = l.when(enters & exists, walk, |l| {
            let MeshRay { cell, direction, .. } = read(l, position);
            // The direction is only needed here, and reading it again saves registers.
            let query = Query { ray: query.ray.with_direction(direction), ..query };
            let search = &AlongRay::new(context, &world, &query, owner.stop(), Leaves::InOwnLoop);
            Searcher { context, world: &world, search }.enter_next(l, true.into(), &cell, walk, best)
        });
        let search = &AlongRay::new(context, &world, &query, owner.stop(), Leaves::InOwnLoop);
        let searcher = Searcher { context, world: &world, search };
        walk.at = l.when(walk.at.is_at_node(), walk.at, |l| {
            l.iterate(walk.at, |l, at| {
                let at =
                    at.past_node(l, searcher.part_storage(), &mut stack, |bounds| walk.reaches(bounds, best));
                (at.is_at_node() & l.vote(at.is_at_node()).ge(QUORUM), at)
            })
        });
        let is_at_leaf = walk.at.is_at_leaf();
        let tests =
            is_at_leaf & (l.vote(is_at_leaf).ge(QUORUM) | l.vote(walk.at.is_at_node()).lt(QUORUM / 2));
        let (at, best) = l.when(tests, (walk.at, best), |l| {
            l.iterate((walk.at, best), |l, (at, best)| {
                let (at, best) = searcher.past_triangle(l, &stack, &walk, at, best);
                (at.is_at_leaf() & l.vote(at.is_at_leaf()).ge(QUORUM), (at, best))
            })
        });
        walk.at = at;
        let is_done = (is_done & !enters) | searcher.is_done(&walk, best);
        (exists, (Job { position, world, query, walk, best }, [is_done, false.into()]))
    });
}
