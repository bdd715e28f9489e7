//! The exact tests, which alone decide what a pixel hits.

use super::{BLOCK_SIDE, LEEWAY, SIDE_BLOCKS, Tile};
use crate::packet::Packet;
use crate::simd::{ALL_LANES, Rows, Vector, first};
use crate::site::{Site, broadcast_leaf, gather_leaves};
use crate::tracer::WideTracer;
use crate::tree::Link;
use crate::walk::{Geometry, Stack};
use bitray_core::bvh::Leaf;
use bitray_core::hit::Hit;
use bitray_core::kernel::FirstHit;
use bitray_core::lanes::{Float, Uint, each, lanes};
use bitray_core::layout::{NONE, PlacedShape};
use bitray_core::sensor::{CameraRay, Optics};
use bitray_core::surface::load_instance;
use bitray_core::trace::{Query, Stop, Tracer};

#[lanes]
impl<L: Vector> Tile<'_, L> {
    /// The rays of the pixels at these places in the image.
    fn ray(&self, place: [Uint<L>; 2]) -> CameraRay<L> {
        Optics::new(self.geometry.context, &self.sample.view).pinhole_ray(self.sample.position(place))
    }

    fn query(&self, place: [Uint<L>; 2]) -> Query<L> {
        self.ray(place).query(&self.geometry.context.constants)
    }

    /// The best exact hits of a block so far.
    fn hits(&self, block: usize) -> Hit<L> {
        if self.memory.has_exact[block] {
            self.memory.exact[block].load()
        } else {
            Hit::none(self.geometry.context.constants.far)
        }
    }

    /// The first hits of a block's pixels, after traversal.
    pub fn first_hit(&self, block: usize) -> FirstHit<'_, L> {
        FirstHit {
            sample: self.sample,
            ray: self.ray(self.area.pixels(block).0),
            hit: self.memory.exact[block].load(),
        }
    }

    fn set_exact_hits(&mut self, block: usize, hits: Hit<L>) {
        (self.memory.exact[block], self.memory.has_exact[block]) = (Rows::new(hits), true);
        let horizons = L::floats(&self.memory.horizons[block].0);
        let raised = horizons.max(L::rough_recip(hits.sort_key) * (1.0 - L::RECIP_ERROR - LEEWAY));
        self.memory.set_horizons(block, hits.exists().select(raised, horizons));
    }

    /// The nearer of `best` and each lane's hit on the triangle of `leaf`.
    fn test(&self, l: L, query: &Query<L>, mut leaf: Leaf<L>, owner: Uint<L>, best: Hit<L>) -> Hit<L> {
        let Geometry { context, world, .. } = self.geometry;

        if context.features.instancing || context.features.overlays {
            leaf = l.when(leaf.instance.eq(NONE), leaf, |l| {
                let transform = load_instance(l, context, world, owner).transform;
                leaf.placed(owner, transform, transform.mirrors())
            });
        }
        query.judge(l, context, world, &leaf, best).1
    }

    /// Tests one triangle against some pixels of a block.
    pub(super) fn test_exactly(&mut self, l: L, block: usize, pixels: u32, record: u32, owner: u32) {
        let (query, best) = (self.query(self.area.pixels(block).0), self.hits(block));
        let hits = l.when(L::mask(pixels), best, |l| {
            self.test(l, &query, broadcast_leaf(l, record), owner.into(), best)
        });
        self.set_exact_hits(block, hits);
    }

    /// Packet-traces some [pixels](Self::improve_pixels) through the subtree of `node`.
    pub(super) fn trace_pixels(
        &mut self,
        l: L,
        site: Site<L>,
        node: Link,
        pixels: (u32, f32),
        stack: &Stack,
    ) {
        let geometry = self.geometry;
        self.improve_pixels(pixels, |query, rays, best| {
            let mut packet = Packet::new(geometry, query, Stop::Nearest, rays, best);
            geometry.descend(l, &mut packet, site, node, stack);
            packet.best.0
        });
    }

    /// Tests a shape against some [pixels](Self::improve_pixels).
    pub(super) fn test_shape(&mut self, l: L, shape: (u32, &PlacedShape<L>), pixels: (u32, f32)) {
        let geometry = self.geometry;
        self.improve_pixels(pixels, |query, rays, best| {
            geometry.judge_shape(l.only(L::mask(rays)), query, Stop::Nearest, shape, best).0
        });
    }

    /// Takes the pixels of a packed rectangle that may see something of this inverse depth. `improve` gets each block's
    /// rays, their bits, and their best hits and limits.
    fn improve_pixels(
        &mut self,
        (rect, nearness): (u32, f32),
        improve: impl Fn(&Query<L>, u32, (Hit<L>, Float<L>)) -> Hit<L>,
    ) {
        let [x0, y0, x1, y1] = each(rect.to_le_bytes(), u32::from);
        let blocks = |first: u32, last: u32| (first / BLOCK_SIDE) as usize..(last / BLOCK_SIDE) as usize + 1;
        for block_row in blocks(y0, y1) {
            for column in blocks(x0, x1) {
                let block = block_row * SIDE_BLOCKS + column;
                let (place, horizons) =
                    (self.area.pixels::<L>(block).0, L::floats(&self.memory.horizons[block].0));
                let [across, down] = each([(0, x0, x1), (1, y0, y1)], |(axis, first, last)| {
                    (place[axis] - (self.area.start[axis] + first)).lt(last + 1 - first)
                });
                let rays = L::bits(across & down & horizons.le(nearness));
                if rays != 0 {
                    let best = self.hits(block);
                    let limits =
                        best.sort_key.min(L::rough_recip(horizons) * (1.0 + L::RECIP_ERROR + LEEWAY));
                    self.set_exact_hits(block, improve(&self.query(place), rays, (best, limits)));
                }
            }
        }
    }

    /// Gives each candidate the exact test.
    pub(super) fn resolve(&mut self, l: L, stack: &Stack) {
        l.outlined(|l| {
            for block in self.area.blocks() {
                let (memory, query, best) =
                    (&*self.memory, self.query(self.area.pixels(block).0), self.hits(block));
                let (candidates, owners) =
                    (L::uints(&memory.candidates[block].0), L::uints(&memory.owners[block].0));
                let has_candidate = candidates.is_nonzero();
                let hit = l.when(has_candidate, best, |l| {
                    let leaf = match L::bits(candidates.eq(first(candidates))) {
                        ALL_LANES => broadcast_leaf(l, first(candidates)),
                        _ => gather_leaves(l, candidates),
                    };
                    self.test(l, &query, leaf, owners, best)
                });

                // A candidate that failed, or lay farther than estimated, may have culled the true hit.
                let misled = has_candidate & (hit.sort_key * L::floats(&memory.horizons[block].0)).ge(1.0);
                let hit = l.when(misled, hit, |l| {
                    let (Geometry { context, world, tracer }, query) =
                        (self.geometry, self.query(self.area.pixels(block).0));
                    WideTracer { stack, ..*tracer }.trace(l, context, world, &query, Stop::Nearest)
                });
                (self.memory.exact[block], self.memory.has_exact[block]) = (Rows::new(hit), true);
            }
        });
    }
}
