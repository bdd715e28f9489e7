//! The command line.

use super::frames::AnimationArguments;
use super::light::LightArguments;
use super::sensor::SensorArguments;
use super::values::{fov, point, seconds, size, within};
use anyhow::{Context, Result};
use bitray::xyz::Xyz;
use bitray::{Backend, Fidelity, InstructionSet, Options, Output, Settings};
use clap::{Args, Parser};
use std::path::PathBuf;
use std::time::Duration;

/// A batch ray tracer for robot learning that returns the same bits on every backend.
///
/// With no arguments, it renders the built-in house.
#[derive(Parser)]
#[command(name = "bitray", version)]
pub enum Command {
    /// Render a scene to .npy arrays, PNG contact sheets and a manifest
    Render(RenderArguments),
    /// Time whole frames
    Bench(BenchArguments),
    /// Check that this machine's devices give the reference bits
    Verify(DeviceArguments),
    /// List each backend's devices, or why it has none
    Devices,
    /// Describe a scene
    Info(SceneArguments),
    /// Build a scene into a .bitray file, which opens with no build and renders from flash
    Pack(PackArguments),
}

#[derive(Args)]
pub struct PackArguments {
    #[command(flatten)]
    pub scene: SceneArguments,
    /// The file to write [default: the scene's name with .bitray, in the current folder]
    #[arg(long, value_name = "F")]
    pub out: Option<PathBuf>,
    /// Keep one copy of each repeated mesh, which is smaller and slower
    #[arg(long)]
    pub instanced: bool,
    /// An equirectangular .hdr or .exr panorama for the background
    #[arg(long, value_name = "FILE")]
    pub environment: Option<PathBuf>,
}

#[derive(Args)]
pub struct RenderArguments {
    /// The folder to write to
    #[arg(long, value_name = "DIR", default_value = "bitray-out")]
    pub out: PathBuf,
    /// Also write each camera's images at full size: PNG for rgb, and EXR for floats
    #[arg(long)]
    pub images: bool,
    /// Print the backend, integrator, samples, tiling and memory, and render nothing
    #[arg(long)]
    pub plan: bool,
    /// Save the path tracer's samples to this file as it goes, and go on from those that it holds
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// The time between those saves
    #[arg(long, value_name = "S", default_value = "60", value_parser = seconds)]
    #[arg(requires = "checkpoint", allow_hyphen_values = true)]
    pub checkpoint_every: Duration,
    #[command(flatten)]
    pub job: JobArguments,
    #[command(flatten, next_help_heading = "Animation")]
    pub animation: AnimationArguments,
}

#[derive(Args)]
pub struct BenchArguments {
    /// How long to time frames for
    #[arg(long, value_name = "S", default_value = "3", value_parser = seconds, allow_hyphen_values = true)]
    pub seconds: Duration,
    /// Give each camera a moving arm of this many parts and 20,000 triangles
    #[arg(long, value_name = "PARTS", value_parser = within(1, 1024))]
    pub overlays: Option<u32>,
    /// Print one line of JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub job: JobArguments,
}

#[derive(Args)]
pub struct JobArguments {
    #[command(flatten)]
    pub scene: SceneArguments,
    #[command(flatten, next_help_heading = "Cameras")]
    pub cameras: CameraArguments,
    #[command(flatten, next_help_heading = "Images")]
    pub images: ImageArguments,
    #[command(flatten, next_help_heading = "Light")]
    pub light: LightArguments,
    #[command(flatten, next_help_heading = "Sensors")]
    pub sensor: SensorArguments,
    #[command(flatten, next_help_heading = "Device")]
    pub device: DeviceArguments,
}

#[derive(Args)]
pub struct SceneArguments {
    /// A glTF, OBJ, STL, PLY, Collada, URDF, xacro or .bitray file [default: the built-in house]
    #[arg(value_name = "SCENE")]
    pub path: Option<PathBuf>,
    /// Chooses the built-in house, the default cameras, the noise and the paths
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Refuse a file whose textures or material libraries are absent, or that gives any other warning
    #[arg(long, requires = "path")]
    pub strict: bool,
    /// What $(arg NAME) and $(env NAME) stand for in a xacro file
    #[cfg(feature = "xacro")]
    #[arg(long, value_name = "NAME=VALUE", value_parser = super::values::assignment, requires = "path")]
    pub xacro_arg: Vec<(String, String)>,
}

