//! One renderer's buffers, and its share of the device's stream.

use super::alarm::Alarm;
use super::memory::{Allocation, Place};
use super::pipeline::Pipeline;
use super::stream::{Ticket, beyond};
use super::{Shared, Work, lock};
use crate::program::Program;
use crate::spirv::Arguments;
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::Host;
use bitray_core::layout::Buffer;
use bitray_engine::Error;
use bitray_engine::backend::Queue;
use std::ops::Range;
use std::sync::Arc;

/// The [`Queue`] of a [`Vulkan`](super::Vulkan) device, which it keeps open.
pub struct VulkanQueue {
    buffers: Buffers,
    /// The host's copy of each buffer that has been downloaded, and how many words of it are filled.
    copies: [Option<(Allocation, usize)>; Buffer::COUNT],
    alarm: Alarm,
    commands: Commands,
}

struct Buffers([Option<Allocation>; Buffer::COUNT]);

impl Buffers {
    /// A buffer that is needed up to word `end`.
    fn get(&self, buffer: Buffer, end: usize) -> Result<&Allocation, Error> {
        self.allocation(buffer).ok_or_else(|| beyond(end, 0))
    }

    fn allocation(&self, buffer: Buffer) -> Option<&Allocation> {
        self.0[buffer.index()].as_ref()
    }
}

/// The commands that one queue has put in the stream.
struct Commands {
    shared: Arc<Shared>,
    last: Ticket,
}

impl Commands {
    fn record(&mut self, command: impl FnOnce(&mut Work) -> Result<(), Error>) -> Result<(), Error> {
        let work = &mut *lock(&self.shared.work);
        let recorded = command(work);
        self.last = work.stream.ticket();
        recorded
    }

    fn wait(&self) -> Result<(), Error> {
        self.shared.wait(self.last)
    }
}

impl VulkanQueue {
    pub(super) fn new(shared: Arc<Shared>) -> Result<Self, Error> {
        let alarm = Alarm::new(&shared.device)?;
        let commands = Commands { shared, last: Ticket::default() };
        Ok(Self { buffers: Buffers([const { None }; _]), copies: [const { None }; _], alarm, commands })
    }

    /// Compiles any recorded program, runs it as [`launch`](Queue::launch) would, and waits for it.
    ///
    /// # Safety
    /// The program must stay within its buffers and stacks, since nothing checks that on the device.
    pub unsafe fn run(&mut self, program: &Program, parameters: &Parameters<Host>) -> Result<(), Error> {
        let pipeline = Pipeline::new(&self.commands.shared.device, program.clone())?;
        self.dispatch(&pipeline, parameters)?;
        self.sync()
    }

    fn dispatch(&mut self, pipeline: &Pipeline, parameters: &Parameters<Host>) -> Result<(), Error> {
        self.commands.record(|Work { stream, buffers: shared }| {
            let address = |buffer| match buffer {
                _ if pipeline.alarm == Some(buffer) => self.alarm.address(),
                Buffer::Library => shared.library.address,
                Buffer::Textures => shared.textures.address,
                _ => self.buffers.allocation(buffer).map_or(0, |allocation| allocation.address),
            };
            let mut block = [0; Arguments::MAX_WORDS];
            let arguments = pipeline.arguments.pack(address, &parameters.words(), &mut block);
            stream.dispatch(pipeline, arguments, parameters.threads.0)
        })
    }
}

impl Queue for VulkanQueue {
    fn reserve(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        if words <= self.buffers.allocation(buffer).map_or(0, Allocation::words) {
            return Ok(());
        }
        let grown =
            Allocation::new(&self.commands.shared.device, Place::Device, words, "the renderer's buffers")?;
        let slot = &mut self.buffers.0[buffer.index()];
        if slot.is_some() {
            self.commands.wait()?;
        }
        // Fresh device memory may hold anything, even another program's data.
        self.commands.record(|work| work.stream.clear(slot.insert(grown)))
    }

    fn write(&mut self, buffer: Buffer, offset: usize, words: &[u32]) -> Result<(), Error> {
        if words.is_empty() {
            return Ok(());
        }
        let target = self.buffers.get(buffer, offset.saturating_add(words.len()))?;
        self.commands.record(|work| work.stream.write(target, offset, words))
    }

    fn copy_within(&mut self, buffer: Buffer, source: Range<usize>, target: usize) -> Result<(), Error> {
        if source.is_empty() {
            return Ok(());
        }
        if source.start.abs_diff(target) < source.len() {
            return Err(Error::Misuse("the source and the target of a copy overlap"));
        }
        let allocation = self.buffers.get(buffer, source.end)?;
        self.commands.record(|work| work.stream.copy(allocation, source, allocation, target))
    }

    unsafe fn import(&mut self, _: Buffer, _: Range<usize>, _: u64) -> Result<(), Error> {
        Err(Error::Unsupported(
            "the vulkan backend cannot read device memory of other code; pass host arrays",
        ))
    }

    fn compile(&mut self, kernel: Kernel) -> Result<(), Error> {
        self.commands.shared.pipeline(kernel).map(drop)
    }

    fn launch(&mut self, kernel: Kernel, parameters: &Parameters<Host>) -> Result<(), Error> {
        let pipeline = self.commands.shared.pipeline(kernel)?;
        self.dispatch(&pipeline, parameters)
    }

    fn submit(&mut self) -> Result<(), Error> {
        lock(&self.commands.shared.work).stream.submit_through(self.commands.last)
    }

    fn sync(&mut self) -> Result<(), Error> {
        let finished = self.commands.wait();
        self.commands.shared.device.instance.reports.take().and(finished)?;
        // SAFETY: this queue's commands have finished.
        unsafe { self.alarm.take() }
    }

    fn download(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        if words == 0 {
            return self.sync();
        }
        let (source, slot) = (self.buffers.get(buffer, words)?, &mut self.copies[buffer.index()]);
        let (copy, filled) = match slot {
            Some(copy) if copy.0.words() >= words => copy,
            _ => slot.insert((
                Allocation::new(&self.commands.shared.device, Place::Download, words, "outputs")?,
                0,
            )),
        };
        self.commands.record(|work| work.stream.copy(source, 0..words, copy, 0))?;
        *filled = 0;
        self.sync()?;
        if let Some((_, filled)) = &mut self.copies[buffer.index()] {
            *filled = words;
        }
        Ok(())
    }

    fn downloaded(&self, buffer: Buffer) -> &[u32] {
        let Some((copy, filled)) = &self.copies[buffer.index()] else { return &[] };
        // SAFETY: these words have been written, and the device writes them only during `download`.
        unsafe { std::slice::from_raw_parts(copy.mapping().cast().as_ptr(), *filled) }
    }

    fn address(&self, _: Buffer) -> Option<u64> {
        None
    }
}

impl Drop for VulkanQueue {
    fn drop(&mut self) {
        // Whether or not this fails, the device is done with the buffers.
        let _ = self.commands.wait();
    }
}
