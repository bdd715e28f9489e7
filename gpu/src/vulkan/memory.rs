//! Buffers, each with memory of its own.

use super::device::Device;
use super::error::failed;
use ash::prelude::VkResult;
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Property};
use bitray_engine::Error;
use std::ptr::NonNull;
use std::sync::Arc;

/// Where an allocation lives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Device-local memory.
    Device,
    /// Host-visible memory that the host writes and the device reads.
    Upload,
    /// Host-visible memory that the device writes and the host reads, cached if possible.
    Download,
}

impl Place {
    /// The properties that it must have, and those that it should have too.
    fn properties(self) -> (Property, Property) {
        let mappable = Property::HOST_VISIBLE | Property::HOST_COHERENT;
        match self {
            Self::Device => (Property::DEVICE_LOCAL, Property::empty()),
            Self::Upload => (mappable, Property::empty()),
            Self::Download => (mappable, Property::HOST_CACHED),
        }
    }
}

/// A buffer of words. Its owner must keep it until the commands that use it have finished.
pub struct Allocation {
    pub raw: vk::Buffer,
    /// Its buffer device address: a multiple of 16.
    pub address: u64,
    words: usize,
    memory: vk::DeviceMemory,
    mapping: Option<NonNull<u32>>,
    device: Arc<Device>,
}

// SAFETY: the mapping belongs to this value alone, and is valid on any thread.
unsafe impl Send for Allocation {}

/// The size of so many words.
pub fn bytes(words: usize) -> u64 {
    words as u64 * 4
}

impl Allocation {
    /// Room for `words`, which is not 0, of undefined content.
    pub fn new(
        device: &Arc<Device>,
        place: Place,
        words: usize,
        purpose: &'static str,
    ) -> Result<Self, Error> {
        let (raw, memory) = Default::default();
        let mut allocation = Self { raw, address: 0, words, memory, mapping: None, device: device.clone() };
        match allocation.create(place) {
            Ok(()) => Ok(allocation),
            Err(
                vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
                | vk::Result::ERROR_OUT_OF_HOST_MEMORY
                | vk::Result::ERROR_MEMORY_MAP_FAILED,
            ) => Err(Error::OutOfMemory { purpose, bytes: words as u128 * 4 }),
            Err(result) => Err(failed("allocating a buffer")(result)),
        }
    }

    fn create(&mut self, place: Place) -> VkResult<()> {
        let Device { raw: device, adapter, .. } = &*self.device;
        // Exceeding a limit is invalid usage rather than an error that the driver returns.
        if self.words as u128 * 4 > adapter.info.memory.min(adapter.max_buffer_bytes).into() {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let usage =
            Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS;
        let info = vk::BufferCreateInfo::default().size(bytes(self.words)).usage(usage);
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        // SAFETY: each call uses what the one before made, and the memory meets the buffer's requirements.
        unsafe {
            self.raw = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(self.raw);
            let index =
                memory_type(&adapter.memory, needs, place).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
            self.memory = device.allocate_memory(&info.push_next(&mut flags), None)?;
            device.bind_buffer_memory(self.raw, self.memory, 0)?;
            self.address =
                device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(self.raw));
            if place != Place::Device {
                let start = device.map_memory(self.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?;
                self.mapping = NonNull::new(start.cast());
            }
        }
        Ok(())
    }

    pub fn words(&self) -> usize {
        self.words
    }

    /// Its words in the host's address space, unless it is in [`Place::Device`].
    pub fn mapping(&self) -> NonNull<[u32]> {
        NonNull::slice_from_raw_parts(self.mapping.expect("the buffer is mapped"), self.words)
    }
}

/// The first memory type that fits, since drivers list those with fewer flags or more speed first.
fn memory_type(
    memory: &vk::PhysicalDeviceMemoryProperties,
    needs: vk::MemoryRequirements,
    place: Place,
) -> Option<u32> {
    let first_with = |properties| {
        (0..memory.memory_type_count).find(|&index| {
            let candidate = memory.memory_types[index as usize];
            needs.memory_type_bits >> index & 1 == 1
                && candidate.property_flags.contains(properties)
                && needs.size <= memory.memory_heaps[candidate.heap_index as usize].size
        })
    };
    let (required, preferred) = place.properties();
    first_with(required | preferred).or_else(|| first_with(required))
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the owner has waited for the commands that use it. Null handles are ignored.
        unsafe {
            self.device.raw.destroy_buffer(self.raw, None);
            self.device.raw.free_memory(self.memory, None);
        }
    }
}
