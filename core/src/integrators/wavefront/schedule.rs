//! The order of a wave's stages, on every backend.

use super::{RayKind, Stage};

/// What a wave's owner does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The stage to run.
    pub stage: Stage,
    /// Its [`Wave::round`](super::Wave::round).
    pub round: u32,
}

/// The stages of a round.
const ROUND: [Stage; 4] =
    [Stage::Trace(RayKind::Segment), Stage::Shade, Stage::Trace(RayKind::Shadow), Stage::Shadow];

/// How a wave gets to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// Rounds, until the queues are empty. Its owner must read their lengths after each.
    UntilEmpty,
    /// So many rounds, and then [`Stage::Fused`] for what is left. Nothing need wait for a length.
    Rounds(u32),
}

impl Stage {
    /// The kind of ray whose queue it works through, if it has one.
    pub fn queue(self) -> Option<RayKind> {
        match self {
            Self::Trace(kind) => Some(kind),
            Self::Shade => Some(RayKind::Segment),
            Self::Shadow => Some(RayKind::Shadow),
            Self::Generate | Self::Fused => None,
        }
    }
}

impl Schedule {
    /// Each stage that it may run.
    pub fn stages(self) -> impl Iterator<Item = Stage> {
        let staged = [Stage::Generate].into_iter().chain(ROUND).filter(move |_| self != Self::Rounds(0));
        staged.chain((self != Self::UntilEmpty).then_some(Stage::Fused))
    }

    /// Takes a wave to its end. `has_work` says whether either queue of a round holds a ray.
    pub fn run<Owner: ?Sized, E>(
        self,
        owner: &mut Owner,
        mut run: impl FnMut(&mut Owner, Step) -> Result<(), E>,
        mut has_work: impl FnMut(&mut Owner, u32) -> Result<bool, E>,
    ) -> Result<(), E> {
        for round in 0.. {
            match self {
                Self::Rounds(rounds) if round == rounds => {
                    return run(owner, Step { stage: Stage::Fused, round });
                }
                _ if round == 0 => run(owner, Step { stage: Stage::Generate, round })?,
                Self::UntilEmpty if !has_work(owner, round)? => break,
                _ => {}
            }
            for stage in ROUND {
                run(owner, Step { stage, round })?;
            }
        }
        Ok(())
    }
}
