//! `bitray._native`. It is kept thin: the typed Python around it checks shapes and adds the conveniences.
#![cfg(feature = "extension")]

mod animation;
mod array;
mod device;
mod dlpack;
mod error;
mod files;
mod loans;
mod process;
mod progress;
mod record;
mod renderer;
mod rows;
mod scene;
mod sensors;
mod settings;
mod steps;

use pyo3::prelude::*;
use std::ffi::OsString;

/// Runs the `bitray` program, and returns its exit status.
#[pyfunction]
fn main(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| bitray::cli::main_with_models(words, scene::read_model))
}

#[pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::{
        animation::Animation,
        array::Array,
        device::{AssetHandle, Device, SceneHandle, devices},
        files::{save_image, write_atomically},
        main,
        renderer::{Placement, Renderer},
        rows::{Xorshift32, hashed, map_rows, probe_directions},
        scene::{
            add_polygons, append_mesh, bounds, grid, house, laid_on, load_asset, load_image, load_panorama,
            load_robot, load_scene, merge_instances, quadrotor, robot_arm, tessellate, validate_asset,
            validate_scene,
        },
        sensors::lidar,
        settings::{resolve_settings, unused_settings},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const PIXEL_VERSION: u32 = bitray::PIXEL_VERSION;
    #[pymodule_export]
    const MAX_COORDINATE: f32 = bitray::MAX_COORDINATE;
}
