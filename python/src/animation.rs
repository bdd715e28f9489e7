//! glTF animations, and their frames as files.

use crate::device::Device;
use crate::error::Outcome;
use crate::process::{Pace, in_pool, pool};
use crate::progress::Reporter;
use crate::record::{Object, from_python, to_python};
use crate::scene::{Reported, read};
use bitray::{Loader, Player, images};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

#[pyclass(frozen, module = "bitray._native")]
pub struct Animation(bitray::Animation);

#[pymethods]
impl Animation {
    #[staticmethod]
    fn load(source: &Object, strict: bool) -> Outcome<Reported<Self>> {
        let report = read(source, |source| Loader::default().strict(strict).animation(source))?;
        Ok((Self(report.value), report.ignored, report.warnings))
    }

    fn clips(&self) -> Vec<(&str, f32)> {
        self.0.clips().iter().map(|clip| (clip.name.as_str(), clip.duration)).collect()
    }

    fn scene_at<'py>(&self, py: Python<'py>, clip: usize, seconds: f32) -> Outcome<Object<'py>> {
        to_python(py, &in_pool(py, || self.0.scene_at(clip, seconds))?)
    }

    fn asset<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        to_python(py, &self.0.asset())
    }

    fn posture<'py>(&self, py: Python<'py>, clip: usize, seconds: Vec<f32>) -> Outcome<Object<'py>> {
        to_python(py, &in_pool(py, || self.0.posture(clip, &seconds))?)
    }

    fn save(
        &self,
        device: &Device,
        sequence: &Object,
        settings: &Object,
        folder: PathBuf,
        progress: Option<Py<PyAny>>,
    ) -> Outcome<Vec<PathBuf>> {
        let (py, device) = (sequence.py(), device.0.get()?);
        let (sequence, settings) =
            (from_python(sequence)?, images::with_needed_alpha(from_python(settings)?));
        let mut player = in_pool(py, || Player::new(device, &self.0, sequence, settings))?;
        let launches = player.frames().len() as u64 * u64::from(bitray::frames_per_still(&settings));
        let (reporter, cancel) = (Reporter::new(player.renderer(), launches), Arc::<AtomicBool>::default());
        player.renderer().cancel_on(cancel.clone());
        let (pool, mut report) = (pool(py)?, reporter.to(progress));
        let save = || Ok(pool.install(|| player.save(folder)));
        let paths = Pace::default().run_with(py, &cancel, &mut report, save)??;
        Ok(report(py).map(|()| paths)?)
    }
}
