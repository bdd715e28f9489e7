//! Saving a progressive render, and resuming it on any backend.

use super::Executor;
use crate::renderer::Checkpoint;
use crate::renderer::plan::{FilmLayout, FramePlan, Tiling};
use crate::renderer::world::{Scope, World};
use crate::{Error, Settings, host};
use bitray_core::PIXEL_VERSION;
use bitray_core::layout::Buffer;

const IN_PARTS: Error =
    Error::Unsupported("checkpoints need a batch that fits the device whole; use fewer cameras");

impl Executor {
    pub fn checkpoint(&mut self, world: &mut World, plan: &FramePlan) -> Result<Vec<u8>, Error> {
        let layout = whole_film(world, plan)?;
        let (samples, words) = (self.film.samples_of(world), layout.means as usize * 4);
        if samples == 0 {
            return Err(Error::Misuse(
                "there are no samples to save; render first, and set nothing after that",
            ));
        }
        if self.layout.is_in_parts() {
            return Err(IN_PARTS);
        }
        let fingerprint = self.fingerprint(world, plan, Scope::Samples)?;
        self.queue.download(Buffer::Film, words)?;
        Checkpoint::encode(
            &plan.settings,
            samples,
            fingerprint,
            &self.queue.downloaded(Buffer::Film)[..words],
        )
    }

    pub fn resume(
        &mut self,
        world: &mut World,
        plan: &FramePlan,
        checkpoint: &Checkpoint,
    ) -> Result<(), Error> {
        let (layout, Settings { width, height, cameras, .. }) = (whole_film(world, plan)?, plan.settings);
        Err(Error::Checkpoint(if checkpoint.pixel_version() != PIXEL_VERSION {
            "it has another pixel version, so it can be opened, but samples cannot be added to it; start a new one"
        } else if checkpoint.size() != [width, height, cameras] {
            "it has another size or number of cameras"
        } else if checkpoint.film.len() < layout.means as usize * 16 {
            "it has no albedo and normals, which these settings need"
        } else if checkpoint.fingerprint() != self.fingerprint(world, plan, Scope::Samples)? {
            "it was rendered with another scene, other cameras, another seed or other settings"
        } else {
            return self.restore(world, plan, checkpoint);
        }))
    }

    /// Fills the film from a checkpoint that has its planes, and launches its frame.
    pub fn restore(
        &mut self,
        world: &mut World,
        plan: &FramePlan,
        checkpoint: &Checkpoint,
    ) -> Result<(), Error> {
        let layout = whole_film(world, plan)?;
        let mut film = host::zeroed::<u32>(layout.means as usize * 4, "a checkpoint")?;
        let bytes = bytemuck::cast_slice_mut(&mut film);
        bytes.copy_from_slice(&checkpoint.film[..bytes.len()]);
        self.reserve_outputs(world)?;
        self.queue.reserve(Buffer::Film, layout.quads as usize * 4)?;
        self.queue.write(Buffer::Film, 0, &film)?;
        self.film.keep_samples(world, checkpoint.samples());
        self.launch(world, plan, 0)
    }

    pub fn fingerprint(&mut self, world: &mut World, plan: &FramePlan, scope: Scope) -> Result<u64, Error> {
        self.place(world, plan)?;
        Ok(world.fingerprint(self.queue(), scope)?.short())
    }
}

/// The layout of a film that can be saved: a progressive one, which the device holds whole.
fn whole_film(world: &World, plan: &FramePlan) -> Result<FilmLayout, Error> {
    let (tiling, layout) =
        (Tiling::new(plan, world.store())?, FilmLayout::new(&plan.settings, plan.settings.cameras));
    if !plan.settings.progressive || layout.means == 0 {
        Err(Error::Misuse("checkpoints need a progressive renderer with colour"))
    } else if tiling.parts > 1 {
        Err(IN_PARTS)
    } else {
        Ok(layout)
    }
}
