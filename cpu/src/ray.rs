//! Rays that share no origin: each walks on its own, with boxes and then triangles in the lanes.

use crate::simd::{LANE_INDICES, Row, Vector, broadcast, set_bits};
use crate::tree::Trees;
use crate::walk::{Entry, Geometry, Site, Stack, Verdict, Visitor};
use bitray_core::bvh::{Bounds, Leaf, Slabs};
use bitray_core::camera::World;
use bitray_core::hit::{Hit, Triangle};
use bitray_core::kernel::Context;
use bitray_core::lanes::{Float, Host, Uint, lanes};
use bitray_core::layout::Buffer;
use bitray_core::trace::{Query, Stop, Tracer};

/// The [`Tracer`] of the CPU.
pub struct WideTracer<'a> {
    pub trees: &'a Trees,
    pub stack: &'a Stack,
}

/// A hit for each lane, in memory.
#[derive(Clone, Copy, Default)]
pub struct HitRows {
    t: Row<f32>,
    instance: Row<u32>,
    triangle: Row<u32>,
}

#[lanes]
impl HitRows {
    pub fn new<L: Vector>(hit: Hit<L>) -> Self {
        Self {
            t: L::float_row(hit.t),
            instance: L::uint_row(hit.instance),
            triangle: L::uint_row(hit.triangle),
        }
    }

    pub fn load<L: Vector>(&self) -> Hit<L> {
        Hit {
            t: L::floats(&self.t.0),
            instance: L::uints(&self.instance.0),
            triangle: L::uints(&self.triangle.0),
        }
    }

    pub fn get(&self, lane: usize) -> Hit<Host> {
        Hit {
            t: Float(self.t.0[lane]),
            instance: Uint(self.instance.0[lane]),
            triangle: Uint(self.triangle.0[lane]),
        }
    }

    pub fn set(&mut self, lane: usize, hit: Hit<Host>) {
        (self.t.0[lane], self.instance.0[lane], self.triangle.0[lane]) =
            (hit.t.0, hit.instance.0, hit.triangle.0);
    }
}

#[lanes]
impl<L: Vector> Tracer<L> for WideTracer<'_> {
    fn trace(&self, l: L, context: &Context<L>, world: &World<L>, query: &Query<L>, stop: Stop) -> Hit<L> {
        l.outlined(|l| {
            let mut hits = HitRows::new(Hit::none(query.far));
            for lane in set_bits(l.active()) {
                let (world, query) = (broadcast(*world, lane), broadcast(*query, lane));
                let geometry = Geometry { context, world: &world, trees: self.trees };
                let mut ray = OneRay::new(geometry, &query, stop, hits.get(lane));
                geometry.walk(l.all(), &mut ray, self.stack);
                hits.set(lane, ray.best);
            }
            hits.load()
        })
    }
}

/// A ray that is the same in every lane, and the best hit that it has found.
pub struct OneRay<'a, L: Vector> {
    geometry: Geometry<'a, L>,
    query: &'a Query<L>,
    slabs: Slabs<L>,
    stop: Stop,
    pub best: Hit<Host>,
    /// Boxes that start beyond this cannot matter; it is negative once nothing can.
    pub limit: f32,
}

#[lanes]
impl<'a, L: Vector> OneRay<'a, L> {
    pub fn new(geometry: Geometry<'a, L>, query: &'a Query<L>, stop: Stop, best: Hit<Host>) -> Self {
        Self { geometry, query, slabs: Slabs::new(query), stop, best, limit: best.t.0 }
    }
}

#[lanes]
impl<L: Vector> Visitor<L> for OneRay<'_, L> {
    fn judge(&self, bounds: Bounds<L>) -> Verdict<L> {
        let (reached, entry) = self.slabs.reach(bounds, self.limit.into());
        Verdict { reached, order: entry, notes: [entry.to_bits(), 0.into(), 0.into()] }
    }

    fn wants(&mut self, _: L, _: Site<L>, entry: Entry, _: &Stack) -> bool {
        f32::from_bits(entry.notes[0]) <= self.limit
    }

    fn visit(&mut self, l: L, site: Site<L>, entry: Entry, triangles: Triangle<L>, present: u32) {
        let crossing = self.query.ray.cross(triangles);
        l.when(crossing.is_inside() & L::mask(present), (), |l| {
            let mut leaf = Leaf::load(
                l,
                Buffer::Library,
                L::uints(&LANE_INDICES.0) * Leaf::<L>::QUADS + site.tree.first_record(entry.link),
            );
            if let Some(&(id, _)) = site.placement {
                leaf.instance = id.into();
            }
            let Geometry { context, world, .. } = self.geometry;
            let best = Hit {
                t: self.best.t.0.into(),
                instance: self.best.instance.0.into(),
                triangle: self.best.triangle.0.into(),
            };
            let (better, hits) = self.query.judge(l, context, world, &leaf, &crossing, best);
            let (hits, settling) = (HitRows::new(hits), L::bits(self.stop.settles(leaf.flags)));
            for lane in set_bits(L::bits(better) & l.active()) {
                if hits.get(lane).precedes(self.best).0 {
                    self.best = hits.get(lane);
                    self.limit = if settling >> lane & 1 != 0 { -1.0 } else { self.best.t.0 };
                }
            }
        });
    }
}
