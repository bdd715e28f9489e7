//! The trace stage with persistent threads: a lane whose ray has ended takes the next from the queue, while its
//! neighbours go on with theirs (Aila and Laine 2009).
//!
//! Incoherent rays seldom need the same kind of step at once. So a subgroup votes, and puts off a step until enough
//! of its lanes wait for it.

use super::descent::Cursor;
use super::{Query, RayQueue, RaySource, Slabs};
use crate::bvh::{END, Leaf, leaf_flags};
use crate::camera::World;
use crate::context::Context;
use crate::hit::Hit;
use crate::lanes::{Lanes, Mask, Stacks, State, Uint, lanes};
use crate::layout::{Buffer, Storage};

/// The lanes, of a subgroup of 32, that make it worth while to fetch rays, or to go on through nodes while the others
/// wait at leaves. On an H100 anything from 4 to 16 is within 2%.
const QUORUM: u32 = 8;

/// A ray under way.
#[derive(Clone, Copy, State)]
struct Walk<L: Lanes> {
    /// Its position in the queue.
    position: Uint<L>,
    world: World<L>,
    query: Query<L>,
    slabs: Slabs<L>,
    best: Hit<L>,
    at: Cursor<L>,
}

/// Traces the rays of a queue through their scenes' flattened triangles.
#[lanes]
pub fn trace_queue<L: Stacks>(l: L, context: &Context<L>, rays: &RayQueue<L>, index: Uint<L>) {
    let mut stack = Cursor::new_stack(l);
    let idle = Walk { at: Cursor::at_root(END.into()), ..State::zero() };
    l.iterate((idle, Mask::from(true)), |l, (walk, is_first)| {
        let has_ended = walk.at.has_ended();
        let fetches = has_ended & (l.vote(has_ended).ge(QUORUM) | l.vote(!has_ended).eq(0));
        let (mut walk, goes_on) = l.when(fetches, (walk, true.into()), |l| {
            let position = l.when(!is_first, index, |l| {
                rays.answer(l, context, walk.position, walk.best);
                rays.queue.claim(l)
            });
            let exists = position.lt(rays.queue.length(l));
            let walk = l.when(exists, walk, |l| {
                let (world, query) = rays.ray(l, context, position);
                let (best, at) = (Hit::none(query.far), Cursor::at_root(world.scene.flattened));
                Walk { position, world, query, slabs: Slabs::new(&query), best, at }
            });
            (walk, exists)
        });
        walk.at = l.when(walk.at.is_at_node(), walk.at, |l| {
            l.iterate(walk.at, |l, at| {
                let at = at.past_node(l, Storage::In(Buffer::Library), &mut stack, |bounds| {
                    walk.slabs.reach(bounds, walk.best.sort_key)
                });
                (at.is_at_node() & l.vote(at.is_at_node()).ge(QUORUM), at)
            })
        });
        (walk.at, walk.best) = l.repeat(
            (walk.at, walk.best),
            |(at, _)| at.is_at_leaf(),
            |l, (at, best)| {
                let leaf = Leaf::load(l, Buffer::Library, at.leaf());
                let (is_better, best) = walk.query.judge(l, context, &walk.world, &leaf, best);
                let is_settled = is_better & rays.stop.settles(leaf.flags);
                let at = at.past_record(l, &stack, leaf.flags.has(leaf_flags::LAST)).ended_if(is_settled);
                (at, rays.stop.report(best, is_settled))
            },
        );
        (goes_on, (walk, false.into()))
    });
}
