//! The calls that set the shapes of parts that deform.

use super::deformed::{DeformedPart, Deforming, Status};
use super::{All, Placement, Target, World};
use crate::backend::Queue;
use crate::input::{Rule, first_invalid};
use crate::library::deformer::Kind;
use crate::{Error, Input, Motion};
use bitray_core::deformation::is_valid_transform;
use bitray_core::kernel::{Deform, DeformStage};
use bitray_core::lanes::{Float, Host, State, Uint, Vec3};
use bitray_core::layout::{Buffer, Field, MotionKey};
use bitray_core::xyz::Xyz;
use bitray_core::{MAX_COORDINATE, Pose};
use bytemuck::Pod;
use std::fmt::Debug;
use std::ops::Range;

pub const POSITION: Rule<Xyz> = Rule {
    singular: "position",
    plural: "positions",
    requirement: "finite, and 2^24 at most in magnitude",
    first_invalid: |values| first_invalid(values, |&it| Vec3::<Host>::from(it).is_within(MAX_COORDINATE).0),
};

pub const NORMAL: Rule<Xyz> = Rule { singular: "normal", plural: "normals", ..POSITION };

pub const HEIGHT: Rule<f32> = Rule {
    singular: "height",
    plural: "heights",
    requirement: POSITION.requirement,
    first_invalid: |values| first_invalid(values, |&it| Float::<Host>(it).is_within(MAX_COORDINATE).0),
};

pub const MORPH_WEIGHT: Rule<f32> = Rule { singular: "morph weight", plural: "morph weights", ..HEIGHT };

pub const TRANSFORM: Rule<Pose> = Rule {
    singular: "transform",
    plural: "transforms",
    requirement: POSITION.requirement,
    first_invalid: |values| first_invalid(values, |&it| is_valid_transform::<Host>(it.into()).0),
};

pub const BONE: Rule<Pose> = Rule { singular: "bone", plural: "bones", ..TRANSFORM };

/// The parts whose shapes a call sets: those of its own kind among these, by overlay and then by slot.
///
/// [`All`], a [`Placement`] and a range of slots convert into it.
#[derive(Clone, Debug)]
pub enum Parts {
    /// Those of one placement, or of all.
    Of(Target),
    /// Those in these slots of every overlay.
    Slots(Range<u32>),
}

impl From<Target> for Parts {
    fn from(target: Target) -> Self {
        Self::Of(target)
    }
}

impl From<Placement> for Parts {
    fn from(placement: Placement) -> Self {
        Self::Of(placement.into())
    }
}

impl From<All> for Parts {
    fn from(_: All) -> Self {
        Self::Of(Target::All)
    }
}

impl From<Range<u32>> for Parts {
    fn from(slots: Range<u32>) -> Self {
        Self::Slots(slots)
    }
}

/// One of a call's two inputs, and its rule.
pub type Given<'a, T> = (Motion<'a, T>, &'a Rule<T>);

/// A part that a call sets: its index among all that deform, and its first element in each input.
pub type Chosen = (u32, [usize; 2]);

impl World {
    /// Fails unless `set_shapes` would take these inputs. It leaves their parts in `chosen`.
    pub fn check_shapes<A: Debug, B: Debug>(
        &mut self,
        queue: &mut dyn Queue,
        (parts, stage): (Parts, DeformStage),
        (first, second): (&Given<A>, &Given<B>),
    ) -> Result<(), Error> {
        self.deforming(queue, |deforming, overlays| deforming.lay_out(overlays))?;
        let [firsts, seconds] = self.choose(parts, stage)?;
        let locate = |input: usize, element: usize| {
            let chosen = &self.uploads.chosen;
            let (part, starts) = chosen[chosen.partition_point(|(_, starts)| starts[input] <= element) - 1];
            let DeformedPart { placement, index, .. } = self.uploads.deformed.parts[part as usize];
            let place = self.overlays.locate(placement.into(), Field::PartPose, index as usize);
            format!("{place}, element {}", element - starts[input])
        };
        first.0.check(&self.settings, firsts, first.1).map_err(|error| error.located(|k| locate(0, k)))?;
        second.0.check(&self.settings, seconds, second.1).map_err(|error| error.located(|k| locate(1, k)))
    }

