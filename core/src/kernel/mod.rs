//! The programs that a backend runs, each once for every index of a launch.

mod binning;
mod cast;
mod convert;
mod deform;
mod divergence;
mod flow;
mod image;
mod import;
mod labels;
mod part_tree;
mod place;
mod plan;
mod refit;
pub mod self_test;
mod span;
mod stages;
mod views;

pub use crate::context::{Context, Features, FrameConstants, PhongFeatures};
pub use crate::parameters::{Arguments, PARAMETER_WORDS, Parameters};
pub use binning::BinStage;
pub use cast::{Answer, BATCH_ANSWER_WORDS, Cast, CastBatch, CastRay, Probes};
pub use convert::{Conversion, Convert};
pub use deform::{Deform, DeformStage};
pub use divergence::{Divergence, DivergenceStage, LightFlags};
pub use image::{BLOCK, FirstHit, Image, PixelMean};
pub use import::{Gather, Import, RotationFormat, checked_light_vector};
pub use part_tree::{SortPass, TreePass};
pub use place::{Choices, Place, is_valid_color, is_valid_joint, is_valid_pose, is_valid_scale};
pub use plan::probe_direction;
pub use span::Span;
pub use stages::{ImageStage, ImageTile};

use crate::film::FilmStage;
use crate::integrators::Wavefront;
use crate::integrators::camera_media;
use crate::integrators::wavefront::{RayKind, Stage, Wave};
use crate::lanes::{Lanes, Stacks, Uint, lanes};
use crate::layout::{Field, LightField};
use crate::trace::{RaySource, Tracer, Walker};
use crate::{Fidelity, Outputs};

/// A program, with the settings that are folded into it. Each says which [`Arguments`] it takes, if any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// Writes one word of `Poses` for each (index, value) pair in `Input`.
    Patch,
    /// Copies a whole batch of one field from `Input` to `Poses`, for each motion key and slot. It takes an [`Import`].
    Import(Field),
    /// Writes the pose of each slot's part from a simulator's arrays in `Input`. It takes a [`Gather`].
    GatherParts(RotationFormat),
    /// Likewise writes each camera, which is fixed to a body.
    GatherCameras(RotationFormat),
    /// Copies one field of each of the overlays' lights from `Input`. It takes the [`LightFlags`].
    ImportLights(LightField),
    /// Writes the vertices or the trees of the parts that deform. It takes a [`Deform`].
    Deform(DeformStage),
    /// Makes a `View` for each time sample and camera. It takes a [`Span`].
    Views,
    /// Makes a `PartFrame` for each time sample and slot that follows its joints. It takes a [`Span`].
    Kinematics,
    /// Makes a `Placed` for each time sample and slot. It takes a [`Place`].
    Place,
    /// Moves each slot's key toward its place along a curve through space. It takes a [`SortPass`].
    SortParts,
    /// Makes some levels of the tree of each time sample and overlay. It takes a [`TreePass`].
    PartTree,
    /// Fills the bins of each view.
    Bin(Features, BinStage),
    /// Renders each pixel of each camera, in blocks of [`BLOCK`]. One that writes to the film takes a
    /// [`FilmTarget`](crate::sensor::FilmTarget).
    Image(Features, Image),
    /// One stage of the same, for a backend that [walks per ray](crate::trace::Walker). It takes an [`ImageTile`].
    ImageStage(Features, Image, ImageStage),
    /// Traces each probe of each camera.
    Probes(Features, Outputs),
    /// Answers each [`CastRay`] in `Input`.
    Cast(Features, Cast),
    /// Finds the solids around each view.
    CameraMedia(Features),
    /// The trace stage, which every integrator shares. It takes a [`Wave`].
    Trace(Features, RayKind),
    /// Any other stage of an integrator. It takes a [`Wave`].
    Wavefront(Features, Wavefront, Stage),
    /// A stage between the samples and the outputs.
    Film(Features, FilmStage),
    /// Writes the flags of [`Output::Diverged`](crate::Output::Diverged). It takes a [`Divergence`].
    Divergence(DivergenceStage),
    /// Writes each word of `Formatted` from a finished output. It takes a [`Convert`].
    Convert(Conversion),
    /// Writes the [`self_test::results`] of each index to `Answers`.
    SelfTest,
}

