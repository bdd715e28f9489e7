//! Views from inside a scene's rooms.

use super::{Framing, GOLDEN_ANGLE, ROOM_FOV, facing, glances, heading};
use crate::xyz::{self, Xyz};
use crate::{Camera, Error, FreeSpace, Pose, Ray, RayHit, Renderer, probe_direction};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::array::from_fn;
use std::f64::consts::TAU;

/// The number of points at which a scene is searched for rooms, and how many must lie in one.
const SURVEY: usize = 4096;
const QUORUM: usize = 8;

/// The number of free positions that are considered.
const POSITIONS: usize = 1024;

/// The number of rays that tell whether a point is in a room. The last points nearly straight down.
const FEELERS: usize = 24;

/// Anything whose walls are typically nearer than this, in metres, is a cavity in an object.
const LEAST_ROOM: f32 = 0.5;

/// The first views are each the best of many candidates, and later ones of few. Beyond those, views repeat, rotated.
const FIRST_VIEWS: usize = 32;
const CANDIDATES: [usize; 2] = [48, 4];
const JUDGED_VIEWS: usize = 1024;

/// How far cameras look down, in radians.
const DIP: f64 = 0.15;

/// The free space indoors.
pub struct Rooms {
    spots: Vec<Spot>,
    /// The typical distance to a wall, in metres.
    scale: f32,
    rng: Xoshiro256PlusPlus,
}

/// A point in a room.
#[derive(Clone, Copy)]
struct Spot {
    position: Xyz,
    /// The median distance to what surrounds it.
    space: f32,
    /// Its height above what is below it.
    height: f32,
    /// Whether every ray from it hit something, and it is in no [body](is_in_body).
    is_sealed: bool,
}

impl Rooms {
    /// The rooms within a box, if it has any.
    pub fn find(scout: &mut Renderer, [low, high]: [Xyz; 2], seed: u64) -> Result<Option<Self>, Error> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut point = || from_fn(|k| (low[k] + rng.random::<f32>() * (high[k] - low[k])).min(high[k]));
        let survey = in_rooms(scout, &(0..SURVEY).map(|_| point()).collect::<Vec<_>>())?;
        // Alcoves and the gaps in a heap hold many points that are nearly enclosed, but few that are fully enclosed.
        let sealed = survey.iter().filter(|spot| spot.is_sealed).count();
        if survey.len() < QUORUM || 5 * sealed < survey.len() {
            return Ok(None);
        }
        let scale = median(survey.iter().map(|spot| spot.space).collect());
        let extreme = |pick: fn(f32, f32) -> f32| {
            from_fn(|k| survey.iter().map(|spot| spot.position[k]).fold(survey[0].position[k], pick))
        };
        let space = FreeSpace { seed, ..FreeSpace::new([extreme(f32::min), extreme(f32::max)], 0.2 * scale) };
        let spots = match scout.sample_free_space(&space, POSITIONS) {
            Ok(positions) => in_rooms(scout, &positions)?,
            // The region has no free space.
            Err(Error::OutOfRange { .. }) => Vec::new(),
            Err(error) => return Err(error),
        };
        Ok((!spots.is_empty()).then_some(Self { spots, scale, rng }))
    }

    pub fn cameras(
        mut self,
        scout: &mut Renderer,
        framing: &Framing,
        count: usize,
    ) -> Result<Vec<Camera>, Error> {
        let judged = (0..count.min(JUDGED_VIEWS)).map(|index| CANDIDATES[usize::from(index >= FIRST_VIEWS)]);
        let candidates: Vec<_> = (0..judged.clone().sum()).map(|_: usize| self.candidate()).collect();
        let cameras: Vec<_> = candidates.iter().map(|&(_, pose)| framing.camera(pose, ROOM_FOV)).collect();
        let interests = glances(scout, &cameras, |hits| self.interest(hits))?;

        let mut scored = candidates.iter().zip(interests).map(|((spot, pose), interest)| {
            let is_at_eye_level = (1.0..2.0).contains(&spot.height);
            (*pose, if is_at_eye_level { interest } else { interest / 2.0 })
        });
        let best = |rivals| scored.by_ref().take(rivals).max_by(|a, b| a.1.total_cmp(&b.1));
        let winners: Vec<_> = judged.filter_map(best).collect();
        let repeated = winners.iter().cycle().take(count).enumerate().map(|(index, (pose, _))| {
            let angle = (index / JUDGED_VIEWS) as f64 * GOLDEN_ANGLE % TAU;
            let turned = Pose::from_axis_angle([0.0, 0.0, 1.0], angle as f32) * *pose;
            framing.camera(turned.with_translation(pose.translation()), ROOM_FOV)
        });
        Ok(repeated.collect())
    }

    fn candidate(&mut self) -> (Spot, Pose) {
        let spot = self.spots[self.rng.random_range(0..self.spots.len() as u32) as usize];
        (spot, facing(spot.position, heading(self.rng.random::<f64>() * TAU, -DIP)))
    }

    /// High for a view of many different surfaces, with little sky and nothing close to the lens.
    fn interest(&self, hits: &[Option<RayHit>]) -> f32 {
        let hits = || hits.iter().flatten();
        let facing = |hit: &RayHit| hit.normal.map(|value| (value * 1.5) as i8);
        let mut surfaces: Vec<_> = hits().map(|hit| (hit.instance, facing(hit))).collect();
        surfaces.sort_unstable();
        surfaces.dedup();
        let openness: f32 = hits().map(|hit| (hit.distance / (2.0 * self.scale)).min(1.0)).sum();
        surfaces.len() as f32 * openness * openness
    }
}

/// The points that have surfaces nearly all around. Inside a solid, those would all be back faces.
fn in_rooms(scout: &mut Renderer, points: &[Xyz]) -> Result<Vec<Spot>, Error> {
    let directions: [Xyz; FEELERS] = from_fn(|k| probe_direction(k as u32, FEELERS as u32));
    let rays: Vec<_> = points.iter().flat_map(|&point| directions.map(|way| Ray::new(point, way))).collect();
    let spot = |(&position, hits): (&Xyz, &[Option<RayHit>])| {
        let distances: Vec<_> = hits.iter().flatten().map(|hit| hit.distance).collect();
        let fronts = hits.iter().flatten().filter(|hit| hit.front).count();
        if 8 * distances.len() < 7 * FEELERS || 4 * fronts < FEELERS {
            return None;
        }
        let below = xyz::scale(directions[FEELERS - 1], hits[FEELERS - 1]?.distance);
        let is_sealed = distances.len() == FEELERS && !is_in_body(hits);
        Some(Spot { position, space: median(distances), height: -below[2], is_sealed })
            .filter(|spot| spot.space >= LEAST_ROOM)
    };
    Ok(points.iter().zip(scout.cast(&rays)?.chunks_exact(FEELERS)).filter_map(spot).collect())
}

/// Whether the only front faces around a point are the ground, which hides the bottom of a solid that stands on it, or
/// belong to a solid that the point is in, as where a bent limb enters a body.
fn is_in_body(hits: &[Option<RayHit>]) -> bool {
    let hits = || hits.iter().flatten();
    let backs = |instance| hits().filter(|hit| hit.instance == instance && !hit.front).count();
    hits().filter(|hit| hit.front && hit.normal[2] < 0.9).all(|hit| 4 * backs(hit.instance) >= FEELERS)
}

fn median(mut values: Vec<f32>) -> f32 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f32::total_cmp).1
}
