//! Things that move: trees of rigid parts.

use crate::{Deformation, Instance, Joint};
use bitray_core::Pose;

/// A tree of rigid parts, such as a robot. Placed in an overlay, each part takes one slot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Asset {
    /// The parts, each after its parent. Joint coordinates follow the order of the parts that move.
    pub parts: Vec<Part>,
}

impl Asset {
    /// Adds a part and returns its index.
    pub fn add(&mut self, part: Part) -> usize {
        self.parts.push(part);
        self.parts.len() - 1
    }

    /// The first part with this name, for example to give it a joint.
    pub fn part_mut(&mut self, name: &str) -> Option<&mut Part> {
        self.parts.iter_mut().find(|part| part.name == name)
    }

    /// The number of joint coordinates.
    pub fn joint_count(&self) -> usize {
        self.parts.iter().filter(|part| part.joint != Joint::Fixed).count()
    }
}

/// An asset of one rigid part.
impl From<Instance> for Asset {
    fn from(visual: Instance) -> Self {
        Self { parts: vec![Part::from(visual)] }
    }
}

/// An asset of one part.
impl From<Part> for Asset {
    fn from(part: Part) -> Self {
        Self { parts: vec![part] }
    }
}

/// One body. Its frame is `parent * origin * joint(coordinate)`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Part {
    /// A name for people.
    pub name: String,
    /// The index of an earlier part, or `None` for a part that hangs from the placement's base.
    pub parent: Option<usize>,
    /// The part's rigid pose in its parent's frame, when its joint coordinate is 0.
    pub origin: Pose,
    /// How it moves against its parent.
    pub joint: Joint,
    /// What it looks like, in its own frame, if it can be seen.
    pub visual: Option<Instance>,
    /// What changes the shape of that visual's mesh in each world, if anything does.
    pub deformation: Option<Deformation>,
}

impl Part {
    /// A part that is fixed to the base, and whose mesh changes shape.
    pub fn deforming(visual: Instance, deformation: Deformation) -> Self {
        Self { deformation: Some(deformation), ..visual.into() }
    }
}

/// A part fixed to the base.
impl From<Instance> for Part {
    fn from(visual: Instance) -> Self {
        Self { name: visual.name.clone(), visual: Some(visual), ..Self::default() }
    }
}
