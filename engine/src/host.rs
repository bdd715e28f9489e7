//! Buffers in this process's memory, for backends that run on the CPU.

use crate::backend::{Backend, Content, DeviceInfo, Queue, WaveControl};
use crate::{DeviceArray, Error};
use bitray_core::kernel::{Kernel, PARAMETER_WORDS, Parameters};
use bitray_core::lanes::{Atomic, Host, Memory};
use bitray_core::layout::{Buffer, MAX_TEXTURE_QUADS, Quad};
use bitray_scene::has_address_space;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

/// The memory that this process can have, in bytes: the machine's, or its container's limit.
#[cfg(not(target_arch = "wasm32"))]
pub fn memory() -> u64 {
    use std::sync::LazyLock;
    static MEMORY: LazyLock<u64> = LazyLock::new(|| {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
    });
    *MEMORY
}

/// The memory that a batch or a library can have, in bytes: the most that one allocation can.
#[cfg(target_arch = "wasm32")]
pub fn memory() -> u64 {
    isize::MAX as u64
}

/// `length` zeros, or an error where `vec!` would abort.
pub fn zeroed<T: bytemuck::Zeroable>(length: usize, purpose: &'static str) -> Result<Vec<T>, Error> {
    let bytes = length as u128 * size_of::<T>() as u128;
    let zeros = bytemuck::allocation::try_zeroed_vec(length).ok();
    // What is derived from them is allocated unchecked. It takes no more room than they do, which 32 bits may lack.
    let has_room = |_: &_| usize::BITS >= 64 || has_address_space(bytes);
    zeros.filter(has_room).ok_or(Error::OutOfMemory { purpose, bytes })
}

/// An empty vector with room for `length` elements, or an error where `with_capacity` would abort.
pub fn with_capacity<T>(length: usize, purpose: &'static str) -> Result<Vec<T>, Error> {
    let mut values = Vec::new();
    let bytes = length as u128 * size_of::<T>() as u128;
    values.try_reserve_exact(length).map(|()| values).map_err(|_| Error::OutOfMemory { purpose, bytes })
}

/// Fails unless this process could have so many more bytes. It goes before allocations that would abort.
pub fn require_room(bytes: u128, purpose: &'static str) -> Result<(), Error> {
    let fits = bytes <= memory().into() && has_address_space(bytes);
    if fits { Ok(()) } else { Err(Error::OutOfMemory { purpose, bytes }) }
}

/// The part of a CPU backend that is its own: how it runs a kernel.
pub trait Runner: Send + Sync + 'static {
    /// What it derives from the library's blocks.
    type Derived: Default + Send + Sync;

    /// What it is.
    fn info(&self) -> DeviceInfo;

    /// Sees a new block of the library. It returns a change to make once no kernel is running.
    fn derive(&self, address: u32, quads: &[Quad], content: Content) -> impl FnOnce(&mut Self::Derived) {
        let _ = (address, quads, content);
        |_| {}
    }

    /// Forgets what it derived from a block.
    fn forget(derived: &mut Self::Derived, address: u32) {
        let _ = (derived, address);
    }

    /// Its [`Backend::wave_control`].
    fn wave_control(&self) -> WaveControl {
        WaveControl::Polled
    }

    /// Its [`Backend::walks_per_ray`].
    fn walks_per_ray(&self) -> bool {
        true
    }

    /// Runs a kernel to its end, for each index below [`Parameters::threads`].
    fn run(&self, kernel: Kernel, parameters: &Parameters<Host>, launch: &Launch<Self::Derived>);
}

/// A launch's buffers, which reach the library one job at a time.
pub struct Launch<'a, Derived> {
    buffers: Buffers<'a>,
    blocks: &'a RwLock<Blocks<Derived>>,
}

/// What a device's queues share.
#[derive(Default)]
struct Blocks<Derived> {
    library: Vec<AtomicU32>,
    textures: Vec<AtomicU32>,
    derived: Derived,
}

impl<Derived> Launch<'_, Derived> {
    /// Runs a job, during which no block comes or goes. It must not wait for a pool's threads: those may be
    /// loading a scene, and waiting for this job to end.
    pub fn job(&self, job: impl FnOnce(&Buffers, &Derived)) {
        let Blocks { library, textures, derived } =
            &*self.blocks.read().unwrap_or_else(PoisonError::into_inner);
        let mut buffers = Buffers { ..self.buffers };
        buffers.words[Buffer::Library.index()] = library;
        buffers.words[Buffer::Textures.index()] = textures;
        job(&buffers, derived);
    }
}

