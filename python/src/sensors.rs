//! Lenses and lidar patterns, by name.

use crate::error::{Outcome, bad_input};
use crate::rows::pack;
use bitray::backend::host;
use bitray::{Lens, RayTable};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

pub fn lens(kind: &str, parameters: &[f32]) -> Outcome<Lens> {
    Ok(match (kind, parameters) {
        ("pinhole", []) => Lens::Pinhole,
        ("opencv", _) => Lens::from_opencv(parameters)?,
        ("fisheye", &[k1, k2, k3, k4, fov]) => Lens::Fisheye { coefficients: [k1, k2, k3, k4], fov },
        ("equirectangular", &[across, down]) => Lens::Equirectangular { fov: [across, down] },
        ("orthographic", &[width, height]) => Lens::Orthographic { size: [width, height] },
        _ => return Err(bad_input(format_args!("{parameters:?} are not the parameters of a {kind} lens"))),
    })
}

/// The directions of a pattern.
#[pyfunction]
pub fn lidar<'py>(
    py: Python<'py>,
    kind: &str,
    width: u32,
    height: u32,
    angles: Vec<f32>,
) -> Outcome<Bound<'py, PyByteArray>> {
    host::require_room(
        u128::from(width) * u128::from(height) * 2 * size_of::<[f32; 3]>() as u128,
        "a table of rays",
    )?;
    let table = match (kind, &angles[..]) {
        ("spinning", _) => RayTable::spinning(&angles, width),
        ("spinning_even", &[top, bottom]) => RayTable::spinning_even(height, width, top, bottom),
        ("raster", &[across, down]) => RayTable::raster(width, height, [across, down]),
        ("rosette", &[fov]) => RayTable::rosette(width, height, fov),
        ("angles", _) => RayTable::from_angles(width, height, |x, y| {
            angles.as_chunks().0[(y * width + x) as usize].map(f64::from)
        }),
        _ => return Err(bad_input(format_args!("{angles:?} are not the angles of a {kind} lidar"))),
    };
    pack(py, &table.directions)
}
