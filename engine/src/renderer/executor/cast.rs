//! Tracing users' own rays.

use super::Executor;
use crate::renderer::plan::FramePlan;
use crate::renderer::rays::{HIT_WORDS, RAY, Ray, RayHit};
use crate::renderer::world::World;
use crate::{Error, Input, host};
use bitray_core::kernel::{Cast, CastRay};
use bitray_core::lanes::{Host, each};
use bitray_core::layout::Buffer;
use rayon::prelude::*;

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
        check(world, rays)?;
        self.cast_records(world, cast, rays, Ray::record, read)
    }

    /// The same for anything that has a valid ray's record.
    pub fn cast_records<R: Sync, T: Send>(
        &mut self,
        world: &mut World,
        cast: Cast,
        rays: &[R],
        record: impl Fn(&R) -> CastRay<Host> + Sync,
        read: impl Fn(&[u32]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let plan = self.begin_cast(world)?;
        let mut answers = host::with_capacity(rays.len(), "the rays' hits")?;
        for rays in rays.chunks(CHUNK) {
            let words = self.launch_cast(world, &plan, cast, rays, &record)?;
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
        check(world, rays)?;
        let plan = self.begin_cast(world)?;
        let mut hits = host::with_capacity(rays.len(), "the rays' hits")?;
        for rays in rays.chunks(CHUNK) {
            let words = self.launch_cast(world, &plan, Cast::Closest, rays, Ray::record)?;
            self.download_async(&plan.settings, vec![(Buffer::Answers, words)]).await?;
            hits.par_extend(self.answers(Cast::Closest, words).map(RayHit::decode));
        }
        Ok(hits)
    }

    /// Uploads the world, and places its cameras and parts.
    fn begin_cast(&mut self, world: &mut World) -> Result<FramePlan, Error> {
        let plan = FramePlan::new(world);
        self.place(world, &plan)?;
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

fn check(world: &World, rays: &[Ray]) -> Result<(), Error> {
    Input::from(rays).check(rays.len(), &RAY)?;
    world.check_camera(rays.par_iter().with_min_len(PIECE).map(|ray| ray.camera).max().unwrap_or(0))
}

fn answer_words(cast: Cast) -> usize {
    match cast {
        Cast::Closest | Cast::Next => HIT_WORDS,
        Cast::Occlusion | Cast::Touch => 1,
    }
}
