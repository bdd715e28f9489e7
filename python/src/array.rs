//! Dense arrays on the host or a GPU: a frame's, or borrowed from another library.

use crate::dlpack::{self, DataType, Owner, Place, View};
use crate::error::{Outcome, bad_input, parse};
use crate::process::Local;
use crate::record::{from_python, to_python};
use bitray::backend::host;
use bitray::preview::{self, ContactSheet};
use bitray::{DeviceArray, Input, Settings};
use bitray_gpu::cuda::{Exchange, Fence};
use bytemuck::Pod;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Host memory starts on a cache line, or JAX would copy it.
const ALIGNMENT: usize = 64;

pub struct Memory {
    address: u64,
    pub bytes: usize,
    pub place: Place,
    pub is_borrowed: bool,
    is_writable: bool,
    /// Whether another library has had it since it was last rendered into, and so may have queued work on it.
    pub was_exported: AtomicBool,
    /// On a GPU, what follows the launch that wrote it.
    ready: Mutex<Option<Arc<Local<Fence>>>>,
    _owner: Owner,
}

impl Memory {
    fn new(address: u64, bytes: usize, place: Place, owner: Owner) -> Self {
        let (was_exported, ready) = Default::default();
        Self {
            address,
            bytes,
            place,
            is_borrowed: false,
            is_writable: true,
            was_exported,
            ready,
            _owner: owner,
        }
    }

    /// It is padded to whole words.
    pub fn allocate(bytes: usize, gpu: Option<&Exchange>) -> Outcome<Self> {
        let words = bytes.div_ceil(4);
        if let Some(gpu) = gpu {
            let allocation = gpu.allocate(words)?;
            let place = [dlpack::CUDA, gpu.ordinal()];
            return Ok(Self::new(allocation.address(), bytes, place, Box::new(Local::new(allocation))));
        }
        let mut room = host::zeroed::<u32>(words.saturating_add(ALIGNMENT / 4), "a frame")?;
        let address = room.as_mut_ptr().expose_provenance().next_multiple_of(ALIGNMENT);
        Ok(Self::new(address as u64, bytes, dlpack::HOST, Box::new(room)))
    }

    pub fn ready(&self) -> MutexGuard<'_, Option<Arc<Local<Fence>>>> {
        self.ready.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Its elements, for a renderer in the same place, which must keep it until it has used them.
    pub fn on_device<T>(&self) -> DeviceArray<T> {
        // SAFETY: it has that many elements, and `Loans` keeps it for as long as a GPU needs it.
        unsafe { DeviceArray::new(self.address, self.bytes / size_of::<T>()) }
    }

    /// Likewise the words that a kernel may write, unless it is another library's and starts or ends within a word.
    pub fn as_words(&self) -> Option<DeviceArray<u32>> {
        let is_whole = self.address.is_multiple_of(4) && (self.bytes.is_multiple_of(4) || !self.is_borrowed);
        // SAFETY: as above, and our own memory is padded.
        is_whole.then(|| unsafe { DeviceArray::new(self.address, self.bytes.div_ceil(4)) })
    }

    pub fn on_host<T: Pod>(&self) -> Outcome<&[T]> {
        self.require(dlpack::HOST)?;
        if self.bytes == 0 {
            return Ok(&[]);
        }
        let start = std::ptr::with_exposed_provenance::<u8>(self.address as usize);
        // SAFETY: it is alive. As with NumPy, users must not write an array that a call is reading.
        bytemuck::try_cast_slice(unsafe { std::slice::from_raw_parts(start, self.bytes) }).map_err(bad_input)
    }

    /// Overwrites it with as many bytes from the host.
    pub fn fill(&self, bytes: &[u8]) {
        assert!(self.place == dlpack::HOST && self.is_writable && self.bytes == bytes.len());
        let start = std::ptr::with_exposed_provenance_mut(self.address as usize);
        // SAFETY: it is alive, writable and of that length.
        unsafe { bytes.as_ptr().copy_to(start, bytes.len()) };
    }

    pub fn require(&self, place: Place) -> Outcome<()> {
        if self.place == place { Ok(()) } else { Err(bad_input("the array is on another device")) }
    }

    pub fn require_writable(&self) -> Outcome<()> {
        if self.is_writable { Ok(()) } else { Err(bad_input("the array is read-only")) }
    }

