//! Where a file's nodes are at one time.

use super::frame;
use bitray_core::Pose;
use bitray_core::xyz::{self, Xyz};
use gltf_json as json;
use serde::Deserialize;
use std::array::from_fn;

/// Both lists have an entry for each of the file's nodes, since a skin's joints may lie outside the scene.
pub(super) struct NodePoses {
    pub states: Vec<NodeState>,
    /// From each node's frame to the world, in FLU.
    pub worlds: Vec<Pose>,
}

/// What a clip can change about a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
}

/// A node's properties, in glTF's frame.
#[derive(Clone)]
pub(super) struct NodeState {
    /// Used in place of the translation, rotation and scale until a clip sets one of them.
    matrix: Option<Pose>,
    translation: Xyz,
    rotation: Pose,
    scale: Xyz,
    /// The morph weights, if a clip has set them.
    pub weights: Option<Vec<f32>>,
}

impl NodeState {
    pub(super) fn new(node: &json::Node) -> Self {
        match node.matrix {
            Some(columns) => Self::from_matrix(frame::from_columns(columns)),
            None => Self::from_parts(node.translation, node.rotation.map(|rotation| rotation.0), node.scale),
        }
    }

    pub(super) fn from_parts(
        translation: Option<Xyz>,
        rotation: Option<[f32; 4]>,
        scale: Option<Xyz>,
    ) -> Self {
        Self {
            matrix: None,
            translation: translation.unwrap_or_default(),
            rotation: rotation.map_or(Pose::IDENTITY, Pose::from_quaternion_xyzw),
            scale: scale.unwrap_or([1.0; 3]),
            weights: None,
        }
    }

    /// glTF forbids a matrix on an animated node, but converters write one, so it is decomposed.
    fn from_matrix(matrix: Pose) -> Self {
        let (axes, signs) = (matrix.axes(), [matrix.determinant().signum(), 1.0, 1.0]);
        Self {
            matrix: Some(matrix),
            translation: matrix.translation(),
            rotation: Pose::from_axes(from_fn(|k| xyz::scale(xyz::normalize(axes[k]), signs[k])), [0.0; 3]),
            scale: from_fn(|k| xyz::length(axes[k]) * signs[k]),
            weights: None,
        }
    }

    /// `value` has as many components as the property.
    pub(super) fn set(&mut self, property: Property, value: Vec<f32>) {
        match property {
            Property::Translation => self.translation = from_fn(|k| value[k]),
            Property::Rotation => {
                self.rotation = Pose::from_quaternion_xyzw(from_fn::<_, 4, _>(|k| value[k]))
            }
            Property::Scale => self.scale = from_fn(|k| value[k]),
            Property::Weights => self.weights = Some(value),
        }
        self.matrix.take_if(|_| property != Property::Weights);
    }

    /// From the node's frame to its parent's, in FLU.
    pub(super) fn local(&self) -> Pose {
        let composed = || (self.rotation * Pose::from_scale(self.scale)).with_translation(self.translation);
        frame::transform(self.matrix.unwrap_or_else(composed))
    }
}
