//! The plan of a frame: its kernels, its buffers, and how it is divided to fit the device.
//!
//! It follows from the settings, the world and the device, and sends no command.

mod film_layout;
mod image_tiling;
pub mod memory;
mod parts;
mod tiling;

pub use film_layout::FilmLayout;
pub use image_tiling::ImageTiling;
pub use tiling::{Plan, Tiling};

use super::world::World;
use crate::Settings;
use crate::backend::WaveControl;
use bitray_core::film::FilmStage;
use bitray_core::integrators::Wavefront;
use bitray_core::integrators::wavefront::{Schedule, Stage};
use bitray_core::kernel::{
    BinStage, Cast, DeformStage, DivergenceStage, Features, Image, Kernel, PhongFeatures, RotationFormat,
};
use bitray_core::layout::{Buffer, Field, LightField};
use bitray_core::shader::ShaderProgram;
use bitray_core::{Integrator, Output, Outputs};
use parts::PartPlan;

/// After this many rounds too few paths are left to pay for more launches.
const MAX_STAGED_ROUNDS: u32 = 9;

/// It holds no borrow and allocates nothing, so each frame makes its own.
pub struct FramePlan {
    pub settings: Settings,
    features: Features,
    shading: Option<ShaderProgram>,
    pub wave_control: WaveControl,
    pub parts: PartPlan,
    pub images: ImageTiling,
}

/// A step on the way from an empty film to the outputs.
#[derive(Clone, Copy)]
pub enum FilmStep {
    /// The direct integrator fills the film.
    Shade,
    /// The Whitted or path tracer adds samples to it.
    Trace,
    Denoise,
    /// It is blended with the frames before.
    Temporal,
    Bloom,
    /// It is tone mapped into these outputs.
    Develop(Outputs),
}

impl FramePlan {
    pub fn new(world: &World) -> Self {
        Self::with_settings(world, *world.settings())
    }

    /// A world's plan under other settings.
    pub fn with_settings(world: &World, settings: Settings) -> Self {
        Self {
            settings,
            features: world.features(),
            shading: world.shading(),
            wave_control: world.store().backend.wave_control(),
            parts: PartPlan::new(world, &settings),
            images: ImageTiling::new(world.store(), &settings),
        }
    }

    /// The words in each buffer whose size follows from the settings alone, and whose content a resize may lose.
    pub fn fixed_buffers(&self) -> impl Iterator<Item = (Buffer, usize)> {
        self.settings
            .buffer_words()
            .filter(|(buffer, _)| !matches!(buffer, Buffer::Cameras | Buffer::Rigs | Buffer::Output(_)))
            .map(|(buffer, words)| (buffer, words as usize))
    }

    /// Every kernel that posing the world and rendering these outputs can launch.
    pub fn kernels(&self, outputs: Outputs) -> Vec<Kernel> {
        let mut kernels: Vec<_> = self.direct_kernels(outputs).chain([Kernel::Views]).collect();
        kernels.extend(self.divergence_kernels(outputs));
        if self.settings.overlays > 0 {
            kernels.extend([Kernel::Patch, Kernel::Kinematics, Kernel::Place]);
            if self.needs_part_trees() {
                kernels.extend(
                    self.parts.is_sorted.then_some(Kernel::SortParts).into_iter().chain([Kernel::PartTree]),
                );
            }
            kernels.extend(
                BinStage::ALL.map(|stage| self.bin_kernel(stage)).iter().filter(|_| self.parts.grids > 0),
            );
            let can_be_set = |field: &Field| match field {
                Field::Geometry => self.parts.has_geometry_choices,
                Field::Color | Field::Material => self.features.paints,
                _ => true,
            };
            kernels
                .extend(Field::POSE.into_iter().chain(Field::STATE).filter(can_be_set).map(Kernel::Import));
            kernels.extend(DeformStage::ALL.map(Kernel::Deform).iter().filter(|_| self.features.deformation));
            kernels.extend(RotationFormat::ALL.map(Kernel::GatherParts));
            kernels.extend(RotationFormat::ALL.map(Kernel::GatherCameras));
            kernels.extend(
                LightField::ALL.map(Kernel::ImportLights).iter().filter(|_| self.features.overlay_lights),
            );
        }
        for step in self.film_steps(outputs) {
            match step {
                FilmStep::Shade => kernels.extend(self.shading_kernels()),
                FilmStep::Trace => {
                    kernels.extend(self.camera_media_kernel());
                    kernels.extend(self.stage_kernels().chain([self.accumulation_kernel()]));
                }
                FilmStep::Denoise => {
                    kernels.extend(
                        [FilmStage::Demodulate, FilmStage::Denoise].map(|stage| self.film_kernel(stage)),
                    );
                }
                FilmStep::Temporal => {
                    kernels
                        .extend(self.reprojection_kernels().chain([self.film_kernel(FilmStage::Temporal)]));
                }
                FilmStep::Bloom => kernels.push(self.film_kernel(FilmStage::Bloom)),
                FilmStep::Develop(outputs) => kernels.push(self.film_kernel(FilmStage::Develop(outputs))),
            }
        }
        kernels.into_iter().flat_map(|kernel| self.images.launches(kernel)).collect()
    }

