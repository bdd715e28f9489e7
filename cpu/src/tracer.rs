//! The CPU's [`Tracer`]. A stream walks the flattened triangles, and packets walk the overlays and other instances.

use crate::packet::Packet;
use crate::simd::{Vector, WIDTH, broadcast};
use crate::stream::{RAYS, Stream};
use crate::tree::{Trees, WideTree};
use crate::walk::{Geometry, Stack};
use bitray_core::camera::{View, World};
use bitray_core::hit::Hit;
use bitray_core::kernel::Context;
use bitray_core::lanes::{Float, Mask, Uint, lanes};
use bitray_core::trace::{Query, RayQueue, Stop, Tracer};
use std::cell::RefCell;

/// The trees, and a thread's working memory.
#[derive(Clone, Copy)]
pub struct WideTracer<'a> {
    pub trees: &'a Trees,
    pub stream: &'a RefCell<Stream>,
    pub stack: &'a Stack,
}

/// The lanes that have the same geometry as a world.
#[lanes]
fn sharing<L: Vector>(context: &Context<L>, worlds: &World<L>, world: &World<L>) -> Mask<L> {
    let (scenes, scene) = (worlds.scene, world.scene);
    let same_scene = scenes.instances.eq(scene.instances)
        & scenes.flattened.eq(scene.flattened)
        & scenes.instanced.eq(scene.instanced);
    let same_overlays = worlds.time_sample.eq(world.time_sample) & worlds.overlays.eq(world.overlays);
    same_scene & (same_overlays | !context.features.overlays)
}

#[lanes]
impl WideTracer<'_> {
    /// Puts some rays in the stream, as its `vector`th sixteen. Overlays are usually nearest, so they go first.
    fn begin<L: Vector>(
        &self,
        l: L,
        geometry: Geometry<L>,
        query: &Query<L>,
        stop: Stop,
        vector: usize,
        rays: u32,
    ) {
        let mut best = (Hit::none(query.far), query.far);
        if geometry.context.features.overlays {
            best = l.outlined(|l| {
                let mut packet = Packet::new(geometry, query, stop, rays, best);
                geometry.walk_overlays(l, &mut packet, self.stack);
                packet.best
            });
        }
        let empty = WideTree::default();
        let walking = L::mask(rays) & best.1.ge(0.0) & geometry.flattened().is_some();
        self.stream.borrow_mut().set(geometry.flattened().unwrap_or(&empty), vector, query, best, walking);
    }

    fn walk<L: Vector>(&self, l: L, geometry: Geometry<L>, stop: Stop) {
        if let Some(tree) = geometry.flattened() {
            self.stream.borrow_mut().walk(l, geometry, tree, stop);
        }
    }

    /// The hits of those rays, once the stream has walked.
    fn end<L: Vector>(
        &self,
        l: L,
        geometry: Geometry<L>,
        query: impl FnOnce() -> Query<L>,
        stop: Stop,
        vector: usize,
        rays: u32,
    ) -> Hit<L> {
        let (mut best, unfinished) = self.stream.borrow().results::<L>(vector);
        if unfinished != 0 || geometry.has_instances() {
            best = l.outlined(|l| {
                let query = &query();
                let mut packet = Packet::new(geometry, query, stop, unfinished, best);
                if unfinished != 0 {
                    geometry.walk_flattened(l, &mut packet, self.stack);
                }
                packet.all = rays;
                geometry.walk_instances(l, &mut packet, self.stack);
                packet.best
            });
        }
        stop.report(best.0, best.1.lt(Float::from(0.0)))
    }
}

#[lanes]
impl<L: Vector> Tracer<L> for WideTracer<'_> {
    fn trace(&self, l: L, context: &Context<L>, worlds: &World<L>, query: &Query<L>, stop: Stop) -> Hit<L> {
        l.outlined(|l| {
            let (mut waiting, mut hits, l) = (l.active(), Hit::none(query.far), l.all());
            while waiting != 0 {
                let world = &broadcast(*worlds, waiting.trailing_zeros() as usize);
                let (geometry, rays) = (
                    Geometry { context, world, tracer: self },
                    waiting & L::bits(sharing(context, worlds, world)),
                );
                self.begin(l, geometry, query, stop, 0, rays);
                self.walk(l, geometry, stop);
                hits = L::mask(rays).select(self.end(l, geometry, || *query, stop, 0, rays), hits);
                waiting ^= rays;
            }
            hits
        })
    }

    /// One index takes the whole queue, in runs of rays that share their geometry.
    fn trace_queue(&self, l: L, context: &Context<L>, rays: &RayQueue<L>, _: Uint<L>) {
        let (l, mut start) = (l.all(), 0);
        let length = crate::simd::first(rays.queue.length(l));
        let positions = |start: u32, vector: usize| L::lane_indices() + (start + (vector * WIDTH) as u32);
        while start < length {
            let world = &View::at(l, crate::simd::first(rays.ray(l, positions(start, 0)).view).into()).world;
            let (geometry, mut end, mut vectors) = (Geometry { context, world, tracer: self }, start, 0);
            while vectors < RAYS / WIDTH && end < length && end == start + (vectors * WIDTH) as u32 {
                let (ray, exists) =
                    (rays.ray(l, positions(start, vectors)), positions(start, vectors).lt(length));
                let is_alike =
                    l.when(exists, false.into(), |l| sharing(context, &View::at(l, ray.view).world, world));
                let count = L::bits(is_alike).trailing_ones();
                self.begin(l, geometry, &ray.segment.query(), rays.stop, vectors, (1 << count) - 1);
                (end, vectors) = (end + count, vectors + 1);
            }
            self.walk(l, geometry, rays.stop);
            for vector in 0..vectors {
                let (positions, exists) = (positions(start, vector), positions(start, vector).lt(end));
                let query = || rays.ray(l, positions).segment.query();
                let hit = self.end(l, geometry, query, rays.stop, vector, L::bits(exists));
                l.when(exists, (), |l| rays.set_hit(l, positions, hit));
            }
            start = end;
        }
    }
}
