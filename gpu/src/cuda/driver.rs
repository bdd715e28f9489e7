//! Owned objects of the CUDA driver API. Each keeps its context alive, so they can drop in any order.

use bitray_engine::Error;
use cudarc::driver::{DriverError, result, sys};
use std::ffi::{CString, c_void};
use std::sync::Arc;

/// Names the call that failed.
pub trait During<T> {
    fn during(self, call: &str) -> Result<T, Error>;
}

impl<T> During<T> for Result<T, DriverError> {
    fn during(self, call: &str) -> Result<T, Error> {
        self.map_err(|error| Error::Driver { backend: "cuda", message: format!("{call}: {:?}", error.0) })
    }
}

pub fn allocated<T>(result: Result<T, DriverError>, bytes: usize, purpose: &'static str) -> Result<T, Error> {
    match result {
        Err(DriverError(sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => {
            Err(Error::OutOfMemory { purpose, bytes: bytes as u128 })
        }
        other => other.during("allocating memory"),
    }
}

/// A device's primary context, which PyTorch and other users of the CUDA runtime share.
pub struct Context {
    pub device: sys::CUdevice,
    pub raw: sys::CUcontext,
}

/// A guard that makes a context current, and restores the caller's when dropped.
pub struct Current(std::marker::PhantomData<*const ()>);

impl Context {
    pub fn retain(device: sys::CUdevice) -> Result<Arc<Self>, Error> {
        // SAFETY: the driver gave us this device.
        let raw = unsafe { result::primary_ctx::retain(device) }.during("cuDevicePrimaryCtxRetain")?;
        Ok(Arc::new(Self { device, raw }))
    }

    pub fn enter(&self) -> Result<Current, Error> {
        // SAFETY: the context is retained.
        unsafe { sys::cuCtxPushCurrent_v2(self.raw) }.result().during("cuCtxPushCurrent")?;
        Ok(Current(std::marker::PhantomData))
    }

    /// Runs a destructor, whose failure nobody could act on.
    pub fn destroy(&self, destructor: impl FnOnce() -> Result<(), DriverError>) {
        if let Ok(_current) = self.enter() {
            let _ = destructor();
        }
    }
}

impl Current {
    /// Waits for all work in the context.
    pub fn synchronize(&self) -> Result<(), Error> {
        result::ctx::synchronize().during("cuCtxSynchronize")
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this thread pushed a context when it made `self`.
        unsafe { sys::cuCtxPopCurrent_v2(&mut std::ptr::null_mut()) };
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it was retained once, and everything in it is gone.
        let _ = unsafe { result::primary_ctx::release(self.device) };
    }
}

/// Words on the device.
pub struct Memory {
    pub context: Arc<Context>,
    address: u64,
    pub words: usize,
}

impl Memory {
    pub fn empty(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), address: 0, words: 0 }
    }

    pub fn new(context: &Arc<Context>, words: usize, purpose: &'static str) -> Result<Self, Error> {
        let _current = context.enter()?;
        // SAFETY: nothing reads it before writing it.
        let address = allocated(unsafe { result::malloc_sync(words * 4) }, words * 4, purpose)?;
        Ok(Self { context: context.clone(), address, words })
    }

    /// The address of `length` words from `offset` on, which must lie within it.
    pub fn at(&self, offset: usize, length: usize) -> u64 {
        assert!(offset + length <= self.words, "a range lies outside its buffer");
        self.address + offset as u64 * 4
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.words > 0 {
            // SAFETY: we own it, and its owner has waited for the work that used it.
            self.context.destroy(|| unsafe { result::free_sync(self.address) });
        }
    }
}

/// Page-locked host memory, which the device can copy by DMA.
pub struct Pinned {
    context: Arc<Context>,
    start: *mut u32,
    words: usize,
}