    /// Its elements as the input of a renderer in `place`.
    pub fn input<T: Pod>(&self, place: Place) -> Outcome<Input<'_, T>> {
        if self.place == dlpack::HOST {
            return self.on_host().map(Input::Host);
        }
        self.require(place).map(|()| Input::Device(self.on_device()))
    }
}

#[pyclass(frozen, module = "bitray._native")]
pub struct Array(pub Arc<Memory>);

#[pymethods]
impl Array {
    /// Borrows a capsule's memory, or says why the array of this name is of no use.
    #[new]
    fn new(capsule: &Bound<PyCapsule>, name: &str, dtype: &str, writable: bool) -> Outcome<Self> {
        let (view, owner) = dlpack::import(capsule)?;
        let bytes = view.shape.iter().product::<i64>() as usize * view.data_type.bytes();
        let problem = if view.data_type != DataType::named(dtype)? {
            format!("has the dtype {}; convert it to {dtype}", view.data_type.name())
        } else if !view.is_dense {
            "is strided; make it contiguous".into()
        } else if !view.address.is_multiple_of(view.data_type.bytes() as u64) {
            format!("is not aligned to {} bytes; copy it", view.data_type.bytes())
        } else if writable && !view.is_writable {
            "is read-only".into()
        } else {
            let memory = Memory::new(view.address, bytes, view.place, owner);
            return Ok(Self(Arc::new(Memory { is_borrowed: true, is_writable: view.is_writable, ..memory })));
        };
        Err(bad_input(format_args!("{name} {problem}")))
    }

    #[getter]
    fn place(&self) -> (i32, i32) {
        self.0.place.into()
    }

    /// A capsule of it, which is ready for later work on `stream`.
    fn export<'py>(
        &self,
        py: Python<'py>,
        shape: Vec<i64>,
        dtype: &str,
        versioned: bool,
        stream: Option<u64>,
    ) -> Outcome<Bound<'py, PyCapsule>> {
        let (Memory { address, place, bytes, .. }, data_type) = (&*self.0, DataType::named(dtype)?);
        assert_eq!(shape.iter().product::<i64>() as usize * data_type.bytes(), *bytes);
        if let (Some(fence), Some(stream)) = (&*self.0.ready(), stream) {
            // SAFETY: DLPack has the consumer vouch for its stream.
            unsafe { fence.get()?.hold(stream) }?;
        }
        self.0.was_exported.store(true, Relaxed);
        let view =
            View { address: *address, place: *place, data_type, shape, is_dense: true, is_writable: true };
        Ok(dlpack::export(py, view, Box::new(self.0.clone()), versioned)?)
    }

    /// Waits for it if it is on a GPU, and copies it to an array on the host.
    fn download(&self, py: Python, target: &Self) -> Outcome<()> {
        let (source, target) = (&self.0, &target.0);
        target.require(dlpack::HOST).and(target.require_writable())?;
        if source.place == dlpack::HOST {
            return source.on_host().map(|bytes| target.fill(bytes));
        }
        let fence = source.ready().clone().ok_or_else(|| bad_input("no GPU has rendered into the array"))?;
        let (fence, start) = (fence.get()?, target.address as usize);
        // SAFETY: the target is alive, writable and on the host.
        let bytes: &mut [u8] = unsafe {
            std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(start), target.bytes)
        };
        Ok(py.detach(|| fence.download(source.on_device(), bytes))?)
    }

    fn hash(&self, py: Python) -> Outcome<u64> {
        py.detach(|| Ok(xxhash_rust::xxh3::xxh3_64(self.0.on_host()?)))
    }

    /// The contact sheet of so many cameras' output or, without a number, the picture of one camera's.
    fn preview<'py>(
        &self,
        output: &str,
        settings: &Bound<'py, PyAny>,
        cameras: Option<usize>,
    ) -> Outcome<Bound<'py, PyAny>> {
        let (py, output, words) = (settings.py(), parse(output)?, self.0.on_host::<u32>()?);
        let settings: Settings = from_python(settings)?;
        let Some(cameras) = cameras else {
            preview::require_room(output, &settings)?;
            return to_python(py, &preview::picture_of(output, &settings, words));
        };
        let mut sheet = ContactSheet::new(output, &settings, cameras);
        words.chunks_exact(words.len() / cameras).for_each(|words| sheet.add_camera(words));
        to_python(py, &sheet.image())
    }
}
