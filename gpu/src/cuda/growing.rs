//! Device memory that keeps its content as it grows.

use super::driver::{Context, Current, During, Memory, allocated};
use crate::shared_buffers::allocate_larger;
use bitray_engine::Error;
use cudarc::driver::{DriverError, result, sys};
use std::sync::Arc;

const PURPOSE: &str = "the scene";

pub enum Growing {
    /// It grows into a new allocation, so the device must have room for both at once.
    Copied(Memory),
    /// It grows where it is, so it can fill the device.
    Mapped(Mapping),
}

impl Growing {
    pub fn copied(context: &Arc<Context>) -> Self {
        Self::Copied(Memory::empty(context))
    }

    /// Memory that grows in place up to `most_bytes`, if the driver can reserve that many addresses.
    pub fn mapped_if_possible(context: &Arc<Context>, most_bytes: usize) -> Self {
        Mapping::reserve(context, most_bytes).map_or_else(|_| Self::copied(context), Self::Mapped)
    }

    pub fn address(&self) -> u64 {
        match self {
            Self::Copied(memory) => memory.at(0, 0),
            Self::Mapped(mapping) => mapping.address,
        }
    }

    /// Grows it to at least `words`, with spare capacity up to `most`. The device must be idle.
    pub fn grow(&mut self, current: &Current, words: usize, most: u64) -> Result<(), Error> {
        match self {
            Self::Mapped(mapping) => mapping.grow(current, words * 4),
            Self::Copied(memory) if words <= memory.words => Ok(()),
            Self::Copied(memory) => {
                let allocate = |words| Memory::new(&memory.context, words as usize, PURPOSE);
                let grown = allocate_larger(memory.words as u64, words as u64, most, allocate)?;
                if memory.words > 0 {
                    // SAFETY: both hold the old length, and the device is idle.
                    unsafe {
                        result::memcpy_dtod_sync(grown.at(0, memory.words), memory.at(0, 0), memory.words * 4)
                    }
                    .during("cuMemcpyDtoD")?;
                    current.synchronize()?;
                }
                *memory = grown;
                Ok(())
            }
        }
    }
}

/// A reserved range of virtual addresses, with physical memory mapped to its start. Sizes count bytes.
pub struct Mapping {
    context: Arc<Context>,
    address: u64,
    reserved: usize,
    /// Every size is a multiple of this.
    step: usize,
    /// The size of each physical allocation, in the order of their addresses.
    pieces: Vec<usize>,
}

impl Mapping {
    fn reserve(context: &Arc<Context>, bytes: usize) -> Result<Self, Error> {
        const LEAST_STEP: usize = 16 << 20;
        let _current = context.enter()?;
        let (mut granularity, mut address) = (0, 0);
        let wanted = sys::CUmemAllocationGranularity_flags::CU_MEM_ALLOC_GRANULARITY_RECOMMENDED;
        // SAFETY: both pointers are to locals. A device without virtual memory management returns an error.
        unsafe { sys::cuMemGetAllocationGranularity(&mut granularity, &properties(context), wanted) }
            .result()
            .during("cuMemGetAllocationGranularity")?;
        let step = LEAST_STEP.next_multiple_of(granularity.max(1));
        let reserved = bytes.next_multiple_of(step);
        // SAFETY: the size is a multiple of the granularity, and the driver chooses the address.
        unsafe { sys::cuMemAddressReserve(&mut address, reserved, 0, 0, 0) }
            .result()
            .during("cuMemAddressReserve")?;
        Ok(Self { context: context.clone(), address, reserved, step, pieces: Vec::new() })
    }

    fn grow(&mut self, _: &Current, bytes: usize) -> Result<(), Error> {
        let mapped: usize = self.pieces.iter().sum();
        if bytes <= mapped {
            return Ok(());
        }
        if bytes > self.reserved {
            return Err(Error::OutOfMemory { purpose: PURPOSE, bytes: bytes as u128 });
        }
        let size = (bytes - mapped).next_multiple_of(self.step);
        allocated(self.map(self.address + mapped as u64, size), bytes, PURPOSE)?;
        self.pieces.push(size);
        Ok(())
    }

    /// Maps new physical memory to a reserved, unmapped range. On failure the range stays unmapped.
    fn map(&self, start: u64, size: usize) -> Result<(), DriverError> {
        let (properties, mut handle) = (properties(&self.context), 0);
        let flags = sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
        let access = sys::CUmemAccessDesc { location: properties.location, flags };
        // SAFETY: the range is reserved, unmapped and made of whole steps. Memory whose handle is released lives on
        // until it is unmapped.
        unsafe {
            sys::cuMemCreate(&mut handle, size, &properties, 0).result()?;
            let mapped = sys::cuMemMap(start, size, 0, handle, 0);
            sys::cuMemRelease(handle);
            mapped.result()?;
            sys::cuMemSetAccess(start, size, &access, 1)
                .result()
                .inspect_err(|_| _ = sys::cuMemUnmap(start, size))
        }
    }
}

/// Ordinary memory of the context's device.
fn properties(context: &Context) -> sys::CUmemAllocationProp {
    sys::CUmemAllocationProp {
        type_: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
        requestedHandleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
        location: sys::CUmemLocation {
            type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
            id: context.device,
        },
        win32HandleMetaData: std::ptr::null_mut(),
        // SAFETY: these are integers, and zeros ask for no special use.
        allocFlags: unsafe { std::mem::zeroed() },
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.context.destroy(|| {
            let mut start = self.address;
            for &size in &self.pieces {
                // SAFETY: this is one whole mapping, and its owner has waited for the work that used it.
                unsafe { sys::cuMemUnmap(start, size) }.result()?;
                start += size as u64;
            }
            // SAFETY: this is the whole reservation, and nothing is mapped in it now.
            unsafe { sys::cuMemAddressFree(self.address, self.reserved) }.result()
        });
    }
}
