//! The backend that runs recorded WGSL through wgpu: in a browser, or on Metal, DirectX 12 or Vulkan.
//!
//! Each command is submitted as it is given, so those of the library and of every queue take effect in order.
//!
//! A browser cannot block, so there every call that waits is an error, and those that end in `_async` take
//! their place. Elsewhere both kinds work, and both block.
//!
//! ```no_run
//! # use bitray_engine::{Device, Error};
//! # use bitray_gpu::webgpu::WebGpu;
//! # async fn open() -> Result<Device, Error> {
//! Device::new_async(WebGpu::open_async(0).await?).await
//! # }
//! ```

mod adapter;
mod device;
mod memory;
mod pipeline;
mod queue;

pub use queue::WebGpuQueue;

use crate::cache::KernelCache;
use crate::lock::lock;
use crate::record::record;
use crate::shared_buffers::{SharedBuffers, allocate_larger};
use crate::wgsl::Pool;
use adapter::{adapters, unavailable};
use bitray_core::kernel::Kernel;
use bitray_core::layout::{MAX_TEXTURE_QUADS, Quad};
use bitray_engine::backend::{Backend, Content, Queue, WaveControl};
use bitray_engine::{DeviceInfo, Error};
use device::Device;
use memory::Allocation;
use pipeline::Pipeline;
use std::ops::Range;
use std::sync::{Arc, Mutex};

const BACKEND: &str = "webgpu";

/// An open WebGPU device.
pub struct WebGpu(Arc<Shared>);

/// What a device's queues have in common.
struct Shared {
    buffers: Mutex<SharedBuffers<Allocation>>,
    pipelines: KernelCache<Pipeline>,
    device: Device,
}

impl WebGpu {
    /// The devices, best first: discrete, integrated, virtual, and then emulated. It blocks.
    ///
    /// If there is none, the error says why. The memory of each is the most that it can bind at once.
    pub fn devices() -> Result<Vec<DeviceInfo>, Error> {
        Ok(block_on(adapters())?.iter().map(adapter::info).collect())
    }

    /// The PCI vendor id of each of the [`devices`](Self::devices). It blocks.
    pub fn vendors() -> Result<Vec<u32>, Error> {
        Ok(block_on(adapters())?.iter().map(|adapter| adapter.get_info().vendor).collect())
    }

    /// Opens one of the [`devices`](Self::devices). It blocks.
    pub fn open(index: usize) -> Result<Self, Error> {
        block_on(Self::open_async(index))
    }

    /// Like [`open`](Self::open), for a browser, which has only device 0.
    pub async fn open_async(index: usize) -> Result<Self, Error> {
        Self::open_limited(index, u64::MAX).await
    }

    /// Like [`open_async`](Self::open_async), as if the device could bind at most this many bytes at once.
    /// Browsers promise only 128 MiB, so this shows whether a program will run in all of them.
    pub async fn open_limited(index: usize, largest_binding: u64) -> Result<Self, Error> {
        let adapters = adapters().await?;
        let absent =
            || unavailable(format!("there is no device {index}; the last is {}", adapters.len() - 1));
        let device = Device::open(adapters.get(index).ok_or_else(absent)?, largest_binding).await?;
        let one_quad = |pool| Allocation::for_pool(&device, pool, 4);
        let buffers = Mutex::new(SharedBuffers {
            library: one_quad(Pool::Library)?,
            textures: one_quad(Pool::Textures)?,
        });
        Ok(Self(Arc::new(Shared { buffers, pipelines: KernelCache::new(), device })))
    }

    /// A new queue, as its own type.
    pub fn new_queue(&self) -> Result<WebGpuQueue, Error> {
        WebGpuQueue::new(self.0.clone())
    }
}

impl Backend for WebGpu {
    fn info(&self) -> DeviceInfo {
        self.0.device.info.clone()
    }

    fn texture_addresses(&self) -> Option<Range<u32>> {
        Some(0..MAX_TEXTURE_QUADS)
    }

    fn store(&self, address: u32, quads: &[Quad], content: Content) -> Result<(), Error> {
        let (device, buffers) = (&self.0.device, &mut *lock(&self.0.buffers));
        let (memory, _) = buffers.for_content(content);
        let (held, end) = (memory.words(), (u64::from(address) + quads.len() as u64) * 4);
        if end > held as u64 {
            let allocate =
                |words: u64| Allocation::for_pool(device, Pool::of(content.buffer()), words.into());
            let grown = allocate_larger(held as u64, end, device.info.memory / 4, allocate)?;
            device.submit(|encoder| memory.copy(encoder, 0..held, &grown, 0))?;
            *memory = grown;
        }
        memory.write(device, address as usize * 4, quads.as_flattened())
    }

    fn wave_control(&self) -> WaveControl {
        crate::alarm::wave_control(&self.0.device.info)
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        Ok(Box::new(self.new_queue()?))
    }
}

impl Shared {
    fn pipeline(&self, kernel: Kernel) -> Result<Arc<Pipeline>, Error> {
        // SAFETY: kernels end, and stay within the buffers that the renderer reserves.
        self.pipelines.get_or_compile(kernel, || unsafe { Pipeline::new(&self.device, record(kernel)) })
    }
}

#[cfg(not(target_family = "wasm"))]
use pollster::block_on;

#[cfg(target_family = "wasm")]
fn block_on<T>(_: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    Err(Error::Unsupported("a browser cannot wait for WebGPU; use the asynchronous call, or a new renderer"))
}
