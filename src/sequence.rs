//! A range of an animation's frames, rendered by one renderer.

use crate::images::{self, ImageFile, SaveError};
use crate::{
    Animation, Background, Camera, Device, Error, Frame, Framing, Outline, Renderer, Scene, SceneHandle,
    Settings, launch_still,
};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Default cameras frame the model as it is at this many times, spread over the clip.
const GLIMPSES: u32 = 9;

/// What to render of an [`Animation`]. Frame `n` shows the time `n / fps`.
#[derive(Clone, Debug)]
pub struct Sequence {
    /// An index among the animation's [clips](Animation::clips).
    pub clip: usize,
    /// The frames' numbers, or `None` for all from 0 to the clip's last key.
    pub frames: Option<Range<u32>>,
    /// Frames in a second.
    pub fps: f32,
    /// Cameras that stand still. Without them, the file's own come first and move as the clip says; the rest are
    /// [placed](crate::default_cameras) once, to show the whole clip.
    pub cameras: Option<Vec<Camera>>,
    /// The horizontal field of view of default cameras in degrees, or `None` for one that suits each.
    pub fov: Option<f32>,
    /// Chooses the default cameras, the noise and the paths.
    pub seed: u64,
    /// A background in place of the file's.
    pub background: Option<Background>,
}

/// The whole of the first clip, at 30 frames a second, from default cameras.
impl Default for Sequence {
    fn default() -> Self {
        Self { clip: 0, frames: None, fps: 30.0, cameras: None, fov: None, seed: 0, background: None }
    }
}

/// Renders a sequence into numbered [image files](crate::images), such as `rgb_cam00_0012.png`, and lists them.
///
/// ```no_run
/// use bitray::{Backend, Integrator, Sequence, Settings};
///
/// let (device, fox) = (bitray::open(Backend::Auto)?, bitray::load_animation("Fox.glb")?);
/// let sequence = Sequence { frames: Some(0..48), fps: 24.0, ..Sequence::default() };
/// let settings = Settings { width: 640, height: 480, integrator: Integrator::Whitted, ..Settings::default() };
/// bitray::render_sequence(&device, &fox, sequence, settings, "frames")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn render_sequence(
    device: &Device,
    animation: &Animation,
    sequence: Sequence,
    settings: Settings,
    folder: impl AsRef<Path>,
) -> Result<Vec<PathBuf>, SaveError> {
    Player::new(device, animation, sequence, images::with_needed_alpha(settings))?.save(folder)
}

/// The steps of [`render_sequence`], to set up its renderer or to take its frames in memory.
///
/// A frame has the same bits whichever frames were rendered before it.
#[derive(Debug)]
pub struct Player<'a> {
    stage: Stage<'a>,
    frames: Range<u32>,
    renderer: Renderer,
    framing: Framing,
    shots: Vec<Shot>,
}

/// What makes each frame's scene.
#[derive(Debug)]
struct Stage<'a> {
    device: &'a Device,
    animation: &'a Animation,
    sequence: Sequence,
}

#[derive(Clone, Copy, Debug)]
enum Shot {
    Still(Camera),
    /// An index among the scene's viewpoints.
    Following(usize),
}

impl<'a> Player<'a> {
    /// Makes the renderer and chooses the cameras. It refuses flow, blur and rolling shutters, since each frame
    /// is a new scene in which nothing moves.
    pub fn new(
        device: &'a Device,
        animation: &'a Animation,
        sequence: Sequence,
        settings: Settings,
    ) -> Result<Self, Error> {
        check(&sequence, &settings)?;
        let stage = Stage { device, animation, sequence };
        let (scene, handle) = stage.load(0.0)?;
        let Sequence { clip, fps, fov, seed, .. } = stage.sequence;
        let duration = animation.clips()[clip].duration.max(0.0);
        let frames = stage.sequence.frames.clone().unwrap_or(0..frame_count(duration, fps));

        let mut renderer = Renderer::new(&handle, settings)?;
        renderer.set_seed(seed);
        let framing = Framing { fov, seed, ..Framing::of(&settings) };
        let shots = match &stage.sequence.cameras {
            Some(cameras) => {
                renderer.set_cameras(cameras)?;
                cameras.iter().copied().map(Shot::Still).collect()
            }
            None => default_shots(&framing, stage.sweep(&scene, duration)?, &handle)?,
        };
        Ok(Self { stage, frames, renderer, framing, shots })
    }

    /// The numbers of the sequence's frames.
    pub fn frames(&self) -> Range<u32> {
        self.frames.clone()
    }

    /// The renderer, for its lenses, exposure, shading, progress and cancelling.
    pub fn renderer(&mut self) -> &mut Renderer {
        &mut self.renderer
    }

