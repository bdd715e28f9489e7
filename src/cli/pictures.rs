//! A frame's outputs as they are written, which for `--denoise oidn` is after more work on the host.

use anyhow::Result;
use bitray::images::{ImageFile, SaveError};
use bitray::{Frame, Output, Settings};
pub use oidn::Oidn;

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
        ImageFile::new(output, self.settings(), |output| self.cameras(output).nth(camera as usize))
    }
}

#[cfg(feature = "oidn")]
mod oidn {
    use anyhow::Result;
    use bitray::oidn::{Denoiser, INPUTS, denoise};
    use bitray::{Frame, Output, Outputs};
    use bytemuck::pod_collect_to_vec as words;

    pub struct Oidn(Denoiser);

    impl Oidn {
        pub fn open() -> Result<Self> {
            Ok(Self(Denoiser::open()?))
        }

        pub fn inputs(&self) -> Outputs {
            INPUTS
        }

        pub fn colors(&self, frame: &Frame) -> Result<Vec<(Output, Vec<u32>)>> {
            let mut colors =
                [Output::Radiance, Output::RgbFloat, Output::Rgb].map(|output| (output, Vec::new()));
            for camera in 0..frame.settings().cameras {
                let denoised = denoise(&self.0, frame, camera)?;
                let own: [Vec<u32>; 3] =
                    [words(&denoised.radiance), words(&denoised.rgb_float), words(&denoised.rgb)];
                colors.iter_mut().zip(own).for_each(|((_, all), own)| all.extend(own));
            }
            Ok(colors.into())
        }
    }
}

#[cfg(not(feature = "oidn"))]
mod oidn {
    use anyhow::{Result, bail};
    use bitray::{Frame, Output, Outputs};

    pub enum Oidn {}

    impl Oidn {
        pub fn open() -> Result<Self> {
            bail!("this build lacks Open Image Denoise; build bitray with `--features oidn`")
        }

        pub fn inputs(&self) -> Outputs {
            match *self {}
        }

        pub fn colors(&self, _: &Frame) -> Result<Vec<(Output, Vec<u32>)>> {
            match *self {}
        }
    }
}
