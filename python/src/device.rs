//! Devices, and the scenes and assets in their libraries.

use crate::error::{Outcome, parse};
use crate::process::{Local, in_pool, pool};
use crate::record::{from_python, to_python};
use crate::rows::pack;
use bitray::{Backend, Error, Framing, Options};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

#[pyclass(frozen, module = "bitray._native")]
pub struct Device(pub Local<bitray::Device>);

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python, options: &Bound<PyAny>) -> Outcome<Self> {
        let options: Options = from_python(options)?;
        // With no thread count, the CPU backend would use rayon's global pool.
        let threads = options.threads.or(Some(pool(py)?.current_num_threads()));
        let device = in_pool(py, || match bitray::open_with(options)? {
            device if device.info().backend != Backend::Cpu.name() => Ok(device),
            _ => bitray::open_with(Options { backend: Backend::Cpu, threads, ..options }),
        })?;
        Ok(Self(Local::new(device)))
    }

    fn info<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyAny>> {
        Ok(describe(py, self.0.get()?.info())?)
    }

    fn library_usage(&self) -> PyResult<(u64, u64)> {
        let usage = self.0.get()?.library_usage();
        Ok((usage.bytes, usage.uploaded_bytes))
    }

    fn load(&self, py: Python, scene: &Bound<PyAny>, flatten: &Bound<PyAny>) -> Outcome<SceneHandle> {
        let flatten = from_python(flatten)?;
        let (device, scene) = (self.0.get()?, from_python(scene)?);
        Ok(SceneHandle(Local::new(in_pool(py, || device.load_with(&scene, flatten))?)))
    }

    fn load_asset(&self, py: Python, asset: &Bound<PyAny>) -> Outcome<AssetHandle> {
        let (device, asset) = (self.0.get()?, from_python(asset)?);
        Ok(AssetHandle(Local::new(in_pool(py, || device.load_asset(&asset))?)))
    }

    fn default_cameras<'py>(
        &self,
        scene: &Bound<'py, PyAny>,
        count: usize,
        aspect: f32,
        fov: Option<f32>,
        seed: u64,
    ) -> Outcome<Bound<'py, PyByteArray>> {
        let (py, device, scene) = (scene.py(), self.0.get()?, from_python(scene)?);
        let framing = Framing { count, aspect, fov, seed };
        pack(py, &in_pool(py, || bitray::default_cameras(&scene, &device.load(&scene)?, &framing))?)
    }
}

pub fn describe<'py>(py: Python<'py>, info: &bitray::DeviceInfo) -> PyResult<Bound<'py, PyAny>> {
    py.import("bitray")?.call_method1("DeviceInfo", (info.backend, &info.name, info.memory, info.emulated))
}

/// Each of a backend's devices, with the options that open it.
#[pyfunction]
pub fn devices<'py>(py: Python<'py>, backend: &str) -> Outcome<Vec<[Bound<'py, PyAny>; 2]>> {
    let backend: Backend = parse(backend)?;
    let found = in_pool(py, || -> Result<_, Error> { bitray::list(backend) })?;
    found.iter().map(|found| Ok([describe(py, &found.info)?, to_python(py, &found.options)?])).collect()
}

#[pyclass(frozen, module = "bitray._native")]
pub struct SceneHandle(pub Local<bitray::SceneHandle>);

#[pyclass(frozen, module = "bitray._native")]
pub struct AssetHandle(pub Local<bitray::AssetHandle>);
