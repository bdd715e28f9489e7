//! The traits that a backend implements.
//!
//! A backend holds buffers of words and runs [`Kernel`]s on them. The renderer decides what goes where, and
//! [`Kernel::run`] decides every bit, so a new backend needs only memory and a kind of lanes.

use crate::{DeviceArray, Error};
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::Host;
use bitray_core::layout::{Buffer, Quad};
use std::fmt;
use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A device, and its copies of [`Buffer::Library`] and [`Buffer::Textures`].
pub trait Backend: Send + Sync {
    /// What it is.
    fn info(&self) -> DeviceInfo;

    /// The addresses that blocks of [`Content::Texels`] may have, if it keeps [`Buffer::Textures`] apart.
    ///
    /// With `None`, they take addresses that no other block has, so that one memory can serve as both buffers.
    fn texture_addresses(&self) -> Option<Range<u32>> {
        None
    }

    /// Writes a block from quad `address` on, growing its [buffer](Content::buffer) as needed.
    ///
    /// The range may have been released while submitted work still read it, so that work must finish first.
    fn store(&self, address: u32, quads: &[Quad], content: Content) -> Result<(), Error>;

    /// Like [`store`](Self::store), for quads that it may free as it goes, so that a large block is not held twice.
    fn store_owned(&self, address: u32, quads: Vec<Quad>, content: Content) -> Result<(), Error> {
        self.store(address, &quads, content)
    }

    /// Learns that the block at `address` in the library is no longer needed.
    fn release(&self, address: u32) {
        let _ = address;
    }

    /// The number of indices that keep the device busy, with enough to spare to even out their costs.
    fn concurrency(&self) -> u32 {
        1 << 18
    }

    /// Who takes the path and Whitted tracers' samples through their stages.
    fn wave_control(&self) -> WaveControl {
        WaveControl::Asynchronous
    }

    /// Whether its kernels use core's own walk, in which each ray descends the trees alone. That walk gains from bins.
    fn walks_per_ray(&self) -> bool {
        true
    }

    /// The fewest pixels for which it renders an image pass in [stages](bitray_core::kernel::ImageStage). Smaller passes
    /// are quicker in one launch.
    fn least_staged_pixels(&self) -> u32 {
        if self.walks_per_ray() { 1 << 14 } else { u32::MAX }
    }

    /// A new queue, whose buffers are all empty.
    fn queue(&self) -> Result<Box<dyn Queue>, Error>;
}

/// Who takes a [wave](bitray_core::integrators::wavefront) of samples through its stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveControl {
    /// The renderer launches a fixed number of rounds, and then the fused stage for what is left. It never waits.
    Asynchronous,
    /// The renderer reads the queues' lengths after each round, until they are empty. Only the trace stage then
    /// traverses, and no index takes more than one ray, which suits a driver that cuts long loops short.
    Polled,
    /// The backend is given the fused stage alone. It runs that in waves of its own, in its own memory.
    Own,
}

/// What a block holds, for backends that derive trees of their own or keep textures apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Anything else.
    Records,
    /// A [`Tree`](bitray_core::bvh::Tree), then its nodes, then its triangles in the order of its leaves.
    TriangleTree,
    /// A [`Tree`](bitray_core::bvh::Tree), then its nodes.
    InstanceTree,
    /// An image with its mip levels, or an environment map.
    Texels,
}

impl Content {
    /// The buffer from which kernels read it.
    pub fn buffer(self) -> Buffer {
        if self == Self::Texels { Buffer::Textures } else { Buffer::Library }
    }
}

/// One renderer's buffers and its work. Commands take effect in order, and may return before they have.
///
/// Offsets and lengths count 32-bit words. Once a queue has run a sequence of commands, running it again
/// allocates nothing.
pub trait Queue: Send {
    /// Makes a buffer hold at least `words`. If it must grow, its content is lost.
    fn reserve(&mut self, buffer: Buffer, words: usize) -> Result<(), Error>;

    /// Writes to a buffer. The caller may reuse `words` at once.
    fn write(&mut self, buffer: Buffer, offset: usize, words: &[u32]) -> Result<(), Error>;

    /// Copies between two parts of a buffer that do not overlap.
    fn copy_within(&mut self, buffer: Buffer, source: Range<usize>, target: usize) -> Result<(), Error>;

    /// Copies into a buffer from the device's own memory.
    ///
    /// # Safety
    /// `address` must be valid on the device for `target.len()` words until the copy has run.
    unsafe fn import(&mut self, buffer: Buffer, target: Range<usize>, address: u64) -> Result<(), Error>;

    /// Has launches use the caller's memory in place of a buffer, until this is called with `None`. Meanwhile
    /// [`reserve`](Self::reserve) leaves that buffer alone, and no other command names it.
    ///
    /// # Safety
    /// The memory must be aligned and writable on the device, and be left alone until those launches have run.
    unsafe fn lend(&mut self, buffer: Buffer, memory: Option<DeviceArray<u32>>) -> Result<(), Error> {
        let _ = (buffer, memory);
        Err(Error::Unsupported("this backend cannot render into the caller's memory; read the frame instead"))
    }

    /// Has launches give up with [`Error::Cancelled`] while `flag` is set, if they can.
    fn cancel_on(&mut self, flag: Arc<AtomicBool>) {
        let _ = flag;
    }

    /// Gets a kernel ready, so that its first launch is not slow.
    fn compile(&mut self, kernel: Kernel) -> Result<(), Error> {
        let _ = kernel;
        Ok(())
    }

    /// Runs a kernel for each index below [`Parameters::threads`], which is not 0.
    fn launch(&mut self, kernel: Kernel, parameters: &Parameters<Host>) -> Result<(), Error>;

    /// Starts any commands that are being held back, without waiting for them.
    fn submit(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Waits until every command has taken effect.
    fn sync(&mut self) -> Result<(), Error>;

    /// Waits likewise, and makes the start of a buffer available to [`downloaded`](Self::downloaded).
    fn download(&mut self, buffer: Buffer, words: usize) -> Result<(), Error>;

    /// Like [`download`](Self::download) for each buffer and length, for a thread that must not block.
    ///
    /// A backend needs its own only if it cannot block at all, as in a browser.
    fn download_async<'a>(&'a mut self, parts: &'a [(Buffer, usize)]) -> Pending<'a> {
        Box::pin(async { parts.iter().try_for_each(|&(buffer, words)| self.download(buffer, words)) })
    }

    /// At least the words that were last downloaded from a buffer.
    fn downloaded(&self, buffer: Buffer) -> &[u32];

    /// Where a buffer is in the device's own memory, if other code can use it there.
    fn address(&self, buffer: Buffer) -> Option<u64>;

    /// The `CUstream` that orders this queue's commands, if there is one.
    fn cuda_stream(&self) -> Option<u64> {
        None
    }
}

/// Work that a [`Queue`] will finish later.
pub type Pending<'a> = Pin<Box<dyn Future<Output = Result<(), Error>> + 'a>>;

/// What a device is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    /// The backend's name, such as `cuda`.
    pub backend: &'static str,
    /// The device's name, and how the backend drives it.
    pub name: String,
    /// Its memory, in bytes.
    pub memory: u64,
    /// Whether it is a driver that imitates a GPU on the CPU.
    pub emulated: bool,
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.backend, self.name)
    }
}
