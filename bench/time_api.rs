//! Times what only the library can do, for `features.py`. It prints one line of JSON.

#[path = "../src/cli/arms.rs"]
#[expect(dead_code, reason = "only the command line reports coverage")]
mod arms;
mod device_memory;

use anyhow::Result;
use arms::Arms;
use bitray::rng::Xorshift32;
use bitray::{
    All, Atmosphere, Backend, Camera, Device, Fidelity, Framing, LightChange, Look, Output, Pose, Ray,
    Renderer, Scene, SceneHandle, Settings, Subject,
};
use clap::{Parser, ValueEnum};
use device_memory::DeviceMemory;
use std::path::PathBuf;
use std::time::Instant;

const ARM_PARTS: u32 = 16;
const SCENES: u32 = 8;
const LOOK_GROUPS: usize = 8;
const CHANGED_LIGHTS: usize = 4;

/// The columns and rows of the rays that are cast for each camera.
const CAST_GRID: u32 = 16;

#[derive(Clone, Copy, ValueEnum)]
enum Feature {
    /// Depth, with the cameras spread over eight copies of the scene that share no tree
    MixedScenes,
    /// Closest hits, from host memory to host memory
    Cast,
    /// Likewise for occlusion
    Occlusion,
    /// Depth, with a moving arm for each camera whose poses are in device memory
    DevicePoses,
    /// Colour at `high`, with a new atmosphere, four light changes and eight looks for each camera in each frame
    Randomised,
}

#[derive(Parser)]
struct Arguments {
    feature: Feature,
    scene: Option<PathBuf>,
    #[arg(long)]
    backend: Backend,
    #[arg(long)]
    count: u32,
    #[arg(long)]
    seconds: f64,
}

/// 64 x 64 depth from the default cameras, as `bitray bench` has them.
struct Batch {
    device: Device,
    scene: Scene,
    handle: SceneHandle,
    settings: Settings,
    cameras: Vec<Camera>,
    seconds: f64,
}

fn main() -> Result<()> {
    let Arguments { feature, scene, backend, count, seconds } = Arguments::parse();
    let scene = scene.map_or_else(|| Ok(bitray::house(0)), bitray::load_scene)?;
    let device = bitray::open(backend)?;
    let handle = device.load(&scene)?;
    let cameras =
        bitray::default_cameras(&scene, &handle, &Framing { count: count as usize, ..Framing::default() })?;
    let settings = Settings { cameras: count, outputs: [Output::Depth].into(), ..Settings::default() };
    let batch = Batch { device, scene, handle, settings, cameras, seconds };

    let (frames_per_s, rays) = match feature {
        Feature::MixedScenes => (batch.mixed_scenes()?, settings.width * settings.height),
        Feature::DevicePoses => (batch.device_poses()?, settings.width * settings.height),
        Feature::Randomised => (batch.randomised()?, settings.width * settings.height),
        Feature::Cast => (batch.cast(Renderer::cast)?, CAST_GRID * CAST_GRID),
        Feature::Occlusion => (batch.cast(Renderer::occluded)?, CAST_GRID * CAST_GRID),
    };
    let mrays_per_s = frames_per_s * f64::from(count) * f64::from(rays) / 1e6;
    println!("{}", serde_json::json!({ "frames_per_s": frames_per_s, "mrays_per_s": mrays_per_s }));
    Ok(())
}

impl Batch {
    /// Frames a second, after one that warms up.
    fn time(&self, mut frame: impl FnMut(usize) -> Result<(), bitray::Error>) -> Result<f64> {
        frame(0)?;
        let (start, mut frames) = (Instant::now(), 0);
        while frames == 0 || start.elapsed().as_secs_f64() < self.seconds {
            frames += 1;
            frame(frames)?;
        }
        Ok(frames as f64 / start.elapsed().as_secs_f64())
    }

    fn render(&self, renderer: &mut Renderer) -> Result<(), bitray::Error> {
        renderer.set_cameras(&self.cameras)?;
        renderer.launch()?;
        renderer.sync()
    }

