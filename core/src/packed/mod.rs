//! Packed scenes: a scene's part of the library as one blob, which is validated and then rendered in place.
//!
//! `docs/packed-scenes.md` gives the format.

mod blocks;
mod trees;
mod walk;

pub use blocks::{Blocks, Entry, Kind};

use crate::context::Features;
use crate::layout::{MAX_QUADS, Quad};
use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

/// The bytes that a packed scene starts with.
pub const MAGIC: [u8; 8] = *b"\x89bitray\n";

/// The version of the format that this release writes. Version 1 differs only in lacking shapes, and the flags of
/// sidedness and of shadowless lights.
pub const FORMAT_VERSION: u32 = 2;

/// The checksum covers every byte from here on.
const CHECKED_FROM: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    checksum: [u8; 8],
    version: u32,
    entries: u32,
    quads: u32,
    note_bytes: u32,
}

impl Header {
    fn total_bytes(&self) -> u64 {
        let quads = u64::from(self.entries) + u64::from(self.quads);
        size_of::<Self>() as u64 + 16 * quads + u64::from(self.note_bytes)
    }
}

/// Why some bytes are not a packed scene that can be rendered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages explain the fields")]
pub enum PackError {
    /// They do not start with [`MAGIC`] and a header.
    #[error("it is not a packed scene; make one with `bitray pack`")]
    NotPacked,
    /// A later release wrote them.
    #[error(
        "it has format version {0}, but this release reads up to version {FORMAT_VERSION}; upgrade, or pack the scene again"
    )]
    Version(u32),
    /// They are cut short, or have more after them.
    #[error("it has {actual} bytes, but its header says {expected}; copy or pack the scene again")]
    Length { expected: u64, actual: u64 },
    /// They have changed since they were written.
    #[error("its checksum is wrong, so it is damaged; copy or pack the scene again")]
    Checksum,
    /// They do not start at a multiple of 4 in memory.
    #[error("it must lie at an address that is a multiple of 4")]
    Misaligned,
    /// A block holds invalid data.
    #[error("block {block} is not valid: see {what}")]
    Invalid { block: usize, what: &'static str },
}

/// A packed scene that has been checked: no backend reads out of bounds on it, or fails to finish.
#[derive(Clone, Copy)]
pub struct Packed<'a> {
    blocks: Blocks<'a>,
    notes: &'a [u8],
    features: Features,
}

impl<'a> Packed<'a> {
    /// Checks every record in `bytes`, in time that grows with their length, and with no copy.
    pub fn open(bytes: &'a [u8]) -> Result<Self, PackError> {
        let (blocks, notes) = divide(bytes)?;
        if bytes[MAGIC.len()..CHECKED_FROM] != checksum(bytes) {
            return Err(PackError::Checksum);
        }
        Ok(Self { blocks, notes, features: blocks.validate()? })
    }

    /// Its records.
    pub fn blocks(&self) -> Blocks<'a> {
        self.blocks
    }

    /// What it holds for people and tools, such as names. Rendering never reads this.
    pub fn notes(&self) -> &'a [u8] {
        self.notes
    }

    /// What kernels must be able to do to render it.
    pub fn features(&self) -> Features {
        self.features
    }

    /// The number of instances; overlays' ids start there.
    pub fn instance_count(&self) -> u32 {
        self.blocks.head().map_or(0, |scene| scene.instance_count.0)
    }
}

/// The owner of a packed scene's bytes, such as a `Vec` or a memory map, which remembers that they were checked.
pub struct CheckedBytes<B> {
    bytes: B,
    features: Features,
}

impl<B: AsRef<[u8]>> CheckedBytes<B> {
    /// Checks them as [`Packed::open`] does. They must neither change nor move when their owner does.
    pub fn new(bytes: B) -> Result<Self, PackError> {
        Ok(Self { features: Packed::open(bytes.as_ref())?.features, bytes })
    }

    /// The scene, without validating it again.
    pub fn packed(&self) -> Packed<'_> {
        let (blocks, notes) = divide(self.as_ref()).expect("the bytes are as they were");
        Packed { blocks, notes, features: self.features }
    }
}

impl<B: AsRef<[u8]>> AsRef<[u8]> for CheckedBytes<B> {
    fn as_ref(&self) -> &[u8] {
        self.bytes.as_ref()
    }
}

/// The blocks and the notes that a header announces.
fn divide(bytes: &[u8]) -> Result<(Blocks<'_>, &[u8]), PackError> {
    let (header, rest) = bytes.split_at_checked(size_of::<Header>()).ok_or(PackError::NotPacked)?;
    let header: Header = bytemuck::pod_read_unaligned(header);
    let (expected, actual) = (header.total_bytes(), bytes.len() as u64);
    if header.magic != MAGIC {
        return Err(PackError::NotPacked);
    } else if !(1..=FORMAT_VERSION).contains(&header.version) {
        return Err(PackError::Version(header.version));
    } else if expected != actual {
        return Err(PackError::Length { expected, actual });
    }
    let (quads, notes) = rest.split_at(rest.len() - header.note_bytes as usize);
    let quads: &[Quad] = bytemuck::try_cast_slice(quads).map_err(|_| PackError::Misaligned)?;
    let (entries, library) = quads.split_at(header.entries as usize);
    let entries: &[Entry] = bytemuck::cast_slice(entries);
    let scene = entries.last().filter(|last| last.kind == Kind::Scene as u32 && header.quads <= MAX_QUADS);
    let scene = scene.ok_or(PackError::Invalid { block: 0, what: "the directory" })?.address;
    Ok((Blocks { library, entries, scene }, notes))
}

/// The header of a packed scene whose parts have these lengths. It lacks the checksum, which [`seal`] adds.
pub fn header(entries: u32, quads: u32, note_bytes: u32) -> [u8; 32] {
    bytemuck::cast(Header {
        magic: MAGIC,
        checksum: [0; 8],
        version: FORMAT_VERSION,
        entries,
        quads,
        note_bytes,
    })
}

/// Writes the checksum into bytes that start with a [`header`].
pub fn seal(bytes: &mut [u8]) {
    let checksum = checksum(bytes);
    bytes[MAGIC.len()..CHECKED_FROM].copy_from_slice(&checksum);
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    xxh3_64(&bytes[CHECKED_FROM..]).to_le_bytes()
}
