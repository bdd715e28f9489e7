//! The backend that runs recorded SPIR-V on any Vulkan 1.2 device, with no window and no extension.
//!
//! The library and every queue of a [`Vulkan`] record into one stream of commands, so they take effect in the
//! order in which they were given, whichever threads gave them.

mod adapter;
mod alarm;
mod batch;
mod device;
mod error;
mod instance;
mod memory;
mod pipeline;
mod queue;
mod stream;
#[cfg(test)]
#[path = "../../tests/contract/skip.rs"]
mod testing;
mod validation;

pub use queue::VulkanQueue;
pub use validation::VALIDATION_VARIABLE;

use crate::cache::KernelCache;
use crate::lock::lock;
use crate::record::record;
use adapter::adapters;
use bitray_core::kernel::Kernel;
use bitray_core::layout::{MAX_QUADS, Quad};
use bitray_engine::backend::{Backend, Content, Queue};
use bitray_engine::{DeviceInfo, Error};
use device::Device;
use instance::Instance;
use memory::{Allocation, Place};
use pipeline::Pipeline;
use std::sync::{Arc, Mutex};
use stream::{Stream, Ticket};

const BACKEND: &str = "vulkan";

/// An open Vulkan device.
pub struct Vulkan(Arc<Shared>);

/// What a device's queues have in common. The stream comes first, since dropping it waits for the device.
struct Shared {
    work: Mutex<Work>,
    pipelines: KernelCache<Pipeline>,
    device: Arc<Device>,
}

/// These share a lock, so that the library cannot move while a launch that names it is recorded.
struct Work {
    stream: Stream,
    library: Allocation,
}

impl Vulkan {
    /// The devices that can run bitray, best first: discrete, integrated, virtual, and then emulated.
    ///
    /// If there is none, the error says why.
    pub fn devices() -> Result<Vec<DeviceInfo>, Error> {
        Ok(adapters(&*Instance::shared()?)?.into_iter().map(|adapter| adapter.info).collect())
    }

    /// Opens one of the [`devices`](Self::devices). It is validated if [`VALIDATION_VARIABLE`] is 1.
    pub fn open(index: usize) -> Result<Self, Error> {
        if validation::is_requested() {
            Self::open_validated(index)
        } else {
            Self::open_on(Instance::shared()?, index)
        }
    }

    /// Opens a device under the Khronos validation layer, which must be installed. This is for tests.
    ///
    /// The next [`sync`](Queue::sync) returns whatever the layer reports as [`Error::Driver`].
    /// If no sync follows a report, closing the device panics.
    pub fn open_validated(index: usize) -> Result<Self, Error> {
        Self::open_on(Instance::validated()?, index)
    }

    fn open_on(instance: Arc<Instance>, index: usize) -> Result<Self, Error> {
        const FIRST_LIBRARY_WORDS: usize = 1 << 18;
        let adapters = adapters(&instance)?;
        let count = adapters.len();
        let absent = || error::unavailable(format!("there is no device {index}; the last is {}", count - 1));
        let device = Arc::new(Device::new(instance, adapters.into_iter().nth(index).ok_or_else(absent)?)?);
        let work =
            Work { stream: Stream::new(&device)?, library: new_library(&device, FIRST_LIBRARY_WORDS)? };
        Ok(Self(Arc::new(Shared { work: Mutex::new(work), pipelines: KernelCache::new(), device })))
    }

    /// A new queue, as its own type.
    pub fn new_queue(&self) -> Result<VulkanQueue, Error> {
        VulkanQueue::new(self.0.clone())
    }
}

impl Backend for Vulkan {
    fn info(&self) -> DeviceInfo {
        self.0.device.adapter.info.clone()
    }

    fn store(&self, address: u32, quads: &[Quad], _: Content) -> Result<(), Error> {
        let (start, words) = (address as usize * 4, quads.as_flattened());
        let work = &mut *lock(&self.0.work);
        work.grow_library(&self.0.device, start + words.len())?;
        work.stream.write(&work.library, start, words)
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        Ok(Box::new(self.new_queue()?))
    }
}

impl Work {
    fn grow_library(&mut self, device: &Arc<Device>, words: usize) -> Result<(), Error> {
        let old_words = self.library.words();
        if words <= old_words {
            return Ok(());
        }
        let roomy = (2 * old_words).min((MAX_QUADS as usize).saturating_mul(4)).max(words);
        let grown = new_library(device, roomy).or_else(|_| new_library(device, words))?;
        self.stream.copy(&self.library, 0..old_words, &grown, 0)?;
        self.stream.finish()?;
        self.library = grown;
        Ok(())
    }
}

fn new_library(device: &Arc<Device>, words: usize) -> Result<Allocation, Error> {
    Allocation::new(device, Place::Device, words, "the scene")
}

impl Shared {
    fn pipeline(&self, kernel: Kernel) -> Result<Arc<Pipeline>, Error> {
        self.pipelines.get_or_compile(kernel, || Pipeline::new(&self.device, record(kernel)))
    }

    /// Waits for the commands up to a ticket, while other threads go on recording.
    fn wait(&self, ticket: Ticket) -> Result<(), Error> {
        let (submitted, reached) = {
            let stream = &mut lock(&self.work).stream;
            (stream.submit_through(ticket), ticket.min(stream.submitted()))
        };
        // Even after a failure, nothing that was submitted may still be running.
        self.device.wait(reached).and(submitted)
    }
}
