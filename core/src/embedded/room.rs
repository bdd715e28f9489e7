//! A builder's free memory: records are allocated from its start, and BVH build scratch from its end.

use super::{Error, Lighting};
use crate::bvh::build::{Built, Item, Serial, Split, build};
use crate::bvh::{Bounds, LEAF_TRIANGLES, Leaf, Shape, leaf_flags};
use crate::lanes::{Host, State, Uint, Vec3};
use crate::layout::{Environment, Light, NONE, Quad, put};
use crate::records::{MeshData, flushed3, light_records, ranges};
use core::mem::take;

const LEAF_QUADS: usize = Leaf::<Host>::QUADS as usize;

/// The least and the greatest corner of a box.
type Corners = (Vec3<Host>, Vec3<Host>);

pub struct Room<'a> {
    pub free: &'a mut [Quad],
    /// The address of the first free quad.
    pub address: u32,
    /// The number of quads that the builder has in all.
    pub given: usize,
}

impl<'a> Room<'a> {
    /// `count * stride`, if that many quads are free.
    fn measure(&self, count: usize, stride: usize) -> Result<usize, Error> {
        let quads = count as u64 * stride as u64;
        if quads > self.free.len() as u64 {
            let needed = 16 * (quads + (self.given - self.free.len()) as u64);
            return Err(Error::Capacity { purpose: "the library", needed, given: 16 * self.given as u64 });
        }
        Ok(quads as usize)
    }

    /// Zeroed quads, and their address.
    pub fn take(&mut self, quads: usize) -> Result<(u32, &'a mut [Quad]), Error> {
        self.measure(quads, 1)?;
        let (address, (taken, free)) = (self.address, take(&mut self.free).split_at_mut(quads));
        (self.address, self.free) = (address + quads as u32, free);
        taken.fill([0; 4]);
        Ok((address, taken))
    }

    /// Writes `count` records, `stride` quads apart, and returns their address.
    pub fn records<T: State<Host>>(
        &mut self,
        stride: u32,
        count: usize,
        mut record: impl FnMut(usize) -> Result<T, Error>,
    ) -> Result<u32, Error> {
        let (address, quads) = self.take(self.measure(count, stride as usize)?)?;
        for (index, quads) in quads.chunks_exact_mut(stride as usize).enumerate() {
            put(quads, record(index)?);
        }
        Ok(address)
    }

    /// Builds a tree over `count` boxes.
    pub fn build(
        &mut self,
        count: usize,
        leaf_items: usize,
        corners: &dyn Fn(usize) -> Result<Corners, Error>,
    ) -> Result<Built<'a>, Error> {
        let kept = self.free.len() - self.measure(count, size_of::<(Item, Split)>().div_ceil(16))?;
        let (free, scratch) = take(&mut self.free).split_at_mut(kept);
        self.free = free;
        let (items, splits) =
            bytemuck::cast_slice_mut::<_, u8>(scratch).split_at_mut(count * size_of::<Item>());
        let items: &mut [Item] = bytemuck::cast_slice_mut(items);
        for (id, item) in items.iter_mut().enumerate() {
            *item = Item::new(id as u32, corners(id)?);
        }
        Ok(build::<Serial>(
            items,
            bytemuck::cast_slice_mut(&mut splits[..count * size_of::<Split>()]),
            leaf_items,
        ))
    }

    /// Writes the tree of a checked mesh, given each material slot's leaf flags, and returns its address and box.
    pub fn mesh_tree(
        &mut self,
        mesh: &MeshData,
        flags: &dyn Fn(u32) -> u32,
    ) -> Result<(u32, Bounds<Host>), Error> {
        let built = self.build(mesh.triangles.len(), LEAF_TRIANGLES, &|id| Ok(mesh.corners(id).extent()))?;
        let (address, nodes) = self.take(built.nodes_end())?;
        let (first_leaf, leaves) = self.take(built.items.len() * LEAF_QUADS)?;
        let tree = built.write_tree(address, nodes, |run| {
            for k in run.clone() {
                let id = built.items[k].id;
                let flags =
                    flags(mesh.material_slot(id as usize)) | (u32::from(k + 1 == run.end) * leaf_flags::LAST);
                let leaf = Leaf {
                    corners: mesh.corners(id as usize),
                    flags: Uint(flags),
                    instance: Uint(NONE),
                    triangle: Uint(id),
                };
                put(&mut leaves[k * LEAF_QUADS..], leaf);
            }
            first_leaf + (run.start * LEAF_QUADS) as u32
        });
        Ok((address, tree.bounds))
    }

    /// Writes the lights, and returns the record that points to them.
    pub fn environment(&mut self, lighting: &Lighting) -> Result<Environment<Host>, Error> {
        let first = self.address;
        for light in light_records(lighting.lights) {
            ranges::light(&light)?;
            self.records(Light::<Host>::QUADS, 1, |_| Ok(light))?;
        }
        let [nadir, horizon, zenith] = lighting.background.map(flushed3);
        let environment = Environment {
            lights: Uint(first),
            light_count: Uint((self.address - first) / Light::<Host>::QUADS),
            environment_map: Uint(NONE),
            ambient: flushed3(lighting.ambient),
            nadir,
            horizon,
            zenith,
            phong: Uint(0),
        };
        ranges::environment(&environment)?;
        Ok(environment)
    }
}
