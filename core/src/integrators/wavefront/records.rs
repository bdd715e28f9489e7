//! How a stage reaches a wave's records, and passes rays on.

use super::wave::{Entry, RayKind, SHADOW_STATES, SHARED_QUADS, Wave};
use crate::camera::View;
use crate::context::{Context, SceneView};
use crate::lanes::{Lanes, Mask, TableRow, Uint, lanes};
use crate::material::Glass;
use crate::trace::{QueuedRay, RayQueue};
use crate::visibility::{Attenuation, Shadow};

/// Where the rays that a stage starts go.
#[derive(Clone, Copy)]
pub enum Outlet<L: Lanes> {
    /// To the end of a queue: that of the next round's segments, or that of this round of shadow rays.
    Queues { shadow_round: Uint<L> },
    /// To an entry that no other lane uses.
    Fixed(Entry<L>),
}

/// A wave's records, as one lane of one stage sees them.
#[derive(Clone, Copy)]
pub struct Records<'a, L: Lanes> {
    pub context: &'a Context<L>,
    pub wave: &'a Wave<L>,
    pub outlet: Outlet<L>,
}

#[lanes]
impl<L: Lanes> Records<'_, L> {
    /// The queue of a kind that an entry is in.
    pub fn rays(&self, kind: RayKind, entry: Entry<L>) -> RayQueue<L> {
        self.wave.rays(self.context.features, kind, entry.round)
    }

    /// The slot of an entry's sample.
    pub fn slot(&self, l: L, kind: RayKind, entry: Entry<L>) -> Uint<L> {
        self.rays(kind, entry).queued(l, entry.position).slot
    }

    /// The address of a slot's record of `quads` quads, in the array that starts `start` quads into the integrator's
    /// share of each slot.
    pub fn slot_address(&self, start: impl Into<Uint<L>>, quads: u32, slot: Uint<L>) -> Uint<L> {
        self.wave.address(start.into() + SHARED_QUADS) + slot * quads
    }

    /// An entry's row in one of two tables of `quads` quads, which start likewise, and take turns as the queues do.
    pub fn payload(&self, start: u32, quads: u32, entry: Entry<L>) -> TableRow<L> {
        self.wave.row(start + SHARED_QUADS, quads, entry)
    }

    /// The number in the tile of a slot's sample.
    pub fn sample_number(&self, slot: Uint<L>) -> Uint<L> {
        self.wave.first + slot
    }

    /// Queues a path segment.
    pub fn start_segment(&self, l: L, ray: QueuedRay<L>) -> Entry<L> {
        self.start(l, RayKind::Segment, ray)
    }

    /// Queues a shadow ray that has passed nothing yet.
    pub fn start_shadow_ray(&self, l: L, ray: QueuedRay<L>) -> Entry<L> {
        let entry = self.start(l, RayKind::Shadow, ray);
        if self.context.features.translucency {
            Shadow::clear().store_row(l, self.shadow_state(entry));
        }
        entry
    }

    /// Takes in the hit of a shadow ray. If the ray goes on, this queues it again, and tells `requeued` where.
    ///
    /// It returns whether the ray goes on, and its state.
    pub fn attenuate_shadow_ray<G: Glass<L>>(
        &self,
        l: L,
        entry: Entry<L>,
        attenuation: impl FnOnce(L) -> Attenuation<G>,
        requeued: impl FnOnce(L, Entry<L>),
    ) -> (Mask<L>, Shadow<L>) {
        let (features, rays) = (self.context.features, self.rays(RayKind::Shadow, entry));
        let hit = rays.hit(l, entry.position);
        let shadow = if features.translucency {
            Shadow::load_row(l, self.shadow_state(entry))
        } else {
            Shadow::clear()
        };
        shadow.past(l, features, hit, |l| {
            let mut ray = rays.queued(l, entry.position);
            let scene = SceneView { context: self.context, view: &View::at(l, ray.view) };
            let (goes_on, shadow) = shadow.through(l, scene, &ray.segment, hit, attenuation(l));
            ray.segment = ray.segment.past(hit);
            l.when(goes_on, (), |l| {
                let next = self.start(l, RayKind::Shadow, ray);
                shadow.store_row(l, self.shadow_state(next));
                requeued(l, next);
            });
            (goes_on, shadow)
        })
    }

    fn start(&self, l: L, kind: RayKind, ray: QueuedRay<L>) -> Entry<L> {
        let entry = match self.outlet {
            Outlet::Fixed(entry) => entry,
            Outlet::Queues { shadow_round } => {
                let round = if kind == RayKind::Shadow { shadow_round } else { self.wave.round + 1 };
                Entry { round, position: self.wave.queue(kind, round).push(l) }
            }
        };
        self.rays(kind, entry).set_ray(l, entry.position, ray);
        entry
    }

    fn shadow_state(&self, entry: Entry<L>) -> TableRow<L> {
        self.wave.row(SHADOW_STATES, Shadow::<L>::QUADS, entry)
    }
}
