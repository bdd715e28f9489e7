//! Reading scenes, assets and panoramas from files, which may be broken or hostile.

mod budget;
mod files;
mod gltf;
mod images;
#[cfg(feature = "ktx2")]
mod ktx2;
mod panorama;

use crate::{Asset, Scene, SceneError};
use files::Files;
use std::path::Path;

/// A value, or what is wrong with the file. The public functions add the file's name.
type Loaded<T> = Result<T, String>;

/// Loads a `.glb` or `.gltf` file's default scene. The result passes [`Scene::validate`].
///
/// glTF's (x, y, z) becomes (x, -z, y). Each mesh node becomes an instance, in depth-first order, and its class
/// is the `extras.semantic` of the node or its nearest ancestor. [`Scene::ignored`] names what was left out.
pub fn load_scene(path: impl AsRef<Path>) -> Result<Scene, SceneError> {
    from_file(path.as_ref(), gltf::scene)
}

/// Like [`load_scene`], for the bytes of a file that refers to no other.
pub fn scene_from_bytes(bytes: &[u8]) -> Result<Scene, SceneError> {
    from_bytes(bytes, gltf::scene)
}

/// Loads a `.glb` or `.gltf` file's default scene as an asset. The result passes [`Asset::validate`].
///
/// Each node becomes a fixed part of the same name, in depth-first order. Lights and cameras are left out.
///
/// ```no_run
/// use bitray_scene::{Joint, load_asset};
///
/// let mut fan = load_asset("fan.glb")?;
/// fan.part_mut("rotor").expect("a node named rotor").joint = Joint::Revolute { axis: [0.0, 0.0, 1.0] };
/// # Ok::<(), bitray_scene::SceneError>(())
/// ```
pub fn load_asset(path: impl AsRef<Path>) -> Result<Asset, SceneError> {
    from_file(path.as_ref(), gltf::asset)
}

/// Like [`load_asset`], for the bytes of a file that refers to no other.
pub fn asset_from_bytes(bytes: &[u8]) -> Result<Asset, SceneError> {
    from_bytes(bytes, gltf::asset)
}

fn from_file<T>(path: &Path, parse: fn(&[u8], &Files) -> Loaded<T>) -> Result<T, SceneError> {
    let files = Files::new(path.parent(), 0);
    files.read(path).and_then(|bytes| parse(&bytes, &files)).map_err(blame(path))
}

fn from_bytes<T>(bytes: &[u8], parse: fn(&[u8], &Files) -> Loaded<T>) -> Result<T, SceneError> {
    parse(bytes, &Files::new(None, bytes.len())).map_err(blame(Path::new("<bytes>")))
}

fn blame(path: &Path) -> impl FnOnce(String) -> SceneError {
    |problem| SceneError::File { path: path.into(), problem: problem.replace(char::is_control, " ") }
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
