//! The overlays of a benchmark: a moving arm in front of each camera.

use bitray::xyz;
use bitray::{
    All, AssetHandle, Camera, Device, Error, Motion, Output, Pose, Renderer, SceneHandle, Settings, ids::MISS,
};
use std::f32::consts::TAU;

const TRIANGLES: usize = 20_000;

/// The share of the pixels that the arms should cover, and how many attempts are made to reach that.
const COVERAGE: f32 = 0.1;
const ATTEMPTS: usize = 5;

/// Coverage is measured on this many of the cameras at most, in images of this side.
const SURVEY_CAMERAS: usize = 256;
const SURVEY_SIDE: u32 = 48;

/// How far beyond the near clip an arm is held, in metres: close, so that the scene seldom hides it.
const DISTANCE: f32 = 0.1;

/// The steps in one cycle of the motion.
const STEPS: usize = 16;

/// How far each joint swings, in radians or in units of the arm's size.
const SWING: f32 = 0.12;

/// The same arm for each camera, and every pose that they will take.
pub struct Arms {
    asset: AssetHandle,
    scale: f32,
    /// Each step's bases and joint coordinates, for the whole batch.
    pub steps: Vec<(Vec<Pose>, Vec<f32>)>,
    /// The share of the pixels that they were found to cover.
    pub coverage: f32,
}

impl Arms {
    /// Arms of so many parts, sized to cover about a tenth of these cameras' images.
    pub fn new(
        device: &Device,
        scene: &SceneHandle,
        settings: &Settings,
        cameras: &[Camera],
        parts: u32,
    ) -> Result<Self, Error> {
        let asset = device.load_asset(&bitray::robot_arm(parts as usize, TRIANGLES))?;
        let distance = 2.0 * settings.near + DISTANCE;
        let surveyed: Vec<_> =
            cameras.iter().copied().step_by(cameras.len().div_ceil(SURVEY_CAMERAS)).collect();
        let mut trial = Self::posed(&asset, &surveyed, distance, distance);
        let mut coverage = trial.measure(scene, settings, &surveyed)?;
        for _ in 1..ATTEMPTS {
            let growth = (COVERAGE / coverage).sqrt().clamp(0.25, 1.5);
            trial = Self::posed(&asset, &surveyed, distance, trial.scale * growth);
            coverage = trial.measure(scene, settings, &surveyed)?;
        }
        Ok(Self { coverage, ..Self::posed(&asset, cameras, distance, trial.scale) })
    }

    fn posed(asset: &AssetHandle, cameras: &[Camera], distance: f32, scale: f32) -> Self {
        let step = |step: usize| {
            // Each camera's arm is at another point of the cycle.
            let phase = |camera: usize| TAU * (step as f32 / STEPS as f32 + (camera % 101) as f32 / 101.0);
            let bases = cameras.iter().enumerate().map(|(index, camera)| {
                let spin = Pose::from_axis_angle([0.0, 0.0, 1.0], phase(index));
                mount(camera) * spin.with_translation([distance, 0.0, -0.55 * scale])
            });
            let joints = (0..cameras.len()).flat_map(|index| {
                (0..asset.joint_count()).map(move |joint| SWING * libm::sinf(phase(index) + joint as f32))
            });
            (bases.collect(), joints.collect())
        };
        Self { asset: asset.clone(), scale, steps: (0..STEPS).map(step).collect(), coverage: 0.0 }
    }

    /// Renders ids, and counts the pixels that are the arms'.
    fn measure(&self, scene: &SceneHandle, settings: &Settings, cameras: &[Camera]) -> Result<f32, Error> {
        let settings = self.fit(Settings {
            width: SURVEY_SIDE,
            height: SURVEY_SIDE,
            cameras: cameras.len() as u32,
            outputs: [Output::Instance].into(),
            near: settings.near,
            far: settings.far,
            alpha_masks: settings.alpha_masks,
            two_sided: settings.two_sided,
            ..Settings::default()
        });
        let mut renderer = Renderer::new(scene, settings)?;
        self.spawn(&mut renderer)?;
        self.pose(&mut renderer, 0)?;
        renderer.set_cameras(cameras)?;
        let ids = renderer.render()?.instance();
        let covered = ids.iter().filter(|id| (scene.instance_count()..MISS).contains(id)).count();
        Ok(covered as f32 / ids.len() as f32)
    }

    /// These settings, with room for the arms.
    pub fn fit(&self, settings: Settings) -> Settings {
        Settings { overlays: settings.cameras, slots_per_overlay: self.asset.part_count() as u32, ..settings }
    }

    /// Gives each camera its arm.
    pub fn spawn(&self, renderer: &mut Renderer) -> Result<(), Error> {
        let cameras = renderer.settings().cameras;
        for camera in 0..cameras {
            renderer.spawn(camera, &self.asset)?;
            renderer.set_overlays(camera, &[camera])?;
        }
        renderer.set_scale(All, &vec![[self.scale; 3]; cameras as usize])
    }

    /// Moves every arm to a step of the cycle. With blur or a rolling shutter, they come from the step before.
    pub fn pose(&self, renderer: &mut Renderer, step: usize) -> Result<(), Error> {
        let [(open_bases, open_joints), (bases, joints)] =
            [STEPS - 1, 0].map(|k| &self.steps[(step + k) % STEPS]);
        let moves = renderer.settings().blur > 0 || renderer.settings().rolling_shutter.is_some();
        renderer.set_base(All, Motion { open: moves.then(|| open_bases.into()), ..Motion::still(bases) })?;
        renderer.set_joints(All, Motion { open: moves.then(|| open_joints.into()), ..Motion::still(joints) })
    }
}

/// The rigid pose at a camera whose +X axis passes through the middle of its image.
fn mount(camera: &Camera) -> Pose {
    let forward = xyz::normalize(camera.direction(0.5, 0.5));
    let left = xyz::normalize(xyz::cross(forward, camera.dir_dv));
    Pose::from_axes([forward, left, xyz::cross(forward, left)], camera.position)
}
