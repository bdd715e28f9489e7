//! Lights: punctual ones, emissive surfaces and the background, and how to sample them.

pub mod background;
mod environment_sampler;
pub mod phong;
mod punctual;
mod sampler;
mod shape_sampler;

pub use environment_sampler::EnvironmentSampler;
pub use punctual::{IncidentLight, Receiver, load};
pub use sampler::{LightSample, LightSampler, ReferencePoint};

use crate::context::SceneView;
use crate::lanes::{Lanes, Vec3, lanes};
use crate::layout::{Buffer, Environment};
use crate::variation::Atmosphere;

/// The ambient radiance in a camera's world, which is unshadowed.
#[lanes]
pub fn ambient<L: Lanes>(l: L, scene: SceneView<L>) -> Vec3<L> {
    let ambient = Environment::load(l, Buffer::Library, scene.view.environment).ambient;
    match Atmosphere::of(l, scene) {
        Some(atmosphere) => ambient * atmosphere.ambient,
        None => ambient,
    }
}
