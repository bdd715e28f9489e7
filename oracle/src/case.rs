//! A case of the conformance corpus, and how a device is checked against it.

use crate::corpus::Recorder;
use crate::golden::{self, GoldenError, Goldens};
use crate::{Difference, Snapshot, replay};
use bitray_core::PIXEL_VERSION;
use bitray_engine::backend::Backend;
use bitray_engine::{Device, Error};

/// A small program that builds scenes, renders frames and casts rays.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&mut Recorder) -> Result<(), Error>,
}

/// Why a device did not pass a [`Case`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields say where, and frames count from 0")]
pub enum Failure {
    /// The device could not run it.
    #[error("case {case} could not run: {error}")]
    Render { case: &'static str, error: Error },
    /// The device's bits are not the scalar backend's.
    #[error("case {case}, frame {frame}: {difference}")]
    Differs { case: &'static str, frame: usize, difference: Difference },
    /// The device agrees with the scalar backend of this build, but both differ from the golden hash.
    #[error("case {case}, frame {frame}: {output} does not have its golden hash, even on the scalar backend")]
    Changed { case: &'static str, frame: usize, output: String },
    /// An output has no golden hash.
    #[error("case {case}, frame {frame}: {output} has no golden hash")]
    Missing { case: &'static str, frame: usize, output: String },
    /// A golden hash has no output.
    #[error("case {case}, frame {frame}: there is a golden hash for {output}, but no such output")]
    Surplus { case: &'static str, frame: usize, output: String },
    /// The golden hashes are those of another pixel version.
    #[error("the golden hashes are of pixel version {0}, but this is version {PIXEL_VERSION}")]
    Version(u32),
    /// The golden hashes cannot be read.
    #[error(transparent)]
    Goldens(#[from] GoldenError),
}

impl Case {
    /// Its name, in lower case with underscores.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Runs it, and returns each frame and each batch of answers in order.
    pub fn record(&self, device: &Device) -> Result<Vec<Snapshot>, Failure> {
        self.frames(device).map_err(|error| Failure::Render { case: self.name, error })
    }

    /// Like [`record`](Self::record), without blocking a browser. It overwrites the backend's library.
    pub async fn record_async(&self, backend: &mut dyn Backend) -> Result<Vec<Snapshot>, Failure> {
        let frames = replay::run(backend, |device| self.frames(device)).await;
        frames.map_err(|error| Failure::Render { case: self.name, error })
    }

    fn frames(&self, device: &Device) -> Result<Vec<Snapshot>, Error> {
        let mut recorder = Recorder { device, frames: Vec::new() };
        (self.run)(&mut recorder)?;
        Ok(recorder.frames)
    }

    /// Fails unless `device` reproduces the golden hashes. The scalar backend then shows which pixel differs first.
    pub fn verify(&self, device: &Device) -> Result<(), Failure> {
        self.verify_against(&Goldens::built_in()?, device)
    }

    /// Like [`verify`](Self::verify), without blocking a browser. It overwrites the backend's library.
    pub async fn verify_async(&self, backend: &mut dyn Backend) -> Result<(), Failure> {
        self.judge(&Goldens::built_in()?, self.record_async(backend).await?)
    }

    /// Like [`verify`](Self::verify), with other hashes.
    pub fn verify_against(&self, goldens: &Goldens, device: &Device) -> Result<(), Failure> {
        self.judge(goldens, self.record(device)?)
    }

    fn judge(&self, goldens: &Goldens, frames: Vec<Snapshot>) -> Result<(), Failure> {
        if goldens.version != PIXEL_VERSION {
            return Err(Failure::Version(goldens.version));
        }
        let case = self.name;
        let (expected, actual) =
            (goldens.cases.get(case).cloned().unwrap_or_default(), golden::hashes(&frames));
        let wrong = expected.keys().chain(actual.keys()).filter(|&key| expected.get(key) != actual.get(key));
        let Some(key) = wrong.min() else { return Ok(()) };

        let reference = self.record(&Device::new_inexact(crate::backend()))?;
        for (frame, (expected, actual)) in reference.iter().zip(&frames).enumerate() {
            expected.compare(actual).map_err(|difference| Failure::Differs { case, frame, difference })?;
        }
        let (frame, output) = key.clone();
        Err(match (expected.contains_key(key), actual.contains_key(key)) {
            (false, _) => Failure::Missing { case, frame, output },
            (_, false) => Failure::Surplus { case, frame, output },
            _ => Failure::Changed { case, frame, output },
        })
    }
}