/// What one launch can reach. It is the [`Memory`] of scalar lanes, on any number of threads.
pub struct Buffers<'a> {
    words: [&'a [AtomicU32]; Buffer::COUNT],
    parameters: [u32; PARAMETER_WORDS],
    cancel: &'a AtomicBool,
}

impl<'a> Buffers<'a> {
    /// The same, with other words in place of one buffer's.
    pub fn with(&self, buffer: Buffer, words: &'a [AtomicU32]) -> Self {
        let mut buffers = Self { ..*self };
        buffers.words[buffer.index()] = words;
        buffers
    }

    /// Has the next kernel read other parameters.
    pub fn set_parameters(&mut self, parameters: &Parameters<Host>) {
        self.parameters = parameters.words();
    }

    /// Whether the rest of the launch may be left undone.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Relaxed)
    }

    /// The words of a buffer.
    #[inline(always)]
    pub fn words(&self, buffer: Buffer) -> &[AtomicU32] {
        self.words[buffer.index()]
    }
}

impl Memory for &Buffers<'_> {
    #[inline(always)]
    fn parameter(self, index: usize) -> u32 {
        self.parameters[index]
    }

    #[inline(always)]
    fn load(self, buffer: Buffer, word: usize) -> u32 {
        self.words(buffer)[word].load(Relaxed)
    }

    #[inline(always)]
    fn load_texture(self, word: usize) -> u32 {
        self.load(Buffer::Textures, word)
    }

    #[inline(always)]
    fn store(self, buffer: Buffer, word: usize, value: u32) {
        self.words(buffer)[word].store(value, Relaxed);
    }

    #[inline(always)]
    fn atomic(self, operation: Atomic, buffer: Buffer, word: usize, value: u32) -> u32 {
        let word = &self.words(buffer)[word];
        match operation {
            Atomic::Add => word.fetch_add(value, Relaxed),
            Atomic::Min => word.fetch_min(value, Relaxed),
            Atomic::Or => word.fetch_or(value, Relaxed),
        }
    }
}

/// The [`Backend`] of a [`Runner`]. Its launches finish before they return.
pub struct HostBackend<R: Runner>(Arc<Shared<R>>);

struct Shared<R: Runner> {
    runner: R,
    blocks: RwLock<Blocks<R::Derived>>,
}

impl<R: Runner> HostBackend<R> {
    /// The backend that runs kernels with `runner`.
    pub fn new(runner: R) -> Self {
        Self(Arc::new(Shared { runner, blocks: RwLock::default() }))
    }
}

impl<R: Runner> Backend for HostBackend<R> {
    fn info(&self) -> DeviceInfo {
        self.0.runner.info()
    }

    fn walks_per_ray(&self) -> bool {
        self.0.runner.walks_per_ray()
    }

    fn texture_addresses(&self) -> Option<Range<u32>> {
        Some(0..MAX_TEXTURE_QUADS)
    }

    fn store(&self, address: u32, quads: &[Quad], content: Content) -> Result<(), Error> {
        self.store_owned(address, quads.to_vec(), content)
    }

    fn store_owned(&self, address: u32, quads: Vec<Quad>, content: Content) -> Result<(), Error> {
        let lock = || self.0.blocks.write().unwrap_or_else(PoisonError::into_inner);
        let end = address as usize + quads.len();
        if content == Content::Texels {
            let textures = &mut lock().textures;
            make_room(textures, end)?;
            move_into(textures, address as usize, quads);
        } else {
            let update = self.0.runner.derive(address, &quads, content);
            let Blocks { library, derived, .. } = &mut *lock();
            make_room(library, end)?;
            update(derived);
            move_into(library, address as usize, quads);
        }
        Ok(())
    }

    fn release(&self, address: u32) {
        R::forget(&mut self.0.blocks.write().unwrap_or_else(PoisonError::into_inner).derived, address);
    }

    fn concurrency(&self) -> u32 {
        256 * rayon::current_num_threads() as u32
    }

    fn wave_control(&self) -> WaveControl {
        self.0.runner.wave_control()
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        Ok(Box::new(HostQueue {
            shared: self.0.clone(),
            buffers: std::array::from_fn(|_| Vec::new()),
            external: [None; Buffer::COUNT],
            cancel: Arc::default(),
        }))
    }
}

