//! The CUDA backend. It needs NVIDIA's driver, which it finds at run time, and no toolkit.

mod driver;
mod exchange;
mod queue;

pub use exchange::{Allocation, Exchange, Fence};
pub use queue::CudaQueue;

use crate::cache::KernelCache;
use crate::program::Program;
use crate::{ptx, record};
use bitray_core::kernel::Kernel;
use bitray_core::layout::{Buffer, MAX_QUADS, Quad};
use bitray_engine::backend::{Backend, Content, Queue};
use bitray_engine::{DeviceInfo, Error};
use cudarc::driver::{result, sys};
use driver::{Context, During, Function, Memory};
use std::sync::{Arc, PoisonError, RwLock};

/// An NVIDIA GPU.
pub struct Cuda(Arc<Shared>);

struct Shared {
    info: DeviceInfo,
    context: Arc<Context>,
    /// Launches hold this while they pass its address on; growing it waits for them to finish.
    library: RwLock<Memory>,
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
        let context = Context::retain(result::device::get(index as i32).during("cuDeviceGet")?)?;
        let library = RwLock::new(Memory::empty(&context));
        Ok(Self(Arc::new(Shared { info, context, library, kernels: KernelCache::new() })))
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

    fn store(&self, address: u32, quads: &[Quad], _: Content) -> Result<(), Error> {
        let mut library = self.0.library.write().unwrap_or_else(PoisonError::into_inner);
        let (start, words) = (address as usize * 4, quads.as_flattened());
        let current = self.0.context.enter()?;
        current.synchronize()?;
        if library.words < start + words.len() {
            let roomy =
                (library.words * 3 / 2).clamp(1 << 20, MAX_QUADS as usize * 4).max(start + words.len());
            let grown = Memory::new(&self.0.context, roomy, "the scene")?;
            if library.words > 0 {
                // SAFETY: both hold the old length, and the device is idle.
                unsafe {
                    result::memcpy_dtod_sync(grown.at(0, library.words), library.at(0, 0), library.words * 4)
                }
                .during("cuMemcpyDtoD")?;
                current.synchronize()?;
            }
            *library = grown;
        }
        // SAFETY: the range is checked, and the device is idle.
        unsafe { result::memcpy_htod_sync(library.at(start, words.len()), words) }.during("cuMemcpyHtoD")?;
        // The copy may still be under way, and our streams do not wait for the default one.
        current.synchronize()
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        Ok(Box::new(self.new_queue()?))
    }
}