impl Kernel {
    /// The kernel of one of an integrator's stages.
    pub fn stage(features: Features, integrator: Wavefront, stage: Stage) -> Self {
        match stage {
            Stage::Trace(kind) => Self::Trace(features.for_tracing(), kind),
            _ => Self::Wavefront(features, integrator, stage),
        }
    }

    /// The stages that do the work of an image pass sooner on a GPU. Any other kernel has none.
    pub fn image_stages(self) -> impl Iterator<Item = ImageStage> + Clone {
        ImageStage::ALL.into_iter().filter(move |stage| match self {
            Self::Image(features, image) if !image.multisampled => {
                let is_large =
                    image.fidelity >= Fidelity::High || ImageStage::FirstMeshes.is_needed(features, image);
                is_large && stage.is_needed(features, image)
            }
            _ => false,
        })
    }

    /// The kernel of one of those. It leaves out what that does not need, so that passes can share it.
    pub fn image_stage(self, stage: ImageStage) -> Self {
        let Self::Image(features, image) = self else { return self };
        let Features { moving_meshes, camera_bins, lenses, rolling_shutter, .. } = features;
        // None of these stages' rays has passed a layer.
        let for_walks = Features { translucency: false, ..features.for_tracing() };
        let for_hits = Features { moving_meshes, camera_bins, lenses, rolling_shutter, ..for_walks };
        match stage {
            ImageStage::FirstHits => {
                Self::ImageStage(for_hits, Image { fidelity: Fidelity::Low, ..image }, stage)
            }
            _ if stage.walks_meshes() => {
                let any =
                    Image { outputs: Outputs::default(), fidelity: Fidelity::Low, to_film: false, ..image };
                Self::ImageStage(for_walks, any, stage)
            }
            _ => Self::ImageStage(features, image, stage),
        }
    }

    /// Whether it uses its tracer.
    pub fn traces(self) -> bool {
        match self {
            Self::Image(..) | Self::Probes(..) | Self::CameraMedia(_) | Self::Trace(..) => true,
            Self::ImageStage(.., stage) => stage != ImageStage::Outputs,
            Self::Cast(_, cast) => cast != Cast::Touch,
            Self::Wavefront(.., stage) => stage == Stage::Fused,
            _ => false,
        }
    }

    /// Whether every ray that it traces comes with a cell of bins, so that it reads no tree over the parts.
    pub fn has_bins_for_all_rays(self) -> bool {
        let Self::Image(features, Image { outputs, fidelity, .. }) = self else { return !self.traces() };
        let has_other_rays = features.mirrors || outputs.intersects(Outputs::FLOW);
        features.camera_bins && !has_other_rays && (features.light_bins || fidelity < Fidelity::VeryHigh)
    }

    /// The form of this crate's own walk that suits it.
    fn walker(self) -> Walker {
        match self {
            Self::Image(_, Image { fidelity: Fidelity::VeryHigh, .. })
            | Self::ImageStage(_, Image { fidelity: Fidelity::VeryHigh, .. }, ImageStage::Remainder) => {
                Walker::SHALLOW
            }
            _ => Walker::DEFAULT,
        }
    }
}

#[lanes]
impl Kernel {
    /// Does the work of one index, which must be below the launch's [`Parameters::threads`], with this crate's own walk.
    pub fn run<L: Stacks>(self, l: L, index: Uint<L>) {
        self.run_with(l, &self.walker(), index);
    }

    /// The same with any tracer.
    pub fn run_with<L: Stacks>(self, l: L, tracer: &impl Tracer<L>, index: Uint<L>) {
        l.outlined(|l| match self {
            Self::Image(..) | Self::Probes(..) => self.run_direct(l, tracer, index),
            Self::ImageStage(features, image, stage) => {
                l.outlined(|l| stage.run(l, (&Context::read(l, features), image), tracer, index))
            }
            Self::Cast(_, Cast::Closest | Cast::Next | Cast::Batch | Cast::Occlusion) | Self::Trace(..) => {
                self.run_rays(l, tracer, index)
            }
            Self::Wavefront(features, integrator, Stage::Fused) => l.outlined(|l| {
                integrator.run_fused(l, &Context::read(l, features), &Wave::read(l), tracer, index)
            }),
            Self::Wavefront(..) | Self::Film(..) | Self::Convert(_) => self.run_shading(l, index),
            _ => self.run_setup(l, tracer, index),
        });
    }

