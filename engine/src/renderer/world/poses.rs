//! The placements' poses. Their values are only on the device, so host and device inputs can mix.

use super::bodies::Bodies;
use super::overlays::{Occupant, Overlays, Placement, Target};
use super::pending_writes::PendingWrites;
use super::revision::Tracked;
use super::slots::SlotTable;
use crate::backend::Queue;
use crate::input::{Rule, first_invalid};
use crate::{Error, Input, Motion, Settings};
use bitray_core::Pose;
use bitray_core::kernel::{Import, Kernel, Parameters, is_valid_joint, is_valid_pose, is_valid_scale};
use bitray_core::lanes::{Host, Uint};
use bitray_core::layout::{Buffer, Field, MotionKey, SlotPose, slot_flags};
use bytemuck::Pod;
use std::ops::Range;

const SLOT_WORDS: usize = SlotPose::<Host>::QUADS as usize * 4;

pub const POSE: Rule<Pose> = Rule {
    singular: "pose",
    plural: "poses",
    requirement: "finite, within 2^24 m of the origin, and a rotation with a translation",
    first_invalid: |values| first_invalid(values, |&pose| is_valid_pose::<Host>(pose.into()).0),
};

pub const SCALE: Rule<[f32; 3]> = Rule {
    singular: "scale",
    plural: "scales",
    requirement: "from 2^-20 to 2^20 in magnitude along each axis",
    first_invalid: |values| first_invalid(values, |&scale| is_valid_scale::<Host>(scale.into()).0),
};

pub const JOINT: Rule<f32> = Rule {
    singular: "joint coordinate",
    plural: "joint coordinates",
    requirement: "finite, and 2^22 at most in magnitude",
    first_invalid: |values| first_invalid(values, |&coordinate| is_valid_joint::<Host>(coordinate.into()).0),
};

/// Writes inputs that are already checked to the poses on the device.
pub struct PoseWriter<'a> {
    pub queue: &'a mut dyn Queue,
    pub settings: &'a Settings,
    pub overlays: &'a Tracked<Overlays>,
    /// Each placement's [`slot_flags`], at the index of its first slot. They say which of its inputs are given.
    pub flags: &'a mut [u32],
    pub pending: &'a mut PendingWrites,
    pub slot_table: &'a mut SlotTable,
}

