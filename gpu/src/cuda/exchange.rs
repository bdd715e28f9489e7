//! Sharing memory with other users of a GPU, such as PyTorch, in the right order.

use super::driver::{Context, During, Event, Memory};
use bitray_engine::{DeviceArray, Error};
use cudarc::driver::{result, sys};
use std::ffi::{CStr, c_void};
use std::sync::Arc;

/// `cuCtxRecordEvent` or `cuCtxWaitEvent`, which need the CUDA version `CONTEXT_EVENTS`.
type ContextCall = unsafe extern "C" fn(sys::CUcontext, sys::CUevent) -> sys::CUresult;
const CONTEXT_EVENTS: i32 = 12_050;

/// Orders a renderer's stream against all other work on its GPU.
///
/// Other libraries do not say on which streams they use an array, so the order is against all of them. With a
/// driver older than CUDA 12.5, the host does the waiting instead of the GPU.
pub struct Exchange {
    stream: u64,
    mark: Fence,
    record_all: Option<ContextCall>,
    hold_all: Option<ContextCall>,
}

impl Exchange {
    /// The exchange of a [`Renderer::cuda_stream`](bitray_engine::Renderer::cuda_stream).
    ///
    /// # Safety
    /// The renderer must be alive whenever this is used. Its [`Fence`]s and [`Allocation`]s may outlive both.
    pub unsafe fn new(stream: u64) -> Result<Self, Error> {
        let (mut raw, mut device) = (std::ptr::null_mut(), 0);
        // SAFETY: the stream is alive, and so is its context, which is current only in between.
        let found = unsafe {
            sys::cuStreamGetCtx(stream as sys::CUstream, &mut raw).result().during("cuStreamGetCtx")?;
            sys::cuCtxPushCurrent_v2(raw).result().during("cuCtxPushCurrent")?;
            let found = sys::cuCtxGetDevice(&mut device);
            sys::cuCtxPopCurrent_v2(&mut raw);
            found
        };
        found.result().during("cuCtxGetDevice")?;
        Ok(Self {
            stream,
            mark: Fence(Event::new(&Context::retain(device)?)?),
            record_all: context_call(c"cuCtxRecordEvent"),
            hold_all: context_call(c"cuCtxWaitEvent"),
        })
    }

    fn context(&self) -> &Arc<Context> {
        &self.mark.0.context
    }

    /// The GPU's index among those that `CUDA_VISIBLE_DEVICES` lets through.
    pub fn ordinal(&self) -> i32 {
        self.context().device
    }

    /// Uninitialised words on the GPU.
    pub fn allocate(&self, words: usize) -> Result<Allocation, Error> {
        let memory = Memory::new(self.context(), words.max(1), "a frame")?;
        Ok(Allocation { memory, context: self.context().clone() })
    }

    /// Copies bytes on the GPU, after the renderer's work so far.
    ///
    /// # Safety
    /// The target must be writable, and nothing else may use it until the copy has run.
    pub unsafe fn copy(&self, source: DeviceArray<u8>, target: DeviceArray<u8>) -> Result<(), Error> {
        assert_eq!(source.length(), target.length());
        let (_current, stream) = (self.context().enter()?, self.stream as sys::CUstream);
        // SAFETY: the callers of `DeviceArray::new` guarantee that the memory is valid, and the lengths agree.
        unsafe { result::memcpy_dtod_async(target.address(), source.address(), source.length(), stream) }
            .during("cuMemcpyDtoDAsync")
    }

    /// A fence that blocks nothing until it is [placed](Self::place).
    pub fn fence(&self) -> Result<Fence, Error> {
        Event::new(self.context()).map(Fence)
    }

    /// Records a fence after the renderer's work so far.
    pub fn place(&self, fence: &Fence) -> Result<(), Error> {
        let _current = self.context().enter()?;
        // SAFETY: both are alive.
        unsafe { result::event::record(fence.0.raw, self.stream as sys::CUstream) }.during("cuEventRecord")
    }

    /// Makes the renderer's later work wait for all work submitted to the GPU so far.
    pub fn follow_others(&self) -> Result<(), Error> {
        let current = self.context().enter()?;
        let Some(record_all) = self.record_all else { return current.synchronize() };
        // SAFETY: the context, the event and the stream are alive.
        unsafe {
            record_all(self.context().raw, self.mark.0.raw).result().during("cuCtxRecordEvent")?;
            self.mark.hold(self.stream)
        }
    }

    /// Has all later work on the GPU wait for a fence.
    pub fn hold_others(&self, fence: &Fence) -> Result<(), Error> {
        let Some(hold_all) = self.hold_all else { return fence.wait() };
        // SAFETY: the context and the event are alive.
        unsafe { hold_all(self.context().raw, fence.0.raw) }.result().during("cuCtxWaitEvent")
    }
}

fn context_call(name: &CStr) -> Option<ContextCall> {
    let mut address = std::ptr::null_mut();
    // SAFETY: the driver leaves the address null or gives a function of this name, whose type is documented.
    unsafe {
        // A driver older than CUDA 12 lacks even the means to ask.
        sys::culib().get::<*mut c_void>(b"cuGetProcAddress_v2").ok()?;
        let found =
            sys::cuGetProcAddress_v2(name.as_ptr(), &mut address, CONTEXT_EVENTS, 0, std::ptr::null_mut());
        found.result().ok().and(std::mem::transmute::<*mut c_void, Option<ContextCall>>(address))
    }
}

/// A point in a renderer's work.
pub struct Fence(Event);

impl Fence {
    /// Waits until the GPU has passed it.
    pub fn wait(&self) -> Result<(), Error> {
        self.0.wait(&self.0.context.enter()?)
    }

    /// Whether the GPU has yet to reach it.
    pub fn is_pending(&self) -> Result<bool, Error> {
        let _current = self.0.context.enter()?;
        // SAFETY: the event is alive.
        match unsafe { sys::cuEventQuery(self.0.raw) } {
            sys::CUresult::CUDA_ERROR_NOT_READY => Ok(true),
            status => status.result().during("cuEventQuery").map(|()| false),
        }
    }

    /// Has a stream's later work wait for it.
    ///
    /// # Safety
    /// `stream` must be a live `CUstream`, or 1 or 2 for the legacy or the per-thread default stream.
    pub unsafe fn hold(&self, stream: u64) -> Result<(), Error> {
        let _current = self.0.context.enter()?;
        // SAFETY: the event is alive, and the caller vouches for the stream.
        unsafe { sys::cuStreamWaitEvent(stream as sys::CUstream, self.0.raw, 0) }
            .result()
            .during("cuStreamWaitEvent")
    }

    /// Waits for it, and then copies an array from its GPU to the host.
    pub fn download<T: bytemuck::Pod>(&self, source: DeviceArray<T>, target: &mut [T]) -> Result<(), Error> {
        let current = self.0.context.enter()?;
        self.0.wait(&current)?;
        // SAFETY: the caller of `DeviceArray::new` guarantees that the memory is valid, and the lengths agree.
        unsafe { result::memcpy_dtoh_sync(&mut target[..source.length()], source.address()) }
            .during("cuMemcpyDtoH")
    }
}

/// Words on a GPU that any library may use. Dropping them waits for all work on that GPU.
pub struct Allocation {
    memory: Memory,
    context: Arc<Context>,
}

impl Allocation {
    /// Where they start.
    pub fn address(&self) -> u64 {
        self.memory.at(0, 0)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // If this fails, the context is beyond use anyway.
        let _ = self.context.enter().and_then(|current| current.synchronize());
    }
}
