//! `--denoise oidn`, or its refusal in a build that lacks it.

pub use oidn::Oidn;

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
