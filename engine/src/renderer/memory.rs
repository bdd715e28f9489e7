//! How large a renderer's buffers are, and whether they fit.

use super::Renderer;
use crate::backend::DeviceInfo;
use crate::frame::FrameLayout;
use crate::{Error, Input, Settings, host};
use bitray_core::camera::{Pinhole, View};
use bitray_core::kernel::BLOCK;
use bitray_core::lanes::Host;
use bitray_core::layout::{
    Buffer, Fault, GROUP_SLOTS, Group, InputMoment, MAX_QUADS, Placed, RIG_OVERLAYS, Slot, SlotPose,
};
use bitray_core::{Output, Outputs};

/// Indices have 32 bits, and devices round a launch up to whole blocks of threads.
pub const MAX_THREADS: u32 = u32::MAX - (1 << 16);

/// The number of indices in a launch over every pixel.
pub fn image_threads(settings: &Settings) -> u128 {
    let padded = |side: u32, block: u32| u128::from(side.next_multiple_of(block));
    u128::from(settings.cameras) * padded(settings.width, BLOCK[0]) * padded(settings.height, BLOCK[1])
}

/// The words in each buffer whose size follows from the settings, with all outputs on all cameras.
fn sizes(settings: &Settings) -> impl Iterator<Item = (Buffer, u128)> {
    let product = |factors: &[u32]| factors.iter().map(|&factor| u128::from(factor)).product::<u128>();
    let Settings { cameras, overlays, slots_per_overlay: slots, .. } = *settings;
    let (moments, inputs) = (settings.moments(), InputMoment::FirstSample as u32);
    let state = [
        (Buffer::Cameras, product(&[inputs, cameras, Pinhole::<Host>::QUADS, 4])),
        (Buffer::Rigs, product(&[cameras, RIG_OVERLAYS])),
        (Buffer::Slots, product(&[overlays, slots, Slot::<Host>::QUADS, 4])),
        (Buffer::Poses, product(&[inputs + settings.times(), overlays, slots, SlotPose::<Host>::QUADS, 4])),
        (Buffer::ProbeDirections, product(&[settings.probes, 4])),
        (Buffer::Views, product(&[moments, cameras, View::<Host>::QUADS, 4])),
        (Buffer::Placed, product(&[moments, overlays, slots, Placed::<Host>::QUADS, 4])),
        (Buffer::Groups, product(&[moments, overlays, slots.div_ceil(GROUP_SLOTS), Group::<Host>::QUADS, 4])),
        (Buffer::Faults, Fault::ALL.len() as u128),
    ];
    let words =
        move |output: Output| u128::from(cameras) * (settings.elements(output) * output.words()) as u128;
    state
        .into_iter()
        .chain(settings.outputs.iter().map(move |output| (Buffer::Output(output), words(output))))
}

/// Fails unless a renderer with these settings can fit a device.
pub fn check(settings: &Settings, device: &DeviceInfo) -> Result<(), Error> {
    let bytes = sizes(settings).map(|(_, words)| words * 4).sum();
    if bytes > device.memory.into() {
        return Err(Error::OutOfMemory { purpose: "a batch of this size", bytes });
    }
    let largest = sizes(settings).map(|(_, words)| words).max().unwrap_or(0);
    Error::require(
        largest <= u128::from(MAX_QUADS) * 4 - (1 << 16),
        "the batch's largest array",
        format_args!("{} bytes", largest * 4),
        "under 16 GiB",
    )?;
    let threads =
        if settings.outputs.without(Outputs::PROBES).is_empty() { 0 } else { image_threads(settings) };
    Error::require(
        threads <= MAX_THREADS.into(),
        "the number of pixels in the batch",
        threads,
        format_args!("{MAX_THREADS} at most"),
    )
}

/// Fails unless a frame can fit the host.
pub fn check_host(settings: &Settings, layout: &FrameLayout) -> Result<(), Error> {
    let bytes = Output::ALL.into_iter().map(|output| layout.words(settings, output) as u128 * 4).sum();
    if bytes > host::memory().into() {
        Err(Error::OutOfMemory { purpose: "the frame in host memory", bytes })
    } else {
        Ok(())
    }
}

impl Renderer {
    /// Gives a buffer a row for each camera, in each of its sections. The first `old_count` keep theirs.
    pub(super) fn lay_out<T: bytemuck::Pod>(
        &mut self,
        buffer: Buffer,
        sections: usize,
        fresh_row: &[T],
        old_count: u32,
    ) -> Result<(), Error> {
        let [old, new] = [old_count, self.settings.cameras].map(|count| count as usize * fresh_row.len());
        if old == new {
            return Ok(());
        }
        let words = |elements: usize| sections * elements * size_of::<T>() / 4;
        let mut rows = host::zeroed::<T>(sections * new, "the renderer's buffers")?;
        rows.chunks_exact_mut(fresh_row.len()).for_each(|row| row.copy_from_slice(fresh_row));
        if old > 0 {
            self.queue.download(buffer, words(old))?;
            let kept: &[T] = bytemuck::cast_slice(&self.queue.downloaded(buffer)[..words(old)]);
            for (rows, kept) in rows.chunks_exact_mut(new).zip(kept.chunks_exact(old)) {
                rows[..old.min(new)].copy_from_slice(&kept[..old.min(new)]);
            }
        }
        self.queue.reserve(buffer, words(new))?;
        Input::<T>::from(&rows).send(&mut *self.queue, buffer, 0)
    }

    /// Sizes the buffers, except those that depend on more than the settings, or that must keep their content.
    pub(super) fn reserve(&mut self) -> Result<(), Error> {
        let is_plain = |(buffer, _): &(Buffer, u128)| {
            !matches!(buffer, Buffer::Cameras | Buffer::Rigs | Buffer::Output(_))
        };
        for (buffer, words) in sizes(&self.settings).filter(is_plain) {
            self.queue.reserve(buffer, words as usize)?;
        }
        Ok(())
    }
}