#[derive(Args)]
pub struct CameraArguments {
    /// An (N, 12) array of position, dir_00, dir_du and dir_dv [default: placed to show the scene]
    #[arg(long, value_name = "F.npy", conflicts_with_all = ["count", "eye", "look_at", "fov"])]
    pub cameras: Option<PathBuf>,
    /// How many default cameras to place [default: 12, or 1 with --frames, or 256 for bench]
    #[arg(long, value_name = "N", value_parser = within(1, Settings::MAX_COUNT))]
    #[arg(conflicts_with_all = ["eye", "look_at"])]
    pub count: Option<u32>,
    /// Place one camera here, in metres with +Z up
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    pub eye: Option<Xyz>,
    /// What that camera looks at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true, requires = "eye")]
    pub look_at: Option<Xyz>,
    /// The horizontal field of view of that camera, or of the default ones
    #[arg(long, value_name = "DEGREES", value_parser = fov, allow_hyphen_values = true)]
    pub fov: Option<f32>,
    /// The cameras at shutter open, for --blur or --rolling-shutter
    #[arg(long, value_name = "F.npy")]
    pub open_cameras: Option<PathBuf>,
    /// The cameras of the previous frame, for the flow outputs
    #[arg(long, value_name = "F.npy")]
    pub previous_cameras: Option<PathBuf>,
}

#[derive(Args)]
pub struct ImageArguments {
    /// Pixels across and down [default: 480x360, or 64x64 for bench]
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<[u32; 2]>,
    #[arg(long, value_name = "A,B", value_delimiter = ',', help = outputs_help())]
    pub outputs: Vec<Output>,
    /// low, medium, high, veryhigh or phong [default: veryhigh, or phong for a MuJoCo model]
    #[arg(long, value_name = "F")]
    pub fidelity: Option<Fidelity>,
    /// Anti-alias colour on an N x N grid [default: 1]
    #[arg(long, value_name = "N")]
    pub aa: Option<u32>,
    /// Blur colour with N samples between shutter open and close
    #[arg(long, value_name = "N")]
    pub blur: Option<u32>,
    /// Cast N probes from each camera, and add the outputs probe_distance and probe_hit
    #[arg(long, value_name = "N")]
    pub probes: Option<u32>,
    /// See only what is deeper than this [default: 0]
    #[arg(long, value_name = "METRES", allow_hyphen_values = true)]
    pub near: Option<f32>,
    /// See only what is this deep at most [default: inf]
    #[arg(long, value_name = "METRES", allow_hyphen_values = true)]
    pub far: Option<f32>,
    /// Treat alpha-masked surfaces as solid
    #[arg(long)]
    pub no_alpha_masks: bool,
    /// Show both sides of every surface, even of a one-sided material
    #[arg(long)]
    pub two_sided: bool,
    /// A factor on radiance before it becomes colour
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, allow_hyphen_values = true)]
    pub exposure: f32,
    /// An equirectangular .hdr or .exr panorama for the background
    #[arg(long, value_name = "FILE")]
    pub environment: Option<PathBuf>,
}

#[derive(Args)]
pub struct DeviceArguments {
    /// auto, oracle, cpu, cuda, vulkan or webgpu [default: auto, or all for verify]
    #[arg(long, value_name = "B")]
    pub backend: Option<Backend>,
    /// The most threads for loading, building trees and the cpu backend [default: one for each core]
    #[arg(long, value_name = "N", value_parser = within(1, 1024))]
    pub threads: Option<u32>,
    /// For the cpu backend: avx512, avx2, sse2 or neon [default: the best]
    #[arg(long, value_name = "SET")]
    pub instructions: Option<InstructionSet>,
    /// For cuda, vulkan and webgpu: an index from `bitray devices`
    #[arg(long, value_name = "INDEX")]
    pub device: Option<usize>,
    /// Accept a device that fails the arithmetic self-test
    #[arg(long)]
    pub allow_inexact: bool,
}

impl SceneArguments {
    pub fn loader(&self) -> bitray::Loader {
        let loader = bitray::Loader::default().strict(self.strict);
        #[cfg(feature = "xacro")]
        let loader =
            self.xacro_arg.iter().fold(loader, |loader, (name, value)| loader.xacro_argument(name, value));
        loader
    }

    pub fn name(&self) -> String {
        self.path.as_ref().map_or_else(|| "the built-in house".into(), |path| path.display().to_string())
    }
}

impl CameraArguments {
    /// Whether the program is to choose them.
    pub fn are_default(&self) -> bool {
        self.cameras.is_none() && self.eye.is_none()
    }
}

impl DeviceArguments {
    /// Sizes the global thread pool, which serves loading and the CPU backend alike, and returns the other options.
    pub fn apply(&self) -> Result<Options> {
        let Self { backend, threads, instructions, device, allow_inexact } = *self;
        let options = Options { instructions, device, allow_inexact, ..backend.unwrap_or_default().into() };
        options.check()?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0) as usize);
        pool.build_global().context("cannot start threads; lower --threads")?;
        Ok(options)
    }
}

fn outputs_help() -> String {
    let names = Output::ALL.map(Output::name).join(", ");
    format!("Any of {names} [default: rgb,depth, and the flow outputs with --previous-cameras]")
}