    /// Gives the renderer the scene and the cameras of any frame, and returns those cameras.
    pub fn seek(&mut self, frame: u32) -> Result<Vec<Camera>, Error> {
        let (scene, handle) = self.stage.load(frame as f32 / self.stage.sequence.fps)?;
        let camera = |shot: &Shot| match *shot {
            Shot::Still(camera) => camera,
            Shot::Following(index) => self.framing.own_camera(&scene.viewpoints[index]),
        };
        let cameras: Vec<_> = self.shots.iter().map(camera).collect();
        self.renderer.set_cameras(&cameras)?;
        (0..cameras.len() as u32).try_for_each(|camera| self.renderer.set_scene(camera, &handle))?;
        Ok(cameras)
    }

    /// Renders any frame: [`seek`](Self::seek), then [`launch_still`] with the frame's number.
    pub fn render(&mut self, frame: u32) -> Result<Frame<'_>, Error> {
        self.seek(frame)?;
        launch_still(&mut self.renderer, frame)?;
        self.renderer.frame()
    }

    /// Renders each frame into a folder, which it creates if need be, and lists the files.
    ///
    /// Each file appears once it is whole and replaces any of its name. After a failure, those so far stay.
    pub fn save(&mut self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>, SaveError> {
        let (folder, outputs) = (folder.as_ref(), self.renderer.settings().outputs);
        outputs.iter().try_for_each(|output| images::extension(output).map(drop))?;
        std::fs::create_dir_all(folder)
            .map_err(|problem| SaveError::Write { path: folder.into(), problem })?;
        let mut paths = Vec::new();
        for number in self.frames() {
            let frame = self.render(number)?;
            for output in outputs.iter() {
                for &camera in frame.cameras(output) {
                    let file = ImageFile::of(&frame, output, camera)?;
                    let stem = images::file_stem(output, camera, Some(number));
                    let path = folder.join(stem).with_extension(file.extension());
                    file.save(&path)?;
                    paths.push(path);
                }
            }
        }
        Ok(paths)
    }
}

impl Stage<'_> {
    fn load(&self, seconds: f32) -> Result<(Scene, SceneHandle), Error> {
        let mut scene = self.animation.scene_at(self.sequence.clip, seconds)?;
        scene.background = self.sequence.background.clone().unwrap_or(scene.background);
        let handle = self.device.load(&scene)?;
        Ok((scene, handle))
    }

    /// The outline at the clip's start, with a copy of each instance at each later sample time.
    fn sweep(&self, start: &Scene, duration: f32) -> Result<Outline, Error> {
        let mut outline = start.outline();
        for glimpse in 1..GLIMPSES {
            let seconds = duration * glimpse as f32 / (GLIMPSES - 1) as f32;
            outline
                .instances
                .extend(self.animation.scene_at(self.sequence.clip, seconds)?.outline().instances);
        }
        Ok(outline)
    }
}

fn check(&Sequence { fps, ref frames, .. }: &Sequence, settings: &Settings) -> Result<(), Error> {
    let refuse = |name, value, requirement: &str| {
        Err(Error::OutOfRange { name, value, requirement: requirement.into() })
    };
    if !(fps > 0.0 && fps.is_finite()) {
        return refuse("the frame rate", fps.to_string(), "finite and above 0");
    }
    if let Some(frames) = frames.as_ref().filter(|frames| frames.is_empty()) {
        return refuse("the range of frames", format!("{frames:?}"), "one that ends after its start");
    }
    if (Settings { temporal: false, ..*settings }).time_samples() > 1 {
        return Err(Error::Misuse(
            "each frame of an animation is a still scene, with no optical flow, blur or rolling shutter",
        ));
    }
    Ok(())
}

/// The number of frames from time 0 to `duration`. A frame that only rounding puts past the end counts.
fn frame_count(duration: f32, fps: f32) -> u32 {
    ((f64::from(duration) * f64::from(fps) + 0.01) as u32).saturating_add(1)
}

/// Unlike a still's, a viewpoint that sees nothing at first is kept, since it may turn.
fn default_shots(framing: &Framing, mut outline: Outline, start: &SceneHandle) -> Result<Vec<Shot>, Error> {
    let viewpoints = std::mem::take(&mut outline.viewpoints);
    let own = (0..viewpoints.len()).filter(|&index| framing.own_camera(&viewpoints[index]).is_valid());
    let mut shots: Vec<_> = own.map(Shot::Following).take(framing.count).collect();
    let rest = Framing { count: framing.count - shots.len(), ..*framing };
    shots.extend(rest.cameras(&outline, start)?.into_iter().map(Shot::Still));
    Ok(shots)
}
