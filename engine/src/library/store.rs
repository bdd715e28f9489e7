//! Blocks of the library buffer, and who needs them.

use crate::backend::{Backend, Content, DeviceInfo};
use crate::{Error, host};
use bitray_core::lanes::{Host, State};
use bitray_core::layout::{self, MAX_QUADS, Quad};
use bitray_core::records::put;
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

/// Makes a [`Key`].
pub struct Hasher(Xxh3);

impl Hasher {
    pub fn new(kind: &str) -> Self {
        let mut hasher = Self(Xxh3::new());
        hasher.add(kind.as_bytes());
        hasher
    }

    pub fn add<T: Pod>(&mut self, values: &[T]) -> &mut Self {
        self.0.update(&values.len().to_le_bytes());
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

/// How much a device's library holds.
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
    space: RangeAllocator<u32>,
    blocks: HashMap<Key, Weak<Block>>,
    usage: LibraryUsage,
}

/// A stretch of the library, for as long as this lives.
pub struct Block {
    pub key: Key,
    pub store: Arc<Store>,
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
    block: Block,
    quads: Vec<Quad>,
    content: Content,
}

impl Draft {
    pub fn records(key: Key, quads: usize) -> Self {
        Self { key, content: Content::Records, quads, needs: Vec::new() }
    }
}

impl Store {
    pub fn new(backend: Box<dyn Backend>) -> Arc<Self> {
        let space = RangeAllocator::new(0..MAX_QUADS);
        let index = Mutex::new(Index { space, blocks: HashMap::new(), usage: LibraryUsage::default() });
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

    /// The first half of that, for a caller who has memory to free before the second.
    pub fn fill<S: State<Host>>(
        self: &Arc<Self>,
        draft: Draft,
        fill: impl FnOnce(u32, &mut [Quad]) -> S,
    ) -> Result<Filled, Error> {
        let range = self.allocate(draft.quads)?;
        let mut block =
            Block { key: draft.key, store: self.clone(), range, summary: [[0; 4]; 2], _needs: draft.needs };
        let mut quads = host::zeroed(draft.quads, "the scene")?;
        let summary = fill(block.address(), &mut quads);
        put(&mut block.summary, summary);
        Ok(Filled { block, quads, content: draft.content })
    }

    /// The block of records that point only into `needs`, and not into themselves.
    pub fn obtain_records(
        self: &Arc<Self>,
        records: &[Quad],
        needs: Vec<Arc<Block>>,
    ) -> Result<Arc<Block>, Error> {
        let key = Hasher::new("records").add(records).finish();
        let draft = Draft { needs, ..Draft::records(key, records.len()) };
        self.obtain(key, || self.insert(draft, |_, quads| quads.copy_from_slice(records)))
    }

    /// Fails unless the library has room for this many more quads.
    pub fn check_room(&self, quads: usize) -> Result<(), Error> {
        let bytes = u128::from(self.usage().bytes) + quads as u128 * 16;
        let limit = self.info.memory.min(u64::from(MAX_QUADS) * 16);
        if bytes > limit.into() { Err(Error::OutOfMemory { purpose: "the scene", bytes }) } else { Ok(()) }
    }

    fn allocate(&self, quads: usize) -> Result<Range<u32>, Error> {
        let quads = quads.max(1).next_multiple_of(ALIGNMENT);
        self.check_room(quads)?;
        let mut index = self.index();
        let fragmented = |_| Error::OutOfMemory { purpose: "the scene", bytes: quads as u128 * 16 };
        let range = index.space.allocate_range(quads as u32).map_err(fragmented)?;
        index.usage.bytes += quads as u64 * 16;
        Ok(range)
    }
}

impl Filled {
    pub fn upload(self) -> Result<Arc<Block>, Error> {
        let (store, block) = (self.block.store.clone(), Arc::new(self.block));
        store.backend.store_owned(block.address(), self.quads, self.content)?;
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
        self.store.backend.release(self.address());
        let mut index = self.store.index();
        index.space.free_range(self.range.clone());
        index.usage.bytes -= self.bytes();
        if index.blocks.get(&self.key).is_some_and(|block| block.strong_count() == 0) {
            index.blocks.remove(&self.key);
        }
    }
}
