//! Reference-counted blocks of the library and texture buffers.

use crate::backend::{Backend, Content, DeviceInfo};
use crate::{Error, host};
use bitray_core::lanes::{Host, State};
use bitray_core::layout::{self, Buffer, MAX_QUADS, Quad, put};
use bytemuck::Pod;
use range_alloc::RangeAllocator;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use xxhash_rust::xxh3::Xxh3;

/// Blocks start on a cache line of any device.
const ALIGNMENT: usize = 8;

/// A hash of a block's content.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(u128);

impl Key {
    /// Half of its bits.
    pub fn short(self) -> u64 {
        self.0 as u64
    }
}

/// Makes a [`Key`].
pub struct Hasher(Xxh3);

impl Hasher {
    pub fn new(kind: &str) -> Self {
        let mut hasher = Self(Xxh3::new());
        hasher.add(kind.as_bytes());
        hasher
    }

    pub fn add<T: Pod>(&mut self, values: &[T]) -> &mut Self {
        self.0.update(&(values.len() as u64).to_le_bytes());
        self.0.update(bytemuck::cast_slice(values));
        self
    }

    pub fn add_key(&mut self, key: Key) -> &mut Self {
        self.add(&[key.0])
    }

    pub fn finish(&self) -> Key {
        Key(self.0.digest128())
    }
}

/// How much a device's library holds, textures included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LibraryUsage {
    /// The bytes that it holds now.
    pub bytes: u64,
    /// The bytes that were ever built and uploaded. Loading something a second time adds none.
    pub uploaded_bytes: u64,
}

pub struct Store {
    pub backend: Box<dyn Backend>,
    pub info: DeviceInfo,
    index: Mutex<Index>,
}

struct Index {
    library: RangeAllocator<u32>,
    /// The allocator of a separate texture buffer. Without one, textures are allocated in the library.
    textures: Option<RangeAllocator<u32>>,
    blocks: HashMap<Key, Weak<Block>>,
    usage: LibraryUsage,
}

impl Index {
    /// The allocator for a kind of block, and the buffer whose addresses it hands out.
    fn allocator(&mut self, content: Content) -> (&mut RangeAllocator<u32>, Buffer) {
        match (&mut self.textures, content.buffer()) {
            (Some(textures), Buffer::Textures) => (textures, Buffer::Textures),
            _ => (&mut self.library, Buffer::Library),
        }
    }
}

/// A range of a buffer, which stays allocated for as long as this lives.
pub struct Block {
    pub key: Key,
    pub store: Arc<Store>,
    content: Content,
    range: Range<u32>,
    /// What other blocks need to know about it, without reading the device.
    summary: [Quad; 2],
    /// The blocks that its addresses point into.
    _needs: Vec<Arc<Block>>,
}

/// What is known about a block before its address is.
pub struct Draft {
    pub key: Key,
    pub content: Content,
    pub quads: usize,
    pub needs: Vec<Arc<Block>>,
}

/// A block that is written, but not yet on the device.
pub struct Filled {
    pub block: Block,
    pub quads: Vec<Quad>,
}

impl Draft {
    pub fn records(key: Key, quads: usize) -> Self {
        Self { key, content: Content::Records, quads, needs: Vec::new() }
    }

    pub fn texels(key: Key, quads: usize) -> Self {
        Self { content: Content::Texels, ..Self::records(key, quads) }
    }
}

