//! Where the cameras are.

use super::Renderer;
use crate::input::{Rule, first_invalid};
use crate::{Error, Input, Motion};
use bitray_core::Camera;
use bitray_core::layout::{Buffer, InputMoment};

const WORDS: usize = size_of::<Camera>() / 4;

const RULE: Rule<Camera> = Rule {
    singular: "camera",
    plural: "cameras",
    requirement: "finite, within 2^24 m of the origin, and with a field of view between 0 and 180 degrees",
    first_invalid: |values| first_invalid(values, Camera::is_valid),
};

/// What the host knows about the cameras; their numbers are on the device alone.
#[derive(Default)]
pub struct Cameras {
    /// Whether shutter open has cameras of its own.
    pub has_open: bool,
    /// Whether the previous frame has.
    pub has_previous: bool,
}

impl Renderer {
    /// Sets every camera.
    ///
    /// Each blur sample i of N takes the 12 numbers a share (i + 0.5) / N of the way from shutter open to close.
    /// Giving the previous cameras cancels any [`reset`](Self::reset) before it.
    pub fn set_cameras<'a>(&mut self, cameras: impl Into<Motion<'a, Camera>>) -> Result<(), Error> {
        let motion = cameras.into();
        motion.check(&self.settings, self.settings.cameras as usize, &RULE)?;
        self.reset_samples();
        for (moment, input) in motion.inputs() {
            let offset = self.camera_offset(moment, 0);
            input.send(&mut *self.queue, Buffer::Cameras, offset)?;
        }
        let on_device = motion.inputs().any(|(_, input)| matches!(input, Input::Device(_)));
        self.has_unchecked_inputs |= on_device || motion.open.is_some();
        self.cameras.has_open = motion.open.is_some();
        if motion.previous.is_some() {
            self.cameras.has_previous = true;
            self.rigs.clear_resets();
        }
        Ok(())
    }

    /// Sets one camera, which stands still during the exposure.
    pub fn set_camera(&mut self, index: u32, camera: Camera) -> Result<(), Error> {
        self.rigs.check(index)?;
        if !camera.is_valid() {
            return Err(Error::Invalid {
                what: RULE.singular,
                index: index as usize,
                requirement: RULE.requirement,
            });
        }
        self.reset_samples();
        for moment in [InputMoment::Close, InputMoment::Open] {
            let offset = self.camera_offset(moment, index);
            Input::from(&camera).send(&mut *self.queue, Buffer::Cameras, offset)?;
        }
        Ok(())
    }

    fn camera_offset(&self, moment: InputMoment, camera: u32) -> usize {
        (moment as usize * self.settings.cameras as usize + camera as usize) * WORDS
    }

    /// Makes the cameras just rendered the previous ones.
    pub(super) fn advance_cameras(&mut self) -> Result<(), Error> {
        self.cameras.has_previous = true;
        let [end, target] =
            [InputMoment::Open, InputMoment::Previous].map(|moment| self.camera_offset(moment, 0));
        self.queue.copy_within(Buffer::Cameras, 0..end, target)
    }

    /// Gives the buffer room for the current number of cameras, keeping those of the `old_count` that remain.
    pub(super) fn lay_out_cameras(&mut self, old_count: u32) -> Result<(), Error> {
        self.lay_out(Buffer::Cameras, InputMoment::FirstSample as usize, &[Camera::default()], old_count)
    }
}
