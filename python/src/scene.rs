//! Loading, generating and checking scenes.

use crate::error::Outcome;
use crate::process::in_pool;
use crate::record::{Object, Record, from_python, to_python};
use bitray::{
    Asset, House, Image, Instance, Loader, Mesh, Panorama, Report, RobotOptions, Scene, SceneError, Source,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

fn build<T: Record + Send>(
    py: Python,
    work: impl FnOnce() -> Result<T, SceneError> + Send,
) -> Outcome<Object> {
    to_python(py, &in_pool(py, work)?)
}

/// A loaded value, what was ignored, and the warnings.
pub type Reported<T> = (T, Vec<String>, Vec<String>);

/// Reads a file, given its bytes or its path.
pub fn read<T: Send>(
    source: &Object,
    load: impl FnOnce(Source) -> Result<T, SceneError> + Send,
) -> Outcome<T> {
    if let Ok(bytes) = source.cast::<PyBytes>().map(|bytes| bytes.as_bytes()) {
        return in_pool(source.py(), || load(Source::Bytes(bytes)));
    }
    let path: PathBuf = source.extract()?;
    in_pool(source.py(), || load(Source::Path(&path)))
}

fn reported<T: Record>(py: Python, report: Report<T>) -> Outcome<Reported<Object>> {
    Ok((to_python(py, &report.value)?, report.ignored, report.warnings))
}

#[pyfunction]
pub fn load_scene<'py>(source: &Object<'py>, strict: bool) -> Outcome<Reported<Object<'py>>> {
    reported(source.py(), read(source, |source| Loader::default().strict(strict).scene(source))?)
}

#[pyfunction]
pub fn load_asset<'py>(source: &Object<'py>, strict: bool) -> Outcome<Reported<Object<'py>>> {
    reported(source.py(), read(source, |source| Loader::default().strict(strict).asset(source))?)
}

#[pyfunction]
pub fn load_panorama<'py>(source: &Object<'py>) -> Outcome<Object<'py>> {
    let panorama = read(source, |source| match source {
        Source::Path(path) => Panorama::load(path),
        Source::Bytes(bytes) => Panorama::from_bytes(bytes),
    })?;
    to_python(source.py(), &panorama)
}

#[pyfunction]
pub fn load_image<'py>(source: &Object<'py>) -> Outcome<Object<'py>> {
    to_python(source.py(), &read(source, Image::load)?)
}

#[pyfunction]
pub fn load_robot<'py>(
    path: PathBuf,
    packages: BTreeMap<String, PathBuf>,
    geometry: &Object<'py>,
    gltf_y_up: bool,
    xacro_arguments: BTreeMap<String, String>,
    strict: bool,
) -> Outcome<Reported<Object<'py>>> {
    let options = RobotOptions { packages, geometry: from_python(geometry)?, gltf_y_up };
    let loader = xacro_arguments
        .into_iter()
        .fold(Loader::default().strict(strict), |loader, (name, value)| loader.xacro_argument(name, value));
    reported(geometry.py(), in_pool(geometry.py(), || loader.robot(Source::Path(&path), &options))?)
}

#[pyfunction]
pub fn house(py: Python, seed: u64) -> Outcome<Object> {
    build(py, || Ok(House::new(seed)))
}

#[pyfunction]
pub fn quadrotor(py: Python) -> Outcome<Object> {
    build(py, || Ok(bitray::quadrotor()))
}

#[pyfunction]
pub fn robot_arm(py: Python, parts: u16, triangles: u32) -> Outcome<Object> {
    build(py, || Ok(bitray::robot_arm(parts.into(), triangles as usize)))
}

#[pyfunction]
pub fn tessellate<'py>(shape: &Object<'py>, segments: u32) -> Outcome<Object<'py>> {
    to_python(shape.py(), &Mesh::of_shape(from_python(shape)?, segments))
}

#[pyfunction]
pub fn grid(py: Python<'_>, size: [f32; 2], vertices: [u32; 2]) -> Outcome<Object<'_>> {
    to_python(py, &Mesh::grid(size, vertices))
}

#[pyfunction]
pub fn laid_on<'py>(decal: &Object<'py>, surface: &Object<'py>) -> Outcome<Object<'py>> {
    to_python(decal.py(), &from_python::<Instance>(decal)?.laid_on(&from_python(surface)?))
}

#[pyfunction]
pub fn append_mesh<'py>(first: &Object<'py>, second: &Object<'py>, slot: u32) -> Outcome<Object<'py>> {
    let mut mesh: Mesh = from_python(first)?;
    mesh.append(&from_python(second)?, slot);
    to_python(first.py(), &mesh)
}

#[pyfunction]
pub fn merge_instances<'py>(instances: &Object<'py>) -> Outcome<Object<'py>> {
    to_python(instances.py(), &Instance::merged(&from_python::<Vec<Instance>>(instances)?))
}

#[pyfunction]
pub fn add_polygons<'py>(mesh: &Object<'py>, corners: Vec<u32>, counts: Vec<u32>) -> Outcome<Object<'py>> {
    let mut built: Mesh = from_python(mesh)?;
    build(mesh.py(), || built.add_polygons(&corners, &counts).map(|()| built))
}

#[pyfunction]
pub fn bounds(scene: &Object) -> Outcome<Option<[[f32; 3]; 2]>> {
    Ok(from_python::<Scene>(scene)?.bounds())
}

#[pyfunction]
pub fn validate_scene(py: Python, scene: &Object) -> Outcome<()> {
    let scene: Scene = from_python(scene)?;
    in_pool(py, || scene.validate())
}

#[pyfunction]
pub fn validate_asset(py: Python, asset: &Object) -> Outcome<()> {
    let asset: Asset = from_python(asset)?;
    in_pool(py, || asset.validate())
}

/// Has the package read a MuJoCo or USD file, for the command line.
pub fn read_model(path: &Path, strict: bool) -> Result<Option<Scene>, String> {
    Python::attach(|py| {
        let read = || from_python(&py.import("bitray._models")?.call_method1("read_model", (path, strict))?);
        read().map_err(|error| PyErr::from(error).value(py).to_string())
    })
}
