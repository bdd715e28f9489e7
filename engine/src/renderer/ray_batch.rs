//! Rays and their hits as separate arrays, which may stay on the device.

use super::world::World;
use crate::input::{Rule, first_invalid};
use crate::{DeviceArray, Error, Input};
use bitray_core::kernel::{BATCH_ANSWER_WORDS, CastBatch};
use bitray_core::lanes::{Float, Host, Uint, Vec3};
use bitray_core::xyz::Xyz;
use std::ops::Range;

/// The most rays in a batch, whose words must have indices of 32 bits.
const MAX_RAYS: usize = 1 << 28;

const ORIGIN: Rule<Xyz> = Rule {
    singular: "ray origin",
    plural: "ray origins",
    requirement: "finite, and within 2^24 m of the origin",
    first_invalid: |values| {
        first_invalid(values, |&origin| CastBatch::<Host>::is_valid(origin.into(), Vec3::splat(1.0)).0)
    },
};

const DIRECTION: Rule<Xyz> = Rule {
    singular: "ray direction",
    plural: "ray directions",
    requirement: "from 2^-40 to 2^60 in length",
    first_invalid: |values| {
        first_invalid(values, |&way| CastBatch::<Host>::is_valid(Vec3::splat(0.0), way.into()).0)
    },
};

const CAMERA: Rule<i32> = Rule {
    singular: "ray's camera",
    plural: "rays' cameras",
    requirement: "the index of a camera",
    first_invalid: |_| None,
};

/// Rays to cast, in host or device memory.
#[derive(Clone, Copy, Debug)]
pub struct RayBatch<'a> {
    /// Where each starts, in the world.
    pub origins: Input<'a, Xyz>,
    /// Where each goes.
    pub directions: Input<'a, Xyz>,
    /// Hits count beyond this many metres.
    pub near: f32,
    /// Hits count up to this many metres.
    pub far: f32,
    /// Whose scene and overlays each sees, at shutter close.
    pub worlds: RayWorlds<'a>,
}

/// The camera whose world each ray of a batch sees.
#[derive(Clone, Copy, Debug)]
pub enum RayWorlds<'a> {
    /// One camera for them all.
    One(u32),
    /// Every camera in turn, with an equal share of the rays.
    All,
    /// A camera for each ray.
    Each(Input<'a, i32>),
}

impl<'a> RayBatch<'a> {
    /// Endless rays through the first camera's world.
    pub fn new(origins: impl Into<Input<'a, Xyz>>, directions: impl Into<Input<'a, Xyz>>) -> Self {
        Self {
            origins: origins.into(),
            directions: directions.into(),
            near: 0.0,
            far: f32::INFINITY,
            worlds: RayWorlds::One(0),
        }
    }

    /// Fails unless it is valid as far as the host can see. Gives the range of its cameras, and its kernel's arguments.
    pub(super) fn check(&self, world: &World) -> Result<(Range<u32>, CastBatch<Host>), Error> {
        let (count, all) = (self.origins.length(), world.settings().cameras);
        Error::require((1..=MAX_RAYS).contains(&count), "the number of rays", count, "from 1 to 2^28")?;
        self.origins.check(count, &ORIGIN)?;
        self.directions.check(count, &DIRECTION)?;
        Error::require((0.0..=self.far).contains(&self.near), "near", self.near, "from 0 to far")?;
        let (cameras, each) = match self.worlds {
            RayWorlds::One(camera) => {
                (world.check_camera(camera).map(|()| camera..camera + 1)?, count as u32)
            }
            RayWorlds::All => {
                let requirement = format_args!("a multiple of the {all} cameras");
                Error::require(count.is_multiple_of(all as usize), "the number of rays", count, requirement)?;
                (0..all, count as u32 / all)
            }
            RayWorlds::Each(cameras) => {
                cameras.check(count, &CAMERA)?;
                if let Input::Host(cameras) = cameras
                    && let Some(index) = first_invalid(cameras, |&camera| (camera as u32) < all)
                {
                    return Err(CAMERA.refusal(index, &cameras[index]));
                }
                (0..all, 0)
            }
        };
        let [near, far] = [self.near, self.far].map(|limit| Float(limit.min(f32::MAX)).flush_to_zero());
        Ok((
            cameras.clone(),
            CastBatch { near, far, first_camera: Uint(cameras.start), rays_per_camera: Uint(each) },
        ))
    }
}

/// Where the hits of a batch are, as words in the device's own memory.
///
/// They are complete after [`sync`](super::Renderer::sync), or for later work on
/// [`cuda_stream`](super::Renderer::cuda_stream). The next query overwrites them, and may move them.
#[derive(Clone, Copy, Debug)]
pub struct DeviceHits {
    /// The bits of each distance in metres, or of +inf for a miss.
    pub distance: DeviceArray<u32>,
    /// Each instance id, or [`MISS`](bitray_core::ids::MISS).
    pub instance: DeviceArray<u32>,
    /// Each [triangle](super::RayHit::triangle), likewise.
    pub triangle: DeviceArray<u32>,
    /// Each semantic class, likewise.
    pub class: DeviceArray<u32>,
    /// The bits of three numbers for each: the unit geometric normal that faces the ray, or zero.
    pub normal: DeviceArray<u32>,
}

impl DeviceHits {
    /// Those of `count` rays, in a buffer at an address.
    pub(super) fn new(address: u64, count: usize) -> Self {
        // SAFETY: the buffer has these words. The renderer never reads an `Input` of `u32`.
        let array = |nth: usize, words: usize| unsafe {
            DeviceArray::new(address + (nth * count * 4) as u64, count * words)
        };
        let [distance, instance, triangle, class] = [0, 1, 2, 3].map(|nth| array(nth, 1));
        Self { distance, instance, triangle, class, normal: array(4, BATCH_ANSWER_WORDS as usize - 4) }
    }
}
