//! Random positions that are clear of everything.

use super::{Ball, Ray, RayHit, Renderer};
use crate::{Error, host, probe_direction};
use bitray_core::hit::Rank;
use bitray_core::kernel::{Cast, CastRay};
use bitray_core::lanes::{Float, Host, Uint};
use bitray_core::xyz::Xyz;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::collections::BTreeMap;

/// A search tests this many candidates at first, and then twice as many each time.
const FIRST_CANDIDATES: usize = 8;

/// An instance that holds under a quarter of the first so many candidates is no room. For any other, more decide.
const SURVEYS: [usize; 2] = [64, 1024];

/// About this many candidates are tested together, of all searches.
const ROUND: usize = 1 << 15;

/// A search gives up after this many candidates in a row with no free position.
const PATIENCE: usize = 1 << 16;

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

    fn check(&self) -> Result<(), Error> {
        let [low, high] = self.region;
        let is_box = (0..3)
            .all(|k| low[k] <= high[k] && low[k].abs().max(high[k].abs()) <= bitray_core::MAX_COORDINATE);
        let region = format_args!("{:?}", self.region);
        Error::require(is_box, "the region", region, "a least and a greatest corner within 2^24 m")
    }
}

/// A random point, and what was found out about it.
struct Candidate {
    point: Xyz,
    is_clear: bool,
    /// The instances that it is inside.
    enclosures: Vec<u32>,
}

/// One space's search. Its positions are the first of its candidates that are free, however many are tested at a time.
struct Search<'a> {
    space: &'a FreeSpace,
    rng: Xoshiro256PlusPlus,
    /// The candidates that the surveys need, and then those that await a verdict.
    candidates: Vec<Candidate>,
    /// The index of the first of those that await one.
    next: usize,
    rooms: BTreeMap<u32, bool>,
    positions: Vec<Xyz>,
    failures: usize,
}

/// `count` free positions in each space.
pub fn sample(renderer: &mut Renderer, spaces: &[FreeSpace], count: usize) -> Result<Vec<Vec<Xyz>>, Error> {
    spaces.iter().try_for_each(FreeSpace::check)?;
    host::require_room(spaces.len() as u128 * count as u128 * size_of::<Xyz>() as u128, "the positions")?;
    let mut found = Vec::with_capacity(spaces.len());
    for spaces in spaces.chunks(ROUND / FIRST_CANDIDATES) {
        let mut searches: Vec<_> = spaces.iter().map(Search::new).collect();
        while test_round(renderer, &mut searches, count)? {}
        found.extend(searches.into_iter().map(|search| search.positions));
    }
    Ok(found)
}

/// Tests more candidates for the searches that need them, and says whether there were any.
fn test_round(renderer: &mut Renderer, searches: &mut [Search], count: usize) -> Result<bool, Error> {
    let (mut balls, mut owners) = (Vec::new(), Vec::new());
    for (search, index) in searches.iter_mut().zip(0..) {
        if balls.len() < ROUND {
            balls.extend(search.draw(count));
            owners.resize(balls.len(), index);
        }
    }
    if balls.is_empty() {
        return Ok(false);
    }
    let (clear, enclosures) = (renderer.are_clear(&balls)?, enclosures(renderer, &balls)?);
    for (((ball, is_clear), enclosures), owner) in balls.iter().zip(clear).zip(enclosures).zip(owners) {
        let search: &mut Search = &mut searches[owner];
        search.candidates.push(Candidate { point: ball.center, is_clear, enclosures });
    }
    searches.iter_mut().try_for_each(|search| search.judge(count)).map(|()| true)
}

impl<'a> Search<'a> {
    fn new(space: &'a FreeSpace) -> Self {
        let (rng, rooms) = (Xoshiro256PlusPlus::seed_from_u64(space.seed), BTreeMap::new());
        Self { space, rng, candidates: Vec::new(), next: 0, rooms, positions: Vec::new(), failures: 0 }
    }

