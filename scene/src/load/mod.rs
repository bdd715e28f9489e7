//! Reading scenes, assets and panoramas from files, which may be broken or hostile.

#[cfg(feature = "ktx2")]
mod basis;
mod budget;
mod files;
mod format;
mod gltf;
mod images;
mod loader;
#[cfg(feature = "robots")]
mod meshes;
mod panorama;
mod regular;
#[cfg(feature = "robots")]
mod text;
mod texture;
#[cfg(feature = "robots")]
mod urdf;
#[cfg(feature = "robots")]
mod xml;

use crate::{Asset, Scene, SceneError};
pub use budget::has_address_space;
pub use gltf::{Animation, Clip};
pub use loader::{Loader, Report, Source};
pub use regular::read_regular_file;
use std::path::Path;
#[cfg(feature = "robots")]
pub use urdf::{RobotGeometry, RobotOptions, load_robot, load_robot_with};

/// A value, or what is wrong with the file. The public functions add the file's name.
type Loaded<T> = Result<T, String>;

/// Loads a glTF, OBJ, STL, PLY, Collada or URDF file, by its extension in any case. The result passes
/// [`Scene::validate`].
///
/// glTF's (x, y, z) becomes (x, -z, y). Each mesh node becomes an instance, in depth-first order, and its class
/// is the `extras.semantic` of the node or its nearest ancestor. [`Scene::ignored`] names what was left out,
/// and warnings go to standard error. A [`Loader`] returns them instead.
///
/// OBJ, STL and PLY coordinates load as they are, and Collada's by the file's unit and up axis. A robot stands
/// in its rest pose. These five formats need the `robots` feature.
pub fn load_scene(path: impl AsRef<Path>) -> Result<Scene, SceneError> {
    Loader::default().scene(Source::Path(path.as_ref())).map(Report::printed)
}

/// Like [`load_scene`], for the bytes of a file that refers to no other. They tell the format.
pub fn scene_from_bytes(bytes: &[u8]) -> Result<Scene, SceneError> {
    Loader::default().scene(Source::Bytes(bytes)).map(Report::printed)
}

/// Loads any file that [`load_scene`] reads as an asset. The result passes [`Asset::validate`].
///
/// Each glTF node becomes a fixed part of the same name, in depth-first order, as does each instance of the other
/// mesh formats. A URDF's links become parts with their joints. Lights and cameras are left out.
/// [`Loader::asset`] lists all that is.
///
/// ```no_run
/// use bitray_scene::{Joint, load_asset};
///
/// let mut fan = load_asset("fan.glb")?;
/// fan.part_mut("rotor").expect("a node named rotor").joint = Joint::Revolute { axis: [0.0, 0.0, 1.0] };
/// # Ok::<(), bitray_scene::SceneError>(())
/// ```
pub fn load_asset(path: impl AsRef<Path>) -> Result<Asset, SceneError> {
    Loader::default().asset(Source::Path(path.as_ref())).map(Report::printed)
}

/// Like [`load_asset`], for the bytes of a file that refers to no other. They tell the format.
pub fn asset_from_bytes(bytes: &[u8]) -> Result<Asset, SceneError> {
    Loader::default().asset(Source::Bytes(bytes)).map(Report::printed)
}

/// Loads a glTF file with its clips. [`Animation::scene_at`] gives what [`load_scene`] would, but at any time.
pub fn load_animation(path: impl AsRef<Path>) -> Result<Animation, SceneError> {
    Loader::default().animation(Source::Path(path.as_ref())).map(Report::printed)
}

/// Like [`load_animation`], for the bytes of a file that refers to no other.
pub fn animation_from_bytes(bytes: &[u8]) -> Result<Animation, SceneError> {
    Loader::default().animation(Source::Bytes(bytes)).map(Report::printed)
}

/// Puts the name of the thing being read in front of a problem.
trait Context<T> {
    fn about(self, subject: impl std::fmt::Display) -> Loaded<T>;
}

impl<T, E: std::fmt::Display> Context<T> for Result<T, E> {
    fn about(self, subject: impl std::fmt::Display) -> Loaded<T> {
        self.map_err(|problem| format!("{subject}: {problem}"))
    }
}
