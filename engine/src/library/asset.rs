//! Packs an asset.

use super::deformer::Deformer;
use super::store::{Block, Hasher, Key, Store};
use super::visuals::{self, Visual};
use crate::Error;
use bitray_core::kernel::Features;
use bitray_core::lanes::Uint;
use bitray_core::layout::{self, Instance, PART_STRIDE, encode};
use bitray_scene::{Asset, Deformation, Joint, Part};
use std::borrow::Cow;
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
    /// Each part that deforms, with its index.
    pub(crate) deformers: Arc<[(u32, Arc<Deformer>)]>,
}

impl AssetHandle {
    pub(crate) fn load(store: &Arc<Store>, asset: &Asset) -> Result<Self, Error> {
        asset.validate()?;
        let instances: Vec<_> = asset.parts.iter().filter_map(shown_instance).collect();
        let mut visuals = visuals::store(store, &instances.iter().map(|it| &**it).collect::<Vec<_>>())?;
        let mut deformers = Vec::new();
        let seen = asset.parts.iter().zip(0..).filter(|(part, _)| part.visual.is_some());
        for ((part, index), visual) in seen.zip(&mut visuals) {
            if let Some(deformation) = &part.deformation {
                deformers.push((index, Arc::new(Deformer::obtain(store, visual, deformation)?)));
            }
        }
        visuals::add_trees(store, &mut visuals, |visual| visual.tree.is_none())?;

        let (mut records, mut shown) = (Vec::new(), visuals.iter().map(Visual::record));
        let mut copy_quads = deformers.iter().map(|(_, deformer)| deformer.copy_quads);
        for part in &asset.parts {
            let copy_quads = Uint(part.deformation.as_ref().and_then(|_| copy_quads.next()).unwrap_or(0));
            records.extend(encode(layout::Part {
                copy_quads,
                ..layout::Part::new(part.parent, part.origin, part.joint)
            }));
            records.extend(encode(
                part.visual.as_ref().and_then(|_| shown.next()).unwrap_or_else(Instance::unseen),
            ));
        }
        let own = Features { overlays: true, deformation: !deformers.is_empty(), ..Features::default() };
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
            deformers: deformers.into(),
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

/// A part's visual. Only a rig can move a mesh's own tangents, so what else deforms takes them from its texture coordinates.
fn shown_instance(part: &Part) -> Option<Cow<'_, bitray_scene::Instance>> {
    let mut instance = Cow::Borrowed(part.visual.as_ref()?);
    if !matches!(part.deformation, None | Some(Deformation::Rig(_))) && !instance.mesh.tangents.is_empty() {
        Arc::make_mut(&mut instance.to_mut().mesh).tangents.clear();
    }
    Some(instance)
}

impl fmt::Debug for AssetHandle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("AssetHandle").field("part_count", &self.part_count()).finish_non_exhaustive()
    }
}
