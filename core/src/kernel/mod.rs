//! The programs that a backend runs, each once for every index of a launch.

mod cast;
mod flow;
mod image;
mod labels;
mod overlays;
mod plan;
pub mod self_test;
mod views;

pub use crate::context::{Context, Features, FrameConstants};
pub use crate::parameters::{Arguments, PARAMETER_WORDS, Parameters};
pub use cast::{Answer, Cast, CastRay, Probes};
pub use image::{BLOCK, FirstHit, Image, PixelMean};
pub use overlays::{Import, is_valid_joint, is_valid_pose, is_valid_scale};
pub use plan::probe_direction;

use crate::film::FilmStage;
use crate::integrators::Wavefront;
use crate::integrators::camera_media;
use crate::integrators::wavefront::{RayKind, Stage, Wave};
use crate::lanes::{Lanes, Stacks, Uint, lanes};
use crate::layout::Field;
use crate::trace::{RaySource, Tracer, Walker};
use crate::{Fidelity, Outputs};

/// A program, with the settings that are folded into it. Each says which [`Arguments`] it takes, if any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// Writes one word of `Poses` for each (index, value) pair in `Input`.
    Patch,
    /// Copies a whole batch of one field from `Input` to `Poses`, for each motion key and slot. It takes an [`Import`].
    Import(Field),
    /// Makes a `View` for each time sample and camera.
    Views,
    /// Makes a `Placed` for each time sample and slot.
    Place,
    /// Makes a `Group` for each time sample, overlay and run of slots.
    Group,
    /// Renders each pixel of each camera, in blocks of [`BLOCK`]. One that writes to the film takes a
    /// [`FilmTarget`](crate::sensor::FilmTarget).
    Image(Features, Image),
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

    /// Whether it uses its tracer.
    pub fn traces(self) -> bool {
        match self {
            Self::Image(..) | Self::Probes(..) | Self::CameraMedia(_) | Self::Trace(..) => true,
            Self::Cast(_, cast) => cast != Cast::Touch,
            Self::Wavefront(.., stage) => stage == Stage::Fused,
            _ => false,
        }
    }

    /// The form of this crate's own walk that suits it.
    fn walker(self) -> Walker {
        match self {
            Self::Image(_, Image { fidelity: Fidelity::VeryHigh, .. }) => Walker::SHALLOW,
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
            Self::Cast(_, Cast::Closest | Cast::Next | Cast::Occlusion) | Self::Trace(..) => {
                self.run_rays(l, tracer, index)
            }
            Self::Wavefront(features, integrator, Stage::Fused) => l.outlined(|l| {
                integrator.run_fused(l, &Context::read(l, features), &Wave::read(l), tracer, index)
            }),
            Self::Wavefront(..) | Self::Film(..) => self.run_shading(l, index),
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

    /// The same for the integrators' and the film's stages that trace nothing. This and the next let a backend run
    /// each kind of kernel on lanes that suit it, and compile it for those alone.
    pub fn run_shading<L: Lanes>(self, l: L, index: Uint<L>) {
        let (Self::Wavefront(features, ..) | Self::Film(features, _)) = self else { unreachable!() };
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
            Self::Patch => overlays::patch(l, index),
            Self::Import(field) => Import::read(l).run(l, &FrameConstants::read(l), field, index),
            Self::Cast(features, Cast::Touch) => {
                l.outlined(|l| cast::touch(l, &Context::read(l, features), index))
            }
            Self::CameraMedia(features) => {
                l.outlined(|l| camera_media::find(l, &Context::read(l, features), tracer, index))
            }
            Self::SelfTest => self_test::run(l, index),
            _ => self.run_placing(l, index),
        }
    }

    /// The same for the kernels that place cameras and parts. A microcontroller holds only these and the next.
    pub(crate) fn run_placing<L: Lanes>(self, l: L, index: Uint<L>) {
        let constants = &FrameConstants::read(l);
        match self {
            Self::Views => l.outlined(|l| views::prepare(l, constants, index)),
            Self::Place => l.outlined(|l| overlays::place(l, constants, index)),
            Self::Group => overlays::group(l, constants, index),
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
