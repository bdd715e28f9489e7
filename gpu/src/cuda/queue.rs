//! One renderer's stream and buffers.

use super::driver::{During, Event, Memory, Pinned, Stream};
use super::{Compiled, Shared};
use crate::program::Program;
use bitray_core::kernel::{Kernel, PARAMETER_WORDS, Parameters};
use bitray_core::lanes::Host;
use bitray_core::layout::Buffer;
use bitray_engine::backend::Queue;
use bitray_engine::{DeviceArray, Error};
use cudarc::driver::result;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::{Arc, PoisonError};

/// The words in each staging area: 2 MiB.
const STAGE_WORDS: usize = 1 << 19;

/// The most threads in a block.
const FULL_BLOCK: u32 = 64;

/// The [`Queue`] of a [`Cuda`](super::Cuda) device, which it keeps open.
pub struct CudaQueue {
    // First, so that its work ends before its memory is freed.
    stream: Stream,
    buffers: [Memory; Buffer::COUNT],
    external: [Option<DeviceArray<u32>>; Buffer::COUNT],
    downloads: [Option<Pinned>; Buffer::COUNT],
    /// Writes fill the first while the device may still be reading the others.
    stages: [Option<Stage>; 4],
    staged: usize,
    shared: Arc<Shared>,
}

struct Stage {
    memory: Pinned,
    /// Recorded after the last copy out of it.
    drained: Event,
}

/// The threads in each block. A warp's rays wait for one another, so a launch that leaves the device mostly idle
/// ends sooner in many part-filled warps.
fn block_threads(kernel: Kernel, threads: u32) -> u32 {
    const BLOCKS_AT_ONCE: u32 = 4096;
    let traces =
        matches!(kernel, Kernel::Image(..) | Kernel::ImageStage(..) | Kernel::Probes(..) | Kernel::Cast(..));
    if traces { (threads / BLOCKS_AT_ONCE).next_power_of_two().min(FULL_BLOCK) } else { FULL_BLOCK }
}

impl CudaQueue {
    pub(super) fn new(shared: Arc<Shared>) -> Result<Self, Error> {
        Ok(Self {
            stream: Stream::new(&shared.context)?,
            buffers: std::array::from_fn(|_| Memory::empty(&shared.context)),
            external: [None; Buffer::COUNT],
            downloads: std::array::from_fn(|_| None),
            stages: Default::default(),
            staged: 0,
            shared,
        })
    }

    /// Compiles any recorded program, runs it as [`launch`](Queue::launch) would, and waits for it.
    ///
    /// # Safety
    /// The program must stay within its buffers and stacks, since nothing checks that on the device.
    pub unsafe fn run(&mut self, program: &Program, parameters: &Parameters<Host>) -> Result<(), Error> {
        let compiled = Compiled::new(&self.shared.context, program.clone())?;
        self.dispatch(&compiled, FULL_BLOCK, parameters)?;
        self.sync()
    }

    /// Launches blocks of `width` threads.
    fn dispatch(&self, compiled: &Compiled, width: u32, parameters: &Parameters<Host>) -> Result<(), Error> {
        let shared = self.shared.buffers.read().unwrap_or_else(PoisonError::into_inner);
        let mut addresses: [u64; Buffer::COUNT] = std::array::from_fn(|k| {
            self.external[k].map_or(self.buffers[k].at(0, 0), |external| external.address())
        });
        addresses[Buffer::Library.index()] = shared.library.address();
        addresses[Buffer::Textures.index()] = shared.textures.address();
        let words = parameters.words();

        let buffers =
            compiled.buffers.iter().map(|buffer| (&raw const addresses[buffer.index()]).cast::<c_void>());
        let values = compiled.parameters.iter().map(|&index| (&raw const words[index]).cast());
        let mut arguments = [std::ptr::null_mut(); Buffer::COUNT + PARAMETER_WORDS];
        for (argument, pointer) in arguments.iter_mut().zip(buffers.chain(values)) {
            *argument = pointer.cast_mut();
        }
        let (grid, block) = ((parameters.threads.0.div_ceil(width), 1, 1), (width, 1, 1));
        let _current = self.shared.context.enter()?;
        // SAFETY: the arguments are those that the emitter declared, and the renderer sized the buffers.
        unsafe {
            result::launch_kernel(compiled.function.raw, grid, block, 0, self.stream.raw, &mut arguments)
        }
        .during("cuLaunchKernel")
    }
}

