//! Bitray's arithmetic over the rows of arrays. NumPy's own may differ from one platform to the next.

use crate::error::{Outcome, bad_input};
use bitray::backend::lanes::{Host, Uint};
use bitray::rng::{self, HashedStream, Normal};
use bitray::{Camera, Pose};
use bytemuck::{NoUninit, Pod};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use std::num::NonZeroU32;

pub fn pack<'py, T: NoUninit>(py: Python<'py>, values: &[T]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, bytemuck::cast_slice(values))
}

pub fn unpack<T: Pod>(bytes: &[u8]) -> Vec<T> {
    bytemuck::pod_collect_to_vec(bytes)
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
            let firsts = unpack::<$first_type>(next());
            $(let $name = unpack::<$type>(next());)*
            let row = |(_index, $first): (usize, $first_type)| {
                $(let $name = $name[_index];)*
                $body
            };
            pack(py, &firsts.into_iter().enumerate().map(row).collect::<Vec<_>>())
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
pub fn probe_directions(py: Python, count: u32) -> Bound<PyByteArray> {
    pack(py, &(0..count).map(|index| bitray::probe_direction(index, count)).collect::<Vec<_>>())
}

/// A uniform or a normal number for each row of `columns` words: a seed, any keys, and a dimension.
#[pyfunction]
pub fn hashed<'py>(py: Python<'py>, rows: &[u8], columns: usize, normal: bool) -> Bound<'py, PyByteArray> {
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
    pack(py, &unpack(rows).chunks_exact(columns).map(number).collect::<Vec<f32>>())
}

/// Marsaglia's xorshift generator with shifts 13, 17 and 5, seeded and sampled as RLtools does.
#[pyclass(module = "bitray.rng")]
pub struct Xorshift32(rng::Xorshift32);

#[pymethods]
impl Xorshift32 {
    #[new]
    #[pyo3(signature = (seed = 0))]
    fn new(seed: u32) -> Self {
        Self(rng::Xorshift32::new(seed))
    }

    /// The whole state, to save and to restore. It is never 0.
    #[getter]
    fn state(&self) -> NonZeroU32 {
        self.0.state()
    }

    #[setter]
    fn set_state(&mut self, state: NonZeroU32) {
        self.0 = rng::Xorshift32::from_state(state);
    }

    fn __getstate__(&self) -> NonZeroU32 {
        self.state()
    }

    fn __setstate__(&mut self, state: NonZeroU32) {
        self.set_state(state);
    }

    /// Steps the state and returns it.
    fn next_u32(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// An integer from `low` to `high`, both included.
    fn uniform_int(&mut self, low: i32, high: i32) -> Outcome<i32> {
        if low > high {
            return Err(bad_input(format_args!("low is {low}, but must not exceed high, {high}")));
        }
        Ok(self.0.uniform_int(low, high))
    }

    /// A number from `low` to `high`; rounding can reach either end.
    #[pyo3(signature = (low = 0.0, high = 1.0))]
    fn uniform(&mut self, low: f32, high: f32) -> f32 {
        self.0.uniform(low, high)
    }

    /// A normal sample. It takes two steps.
    #[pyo3(signature = (mean = 0.0, std = 1.0))]
    fn normal(&mut self, mean: f32, std: f32) -> f32 {
        self.0.normal(mean, std)
    }
}
