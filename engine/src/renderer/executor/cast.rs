//! Tracing users' own rays.

use super::Executor;
use crate::renderer::plan::FramePlan;
use crate::renderer::rays::{HIT_WORDS, RAY, Ray, RayHit};
use crate::renderer::world::World;
use crate::renderer::{DeviceHits, RayBatch, RayWorlds};
use crate::{Error, Input, host};
use bitray_core::kernel::{BATCH_ANSWER_WORDS, Cast, CastRay};
use bitray_core::lanes::{Host, each};
use bitray_core::layout::Buffer;
use rayon::prelude::*;
use std::ops::Range;

/// The most rays in one launch, which keeps their records in the host's cache.
const CHUNK: usize = 1 << 17;

/// Converting rays takes longer than a GPU takes to trace them, so it runs in parallel, in tasks of this many rays.
const PIECE: usize = 1 << 12;

impl Executor {
    /// Traces each ray, and has `read` decode the words of its answer.
    pub fn cast<T: Send>(
        &mut self,
        world: &mut World,
        cast: Cast,
        rays: &[Ray],
        read: impl Fn(&[u32]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let plan = self.begin_cast(world, check(world, rays)?)?;
        self.cast_records(world, &plan, cast, rays, Ray::record, read)
    }

    /// The same for anything that has a valid ray's record, once its camera is [placed](Self::begin_cast).
    pub fn cast_records<R: Sync, T: Send>(
        &mut self,
        world: &World,
        plan: &FramePlan,
        cast: Cast,
        rays: &[R],
        record: impl Fn(&R) -> CastRay<Host> + Sync,
        read: impl Fn(&[u32]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let mut answers = host::with_capacity(rays.len(), "the rays' hits")?;
        for rays in rays.chunks(CHUNK) {
            let words = self.launch_cast(world, plan, cast, rays, &record)?;
            self.queue.download(Buffer::Answers, words)?;
            answers.par_extend(self.answers(cast, words).map(&read));
        }
        self.sync(&plan.settings)?;
        Ok(answers)
    }

    /// The closest hit of each ray, without blocking a browser.
    pub async fn cast_async(
        &mut self,
        world: &mut World,
        rays: &[Ray],
    ) -> Result<Vec<Option<RayHit>>, Error> {
        let plan = self.begin_cast(world, check(world, rays)?)?;
        let mut hits = host::with_capacity(rays.len(), "the rays' hits")?;
        for rays in rays.chunks(CHUNK) {
            let words = self.launch_cast(world, &plan, Cast::Closest, rays, Ray::record)?;
            self.download_async(&plan.settings, vec![(Buffer::Answers, words)]).await?;
            hits.par_extend(self.answers(Cast::Closest, words).map(RayHit::decode));
        }
        Ok(hits)
    }

    /// Starts tracing a batch, and says where its hits will be.
    pub fn cast_batch(&mut self, world: &mut World, rays: &RayBatch) -> Result<DeviceHits, Error> {
        let (count, (cameras, arguments)) = (rays.origins.length(), rays.check(world)?);
        let plan = self.begin_cast(world, cameras)?;
        self.queue.reserve(Buffer::Input, count * 7)?;
        self.queue.reserve(Buffer::Answers, count * BATCH_ANSWER_WORDS as usize)?;
        let address = self.queue.address(Buffer::Answers);
        let address =
            address.ok_or(Error::Unsupported("this backend does not share its memory; call cast instead"))?;
        rays.origins.send(self.queue(), Buffer::Input, 0)?;
        rays.directions.send(self.queue(), Buffer::Input, count * 3)?;
        if let RayWorlds::Each(cameras) = rays.worlds {
            cameras.send(self.queue(), Buffer::Input, count * 6)?;
        }
        self.may_fault = true;
        self.launcher(world, &plan).0.run(plan.cast_kernel(Cast::Batch), count as u32, arguments)?;
        self.queue.submit()?;
        Ok(DeviceHits::new(address, count))
    }

    /// Uploads the world, and places some cameras and the parts that they see.
    pub fn begin_cast(&mut self, world: &mut World, cameras: Range<u32>) -> Result<FramePlan, Error> {
        let plan = FramePlan::new(world);
        self.upload(world)?;
        self.launcher(world, &plan).0.place_for_query(world, cameras)?;
        Ok(plan)
    }

    /// Returns the number of words in all the answers.
    fn launch_cast<R: Sync>(
        &mut self,
        world: &World,
        plan: &FramePlan,
        cast: Cast,
        rays: &[R],
        record: impl Fn(&R) -> CastRay<Host> + Sync,
    ) -> Result<usize, Error> {
        let words_of = |ray: &R| each(record(ray).quads(), |quad| each(quad, |word| word.0));
        let mut records = host::with_capacity(rays.len(), "the rays")?;
        records.par_extend(rays.par_iter().with_min_len(PIECE).map(words_of));
        let (input, words) = (records.as_flattened().as_flattened(), rays.len() * answer_words(cast));
        self.queue.reserve(Buffer::Input, input.len())?;
        self.queue.reserve(Buffer::Answers, words)?;
        self.queue.write(Buffer::Input, 0, input)?;
        self.launcher(world, plan).0.run(plan.cast_kernel(cast), rays.len() as u32, ())?;
        Ok(words)
    }

    /// Each ray's answer, in the first `words` of the download.
    fn answers(&self, cast: Cast, words: usize) -> impl IndexedParallelIterator<Item = &[u32]> {
        self.queue.downloaded(Buffer::Answers)[..words]
            .par_chunks_exact(answer_words(cast))
            .with_min_len(PIECE)
    }
}

/// Fails unless the rays are valid, and gives the range of their cameras.
fn check(world: &World, rays: &[Ray]) -> Result<Range<u32>, Error> {
    Input::from(rays).check(rays.len(), &RAY)?;
    let cameras = rays.par_iter().with_min_len(PIECE).map(|ray| [ray.camera; 2]);
    let [first, last] = cameras.reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
    world.check_camera(last).map(|()| first..last + 1)
}

fn answer_words(cast: Cast) -> usize {
    match cast {
        Cast::Closest | Cast::Next | Cast::Batch => HIT_WORDS,
        Cast::Occlusion | Cast::Touch => 1,
    }
}
