//! The calls that wait for a device, for threads that must not block, such as a browser's.

use super::{Renderer, memory};
use crate::{Error, Frame};
use bitray_core::layout::{Buffer, Fault};

impl Renderer {
    /// Like [`render`](Self::render), without blocking a browser.
    pub async fn render_async(&mut self) -> Result<Frame<'_>, Error> {
        self.launch()?;
        self.frame_async().await
    }

    /// Like [`frame`](Self::frame), without blocking a browser.
    pub async fn frame_async(&mut self) -> Result<Frame<'_>, Error> {
        self.require_frame()?;
        memory::check_host(&self.settings, &self.layout)?;
        self.download_async(self.layout.on_device(&self.settings).collect()).await?;
        Ok(Frame { queue: &*self.queue, settings: &self.settings, layout: &self.layout })
    }

    /// Downloads the start of some buffers, and reports faults as [`sync`](Self::sync) does.
    pub(super) async fn download_async(&mut self, mut parts: Vec<(Buffer, usize)>) -> Result<(), Error> {
        parts.push((Buffer::Faults, Fault::ALL.len()));
        self.queue.download_async(&parts).await?;
        if std::mem::take(&mut self.may_fault) { self.report_fault() } else { Ok(()) }
    }
}
