//! A parsed file, with checked access to its objects and bytes.

use super::extensions;
use super::parse::{Parsed, parse};
use crate::load::files::Files;
use crate::load::{Context, Loaded};
use gltf_json::root::Get;
use gltf_json::validation::Checked;
use gltf_json::{self as json, Index};
use serde_json::Value;
use std::cell::OnceCell;

pub(super) struct Document<'a> {
    pub root: json::Root,
    pub animations: Option<Value>,
    pub files: &'a Files<'a>,
    binary_chunk: Option<&'a [u8]>,
    /// Each is read when first needed, so unused ones may be absent.
    buffers: Vec<OnceCell<Loaded<Vec<u8>>>>,
    /// Decompressed buffer views, also read when first needed.
    #[cfg(feature = "meshopt")]
    views: Vec<OnceCell<Loaded<Option<Vec<u8>>>>>,
}

impl<'a> Document<'a> {
    pub(super) fn new(bytes: &'a [u8], files: &'a Files<'a>) -> Loaded<Self> {
        let Parsed { root, animations, binary_chunk, morphs_looks } = parse(bytes)?;
        let morphs = morphs_looks.then(|| "morphs of colours and texture coordinates".into());
        extensions::ignored(&root)?.chain(morphs).for_each(|what| files.ignore(what));
        Ok(Self {
            buffers: vec![OnceCell::new(); root.buffers.len()],
            #[cfg(feature = "meshopt")]
            views: vec![OnceCell::new(); root.buffer_views.len()],
            root,
            animations,
            files,
            binary_chunk,
        })
    }

    /// Notes that something in the file has no effect.
    pub(super) fn ignore(&self, what: &str) {
        self.files.ignore(what);
    }

    /// See [`Budget::spend`](crate::load::budget::Budget::spend).
    pub(super) fn spend(&self, count: u64, size: usize) -> Loaded<usize> {
        self.files.budget.spend(count, size)
    }

    /// The object at an index; `kind` names it in the error.
    pub(super) fn get<T>(&self, kind: &str, index: Index<T>) -> Loaded<&T>
    where
        json::Root: Get<T>,
    {
        self.root.get(index).ok_or_else(|| format!("there is no {kind} {index}"))
    }

    pub(super) fn view(&self, index: Index<json::buffer::View>) -> Loaded<&[u8]> {
        let view = self.get("buffer view", index)?;
        #[cfg(feature = "meshopt")]
        {
            let decoded = self.views[index.value()].get_or_init(|| super::meshopt::decode(self, view));
            if let Some(bytes) = decoded.as_ref().about(format_args!("buffer view {index}"))? {
                return Ok(bytes);
            }
        }
        let offset = view.byte_offset.unwrap_or_default().0;
        slice(self.buffer(view.buffer)?, offset, view.byte_length.0)
            .about(format_args!("buffer view {index}"))
    }

    pub(super) fn buffer(&self, index: Index<json::Buffer>) -> Loaded<&[u8]> {
        match (&self.get("buffer", index)?.uri, self.binary_chunk) {
            (Some(uri), _) => {
                let bytes = self.buffers[index.value()].get_or_init(|| self.files.fetch(uri));
                bytes.as_deref().about(format_args!("buffer {index}"))
            }
            (None, Some(chunk)) if index.value() == 0 => Ok(chunk),
            (None, _) => Err(format!("buffer {index} has no data")),
        }
    }
}

pub(super) fn slice(bytes: &[u8], offset: u64, length: u64) -> Loaded<&[u8]> {
    let (end, available) = (offset.saturating_add(length), bytes.len());
    if end > available as u64 {
        return Err(format!("it ends at byte {end}, but its data has only {available}"));
    }
    Ok(&bytes[offset as usize..end as usize])
}

/// The value of an enumeration; `what` names it in the error.
pub(super) fn valid<T>(what: &str, value: Checked<T>) -> Loaded<T> {
    match value {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(format!("{what} has a value that glTF does not define")),
    }
}
