//! Rays that form no frustum. Sixteen walk together, each with the boxes and then the triangles in the lanes.
//!
//! Every entry on the stack knows which rays reached it. Neighbours share the cost of the walk's decisions,
//! and rays that part ways lose nothing.

use crate::simd::{Rows, Vector, broadcast, set_bits};
use crate::tree::{Trees, WideTree};
use crate::walk::{Entry, Geometry, Site, Stack, TraversalStates, Verdict, Visitor};
use bitray_core::bvh::{Bounds, BoxTransform, Leaf};
use bitray_core::camera::World;
use bitray_core::hit::{Hit, Ray, Triangle};
use bitray_core::kernel::Context;
use bitray_core::lanes::{Float, Host, State, Uint, lanes};
use bitray_core::trace::{Query, Slabs, Stop, Tracer};

/// The [`Tracer`] of the CPU.
pub struct WideTracer<'a> {
    pub trees: &'a Trees,
    pub traversals: &'a TraversalStates,
    pub stack: &'a Stack,
}

#[lanes]
impl<L: Vector> Tracer<L> for WideTracer<'_> {
    fn trace(&self, l: L, context: &Context<L>, worlds: &World<L>, query: &Query<L>, stop: Stop) -> Hit<L> {
        l.outlined(|l| {
            let (mut waiting, mut hits) = (l.active(), Hit::none(query.far));
            while waiting != 0 {
                let world = broadcast(*worlds, waiting.trailing_zeros() as usize);
                let mut alike = worlds.scene.instances.eq(world.scene.instances)
                    & worlds.scene.flattened.eq(world.scene.flattened);
                alike = alike & worlds.scene.instanced.eq(world.scene.instanced);
                if context.features.overlays {
                    alike =
                        alike & worlds.time_sample.eq(world.time_sample) & worlds.overlays.eq(world.overlays);
                }
                let rays = waiting & L::bits(alike);
                let geometry =
                    Geometry { context, world: &world, trees: self.trees, traversals: self.traversals };
                let mut packet = Packet::new(geometry, query, stop, rays, hits, query.far);
                geometry.walk(l.all(), &mut packet, self.stack);
                let is_opaque = packet.limits.lt(0.0) & (stop == Stop::AnyOpaque);
                (waiting, hits) = (
                    waiting ^ rays,
                    Hit { t: is_opaque.select(Float::from(0.0), packet.best.t), ..packet.best },
                );
            }
            hits
        })
    }
}

/// Rays in one world, and the best hit that each has found.
pub struct Packet<'a, L: Vector> {
    geometry: Geometry<'a, L>,
    pub query: &'a Query<L>,
    stop: Stop,
    pub slabs: Rows<{ Slabs::<Host>::WORDS }>,
    rays: Rows<{ Ray::<Host>::WORDS }>,
    /// The bits of all its rays, and of those that reached the entry being visited.
    all: u32,
    current: u32,
    pub best: Hit<L>,
    /// Boxes that start beyond this cannot matter to a ray; it is negative once nothing can.
    pub limits: Float<L>,
}

#[lanes]
impl<'a, L: Vector> Packet<'a, L> {
    pub fn new(
        geometry: Geometry<'a, L>,
        query: &'a Query<L>,
        stop: Stop,
        rays: u32,
        best: Hit<L>,
        limits: Float<L>,
    ) -> Self {
        let slabs = Rows::new(Slabs::new(query));
        Self {
            geometry,
            query,
            stop,
            slabs,
            rays: Rows::new(query.ray),
            all: rays,
            current: rays,
            best,
            limits,
        }
    }

    /// Gives each ray the whole test on one triangle of a leaf.
    pub fn test(&mut self, l: L, placement: Option<&(u32, BoxTransform<L>)>, records: Uint<L>) {
        let mut leaf = l.gather_leaves(records);
        if let Some(&(id, ref boxes)) = placement {
            leaf = Leaf { corners: leaf.corners.to_world(boxes.transform), instance: id.into(), ..leaf };
        }
        let Geometry { context, world, .. } = self.geometry;
        let (better, hit) = self.query.judge(l, context, world, &leaf, self.best);
        let better = better & L::mask(l.active());
        let limits = self.stop.settles(leaf.flags).select(Float::from(-1.0), hit.t).min(self.limits);
        (self.best, self.limits) = better.select((hit, limits), (self.best, self.limits));
    }
}

#[lanes]
impl<L: Vector> Visitor<L> for Packet<'_, L> {
    fn restart(&mut self) {
        self.current = self.all & L::bits(self.limits.ge(0.0));
    }

    fn needs_walk(&mut self, l: L, tree: &WideTree) -> bool {
        self.restart();
        let traversals = self.geometry.traversals;
        self.current =
            l.outlined(|l| self.walk_interleaved(l, tree, self.current, &mut traversals.borrow_mut()));
        self.current != 0
    }

    /// It notes for each box the least t at which a ray enters it, and the bits of the rays that do.
    fn judge(&self, bounds: Bounds<L>) -> Verdict<L> {
        let (limits, mut first_entry, mut rays) =
            (L::float_row(self.limits), Float::from(f32::MAX), Uint::from(0));
        for ray in set_bits(self.current) {
            let (reached, entry) = self.slabs.lane::<L, Slabs<L>>(ray).reach(bounds, limits.0[ray].into());
            (first_entry, rays) =
                reached.select((first_entry.min(entry), rays | (1 << ray)), (first_entry, rays));
        }
        Verdict {
            reached: rays.is_nonzero(),
            order: first_entry,
            notes: [first_entry.to_bits(), rays, 0.into()],
        }
    }

    fn wants(&mut self, _: L, _: Site<L>, entry: Entry, _: &Stack) -> bool {
        self.current = entry.notes[1] & L::bits(self.limits.ge(f32::from_bits(entry.notes[0])));
        self.current != 0
    }

    fn visit(&mut self, l: L, site: Site<L>, entry: Entry, triangles: Triangle<L>, present: u32) {
        // For each ray, the bits of the triangles that it passes through.
        let mut crossed = Uint::from(0);
        for ray in set_bits(self.current) {
            let inside = L::bits(self.rays.lane::<L, Ray<L>>(ray).cross(triangles).is_inside());
            crossed = L::mask(1 << ray).select(Uint::from(inside & present), crossed);
        }
        l.repeat(
            crossed,
            |crossed| crossed.is_nonzero(),
            |l, crossed| {
                self.test(
                    l,
                    site.placement,
                    crossed.trailing_zeros() * Leaf::<L>::QUADS + site.tree.first_record(entry.link),
                );
                crossed & (crossed - 1)
            },
        );
    }
}
