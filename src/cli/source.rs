//! The scene that a command names.

use super::arguments::SceneArguments;
use super::terminal;
use anyhow::{Result, ensure};
use bitray::{Background, Device, Error, Outline, PackedScene, Panorama, Scene, SceneHandle};
use std::path::Path;
use std::sync::OnceLock;

/// Reads a MuJoCo or USD file, strictly or not, and gives `None` for any other. Only their own libraries can, so the
/// Python package brings one.
pub type ModelReader = fn(&Path, bool) -> Result<Option<Scene>, String>;

pub static MODEL_READER: OnceLock<ModelReader> = OnceLock::new();

pub enum Source {
    Scene(Scene),
    Packed(PackedScene),
}

impl Source {
    /// Reads the scene, with the environment map at `environment` for its background.
    pub fn read(arguments: &SceneArguments, environment: Option<&Path>) -> Result<Self> {
        let scene = match &arguments.path {
            Some(path) if PackedScene::is_at(path) => {
                ensure!(
                    environment.is_none(),
                    "a packed scene keeps its background; give --environment to `bitray pack`"
                );
                return Ok(Self::Packed(PackedScene::read(path)?));
            }
            Some(path) => {
                match MODEL_READER
                    .get()
                    .map_or(Ok(None), |read| read(path, arguments.strict))
                    .map_err(anyhow::Error::msg)?
                {
                    Some(model) => model,
                    None => terminal::warned(arguments.loader().scene(bitray::Source::Path(path))?),
                }
            }
            None => bitray::house(arguments.seed),
        };
        Self::new(scene, environment)
    }

    /// Like [`read`](Self::read), for a scene that is already loaded.
    pub fn new(mut scene: Scene, environment: Option<&Path>) -> Result<Self> {
        if let Some(path) = environment {
            scene.set_background(Background::Equirectangular(Panorama::load(path)?.into()));
        }
        Ok(Self::Scene(scene))
    }

    pub fn background(&self) -> Option<Background> {
        match self {
            Self::Scene(scene) => Some(scene.background.clone()),
            Self::Packed(_) => None,
        }
    }

    pub fn outline(&self) -> Outline {
        match self {
            Self::Scene(scene) => scene.outline(),
            Self::Packed(packed) => packed.outline().clone(),
        }
    }

    pub fn load(&self, device: &Device) -> Result<SceneHandle, Error> {
        match self {
            Self::Scene(scene) => device.load(scene),
            Self::Packed(packed) => device.load_packed(packed),
        }
    }
}
