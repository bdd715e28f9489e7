//! Stores what a set of instances needs, in parallel, and each distinct block once.

use super::image;
use super::store::{Block, Hasher, Key, Store};
use super::tree::{self, Source};
use super::{material, mesh};
use crate::Error;
use bitray_core::Pose;
use bitray_core::kernel::Features;
use bitray_core::lanes::{Host, Uint};
use bitray_core::layout::{self, NONE, PlacedShape, encode};
use bitray_core::records::flushed_pose;
use bitray_scene::Instance;
use rayon::prelude::*;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

/// An instance whose mesh and materials are in the library.
pub struct Visual<'a> {
    pub instance: &'a Instance,
    pub mesh: Arc<Block>,
    pub materials: Arc<Block>,
    /// The [`material::content_key`] of its materials.
    pub materials_key: Key,
    /// The leaf flags of each material.
    pub flags: Arc<[u32]>,
    pub features: Features,
    /// The tree of its mesh, if it is transformed on the fly.
    pub tree: Option<Arc<Block>>,
}

impl Visual<'_> {
    pub fn record(&self) -> layout::Instance<Host> {
        let (materials, class) = (Uint(self.materials.address()), Uint(self.instance.class));
        if let Some(shape) = self.instance.shape {
            return layout::Instance {
                materials,
                class,
                ..shape.record(self.instance.transform, self.flags[0])
            };
        }
        layout::Instance {
            transform: flushed_pose(self.instance.transform),
            mesh: Uint(self.mesh.address()),
            materials,
            class,
            tree: Uint(self.tree.as_ref().map_or(NONE, |tree| tree.address())),
        }
    }

    /// Hashes what it shows, and not where that lies in the library.
    pub fn hash(&self, hasher: &mut Hasher) {
        hasher.add_key(self.mesh.key).add_key(self.materials_key);
        hasher.add(&[self.instance.transform]).add(&[self.instance.class]);
        if let Some(shape) = self.instance.shape {
            hasher.add(&encode(shape.record(Pose::IDENTITY, 0)).collect::<Vec<_>>());
        }
    }

    /// Its record in the world, if it is a shape in a scene.
    pub fn placed_shape(&self) -> Option<PlacedShape<Host>> {
        self.instance.shape.map(|_| PlacedShape::new(&self.record()).1)
    }

    /// The blocks that its record points into.
    pub fn needs(self) -> impl Iterator<Item = Arc<Block>> {
        [self.mesh, self.materials].into_iter().chain(self.tree)
    }
}

pub fn store<'a>(store: &Arc<Store>, instances: &[&'a Instance]) -> Result<Vec<Visual<'a>>, Error> {
    let tables: HashMap<_, _> =
        instances.iter().map(|instance| (identity(&instance.materials), &instance.materials)).collect();
    let textures = tables.values().flat_map(|table| table.iter()).flat_map(material::images);
    let images = textures.map(|(image, reading)| ((identity(image), reading), (image, reading))).collect();
    let meshes = instances.iter().map(|instance| (identity(&instance.mesh), &instance.mesh)).collect();
    let (images, meshes) = rayon::join(
        || {
            obtain_all(
                store,
                images,
                |&(image, reading)| image::key(image, reading),
                |key, &(image, reading)| image::insert(store, key, image, reading),
            )
        },
        || obtain_all(store, meshes, |mesh| mesh::key(mesh), |key, mesh| mesh::insert(store, key, mesh)),
    );
    let (images, meshes) = (images?, meshes?);

    let mut packed = HashMap::new();
    for (id, table) in tables {
        let stored = |image: &Arc<_>, reading| images[&(identity(image), reading)].clone();
        let block = (material::obtain(store, table, stored)?, material::content_key(table, stored));
        let features = table.iter().map(material::features).fold(Features::default(), Features::union);
        packed.insert(id, (block, table.iter().map(material::flags).collect::<Arc<[u32]>>(), features));
    }
    let visual = |&instance: &&'a Instance| {
        let ((materials, materials_key), flags, features) = packed[&identity(&instance.materials)].clone();
        Visual {
            instance,
            mesh: meshes[&identity(&instance.mesh)].clone(),
            materials,
            materials_key,
            flags,
            features: Features {
                shapes: instance.shape.is_some(),
                meshes: instance.shape.is_none(),
                ..features
            },
            tree: None,
        }
    };
    Ok(instances.iter().map(visual).collect())
}

/// Builds a mesh BVH for each visual that has triangles and is `wanted`.
pub fn add_trees(
    store: &Arc<Store>,
    visuals: &mut [Visual],
    wanted: impl Fn(&Visual) -> bool,
) -> Result<(), Error> {
    let chosen = visuals
        .iter()
        .enumerate()
        .filter(|(_, visual)| wanted(visual) && !visual.instance.mesh.triangles.is_empty());
    let sources = chosen.map(|(k, visual)| (k, [Source::local(visual)])).collect();
    let trees = obtain_all(
        store,
        sources,
        |source| tree::triangles_key(source),
        |key, source| tree::insert_triangles(store, key, source),
    )?;
    for (k, tree) in trees {
        visuals[k].tree = Some(tree);
    }
    Ok(())
}

/// The address of a shared value, so that one which many instances use is hashed only once.
fn identity<T: ?Sized>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).addr()
}

/// The block of each item. Items with equal keys share one, which is inserted only if the library lacks it.
fn obtain_all<Name: Eq + Hash + Copy + Send + Sync, T: Sync>(
    store: &Store,
    items: HashMap<Name, T>,
    key: impl Fn(&T) -> Key + Sync,
    insert: impl Fn(Key, &T) -> Result<Arc<Block>, Error> + Sync,
) -> Result<HashMap<Name, Arc<Block>>, Error> {
    let keyed: Vec<_> = items.par_iter().map(|(&name, item)| (name, key(item), item)).collect();
    let distinct: HashMap<Key, &T> = keyed.iter().map(|&(_, key, item)| (key, item)).collect();
    let obtain = |(key, item)| Ok((key, store.obtain(key, || insert(key, item))?));
    let blocks: HashMap<_, _> = distinct.into_par_iter().map(obtain).collect::<Result<_, Error>>()?;
    Ok(keyed.into_iter().map(|(name, key, _)| (name, blocks[&key].clone())).collect())
}
