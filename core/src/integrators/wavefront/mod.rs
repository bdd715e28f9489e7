//! The stages that the path and Whitted tracers share (Laine, Karras and Aila 2013).
//!
//! A [`Wave`] gives each of some samples a *slot* for its records. A sample has one ray under way at a time, and its
//! slot waits in the queue of that ray's kind. Only [`Stage::Trace`] traverses: it reads rays and writes hits, and knows
//! nothing of the integrator. No sample depends on another, so no bit depends on the [`Schedule`].

mod schedule;
mod wave;

pub use schedule::{Schedule, Step};
pub use wave::{RayKind, Slots, Wave};

use super::path::PathTracer;
use super::whitted::WhittedTracer;
use crate::context::{Context, Features};
use crate::lanes::{Lanes, Mask, State, Uint, lanes};
use crate::shader::ShaderProgram;
use crate::trace::Tracer;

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
        let slots = &Slots { context, wave };
        let (kind, shadow_round) = match stage {
            Stage::Generate => {
                self.generate(l, slots, index);
                return wave.queue_first(l, index);
            }
            Stage::Shade => (RayKind::Segment, wave.round),
            Stage::Shadow => (RayKind::Shadow, wave.round + 1),
            Stage::Trace(_) | Stage::Fused => unreachable!(),
        };
        l.when(index.eq(0), (), |l| wave.recycle_queue(l, kind));
        wave.queue(kind, wave.round).for_each(l, index, |l, slot| {
            let next = self.take_hit(l, slots, kind, slot);
            l.when(next.segment, (), |l| wave.queue(RayKind::Segment, wave.round + 1).push(l, slot));
            l.when(next.shadow, (), |l| wave.queue(RayKind::Shadow, shadow_round).push(l, slot));
        });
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
        let slots = &Slots { context, wave };
        let (slot, next) = l.either(
            wave.round.eq(0),
            |l| {
                self.generate(l, slots, index);
                (index, Next::new(false.into(), true.into()))
            },
            |l| wave.queued(l, index),
        );
        let step = |l: L, kind: RayKind| {
            slots.rays(kind).trace_slot(l, context, tracer, slot);
            self.take_hit(l, slots, kind, slot)
        };
        l.iterate(next, |l, next| {
            let next = l.when(next.segment, next, |l| step(l, RayKind::Segment));
            let next = l.repeat(next, |next| next.shadow, |l, _| step(l, RayKind::Shadow));
            (next.segment, next)
        });
    }

    fn generate<L: Lanes>(self, l: L, slots: &Slots<L>, slot: Uint<L>) {
        match self {
            Self::Path { guides } => l.outlined(|l| PathTracer { slots, slot, guides }.generate(l)),
            Self::Whitted { guides, shading } => {
                l.outlined(|l| WhittedTracer { slots, slot, guides, shading }.generate(l))
            }
        }
    }

    fn take_hit<L: Lanes>(self, l: L, slots: &Slots<L>, kind: RayKind, slot: Uint<L>) -> Next<L> {
        match self {
            Self::Path { guides } => {
                let tracer = PathTracer { slots, slot, guides };
                match kind {
                    RayKind::Segment => l.outlined(|l| tracer.shade(l)),
                    RayKind::Shadow => l.outlined(|l| tracer.shadow(l)),
                }
            }
            Self::Whitted { guides, shading } => {
                let tracer = WhittedTracer { slots, slot, guides, shading };
                match kind {
                    RayKind::Segment => l.outlined(|l| tracer.shade(l)),
                    RayKind::Shadow => l.outlined(|l| tracer.shadow(l)),
                }
            }
        }
    }
}
