//! Where a wave keeps its rays, hits and queues.
//!
//! [`Buffer::Paths`] is a run of arrays, each with one record for each slot: the segments with their hits, the shadow
//! rays with theirs, what the shadow rays have passed, the four queues, and then the integrator's own.

use super::Next;
use crate::camera::View;
use crate::context::{Context, SceneView};
use crate::film::Tile;
use crate::lanes::{Float, Host, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::Buffer;
use crate::parameters::Arguments;
use crate::trace::{QueuedRay, RayRecords, Stop};
use crate::visibility::{Attenuation, Shadow, shadow_stop};
use crate::work_queue::WorkQueue;

/// Where each array starts, in quads for each slot.
const SHADOWS: u32 = 2 * RayRecords::<Host>::QUADS;
const QUEUES: u32 = SHADOWS + Shadow::<Host>::QUADS;
pub(super) const SHARED_QUADS: u32 = QUEUES + 1;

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
    /// The words of [`Buffer::Counters`] that it uses.
    pub const COUNTERS: u32 = 4 * WorkQueue::<L>::COUNTERS;

    /// The address of the array that starts so many quads into each slot's share.
    fn array(&self, start: impl Into<Uint<L>>) -> Uint<L> {
        self.length * start.into()
    }

    /// The slots whose rays of a kind are traced in a round. Each kind has two queues, which take turns.
    pub fn queue(&self, kind: RayKind, round: Uint<L>) -> WorkQueue<L> {
        let number = (round & 1) + 2 * kind as u32;
        let items = self.array(QUEUES) * 4 + self.length * number;
        WorkQueue { counters: number * WorkQueue::<L>::COUNTERS, items }
    }

    /// Puts a slot in its own place of the first queue, and starts all the counters.
    pub(super) fn queue_first(&self, l: L, slot: Uint<L>) {
        let first = self.queue(RayKind::Segment, 0.into());
        first.set(l, slot, slot);
        l.when(slot.eq(0), (), |l| {
            first.reset(l, self.length);
            self.queue(RayKind::Segment, 1.into()).reset(l, 0.into());
            self.queue(RayKind::Shadow, 0.into()).reset(l, 0.into());
        });
    }

    /// Empties the one queue that is idle while this round's hits of a kind are taken in.
    pub(super) fn recycle_queue(&self, l: L, kind: RayKind) {
        let idle = match kind {
            RayKind::Segment => self.queue(RayKind::Shadow, self.round + 1),
            RayKind::Shadow => self.queue(RayKind::Segment, self.round),
        };
        idle.reset(l, 0.into());
    }

    /// The slot at a position in this round's two queues, taken one after the other, and the ray that it waits for.
    pub(super) fn queued(&self, l: L, position: Uint<L>) -> (Uint<L>, Next<L>) {
        let (segments, shadows) =
            (self.queue(RayKind::Segment, self.round), self.queue(RayKind::Shadow, self.round));
        let (is_segment, rest) = (position.lt(segments.length(l)), position - segments.length(l));
        let next = Next::new(!is_segment & rest.lt(shadows.length(l)), is_segment);
        let slot = l.when(next.segment, 0.into(), |l| segments.get(l, position));
        (l.when(next.shadow, slot, |l| shadows.get(l, rest)), next)
    }
}

/// A wave's records.
#[derive(Clone, Copy)]
pub struct Slots<'a, L: Lanes> {
    /// The launch.
    pub context: &'a Context<L>,
    /// The wave.
    pub wave: &'a Wave<L>,
}

#[lanes]
impl<L: Lanes> Slots<'_, L> {
    /// The rays of a kind, and their hits.
    pub fn rays(&self, kind: RayKind) -> RayRecords<L> {
        let stop = match kind {
            RayKind::Segment => Stop::Nearest,
            RayKind::Shadow => shadow_stop(self.context.features),
        };
        RayRecords { address: self.wave.array(kind as u32 * RayRecords::<L>::QUADS), stop }
    }

    /// The address of a slot's record of so many quads, in the array that starts so far into the integrator's own.
    pub(crate) fn record(&self, start: impl Into<Uint<L>>, quads: u32, slot: Uint<L>) -> Uint<L> {
        self.wave.array(start.into() + SHARED_QUADS) + slot * quads
    }

    /// The number in the tile of a slot's sample.
    pub(crate) fn number(&self, slot: Uint<L>) -> Uint<L> {
        self.wave.first + slot
    }

    /// Gives a slot a new shadow ray.
    pub(crate) fn start_shadow_ray(&self, l: L, slot: Uint<L>, ray: QueuedRay<L>) {
        self.rays(RayKind::Shadow).set_ray(l, slot, ray);
        if self.context.features.translucency {
            Shadow::clear().store(l, Buffer::Paths, self.wave.array(SHADOWS) + slot);
        }
    }

    /// Takes in the hit of a slot's shadow ray. It says whether that ray must be traced on, and otherwise gives its
    /// transmittance.
    pub(crate) fn attenuate_shadow_ray(
        &self,
        l: L,
        slot: Uint<L>,
        attenuation: impl FnOnce(L) -> Attenuation<L>,
    ) -> (Mask<L>, Vec3<L>) {
        let (rays, address) = (self.rays(RayKind::Shadow), self.wave.array(SHADOWS) + slot);
        let hit = rays.hit(l, slot);
        let shadow = if self.context.features.translucency {
            Shadow::load(l, Buffer::Paths, address)
        } else {
            Shadow::clear()
        };
        let (goes_on, shadow) = shadow.past(l, self.context.features, hit, |l| {
            let mut ray = rays.ray(l, slot);
            let scene = SceneView { context: self.context, view: &View::at(l, ray.view) };
            let (goes_on, shadow) = shadow.through(l, scene, &ray.segment, hit, attenuation(l));
            ray.segment.start = hit;
            rays.set_ray(l, slot, ray);
            shadow.store(l, Buffer::Paths, address);
            (goes_on, shadow)
        });
        (goes_on, shadow.transmittance)
    }
}