    /// The same for casts of rays, and for the trace stage.
    fn run_rays<L: Lanes>(self, l: L, tracer: &impl Tracer<L>, index: Uint<L>) {
        let (Self::Cast(features, _) | Self::Trace(features, _)) = self else { unreachable!() };
        let context = &Context::read(l, features);
        match self {
            Self::Cast(_, kind) => l.outlined(|l| kind.trace(l, context, tracer, index)),
            Self::Trace(_, kind) => l.outlined(|l| {
                let wave = &Wave::read(l);
                tracer.trace_queue(l, context, &wave.rays(features, kind, wave.round), index)
            }),
            _ => {}
        }
    }

    /// The same for conversions, and for the integrators' and the film's stages that trace nothing. This and the
    /// next let a backend run each kind of kernel on lanes that suit it, and compile it for those alone.
    pub fn run_shading<L: Lanes>(self, l: L, index: Uint<L>) {
        let features = match self {
            Self::Wavefront(features, ..) | Self::Film(features, _) => features,
            Self::Convert(conversion) => return l.outlined(|l| conversion.run(l, index)),
            _ => unreachable!(),
        };
        let context = &Context::read(l, features);
        match self {
            Self::Wavefront(_, integrator, stage) => {
                integrator.run_shading(l, context, &Wave::read(l), stage, index)
            }
            Self::Film(_, stage) => stage.run(l, context, index),
            _ => {}
        }
    }

    /// The same for the small kernels that prepare a frame or answer a point's query.
    pub fn run_setup<L: Stacks>(self, l: L, tracer: &impl Tracer<L>, index: Uint<L>) {
        match self {
            Self::Patch => import::patch(l, index),
            Self::GatherParts(format) => {
                l.outlined(|l| Gather::read(l).part(l, &FrameConstants::read(l), format, index))
            }
            Self::GatherCameras(format) => {
                l.outlined(|l| Gather::read(l).camera(l, &FrameConstants::read(l), format, index))
            }
            Self::ImportLights(field) => import::light(l, field, index),
            Self::Deform(stage) => {
                l.outlined(|l| Deform::read(l).run(l, &FrameConstants::read(l), stage, index))
            }
            Self::SortParts => l.outlined(|l| SortPass::read(l).run(l, &FrameConstants::read(l), index)),
            Self::Bin(features, stage) => l.outlined(|l| stage.run(l, &Context::read(l, features), index)),
            Self::Import(field) => Import::read(l).run(l, &FrameConstants::read(l), field, index),
            Self::Cast(features, Cast::Touch) => {
                l.outlined(|l| cast::touch(l, &Context::read(l, features), index))
            }
            Self::CameraMedia(features) => {
                l.outlined(|l| camera_media::find(l, &Context::read(l, features), tracer, index))
            }
            Self::Divergence(stage) => l.outlined(|l| stage.run(l, &FrameConstants::read(l), index)),
            Self::SelfTest => self_test::run(l, index),
            _ => self.run_placing(l, index),
        }
    }

    /// The same for the kernels that place cameras and parts. A microcontroller holds only these and the next.
    pub(crate) fn run_placing<L: Lanes>(self, l: L, index: Uint<L>) {
        let constants = &FrameConstants::read(l);
        match self {
            Self::Views => l.outlined(|l| views::prepare(l, constants, Span::read(l).locate(index))),
            Self::Kinematics => l.outlined(|l| place::kinematics(l, constants, Span::read(l), index)),
            Self::Place => l.outlined(|l| Place::read(l).run(l, constants, index)),
            Self::PartTree => l.outlined(|l| TreePass::read(l).run(l, constants, index)),
            _ => unreachable!(),
        }
    }

    /// The same for the kernels that write a direct frame's outputs.
    pub(crate) fn run_direct<L: Lanes>(self, l: L, tracer: &impl Tracer<L>, index: Uint<L>) {
        let (Self::Image(features, _) | Self::Probes(features, _)) = self else { unreachable!() };
        let context = &Context::read(l, features);
        match self {
            Self::Image(_, image) => l.outlined(|l| image.run(l, context, tracer, index)),
            Self::Probes(_, outputs) => Probes(outputs).trace(l, context, tracer, index),
            _ => {}
        }
    }
}
