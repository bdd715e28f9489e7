//! Rays that wait in memory, as a trace stage finds them.

use super::{Segment, Stop, Tracer};
use crate::camera::View;
use crate::context::Context;
use crate::hit::Hit;
use crate::lanes::{Lanes, State, Uint, lanes};
use crate::layout::Buffer;

/// A ray, and the world that it is traced through.
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
pub struct QueuedRay<L: Lanes> {
    /// The ray.
    pub segment: Segment<L>,
    /// The index of the [`View`] that has its world.
    pub view: Uint<L>,
}

/// An array in [`Buffer::Paths`], with a [`QueuedRay`] and then its [`Hit`] for each slot.
#[derive(Clone, Copy)]
pub struct RayRecords<L: Lanes> {
    /// Where it starts.
    pub address: Uint<L>,
    /// Which hit its rays need.
    pub stop: Stop,
}

#[lanes]
impl<L: Lanes> RayRecords<L> {
    /// The quads that each slot takes.
    pub const QUADS: u32 = QueuedRay::<L>::QUADS + Hit::<L>::QUADS;

    fn ray_address(&self, slot: Uint<L>) -> Uint<L> {
        self.address + slot * Self::QUADS
    }

    /// A slot's ray.
    pub fn ray(&self, l: L, slot: Uint<L>) -> QueuedRay<L> {
        QueuedRay::load(l, Buffer::Paths, self.ray_address(slot))
    }

    /// Writes that.
    pub fn set_ray(&self, l: L, slot: Uint<L>, ray: QueuedRay<L>) {
        ray.store(l, Buffer::Paths, self.ray_address(slot));
    }

    /// The hit of a slot's ray.
    pub fn hit(&self, l: L, slot: Uint<L>) -> Hit<L> {
        Hit::load(l, Buffer::Paths, self.ray_address(slot) + QueuedRay::<L>::QUADS)
    }

    /// Writes that.
    pub fn set_hit(&self, l: L, slot: Uint<L>, hit: Hit<L>) {
        hit.store(l, Buffer::Paths, self.ray_address(slot) + QueuedRay::<L>::QUADS);
    }

    /// Finds and writes the hit of a slot's ray.
    pub fn trace_slot(&self, l: L, context: &Context<L>, tracer: &(impl Tracer<L> + ?Sized), slot: Uint<L>) {
        let QueuedRay { segment, view } = self.ray(l, slot);
        let hit = tracer.trace(l, context, &View::at(l, view).world, &segment.query(), self.stop);
        self.set_hit(l, slot, hit);
    }
}
