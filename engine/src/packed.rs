//! Packed scenes in this process's memory.

use crate::library::packing;
use crate::{Error, Flatten};
use bitray_core::packed::{CheckedBytes, MAGIC, Packed};
use bitray_scene::{Outline, Scene, read_regular_file};
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// A scene with its trees built, as the checked bytes of a `.bitray` file.
///
/// Its bytes depend only on the scene. [`Device::load_packed`](crate::Device::load_packed) takes it without a build,
/// and gives the same images as the scene itself.
pub struct PackedScene {
    bytes: CheckedBytes<Vec<u8>>,
    outline: Outline,
}

impl PackedScene {
    /// Checks a scene, and builds and packs it.
    pub fn new(scene: &Scene, flatten: Flatten) -> Result<Self, Error> {
        Self::from_bytes(packing::pack(scene, flatten, &scene.outline().to_json())?)
    }

    /// Checks the bytes of a packed scene.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        Self::check(bytes, "the packed scene")
    }

    /// Reads and checks a regular file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display();
        Self::check(read_regular_file(&path).map_err(|error| blame(&name, error))?, name)
    }

    /// Whether a file claims to be a packed scene, by its extension or by its first bytes.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        let (path, mut start) = (path.as_ref(), [0; MAGIC.len()]);
        // Opening a pipe can block.
        let is_read =
            path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
        (is_read && start == MAGIC) || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("bitray"))
    }

    fn check(bytes: Vec<u8>, subject: impl Display) -> Result<Self, Error> {
        let bytes = CheckedBytes::new(bytes).map_err(|error| blame(&subject, error))?;
        let bad_notes = |problem: &str| blame(&subject, format_args!("its notes are not valid: {problem}"));
        let outline = Outline::from_json(bytes.packed().notes()).map_err(|problem| bad_notes(&problem))?;
        if outline.instances.len() != bytes.packed().instance_count() as usize {
            return Err(bad_notes("they have another number of instances"));
        }
        Ok(Self { bytes, outline })
    }

    /// The content of its file.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// The names, sizes and viewpoints of its scene.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }
}

impl<'a> From<&'a PackedScene> for Packed<'a> {
    fn from(scene: &'a PackedScene) -> Self {
        scene.bytes.packed()
    }
}

fn blame(subject: &impl Display, problem: impl Display) -> Error {
    Error::Packed { subject: subject.to_string(), problem: problem.to_string() }
}
