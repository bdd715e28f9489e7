//! A batch ray tracer for robot learning that returns the same bits on every backend.
//!
//! [`open`] a [`Device`], load a [`Scene`] onto it, and give that to a [`Renderer`]. The frame is FLU (+X forward,
//! +Y left, +Z up), in metres.
//!
//! ```
//! use bitray::{Backend, Camera, Instance, Material, Mesh, Output, Renderer, Scene, Settings};
//!
//! let mut scene = Scene::default();
//! let wall = scene.add(Instance::new(Mesh::cuboid([1.0, 20.0, 20.0]), Material::default()).at([2.5, 0.0, 0.0]));
//!
//! let device = bitray::open(Backend::Auto)?;
//! let settings = Settings { cameras: 2, outputs: [Output::Depth, Output::Instance].into(), ..Settings::default() };
//! let mut renderer = Renderer::new(&device.load(&scene)?, settings)?;
//!
//! let cameras = [0.0, 1.0].map(|x| Camera::look_at([x, 0.0, 0.0], [2.0, 0.0, 0.0], 80.0, 1.0));
//! renderer.set_cameras(&cameras)?;
//! let frame = renderer.render()?;
//!
//! assert_eq!(frame.shape(Output::Depth), [2, 64, 64]);
//! assert!(frame.depth()[..64 * 64].iter().all(|depth| (depth - 2.0).abs() < 1e-5));
//! assert!(frame.instance().iter().all(|&id| id == wall));
//! # Ok::<(), bitray::Error>(())
//! ```
//!
//! The default feature `cli` builds the `bitray` program. A library needs none of it. The default features `draco`,
//! `ktx2` and `meshopt` read compressed glTF, `robots` reads URDF, OBJ, STL, PLY and Collada, and `images` writes
//! PNG and EXR files and image sequences. The default feature `oracle` adds the scalar reference backend and the
//! conformance corpus, and the default feature `xacro` reads robots that are written with macros. The feature `oidn`
//! adds Open Image Denoise.
#![forbid(unsafe_code)]

// The command line uses this crate as any program would.
#[cfg(feature = "cli")]
extern crate self as bitray;

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "images")]
pub mod images;
#[cfg(feature = "oidn")]
pub mod oidn;
#[cfg(not(target_arch = "wasm32"))]
mod open;
#[cfg(not(target_arch = "wasm32"))]
mod options;
pub mod preview;
#[cfg(feature = "images")]
mod sequence;
mod settings;
#[cfg(not(target_arch = "wasm32"))]
pub mod shading;
mod still;
mod views;

pub use bitray_core::{
    Camera, ColorType, Element, Fidelity, FlowStatus, Integrator, MAX_COORDINATE, Output, OutputFormat,
    Outputs, PIXEL_VERSION, Pose, Preset, Setting, SettingsError, ToneMapping, UnknownName, ids, packed, rng,
    xyz,
};
pub use bitray_cpu::InstructionSet;
pub use bitray_engine::{
    All, AssetHandle, Atmosphere, Ball, Checkpoint, Device, DeviceArray, DeviceHits, DeviceInfo, Error,
    Flatten, Focus, Frame, FreeSpace, Input, Lens, LibraryUsage, LightChange, Lines, Look, Motion, Noise,
    PackedScene, Parts, Placement, Plan, Progress, Ray, RayBatch, RayHit, RayTable, RayWorlds, RaysHandle,
    Renderer, RollingShutter, Rotations, SceneHandle, Selection, Settings, Subject, Target, probe_direction,
};
pub use bitray_scene::{
    AlphaMode, Animation, Asset, Background, Clip, Deformation, Fog, Haze, House, Image, Instance,
    InstanceOutline, Joint, Light, LightKind, Loader, Material, Mesh, MorphTarget, Outline, Panorama, Part,
    PhongLight, PhongMaterial, PhongScene, Posture, Report, Rig, Scene, SceneError, Shape, Shell, Source,
    Texture, Viewpoint, Wrap, animation_from_bytes, asset_from_bytes, house, load_animation, load_asset,
    load_scene, quadrotor, robot_arm, scene_from_bytes, srgb,
};
#[cfg(feature = "robots")]
pub use bitray_scene::{
    Coupling, Robot, RobotGeometry, RobotJoint, RobotOptions, load_robot, load_robot_with,
};
#[cfg(not(target_arch = "wasm32"))]
pub use open::{Available, Listing, devices, list, open, open_with};
#[cfg(not(target_arch = "wasm32"))]
pub use options::{Backend, Options, UnknownBackend};
#[cfg(feature = "images")]
pub use sequence::{Player, Sequence, render_sequence};
pub use settings::{SettingsRequest, ShutterRequest, Spelling};
pub use still::{frames_per_still, launch_still};
pub use views::{Framing, default_cameras};

/// What it takes to write a backend. Hand one to [`Device::new`], and check it against the `oracle`.
pub mod backend {
    pub use bitray_core::{bvh, camera, hit, kernel, lanes, layout, trace, work_queue};
    pub use bitray_engine::backend::{Backend, Content, Queue};
    pub use bitray_engine::host;
    #[cfg(all(feature = "oracle", not(target_arch = "wasm32")))]
    pub use bitray_oracle as oracle;
}

/// The manual's examples, run as tests.
#[cfg(all(doctest, feature = "images", feature = "oracle", feature = "robots"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/animation.md")]
    struct Animation;
    #[doc = include_str!("../docs/deformation.md")]
    struct Deformation;
    #[doc = include_str!("../docs/light-transport.md")]
    struct LightTransport;
    #[doc = include_str!("../docs/moving-worlds.md")]
    struct MovingWorlds;
    #[doc = include_str!("../docs/packed-scenes.md")]
    struct PackedScenes;
    #[doc = include_str!("../docs/randomisation.md")]
    struct Randomisation;
    #[doc = include_str!("../docs/robots.md")]
    struct Robots;
    #[doc = include_str!("../docs/scenes.md")]
    struct Scenes;
    #[doc = include_str!("../docs/sensors.md")]
    struct Sensors;
    #[doc = include_str!("../docs/settings.md")]
    struct Settings;
    #[doc = include_str!("../docs/webgpu.md")]
    struct WebGpu;
}