    /// The kernels that a new renderer is likely to keep. Assets, for one, may bring features that need others.
    pub fn likely_kernels(&self) -> Vec<Kernel> {
        let is_settled = self.settings.overlays == 0 && !self.settings.uses_film();
        if is_settled { self.kernels(self.settings.outputs) } else { vec![Kernel::Views] }
    }

    /// Whether any of a frame's rays finds the overlays' parts without bins.
    pub fn needs_part_trees(&self) -> bool {
        let mut kernels = self.settings.output_kernels(self.image_features(), self.settings.outputs);
        self.settings.integrator != Integrator::Direct
            || self.settings.temporal
            || !kernels.all(Kernel::has_bins_for_all_rays)
    }

    /// The kernel of a stage that fills the bins.
    pub fn bin_kernel(&self, stage: BinStage) -> Kernel {
        let Features { deformation, exclusions, overlay_lights, variations, .. } = self.features;
        let features = match stage {
            BinStage::Grids => Features { overlay_lights, variations, ..Features::default() },
            BinStage::Rectangles => Features { deformation, exclusions, ..Features::default() },
            BinStage::Lines => Features::default(),
        };
        Kernel::Bin(features, stage)
    }

    /// The kernels that write those of these images and probes that do not go by way of the film.
    pub fn direct_kernels(&self, outputs: Outputs) -> impl Iterator<Item = Kernel> + use<> {
        self.settings.output_kernels(self.image_features(), outputs.without(self.film_outputs()))
    }

    /// The kernels that write [`Output::Diverged`], if it is among these outputs.
    pub fn divergence_kernels(&self, outputs: Outputs) -> impl Iterator<Item = Kernel> + use<> {
        let (is_wanted, has_overlays) = (outputs.contains(Output::Diverged), self.settings.overlays > 0);
        let is_needed = move |stage: &_| is_wanted && (has_overlays || *stage == DivergenceStage::Cameras);
        DivergenceStage::ALL.into_iter().filter(is_needed).map(Kernel::Divergence)
    }

    /// The steps that make those of these outputs that go by way of the film, in order.
    pub fn film_steps(&self, outputs: Outputs) -> impl Iterator<Item = FilmStep> + use<> {
        let (settings, outputs) = (&self.settings, outputs.intersection(self.film_outputs()));
        let steps = [
            (settings.integrator == Integrator::Direct, FilmStep::Shade),
            (settings.integrator != Integrator::Direct, FilmStep::Trace),
            (settings.denoise, FilmStep::Denoise),
            (settings.temporal, FilmStep::Temporal),
            (settings.bloom > 0.0 && outputs.intersects(Outputs::DISPLAYED), FilmStep::Bloom),
            (true, FilmStep::Develop(outputs)),
        ];
        steps.into_iter().filter_map(move |(is_on, step)| (is_on && !outputs.is_empty()).then_some(step))
    }

    /// The kernels that write the direct integrator's radiance into a plane of the film.
    pub fn shading_kernels(&self) -> impl Iterator<Item = Kernel> + use<> {
        self.kernels_into_film([Output::Radiance].into())
    }

