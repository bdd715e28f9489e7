//! Whether a batch fits the device, and its frame the host.

use crate::backend::DeviceInfo;
use crate::frame::FrameLayout;
use crate::{Error, Settings, host};
use bitray_core::layout::{Buffer, MAX_QUADS};
use bitray_core::{Output, Outputs};

/// Indices have 32 bits, and devices round a launch up to whole blocks of threads.
pub const MAX_THREADS: u32 = u32::MAX - (1 << 16);

/// Fails unless a renderer with these settings can fit a device.
pub fn check(settings: &Settings, device: &DeviceInfo) -> Result<(), Error> {
    // With a film, the outputs may gather on the host; the tiling sees to that.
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
    let threads = if settings.outputs.intersects(Outputs::IMAGES) { settings.image_threads() } else { 0 };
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
