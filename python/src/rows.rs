//! Bitray's arithmetic over the rows of arrays. NumPy's own may differ from one platform to the next.

use crate::error::{Outcome, bad_input};
use bitray::backend::host;
use bitray::backend::lanes::{Host, Uint};
use bitray::rng::{self, HashedStream, Normal};
use bitray::{Camera, Pose};
use bytemuck::{NoUninit, Pod};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use std::num::NonZeroU32;

pub fn pack<'py, T: NoUninit>(py: Python<'py>, values: &[T]) -> Outcome<Bound<'py, PyByteArray>> {
    let bytes: &[u8] = bytemuck::cast_slice(values);
    Ok(PyByteArray::new_with(py, bytes.len(), |copy| {
        copy.copy_from_slice(bytes);
        Ok(())
    })?)
}

/// Like `collect`, with an error where that would abort.
pub fn collect<T>(values: impl ExactSizeIterator<Item = T>) -> Outcome<Vec<T>> {
    let mut collected = host::with_capacity(values.len(), "an array")?;
    collected.extend(values);
    Ok(collected)
}

/// The elements in some bytes, which need not be aligned.
pub fn elements<T: Pod>(bytes: &[u8]) -> impl ExactSizeIterator<Item = T> {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

pub fn unpack<T: Pod>(bytes: &[u8]) -> Outcome<Vec<T>> {
    collect(elements(bytes))
}

/// Applies the function of this name to each row of its arguments.
#[pyfunction]
pub fn map_rows<'py>(
    py: Python<'py>,
    function: &str,
    arguments: Vec<Bound<'py, pyo3::types::PyBytes>>,
) -> Outcome<Bound<'py, PyByteArray>> {
    macro_rules! map {
        (|$first:ident: $first_type:ty $(, $name:ident: $type:ty)*| $body:expr) => {{
            let mut arguments = arguments.iter().map(|bytes| bytes.as_bytes());
            let mut next = || arguments.next().unwrap_or_default();
            let firsts = elements::<$first_type>(next());
            $(let $name = unpack::<$type>(next())?;)*
            let row = |(_index, $first): (usize, $first_type)| {
                $(let $name = $name[_index];)*
                $body
            };
            pack(py, &collect(firsts.enumerate().map(row))?)?
        }};
    }
    Ok(match function {
        "from_quaternion" => {
            map!(|at: [f32; 3], xyzw: [f32; 4]| Pose::from_quaternion_xyzw(xyzw).with_translation(at))
        }
        "from_axis_angle" => {
            map!(|at: [f32; 3], axis: [f32; 3], angle: f32| Pose::from_axis_angle(axis, angle)
                .with_translation(at))
        }
        "looking_at" => map!(|eye: [f32; 3], target: [f32; 3]| Pose::looking_at(eye, target)),
        "compose" => map!(|parent: Pose, child: Pose| parent * child),
        "inverse" => map!(|pose: Pose| pose.inverse()),
        "point" => map!(|pose: Pose, point: [f32; 3]| pose.point(point)),
        "from_fov" => map!(|pose: Pose, fov: f32, aspect: f32| Camera::from_fov(pose, fov, aspect)),
        "from_intrinsics" => map!(|pose: Pose, k: [[f32; 3]; 3], size: [f32; 2]| {
            Camera::from_intrinsics(pose, k, size.map(|side| side as u32))
        }),
        "zoomed_out_if_square" => map!(|camera: Camera, factors: [f32; 2]| {
            if camera.is_square() { camera.zoomed_out(factors) } else { camera }
        }),
        "is_square" => map!(|camera: Camera| f32::from(camera.is_square())),
        "from_srgb" => map!(|value: f32| bitray::srgb::to_linear(value)),
        "is_valid" => map!(|camera: Camera| f32::from(camera.is_valid())),
        "normal" => map!(|mean: f32, log_std: f32, sample: f32| {
            [
                Normal::log_prob,
                Normal::d_log_prob_d_mean,
                Normal::d_log_prob_d_log_std,
                Normal::d_log_prob_d_sample,
            ]
            .map(|function| function(Normal { mean, log_std }, sample))
        }),
        _ => return Err(bad_input(format_args!("there is no function {function}"))),
    })
}

#[pyfunction]
pub fn probe_directions(py: Python, count: u32) -> Outcome<Bound<PyByteArray>> {
    pack(py, &collect((0..count).map(|index| bitray::probe_direction(index, count)))?)
}

/// A uniform or a normal number for each row of `columns` words: a seed, any keys, and a dimension.
#[pyfunction]
pub fn hashed<'py>(
    py: Python<'py>,
    rows: &[u8],
    columns: usize,
    normal: bool,
) -> Outcome<Bound<'py, PyByteArray>> {
    let number = |row: &[u32]| {
        let (seeded, dimension) = (HashedStream::<Host>::new(Uint(row[0])), row[columns - 1]);
        let stream = row[1..columns - 1].iter().fold(seeded, |stream, &key| stream.branch(Uint(key)));
        // A pair of normal numbers takes a pair of dimensions.
        if normal {
            stream.normals(dimension & !1)[dimension as usize & 1].0
        } else {
            stream.uniform(Uint(dimension)).0
        }
    };
    pack(py, &collect::<f32>(unpack(rows)?.chunks_exact(columns).map(number))?)
}

/// The base of `bitray.rng.Xorshift32`.
#[pyclass(subclass, module = "bitray._native")]
pub struct Xorshift32(rng::Xorshift32);

#[pymethods]
impl Xorshift32 {
    #[new]
    fn new(seed: u32) -> Self {
        Self(rng::Xorshift32::new(seed))
    }

    fn __getstate__(&self) -> NonZeroU32 {
        self.0.state()
    }

    fn __setstate__(&mut self, state: NonZeroU32) {
        self.0 = rng::Xorshift32::from_state(state);
    }

    /// Steps the state and returns it.
    fn next_u32(&mut self) -> u32 {
        self.0.next_u32()
    }

    fn uniform_int(&mut self, low: i32, high: i32) -> Outcome<i32> {
        if low > high {
            return Err(bad_input(format_args!("low is {low}, but must not exceed high, {high}")));
        }
        Ok(self.0.uniform_int(low, high))
    }

    fn uniform(&mut self, low: f32, high: f32) -> f32 {
        self.0.uniform(low, high)
    }

    fn normal(&mut self, mean: f32, std: f32) -> f32 {
        self.0.normal(mean, std)
    }
}
