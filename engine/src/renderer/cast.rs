//! Users' own rays.

use super::Renderer;
use crate::input::{Rule, first_invalid};
use crate::{Error, Input};
use bitray_core::MAX_COORDINATE;
use bitray_core::kernel::{Answer, Cast, CastRay, Kernel};
use bitray_core::lanes::{Float, Host, Uint, Vec3, each};
use bitray_core::layout::{Buffer, NONE, decode};
use bitray_core::xyz::{self, Xyz};
use rayon::prelude::*;

/// The most rays in one launch, which keeps their records in the host's cache.
const CHUNK: usize = 1 << 17;

/// Converting rays takes longer than a GPU takes to trace them, so threads share it in pieces of this many.
const PIECE: usize = 1 << 12;

const HIT_WORDS: usize = Answer::<Host>::QUADS as usize * 4;

const RULE: Rule<Ray> = Rule {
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
    /// Where it goes, at any length but zero.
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
}

/// What a ray hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayHit {
    /// How far along it, in metres.
    pub distance: f32,
    /// The instance id.
    pub instance: u32,
    /// The triangle's index in its mesh.
    pub triangle: u32,
    /// The semantic class.
    pub class: u32,
    /// The unit geometric normal that faces the ray.
    pub normal: Xyz,
    /// Whether the ray met the outside of the triangle, by its winding.
    pub front: bool,
}

impl Renderer {
    /// The nearest hit of each ray, in the world as it is now set. It waits for the device.
    pub fn cast(&mut self, rays: &[Ray]) -> Result<Vec<Option<RayHit>>, Error> {
        self.answer(Cast::Closest, rays, HIT_WORDS, read_hit)
    }

    /// Like [`cast`](Self::cast), without blocking a browser.
    pub async fn cast_async(&mut self, rays: &[Ray]) -> Result<Vec<Option<RayHit>>, Error> {
        self.prepare_cast(rays)?;
        let mut hits = Vec::with_capacity(rays.len());
        for rays in rays.chunks(CHUNK) {
            self.launch_cast(Cast::Closest, rays, HIT_WORDS)?;
            self.download_async(vec![(Buffer::Answers, rays.len() * HIT_WORDS)]).await?;
            hits.par_extend(self.answers(rays, HIT_WORDS).map(read_hit));
        }
        Ok(hits)
    }

    /// Whether each ray hits anything. It is faster than [`cast`](Self::cast).
    pub fn occluded(&mut self, rays: &[Ray]) -> Result<Vec<bool>, Error> {
        self.answer(Cast::Occlusion, rays, 1, |words| words[0] != 0)
    }

    /// Whether each point is at least `clearance` metres from every surface of a camera's world.
    pub fn is_clear(&mut self, camera: u32, points: &[Xyz], clearance: f32) -> Result<Vec<bool>, Error> {
        Error::require(clearance >= 0.0, "the clearance", clearance, "0 or more")?;
        let balls: Vec<_> = points
            .iter()
            .map(|&point| Ray { far: clearance, camera, ..Ray::new(point, [1.0, 0.0, 0.0]) })
            .collect();
        self.answer(Cast::Touch, &balls, 1, |words| words[0] == 0)
    }

    fn answer<T: Send>(
        &mut self,
        cast: Cast,
        rays: &[Ray],
        words: usize,
        read: impl Fn(&[u32]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        self.prepare_cast(rays)?;
        let mut answers = Vec::with_capacity(rays.len());
        for rays in rays.chunks(CHUNK) {
            self.launch_cast(cast, rays, words)?;
            self.queue.download(Buffer::Answers, rays.len() * words)?;
            answers.par_extend(self.answers(rays, words).map(&read));
        }
        self.sync()?;
        Ok(answers)
    }

    fn prepare_cast(&mut self, rays: &[Ray]) -> Result<(), Error> {
        Input::from(rays).check(rays.len(), &RULE)?;
        self.rigs.check(rays.par_iter().with_min_len(PIECE).map(|ray| ray.camera).max().unwrap_or(0))?;
        self.prepare()
    }

    fn launch_cast(&mut self, cast: Cast, rays: &[Ray], words: usize) -> Result<(), Error> {
        let words_of = |ray| each(record(ray).quads(), |quad| each(quad, |word| word.0));
        let records: Vec<_> = rays.par_iter().with_min_len(PIECE).map(words_of).collect();
        let input = records.as_flattened().as_flattened();
        self.queue.reserve(Buffer::Input, input.len())?;
        self.queue.reserve(Buffer::Answers, rays.len() * words)?;
        self.queue.write(Buffer::Input, 0, input)?;
        self.run(
            Kernel::Cast(self.settings.geometry_features(self.features), cast),
            rays.len() as u32,
            self.parameters(),
        )
    }

    /// The words that were downloaded for each ray.
    fn answers(&self, rays: &[Ray], words: usize) -> impl IndexedParallelIterator<Item = &[u32]> {
        self.queue.downloaded(Buffer::Answers)[..rays.len() * words]
            .par_chunks_exact(words)
            .with_min_len(PIECE)
    }
}

fn read_hit(words: &[u32]) -> Option<RayHit> {
    let Answer { distance, instance, triangle, class, normal, front } = decode(words.as_chunks().0);
    (instance.0 != NONE).then_some(RayHit {
        distance: f32::from_bits(distance.0),
        instance: instance.0,
        triangle: triangle.0,
        class: class.0,
        normal: normal.into(),
        front: front.0,
    })
}

#[inline(always)]
fn record(ray: &Ray) -> CastRay<Host> {
    let [near, far] = each([ray.near, ray.far], |limit| Float(limit.min(f32::MAX)).tidy());
    // Kernels can normalise anything from 2^-70 up, but users' directions may be of any size.
    let reach = xyz::reach(ray.direction);
    let direction =
        if (1e-6..1e6).contains(&reach) { ray.direction } else { each(ray.direction, |value| value / reach) };
    CastRay {
        origin: ray.origin.into(),
        direction: Vec3::from(direction).tidy(),
        near,
        far,
        camera: Uint(ray.camera),
    }
}