/// Reserves capacity for `quads` in all: with room to spare if there is that much, and otherwise exactly.
fn make_room(words: &mut Vec<AtomicU32>, quads: usize) -> Result<(), Error> {
    let more = quads.saturating_mul(4).saturating_sub(words.len());
    let reserved = words.try_reserve(more).or_else(|_| words.try_reserve_exact(more));
    reserved.map_err(|_| Error::OutOfMemory { purpose: "the scene", bytes: quads as u128 * 16 })
}

/// Writes a block in pieces, and frees each before the library grows by the next.
fn move_into(library: &mut Vec<AtomicU32>, mut address: usize, mut quads: Vec<Quad>) {
    // They are few, since an allocator may copy what it shrinks.
    let piece = quads.len().div_ceil(8).max(1 << 20);
    // Only the end of a vector can be freed.
    quads.reverse();
    loop {
        let kept = quads.len().saturating_sub(piece);
        let end = address + quads.len() - kept;
        library.resize_with(library.len().max(end * 4), AtomicU32::default);
        let targets = &mut library.as_chunks_mut().0[address..end];
        for (target, [a, b, c, d]) in targets.iter_mut().zip(quads.drain(kept..).rev()) {
            *target = [a.into(), b.into(), c.into(), d.into()];
        }
        if kept == 0 {
            return;
        }
        quads.shrink_to_fit();
        address = end;
    }
}

struct HostQueue<R: Runner> {
    shared: Arc<Shared<R>>,
    buffers: [Vec<u32>; Buffer::COUNT],
    external: [Option<DeviceArray<u32>>; Buffer::COUNT],
    cancel: Arc<AtomicBool>,
}

impl<R: Runner> Queue for HostQueue<R> {
    fn reserve(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        if self.buffers[buffer.index()].len() < words && self.external[buffer.index()].is_none() {
            self.buffers[buffer.index()] = zeroed(words, "the renderer's buffers")?;
        }
        Ok(())
    }

    fn write(&mut self, buffer: Buffer, offset: usize, words: &[u32]) -> Result<(), Error> {
        self.buffers[buffer.index()][offset..][..words.len()].copy_from_slice(words);
        Ok(())
    }

    fn copy_within(&mut self, buffer: Buffer, source: Range<usize>, target: usize) -> Result<(), Error> {
        self.buffers[buffer.index()].copy_within(source, target);
        Ok(())
    }

    unsafe fn import(&mut self, buffer: Buffer, target: Range<usize>, address: u64) -> Result<(), Error> {
        let target = &mut self.buffers[buffer.index()][target];
        let source = std::ptr::with_exposed_provenance::<u8>(address as usize);
        // SAFETY: the caller vouches for the source, and this device's memory is the process's.
        unsafe { source.copy_to(target.as_mut_ptr().cast(), size_of_val(target)) };
        Ok(())
    }

    unsafe fn lend(&mut self, buffer: Buffer, memory: Option<DeviceArray<u32>>) -> Result<(), Error> {
        self.external[buffer.index()] = memory;
        Ok(())
    }

    fn cancel_on(&mut self, flag: Arc<AtomicBool>) {
        self.cancel = flag;
    }

    fn launch(&mut self, kernel: Kernel, parameters: &Parameters<Host>) -> Result<(), Error> {
        // SAFETY: atomics have the size and alignment of their words, and the borrow is exclusive.
        let mut words = self
            .buffers
            .each_mut()
            .map(|words| unsafe { &*(words.as_mut_slice() as *mut [u32] as *const [AtomicU32]) });
        for (words, external) in words.iter_mut().zip(self.external) {
            if let Some(external) = external {
                let start = std::ptr::with_exposed_provenance(external.address() as usize);
                // SAFETY: whoever lent it vouched for it.
                *words = unsafe { std::slice::from_raw_parts(start, external.length()) };
            }
        }
        let buffers = Buffers { words, parameters: parameters.words(), cancel: &self.cancel };
        let launch = Launch { buffers, blocks: &self.shared.blocks };
        self.shared.runner.run(kernel, parameters, &launch);
        if launch.buffers.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn sync(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn download(&mut self, _: Buffer, _: usize) -> Result<(), Error> {
        Ok(())
    }

    fn downloaded(&self, buffer: Buffer) -> &[u32] {
        &self.buffers[buffer.index()]
    }

    fn address(&self, buffer: Buffer) -> Option<u64> {
        Some(self.buffers[buffer.index()].as_ptr().expose_provenance() as u64)
    }
}
