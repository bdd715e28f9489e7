//! Runs a stage of the path tracer or of the Whitted tracer.

use super::path::PathTracer;
use super::wavefront::{Entry, Next, Outlet, RayKind, Records, SHARED_QUADS, Stage, Wave};
use super::whitted::WhittedTracer;
use crate::context::{Context, Features};
use crate::lanes::{Lanes, Uint, lanes};
use crate::shader::ShaderProgram;
use crate::trace::{RaySource, Tracer};

/// An integrator, with the settings that are folded into its stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "`guides` says whether it also notes albedo, normal and distance")]
pub enum Wavefront {
    /// The path tracer.
    Path { guides: bool },
    /// The Whitted tracer, with a user's [`Shading`](super::Shading).
    Whitted { guides: bool, shading: Option<ShaderProgram> },
}

impl Wavefront {
    /// The quads of [`Buffer::Paths`](crate::layout::Buffer::Paths) that each slot takes.
    pub fn slot_quads(self, features: Features, max_bounces: u32) -> u32 {
        let own = match self {
            Self::Path { .. } => super::path::slot_quads(features),
            Self::Whitted { shading, .. } => super::whitted::slot_quads(features, shading, max_bounces),
        };
        SHARED_QUADS + own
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
            let state = l.when(next.has_segment(), (entry, next), |l| step(l, RayKind::Segment, entry));
            let state = l.repeat(
                state,
                |(_, next)| next.has_shadow_ray(),
                |l, (entry, _)| step(l, RayKind::Shadow, entry),
            );
            (state.1.has_segment(), state)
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
