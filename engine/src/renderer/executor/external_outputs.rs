//! Rendering straight into external output buffers: memory that the caller owns.

use super::{Executor, NOT_WHOLE};
use crate::renderer::plan::{FramePlan, Tiling};
use crate::renderer::world::World;
use crate::{DeviceArray, Error, Settings};
use bitray_core::Output;
use bitray_core::layout::Buffer;

impl Executor {
    /// Launches a frame, with `targets` in place of those outputs' own buffers.
    ///
    /// # Safety
    /// The memory must be writable, and nothing else may use it until the launch has run.
    pub unsafe fn launch_into(
        &mut self,
        world: &mut World,
        plan: &FramePlan,
        targets: &[(Output, DeviceArray<u32>)],
    ) -> Result<(), Error> {
        check_apart(targets)?;
        if plan.settings.uses_film() && Tiling::new(plan, world.store())?.parts > 1 {
            return Err(NOT_WHOLE);
        }
        // SAFETY: the caller vouches for the memory, and its alignment is checked.
        let bound = targets.iter().try_for_each(|&(output, words)| unsafe {
            self.queue.lend(Buffer::Output(output), self.conversion(output).is_none().then_some(words))
        });
        let launched = bound
            .and_then(|()| self.check_sizes(world, targets))
            .and_then(|()| self.launch(world, plan, plan.settings.samples_per_pixel()));
        self.has_frame = false;
        for &(output, _) in targets {
            // SAFETY: this passes no memory.
            unsafe { self.queue.lend(Buffer::Output(output), None) }?;
        }
        launched?;
        // SAFETY: as above, and the sizes are checked.
        targets
            .iter()
            .try_for_each(|&(output, words)| unsafe { self.convert_into(&plan.settings, output, words) })
    }

    /// Fills `target` with an output that the format changes.
    ///
    /// # Safety
    /// As for [`launch_into`](Self::launch_into), and it must have the output's size.
    unsafe fn convert_into(
        &mut self,
        settings: &Settings,
        output: Output,
        target: DeviceArray<u32>,
    ) -> Result<(), Error> {
        let Some(conversion) = self.conversion(output).filter(|_| target.length() > 0) else { return Ok(()) };
        // SAFETY: the caller vouches for the memory.
        unsafe { self.queue.lend(Buffer::Formatted, Some(target)) }?;
        let converted = self.convert(settings, output, conversion);
        // SAFETY: this passes no memory.
        unsafe { self.queue.lend(Buffer::Formatted, None) }.and(converted)
    }

    fn check_sizes(&mut self, world: &World, targets: &[(Output, DeviceArray<u32>)]) -> Result<(), Error> {
        self.list_cameras(world);
        targets.iter().try_for_each(|&(output, words)| {
            let (expected, actual) =
                (self.formatted_bytes(world.settings(), output).div_ceil(4), words.length());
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
