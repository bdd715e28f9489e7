//! URDF, through `urdf-rs`.

mod paths;
mod prune;
mod tree;
mod visuals;

use super::files::Files;
use super::{Context, Loaded, from_file};
use crate::{Asset, Joint, Part, Robot, Scene, SceneError};
use bitray_core::Pose;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use urdf_rs::JointType;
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

/// Loads a URDF file. The robot's asset passes [`Asset::validate`].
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
    from_file(path.as_ref(), |bytes, files| robot(bytes, files, options))
}

pub(super) fn scene(bytes: &[u8], files: &Files) -> Loaded<Scene> {
    let scene = robot(bytes, files, &RobotOptions::default())?.into_rest_scene();
    scene.validate().map_err(|error| error.to_string())?;
    Ok(scene)
}

pub(super) fn robot(bytes: &[u8], files: &Files, options: &RobotOptions) -> Loaded<Robot> {
    let urdf = prune::parse(bytes)?;
    let links = tree::depth_first(&urdf)?;
    let mut visuals = Visuals::new(&urdf, files, options);
    let mut asset = Asset::default();
    for &tree::Node { link, joint, parent } in &links {
        asset.add(Part {
            name: link.name.clone(),
            parent,
            origin: joint.map_or(Pose::IDENTITY, |joint| pose(&joint.origin)),
            joint: joint.map_or(Ok(Joint::Fixed), motion)?,
            visual: visuals.of(link).about(format_args!("link {}", link.name))?,
        });
    }
    asset.validate().map_err(|error| error.to_string())?;
    let (joints, couplings) = tree::coordinates(&links)?;
    Ok(Robot {
        name: urdf.name.clone(),
        asset,
        joints,
        couplings,
        ignored: visuals.ignored.into_iter().collect(),
    })
}

fn motion(joint: &urdf_rs::Joint) -> Loaded<Joint> {
    let axis = joint.axis.xyz.map(|value| value as f32);
    let kind = match joint.joint_type {
        JointType::Fixed => return Ok(Joint::Fixed),
        JointType::Revolute | JointType::Continuous => return Ok(Joint::Revolute { axis }),
        JointType::Prismatic => return Ok(Joint::Prismatic { axis }),
        JointType::Floating => "floating",
        JointType::Planar => "planar",
        JointType::Spherical => "spherical",
    };
    Err(format!(
        "joint {} is {kind}, but a joint may have only one coordinate; make it fixed and move the robot by its \
         pose, or split it into prismatic and revolute joints",
        joint.name
    ))
}

/// Roll, pitch and yaw turn about the fixed X, Y and Z axes, in that order. Working in f64 keeps right angles square.
fn pose(origin: &urdf_rs::Pose) -> Pose {
    let [(sr, cr), (sp, cp), (sy, cy)] = origin.rpy.map(libm::sincos);
    let [x, y, z] = *origin.xyz;
    let rows = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, x],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, y],
        [0.0 - sp, cp * sr, cp * cr, z],
    ];
    Pose(rows.map(|row| row.map(|value| value as f32)))
}
