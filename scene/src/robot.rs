//! An asset with named, limited and coupled joints.

use crate::{Asset, Joint, Scene, SceneError};
use bitray_core::{Pose, xyz};

/// A robot, as [`load_robot`](crate::load_robot) reads it.
#[derive(Clone, Debug, PartialEq)]
pub struct Robot {
    /// A name for people.
    pub name: String,
    /// One part for each link, of the same name and with the same frame, depth first from the root. A joint
    /// with several coordinates adds a part with no shape for each but the last.
    pub asset: Asset,
    /// The joints that move and mimic no other, in the order of their parts.
    pub joints: Vec<RobotJoint>,
    /// How each of the asset's joint coordinates follows from [`joints`](Self::joints).
    pub couplings: Vec<Coupling>,
    /// What the loader left out, each named once.
    pub ignored: Vec<String>,
}

/// A joint with a coordinate of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct RobotJoint {
    /// Its name in the file.
    pub name: String,
    /// The index of the part that it moves.
    pub part: usize,
    /// Its least and greatest coordinate, in radians or metres; infinite where it has no limit.
    pub limits: [f32; 2],
}

/// One of an asset's joint coordinates, as `multiplier * independent[joint] + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coupling {
    /// An index into [`Robot::joints`].
    pub joint: usize,
    /// 1, unless this is a mimic joint.
    pub multiplier: f32,
    /// 0, unless this is a mimic joint. In radians or metres.
    pub offset: f32,
}

impl Robot {
    /// The asset's joint coordinates, with mimic joints filled in, for rows of one coordinate for each of
    /// [`joints`](Self::joints). Limits are not applied.
    pub fn expand(&self, independent: &[f32]) -> Result<Vec<f32>, SceneError> {
        let mut coordinates = Vec::new();
        self.expand_into(independent, &mut coordinates)?;
        Ok(coordinates)
    }

    /// Like [`expand`](Self::expand), replacing the contents of `coordinates`, so that a loop allocates nothing.
    pub fn expand_into(&self, independent: &[f32], coordinates: &mut Vec<f32>) -> Result<(), SceneError> {
        let (count, width) = (independent.len(), self.joints.len());
        if !count.is_multiple_of(width) {
            return Err(self
                .fault(format!("{count} coordinates are not whole rows of its {width} independent joints")));
        }
        if let Some(stray) = self.couplings.iter().find(|coupling| coupling.joint >= width) {
            return Err(
                self.fault(format!("a coupling follows joint {}, but there are {width}", stray.joint))
            );
        }
        coordinates.clear();
        for row in independent.chunks_exact(width.max(1)) {
            coordinates.extend(self.couplings.iter().map(|it| it.multiplier * row[it.joint] + it.offset));
        }
        Ok(())
    }

    fn fault(&self, problem: String) -> SceneError {
        SceneError::Invalid { subject: format!("robot {:?}", self.name), problem }
    }

    /// The links that can be seen, with every independent coordinate at 0.
    pub(crate) fn into_rest_scene(self) -> Scene {
        let mut offsets = self.couplings.iter().map(|coupling| coupling.offset);
        let mut coordinate = || offsets.next().unwrap_or_default();
        let mut scene = Scene { ignored: self.ignored, ..Scene::default() };
        let mut frames: Vec<Pose> = Vec::new();
        for part in self.asset.parts {
            let motion = match part.joint {
                Joint::Fixed => Pose::IDENTITY,
                Joint::Revolute { axis } => Pose::from_axis_angle(axis, coordinate()),
                Joint::Prismatic { axis } => {
                    Pose::from_translation(xyz::scale(xyz::normalize(axis), coordinate()))
                }
            };
            let frame = part.parent.map_or(Pose::IDENTITY, |parent| frames[parent]) * part.origin * motion;
            scene.instances.extend(part.visual.map(|visual| visual.moved_by(frame)));
            frames.push(frame);
        }
        scene
    }
}
