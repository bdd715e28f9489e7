//! From a scene to the bytes of a packed one, and from those to a device's library.

use super::capture::{Capture, Captured};
use super::store::{Block, Draft, Hasher, Store};
use super::{Flatten, SceneHandle};
use crate::backend::Content;
use crate::{Error, host};
use bitray_core::bvh::{END, FIRST_NODE, LEAF};
use bitray_core::lanes::{Host, Uint};
use bitray_core::layout::{
    self, Environment, ExtensionMap, Instance, MATERIAL_STRIDE, Map, MaterialExtensions, NONE,
    PhongEnvironment, PhongMaterial, Quad, Texture, decode, material_flags,
};
use bitray_core::packed::{self, Blocks, Entry, Kind, PackError};
use bitray_scene::Scene;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

/// The bytes of a packed scene. Blocks are built at addresses that depend on thread timing, so they are relocated
/// into a fixed order.
pub fn pack(scene: &Scene, flatten: Flatten, notes: &[u8]) -> Result<Vec<u8>, Error> {
    let (capture, store) = Capture::open();
    let handle = SceneHandle::load(&store, scene, flatten)?;
    let Captured { library, lengths } = &*capture.captured();
    let order = directory(scene, library, handle.address());
    let (mut addresses, mut end) = (BTreeMap::new(), 0);
    for entry in &order {
        addresses.insert(entry.address, end as u32);
        end += lengths[&entry.address];
    }
    let mut entries = order.clone();
    entries.sort_by_key(|entry| entry.address);
    let (blocks, moved) = (Blocks { library, entries: &entries, scene: handle.address() }, |index: usize| {
        addresses[&entries[index].address]
    });

    let mut quads = host::zeroed::<Quad>(end, "the scene")?;
    for (index, entry) in entries.iter().enumerate() {
        blocks.relocate(index, &mut quads[moved(index) as usize..][..lengths[&entry.address]], &moved)?;
    }
    let relocated = |entry: &Entry| {
        let detail =
            if entry.kind == Kind::MeshTree as u32 { addresses[&entry.detail] } else { entry.detail };
        Entry { address: addresses[&entry.address], detail, ..*entry }
    };
    let directory: Vec<_> = order.iter().map(relocated).collect();
    let note_bytes =
        u32::try_from(notes.len()).map_err(|_| Error::Unsupported("the scene's names exceed 4 GiB"))?;
    let header = packed::header(directory.len() as u32, end as u32, note_bytes);
    let mut bytes = [&header, bytemuck::cast_slice(&directory), bytemuck::cast_slice(&quads), notes].concat();
    packed::seal(&mut bytes);
    Ok(bytes)
}

/// An entry for each block of a loaded scene, by kind and then in the order of its instances.
fn directory(scene: &Scene, library: &[Quad], address: u32) -> Vec<Entry> {
    let at = |address: u32| &library[address as usize..];
    let (mut entries, mut seen) = (Vec::new(), HashSet::new());
    let mut add = |kind: Kind, address: u32, summary: &dyn Fn() -> [u32; 2]| {
        let is_new = address != NONE && seen.insert(address);
        entries.extend(is_new.then(summary).map(|[count, detail]| Entry {
            kind: kind as u32,
            address,
            count,
            detail,
        }));
        is_new
    };
    let (head, environment): (layout::Scene<Host>, Environment<Host>) = decode(at(address));
    for (source, id) in scene.instances.iter().zip(0..) {
        let instance: Instance<Host> = decode(at(head.instances.0 + id * Instance::<Host>::QUADS));
        let last_slot = || source.mesh.material_slots.iter().copied().fold(0, u32::max);
        if source.shape.is_none() {
            add(Kind::Mesh, instance.mesh.0, &|| [source.mesh.triangles.len() as u32, last_slot()]);
            add(Kind::MeshTree, instance.tree.0, &|| [0, instance.mesh.0]);
        }
        let count = source.materials.len() as u32;
        if add(Kind::Materials, instance.materials.0, &|| [count, 0]) {
            for texture in
                (0..count).flat_map(|slot| textures(at(instance.materials.0 + slot * MATERIAL_STRIDE)))
            {
                add(Kind::Image, texture.image.0, &|| texture.size.map(|side| side.0));
            }
        }
    }
    let phong = environment.lights + environment.phong;
    if scene.phong.as_ref().is_some_and(|phong| phong.skybox.is_some()) {
        for face in 0..6 {
            let texture: Texture<Host> = decode(at((phong + PhongEnvironment::face_offset(Uint(face))).0));
            add(Kind::Image, texture.image.0, &|| texture.size.map(|side| side.0));
        }
    }
    add(Kind::Lights, environment.lights.0, &|| [environment.light_count.0, environment.phong.0]);
    let tree = |link: u32| if link == END { NONE } else { (link & !LEAF) - FIRST_NODE };
    for (kind, address, count) in [
        (Kind::Panorama, environment.environment_map.0, 0),
        (Kind::Instances, head.instances.0, head.instance_count.0),
        (Kind::FlatTree, tree(head.flattened.0), 0),
        (Kind::InstanceTree, tree(head.instanced.0.min(END)), 0),
        (Kind::Scene, address, 0),
    ] {
        add(kind, address, &|| [count, 0]);
    }
    entries.sort_by_key(|entry| entry.kind);
    entries
}

