//! Where the cameras are.

use super::rows::resize_rows;
use crate::backend::Queue;
use crate::input::{Rule, first_invalid};
use crate::{Error, Input, Motion, host};
use bitray_core::Camera;
use bitray_core::layout::{Buffer, MotionKey};
use std::collections::BTreeSet;

const WORDS: usize = size_of::<Camera>() / 4;

pub const CAMERA: Rule<Camera> = Rule {
    singular: "camera",
    plural: "cameras",
    requirement: "finite, within 2^24 m of the origin, and with a field of view between 0 and 180 degrees",
    first_invalid: |values| first_invalid(values, Camera::is_valid),
};

/// What the host knows about the cameras; their values are only on the device.
#[derive(Default)]
pub struct Cameras {
    count: u32,
    /// The cameras that were never set.
    pub unset: BTreeSet<u32>,
    /// Whether shutter open has cameras of its own.
    pub has_open: bool,
    /// Whether the previous frame has cameras of its own.
    pub has_previous: bool,
    /// Whether any were ever given that the host could not check.
    pub may_be_invalid: bool,
}

impl Cameras {
    pub fn set_all(&mut self, queue: &mut dyn Queue, motion: &Motion<Camera>) -> Result<(), Error> {
        for (key, input) in motion.inputs() {
            input.send(queue, Buffer::Cameras, self.offset(key, 0))?;
        }
        self.note_given(motion, motion.inputs().all(|(_, input)| matches!(input, Input::Host(_))));
        Ok(())
    }

    /// Notes the motion keys at which all cameras were just written.
    pub fn note_given<T>(&mut self, motion: &Motion<T>, were_checked: bool) {
        self.unset.clear();
        // Two valid cameras can interpolate to an invalid one.
        self.may_be_invalid |= motion.open.is_some() || !were_checked;
        self.has_open = motion.open.is_some();
        self.has_previous |= motion.previous.is_some();
    }

    pub fn set_one(&mut self, queue: &mut dyn Queue, index: u32, camera: &Camera) -> Result<(), Error> {
        self.unset.remove(&index);
        [MotionKey::Close, MotionKey::Open]
            .into_iter()
            .try_for_each(|key| Input::from(camera).send(queue, Buffer::Cameras, self.offset(key, index)))
    }

    /// Makes the cameras just rendered the previous ones.
    pub fn advance(&mut self, queue: &mut dyn Queue) -> Result<(), Error> {
        self.has_previous = true;
        let [end, target] = [MotionKey::Open, MotionKey::Previous].map(|key| self.offset(key, 0));
        queue.copy_within(Buffer::Cameras, 0..end, target)
    }

    /// Keeps the cameras that remain, and adds default ones.
    pub fn resize(&mut self, queue: &mut dyn Queue, count: u32) -> Result<(), Error> {
        let sections = MotionKey::FirstSample as usize;
        resize_rows(queue, Buffer::Cameras, sections, &[Camera::default()], [self.count, count])?;
        self.unset.retain(|&camera| camera < count);
        self.unset.append(&mut (self.count..count).collect());
        self.count = count;
        Ok(())
    }

    /// Those at shutter close.
    pub fn read(&self, queue: &mut dyn Queue) -> Result<Vec<Camera>, Error> {
        let words = self.count as usize * WORDS;
        queue.download(Buffer::Cameras, words)?;
        let mut cameras = host::with_capacity(self.count as usize, "the cameras")?;
        cameras.extend(bytemuck::cast_slice::<_, Camera>(&queue.downloaded(Buffer::Cameras)[..words]));
        Ok(cameras)
    }

    fn offset(&self, key: MotionKey, camera: u32) -> usize {
        (key as usize * self.count as usize + camera as usize) * WORDS
    }
}
