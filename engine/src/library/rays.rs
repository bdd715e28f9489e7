//! Packs a table of rays.

use super::store::{Block, Key, Store};
use crate::input::{Rule, first_invalid};
use crate::{Error, Input, RayTable};
use bitray_core::layout::encode;
use bitray_core::records::flushed3;
use bitray_core::sensor::TableRay;
use bitray_core::xyz::{self, Xyz};
use std::fmt;
use std::sync::Arc;

const DIRECTION: Rule<Xyz> = Rule {
    singular: "ray direction",
    plural: "ray directions",
    requirement: "finite",
    first_invalid: |values| first_invalid(values, |&direction| xyz::length(direction).is_finite()),
};

const ORIGIN: Rule<Xyz> = Rule {
    singular: "ray origin",
    plural: "ray origins",
    requirement: "within 1,000 km of the camera",
    first_invalid: |values| first_invalid(values, |&origin| xyz::length(origin) <= 1e6),
};

/// A table of rays in a device's library. Clones are cheap, and the last one to go frees the memory.
#[derive(Clone)]
pub struct RaysHandle {
    block: Arc<Block>,
    size: [u32; 2],
}

impl RaysHandle {
    pub(crate) fn load(store: &Arc<Store>, table: &RayTable) -> Result<Self, Error> {
        let count = table.width as usize * table.height as usize;
        Input::from(&table.directions).check(count, &DIRECTION)?;
        Input::from(&table.origins).check(if table.origins.is_empty() { 0 } else { count }, &ORIGIN)?;
        let origins = table.origins.iter().copied().chain(std::iter::repeat([0.0; 3]));
        let record = |(&direction, origin)| TableRay {
            origin: flushed3(origin),
            direction: flushed3(xyz::normalize(direction)),
        };
        let quads: Vec<_> = table.directions.iter().zip(origins).map(record).flat_map(encode).collect();
        Ok(Self { block: store.obtain_records(&quads, Vec::new())?, size: [table.width, table.height] })
    }

    /// Its width and height, which the images must have too.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    pub(crate) fn content_key(&self) -> Key {
        self.block.key
    }

    pub(crate) fn address(&self) -> u32 {
        self.block.address()
    }

    pub(crate) fn store(&self) -> &Arc<Store> {
        &self.block.store
    }
}

impl PartialEq for RaysHandle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.block, &other.block) && self.size == other.size
    }
}

impl fmt::Debug for RaysHandle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RaysHandle").field("size", &self.size).finish_non_exhaustive()
    }
}
