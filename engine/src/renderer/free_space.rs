//! Random positions that are clear of everything.

use super::{Ray, RayHit, Renderer};
use crate::{Error, probe_direction};
use bitray_core::xyz::Xyz;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The number of candidates that are tested together.
const BATCH: usize = 1024;

/// The sampler gives up after this many batches in a row with no free position.
const PATIENCE: u32 = 64;

/// The number of rays that tell whether a point is inside something.
const TEST_RAYS: u32 = 16;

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
        let (mut positions, mut room, mut failures) = (Vec::new(), None, 0);
        while positions.len() < count {
            let mut points: Vec<Xyz> = (0..BATCH)
                .map(|_| [0, 1, 2].map(|k| low[k] + rng.random::<f32>() * (high[k] - low[k])))
                .collect();
            let room = match room {
                Some(room) => room,
                None => *room.insert(majority(&self.enclosures(renderer, &points)?)),
            };
            let mut clear = renderer.is_clear(self.camera, &points, self.clearance)?.into_iter();
            points.retain(|_| clear.next() == Some(true));
            let enclosures = self.enclosures(renderer, &points)?;
            let before = positions.len();
            positions.extend(
                points
                    .iter()
                    .zip(enclosures)
                    .filter(|&(_, solid)| solid.is_none() || solid == room)
                    .map(|(&point, _)| point),
            );

            failures = if positions.len() > before { 0 } else { failures + 1 };
            Error::require(
                failures < PATIENCE,
                "the clearance",
                self.clearance,
                "smaller, as the region has no free space for it",
            )?;
        }
        positions.truncate(count);
        Ok(positions)
    }

    /// For each point, the instance that it is inside, if any.
    fn enclosures(&self, renderer: &mut Renderer, points: &[Xyz]) -> Result<Vec<Option<u32>>, Error> {
        let directions: Vec<_> = (0..TEST_RAYS).map(|k| probe_direction(k, TEST_RAYS)).collect();
        let rays = points.iter().flat_map(|&point| {
            directions.iter().map(move |&way| Ray { camera: self.camera, ..Ray::new(point, way) })
        });
        let hits = renderer.cast(&rays.collect::<Vec<_>>())?;
        // Other objects may intersect a solid or share its floor, so a majority of the rays is enough.
        let enclosure = |hits: &[Option<RayHit>]| {
            let backs: Option<Vec<_>> =
                hits.iter().map(|hit| hit.map(|hit| (!hit.front).then_some(hit.instance))).collect();
            majority(&backs?)
        };
        Ok(hits.chunks_exact(TEST_RAYS as usize).map(enclosure).collect())
    }
}

/// The instance that makes up at least half of a list, if any.
fn majority(instances: &[Option<u32>]) -> Option<u32> {
    let mut sorted: Vec<u32> = instances.iter().flatten().copied().collect();
    sorted.sort_unstable();
    sorted.chunk_by(|a, b| a == b).find(|run| 2 * run.len() >= instances.len()).map(|run| run[0])
}
