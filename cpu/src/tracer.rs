//! The CPU's [`Tracer`]. Many rays at once take the flattened triangles as a stream, and packets walk all the rest.

use crate::packet::Packet;
use crate::simd::{Vector, WIDTH, broadcast, first};
use crate::stream::{RAYS, Stream};
use crate::tree::Trees;
use crate::walk::{Geometry, Stack};
use bitray_core::camera::World;
use bitray_core::hit::Hit;
use bitray_core::kernel::Context;
use bitray_core::lanes::{Float, Mask, State, Uint, lanes};
use bitray_core::trace::{Query, RayQueue, RaySource, Stop, Tracer};
use std::cell::RefCell;
use std::ops::Range;

/// The trees, and a thread's working memory.
#[derive(Clone, Copy)]
pub struct WideTracer<'a> {
    pub trees: &'a Trees,
    pub stream: &'a RefCell<Stream>,
    pub stack: &'a Stack,
}

/// Up to sixteen rays.
#[derive(Clone, Copy)]
pub struct Rays<L: Vector> {
    /// The bits of the lanes that hold one.
    pub lanes: u32,
    pub worlds: World<L>,
    pub query: Query<L>,
}

/// The bits of the rays that packets take through each part of their worlds.
#[derive(Clone, Copy, Default)]
struct Parts {
    overlays: u32,
    flattened: u32,
    instances: u32,
}

/// The lanes whose worlds have the same static geometry as another.
#[lanes]
fn sharing_scene<L: Vector>(worlds: &World<L>, world: &World<L>) -> Mask<L> {
    let (scenes, scene) = (worlds.scene, world.scene);
    scenes.instances.eq(scene.instances)
        & scenes.flattened.eq(scene.flattened)
        & scenes.instanced.eq(scene.instanced)
}

