//! Joints as users describe them, and the records of parts.

use super::{flushed_pose, flushed3};
use crate::lanes::{Host, State, Uint};
use crate::layout::{Instance, NONE, Part};
use crate::{Pose, xyz};

/// How a part moves against its parent. Axes are in the part's frame, and need not have unit length.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Joint {
    /// Not at all.
    #[default]
    Fixed,
    /// It turns right-handedly, by a coordinate in radians.
    Revolute {
        /// The axis that it turns about.
        axis: [f32; 3],
    },
    /// It slides, by a coordinate in metres.
    Prismatic {
        /// The way that it slides.
        axis: [f32; 3],
    },
}

impl Part<Host> {
    /// The record of a part whose frame is `parent * origin * joint(coordinate)`.
    pub fn new(parent: Option<usize>, origin: Pose, joint: Joint) -> Self {
        let [turn_axis, slide_axis] = match joint {
            Joint::Fixed => [[0.0; 3]; 2],
            Joint::Revolute { axis } => [axis, [0.0; 3]],
            Joint::Prismatic { axis } => [[0.0; 3], axis],
        }
        .map(|axis| flushed3(xyz::normalize(axis)));
        let parent = Uint(parent.map_or(NONE, |parent| parent as u32));
        Self { origin: flushed_pose(origin), turn_axis, parent, slide_axis, copy_quads: Uint(0) }
    }

    /// Whether it has a joint coordinate.
    pub fn moves(&self) -> bool {
        (self.turn_axis + self.slide_axis).reach().0 > 0.0
    }
}

impl Instance<Host> {
    /// The instance record of a [`Part`] with no visual.
    pub fn unseen() -> Self {
        Self { tree: Uint(NONE), ..State::zero() }
    }
}
