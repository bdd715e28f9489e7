//! A frame's outputs as they are written, which for `--denoise oidn` is after more work on the host.

use super::denoiser::Oidn;
use anyhow::Result;
use bitray::images::{ImageFile, SaveError};
use bitray::{Frame, Output, Settings};

pub struct Pictures<'a> {
    frame: Frame<'a>,
    /// Outputs that stand in for the frame's own.
    replaced: Vec<(Output, Vec<u32>)>,
}

impl<'a> Pictures<'a> {
    pub fn new(frame: Frame<'a>, oidn: Option<&Oidn>) -> Result<Self> {
        let replaced = oidn.map(|oidn| oidn.colors(&frame)).transpose()?;
        Ok(Self { frame, replaced: replaced.unwrap_or_default() })
    }

    pub fn settings(&self) -> &Settings {
        self.frame.settings()
    }

    pub fn words(&self, output: Output) -> &[u32] {
        let replacement = self.replaced.iter().find(|(replaced, _)| *replaced == output);
        replacement.map_or_else(|| self.frame.words(output), |(_, words)| words)
    }

    /// Each camera's words in turn.
    pub fn cameras(&self, output: Output) -> impl Iterator<Item = &[u32]> {
        self.words(output).chunks_exact(self.settings().elements(output) * output.words())
    }

    pub fn file(&self, output: Output, camera: u32) -> Result<ImageFile<'_>, SaveError> {
        ImageFile::new(output, self.settings(), |output| {
            self.frame.outputs().contains(output).then(|| self.cameras(output).nth(camera as usize))?
        })
    }
}
