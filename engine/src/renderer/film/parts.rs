//! A batch that does not fit its device is rendered in parts, and gathers in host memory.

use super::Renderer;
use crate::renderer::memory;
use crate::{Error, Plan, host};
use bitray_core::layout::Buffer;
use std::ops::Range;

impl Renderer {
    /// Has `render` make each part's outputs, while only its cameras have any.
    pub(super) fn gather_parts(
        &mut self,
        plan: &Plan,
        mut render: impl FnMut(&mut Self, Range<u32>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.list_cameras();
        memory::check_host(&self.settings, &self.layout)?;
        let (settings, outputs) = (self.settings, self.layout.outputs());
        let mut gathered = self.layout.gathered.take().unwrap_or_default();
        for output in outputs.iter() {
            gathered[output as usize] =
                host::zeroed(self.layout.words(&settings, output), "the frame in host memory")?;
        }
        let rendered = (0..settings.cameras).step_by(plan.cameras_per_part as usize).try_for_each(|first| {
            let cameras = first..settings.cameras.min(first + plan.cameras_per_part);
            let words =
                |renderer: &Self, output| renderer.layout.words_of(&settings, output, cameras.clone());
            self.rigs.restrict(Some(cameras.clone()));
            self.upload_rigs()?;
            for output in outputs.iter() {
                self.queue.reserve(Buffer::Output(output), words(self, output).len().max(1))?;
            }
            render(self, cameras.clone())?;
            for output in outputs.iter() {
                let (buffer, target) =
                    (Buffer::Output(output), &mut gathered[output as usize][words(self, output)]);
                self.queue.download(buffer, target.len().max(1))?;
                target.copy_from_slice(&self.queue.downloaded(buffer)[..target.len()]);
            }
            Ok(())
        });
        self.rigs.restrict(None);
        self.layout.gathered = Some(gathered);
        rendered
    }
}