    fn mixed_scenes(&self) -> Result<f64> {
        let mut renderer = Renderer::new(&self.handle, self.settings)?;
        for copy in 0..SCENES {
            // A millimetre makes it another scene to the library, and the same to the cameras.
            let (mut scene, shift) =
                (self.scene.clone(), Pose::from_translation([0.001 * copy as f32, 0.0, 0.0]));
            scene.instances.iter_mut().for_each(|instance| instance.transform = shift * instance.transform);
            let handle = self.device.load(&scene)?;
            let mut cameras = (copy..self.settings.cameras).step_by(SCENES as usize);
            cameras.try_for_each(|camera| renderer.set_scene(camera, &handle))?;
        }
        self.time(|_| self.render(&mut renderer))
    }

    fn randomised(&self) -> Result<f64> {
        let settings = Settings { outputs: [Output::Rgb].into(), fidelity: Fidelity::High, ..self.settings };
        let mut renderer = Renderer::new(&self.handle, settings)?;
        let ids = |group| (group as u32..self.handle.instance_count()).step_by(LOOK_GROUPS);
        let groups: Vec<Vec<_>> =
            (0..LOOK_GROUPS).map(|group| ids(group).map(Subject::Instance).collect()).collect();
        renderer.define_looks(&groups, &[])?;

        let (count, mut rng) = (self.cameras.len(), Xorshift32::new(0));
        let mut tints =
            |rows: usize| Vec::from_iter((0..rows).map(|_| [(); 3].map(|()| rng.uniform(0.5, 1.0))));
        let steps = [(); 2].map(|()| {
            let air = |ambient| Atmosphere { ambient, ..Atmosphere::default() };
            let light = |intensity| LightChange { intensity, ..LightChange::default() };
            let look = |color| Look { color, ..Look::default() };
            (
                Vec::from_iter(tints(count).into_iter().map(air)),
                Vec::from_iter(tints(count * CHANGED_LIGHTS).into_iter().map(light)),
                Vec::from_iter(tints(count * LOOK_GROUPS).into_iter().map(look)),
            )
        });
        self.time(|step| {
            let (atmospheres, lights, looks) = &steps[step % steps.len()];
            renderer.set_atmospheres(atmospheres)?;
            renderer.set_light_changes(CHANGED_LIGHTS as u32, lights)?;
            renderer.set_looks(looks)?;
            self.render(&mut renderer)
        })
    }

    fn cast<T>(&self, ask: fn(&mut Renderer, &[Ray]) -> Result<T, bitray::Error>) -> Result<f64> {
        let share = |index: u32| (index as f32 + 0.5) / CAST_GRID as f32;
        let rays = self.cameras.iter().flat_map(|camera| {
            let direction = move |k| camera.direction(share(k % CAST_GRID), share(k / CAST_GRID));
            (0..CAST_GRID * CAST_GRID).map(move |k| Ray::new(camera.position, direction(k)))
        });
        let (rays, mut renderer) = (rays.collect::<Vec<_>>(), Renderer::new(&self.handle, self.settings)?);
        self.time(|_| ask(&mut renderer, &rays).map(drop))
    }

    fn device_poses(&self) -> Result<f64> {
        let arms = Arms::new(&self.device, &self.handle, &self.settings, &self.cameras, ARM_PARTS)?;
        let mut memory = DeviceMemory::new(&self.device);
        let steps = arms.steps.iter().map(|(bases, joints)| Ok((memory.hold(bases)?, memory.hold(joints)?)));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        let mut renderer = Renderer::new(&self.handle, arms.fit(self.settings))?;
        arms.spawn(&mut renderer)?;
        self.time(|step| {
            let (bases, joints) = steps[step % steps.len()];
            renderer.set_base(All, bases)?;
            renderer.set_joints(All, joints)?;
            self.render(&mut renderer)
        })
    }
}