#[lanes]
impl WideTracer<'_> {
    /// Traces some vectors of rays. What `ask` gives beside each is passed to `answer`, with its hits, in order.
    pub fn trace_vectors<L: Vector, T: Copy>(
        &self,
        l: L,
        context: &Context<L>,
        stop: Stop,
        count: usize,
        ask: impl Fn(usize) -> (Rays<L>, T),
        mut answer: impl FnMut(usize, T, Hit<L>),
    ) {
        let (l, mut done) = (l.all(), 0);
        let mut asked = [None; RAYS / WIDTH];
        while done < count {
            // A stream holds the rays of one scene, which is that of its first ray.
            let (mut length, mut streamed_world) = (0, None);
            while done + length < count && length < asked.len() {
                let (rays, kept) = ask(done + length);
                if rays.lanes != 0 {
                    let world = streamed_world
                        .get_or_insert(broadcast(rays.worlds, rays.lanes.trailing_zeros() as usize));
                    let streamed = rays.lanes & L::bits(sharing_scene(&rays.worlds, world));
                    if streamed == 0 {
                        break;
                    }
                    self.begin(l, Geometry { context, world, tracer: self }, &rays, stop, length, streamed);
                }
                asked[length] = Some((rays.lanes, kept));
                length += 1;
            }
            if let Some(world) = &streamed_world {
                self.stream.borrow_mut().walk(l, Geometry { context, world, tracer: self }, stop);
            }
            for (vector, &(lanes, kept)) in asked[..length].iter().flatten().enumerate() {
                if lanes != 0 {
                    answer(done + vector, kept, self.end(l, context, stop, vector, lanes));
                }
            }
            done += length;
        }
    }

    /// Traces the rays of a range of indices.
    pub fn trace_range<L: Vector>(
        &self,
        l: L,
        context: &Context<L>,
        source: &impl RaySource<L>,
        indices: Range<u32>,
    ) {
        let vector = |number: usize| L::lane_indices() + (indices.start + (number * WIDTH) as u32);
        let ask = |number| {
            let exists = vector(number).lt(indices.end);
            let exists = l.all().when(exists, false.into(), |l| source.exists(l, context, vector(number)));
            let lanes = L::bits(exists);
            let (worlds, query) =
                if lanes == 0 { State::zero() } else { source.ray(l.only(exists), context, vector(number)) };
            (Rays { lanes, worlds, query }, exists)
        };
        let answer = |number, exists, hit| source.answer(l.only(exists), context, vector(number), hit);
        self.trace_vectors(l, context, source.stop(), indices.len().div_ceil(WIDTH), ask, answer);
    }

    /// Puts some rays in the stream, as its `vector`th sixteen. Overlays are usually nearest, so they go first.
    fn begin<L: Vector>(
        &self,
        l: L,
        geometry: Geometry<L>,
        rays: &Rays<L>,
        stop: Stop,
        vector: usize,
        streamed: u32,
    ) {
        l.outlined(|l| {
            let mut best = (Hit::none(rays.query.far), rays.query.far);
            if geometry.context.features.overlays {
                best = self.walk_packets(
                    l,
                    geometry.context,
                    rays,
                    stop,
                    Parts { overlays: rays.lanes, ..Parts::default() },
                    best,
                );
            }
            self.stream.borrow_mut().set(geometry, vector, rays, best, streamed);
        });
    }

    /// The hits of those rays, once the stream has walked.
    fn end<L: Vector>(&self, l: L, context: &Context<L>, stop: Stop, vector: usize, lanes: u32) -> Hit<L> {
        l.outlined(|l| {
            let stream = self.stream.borrow();
            let (mut best, flattened) = stream.results::<L>(vector);
            let parts = Parts {
                overlays: 0,
                flattened,
                instances: if context.features.instancing { lanes } else { 0 },
            };
            if parts.flattened | parts.instances != 0 {
                best = self.walk_packets(l, context, &stream.rays(vector, lanes), stop, parts, best);
            }
            stop.report(best.0, best.1.lt(0.0))
        })
    }

    /// The best hits and limits of some rays, after some parts of their worlds. A packet takes those of one world.
    fn walk_packets<L: Vector>(
        &self,
        l: L,
        context: &Context<L>,
        Rays { worlds, query, .. }: &Rays<L>,
        stop: Stop,
        parts: Parts,
        mut best: (Hit<L>, Float<L>),
    ) -> (Hit<L>, Float<L>) {
        l.outlined(move |l| {
            let (mut waiting, l) = (parts.overlays | parts.flattened | parts.instances, l.all());
            while waiting != 0 {
                let world = &broadcast(*worlds, waiting.trailing_zeros() as usize);
                let same_overlays =
                    worlds.time_sample.eq(world.time_sample) & worlds.overlays.eq(world.overlays);
                let alike =
                    waiting & L::bits(sharing_scene(worlds, world) & (same_overlays | (parts.overlays == 0)));
                let geometry = Geometry { context, world, tracer: self };
                let mut packet = Packet::new(geometry, query, stop, 0, best);
                if packet.select(alike & parts.overlays) {
                    geometry.walk_overlays(l, &mut packet, self.stack);
                }
                if packet.select(alike & parts.flattened) {
                    geometry.walk_flattened(l, &mut packet, self.stack);
                }
                if packet.select(alike & parts.instances) {
                    geometry.walk_instances(l, &mut packet, self.stack);
                }
                (waiting, best) = (waiting ^ alike, packet.best);
            }
            best
        })
    }
}

#[lanes]
impl<L: Vector> Tracer<L> for WideTracer<'_> {
    fn trace(&self, l: L, context: &Context<L>, worlds: &World<L>, query: &Query<L>, stop: Stop) -> Hit<L> {
        l.outlined(|l| {
            let (lanes, unbeaten) = (l.active(), (Hit::none(query.far), query.far));
            let overlays = if context.features.overlays { lanes } else { 0 };
            let (rays, parts) = (
                Rays { lanes, worlds: *worlds, query: *query },
                Parts { overlays, flattened: lanes, instances: lanes },
            );
            let (hit, limit) = self.walk_packets(l, context, &rays, stop, parts, unbeaten);
            stop.report(hit, limit.lt(0.0))
        })
    }

    /// One index takes the whole queue.
    fn trace_queue(&self, l: L, context: &Context<L>, rays: &RayQueue<L>, _: Uint<L>) {
        self.trace_range(l, context, rays, 0..first(rays.queue.length(l)));
    }
}
