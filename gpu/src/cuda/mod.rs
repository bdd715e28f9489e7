//! The CUDA backend. It needs NVIDIA's driver, which it finds at run time, and no toolkit.

mod driver;
mod exchange;
mod growing;
mod queue;

pub use exchange::{Allocation, Exchange, Fence};
pub use queue::CudaQueue;

use crate::cache::KernelCache;
use crate::program::Program;
use crate::shared_buffers::SharedBuffers;
use crate::{ptx, record};
use bitray_core::kernel::Kernel;
use bitray_core::layout::{Buffer, MAX_TEXTURE_QUADS, Quad};
use bitray_engine::backend::{Backend, Content, Queue};
use bitray_engine::{DeviceInfo, Error};
use cudarc::driver::{result, sys};
use driver::{Context, During, Function};
use growing::Growing;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

/// An NVIDIA GPU.
pub struct Cuda(Arc<Shared>);

struct Shared {
    info: DeviceInfo,
    context: Arc<Context>,
    multiprocessors: u32,
    /// Launches hold this while they pass the addresses on; a store waits for them to finish.
    buffers: RwLock<SharedBuffers<Growing>>,
    kernels: KernelCache<Compiled>,
}

/// A kernel, and the arguments that it takes.
struct Compiled {
    function: Function,
    buffers: Vec<Buffer>,
    parameters: Vec<usize>,
}

impl Compiled {
    fn new(context: &Arc<Context>, program: Program) -> Result<Self, Error> {
        let function = Function::compile(context, ptx::emit(&program), ptx::ENTRY)?;
        Ok(Self { function, buffers: program.buffers, parameters: program.parameters })
    }
}

fn unavailable(reason: impl Into<String>) -> Error {
    Error::Unavailable { backend: "cuda", reason: reason.into() }
}

impl Cuda {
    /// The GPUs that `CUDA_VISIBLE_DEVICES` lets through, or why there are none.
    pub fn devices() -> Result<Vec<DeviceInfo>, Error> {
        // SAFETY: loading NVIDIA's own library runs no code that could harm us.
        if !unsafe { sys::is_culib_present() } {
            return Err(unavailable("NVIDIA's driver (libcuda) is not installed"));
        }
        result::init().map_err(|error| match error.0 {
            sys::CUresult::CUDA_ERROR_NO_DEVICE => {
                unavailable("the driver finds no GPU; check CUDA_VISIBLE_DEVICES")
            }
            code => unavailable(format!("the driver does not start: {code:?}")),
        })?;
        let describe = |ordinal| {
            let device = result::device::get(ordinal)?;
            // SAFETY: the driver gave us this device.
            let memory = unsafe { result::device::total_mem(device) }? as u64;
            Ok(DeviceInfo {
                backend: "cuda",
                name: result::device::get_name(device)?,
                memory,
                emulated: false,
            })
        };
        result::device::get_count()
            .and_then(|count| (0..count).map(describe).collect())
            .during("listing devices")
    }

    /// Opens one of the [`devices`](Self::devices).
    pub fn open(index: usize) -> Result<Self, Error> {
        let devices = Self::devices()?;
        let missing = || unavailable(format!("there is no device {index}, only {}", devices.len()));
        let info = devices.get(index).ok_or_else(missing)?.clone();
        let device = result::device::get(index as i32).during("cuDeviceGet")?;
        let context = Context::retain(device)?;
        let attribute = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        // SAFETY: the driver gave us this device.
        let multiprocessors = unsafe { result::device::get_attribute(device, attribute) }
            .during("cuDeviceGetAttribute")? as u32;
        // The library is at most 16 GiB, but textures may leave no room for a copy.
        let texture_bytes = info.memory.min(u64::from(MAX_TEXTURE_QUADS) * 16) as usize;
        let buffers = RwLock::new(SharedBuffers {
            library: Growing::copied(&context),
            textures: Growing::mapped_if_possible(&context, texture_bytes),
        });
        Ok(Self(Arc::new(Shared { info, context, multiprocessors, buffers, kernels: KernelCache::new() })))
    }

    /// A new queue, as its own type.
    pub fn new_queue(&self) -> Result<CudaQueue, Error> {
        CudaQueue::new(self.0.clone())
    }
}

impl Shared {
    fn compile(&self, kernel: Kernel) -> Result<Arc<Compiled>, Error> {
        self.kernels.get_or_compile(kernel, || Compiled::new(&self.context, record::record(kernel)))
    }
}

impl Backend for Cuda {
    fn info(&self) -> DeviceInfo {
        self.0.info.clone()
    }

    fn texture_addresses(&self) -> Option<Range<u32>> {
        Some(0..MAX_TEXTURE_QUADS)
    }

    fn store(&self, address: u32, quads: &[Quad], content: Content) -> Result<(), Error> {
        let mut buffers = self.0.buffers.write().unwrap_or_else(PoisonError::into_inner);
        let ((memory, most), current) = (buffers.for_content(content), self.0.context.enter()?);
        current.synchronize()?;
        memory.grow(&current, (address as usize + quads.len()) * 4, most)?;
        // SAFETY: the memory now holds the range, and the device is idle.
        unsafe { result::memcpy_htod_sync(memory.address() + u64::from(address) * 16, quads.as_flattened()) }
            .during("cuMemcpyHtoD")?;
        // The copy may still be under way, and our streams do not wait for the default one.
        current.synchronize()
    }

    /// As many threads as the trace stage's registers let run at once.
    fn concurrency(&self) -> u32 {
        1024 * self.0.multiprocessors
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        Ok(Box::new(self.new_queue()?))
    }
}
