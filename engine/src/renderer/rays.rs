//! Users' own rays and their hits, and their conversion to and from kernel records.

use crate::input::{Rule, first_invalid};
use bitray_core::MAX_COORDINATE;
use bitray_core::hit::Rank;
use bitray_core::kernel::{Answer, CastRay};
use bitray_core::lanes::{Float, Host, Uint, Vec3, each};
use bitray_core::layout::{NONE, decode};
use bitray_core::xyz::{self, Xyz};

pub const HIT_WORDS: usize = Answer::<Host>::QUADS as usize * 4;

pub const RAY: Rule<Ray> = Rule {
    singular: "ray",
    plural: "rays",
    requirement: "finite and within 2^24 m of the origin, with a direction and with 0 <= near <= far",
    first_invalid: |rays| {
        first_invalid(rays, |ray| {
            let in_range = ray.origin.iter().all(|value| value.abs() <= MAX_COORDINATE);
            let has_direction =
                ray.direction.iter().all(|value| value.is_finite()) && ray.direction != [0.0; 3];
            in_range && has_direction && (0.0..=ray.far).contains(&ray.near)
        })
    },
};

/// A ray to cast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts, in the world.
    pub origin: Xyz,
    /// Its direction, of any length but zero.
    pub direction: Xyz,
    /// Hits count beyond this many metres.
    pub near: f32,
    /// Hits count up to this many metres.
    pub far: f32,
    /// The camera whose scene and overlays it sees, at shutter close.
    pub camera: u32,
}

impl Ray {
    /// An endless ray through the first camera's world.
    pub fn new(origin: impl Into<Xyz>, direction: impl Into<Xyz>) -> Self {
        Self { origin: origin.into(), direction: direction.into(), near: 0.0, far: f32::INFINITY, camera: 0 }
    }

    #[inline(always)]
    pub(super) fn record(&self) -> CastRay<Host> {
        let [near, far] = each([self.near, self.far], |limit| Float(limit.min(f32::MAX)).flush_to_zero());
        // Kernels can normalise anything from 2^-70 up, but users' directions may be of any size.
        let reach = xyz::reach(self.direction);
        let direction = if (1e-6..1e6).contains(&reach) {
            self.direction
        } else {
            each(self.direction, |value| value / reach)
        };
        CastRay {
            origin: self.origin.into(),
            direction: Vec3::from(direction).flush_to_zero(),
            start: Rank::beyond(near),
            far,
            camera: Uint(self.camera),
        }
    }
}

/// A ball to test for free space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ball {
    /// Its centre, in the world.
    pub center: Xyz,
    /// The least distance to any surface, in metres.
    pub clearance: f32,
    /// The camera whose scene and overlays count.
    pub camera: u32,
}

impl Ball {
    /// The ray from which a kernel reads it.
    pub(super) fn ray(&self) -> Ray {
        Ray { far: self.clearance, camera: self.camera, ..Ray::new(self.center, [1.0, 0.0, 0.0]) }
    }
}

/// What a ray hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayHit {
    /// The distance along the ray, in metres.
    pub distance: f32,
    /// The instance id.
    pub instance: u32,
    /// The triangle's index in its mesh. On a shape, 0 to 5 for a flat face toward +X, -X, +Y, -Y, +Z or -Z, and 6 for the
    /// curved one.
    pub triangle: u32,
    /// The semantic class.
    pub class: u32,
    /// The unit geometric normal that faces the ray.
    pub normal: Xyz,
    /// Whether the ray met the outside of a shape, or of a triangle by its winding.
    pub front: bool,
}

impl RayHit {
    pub(super) fn decode(words: &[u32]) -> Option<Self> {
        let Answer { distance, instance, triangle, class, normal, front } = decode(words.as_chunks().0);
        (instance.0 != NONE).then_some(Self {
            distance: f32::from_bits(distance.0),
            instance: instance.0,
            triangle: triangle.0,
            class: class.0,
            normal: normal.into(),
            front: front.0,
        })
    }
}
