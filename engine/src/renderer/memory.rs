//! How large a renderer's buffers are, and whether they fit.

use super::Renderer;
use crate::backend::DeviceInfo;
use crate::frame::FrameLayout;
use crate::{Error, Input, Settings, host};
use bitray_core::layout::{Buffer, MAX_QUADS};
use bitray_core::{Output, Outputs};

/// Indices have 32 bits, and devices round a launch up to whole blocks of threads.
pub const MAX_THREADS: u32 = u32::MAX - (1 << 16);

/// Fails unless a renderer with these settings can fit a device.
pub fn check(settings: &Settings, device: &DeviceInfo) -> Result<(), Error> {
    // With a film, the outputs may gather on the host; the plan sees to that.
    let must_fit =
        |(buffer, _): &(Buffer, u128)| !(settings.uses_film() && matches!(buffer, Buffer::Output(_)));
    let bytes = settings.buffer_words().filter(must_fit).map(|(_, words)| words * 4).sum();
    if bytes > device.memory.into() {
        return Err(Error::OutOfMemory { purpose: "a batch of this size", bytes });
    }
    let largest = settings.buffer_words().map(|(_, words)| words).max().unwrap_or(0);
    Error::require(
        largest <= u128::from(MAX_QUADS) * 4 - (1 << 16),
        "the batch's largest array",
        format_args!("{} bytes", largest * 4),
        "under 16 GiB",
    )?;
    let threads =
        if settings.outputs.without(Outputs::PROBES).is_empty() { 0 } else { settings.image_threads() };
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
        for (buffer, words) in self.settings.buffer_words().filter(is_plain) {
            self.queue.reserve(buffer, words as usize)?;
        }
        Ok(())
    }
}
