//! Rays that wait in memory, as a trace stage finds them.

use super::{Query, RaySource, Segment, Stop};
use crate::camera::{View, World};
use crate::context::Context;
use crate::hit::Hit;
use crate::lanes::{Lanes, State, Uint, lanes};
use crate::work_queue::WorkQueue;

/// A ray, and the world that it is traced through.
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
pub struct QueuedRay<L: Lanes> {
    /// The ray.
    pub segment: Segment<L>,
    /// The index of the [`View`] that has its world.
    pub view: Uint<L>,
    /// The slot of the sample that it belongs to.
    pub slot: Uint<L>,
}

/// A queue whose rows each hold a [`QueuedRay`] and then its [`Hit`].
#[derive(Clone, Copy)]
pub struct RayQueue<L: Lanes> {
    /// The queue.
    pub queue: WorkQueue<L>,
    /// Which hit its rays need.
    pub stop: Stop,
}

#[lanes]
impl<L: Lanes> RayQueue<L> {
    /// The quads in a row.
    pub const QUADS: u32 = QueuedRay::<L>::QUADS + Hit::<L>::QUADS;

    /// The ray at a position.
    pub fn queued(&self, l: L, position: Uint<L>) -> QueuedRay<L> {
        QueuedRay::load_row(l, self.queue.row(position))
    }

    /// Writes the ray at a position.
    pub fn set_ray(&self, l: L, position: Uint<L>, ray: QueuedRay<L>) {
        ray.store_row(l, self.queue.row(position));
    }

    /// The hit of the ray at a position.
    pub fn hit(&self, l: L, position: Uint<L>) -> Hit<L> {
        Hit::load_row(l, self.queue.row(position).after(QueuedRay::<L>::QUADS))
    }
}

#[lanes]
impl<L: Lanes> RaySource<L> for RayQueue<L> {
    fn stop(&self) -> Stop {
        self.stop
    }

    fn ray(&self, l: L, _: &Context<L>, position: Uint<L>) -> (World<L>, Query<L>) {
        let QueuedRay { segment, view, .. } = self.queued(l, position);
        (View::at(l, view).world, segment.query())
    }

    fn answer(&self, l: L, _: &Context<L>, position: Uint<L>, hit: Hit<L>) {
        hit.store_row(l, self.queue.row(position).after(QueuedRay::<L>::QUADS));
    }
}
