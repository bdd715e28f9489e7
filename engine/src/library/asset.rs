//! Packs an asset.

use super::store::{Block, Hasher, Key, Store};
use super::visuals::{self, Visual};
use crate::Error;
use bitray_core::kernel::Features;
use bitray_core::layout::{self, Instance, PART_STRIDE, encode};
use bitray_scene::{Asset, Joint};
use std::fmt;
use std::sync::Arc;

/// An asset in a device's library. Clones are cheap, and the last one to go frees the memory.
#[derive(Clone)]
pub struct AssetHandle {
    block: Arc<Block>,
    pub(crate) features: Features,
    /// What its parts show. It is the same on every device and in every process.
    pub(crate) content_key: Key,
    pub(crate) part_names: Arc<[String]>,
    /// The index of each part that has a joint coordinate.
    pub(crate) joints: Arc<[u32]>,
}

impl AssetHandle {
    pub(crate) fn load(store: &Arc<Store>, asset: &Asset) -> Result<Self, Error> {
        asset.validate()?;
        let instances: Vec<_> = asset.parts.iter().filter_map(|part| part.visual.as_ref()).collect();
        let mut visuals = visuals::store(store, &instances)?;
        visuals::add_trees(store, &mut visuals, |_| true)?;

        let (mut records, mut shown) = (Vec::new(), visuals.iter().map(Visual::record));
        for part in &asset.parts {
            records.extend(encode(layout::Part::new(part.parent, part.origin, part.joint)));
            records.extend(encode(
                part.visual.as_ref().and_then(|_| shown.next()).unwrap_or_else(Instance::unseen),
            ));
        }
        let own = Features { overlays: true, ..Features::default() };
        let features = visuals.iter().map(|visual| visual.features).fold(own, Features::union);
        let moving = asset.parts.iter().zip(0..).filter(|(part, _)| part.joint != Joint::Fixed);
        let mut hasher = Hasher::new("asset");
        hasher.add(&asset.parts.iter().map(|part| u8::from(part.visual.is_some())).collect::<Vec<_>>());
        visuals.iter().for_each(|visual| visual.hash(&mut hasher));
        Ok(Self {
            content_key: hasher.finish(),
            features: Features { moving_meshes: features.meshes, ..features },
            block: store.obtain_records(&records, visuals.into_iter().flat_map(Visual::needs).collect())?,
            part_names: asset.parts.iter().map(|part| part.name.clone()).collect(),
            joints: moving.map(|(_, index)| index).collect(),
        })
    }

    /// The number of parts, and so of the slots that a placement takes.
    pub fn part_count(&self) -> usize {
        self.part_names.len()
    }

    /// The number of joint coordinates.
    pub fn joint_count(&self) -> usize {
        self.joints.len()
    }

    pub(crate) fn part_address(&self, part: u32) -> u32 {
        self.block.address() + part * PART_STRIDE
    }

    pub(crate) fn store(&self) -> &Arc<Store> {
        &self.block.store
    }
}

impl fmt::Debug for AssetHandle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("AssetHandle").field("part_count", &self.part_count()).finish_non_exhaustive()
    }
}
