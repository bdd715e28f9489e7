//! What `render` and `bench` have in common: a scene on a device, cameras and settings.

use super::arguments::{CameraArguments, JobArguments};
use super::denoiser::Oidn;
use super::source::Source;
use super::{npy, settings, terminal};
use anyhow::{Result, ensure};
use bitray::backend::host;
use bitray::xyz::{self, Xyz};
use bitray::{
    Background, Camera, Device, Error, Fidelity, Focus, Framing, Lens, Motion, Noise, Options, Outline,
    Output, Outputs, Pose, Renderer, Scene, SceneHandle, Setting, Settings,
};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The field of view of `--eye`, in degrees along the image's longer side.
const EYE_FOV: f32 = 80.0;

/// What a command does unless it is told otherwise.
pub struct Defaults {
    pub size: [u32; 2],
    pub cameras: u32,
}

impl Defaults {
    pub const RENDER: Self = Self { size: [480, 360], cameras: 12 };
    const ANIMATION: Self = Self { cameras: 1, ..Self::RENDER };
    pub const BENCH: Self = Self { size: [64, 64], cameras: 256 };
}

pub struct Job {
    pub device: Device,
    pub scene: Outline,
    /// The scene's background, unless the scene is packed.
    pub background: Option<Background>,
    pub handle: SceneHandle,
    /// How long it took to read the scene, and then for [`Device::load`].
    pub load_time: Duration,
    pub build_time: Duration,
    /// The settings, with only the outputs that are to be written.
    pub settings: Settings,
    pub oidn: Option<Oidn>,
    pub exposure: f32,
    focus: Focus,
    lens: Lens,
    noise: Noise,
    seed: u64,
    /// The number of the first frame.
    pub frame: u32,
    pub cameras: Vec<Camera>,
    pub open_cameras: Option<Vec<Camera>>,
    pub previous_cameras: Option<Vec<Camera>>,
}

impl Job {
    pub fn new(arguments: &JobArguments, defaults: &Defaults) -> Result<Self> {
        Self::load(arguments, arguments.device.apply()?, defaults, |environment| {
            Source::read(&arguments.scene, environment)
        })
    }

    /// The job of an animation that starts with this scene.
    pub fn animated(arguments: &JobArguments, options: Options, start: Scene) -> Result<Self> {
        Self::load(arguments, options, &Defaults::ANIMATION, |environment| Source::new(start, environment))
    }

    /// Checks the quick things first, and then loads the scene.
    fn load(
        arguments: &JobArguments,
        options: Options,
        defaults: &Defaults,
        read: impl FnOnce(Option<&Path>) -> Result<Source>,
    ) -> Result<Self> {
        let JobArguments { cameras: wanted, images, sensor, .. } = arguments;
        let given = wanted.cameras.as_deref().map(npy::read_cameras).transpose()?;
        let count = match (&given, wanted.eye) {
            (Some(given), _) => given.len() as u32,
            (None, Some(_)) => 1,
            (None, None) => wanted.count.unwrap_or(defaults.cameras),
        };
        let mut settings = settings::read(arguments, defaults.size, count)?;
        let open_cameras = read_matching(&wanted.open_cameras, count)?;
        let previous_cameras = read_matching(&wanted.previous_cameras, count)?;
        let oidn = arguments.light.has_oidn().then(Oidn::open).transpose()?;

        let progress = terminal::spinner("opening the device");
        let device = bitray::open_with(options)?;
        check_memory(&settings, &device)?;
        let lens = sensor.lens.load(&device, &settings)?;
        progress.set_message("loading the scene");
        let start = Instant::now();
        let source = read(images.environment.as_deref())?;
        let load_time = start.elapsed();
        progress.set_message("building trees");
        let start = Instant::now();
        let handle = source.load(&device)?;
        let build_time = start.elapsed();

        if images.fidelity.is_none()
            && handle.has_phong_terms()
            && settings.require_effect(Setting::Fidelity).is_ok()
        {
            settings.fidelity = Fidelity::Phong;
        }

        progress.set_message("placing cameras");
        let scene = source.outline();
        let framing = Framing { fov: wanted.fov, seed: arguments.scene.seed, ..Framing::of(&settings) };
        let cameras = match (given, wanted.eye) {
            (Some(given), _) => given,
            (None, Some(eye)) => vec![sensor.lens.fit(camera_at(eye, wanted, &scene, &framing)?)?],
            (None, None) => sensor.lens.fit_all(framing.cameras(&scene, &handle)?)?,
        };
        Ok(Self {
            device,
            scene,
            background: source.background(),
            handle,
            load_time,
            build_time,
            settings,
            oidn,
            exposure: images.exposure,
            focus: arguments.light.focus(),
            lens,
            noise: sensor.noise(),
            seed: arguments.scene.seed,
            frame: sensor.frame,
            cameras,
            open_cameras,
            previous_cameras,
        })
    }