    /// Its next candidates, unless it has `count` positions.
    fn draw(&mut self, count: usize) -> impl Iterator<Item = Ball> {
        let (FreeSpace { region: [low, high], clearance, camera, .. }, lacking) =
            (*self.space, count - self.positions.len());
        let wanted =
            if lacking == 0 { 0 } else { self.candidates.len().max(lacking).clamp(FIRST_CANDIDATES, ROUND) };
        (0..wanted).map(move |_| {
            let center = [0, 1, 2].map(|k| low[k] + self.rng.random::<f32>() * (high[k] - low[k]));
            Ball { center, clearance, camera }
        })
    }

    /// Takes or drops candidates in order, up to one that needs a survey which is not yet complete.
    fn judge(&mut self, count: usize) -> Result<(), Error> {
        while self.positions.len() < count
            && self.next < self.candidates.len()
            && let Some(is_free) = self.is_free(self.next)
        {
            self.positions.extend(is_free.then_some(self.candidates[self.next].point));
            (self.next, self.failures) = (self.next + 1, if is_free { 0 } else { self.failures + 1 });
            let requirement = "smaller, as the region has no free space for it";
            Error::require(self.failures < PATIENCE, "the clearance", self.space.clearance, requirement)?;
        }
        if self.positions.len() == count {
            self.candidates = Vec::new();
        } else if self.next > SURVEYS[1] {
            self.candidates.drain(SURVEYS[1]..self.next);
            self.next = SURVEYS[1];
        }
        Ok(())
    }

    fn is_free(&mut self, index: usize) -> Option<bool> {
        let Candidate { is_clear, enclosures, .. } = &self.candidates[index];
        for instance in enclosures.iter().filter(|_| *is_clear) {
            let is_room = self.rooms.get(instance).copied().or_else(|| self.survey(*instance))?;
            self.rooms.insert(*instance, is_room);
            if !is_room {
                return Some(false);
            }
        }
        Some(*is_clear)
    }

    /// Whether an instance is a room, if enough candidates are tested to tell.
    fn survey(&self, instance: u32) -> Option<bool> {
        let inside = |first: usize| -> Option<Vec<Xyz>> {
            let held = self.candidates.get(..first)?.iter().filter(|it| it.enclosures.contains(&instance));
            Some(held.map(|candidate| candidate.point).collect())
        };
        if 4 * inside(SURVEYS[0])?.len() < SURVEYS[0] {
            return Some(false);
        }
        let (inside, [low, high]) = (inside(SURVEYS[1])?, self.space.region);
        let spans = |k: usize| {
            let values = || inside.iter().map(|point| point[k]);
            values().fold(f32::MIN, f32::max) - values().fold(f32::MAX, f32::min)
                >= (high[k] - low[k]) * ROOM_SPAN
        };
        Some(2 * inside.len() >= SURVEYS[1] && (0..3).all(spans))
    }
}

/// For each ball's centre, the instances that it is inside, by their winding numbers along rays through everything.
/// Their cameras must be valid.
fn enclosures(Renderer { executor, world }: &mut Renderer, points: &[Ball]) -> Result<Vec<Vec<u32>>, Error> {
    let cameras = || points.iter().map(|ball| ball.camera);
    let plan =
        executor.begin_cast(world, cameras().fold(u32::MAX, u32::min)..cameras().fold(0, u32::max) + 1)?;
    let directions: Vec<_> = (0..TEST_RAYS).map(|k| probe_direction(k, TEST_RAYS)).collect();
    let rays = points.iter().flat_map(|&Ball { center, camera, .. }| {
        directions.iter().map(move |&way| Ray { camera, ..Ray::new(center, way) }.record())
    });
    let mut under_way: Vec<_> = rays.enumerate().collect();
    // For each point, an instance, a ray and 1 for each exit, and -1 for each entry.
    let mut crossings = vec![Vec::new(); points.len()];
    while !under_way.is_empty() {
        let hits =
            executor.cast_records(world, &plan, Cast::Next, &under_way, |&(_, ray)| ray, RayHit::decode)?;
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
        let is_exit = |along: &&[(u32, usize, i32)]| along.iter().map(|crossing| crossing.2).sum::<i32>() > 0;
        let encloses =
            |of: &&[(u32, usize, i32)]| of.chunk_by(|a, b| a.1 == b.1).filter(is_exit).count() >= QUORUM;
        crossings.chunk_by(|a, b| a.0 == b.0).filter(encloses).map(|of| of[0].0).collect()
    };
    Ok(crossings.into_iter().map(enclosing).collect())
}