/// The textures that the material at the start of `quads` has.
fn textures(quads: &[Quad]) -> impl Iterator<Item = Texture<Host>> {
    let layout::Material::<Host> { flags, extensions, phong, .. } = decode(quads);
    let own = Map::ALL.into_iter().filter(move |map| flags.has(map.bit()).0);
    let own = own.map(|map| layout::Material::<Host>::QUADS + map as u32 * Texture::<Host>::QUADS);
    let maps = if extensions.0 == 0 {
        0
    } else {
        decode::<MaterialExtensions<Host>>(&quads[extensions.0 as usize..]).maps.0
    };
    let more = ExtensionMap::ALL.into_iter().filter(move |map| maps & map.bit() != 0);
    let more = more.map(move |map| (extensions + MaterialExtensions::texture_offset(Uint(map as u32))).0);
    let displayed =
        flags.has(material_flags::PHONG_TEXTURE).0.then_some(phong.0 + PhongMaterial::<Host>::QUADS);
    own.chain(more).chain(displayed).map(move |offset| decode(&quads[offset as usize..]))
}

/// Uploads checked blocks, unless the library has them, and returns the scene's.
pub fn unpack(store: &Arc<Store>, blocks: Blocks) -> Result<Arc<Block>, Error> {
    let key = Hasher::new("packed scene").add(blocks.entries).add(blocks.library).finish();
    store.obtain(key, || {
        let mut order: Vec<_> = (0..blocks.entries.len()).collect();
        order.sort_by_key(|&index| blocks.entries[index].kind);
        let (mut addresses, mut stored) = (vec![0; order.len()], Vec::new());
        for index in order {
            let draft = Draft::records(
                Hasher::new("packed block").add_key(key).add(&[index]).finish(),
                blocks.quads(index).len(),
            );
            let draft = match Kind::ALL[blocks.entries[index].kind as usize] {
                Kind::Image | Kind::Panorama => Draft { content: Content::Texels, ..draft },
                Kind::MeshTree | Kind::FlatTree => Draft { content: Content::TriangleTree, ..draft },
                Kind::InstanceTree => Draft { content: Content::InstanceTree, ..draft },
                Kind::Scene => Draft { key, needs: std::mem::take(&mut stored), ..draft },
                _ => draft,
            };
            stored.push(store.insert(draft, |address, quads| {
                addresses[index] = address;
                blocks
                    .relocate(index, quads, &|index| addresses[index])
                    .expect("the same walk has checked it");
            })?);
        }
        Ok(stored.pop().expect("the scene's block comes last"))
    })
}

impl From<PackError> for Error {
    fn from(error: PackError) -> Self {
        Self::Packed { subject: "the packed scene".into(), problem: error.to_string() }
    }
}
