//! A library that the host can read back.

use super::store::Store;
use crate::backend::{Backend, Content, DeviceInfo, Queue};
use crate::{Error, host};
use bitray_core::layout::Quad;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A backend that only stores blocks in host memory, with textures among the others as in a packed scene.
#[derive(Clone, Default)]
pub struct Capture(Arc<Mutex<Captured>>);

#[derive(Default)]
pub struct Captured {
    pub library: Vec<Quad>,
    /// The length of the block at each address.
    pub lengths: BTreeMap<u32, usize>,
}

impl Capture {
    /// A new capture, and a store that fills it.
    pub fn open() -> (Self, Arc<Store>) {
        let capture = Self::default();
        (capture.clone(), Store::new(Box::new(capture)))
    }

    pub fn captured(&self) -> MutexGuard<'_, Captured> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Backend for Capture {
    fn info(&self) -> DeviceInfo {
        DeviceInfo { backend: "pack", name: String::new(), memory: host::memory(), emulated: false }
    }

    fn store(&self, address: u32, quads: &[Quad], _: Content) -> Result<(), Error> {
        let Captured { library, lengths } = &mut *self.captured();
        // Even an empty block takes a quad, so that no two have the same address.
        let length = quads.len().max(1);
        library.resize(library.len().max(address as usize + length), [0; 4]);
        library[address as usize..][..quads.len()].copy_from_slice(quads);
        lengths.insert(address, length);
        Ok(())
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        Err(Error::Unsupported("packing renders nothing"))
    }
}
