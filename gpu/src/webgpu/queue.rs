//! One renderer's buffers and commands.

use super::device::failed;
use super::memory::{Allocation, Pools, bytes};
use super::pipeline::Pipeline;
use super::{Shared, block_on, lock};
use crate::alarm::CUT_SHORT;
use crate::program::Program;
use crate::wgsl::{Arguments, Pool};
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::Host;
use bitray_core::layout::Buffer;
use bitray_engine::backend::{Pending, Queue};
use bitray_engine::{Error, host};
use std::ops::Range;
use std::sync::Arc;
use wgpu::BufferUsages;

/// The [`Queue`] of a [`WebGpu`](super::WebGpu) device, which it keeps open.
pub struct WebGpuQueue {
    pools: Pools,
    arguments: Allocation,
    /// Scratch memory for copies within a buffer, since WebGPU copies only between two buffers.
    scratch: Option<Allocation>,
    /// The staging buffer for downloads.
    staging: Option<Allocation>,
    /// The host's copy of each buffer, as far as it was last downloaded.
    copies: [Vec<u32>; Buffer::COUNT],
    shared: Arc<Shared>,
}

impl WebGpuQueue {
    pub(super) fn new(shared: Arc<Shared>) -> Result<Self, Error> {
        Ok(Self {
            pools: Pools::new(&shared.device)?,
            arguments: Allocation::new(&shared.device, Arguments::WORDS, BufferUsages::UNIFORM)?,
            scratch: None,
            staging: None,
            copies: std::array::from_fn(|_| Vec::new()),
            shared,
        })
    }

    /// Compiles any recorded program, and runs it as [`launch`](Queue::launch) would.
    ///
    /// # Safety
    /// The program must end, and stay within its buffers and stacks. Only a browser checks that.
    pub unsafe fn run(&mut self, program: &Program, parameters: &Parameters<Host>) -> Result<(), Error> {
        // SAFETY: the callee has the same requirements as this function.
        self.dispatch(&unsafe { Pipeline::new(&self.shared.device, program.clone()) }?, parameters)
    }

    fn dispatch(&self, pipeline: &Pipeline, parameters: &Parameters<Host>) -> Result<(), Error> {
        let (device, shared) = (&self.shared.device, lock(&self.shared.buffers));
        self.arguments.write(
            device,
            0,
            &Arguments::new(&parameters.words(), &self.pools.starts(pipeline.alarm)).0,
        )?;
        let memory = |pool| match pool {
            Pool::Library => &shared.library,
            Pool::Textures => &shared.textures,
            _ => self.pools.allocation(pool),
        };
        pipeline.dispatch(device, &self.arguments, memory, parameters.threads.0)
    }

    /// `kept` if it has room for `words`, or else new memory.
    fn reuse(
        &self,
        kept: Option<Allocation>,
        words: usize,
        usage: BufferUsages,
    ) -> Result<Allocation, Error> {
        kept.filter(|kept| kept.words() >= words)
            .map_or_else(|| Allocation::new(&self.shared.device, words, usage), Ok)
    }

    /// Downloads the start of each buffer. The future owns the staging memory while that is mapped, so cancelling it
    /// leaves the queue usable.
    async fn bring(&mut self, parts: &[(Buffer, usize)]) -> Result<(), Error> {
        let kept = self.staging.take();
        let sources = parts.iter().map(|&(buffer, words)| self.pools.find(buffer, 0, words));
        let sources = sources.chain([Ok(self.pools.alarm())]).collect::<Result<Vec<_>, _>>()?;
        let total = sources.iter().map(|(_, source)| source.len()).sum();
        let (device, staging) = (&self.shared.device, self.reuse(kept, total, BufferUsages::MAP_READ)?);
        let (sender, mapped) = futures_channel::oneshot::channel();
        device.submit(|encoder| {
            let mut offset = 0;
            for (pool, source) in sources {
                pool.copy(encoder, source.clone(), &staging, offset);
                offset += source.len();
            }
        })?;
        device.checked(|| {
            staging.0.map_async(wgpu::MapMode::Read, ..bytes(total), |result| _ = sender.send(result))
        })?;
        device.settle().await?;
        let mapped = mapped.await.map_err(failed)?;
        device.health().and(mapped.map_err(failed))?;
        self.keep(parts, &staging.0.get_mapped_range(..bytes(total)).map_err(failed)?)?;
        staging.0.unmap();
        self.staging = Some(staging);
        Ok(())
    }

    /// Copies the downloaded parts out, and fails if the alarm word that follows them is set.
    fn keep(&mut self, parts: &[(Buffer, usize)], mut bytes: &[u8]) -> Result<(), Error> {
        for &(buffer, words) in parts {
            let (copy, (part, rest)) = (&mut self.copies[buffer.index()], bytes.split_at(words * 4));
            if copy.capacity() < words {
                *copy = host::zeroed(words, "the frame in host memory")?;
            }
            copy.resize(words, 0);
            bytemuck::cast_slice_mut(copy).copy_from_slice(part);
            bytes = rest;
        }
        if bytes == [0; 4] {
            return Ok(());
        }
        let (pool, alarm) = self.pools.alarm();
        pool.write(&self.shared.device, alarm.start, &[0]).and(Err(failed(CUT_SHORT)))
    }
}

impl Queue for WebGpuQueue {
    fn reserve(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        self.pools.reserve(&self.shared.device, buffer, words)
    }

    fn write(&mut self, buffer: Buffer, offset: usize, words: &[u32]) -> Result<(), Error> {
        let (pool, target) = self.pools.find(buffer, offset, words.len())?;
        pool.write(&self.shared.device, target.start, words)
    }

    fn copy_within(&mut self, buffer: Buffer, source: Range<usize>, target: usize) -> Result<(), Error> {
        let (kept, words) = (self.scratch.take(), source.len());
        if source.start.abs_diff(target) < words {
            return Err(Error::Misuse("the source and the target of a copy overlap"));
        }
        let (pool, source) = self.pools.find(buffer, source.start, words)?;
        let (_, target) = self.pools.find(buffer, target, words)?;
        let scratch = self.scratch.insert(self.reuse(kept, words, BufferUsages::COPY_SRC)?);
        self.shared.device.submit(|encoder| {
            pool.copy(encoder, source, scratch, 0);
            scratch.copy(encoder, 0..words, pool, target.start);
        })
    }

    unsafe fn import(&mut self, _: Buffer, _: Range<usize>, _: u64) -> Result<(), Error> {
        Err(Error::Unsupported(
            "the webgpu backend cannot read device memory of other code; pass host arrays",
        ))
    }

    fn compile(&mut self, kernel: Kernel) -> Result<(), Error> {
        self.shared.pipeline(kernel).map(drop)
    }

    fn launch(&mut self, kernel: Kernel, parameters: &Parameters<Host>) -> Result<(), Error> {
        self.dispatch(&*self.shared.pipeline(kernel)?, parameters)
    }

    fn sync(&mut self) -> Result<(), Error> {
        block_on(self.bring(&[]))
    }

    fn download(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        block_on(self.bring(&[(buffer, words)]))
    }

    fn download_async<'a>(&'a mut self, parts: &'a [(Buffer, usize)]) -> Pending<'a> {
        Box::pin(self.bring(parts))
    }

    fn downloaded(&self, buffer: Buffer) -> &[u32] {
        &self.copies[buffer.index()]
    }

    fn address(&self, _: Buffer) -> Option<u64> {
        None
    }
}
