//! URDF, read from `roxmltree`'s tree.
//!
//! `urdf-rs` refuses a file for a fault in a part that is not used, and its errors do not say where they are.

mod attributes;
mod paths;
mod skeleton;
mod tree;
mod visuals;
#[cfg(feature = "xacro")]
mod xacro;

use super::files::Files;
use super::{Context, Loaded, Loader, Report, Source, xml};
use crate::{Asset, Joint, Part, Robot, Scene, SceneError};
use bitray_core::Pose;
use skeleton::Skeleton;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use visuals::Visuals;

/// How [`load_robot_with`] reads a robot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RobotOptions {
    /// The folder of each package that `package://` paths name. Other packages are looked for around the file,
    /// and then through `ROS_PACKAGE_PATH` and `AMENT_PREFIX_PATH`.
    pub packages: BTreeMap<String, PathBuf>,
    /// Which of the links' shapes are seen.
    pub geometry: RobotGeometry,
    /// Whether glTF meshes are turned from Y-up, as in Drake and in RViz since June 2025. Otherwise their
    /// coordinates are in the link's frame, like those of every other format.
    pub gltf_y_up: bool,
}

/// A kind of shape that a link has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RobotGeometry {
    /// Its `<visual>` elements.
    #[default]
    Visual,
    /// Its `<collision>` elements.
    Collision,
}

/// Loads a URDF or xacro file. The robot's asset passes [`Asset::validate`].
///
/// ```no_run
/// let robot = bitray_scene::load_robot("panda.urdf")?;
/// let midway: Vec<f32> = robot.joints.iter().map(|joint| (joint.limits[0] + joint.limits[1]) / 2.0).collect();
/// assert_eq!(robot.expand(&midway)?.len(), robot.asset.joint_count());
/// # Ok::<(), bitray_scene::SceneError>(())
/// ```
pub fn load_robot(path: impl AsRef<Path>) -> Result<Robot, SceneError> {
    load_robot_with(path, &RobotOptions::default())
}

/// Like [`load_robot`], with options.
pub fn load_robot_with(path: impl AsRef<Path>, options: &RobotOptions) -> Result<Robot, SceneError> {
    Loader::default().robot(Source::Path(path.as_ref()), options).map(Report::printed)
}

pub(super) fn scene(bytes: &[u8], files: &Files) -> Loaded<Scene> {
    let scene = robot(bytes, files, &RobotOptions::default())?.into_rest_scene();
    scene.validate().map_err(|error| error.to_string())?;
    Ok(scene)
}

pub(super) fn robot(bytes: &[u8], files: &Files, options: &RobotOptions) -> Loaded<Robot> {
    let text = xml::decode(bytes);
    // An undeclared prefix has become part of its element's name.
    let has_macros = text.contains("<xacro:") || text.contains("<xacro_");
    match (has_macros, files.path().is_some_and(is_named_xacro) && text.contains('$')) {
        (false, false) => plain_robot(&text, files, options),
        #[cfg(feature = "xacro")]
        _ => {
            let expanded = xml::decode(xacro::expand(&text, files, &options.packages)?.as_bytes());
            plain_robot(&expanded, files, options).about("with its macros expanded")
        }
        #[cfg(not(feature = "xacro"))]
        _ => Err("it holds xacro macros; build with the feature `xacro`".into()),
    }
}

fn is_named_xacro(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("xacro"))
}

fn plain_robot(text: &str, files: &Files, options: &RobotOptions) -> Loaded<Robot> {
    let document = xml::parse(text, "robot")?;
    let root = document.root_element();
    let skeleton = Skeleton::read(root, files)?;
    let links = tree::depth_first(&skeleton)?;
    let mut visuals = Visuals::new(root, files, options);
    let mut asset = Asset::default();
    for &tree::Node { link, joint, parent } in &links {
        asset.add(Part {
            name: link.name.clone(),
            parent,
            origin: joint.map_or(Pose::IDENTITY, |joint| joint.origin),
            joint: joint.map_or(Joint::Fixed, |joint| joint.motion),
            visual: visuals.of(link).about(format_args!("link {:.80}", link.name))?,
            deformation: None,
        });
    }
    asset.validate().map_err(|error| error.to_string())?;
    let (joints, couplings) = tree::coordinates(&links, files)?;
    let name = root.attribute("name").unwrap_or_default().into();
    Ok(Robot { name, asset, joints, couplings, ignored: files.ignored() })
}
