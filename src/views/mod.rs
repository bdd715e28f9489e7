//! Cameras from which any scene can be seen.

mod indoors;
mod orbit;

use crate::xyz::Xyz;
use crate::{
    Camera, Error, Outline, Output, Pose, Ray, RayHit, Renderer, Scene, SceneHandle, Settings, Viewpoint,
};

/// The field of view along an image's longer side, in degrees, indoors and from an orbit.
const ROOM_FOV: f32 = 80.0;
const OBJECT_FOV: f32 = 45.0;

/// The widest that a scene's own viewpoint is made, in degrees, to keep its height in a wide image.
const WIDEST_FOV: f32 = 120.0;

/// The columns and rows of the rays that judge a view.
const GLANCE: [usize; 2] = [8, 6];

/// An angle whose multiples spread evenly around a circle however many there are.
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;

/// What [`default_cameras`] should make.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    /// The number of cameras. Asking for more only adds to them.
    pub count: usize,
    /// The images' width over their height.
    pub aspect: f32,
    /// The horizontal field of view in degrees, or `None` for one that suits each view.
    pub fov: Option<f32>,
    /// Another seed gives other views, after the scene's own.
    pub seed: u64,
}

/// One camera, for square images. [`Framing::of`] suits any others.
impl Default for Framing {
    fn default() -> Self {
        Self { count: 1, aspect: 1.0, fov: None, seed: 0 }
    }
}

impl Framing {
    /// As many cameras as these settings have, with square pixels in their images.
    pub fn of(settings: &Settings) -> Self {
        let aspect = settings.width as f32 / settings.height as f32;
        Self { count: settings.cameras as usize, aspect, ..Self::default() }
    }

    /// A camera with the field of view that was asked for, or else `longer_side` degrees on its longer side.
    pub fn camera(&self, pose: Pose, longer_side: f32) -> Camera {
        self.camera_with(pose, scale_fov(longer_side, self.aspect.min(1.0)))
    }

    /// The [`default_cameras`] of a scene of which only the outline is at hand, such as a packed one.
    pub fn cameras(&self, scene: &Outline, handle: &SceneHandle) -> Result<Vec<Camera>, Error> {
        if !self.camera(Pose::IDENTITY, OBJECT_FOV).is_valid() {
            return Err(Error::Misuse("that field of view and aspect ratio make no valid camera"));
        }
        let settings =
            Settings { width: 1, height: 1, outputs: [Output::Depth].into(), ..Settings::default() };
        let scout = &mut Renderer::new(handle, settings)?;
        let mut cameras = own_cameras(scene, scout, self)?;
        if cameras.len() < self.count {
            let (subject, missing) = (orbit::subject(scene), self.count - cameras.len());
            match indoors::Rooms::find(scout, subject, self.seed)? {
                Some(rooms) => cameras.extend(rooms.cameras(scout, self, missing)?),
                None => cameras.extend(orbit::cameras(scout, subject, self, missing)?),
            }
        }
        cameras.truncate(self.count);
        Ok(cameras)
    }

    /// The camera at one of a scene's viewpoints.
    pub fn own_camera(&self, view: &Viewpoint) -> Camera {
        self.camera_with(view.pose, scale_fov(view.vertical_fov, self.aspect).min(WIDEST_FOV))
    }

    fn camera_with(&self, pose: Pose, horizontal_fov: f32) -> Camera {
        Camera::from_fov(pose, self.fov.unwrap_or(horizontal_fov), self.aspect)
    }
}

/// Cameras that show a scene, given its handle on a device. They are the same on every backend.
///
/// First come those of the scene's [viewpoints](Scene::viewpoints) that see anything. If the scene has rooms, the
/// rest stand in their free space, where they see much at a fair distance. Otherwise they orbit the scene and
/// frame all of it.
///
/// ```
/// use bitray::{Backend, Framing, Instance, Material, Mesh, Scene};
///
/// let scene = Scene::from_iter([Instance::new(Mesh::sphere(0.001, 16), Material::default())]);
/// let handle = bitray::open(Backend::Cpu)?.load(&scene)?;
/// let cameras = bitray::default_cameras(&scene, &handle, &Framing { count: 4, ..Framing::default() })?;
/// assert!(cameras.iter().all(|camera| bitray::xyz::length(camera.position) < 0.01));
/// # Ok::<(), bitray::Error>(())
/// ```
pub fn default_cameras(scene: &Scene, handle: &SceneHandle, framing: &Framing) -> Result<Vec<Camera>, Error> {
    framing.cameras(&scene.outline(), handle)
}

fn own_cameras(scene: &Outline, scout: &mut Renderer, framing: &Framing) -> Result<Vec<Camera>, Error> {
    let cameras = scene.viewpoints.iter().map(|view| framing.own_camera(view));
    let cameras: Vec<_> = cameras.filter(Camera::is_valid).collect();
    let sees_anything = glances(scout, &cameras, |hits| hits.iter().any(Option::is_some))?;
    Ok(cameras.into_iter().zip(sees_anything).filter_map(|(camera, sees)| sees.then_some(camera)).collect())
}

/// Casts a coarse grid of rays from each camera, and returns the result of `judge` on its hits.
fn glances<T>(
    scout: &mut Renderer,
    cameras: &[Camera],
    judge: impl Fn(&[Option<RayHit>]) -> T,
) -> Result<Vec<T>, Error> {
    let [columns, rows] = GLANCE;
    let share = |index: usize, count: usize| (index as f32 + 0.5) / count as f32;
    let rays = cameras.iter().flat_map(|camera| {
        let direction =
            move |k: usize| camera.direction(share(k % columns, columns), share(k / columns, rows));
        (0..columns * rows).map(move |k| Ray::new(camera.position, direction(k)))
    });
    Ok(scout.cast(&rays.collect::<Vec<_>>())?.chunks_exact(columns * rows).map(judge).collect())
}

/// The field of view, in degrees, of an image side that is `factor` times as long.
fn scale_fov(degrees: f32, factor: f32) -> f32 {
    2.0 * libm::atanf(libm::tanf(degrees.to_radians() / 2.0) * factor).to_degrees()
}

/// The unit vector at these angles, in radians, from +X toward +Y and from there toward +Z.
fn heading(azimuth: f64, elevation: f64) -> Xyz {
    let ((left, forward), (up, level)) = (libm::sincos(azimuth), libm::sincos(elevation));
    [level * forward, level * left, up].map(|value| value as f32)
}

/// The level pose at `eye` that looks along `direction`.
fn facing(eye: Xyz, direction: Xyz) -> Pose {
    Pose::looking_at([0.0; 3], direction).with_translation(eye)
}
