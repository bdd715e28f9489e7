//! Loading with options, and a report of what was left out.

use super::files::Files;
use super::format::Format;
use super::{Animation, Loaded, gltf};
#[cfg(feature = "robots")]
use super::{RobotOptions, urdf};
use crate::{Asset, Scene, SceneError};
use bitray_core::xyz;
#[cfg(feature = "xacro")]
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

/// From here on, in metres, coordinates are rounded to more than a centimetre.
const FAR_FROM_ORIGIN: f32 = 131_072.0;

/// So many times its size away, a model has lost a third of its coordinates' bits.
const FAR_FOR_ITS_SIZE: f32 = 256.0;

/// Where a model is.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// A file, whose extension or else whose contents tell the format.
    Path(&'a Path),
    /// The contents of a file that refers to no other.
    Bytes(&'a [u8]),
}

/// Loads as [`load_scene`](crate::load_scene) and its like do, but takes options, and returns its warnings instead of
/// printing them.
///
/// ```no_run
/// use bitray_scene::{Loader, Source};
///
/// let fan = Loader::default().strict(true).asset(Source::Path("fan.glb".as_ref()))?;
/// println!("{} parts, without {}", fan.value.parts.len(), fan.ignored.join(", "));
/// # Ok::<(), bitray_scene::SceneError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Loader {
    pub(super) strict: bool,
    #[cfg(feature = "xacro")]
    pub(super) xacro_arguments: BTreeMap<String, String>,
}

/// What a [`Loader`] made of a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report<T> {
    /// The scene, asset, robot or animation.
    pub value: T,
    /// What was left out, each named once.
    pub ignored: Vec<String>,
    /// A line for each fault that may make it look other than its author meant, such as an absent texture.
    pub warnings: Vec<String>,
}

impl<T> Report<T> {
    /// The value, once the warnings are printed on standard error.
    pub(super) fn printed(self) -> T {
        for warning in &self.warnings {
            // A closed stream is no reason to fail the load.
            let _ = writeln!(io::stderr(), "bitray: warning: {warning}");
        }
        self.value
    }
}

impl Loader {
    /// Whether an absent material library, and whatever would be a warning, is an error.
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = strict;
        self
    }

    /// Sets what `$(arg NAME)` and `$(env NAME)` stand for in a xacro file.
    #[cfg(feature = "xacro")]
    pub fn xacro_argument(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.xacro_arguments.insert(name.into(), value.into());
        self
    }

    /// See [`load_scene`](crate::load_scene).
    pub fn scene(&self, source: Source) -> Result<Report<Scene>, SceneError> {
        self.load(source, |bytes, files| {
            let scene = Format::of(files.path(), bytes)?.scene(bytes, files)?;
            require_precision(&scene).map(|()| scene)
        })
    }

    /// See [`load_asset`](crate::load_asset).
    pub fn asset(&self, source: Source) -> Result<Report<Asset>, SceneError> {
        self.load(source, |bytes, files| {
            let asset = Format::of(files.path(), bytes)?.asset(bytes, files)?;
            require_precision(&asset.parts.iter().filter_map(|part| part.visual.clone()).collect())
                .map(|()| asset)
        })
    }

    /// See [`load_animation`](crate::load_animation).
    pub fn animation(&self, source: Source) -> Result<Report<Animation>, SceneError> {
        self.load(source, gltf::animation)
    }

    /// See [`load_robot`](crate::load_robot).
    #[cfg(feature = "robots")]
    pub fn robot(&self, source: Source, options: &RobotOptions) -> Result<Report<crate::Robot>, SceneError> {
        self.load(source, |bytes, files| urdf::robot(bytes, files, options))
    }

    pub(super) fn load<T>(
        &self,
        source: Source,
        parse: impl FnOnce(&[u8], &Files) -> Loaded<T>,
    ) -> Result<Report<T>, SceneError> {
        let files = Files::new(source, self);
        let value = match source {
            Source::Path(path) => files.read(path).and_then(|bytes| parse(&bytes, &files)),
            Source::Bytes(bytes) => parse(bytes, &files),
        };
        let path = files.path().unwrap_or(Path::new("<bytes>"));
        let value =
            value.map_err(|problem| SceneError::File { path: path.into(), problem: one_line(&problem) })?;
        let located = |warning| one_line(&format!("{}: {warning}", path.display()));
        let warnings = files.warnings().into_iter().map(located).collect();
        Ok(Report { value, ignored: files.ignored(), warnings })
    }
}

/// Fails if a model lies so far from the origin, for its size, that 32-bit floats have visibly rounded it.
fn require_precision(scene: &Scene) -> Loaded<()> {
    let Some([low, high]) = scene.bounds() else { return Ok(()) };
    let (distance, size) = (xyz::reach(low).max(xyz::reach(high)), xyz::reach(xyz::sub(high, low)));
    if distance < FAR_FROM_ORIGIN || distance < size * FAR_FOR_ITS_SIZE {
        return Ok(());
    }
    let step = distance.next_up() - distance;
    Err(format!(
        "lies {distance:.0} m from the origin, where its coordinates are rounded to {step} m; export it around a local origin"
    ))
}

/// Parsers quote the text that they stumble on, which can be the whole file.
fn one_line(message: &str) -> String {
    format!("{message:.1000}").replace(char::is_control, " ")
}
