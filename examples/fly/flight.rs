//! A steady flight along a closed path.

use bitray::Pose;
use bitray::xyz::{self, Xyz};

/// In metres a second, and metres a second squared.
const SPEED: f32 = 1.5;
const GRAVITY: f32 = 9.81;

/// The time over which headings and accelerations are taken, in seconds, which smooths the path's corners.
const SMOOTHING: f32 = 0.35;

/// The follower is this many seconds behind, and this many metres above.
const LAG: f32 = 0.42;
const RISE: f32 = 0.3;

pub struct Flight {
    /// Each straight leg's ends and length.
    legs: Vec<(Xyz, Xyz, f32)>,
}

impl Flight {
    pub fn new(waypoints: &[Xyz]) -> Self {
        let legs = waypoints.iter().zip(waypoints.iter().cycle().skip(1));
        Self { legs: legs.map(|(&from, &to)| (from, to, xyz::length(xyz::sub(to, from)))).collect() }
    }

    fn position(&self, time: f32) -> Xyz {
        let mut remaining = (SPEED * time).rem_euclid(self.legs.iter().map(|leg| leg.2).sum());
        for &(from, to, length) in &self.legs {
            if remaining < length {
                return xyz::add(from, xyz::scale(xyz::sub(to, from), remaining / length));
            }
            remaining -= length;
        }
        self.legs[0].0
    }

    /// The drone faces the way that it flies, and leans as its thrust must to turn and to beat drag.
    pub fn drone(&self, time: f32) -> Pose {
        let [before, now, after] = [-SMOOTHING, 0.0, SMOOTHING].map(|offset| self.position(time + offset));
        let heading = xyz::normalize(xyz::sub(after, before));
        let turning = xyz::scale(xyz::sub(xyz::sub(after, now), xyz::sub(now, before)), SMOOTHING.powi(-2));
        let up = xyz::normalize(xyz::add(xyz::add(turning, heading), [0.0, 0.0, GRAVITY]));
        let left = xyz::normalize(xyz::cross(up, heading));
        Pose::from_axes([xyz::cross(left, up), left, up], now)
    }

    /// A level camera on the same path, which looks over the drone.
    pub fn follower(&self, time: f32) -> Pose {
        let above = |time: f32, height: f32| xyz::add(self.position(time), [0.0, 0.0, height]);
        Pose::looking_at(above(time - LAG, RISE), above(time + 0.1, 0.3 * RISE))
    }
}
