//! Where the placements are. Their numbers live on the device alone, so host and device inputs can mix.

use super::Renderer;
use super::overlays::{Occupant, Placement};
use crate::input::{Rule, first_invalid};
use crate::{Error, Input, Motion};
use bitray_core::Pose;
use bitray_core::kernel::{Kernel, Parameters, is_valid_joint, is_valid_pose, is_valid_scale};
use bitray_core::lanes::{Host, Uint};
use bitray_core::layout::{Buffer, Field, InputMoment, SlotPose, slot_flags};
use bytemuck::Pod;
use std::ops::Range;

const SLOT_WORDS: usize = SlotPose::<Host>::QUADS as usize * 4;

const POSE: Rule<Pose> = Rule {
    singular: "pose",
    plural: "poses",
    requirement: "finite, within 2^24 m of the origin, and a rotation with a translation",
    first_invalid: |values| first_invalid(values, |&pose| is_valid_pose::<Host>(pose.into()).0),
};

const SCALE: Rule<[f32; 3]> = Rule {
    singular: "scale",
    plural: "scales",
    requirement: "from 2^-20 to 2^20 in magnitude along each axis",
    first_invalid: |values| first_invalid(values, |&scale| is_valid_scale::<Host>(scale.into()).0),
};

const JOINT: Rule<f32> = Rule {
    singular: "joint coordinate",
    plural: "joint coordinates",
    requirement: "finite, and 2^22 at most in magnitude",
    first_invalid: |values| first_invalid(values, |&coordinate| is_valid_joint::<Host>(coordinate.into()).0),
};

/// Every placement, in the order of [`Renderer::placements`].
#[derive(Clone, Copy, Debug)]
pub struct All;

/// The placements that a call poses. [`All`] and a [`Placement`] convert into it.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// One of them.
    One(Placement),
    /// All of them, with one launch however many there are.
    All,
}

impl From<Placement> for Target {
    fn from(placement: Placement) -> Self {
        Self::One(placement)
    }
}

impl From<All> for Target {
    fn from(_: All) -> Self {
        Self::All
    }
}

/// The number of rows that a placement has in an array of a field.
fn row_count(occupant: &Occupant, field: Field) -> usize {
    match field {
        Field::Base | Field::Scale => 1,
        Field::PartPose => occupant.asset.part_count(),
        Field::Joint => occupant.asset.joint_count(),
    }
}

/// The slot of one of those rows.
fn row_slot(occupant: &Occupant, field: Field, row: usize) -> u32 {
    occupant.first + if field == Field::Joint { occupant.asset.joints[row] } else { row as u32 }
}