impl Queue for CudaQueue {
    fn reserve(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        if self.buffers[buffer.index()].words < words && self.external[buffer.index()].is_none() {
            self.stream.synchronize()?;
            let grown = Memory::new(&self.shared.context, words, "the renderer's buffers")?;
            let _current = self.shared.context.enter()?;
            // SAFETY: the range is all of it, and buffers are only freed after a wait.
            unsafe { result::memset_d8_async(grown.at(0, words), 0, words * 4, self.stream.raw) }
                .during("cuMemsetD8Async")?;
            self.buffers[buffer.index()] = grown;
        }
        Ok(())
    }

    fn write(&mut self, buffer: Buffer, mut offset: usize, mut words: &[u32]) -> Result<(), Error> {
        let context = &self.shared.context;
        let current = context.enter()?;
        while !words.is_empty() {
            if self.staged == STAGE_WORDS {
                self.stages[0].iter().try_for_each(|stage| stage.drained.record(&current, &self.stream))?;
                self.stages.rotate_left(1);
                self.stages[0].iter().try_for_each(|stage| stage.drained.wait(&current))?;
                self.staged = 0;
            }
            let stage = match &mut self.stages[0] {
                Some(stage) => stage,
                none => none.insert(Stage {
                    memory: Pinned::new(context, STAGE_WORDS)?,
                    drained: Event::new(context)?,
                }),
            };
            let (piece, rest) = words.split_at(words.len().min(STAGE_WORDS - self.staged));
            let staged = &mut stage.memory.words_mut()[self.staged..][..piece.len()];
            staged.copy_from_slice(piece);
            let target = self.buffers[buffer.index()].at(offset, piece.len());
            // SAFETY: the range is checked, and these staged words are not written again before they drain.
            unsafe { result::memcpy_htod_async(target, staged, self.stream.raw) }
                .during("cuMemcpyHtoDAsync")?;
            (self.staged, offset, words) = (self.staged + piece.len(), offset + piece.len(), rest);
        }
        Ok(())
    }

    fn copy_within(&mut self, buffer: Buffer, source: Range<usize>, target: usize) -> Result<(), Error> {
        let address = self.buffers[buffer.index()].at(source.start, source.len());
        // SAFETY: the source is checked, and buffers are only freed after a wait.
        unsafe { self.import(buffer, target..target + source.len(), address) }
    }

    unsafe fn import(&mut self, buffer: Buffer, target: Range<usize>, address: u64) -> Result<(), Error> {
        let _current = self.shared.context.enter()?;
        let start = self.buffers[buffer.index()].at(target.start, target.len());
        // SAFETY: the target is checked, and the caller vouches for the source.
        unsafe { result::memcpy_dtod_async(start, address, target.len() * 4, self.stream.raw) }
            .during("cuMemcpyDtoDAsync")
    }

    unsafe fn lend(&mut self, buffer: Buffer, memory: Option<DeviceArray<u32>>) -> Result<(), Error> {
        self.external[buffer.index()] = memory;
        Ok(())
    }

    fn compile(&mut self, kernel: Kernel) -> Result<(), Error> {
        self.shared.compile(kernel).map(drop)
    }

    fn launch(&mut self, kernel: Kernel, parameters: &Parameters<Host>) -> Result<(), Error> {
        let compiled = self.shared.compile(kernel)?;
        self.dispatch(&compiled, block_threads(kernel, parameters.threads.0), parameters)
    }

    fn sync(&mut self) -> Result<(), Error> {
        self.stream.synchronize()?;
        self.staged = 0;
        Ok(())
    }

    fn download(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        let host = match &mut self.downloads[buffer.index()] {
            Some(host) if host.words().len() >= words => host,
            small => {
                *small = None;
                small.insert(Pinned::new(&self.shared.context, words.max(1))?)
            }
        };
        let (source, _current) = (self.buffers[buffer.index()].at(0, words), self.shared.context.enter()?);
        // SAFETY: both ranges are checked, and we wait for the copy before anyone can look.
        unsafe { result::memcpy_dtoh_async(&mut host.words_mut()[..words], source, self.stream.raw) }
            .during("cuMemcpyDtoHAsync")?;
        self.sync()
    }

    fn downloaded(&self, buffer: Buffer) -> &[u32] {
        self.downloads[buffer.index()].as_ref().map_or(&[], Pinned::words)
    }

    fn address(&self, buffer: Buffer) -> Option<u64> {
        Some(self.buffers[buffer.index()].at(0, 0))
    }

    fn cuda_stream(&self) -> Option<u64> {
        Some(self.stream.raw.addr() as u64)
    }
}
