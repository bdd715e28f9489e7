//! Random positions that are clear of everything.

use super::{Ray, RayHit, Renderer};
use crate::{Error, host, probe_direction};
use bitray_core::hit::Rank;
use bitray_core::kernel::{Cast, CastRay};
use bitray_core::lanes::{Float, Host, Uint};
use bitray_core::xyz::Xyz;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::collections::BTreeMap;

/// The number of candidates that are tested together.
const BATCH: usize = 1024;

/// The sampler gives up after this many batches in a row with no free position.
const PATIENCE: u32 = 64;

/// The number of rays that tell whether a point is inside something.
const TEST_RAYS: u32 = 16;

/// So many of them must leave an instance more often than they enter it. That allows for a missing face, such as the
/// bottom of a box on a floor, and is more than a plane can take.
const QUORUM: usize = 10;

/// The share of the region, along each axis, that a room spans.
const ROOM_SPAN: f32 = 0.9;

/// Where and how to look for free positions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FreeSpace {
    /// The least and the greatest corner of the box to sample, such as a scene's bounds.
    pub region: [Xyz; 2],
    /// The least distance to any surface, in metres.
    pub clearance: f32,
    /// The same seed gives the same positions on every backend, and asking for more only adds to them.
    pub seed: u64,
    /// The camera whose scene and overlays count.
    pub camera: u32,
}

impl FreeSpace {
    /// Seed 0, in the first camera's world.
    pub fn new(region: [Xyz; 2], clearance: f32) -> Self {
        Self { region, clearance, seed: 0, camera: 0 }
    }

    pub(super) fn sample(&self, renderer: &mut Renderer, count: usize) -> Result<Vec<Xyz>, Error> {
        let [low, high] = self.region;
        let is_box = (0..3)
            .all(|k| low[k] <= high[k] && low[k].abs().max(high[k].abs()) <= bitray_core::MAX_COORDINATE);
        Error::require(
            is_box,
            "the region",
            format_args!("{:?}", self.region),
            "a least and a greatest corner within 2^24 m",
        )?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let mut draw = || -> Vec<Xyz> {
            (0..BATCH).map(|_| [0, 1, 2].map(|k| low[k] + rng.random::<f32>() * (high[k] - low[k]))).collect()
        };
        let (mut positions, mut rooms, mut failures) =
            (host::with_capacity(count, "the positions")?, None, 0);
        while positions.len() < count {
            let points = draw();
            let clear = renderer.is_clear(self.camera, &points, self.clearance)?;
            let enclosures = self.enclosures(renderer, &points)?;
            let rooms = rooms.get_or_insert_with(|| self.rooms(&points, &enclosures));
            let is_free =
                |&k: &usize| clear[k] && enclosures[k].iter().all(|instance| rooms.contains(instance));
            let before = positions.len();
            positions.extend((0..BATCH).filter(is_free).map(|k| points[k]).take(count - before));

            failures = if positions.len() > before { 0 } else { failures + 1 };
            Error::require(
                failures < PATIENCE,
                "the clearance",
                self.clearance,
                "smaller, as the region has no free space for it",
            )?;
        }
        Ok(positions)
    }

    /// The instances that are rooms, judging by those that some random points are inside.
    fn rooms(&self, points: &[Xyz], enclosures: &[Vec<u32>]) -> Vec<u32> {
        let mut contents: BTreeMap<u32, Vec<Xyz>> = BTreeMap::new();
        for (&point, instances) in points.iter().zip(enclosures) {
            instances.iter().for_each(|&instance| contents.entry(instance).or_default().push(point));
        }
        let spans = |inside: &[Xyz], k: usize| {
            let values = || inside.iter().map(|point| point[k]);
            values().fold(f32::MIN, f32::max) - values().fold(f32::MAX, f32::min)
                >= (self.region[1][k] - self.region[0][k]) * ROOM_SPAN
        };
        contents.retain(|_, inside| 2 * inside.len() >= points.len() && (0..3).all(|k| spans(inside, k)));
        contents.into_keys().collect()
    }

    /// For each point, the instances that it is inside, by their winding numbers along rays through everything.
    fn enclosures(&self, renderer: &mut Renderer, points: &[Xyz]) -> Result<Vec<Vec<u32>>, Error> {
        let directions: Vec<_> = (0..TEST_RAYS).map(|k| probe_direction(k, TEST_RAYS)).collect();
        let rays = points.iter().flat_map(|&point| {
            directions.iter().map(move |&way| Ray { camera: self.camera, ..Ray::new(point, way) }.record())
        });
        let mut under_way: Vec<_> = rays.enumerate().collect();
        // For each point, an instance, a ray and 1 for each exit, and -1 for each entry.
        let mut crossings = vec![Vec::new(); points.len()];
        while !under_way.is_empty() {
            let Renderer { executor, world } = renderer;
            let hits =
                executor.cast_records(world, Cast::Next, &under_way, |&(_, ray)| ray, RayHit::decode)?;
            let go_on = |((index, ray), hit): ((usize, CastRay<Host>), Option<RayHit>)| {
                let RayHit { distance, instance, triangle, front, .. } = hit?;
                let start =
                    Rank { sort_key: Float(distance), instance: Uint(instance), triangle: Uint(triangle) };
                // Whatever a device answers, each ray must move on, or this would never end.
                start.follows(ray.start).0.then(|| {
                    crossings[index / TEST_RAYS as usize].push((instance, index, if front { -1 } else { 1 }));
                    (index, CastRay { start, ..ray })
                })
            };
            under_way = under_way.into_iter().zip(hits).filter_map(go_on).collect();
        }
        let enclosing = |mut crossings: Vec<(u32, usize, i32)>| {
            crossings.sort_unstable();
            let is_exit =
                |along: &&[(u32, usize, i32)]| along.iter().map(|crossing| crossing.2).sum::<i32>() > 0;
            let encloses =
                |of: &&[(u32, usize, i32)]| of.chunk_by(|a, b| a.1 == b.1).filter(is_exit).count() >= QUORUM;
            crossings.chunk_by(|a, b| a.0 == b.0).filter(encloses).map(|of| of[0].0).collect()
        };
        Ok(crossings.into_iter().map(enclosing).collect())
    }
}
