//! A file as a scene that moves.

use super::clips::{self, Channel};
use super::document::Document;
use super::node_poses::{NodePoses, Property};
use super::scene::Stage;
use crate::load::Loaded;
use crate::load::files::Files;
use crate::{Asset, Instance, Part, Posture, Scene, SceneError};
use bitray_core::Pose;
use std::fmt;

/// A glTF scene with its clips, from [`load_animation`](crate::load_animation).
///
/// It holds everything decoded, so it never reads the file again, and threads may share it.
pub struct Animation {
    stage: Stage,
    clips: Vec<Clip>,
    /// The channels of each clip.
    channels: Vec<Vec<Channel>>,
}

/// One of a file's animations, such as a walk.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    /// A name for people. It may be empty, or the same as another's.
    pub name: String,
    /// The time of its last key, in seconds.
    pub duration: f32,
}

pub(in crate::load) fn animation(bytes: &[u8], files: &Files) -> Loaded<Animation> {
    let document = Document::new(bytes, files)?;
    let (clips, channels): (_, Vec<Vec<Channel>>) = clips::read(&document)?.into_iter().unzip();
    let morphs = channels.iter().flatten().filter(|channel| channel.property == Property::Weights);
    let stage = Stage::read(&document, &morphs.map(|channel| channel.node).collect())?;
    stage.at_rest()?;
    Ok(Animation { stage, clips, channels })
}

impl Animation {
    /// The file's clips in its order. A file that stands still has none.
    pub fn clips(&self) -> &[Clip] {
        &self.clips
    }

    /// The scene at a time in one of the [`clips`](Self::clips). The result passes [`Scene::validate`].
    ///
    /// Each property holds its first key before it and its last key after it, and what the clip leaves alone is
    /// in the default pose. Instances, lights and viewpoints are numbered as by [`load_scene`](crate::load_scene).
    /// All the scenes share their materials, their images and the meshes that the clip does not deform.
    pub fn scene_at(&self, clip: usize, seconds: f32) -> Result<Scene, SceneError> {
        self.poses(clip, seconds).and_then(|poses| self.stage.scene(&poses)).map_err(blame(clip, seconds))
    }

    /// An asset with a part for each instance, for a renderer to play with no reload. It needs a [`posture`](Self::posture).
    ///
    /// Skins and morphs become [rigs](crate::Rig). The file's lights and cameras are left out.
    pub fn asset(&self) -> Asset {
        let parts = self.stage.playable(&self.stage.hierarchy.rest).map(|(instance, shape)| Part {
            deformation: shape.playable().1,
            ..Instance { transform: Pose::IDENTITY, ..instance }.into()
        });
        Asset { parts: parts.collect() }
    }

    /// The posture of a copy of that asset at each of these times in a clip, which shows what [`scene_at`](Self::scene_at) does.
    pub fn posture(&self, clip: usize, seconds: &[f32]) -> Result<Posture, SceneError> {
        let mut posture = Posture::default();
        for &seconds in seconds {
            let poses = self.poses(clip, seconds).map_err(blame(clip, seconds))?;
            for (instance, shape) in self.stage.playable(&poses) {
                posture.transforms.push(instance.transform);
                let own = shape.live_rig().map(|rig| rig.posture(&poses)).unwrap_or_default();
                posture.bones.extend(own.bones);
                posture.morph_weights.extend(own.morph_weights);
            }
        }
        Ok(posture)
    }

    fn poses(&self, clip: usize, seconds: f32) -> Loaded<NodePoses> {
        let count = self.clips.len();
        let channels = self
            .channels
            .get(clip)
            .ok_or_else(|| format!("there is no such clip among the file's {count}"))?;
        if seconds.is_nan() {
            return Err("the time is not a number".into());
        }
        let hierarchy = &self.stage.hierarchy;
        let mut states = hierarchy.rest.states.clone();
        for channel in channels {
            states[channel.node].set(channel.property, channel.curve.at(seconds));
        }
        hierarchy.poses(states)
    }
}

fn blame(clip: usize, seconds: f32) -> impl FnOnce(String) -> SceneError {
    move |problem| SceneError::Invalid { subject: format!("clip {clip} at {seconds} s"), problem }
}

impl fmt::Debug for Animation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Animation").field("clips", &self.clips).finish_non_exhaustive()
    }
}