impl PoseWriter<'_> {
    /// Sets a field of the targets, from inputs of `rows` elements.
    pub fn set<T: Pod>(
        &mut self,
        target: Target,
        field: Field,
        rows: usize,
        motion: &Motion<T>,
    ) -> Result<(), Error> {
        for (key, input) in motion.inputs() {
            self.write(target, field, key as u32..key as u32 + 1, rows, input)?;
        }
        self.change_flags(target, with_given(field, motion))
    }

    /// Sets the pose of each part that follows a body.
    pub fn gather(&mut self, bodies: &Bodies) -> Result<(), Error> {
        self.begin_import(0)?;
        let constants = self.settings.constants();
        bodies.send(self.queue, (Kernel::GatherParts, constants.slots().0), constants, &[])?;
        let change = with_given(Field::PartPose, &bodies.positions);
        for occupant in self.overlays.all().filter(|it| bodies.is_followed(it.handle.slot() as usize)) {
            self.flags[occupant.first as usize] = change(self.flags[occupant.first as usize]);
        }
        Ok(())
    }

    /// Sets a field of the state of the targets' parts.
    pub fn set_state<T: Pod>(
        &mut self,
        target: Target,
        field: Field,
        rows: usize,
        input: &Input<T>,
    ) -> Result<(), Error> {
        let section = self.settings.state_section();
        self.write(target, field, section..section + 1, rows, input)?;
        self.change_flags(target, |flags| flags | field.given(MotionKey::Close))
    }

    /// Sets the poses of the targets' parts at each time sample of the exposure.
    pub fn set_samples(&mut self, target: Target, parts: usize, poses: &Input<Pose>) -> Result<(), Error> {
        let first = MotionKey::FirstSample as u32;
        self.write(target, Field::PartPose, first..first + self.settings.times(), parts, poses)?;
        self.change_flags(target, |flags| flags | slot_flags::SAMPLED)
    }

    /// Gives a new placement its flags, and the default value of each of these fields.
    pub fn initialise(&mut self, placement: Placement, flags: u32, fields: &[Field]) -> Result<(), Error> {
        let occupant = self.overlays.get(placement)?;
        self.flags[occupant.first as usize] = flags;
        for &field in fields {
            for row in 0..occupant.row_count(field) {
                let offset = self.field_offset(MotionKey::Close as u32, occupant, field, row);
                self.pending.write(offset, bytemuck::cast_slice(field.at_rest()));
            }
        }
        Ok(())
    }

    /// Copies one slot's inputs to another.
    pub fn copy_slot(&mut self, from: u32, to: u32) -> Result<(), Error> {
        if from != to {
            self.pending.flush(self.queue)?;
            for key in 0..MotionKey::FirstSample as u32 {
                let (source, target) = (self.slot_offset(key, from), self.slot_offset(key, to));
                self.queue.copy_within(Buffer::Poses, source..source + SLOT_WORDS, target)?;
            }
        }
        Ok(())
    }

    /// Makes the poses just rendered the previous ones.
    pub fn advance(&mut self) -> Result<(), Error> {
        let [end, target] = [MotionKey::Open, MotionKey::Previous].map(|key| self.slot_offset(key as u32, 0));
        self.queue.copy_within(Buffer::Poses, 0..end, target)?;
        let given: u32 = [Field::Base, Field::Scale, Field::Joint]
            .map(|field| field.given(MotionKey::Previous))
            .iter()
            .sum();
        self.change_flags(Target::All, |flags| flags | given)
    }

    pub fn change_flags(&mut self, target: Target, change: impl Fn(u32) -> u32) -> Result<(), Error> {
        self.overlays.select(target)?.for_each(|occupant| {
            let flags = &mut self.flags[occupant.first as usize];
            *flags = change(*flags);
        });
        Ok(())
    }

    /// Writes an input that has `rows` elements for each of these motion keys.
    fn write<T: Pod>(
        &mut self,
        target: Target,
        field: Field,
        keys: Range<u32>,
        rows: usize,
        input: &Input<T>,
    ) -> Result<(), Error> {
        let Target::One(placement) = target else { return self.import(field, keys, rows, input) };
        let occupant = self.overlays.get(placement)?;
        for (index, (key, row)) in keys.flat_map(|key| (0..rows).map(move |row| (key, row))).enumerate() {
            let offset = self.field_offset(key, occupant, field, row);
            match input.element(index) {
                Input::Host(value) => self.pending.write(offset, bytemuck::cast_slice(value)),
                on_device => {
                    self.pending.flush(self.queue)?;
                    on_device.send(self.queue, Buffer::Poses, offset)?;
                }
            }
        }
        Ok(())
    }

    /// [`write`](Self::write) for every placement, in one launch.
    fn import<T: Pod>(
        &mut self,
        field: Field,
        keys: Range<u32>,
        rows: usize,
        input: &Input<T>,
    ) -> Result<(), Error> {
        if rows == 0 {
            return Ok(());
        }
        self.begin_import(keys.len() * rows * field.words().len())?;
        input.send(self.queue, Buffer::Input, 0)?;
        let (constants, import) =
            (self.settings.constants(), Import { first_key: Uint(keys.start), rows: Uint(rows as u32) });
        let threads = keys.len() as u32 * constants.slots().0;
        self.queue.launch(Kernel::Import(field), &Parameters::new(threads, constants, import))
    }

    /// Gets ready for a launch that finds each slot's row in an input of so many words.
    fn begin_import(&mut self, words: usize) -> Result<(), Error> {
        self.pending.flush(self.queue)?;
        self.slot_table.upload_rows(self.queue, self.overlays, self.flags)?;
        self.queue.reserve(Buffer::Input, words)
    }

    fn slot_offset(&self, key: u32, slot: u32) -> usize {
        (key as usize * self.overlays.slot_count() + slot as usize) * SLOT_WORDS
    }

    fn field_offset(&self, key: u32, occupant: &Occupant, field: Field, row: usize) -> usize {
        self.slot_offset(key, occupant.row_slot(field, row)) + field.words().start as usize
    }
}

/// How a placement's flags change when it is given a field at some motion keys.
fn with_given<T>(field: Field, motion: &Motion<T>) -> impl Fn(u32) -> u32 + use<T> {
    let given = motion.inputs().fold(0, |given, (key, _)| given | field.given(key));
    let stale = field.given(MotionKey::Open) | if field == Field::Scale { 0 } else { slot_flags::SAMPLED };
    move |mut flags| {
        let was_direct = flags & slot_flags::DIRECT != 0;
        if field == if was_direct { Field::Base } else { Field::PartPose } {
            // A switch between a base and per-part poses invalidates the previous frame's value.
            flags = (flags ^ slot_flags::DIRECT) & !(field.given(MotionKey::Previous) | slot_flags::AFFINE);
        }
        flags & !stale | given & !field.given(MotionKey::Close)
    }
}
