//! Renders a batch that does not fit its device a few cameras at a time, and gathers the outputs in host memory.

use super::Executor;
use crate::renderer::plan::{FramePlan, Tiling, memory};
use crate::renderer::world::World;
use crate::{Error, host};
use bitray_core::layout::Buffer;

impl Executor {
    /// The film holds one part at a time, so each part takes all of its `samples` anew.
    pub(super) fn render_in_parts(
        &mut self,
        world: &mut World,
        plan: &FramePlan,
        tiling: &Tiling,
        samples: u32,
    ) -> Result<(), Error> {
        self.list_cameras(world);
        let (settings, outputs) = (&plan.settings, self.layout.outputs());
        memory::check_host(settings, &self.layout)?;
        let mut gathered = self.layout.gathered.take().unwrap_or_default();
        for output in outputs.iter() {
            gathered[output as usize] =
                host::zeroed(self.layout.words(settings, output), "the frame in host memory")?;
        }
        let rendered =
            (0..settings.cameras).step_by(tiling.cameras_per_part as usize).try_for_each(|first| {
                let cameras = first..settings.cameras.min(first + tiling.cameras_per_part);
                world.upload_camera_states(self.queue(), cameras.clone())?;
                for output in outputs.iter() {
                    let words = self.layout.words_of(settings, output, cameras.clone());
                    self.queue.reserve(Buffer::Output(output), words.len().max(1))?;
                }
                let (mut launcher, film) = self.launcher(world, plan);
                launcher.render_direct(outputs)?;
                film.render(launcher, tiling, outputs, cameras.clone(), 0..samples, None)?;
                for output in outputs.iter() {
                    let words = self.layout.words_of(settings, output, cameras.clone());
                    let (buffer, target) = (Buffer::Output(output), &mut gathered[output as usize][words]);
                    self.queue.download(buffer, target.len().max(1))?;
                    target.copy_from_slice(&self.queue.downloaded(buffer)[..target.len()]);
                }
                Ok(())
            });
        self.layout.gathered = Some(gathered);
        rendered
    }
}