    /// The kernels that write backward optical flow into a plane of the film.
    pub fn reprojection_kernels(&self) -> impl Iterator<Item = Kernel> + use<> {
        self.kernels_into_film(Outputs::BACKWARD)
    }

    /// The kernel that finds the media around each view, if any material has a volume.
    pub fn camera_media_kernel(&self) -> Option<Kernel> {
        self.features.volumes.then(|| Kernel::CameraMedia(self.wavefront_features()))
    }

    /// The order of the stages that trace a tile's samples.
    pub fn schedule(&self) -> Schedule {
        match (self.wave_control, self.wavefront()) {
            (WaveControl::Polled, _) => Schedule::UntilEmpty,
            (WaveControl::Own, _) => Schedule::Rounds(0),
            // A Whitted sample's rays are coherent and few, so stages gain it nothing.
            (WaveControl::Asynchronous, Wavefront::Whitted { .. }) => Schedule::Rounds(0),
            (WaveControl::Asynchronous, Wavefront::Path { .. }) => {
                Schedule::Rounds((self.settings.max_bounces + 1).min(MAX_STAGED_ROUNDS))
            }
        }
    }

    /// The kernel of one of those stages.
    pub fn stage_kernel(&self, stage: Stage) -> Kernel {
        Kernel::stage(self.wavefront_features(), self.wavefront(), stage)
    }

    /// The kernels of them all.
    pub fn stage_kernels(&self) -> impl Iterator<Item = Kernel> {
        self.schedule().stages().map(|stage| self.stage_kernel(stage))
    }

    /// The kernel that adds those samples to the film.
    pub fn accumulation_kernel(&self) -> Kernel {
        self.film_kernel(FilmStage::Accumulate { guides: self.has_guides() })
    }

    /// The kernel of a stage that works on the film alone, and traces nothing.
    pub fn film_kernel(&self, stage: FilmStage) -> Kernel {
        let noise = self.features.noise && matches!(stage, FilmStage::Develop(_));
        Kernel::Film(Features { noise, ..Features::default() }, stage)
    }

    /// The kernel that answers users' own rays.
    pub fn cast_kernel(&self, cast: Cast) -> Kernel {
        Kernel::Cast(self.settings.geometry_features(self.features), cast)
    }

    /// The quads that each sample of a tile takes: for its results, and for its slot in a wave.
    fn sample_quads(&self) -> [u32; 2] {
        if self.settings.integrator == Integrator::Direct
            || !self.settings.outputs.intersects(Outputs::SHADED)
        {
            return [0; 2];
        }
        let slot = match self.wave_control {
            WaveControl::Own => 0,
            _ => self.wavefront().slot_quads(self.features, self.settings.max_bounces),
        };
        [1 + 2 * u32::from(self.has_guides()), slot]
    }

    fn image_features(&self) -> Features {
        self.parts.image_features(self.features)
    }

    fn film_outputs(&self) -> Outputs {
        if self.settings.uses_film() { Outputs::SHADED } else { Outputs::default() }
    }

    fn kernels_into_film(&self, outputs: Outputs) -> impl Iterator<Item = Kernel> + use<> {
        self.settings.output_kernels(self.image_features(), outputs).filter_map(|kernel| match kernel {
            Kernel::Image(features, image) => Some(Kernel::Image(features, Image { to_film: true, ..image })),
            _ => None,
        })
    }

    fn wavefront_features(&self) -> Features {
        let alpha_masks = self.settings.geometry_features(self.features).alpha_masks;
        Features {
            alpha_masks,
            mirrors: false,
            rich_materials: true,
            moving_meshes: false,
            noise: false,
            phong: PhongFeatures::default(),
            ..self.features
        }
    }

    fn wavefront(&self) -> Wavefront {
        let guides = self.has_guides();
        match self.settings.integrator {
            Integrator::Whitted => Wavefront::Whitted { guides, shading: self.shading },
            Integrator::Direct | Integrator::Path => Wavefront::Path { guides },
        }
    }

    fn has_guides(&self) -> bool {
        film_layout::has_guides(&self.settings)
    }
}