impl Renderer {
    /// Sets the rigid pose of each target's base, from which its parts follow by their joints.
    ///
    /// During the exposure a base moves at a constant twist, the shorter way round.
    pub fn set_base<'a>(
        &mut self,
        target: impl Into<Target>,
        bases: impl Into<Motion<'a, Pose>>,
    ) -> Result<(), Error> {
        self.set_field(target.into(), Field::Base, bases.into(), &POSE)
    }

    /// Sets each target's scale along the axes of its base, or of each part where those are posed directly.
    pub fn set_scale<'a>(
        &mut self,
        target: impl Into<Target>,
        scales: impl Into<Motion<'a, [f32; 3]>>,
    ) -> Result<(), Error> {
        self.set_field(target.into(), Field::Scale, scales.into(), &SCALE)
    }

    /// Sets each target's joint coordinates, in radians or metres, in the order of its parts.
    ///
    /// During the exposure they change linearly, so a propeller keeps every turn.
    pub fn set_joints<'a>(
        &mut self,
        target: impl Into<Target>,
        coordinates: impl Into<Motion<'a, f32>>,
    ) -> Result<(), Error> {
        let target = target.into();
        if self
            .targets(target)?
            .any(|occupant| occupant.flags & slot_flags::DIRECT != 0 && occupant.asset.joint_count() > 0)
        {
            return Err(Error::Misuse(
                "joint coordinates have no effect on parts that are posed directly; set the base first",
            ));
        }
        self.set_field(target, Field::Joint, coordinates.into(), &JOINT)
    }

    /// Sets the rigid world pose of each of each target's parts, as a physics engine has them. They stand in
    /// for its base and joints until [`set_base`](Self::set_base). Changing between the two shows no flow.
    pub fn set_part_poses<'a>(
        &mut self,
        target: impl Into<Target>,
        poses: impl Into<Motion<'a, Pose>>,
    ) -> Result<(), Error> {
        self.set_field(target.into(), Field::PartPose, poses.into(), &POSE)
    }

    /// Sets the world pose of each of each target's parts for the first blur sample, then for the second, and
    /// so on. Colour uses them until that target's base, joints or parts are set again, so call this last.
    /// Under a rolling shutter they are for each of its steps, and every image output uses them.
    pub fn set_sample_poses<'a>(
        &mut self,
        target: impl Into<Target>,
        poses: impl Into<Input<'a, Pose>>,
    ) -> Result<(), Error> {
        let (target, poses, samples) = (target.into(), poses.into(), self.settings.times());
        if samples == 0 {
            return Err(Error::Misuse("poses for each sample need blur samples or a rolling shutter"));
        }
        poses.check(self.rows(target, Field::PartPose)? * samples as usize, &POSE)?;
        let first = InputMoment::FirstSample as u32;
        self.send(target, Field::PartPose, first..first + samples, &poses)?;
        self.change_flags(target, |flags| flags | slot_flags::SAMPLED)
    }

    fn set_field<T: Pod>(
        &mut self,
        target: Target,
        field: Field,
        motion: Motion<T>,
        rule: &Rule<T>,
    ) -> Result<(), Error> {
        motion.check(&self.settings, self.rows(target, field)?, rule)?;
        let mut given = 0;
        for (moment, input) in motion.inputs() {
            self.send(target, field, moment as u32..moment as u32 + 1, input)?;
            given |= field.given(moment);
        }
        let stale =
            field.given(InputMoment::Open) | if field == Field::Scale { 0 } else { slot_flags::SAMPLED };
        self.change_flags(target, |mut flags| {
            let was_direct = flags & slot_flags::DIRECT != 0;
            if field == if was_direct { Field::Base } else { Field::PartPose } {
                // The previous pose is of the other kind.
                flags = (flags ^ slot_flags::DIRECT) & !field.given(InputMoment::Previous);
            }
            flags & !stale | given & !field.given(InputMoment::Close)
        })
    }

    /// The overlays that hold the targets, and the targets' positions in each.
    fn locate(&self, target: Target) -> Result<(Range<usize>, Option<usize>), Error> {
        match target {
            Target::All => Ok((0..self.overlays.occupants.len(), None)),
            Target::One(placement) => self
                .overlays
                .find(placement)
                .map(|(overlay, position)| (overlay..overlay + 1, Some(position))),
        }
    }

    fn targets(&self, target: Target) -> Result<impl Iterator<Item = &Occupant>, Error> {
        let (overlays, position) = self.locate(target)?;
        Ok(self.overlays.occupants[overlays]
            .iter()
            .flat_map(move |all| position.map_or(&all[..], |k| &all[k..=k])))
    }

    fn rows(&self, target: Target, field: Field) -> Result<usize, Error> {
        Ok(self.targets(target)?.map(|occupant| row_count(occupant, field)).sum())
    }

    fn change_flags(&mut self, target: Target, change: impl Fn(u32) -> u32) -> Result<(), Error> {
        let (overlays, position) = self.locate(target)?;
        for all in &mut self.overlays.occupants[overlays] {
            let chosen = position.map_or(0..all.len(), |k| k..k + 1);
            for occupant in &mut all[chosen] {
                occupant.flags = change(occupant.flags);
            }
        }
        Ok(())
    }

    fn pose_offset(&self, moment: u32, slot: u32) -> usize {
        (moment as usize * self.settings.overlays as usize * self.settings.slots_per_overlay as usize
            + slot as usize)
            * SLOT_WORDS
    }

    /// Writes a checked input, which has the targets' rows once for each of the input moments.
    fn send<T: Pod>(
        &mut self,
        target: Target,
        field: Field,
        moments: Range<u32>,
        input: &Input<T>,
    ) -> Result<(), Error> {
        let rows = self.rows(target, field)?;
        self.reset_samples();
        let Target::One(placement) = target else { return self.import(field, moments, rows, input) };
        let (overlay, position) = self.overlays.find(placement)?;
        for (index, (moment, row)) in
            moments.flat_map(|moment| (0..rows).map(move |row| (moment, row))).enumerate()
        {
            let slot = row_slot(&self.overlays.occupants[overlay][position], field, row);
            let offset = self.pose_offset(moment, slot) + field.words().start as usize;
            match input.element(index) {
                Input::Host(value) => self.journal.write(offset, bytemuck::cast_slice(value)),
                on_device => {
                    self.flush_journal()?;
                    on_device.send(&mut *self.queue, Buffer::Poses, offset)?;
                }
            }
        }
        Ok(())
    }

    fn import<T: Pod>(
        &mut self,
        field: Field,
        moments: Range<u32>,
        rows: usize,
        input: &Input<T>,
    ) -> Result<(), Error> {
        if rows == 0 {
            return Ok(());
        }
        self.flush_journal()?;
        self.upload_slots()?;
        self.queue.reserve(Buffer::Input, moments.len() * rows * field.words().len())?;
        input.send(&mut *self.queue, Buffer::Input, 0)?;
        let parameters = Parameters {
            import_moment: Uint(moments.start),
            import_rows: Uint(rows as u32),
            ..self.parameters()
        };
        self.run(Kernel::Import(field), moments.len() as u32 * parameters.slots().0, parameters)
    }

    /// Gives a new placement the resting value of each of these fields.
    pub(super) fn rest(&mut self, placement: Placement, fields: &[Field]) -> Result<(), Error> {
        let (overlay, position) = self.overlays.find(placement)?;
        self.reset_samples();
        let occupant = &self.overlays.occupants[overlay][position];
        for &field in fields {
            let value = field.at_rest();
            for row in 0..row_count(occupant, field) {
                let offset = self.pose_offset(InputMoment::Close as u32, row_slot(occupant, field, row));
                self.journal.write(offset + field.words().start as usize, bytemuck::cast_slice(value));
            }
        }
        Ok(())
    }

    /// Copies one slot's inputs to another.
    pub(super) fn move_slot(&mut self, from: u32, to: u32) -> Result<(), Error> {
        if from != to {
            self.flush_journal()?;
            for moment in 0..InputMoment::FirstSample as u32 {
                let (source, target) = (self.pose_offset(moment, from), self.pose_offset(moment, to));
                self.queue.copy_within(Buffer::Poses, source..source + SLOT_WORDS, target)?;
            }
        }
        Ok(())
    }

    /// Makes the poses just rendered the previous ones.
    pub(super) fn advance_poses(&mut self) -> Result<(), Error> {
        let [end, target] =
            [InputMoment::Open, InputMoment::Previous].map(|moment| self.pose_offset(moment as u32, 0));
        self.queue.copy_within(Buffer::Poses, 0..end, target)?;
        let given: u32 = [Field::Base, Field::Scale, Field::Joint]
            .map(|field| field.given(InputMoment::Previous))
            .iter()
            .sum();
        self.change_flags(Target::All, |flags| flags | given)
    }
}
