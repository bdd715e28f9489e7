//! Packs a scene.

use super::light_tables::{self, Emitters, Surroundings};
use super::store::{Block, Hasher, Key, Store};
use super::tree::{self, Source};
use super::visuals::{self, Visual};
use super::{environment, packing};
use crate::Error;
use bitray_core::bvh::{BoxTransform, END, Tree};
use bitray_core::kernel::Features;
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::{self, Environment, Light, NONE, decode, encode};
use bitray_core::packed::Packed;
use bitray_scene::Scene;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

/// The most triangles that [`Flatten::Auto`] adds by copying repeated meshes: about 200 MB, or twice that on cpu.
const COPY_BUDGET: u64 = 2 << 20;

/// Which instances have their triangles copied into one world-space tree, which is faster and larger.
/// The others are transformed on the fly. The images are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flatten {
    /// All but the most heavily repeated meshes.
    #[default]
    Auto,
    /// All.
    Always,
    /// None, so that scenes which rearrange the same meshes share their trees and load quickly.
    Never,
}

/// A scene in a device's library. Clones are cheap, and the last one to go frees the memory.
#[derive(Clone)]
pub struct SceneHandle {
    block: Arc<Block>,
    light_tables: Arc<Block>,
    pub(crate) features: Features,
    /// What it shows. It is the same on every device and in every process.
    pub(crate) content_key: Key,
    instance_count: u32,
    /// The number of its lights, counting a headlight.
    pub(crate) light_count: u32,
    has_phong_terms: bool,
}

impl SceneHandle {
    pub(crate) fn load(store: &Arc<Store>, scene: &Scene, flatten: Flatten) -> Result<Self, Error> {
        scene.validate()?;
        let mut visuals = visuals::store(store, &scene.instances.iter().collect::<Vec<_>>())?;
        let repeated = unflattened_meshes(&visuals, flatten);
        visuals::add_trees(store, &mut visuals, |visual| repeated.contains(&visual.mesh.key))?;

        let flat = visuals.iter().enumerate().filter(|(_, visual)| visual.tree.is_none());
        let sources: Vec<_> = flat.map(|(id, visual)| Source::flattened(visual, id)).collect();
        let key = tree::triangles_key(&sources);
        let flattened = store.obtain(key, || tree::insert_triangles(store, key, &sources))?;
        let boxes = visuals.iter().enumerate().filter_map(|(id, visual)| {
            if let Some(shape) = visual.placed_shape() {
                return Some((id as u32, shape.bounds()));
            }
            let root = visual.tree.as_ref()?.summary::<Tree<Host>>().bounds;
            Some((id as u32, BoxTransform::new(visual.record().transform, root).exact(root)))
        });
        let instanced = tree::obtain_instances(store, boxes)?;
        let [flat_root, instanced_root] =
            [&flattened, &instanced].map(|tree| tree.summary::<Tree<Host>>().root);

        let own = Features {
            flattened: flat_root.0 != END,
            instancing: instanced_root.0 != END,
            ..Features::default()
        };
        let features = visuals.iter().map(|visual| visual.features).fold(own, Features::union);
        let (instance_count, mut hasher) = (visuals.len() as u32, Hasher::new("scene"));
        visuals.iter().for_each(|visual| visual.hash(&mut hasher));
        let mut records: Vec<_> = visuals.iter().flat_map(|visual| encode(visual.record())).collect();
        if features.shapes {
            records.extend(
                visuals.iter().flat_map(|visual| encode(visual.placed_shape().unwrap_or(State::zero()))),
            );
        }
        let instances =
            store.obtain_records(&records, visuals.into_iter().flat_map(Visual::needs).collect())?;

        let environment_map = environment::environment_map(scene);
        let (surroundings, mut needs) = environment::obtain(store, scene, environment_map.as_deref())?;
        let features = surroundings.lights.iter().map(Light::features).fold(features, Features::union);
        let content_key = surroundings.hash(&mut hasher).finish();
        let head = layout::Scene {
            flattened: flat_root,
            instanced: instanced_root,
            instances: Uint(instances.address()),
            instance_count: Uint(instance_count),
        };
        needs.extend([flattened, instanced, instances]);
        let block =
            store.obtain_records(&encode((head, surroundings.environment)).collect::<Vec<_>>(), needs)?;
        let light_tables = light_tables::obtain(store, &block, &surroundings, || Emitters::of_scene(scene))?;
        let light_count = surroundings.environment.light_count.0;
        Ok(Self {
            block,
            light_tables,
            features,
            content_key,
            instance_count,
            light_count,
            has_phong_terms: scene.phong.is_some(),
        })
    }

    pub(crate) fn load_packed(store: &Arc<Store>, packed: Packed) -> Result<Self, Error> {
        let (blocks, at) = (packed.blocks(), |address: u32| &packed.blocks().library[address as usize..]);
        let block = packing::unpack(store, blocks)?;
        let (_, environment): (layout::Scene<Host>, Environment<Host>) = decode(at(blocks.scene));
        let lights = at(environment.lights.0).chunks(Light::<Host>::QUADS as usize).map(decode);
        let environment_map =
            (environment.environment_map.0 != NONE).then(|| at(environment.environment_map.0));
        let surroundings = Surroundings {
            environment,
            lights: lights.take(environment.light_count.0 as usize).collect(),
            environment_map: environment_map
                .map(|quads| &quads[..=quads[0][0] as usize * quads[0][1] as usize]),
            phong_key: None,
        };
        let light_tables =
            light_tables::obtain(store, &block, &surroundings, || Ok(Emitters::of_blocks(blocks)))?;
        let (features, instance_count) = (packed.features(), packed.instance_count());
        Ok(Self {
            content_key: block.key,
            block,
            light_tables,
            features,
            instance_count,
            light_count: environment.light_count.0,
            has_phong_terms: environment.phong.0 != 0,
        })
    }

    /// The number of instances; overlays' ids start there.
    pub fn instance_count(&self) -> u32 {
        self.instance_count
    }

    /// Whether its scene was made for the fidelity `phong`.
    pub fn has_phong_terms(&self) -> bool {
        self.has_phong_terms
    }

    pub(crate) fn address(&self) -> u32 {
        self.block.address()
    }

    pub(crate) fn environment_address(&self) -> u32 {
        self.address() + layout::Scene::<Host>::QUADS
    }

    pub(crate) fn light_tables_address(&self) -> u32 {
        self.light_tables.address()
    }

    pub(crate) fn store(&self) -> &Arc<Store> {
        &self.block.store
    }
}

/// Handles are equal when they name the same content on the same device.
impl PartialEq for SceneHandle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.block, &other.block)
    }
}

impl fmt::Debug for SceneHandle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("SceneHandle").field("instance_count", &self.instance_count).finish_non_exhaustive()
    }
}

/// The meshes that are transformed on the fly.
fn unflattened_meshes(visuals: &[Visual], flatten: Flatten) -> HashSet<Key> {
    let mut copies: HashMap<Key, u64> = HashMap::new();
    for visual in visuals {
        copies
            .entry(visual.mesh.key)
            .and_modify(|copied| *copied += visual.instance.mesh.triangles.len() as u64)
            .or_default();
    }
    let mut cheapest_first: Vec<_> = copies.into_iter().map(|(key, copied)| (copied, key)).collect();
    cheapest_first.sort_unstable();
    let mut spent = 0;
    let fits = |&(copied, _): &(u64, Key)| {
        spent += copied;
        flatten == Flatten::Always || (flatten == Flatten::Auto && spent <= COPY_BUDGET)
    };
    cheapest_first.into_iter().skip_while(fits).map(|(_, key)| key).collect()
}
