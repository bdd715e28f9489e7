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
use crate::shared_buffers::{SharedBuffers, allocate_larger};
use adapter::adapters;
use bitray_core::kernel::Kernel;
use bitray_core::layout::{MAX_TEXTURE_QUADS, Quad};
use bitray_engine::backend::{Backend, Content, Queue, WaveControl};
use bitray_engine::{DeviceInfo, Error};
use device::Device;
use instance::Instance;
use memory::{Allocation, Place};
use pipeline::Pipeline;
use std::ops::Range;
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

/// These share a lock, so that a buffer cannot move while a launch that names it is recorded.
struct Work {
    stream: Stream,
    buffers: SharedBuffers<Allocation>,
}

impl Vulkan {
    /// The devices that can run bitray, best first: discrete, integrated, virtual, and then emulated.
    ///
    /// If there is none, the error says why.
    pub fn devices() -> Result<Vec<DeviceInfo>, Error> {
        Ok(adapters(&*Instance::shared()?)?.into_iter().map(|adapter| adapter.info).collect())
    }

    /// The PCI vendor id of each of the [`devices`](Self::devices).
    pub fn vendors() -> Result<Vec<u32>, Error> {
        Ok(adapters(&*Instance::shared()?)?.iter().map(|adapter| adapter.vendor()).collect())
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
        let adapters = adapters(&instance)?;
        let count = adapters.len();
        let absent = || error::unavailable(format!("there is no device {index}; the last is {}", count - 1));
        let device = Arc::new(Device::new(instance, adapters.into_iter().nth(index).ok_or_else(absent)?)?);
        let buffers =
            SharedBuffers { library: allocate_shared(&device, 4)?, textures: allocate_shared(&device, 4)? };
        let work = Work { stream: Stream::new(&device)?, buffers };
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

    fn texture_addresses(&self) -> Option<Range<u32>> {
        Some(0..MAX_TEXTURE_QUADS)
    }

    fn store(&self, address: u32, quads: &[Quad], content: Content) -> Result<(), Error> {
        let Work { stream, buffers } = &mut *lock(&self.0.work);
        let (memory, most) = buffers.for_content(content);
        let (held, end) = (memory.words(), (u64::from(address) + quads.len() as u64) * 4);
        if end > held as u64 {
            let grown =
                allocate_larger(held as u64, end, most, |words| allocate_shared(&self.0.device, words))?;
            stream.copy(memory, 0..held, &grown, 0)?;
            stream.finish()?;
            *memory = grown;
        }
        stream.write(memory, address as usize * 4, quads.as_flattened())
    }

    fn wave_control(&self) -> WaveControl {
        crate::alarm::wave_control(&self.0.device.adapter.info)
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        Ok(Box::new(self.new_queue()?))
    }
}

fn allocate_shared(device: &Arc<Device>, words: u64) -> Result<Allocation, Error> {
    Allocation::new(device, Place::Device, usize::try_from(words).unwrap_or(usize::MAX), "the scene")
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

#[cfg(test)]
mod tests {
    use super::*;
    use bitray_core::kernel::Parameters;
    use bitray_core::lanes::{Lanes, State};
    use bitray_core::layout::Buffer;

    /// The buffer's address is moved back, so that its first quads appear that far in.
    #[test]
    fn texel_addresses_do_not_wrap_at_32_bits() {
        const FAR: u32 = MAX_TEXTURE_QUADS - 8;
        let Some(vulkan) = testing::or_skip(Vulkan::open_validated(0)) else { return };
        vulkan.store(0, &[[1, 2, 3, 4], [5, 6, 7, 8]], Content::Texels).unwrap();
        {
            let address = &mut lock(&vulkan.0.work).buffers.textures.address;
            *address = address.wrapping_sub(u64::from(FAR) * 16);
        }
        let program = crate::record::record_with(|l, index| {
            let [quad] = l.load_quads(Buffer::Textures, index + FAR);
            let near = l.load_texel(index + FAR, index + 5);
            let far = l.load_texel(index + (FAR - (1 << 29)), index + ((1 << 31) + 6));
            l.store_words(Buffer::Answers, index, &[quad[1], near, far]);
        });
        let mut queue = vulkan.new_queue().unwrap();
        queue.reserve(Buffer::Answers, 3).unwrap();
        // SAFETY: the one thread reads the two quads that were stored, and writes three words.
        unsafe { queue.run(&program, &Parameters::new(1, State::zero(), ())) }.unwrap();
        queue.download(Buffer::Answers, 3).unwrap();
        assert_eq!(queue.downloaded(Buffer::Answers), [2, 6, 7]);
    }
}