impl Store {
    pub fn new(backend: Box<dyn Backend>) -> Arc<Self> {
        let index = Mutex::new(Index {
            library: RangeAllocator::new(0..MAX_QUADS),
            textures: backend.texture_addresses().map(RangeAllocator::new),
            blocks: HashMap::new(),
            usage: LibraryUsage::default(),
        });
        Arc::new(Self { info: backend.info(), backend, index })
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn usage(&self) -> LibraryUsage {
        self.index().usage
    }

    /// The block with this key, which `build` inserts if there is none.
    pub fn obtain(
        &self,
        key: Key,
        build: impl FnOnce() -> Result<Arc<Block>, Error>,
    ) -> Result<Arc<Block>, Error> {
        let found = self.index().blocks.get(&key).and_then(Weak::upgrade);
        found.map_or_else(build, Ok)
    }

    /// Stores a new block. `fill` gets its address and its zeroed quads, and returns its summary.
    pub fn insert<S: State<Host>>(
        self: &Arc<Self>,
        draft: Draft,
        fill: impl FnOnce(u32, &mut [Quad]) -> S,
    ) -> Result<Arc<Block>, Error> {
        self.fill(draft, fill)?.upload()
    }

    /// Like [`insert`](Self::insert) without the upload, for a caller that has memory to free first.
    pub fn fill<S: State<Host>>(
        self: &Arc<Self>,
        draft: Draft,
        fill: impl FnOnce(u32, &mut [Quad]) -> S,
    ) -> Result<Filled, Error> {
        let range = self.allocate(draft.content, draft.quads)?;
        let mut block = Block {
            key: draft.key,
            store: self.clone(),
            content: draft.content,
            range,
            summary: [[0; 4]; 2],
            _needs: draft.needs,
        };
        let mut quads = host::zeroed(draft.quads, "the scene")?;
        let summary = fill(block.address(), &mut quads);
        put(&mut block.summary, summary);
        Ok(Filled { block, quads })
    }

    /// The block that holds these records, whose addresses must all point into `needs`.
    pub fn obtain_records(
        self: &Arc<Self>,
        records: &[Quad],
        needs: Vec<Arc<Block>>,
    ) -> Result<Arc<Block>, Error> {
        let key = Hasher::new("records").add(records).finish();
        let draft = Draft { needs, ..Draft::records(key, records.len()) };
        self.obtain(key, || self.insert(draft, |_, quads| quads.copy_from_slice(records)))
    }

    /// Fails unless the device has the memory for this many more quads.
    pub fn check_room(&self, quads: usize) -> Result<(), Error> {
        let bytes = u128::from(self.usage().bytes) + quads as u128 * 16;
        if bytes > self.info.memory.into() {
            Err(Error::OutOfMemory { purpose: "the scene", bytes })
        } else {
            Ok(())
        }
    }

    fn allocate(&self, content: Content, quads: usize) -> Result<Range<u32>, Error> {
        let quads = quads.max(1).next_multiple_of(ALIGNMENT);
        self.check_room(quads)?;
        let mut index = self.index();
        let (bytes, (allocator, _)) =
            (u128::from(index.usage.bytes) + quads as u128 * 16, index.allocator(content));
        let range = u32::try_from(quads).ok().and_then(|quads| allocator.allocate_range(quads).ok());
        let range = range.ok_or(Error::OutOfMemory { purpose: "the scene", bytes })?;
        index.usage.bytes += quads as u64 * 16;
        Ok(range)
    }
}

impl Filled {
    pub fn upload(self) -> Result<Arc<Block>, Error> {
        let (store, block) = (self.block.store.clone(), Arc::new(self.block));
        store.backend.store_owned(block.address(), self.quads, block.content)?;
        let mut index = store.index();
        index.usage.uploaded_bytes += block.bytes();
        index.blocks.insert(block.key, Arc::downgrade(&block));
        Ok(block)
    }
}

impl Block {
    pub fn address(&self) -> u32 {
        self.range.start
    }

    pub fn summary<S: State<Host>>(&self) -> S {
        layout::decode(&self.summary)
    }

    fn bytes(&self) -> u64 {
        self.range.len() as u64 * 16
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let (_, buffer) = self.store.index().allocator(self.content);
        if buffer == Buffer::Library {
            self.store.backend.release(self.address());
        }
        let mut index = self.store.index();
        index.allocator(self.content).0.free_range(self.range.clone());
        index.usage.bytes -= self.bytes();
        if index.blocks.get(&self.key).is_some_and(|block| block.strong_count() == 0) {
            index.blocks.remove(&self.key);
        }
    }
}
