//! Rendering straight into the caller's memory.

use super::Renderer;
use crate::{DeviceArray, Error};
use bitray_core::Output;
use bitray_core::layout::Buffer;

impl Renderer {
    /// Like [`launch`](Self::launch), but writes these outputs into the caller's words, with no copy. Each must
    /// have the size of its [shape](crate::Settings::shape) for [`cameras_with`](Self::cameras_with) it.
    ///
    /// It works on CUDA and on the CPU backends. Afterwards the renderer has no [frame](Self::frame) of its own.
    ///
    /// # Safety
    /// The memory must be writable, and nothing else may use it until the launch has run.
    pub unsafe fn launch_into(&mut self, targets: &[(Output, DeviceArray<u32>)]) -> Result<(), Error> {
        check_apart(targets)?;
        super::require_whole(self.settings.uses_film() && self.plan()?.parts > 1)?;
        // SAFETY: the caller vouches for the memory, and its alignment is checked.
        let lent = targets
            .iter()
            .try_for_each(|&(output, words)| unsafe { self.queue.lend(Buffer::Output(output), Some(words)) });
        let launched = lent.and_then(|()| self.check_sizes(targets)).and_then(|()| self.launch());
        self.has_frame = false;
        for &(output, _) in targets {
            // SAFETY: this lends nothing.
            unsafe { self.queue.lend(Buffer::Output(output), None) }?;
        }
        launched
    }

    fn check_sizes(&mut self, targets: &[(Output, DeviceArray<u32>)]) -> Result<(), Error> {
        self.upload_rigs()?;
        self.list_cameras();
        targets.iter().try_for_each(|&(output, words)| {
            let (expected, actual) = (self.layout.words(&self.settings, output), words.length());
            Error::require(
                actual == expected,
                "the size of an output's memory",
                format_args!("{actual} words"),
                format_args!("{expected} for {output}"),
            )
        })
    }
}

fn check_apart(targets: &[(Output, DeviceArray<u32>)]) -> Result<(), Error> {
    let end = |words: &DeviceArray<u32>| words.address() + 4 * words.length() as u64;
    for (index, (output, words)) in targets.iter().enumerate() {
        let is_shared = targets[..index].iter().any(|(earlier, other)| {
            earlier == output || (other.address() < end(words) && words.address() < end(other))
        });
        Error::require(
            words.address() != 0 && words.address() % 4 == 0 && !is_shared,
            "the address of an output's memory",
            format_args!("{:#x} for {output}", words.address()),
            "a multiple of 4, with no overlap between outputs",
        )?;
    }
    Ok(())
}
