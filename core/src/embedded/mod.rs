//! Building and rendering with no allocator, in memory that the caller owns.
//!
//! A [`Builder`] makes a [`Library`] of scenes and assets, perhaps after a [packed](crate::packed) scene that
//! stays in flash. A [`Renderer`] draws it on one scalar lane, with the same bits as every other backend.

mod builder;
mod memory;
mod renderer;
mod room;

pub use builder::{AssetHandle, Builder, Instance, Lighting, Part, SceneHandle, Shape};
pub use memory::Library;
pub use renderer::{Placement, Renderer};

use crate::SettingsError;

/// Why a request could not be met. Unless it says otherwise, the request changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// The memory that was given is too small.
    #[error("{purpose} needs at least {needed} bytes, but was given {given}")]
    Capacity { purpose: &'static str, needed: u64, given: u64 },
    /// An input cannot be rendered.
    #[error("{0} is not valid")]
    Invalid(&'static str),
    /// The settings cannot be rendered.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// An overlay has no room for an asset.
    #[error("overlay {overlay} has fewer than {parts} free slots; raise slots_per_overlay")]
    OverlayFull { overlay: u32, parts: u32 },
    /// A pose put a part out of range. The part was hidden, and the rest of the frame is good.
    #[error("slot {slot} of overlay {overlay} was hidden: its pose puts it out of range")]
    HiddenPart { overlay: u32, slot: u32 },
}

impl From<&'static str> for Error {
    fn from(what: &'static str) -> Self {
        Self::Invalid(what)
    }
}

/// Tells apart the builders and renderers that handles come from, by where their memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Owner(usize);

impl Owner {
    fn of<T>(memory: &[T]) -> Self {
        Self(memory.as_ptr().addr())
    }

    fn check(self, handle: Self) -> Result<(), Error> {
        if self == handle { Ok(()) } else { Err(Error::Invalid("a handle from another builder or renderer")) }
    }
}
