//! Where a wave keeps its rays, hits and queues.
//!
//! [`Buffer::Paths`](crate::layout::Buffer::Paths) is a run of tables and arrays, each with room for one record for
//! each slot: the four queues of rays, what the shadow rays have passed, and then the integrator's own.

use super::Next;
use crate::context::Features;
use crate::film::Tile;
use crate::lanes::{Float, Host, Lanes, Mask, State, TableRow, Uint, lanes};
use crate::parameters::Arguments;
use crate::trace::{RayQueue, Stop};
use crate::visibility::{Shadow, shadow_stop};
use crate::work_queue::WorkQueue;

/// Each kind of ray has two queues, which take turns from round to round.
const QUEUES: u32 = 4;

/// Where the tables start, in quads for each slot.
pub(super) const SHADOW_STATES: u32 = QUEUES * RayQueue::<Host>::QUADS;
pub const SHARED_QUADS: u32 = SHADOW_STATES + 2 * Shadow::<Host>::QUADS;

/// Where a ray waits, among those of its kind.
#[derive(Clone, Copy, State)]
pub struct Entry<L: Lanes> {
    /// The round whose queue it is in.
    pub round: Uint<L>,
    /// Its position there.
    pub position: Uint<L>,
}

/// What a ray is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RayKind {
    /// A path segment, which needs its nearest hit.
    Segment,
    /// A shadow ray.
    Shadow,
}

impl RayKind {
    /// Both of them.
    pub const ALL: [Self; 2] = [Self::Segment, Self::Shadow];
}

/// A run of a tile's samples that go through the stages together.
#[derive(Clone, Copy, State)]
pub struct Wave<L: Lanes> {
    /// The tile.
    pub tile: Tile<L>,
    /// The number, in the tile, of the sample in slot 0.
    pub first: Uint<L>,
    /// The number of slots.
    pub length: Uint<L>,
    /// The number of rounds of the [`Schedule`](super::Schedule) that it has been through.
    pub round: Uint<L>,
    /// The most reflections and refractions on the way to the eye.
    pub max_bounces: Uint<L>,
    /// The greatest radiance that light which has bounced twice may add.
    pub clamp: Float<L>,
    /// Whether the background is left out.
    pub is_transparent: Mask<L>,
    /// Whether every path starts through the same place in its pixel.
    pub is_jittered: Mask<L>,
    /// That place.
    pub jitter: [Float<L>; 2],
}

impl<L: Lanes> Arguments<L> for Wave<L> {}

#[lanes]
impl<L: Lanes> Wave<L> {
    /// The words of [`Buffer::Counters`](crate::layout::Buffer::Counters) that it uses.
    pub const COUNTERS: u32 = QUEUES * WorkQueue::<L>::COUNTERS;

    /// The address of the table or array that starts so many quads into each slot's share.
    pub(super) fn address(&self, start: Uint<L>) -> Uint<L> {
        self.length * start
    }

    /// An entry's row in one of two tables of `quads` quads, which take turns as the queues do.
    pub(super) fn row(&self, start: u32, quads: u32, entry: Entry<L>) -> TableRow<L> {
        TableRow {
            table: self.address((entry.round & 1) * quads + start),
            rows: self.length,
            index: entry.position,
        }
    }

    /// The queue of the rays of a kind that are traced in a round.
    pub fn queue(&self, kind: RayKind, round: Uint<L>) -> WorkQueue<L> {
        let number = (round & 1) + 2 * kind as u32;
        WorkQueue {
            counters: number * WorkQueue::<L>::COUNTERS,
            table: self.address(number * RayQueue::<L>::QUADS),
            capacity: self.length,
        }
    }

    /// The same queue, as a tracer takes it.
    pub fn rays(&self, features: Features, kind: RayKind, round: Uint<L>) -> RayQueue<L> {
        let stop = match kind {
            RayKind::Segment => Stop::Nearest,
            RayKind::Shadow => shadow_stop(features),
        };
        RayQueue { queue: self.queue(kind, round), stop }
    }

    /// Starts the counters, for a first round with a segment in every slot.
    pub(in crate::integrators) fn start_queues(&self, l: L) {
        self.queue(RayKind::Segment, 0.into()).reset(l, self.length);
        self.queue(RayKind::Segment, 1.into()).reset(l, 0.into());
        self.queue(RayKind::Shadow, 0.into()).reset(l, 0.into());
    }

    /// Empties the one queue that is idle while this round's hits of a kind are taken in.
    pub(in crate::integrators) fn recycle_queue(&self, l: L, kind: RayKind) {
        let idle = match kind {
            RayKind::Segment => self.queue(RayKind::Shadow, self.round + 1),
            RayKind::Shadow => self.queue(RayKind::Segment, self.round),
        };
        idle.reset(l, 0.into());
    }

    /// The `index`th ray of this round's two queues, taken one after the other, and its kind.
    pub(in crate::integrators) fn queued(&self, l: L, index: Uint<L>) -> (Entry<L>, Next<L>) {
        let segments = self.queue(RayKind::Segment, self.round).length(l);
        let shadow_rays = self.queue(RayKind::Shadow, self.round).length(l);
        let is_segment = index.lt(segments);
        let entry = Entry { round: self.round, position: is_segment.select(index, index - segments) };
        (entry, Next::new(!is_segment & entry.position.lt(shadow_rays), is_segment))
    }
}
