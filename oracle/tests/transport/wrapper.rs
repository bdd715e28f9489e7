//! The scalar backend, with as little memory as a test likes and a library that it can read.

use bitray_core::lanes::Memory;
use bitray_core::layout::{Buffer, Quad};
use bitray_engine::backend::{Backend, Content, Queue};
use bitray_engine::{Device, DeviceInfo, Error};
use std::sync::{Arc, Mutex};

/// A copy of a device's library.
#[derive(Default)]
pub struct Library {
    pub quads: Vec<Quad>,
    /// The address of the block that was stored last.
    pub newest: u32,
}

impl Memory for &Library {
    fn parameter(self, _: usize) -> u32 {
        0
    }

    fn load(self, _: Buffer, word: usize) -> u32 {
        self.quads.as_flattened()[word]
    }

    fn store(self, _: Buffer, _: usize, _: u32) {}
}

/// A device that claims to have so many bytes.
pub fn device_with(memory: u64) -> (Device, Arc<Mutex<Library>>) {
    let library = Arc::<Mutex<Library>>::default();
    let wrapper = Wrapper { inner: Box::new(bitray_oracle::backend()), memory, library: library.clone() };
    (Device::new_inexact(wrapper), library)
}

struct Wrapper {
    inner: Box<dyn Backend>,
    memory: u64,
    library: Arc<Mutex<Library>>,
}

impl Backend for Wrapper {
    fn info(&self) -> DeviceInfo {
        DeviceInfo { memory: self.memory, ..self.inner.info() }
    }

    fn store(&self, address: u32, quads: &[Quad], content: Content) -> Result<(), Error> {
        let (mut library, end) = (self.library.lock().unwrap(), address as usize + quads.len());
        let length = library.quads.len().max(end);
        library.quads.resize(length, [0; 4]);
        library.quads[address as usize..end].copy_from_slice(quads);
        library.newest = address;
        self.inner.store(address, quads, content)
    }

    /// So few that each index of the path tracer takes a run of samples.
    fn concurrency(&self) -> u32 {
        64
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        self.inner.queue()
    }
}