    /// Sets the vertices of the parts that a stage serves. Where only one input has a moment, the other stands still.
    pub fn set_shapes<A: Pod + Debug, B: Pod + Debug>(
        &mut self,
        queue: &mut dyn Queue,
        (parts, stage): (Parts, DeformStage),
        (first, second): (Given<A>, Given<B>),
    ) -> Result<(), Error> {
        self.check_shapes(queue, (parts, stage), (&first, &second))?;
        let ((first, _), (second, _)) = (first, second);
        let (each, chosen) = ([size_of::<A>() / 4, size_of::<B>() / 4], &mut self.uploads.chosen);
        let starts = [chosen.len() * 2, chosen.len() * 2 + first.close.length() * each[0]];
        let words = starts[1] + second.close.length() * each[1];
        Error::require(
            u32::try_from(words).is_ok(),
            "the size of the inputs",
            format_args!("{} bytes", words as u64 * 4),
            "under 16 GiB",
        )?;
        chosen.sort_unstable_by_key(|&(part, _)| part);
        let pairs = &mut self.uploads.pairs;
        pairs.clear();
        pairs.extend(chosen.iter().map(|(_, own)| [0, 1].map(|k| (starts[k] + own[k] * each[k]) as u32)));
        queue.reserve(Buffer::Input, words)?;
        queue.write(Buffer::Input, 0, pairs.as_flattened())?;

        self.shapes.edit(&mut self.revision);
        let mut deforming = Deforming { queue, settings: &self.settings, state: &mut self.uploads.deformed };
        let has = |key: MotionKey| first.at(key).is_some() || second.at(key).is_some();
        let copies = [
            (MotionKey::Close, 0),
            (MotionKey::Open, self.settings.time_samples()),
            (MotionKey::Previous, 1 + self.settings.times()),
        ];
        for (key, copy) in copies.into_iter().filter(|&(key, _)| has(key)) {
            send(deforming.queue, first.at(key).unwrap_or(&first.close), starts[0])?;
            send(deforming.queue, second.at(key).unwrap_or(&second.close), starts[1])?;
            let mut done = 0;
            for run in chosen.chunk_by(|a, b| a.0 + 1 == b.0) {
                let (start, arguments) =
                    (run[0].0 as usize, Deform { pair_shift: Uint(done) - run[0].0, ..State::zero() });
                deforming.run(stage, start..start + run.len(), copy..copy + 1, arguments)?;
                done += run.len() as u32;
            }
        }
        for &(part, _) in chosen.iter() {
            let status: &mut Status = &mut deforming.state.parts[part as usize].status;
            (status.is_fitted, status.is_still, status.has_open) = (false, false, has(MotionKey::Open));
            status.has_previous |= has(MotionKey::Previous);
        }
        Ok(())
    }

    /// Whether any of the targets' parts has a rig.
    pub fn has_rigs(&self, target: Target) -> Result<bool, Error> {
        let mut deformers =
            self.overlays.select(target)?.flat_map(|occupant| occupant.asset.deformers.iter());
        Ok(deformers.any(|(_, deformer)| deformer.kind == Kind::Rig))
    }

    /// Lists those of some parts that a stage serves, and counts the elements that they take of each input.
    fn choose(&mut self, parts: Parts, stage: DeformStage) -> Result<[usize; 2], Error> {
        let (kinds, complaint): (&[Kind], _) = match stage {
            DeformStage::Points => {
                (&[Kind::Vertices, Kind::Shell], "none of these parts deforms by its vertices or as a shell")
            }
            DeformStage::Vertices => (&[Kind::Vertices], "none of these parts deforms by its vertices"),
            DeformStage::Heights => (&[Kind::Heights], "none of these parts deforms by its heights"),
            _ => (&[Kind::Rig], "none of these parts has a rig"),
        };
        let (state, chosen) = (&self.uploads.deformed, &mut self.uploads.chosen);
        let (mut candidates, mut slots) = (&state.in_slot_order[..], 0..u32::MAX);
        match parts {
            Parts::Of(Target::All) => {}
            Parts::Of(Target::One(placement)) => {
                let occupant = self.overlays.get(placement)?;
                let skipped =
                    candidates.partition_point(|&part| state.parts[part as usize].slot < occupant.first);
                candidates = &candidates[skipped..][..occupant.asset.deformers.len()];
            }
            Parts::Slots(range) => slots = range,
        }
        chosen.clear();
        let mut counts = [0_usize; 2];
        for &number in candidates {
            let DeformedPart { placement, index, deformer, .. } = &state.parts[number as usize];
            if kinds.contains(&deformer.kind) && slots.contains(&(placement.slot() + index)) {
                chosen.push((number, counts));
                let second = if stage == DeformStage::Points { 0 } else { deformer.inputs[1] };
                counts = [counts[0].saturating_add(deformer.inputs[0]), counts[1].saturating_add(second)];
            }
        }
        if chosen.is_empty() { Err(Error::Misuse(complaint)) } else { Ok(counts) }
    }
}

fn send<T: Pod>(queue: &mut dyn Queue, input: &Input<T>, word: usize) -> Result<(), Error> {
    if input.length() == 0 { Ok(()) } else { input.send(queue, Buffer::Input, word) }
}
