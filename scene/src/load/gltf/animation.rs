//! A file as a scene that moves.

use super::clips::{self, Channel};
use super::document::Document;
use super::posture::Property;
use super::scene::Stage;
use crate::load::Loaded;
use crate::load::files::Files;
use crate::{Scene, SceneError};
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
        self.play(clip, seconds).map_err(|problem| SceneError::Invalid {
            subject: format!("clip {clip} at {seconds} s"),
            problem,
        })
    }

    fn play(&self, clip: usize, seconds: f32) -> Loaded<Scene> {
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
        self.stage.scene(&hierarchy.posture(states)?)
    }
}

impl fmt::Debug for Animation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Animation").field("clips", &self.clips).finish_non_exhaustive()
    }
}
