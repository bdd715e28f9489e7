//! Rays that form no frustum. Sixteen walk together, each with the boxes and then the triangles in the lanes.
//!
//! Every entry on the stack knows which rays reached it. Neighbours share the cost of the walk's decisions,
//! and rays that part ways lose nothing.

use crate::simd::{Rows, Vector, set_bits};
use crate::site::{Site, gather_leaves};
use crate::walk::{Entry, Geometry, Stack, Verdict, Visitor};
use bitray_core::bvh::{Bounds, Leaf};
use bitray_core::hit::{Hit, Ray, Triangle};
use bitray_core::lanes::{Float, Host, State, Uint, lanes};
use bitray_core::layout::PlacedShape;
use bitray_core::trace::{Query, Slabs, Stop};

/// Rays in one world, and the best hit that each has found.
pub struct Packet<'a, L: Vector> {
    geometry: Geometry<'a, L>,
    query: &'a Query<L>,
    stop: Stop,
    slabs: Rows<{ Slabs::<Host>::WORDS }>,
    rays: Rows<{ Ray::<Host>::WORDS }>,
    /// The bits of all its rays, and of those that reached the entry being visited.
    all: u32,
    current: u32,
    /// Each ray's best hit, and its limit, as [`Geometry::judge`] takes them.
    pub best: (Hit<L>, Float<L>),
}

#[lanes]
impl<'a, L: Vector> Packet<'a, L> {
    pub fn new(
        geometry: Geometry<'a, L>,
        query: &'a Query<L>,
        stop: Stop,
        rays: u32,
        best: (Hit<L>, Float<L>),
    ) -> Self {
        let slabs = Rows::new(Slabs::new(query));
        Self { geometry, query, stop, slabs, rays: Rows::new(query.ray), all: rays, current: rays, best }
    }

    /// Has only these rays walk from now on, and says whether there are any.
    pub fn select(&mut self, rays: u32) -> bool {
        self.all = rays;
        rays != 0
    }
}

#[lanes]
impl<L: Vector> Visitor<L> for Packet<'_, L> {
    fn restart(&mut self) {
        self.current = self.all & L::bits(self.best.1.ge(0.0));
    }

    /// It notes for each box the least t at which a ray enters it, and the bits of the rays that do.
    fn judge(&self, bounds: Bounds<L>) -> Verdict<L> {
        let (limits, mut first_entry, mut rays) =
            (L::float_row(self.best.1), Float::from(f32::MAX), Uint::from(0));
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
        self.current = entry.notes[1] & L::bits(self.best.1.ge(f32::from_bits(entry.notes[0])));
        self.current != 0
    }

    fn visit_shape(&mut self, l: L, id: u32, shape: &PlacedShape<L>) {
        if self.current != 0 {
            let l = l.only(L::mask(self.current));
            self.best = self.geometry.judge_shape(l, self.query, self.stop, (id, shape), self.best);
        }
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
                let records = crossed.trailing_zeros() * Leaf::<L>::QUADS + site.first_record(entry.link);
                let mut leaf = gather_leaves(l, records);
                if let Some(&(id, ref boxes)) = site.placement {
                    leaf = leaf.placed(id.into(), boxes.transform, boxes.is_mirrored);
                }
                self.best = self.geometry.judge(l, self.query, self.stop, &leaf, self.best);
                crossed & (crossed - 1)
            },
        );
    }
}