impl Pinned {
    pub fn new(context: &Arc<Context>, words: usize) -> Result<Self, Error> {
        let _current = context.enter()?;
        // SAFETY: a plain allocation, which is zeroed before any slice of it exists.
        let start = unsafe {
            let start = allocated(result::malloc_host(words * 4, 0), words * 4, "the frame in host memory")?
                .cast::<u32>();
            start.write_bytes(0, words);
            start
        };
        Ok(Self { context: context.clone(), start, words })
    }

    pub fn words(&self) -> &[u32] {
        // SAFETY: we own these words, and the device only writes them during a borrow from `words_mut`.
        unsafe { std::slice::from_raw_parts(self.start, self.words) }
    }

    pub fn words_mut(&mut self) -> &mut [u32] {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.words) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: we own it, and its owner has waited for the work that used it.
        self.context.destroy(|| unsafe { result::free_host(self.start.cast()) });
    }
}

/// A queue of work. Dropping it waits for that work.
pub struct Stream {
    context: Arc<Context>,
    pub raw: sys::CUstream,
}

impl Stream {
    pub fn new(context: &Arc<Context>) -> Result<Self, Error> {
        let _current = context.enter()?;
        let raw = result::stream::create(result::stream::StreamKind::NonBlocking).during("cuStreamCreate")?;
        Ok(Self { context: context.clone(), raw })
    }

    pub fn synchronize(&self) -> Result<(), Error> {
        let _current = self.context.enter()?;
        // SAFETY: the stream is alive.
        unsafe { result::stream::synchronize(self.raw) }.during("cuStreamSynchronize")
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.synchronize();
        // SAFETY: we own it.
        self.context.destroy(|| unsafe { result::stream::destroy(self.raw) });
    }
}

/// A point in a stream that the host can wait for.
pub struct Event {
    pub context: Arc<Context>,
    pub raw: sys::CUevent,
}

impl Event {
    pub fn new(context: &Arc<Context>) -> Result<Self, Error> {
        let _current = context.enter()?;
        let raw =
            result::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING).during("cuEventCreate")?;
        Ok(Self { context: context.clone(), raw })
    }

    pub fn record(&self, _: &Current, stream: &Stream) -> Result<(), Error> {
        // SAFETY: both are alive.
        unsafe { result::event::record(self.raw, stream.raw) }.during("cuEventRecord")
    }

    pub fn wait(&self, _: &Current) -> Result<(), Error> {
        // SAFETY: the event is alive.
        unsafe { result::event::synchronize(self.raw) }.during("cuEventSynchronize")
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: we own it.
        self.context.destroy(|| unsafe { result::event::destroy(self.raw) });
    }
}

/// A compiled kernel.
pub struct Function {
    context: Arc<Context>,
    module: sys::CUmodule,
    pub raw: sys::CUfunction,
}

impl Function {
    pub fn compile(context: &Arc<Context>, ptx: String, entry: &str) -> Result<Self, Error> {
        let _current = context.enter()?;
        let [ptx, entry] = [ptx, entry.into()].map(|text| CString::new(text).expect("PTX holds no NUL"));
        // SAFETY: the text ends in a NUL.
        let module = unsafe { result::module::load_data(ptx.as_ptr().cast::<c_void>()) }
            .during("compiling a kernel")?;
        let mut function = Self { context: context.clone(), module, raw: std::ptr::null_mut() };
        // SAFETY: the module is loaded.
        function.raw =
            unsafe { result::module::get_function(module, entry) }.during("cuModuleGetFunction")?;
        Ok(function)
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: we own it, and every queue that launched it has waited.
        self.context.destroy(|| unsafe { result::module::unload(self.module) });
    }
}

macro_rules! thread_safe {
    ($($type:ty),*) => {$(
        // SAFETY: the driver API is thread-safe, and each call first makes the context current.
        unsafe impl Send for $type {}
        // SAFETY: as above.
        unsafe impl Sync for $type {}
    )*};
}

thread_safe!(Context, Pinned, Stream, Event, Function);
