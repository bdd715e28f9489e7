//! The stages that the path and Whitted tracers share (Laine, Karras and Aila 2013).
//!
//! A [`Wave`] gives each of some samples a *slot*. A sample has one ray under way at a time, in the queue of that ray's
//! kind. Queues are compact, and what a sample needs at every step travels with its ray, so neighbouring lanes touch
//! neighbouring memory however many samples have ended.
//!
//! Only [`Stage::Trace`] traverses: it reads rays and writes hits, and knows nothing of the integrator. No sample
//! depends on another, so no bit depends on the [`Schedule`].

mod records;
mod schedule;
mod wave;

pub(super) use records::Records;
pub use schedule::{Schedule, Step};
pub(super) use wave::Entry;
pub use wave::{RayKind, Wave};

use super::path::PathTracer;
use super::whitted::WhittedTracer;
use crate::context::{Context, Features};
use crate::lanes::{Lanes, Mask, State, Uint, lanes};
use crate::shader::ShaderProgram;
use crate::trace::Tracer;
use records::Outlet;

/// An integrator, with the settings that are folded into its stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "`guides` says whether it also notes albedo, normal and distance")]
pub enum Wavefront {
    /// The path tracer.
    Path { guides: bool },
    /// The Whitted tracer, with a user's [`Shading`](super::Shading).
    Whitted { guides: bool, shading: Option<ShaderProgram> },
}

/// One step in the life of a sample. Its argument is the [`Wave`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Starts a sample in each slot, and queues its camera's ray. It has an index for each slot.
    Generate,
    /// Finds the hit of each ray in a queue. This and the next two share their queue among any number of indices.
    Trace(RayKind),
    /// Shades the hit of each path segment, and queues a shadow ray or the next segment.
    Shade,
    /// Takes in the hit of each shadow ray, and queues it again, or the next ray.
    Shadow,
    /// Takes samples through all of those to their end: all from their start in round 0, and otherwise those that
    /// are queued. It has an index for each slot.
    Fused,
}

/// The ray that a sample waits for. With neither, it has ended and is written.
#[derive(Clone, Copy, State)]
pub(super) struct Next<L: Lanes> {
    segment: Mask<L>,
    shadow: Mask<L>,
}

#[lanes]
impl<L: Lanes> Next<L> {
    /// A shadow ray if there is one, and otherwise a segment if there is one.
    pub fn new(has_shadow_ray: Mask<L>, has_segment: Mask<L>) -> Self {
        Self { segment: has_segment & !has_shadow_ray, shadow: has_shadow_ray }
    }

    pub fn has_segment(self) -> Mask<L> {
        self.segment
    }

    pub fn has_ended(self) -> Mask<L> {
        !self.segment & !self.shadow
    }
}

impl Wavefront {
    /// The quads of [`Buffer::Paths`](crate::layout::Buffer::Paths) that each slot takes.
    pub fn slot_quads(self, features: Features, max_bounces: u32) -> u32 {
        let own = match self {
            Self::Path { .. } => super::path::slot_quads(features),
            Self::Whitted { shading, .. } => super::whitted::slot_quads(features, shading, max_bounces),
        };
        wave::SHARED_QUADS + own
    }
}

#[lanes]
impl Wavefront {
    /// Does the work of one index of a stage that traces nothing.
    pub fn run_shading<L: Lanes>(
        self,
        l: L,
        context: &Context<L>,
        wave: &Wave<L>,
        stage: Stage,
        index: Uint<L>,
    ) {
        let (kind, shadow_round) = match stage {
            Stage::Generate => {
                let outlet = Outlet::Fixed(Entry { round: 0.into(), position: index });
                self.generate(l, &Records { context, wave, outlet }, index);
                return l.when(index.eq(0), (), |l| wave.start_queues(l));
            }
            Stage::Shade => (RayKind::Segment, wave.round),
            Stage::Shadow => (RayKind::Shadow, wave.round + 1),
            Stage::Trace(_) | Stage::Fused => unreachable!(),
        };
        let records = &Records { context, wave, outlet: Outlet::Queues { shadow_round } };
        l.when(index.eq(0), (), |l| wave.recycle_queue(l, kind));
        let (queue, entry) = (wave.queue(kind, wave.round), |position| Entry { round: wave.round, position });
        match (self, kind) {
            (Self::Path { guides }, RayKind::Segment) => l.for_each_in_two_passes(
                queue.share(l, index),
                |l, position| {
                    let slot = records.slot(l, kind, entry(position));
                    PathTracer { records, slot, guides }.arrive(l, entry(position))
                },
                |l, vertex| _ = vertex.scatter(l, &PathTracer { records, slot: vertex.slot, guides }),
            ),
            _ => l.for_each(queue.share(l, index), |l, position| {
                _ = self.take_hit(l, records, kind, entry(position))
            }),
        }
    }

    /// Does the work of one index of [`Stage::Fused`].
    pub fn run_fused<L: Lanes>(
        self,
        l: L,
        context: &Context<L>,
        wave: &Wave<L>,
        tracer: &impl Tracer<L>,
        index: Uint<L>,
    ) {
        // The next round's queues are idle, so each index has a row of them to itself.
        let own = Entry { round: wave.round + 1, position: index };
        let records = &Records { context, wave, outlet: Outlet::Fixed(own) };
        let start = l.either(
            wave.round.eq(0),
            |l| {
                self.generate(l, records, index);
                (own, Next::new(false.into(), true.into()))
            },
            |l| wave.queued(l, index),
        );
        let step = |l: L, kind: RayKind, entry: Entry<L>| {
            records.rays(kind, entry).trace(l, context, tracer, entry.position);
            (own, self.take_hit(l, records, kind, entry))
        };
        l.iterate(start, |l, (entry, next)| {
            let state = l.when(next.segment, (entry, next), |l| step(l, RayKind::Segment, entry));
            let state =
                l.repeat(state, |(_, next)| next.shadow, |l, (entry, _)| step(l, RayKind::Shadow, entry));
            (state.1.segment, state)
        });
    }

    fn generate<L: Lanes>(self, l: L, records: &Records<L>, slot: Uint<L>) {
        match self {
            Self::Path { guides } => l.outlined(|l| PathTracer { records, slot, guides }.generate(l)),
            Self::Whitted { guides, shading } => {
                l.outlined(|l| WhittedTracer { records, slot, guides, shading }.generate(l))
            }
        }
    }

    fn take_hit<L: Lanes>(self, l: L, records: &Records<L>, kind: RayKind, entry: Entry<L>) -> Next<L> {
        let slot = records.slot(l, kind, entry);
        match self {
            Self::Path { guides } => {
                let tracer = PathTracer { records, slot, guides };
                match kind {
                    RayKind::Segment => l.outlined(|l| tracer.arrive(l, entry).scatter(l, &tracer)),
                    RayKind::Shadow => l.outlined(|l| tracer.shadow(l, entry)),
                }
            }
            Self::Whitted { guides, shading } => {
                let tracer = WhittedTracer { records, slot, guides, shading };
                match kind {
                    RayKind::Segment => l.outlined(|l| tracer.shade(l, entry)),
                    RayKind::Shadow => l.outlined(|l| tracer.shadow(l, entry)),
                }
            }
        }
    }
}
