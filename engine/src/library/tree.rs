//! Builds and packs trees, on all threads.

use super::mesh;
use super::reinsertion::ReinsertedTree;
use super::store::{Block, Draft, Filled, Hasher, Key, Store};
use super::visuals::Visual;
use crate::backend::Content;
use crate::{Error, host};
use bitray_core::bvh::build::{Fork, Item, build};
use bitray_core::bvh::{Bounds, LEAF_TRIANGLES, Leaf, Shape, leaf_flags};
use bitray_core::lanes::{Affine, Host, Uint};
use bitray_core::layout::{NONE, Quad, put};
use bitray_core::records::flushed_pose;
use rayon::prelude::*;
use std::sync::Arc;

const LEAF_QUADS: usize = Leaf::<Host>::QUADS as usize;

struct Rayon;

impl Fork for Rayon {
    fn join<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
        rayon::join(a, b)
    }
}

/// A mesh whose triangles go into a tree.
pub struct Source<'a> {
    visual: &'a Visual<'a>,
    /// The instance id and the transform, if the triangles go in transformed to world space.
    flattened: Option<(u32, Affine<Host>)>,
}

impl<'a> Source<'a> {
    pub fn local(visual: &'a Visual) -> Self {
        Self { visual, flattened: None }
    }

    pub fn flattened(visual: &'a Visual, id: usize) -> Self {
        Self { visual, flattened: Some((id as u32, flushed_pose(visual.instance.transform))) }
    }

    fn len(&self) -> usize {
        self.visual.instance.mesh.triangles.len()
    }

    #[inline]
    fn leaf(&self, triangle: usize) -> Leaf<Host> {
        let mesh = mesh::data(&self.visual.instance.mesh);
        let (corners, flags) =
            (mesh.corners(triangle), Uint(self.visual.flags[mesh.material_slot(triangle) as usize]));
        let local = Leaf { corners, flags, instance: Uint(NONE), triangle: Uint(triangle as u32) };
        self.flattened.map_or(local, |(id, transform)| local.placed(Uint(id), transform, transform.mirrors()))
    }
}

pub fn triangles_key(sources: &[Source]) -> Key {
    let mut hasher = Hasher::new("triangle tree");
    for Source { visual, flattened } in sources {
        hasher.add_key(visual.mesh.key).add(&visual.flags);
        if let Some((id, _)) = flattened {
            hasher.add(&[*id]).add(&[visual.instance.transform]);
        }
    }
    hasher.finish()
}

/// The tree of the sources' triangles. The block's summary is its `Tree`.
pub fn insert_triangles(store: &Arc<Store>, key: Key, sources: &[Source]) -> Result<Arc<Block>, Error> {
    // The builder's arrays are freed before the upload, which is when a load takes the most memory.
    fill_triangles(store, key, sources)?.upload()
}

/// A visual's own tree. It is built even if the library has it, so that `inspect` can see its address and its quads.
pub fn obtain_inspected(
    store: &Arc<Store>,
    visual: &Visual,
    inspect: impl FnOnce(u32, &[Quad]),
) -> Result<Arc<Block>, Error> {
    let sources = [Source::local(visual)];
    let key = triangles_key(&sources);
    let filled = fill_triangles(store, key, &sources)?;
    inspect(filled.block.address(), &filled.quads);
    store.obtain(key, || filled.upload())
}

fn fill_triangles(store: &Arc<Store>, key: Key, sources: &[Source]) -> Result<Filled, Error> {
    let ends: Vec<usize> = sources
        .iter()
        .scan(0, |end, source| Some(source.len().saturating_add(*end)).inspect(|next| *end = *next))
        .collect();
    let count = ends.last().copied().unwrap_or(0);
    store.check_room(count.saturating_mul(LEAF_QUADS + 2))?;
    let most = bitray_core::bvh::MAX_TRIANGLES;
    Error::require(
        count <= most as usize,
        "the number of triangles in one tree",
        count,
        format_args!("{most} at most"),
    )?;
    let leaf = |id: u32| {
        let k = ends.partition_point(|&end| end <= id as usize);
        sources[k].leaf(id as usize + sources[k].len() - ends[k])
    };
    let mut items = host::zeroed::<Item>(count, "the scene")?;
    items.par_iter_mut().enumerate().with_min_len(4096).for_each(|(id, item)| {
        *item = Item::new(id as u32, leaf(id as u32).corners.extent()).sized();
    });
    let mut splits = host::zeroed(count, "the scene")?;
    let built = build::<Rayon>(&mut items, &mut splits, LEAF_TRIANGLES);

    let (optimised, first_leaf) = (ReinsertedTree::new(&built), built.nodes_end());
    let draft =
        Draft { content: Content::TriangleTree, ..Draft::records(key, first_leaf + count * LEAF_QUADS) };
    store.fill(draft, |address, quads| {
        let (nodes, leaves) = quads.split_at_mut(first_leaf);
        // Each triangle in the order of the leaves, and whether it ends its leaf.
        let mut order = Vec::with_capacity(count);
        let tree = optimised.write_tree(address, nodes, |run| {
            let first = address + (first_leaf + order.len() * LEAF_QUADS) as u32;
            order.extend(run.clone().map(|k| (built.items[k].id, k + 1 == run.end)));
            first
        });
        leaves.par_chunks_exact_mut(LEAF_QUADS).zip(order).with_min_len(4096).for_each(
            |(quads, (id, is_last))| {
                let leaf = leaf(id);
                put(quads, Leaf { flags: leaf.flags | (u32::from(is_last) * leaf_flags::LAST), ..leaf });
            },
        );
        tree
    })
}

/// The tree of instances with the given ids and world boxes. The block's summary is its `Tree`.
pub fn obtain_instances(
    store: &Arc<Store>,
    instances: impl Iterator<Item = (u32, Bounds<Host>)>,
) -> Result<Arc<Block>, Error> {
    let mut items: Vec<Item> = instances.map(|(id, bounds)| Item::new(id, bounds.extent()).sized()).collect();
    let key = Hasher::new("instance tree").add(&items).finish();
    store.obtain(key, || {
        let mut splits = host::zeroed(items.len(), "the scene")?;
        let built = build::<Rayon>(&mut items, &mut splits, 1);
        let draft = Draft { content: Content::InstanceTree, ..Draft::records(key, built.nodes_end()) };
        let optimised = ReinsertedTree::new(&built);
        store.insert(draft, |address, quads| {
            optimised.write_tree(address, quads, |run| built.items[run.start].id)
        })
    })
}
