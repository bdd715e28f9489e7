//! Which loader reads a file.

use super::files::Files;
use super::{Loaded, gltf};
#[cfg(feature = "robots")]
use super::{RobotOptions, meshes::MeshFormat, text, urdf};
use crate::{Asset, Scene};
use std::path::Path;

#[cfg(feature = "robots")]
const UNKNOWN: &str = "it is not a glTF, OBJ, STL, PLY, Collada or URDF file";
#[cfg(not(feature = "robots"))]
const UNKNOWN: &str =
    "it is not a glTF file; OBJ, STL, PLY, Collada and URDF need the cargo feature `robots`";

#[derive(Clone, Copy)]
pub(super) enum Format {
    Gltf,
    #[cfg(feature = "robots")]
    Mesh(MeshFormat),
    #[cfg(feature = "robots")]
    Urdf,
}

impl Format {
    /// The format by the file's extension, or else by its content.
    pub(super) fn of(path: Option<&Path>, bytes: &[u8]) -> Loaded<Self> {
        let extension =
            path.and_then(Path::extension).unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        Self::of_extension(&extension).map_or_else(|| Self::of_bytes(bytes), Ok)
    }

    fn of_bytes(bytes: &[u8]) -> Loaded<Self> {
        let extension = usual_extension(bytes);
        // Format signatures cannot be matched in UTF-16, so decode it first.
        #[cfg(feature = "robots")]
        let extension = extension.or_else(|| usual_extension(text::decode(bytes).as_bytes()));
        extension.and_then(Self::of_extension).ok_or_else(|| UNKNOWN.into())
    }

    fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "glb" | "gltf" => Some(Self::Gltf),
            #[cfg(feature = "robots")]
            "urdf" | "xacro" => Some(Self::Urdf),
            #[cfg(feature = "robots")]
            _ => MeshFormat::of_extension(extension).map(Self::Mesh),
            #[cfg(not(feature = "robots"))]
            _ => None,
        }
    }

    pub(super) fn scene(self, bytes: &[u8], files: &Files) -> Loaded<Scene> {
        match self {
            Self::Gltf => gltf::scene(bytes, files),
            #[cfg(feature = "robots")]
            Self::Mesh(format) => format.scene(bytes, files),
            #[cfg(feature = "robots")]
            Self::Urdf => urdf::scene(bytes, files),
        }
    }

    pub(super) fn asset(self, bytes: &[u8], files: &Files) -> Loaded<Asset> {
        match self {
            Self::Gltf => gltf::asset(bytes, files),
            #[cfg(feature = "robots")]
            Self::Mesh(format) => {
                let instances = format.scene(bytes, files)?.instances;
                Ok(Asset { parts: instances.into_iter().map(Into::into).collect() })
            }
            #[cfg(feature = "robots")]
            Self::Urdf => Ok(urdf::robot(bytes, files, &RobotOptions::default())?.asset),
        }
    }
}

fn usual_extension(bytes: &[u8]) -> Option<&'static str> {
    let start = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let begins =
        |word: &str| start.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()));
    let holds = |word: &str| start.windows(word.len()).any(|it| it == word.as_bytes());
    // A binary STL may begin with anything, so its length is the only sign of it.
    let stl_length = bytes
        .get(80..)
        .and_then(<[u8]>::first_chunk)
        .map(|&count| 84 + 50 * u64::from(u32::from_le_bytes(count)));
    let is_vertex = |line: &[u8]| matches!(line.trim_ascii_start(), [b'v', b' ' | b'\t', ..]);
    match () {
        () if stl_length == Some(bytes.len() as u64) || begins("solid") => Some("stl"),
        () if begins("glTF") => Some("glb"),
        () if begins("{") => Some("gltf"),
        () if begins("ply") => Some("ply"),
        () if begins("<") && holds("<COLLADA") => Some("dae"),
        () if begins("<") && holds("<robot") => Some("urdf"),
        () => start.split(|byte| b"\r\n".contains(byte)).any(is_vertex).then_some("obj"),
    }
}