    /// A renderer of the scene, [equipped](Self::equip).
    pub fn renderer(&self, settings: Settings) -> Result<Renderer, Error> {
        let mut renderer = Renderer::new(&self.handle, self.widen(settings))?;
        self.equip(&mut renderer)?;
        Ok(renderer)
    }

    /// These settings, with the outputs that a denoiser on the host reads.
    pub fn widen(&self, settings: Settings) -> Settings {
        let inputs = self.oidn.as_ref().map(Oidn::inputs).unwrap_or_default();
        Settings { outputs: settings.outputs.union(inputs), ..settings }
    }

    /// Gives a renderer the job's exposure, lens, focus and noise.
    pub fn equip(&self, renderer: &mut Renderer) -> Result<(), Error> {
        for camera in 0..renderer.settings().cameras {
            renderer.set_exposure(camera, self.exposure)?;
            renderer.set_lens(camera, &self.lens)?;
            renderer.set_focus(camera, self.focus)?;
            renderer.set_noise(camera, self.noise)?;
        }
        renderer.set_seed(self.seed);
        renderer.set_frame_number(self.frame);
        Ok(())
    }

    /// Some of the cameras. Flow is always from the given previous ones or from themselves, never from another frame.
    pub fn motion(&self, range: Range<usize>) -> Motion<'_, Camera> {
        let previous = self.previous_cameras.as_ref().unwrap_or(&self.cameras);
        Motion {
            close: self.cameras[range.clone()].into(),
            open: self.open_cameras.as_ref().map(|open| open[range.clone()].into()),
            previous: self.settings.outputs.intersects(Outputs::FLOW).then(|| previous[range].into()),
        }
    }

    /// The batch in words, as in "12 cameras of 64x64".
    pub fn describe(&self) -> String {
        let Settings { cameras, width, height, .. } = self.settings;
        format!("{} of {width}x{height}", terminal::count(cameras, "camera"))
    }
}

fn read_matching(path: &Option<PathBuf>, count: u32) -> Result<Option<Vec<Camera>>> {
    let Some(path) = path else { return Ok(None) };
    let cameras = npy::read_cameras(path)?;
    let found = terminal::count(cameras.len(), "camera");
    ensure!(cameras.len() == count as usize, "{}: it has {found}, but the batch has {count}", path.display());
    Ok(Some(cameras))
}

/// Fails if the outputs exceed memory. Rendering in parts would otherwise fill the disk with arrays too large to load.
fn check_memory(settings: &Settings, device: &Device) -> Result<(), Error> {
    let words = |output: Output| settings.elements(output) as u128 * output.words() as u128;
    let bytes = 4 * u128::from(settings.cameras) * settings.outputs.iter().map(words).sum::<u128>();
    if bytes > host::memory().max(device.info().memory).into() {
        return Err(Error::OutOfMemory { purpose: "a batch of this size", bytes });
    }
    Ok(())
}

fn camera_at(eye: Xyz, wanted: &CameraArguments, scene: &Outline, framing: &Framing) -> Result<Camera> {
    let middle = || scene.bounds().map(|[low, high]| xyz::scale(xyz::add(low, high), 0.5));
    let ahead = || xyz::add(eye, [1.0, 0.0, 0.0]);
    let target = wanted.look_at.or_else(|| middle().filter(|&middle| middle != eye)).unwrap_or_else(ahead);
    ensure!(target != eye, "--look-at must differ from --eye");
    Ok(framing.camera(Pose::looking_at(eye, target), EYE_FOV))
}
