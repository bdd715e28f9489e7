//! The programs that a backend runs, each once for every index of a launch.

mod cast;
mod flow;
mod image;
mod labels;
mod overlays;
mod parameters;
mod plan;
pub mod self_test;
mod views;

pub use cast::{Answer, Cast, CastRay, cast, probes};
pub use image::{Film, FirstHit, Image, Pixel, Sample};
pub use overlays::{is_valid_joint, is_valid_pose, is_valid_scale};
pub use parameters::{BLOCK, Parameters};
pub use plan::probe_direction;

use crate::Outputs;
use crate::bvh::{Leaves, Walker};
use crate::lanes::{Lanes, Stacks, Uint, lanes};
use crate::layout::Field;
use crate::transport::Stage;

/// A program, with the settings that are folded into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// Writes one word of `Poses` for each (index, value) pair in `Input`.
    Patch,
    /// Copies a whole batch of one field from `Input` to `Poses`, for each input moment and slot.
    Import(Field),
    /// Makes a `View` for each moment and camera.
    Views,
    /// Makes a `Placed` for each moment and slot.
    Place,
    /// Makes a `Group` for each moment, overlay and run of slots.
    Group,
    /// Renders each pixel of each camera, in blocks of [`BLOCK`].
    Image(Features, Image),
    /// Traces each probe of each camera.
    Probes(Features, Outputs),
    /// Answers each [`CastRay`] in `Input`.
    Cast(Features, Cast),
    /// Runs one stage of making colour by way of the film.
    Transport(Features, Stage),
    /// Writes the [`self_test::results`] of each index to `Answers`.
    SelfTest,
}

/// What the geometry in play needs. A feature that is on but not needed costs time and changes no bit,
/// except for two settings: without `alpha_masks` masked surfaces are solid, and `rolling_shutter` rolls it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features {
    /// Static instances that are not flattened.
    pub instancing: bool,
    /// Moving parts.
    pub overlays: bool,
    /// Holes cut by alpha.
    pub alpha_masks: bool,
    /// Blended or transmissive materials.
    pub translucency: bool,
    /// Materials smooth enough to mirror.
    pub mirrors: bool,
    /// Lenses other than pinholes.
    pub lenses: bool,
    /// Lines that are exposed one after the other.
    pub rolling_shutter: bool,
    /// Sensor noise.
    pub noise: bool,
    /// Cameras' own changes to lights and materials.
    pub variations: bool,
    /// Materials with a [`Finish`](crate::layout::Finish).
    pub finishes: bool,
    /// Finishes with a coat.
    pub coats: bool,
    /// Finishes with a volume.
    pub volumes: bool,
}

impl Features {
    /// The features that either needs.
    pub fn union(self, other: Self) -> Self {
        Self {
            instancing: self.instancing | other.instancing,
            overlays: self.overlays | other.overlays,
            alpha_masks: self.alpha_masks | other.alpha_masks,
            translucency: self.translucency | other.translucency,
            mirrors: self.mirrors | other.mirrors,
            lenses: self.lenses | other.lenses,
            rolling_shutter: self.rolling_shutter | other.rolling_shutter,
            noise: self.noise | other.noise,
            variations: self.variations | other.variations,
            finishes: self.finishes | other.finishes,
            coats: self.coats | other.coats,
            volumes: self.volumes | other.volumes,
        }
    }
}

/// What is the same for a whole launch.
#[derive(Clone, Copy)]
pub struct Context<L: Lanes> {
    /// What was folded into the kernel.
    pub features: Features,
    /// What was passed to it.
    pub parameters: Parameters<L>,
}

#[lanes]
impl Kernel {
    /// Does the work of one index, which must be below the launch's [`Parameters::threads`].
    pub fn run<L: Stacks>(self, l: L, index: Uint<L>) {
        let parameters = Parameters::read(l);
        let context = |features| Context { features, parameters };
        l.outlined(|l| match self {
            Self::Patch => overlays::patch(l, index),
            Self::Import(field) => overlays::import(l, &parameters, field, index),
            Self::Cast(features, Cast::Touch) => l.outlined(|l| cast::touch(l, &context(features), index)),
            Self::Cast(features, kind) => {
                l.outlined(|l| cast(l, &context(features), &Walker::NESTED, kind, index))
            }
            Self::Transport(features, stage) => {
                let is_shallow = matches!(stage, Stage::Path { .. });
                let walker =
                    if is_shallow { Walker { shadow_leaves: Leaves::InOwnLoop } } else { Walker::NESTED };
                stage.run(l, &context(features), &walker, index);
            }
            Self::SelfTest => self_test::run(l, index),
            _ => self.run_direct(l, parameters, index),
        });
    }

    /// The same for the kernels of a direct frame alone, so that a microcontroller need hold no others.
    pub(crate) fn run_direct<L: Stacks>(self, l: L, parameters: Parameters<L>, index: Uint<L>) {
        let context = |features| Context { features, parameters };
        match self {
            Self::Views => l.outlined(|l| views::prepare(l, &parameters, index)),
            Self::Place => l.outlined(|l| overlays::place(l, &parameters, index)),
            Self::Group => overlays::group(l, &parameters, index),
            Self::Image(features, image) => {
                l.outlined(|l| image.run(l, &context(features), &Walker::NESTED, index))
            }
            Self::Probes(features, outputs) => probes(l, &context(features), &Walker::NESTED, outputs, index),
            _ => unreachable!(),
        }
    }
}
