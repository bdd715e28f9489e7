//! What a renderer renders.

mod error;
mod integrator;
mod output_format;
mod rules;
mod shutter;

pub use error::{Setting, SettingsError};
pub use integrator::{Fidelity, Integrator, Preset, ToneMapping};
pub use output_format::{ColorType, OutputFormat};
pub use shutter::{Lines, RollingShutter};

use crate::{Output, Outputs};

/// The size of a batch, and what to make of it.
///
/// A field that would have no effect must keep its default, or [`validate`](Self::validate) refuses it.
///
/// ```
/// use bitray_core::{Output, Settings};
///
/// let settings = Settings { cameras: 4096, outputs: [Output::Rgb, Output::Depth].into(), ..Settings::default() };
/// assert_eq!((settings.width, settings.height), (64, 64));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// Pixels in a row of each image.
    pub width: u32,
    /// Rows in each image.
    pub height: u32,
    /// The number of cameras.
    pub cameras: u32,
    /// What each camera produces, until `Renderer::set_outputs` narrows that.
    pub outputs: Outputs,
    /// The light transport algorithm.
    pub integrator: Integrator,
    /// How much work the direct integrator puts into colour.
    pub fidelity: Fidelity,
    /// Pixels see only what is deeper than this, in metres. They never see a surface that their camera lies on.
    pub near: f32,
    /// Pixels see only what is this deep at most, in metres.
    pub far: f32,
    /// Whether alpha masks cut holes. If not, masked surfaces are solid in every output.
    pub alpha_masks: bool,
    /// Whether cameras see both sides of every surface, even of a one-sided material.
    pub two_sided: bool,
    /// Colour takes this many samples across each pixel, and as many down. The path tracer has `samples` instead.
    pub anti_aliasing: u32,
    /// Colour takes this many samples between shutter open and close; with 0, one at shutter close.
    /// Each path takes one of those time samples.
    pub blur: u32,
    /// How lines are exposed one after the other, if they are. It rules out optical flow.
    pub rolling_shutter: Option<RollingShutter>,
    /// The number of probes of each camera, for the probe outputs.
    pub probes: u32,
    /// The number of overlays.
    pub overlays: u32,
    /// The number of parts that each overlay can hold.
    pub slots_per_overlay: u32,
    /// The number of paths through each pixel in a frame.
    pub samples: u32,
    /// Whether each frame adds its paths to those of the frames before, until anything that the cameras see is
    /// set. The frame number then stands still.
    pub progressive: bool,
    /// The most reflections and refractions between a light and the eye, in the Whitted and path tracers.
    pub max_bounces: u32,
    /// Clamps the radiance of each contribution after two bounces. A finite value trades fireflies for bias.
    pub clamp: f32,
    /// Whether the background is left out of colour, and lowers alpha instead. It still gives light.
    pub transparent_background: bool,
    /// Whether path-traced colour goes through the edge-aware denoiser.
    pub denoise: bool,
    /// Whether path-traced frames are jittered, and blended with those before by optical flow.
    pub temporal: bool,
    /// With `temporal`, paths are traced at the image's size divided by this.
    pub upscale: u32,
    /// The fraction of the radiance above 1 that blooms, from 0 to 1.
    pub bloom: f32,
    /// How radiance becomes `rgb` and `rgb_float`.
    pub tone_mapping: ToneMapping,
    /// The most bytes for samples and rays in flight; by default, what suits the device. No bit depends on it.
    pub memory_budget: Option<u64>,
}

/// One 64 x 64 camera with `rgb` and `depth` at `veryhigh`, no clipping and no overlays.
impl Default for Settings {
    fn default() -> Self {
        Self {
            width: 64,
            height: 64,
            cameras: 1,
            outputs: [Output::Rgb, Output::Depth].into(),
            fidelity: Fidelity::VeryHigh,
            near: 0.0,
            far: f32::INFINITY,
            alpha_masks: true,
            two_sided: false,
            anti_aliasing: 1,
            blur: 0,
            rolling_shutter: None,
            probes: 0,
            overlays: 0,
            slots_per_overlay: 0,
            integrator: Integrator::Direct,
            samples: 64,
            progressive: false,
            max_bounces: 8,
            clamp: f32::INFINITY,
            transparent_background: false,
            denoise: false,
            temporal: false,
            upscale: 1,
            bloom: 0.0,
            tone_mapping: ToneMapping::Clamp,
            memory_budget: None,
        }
    }
}

impl Settings {
    /// The longest side of an image.
    pub const MAX_SIDE: u32 = 1 << 15;
    /// The most anti-aliasing samples across a pixel.
    pub const MAX_ANTI_ALIASING: u32 = 16;
    /// The most cameras, probes of a camera, overlays, and slots of an overlay.
    pub const MAX_COUNT: u32 = 1 << 24;
    /// The most blur samples.
    pub const MAX_BLUR: u32 = 1024;

    /// The shape of an output for so many cameras, as an array of its [elements](Output::element).
    pub fn shape(&self, output: Output, cameras: usize) -> impl Iterator<Item = usize> + use<> {
        OutputFormat::default().shape(self, output, cameras)
    }

    /// The number of pixels, probes or flags that one camera has in an output.
    pub fn elements(&self, output: Output) -> usize {
        self.extent(output).into_iter().flatten().product()
    }

    /// The rows and the columns that one camera has in an output, where it has those axes.
    fn extent(&self, output: Output) -> [Option<usize>; 2] {
        if Outputs::IMAGES.contains(output) {
            [Some(self.height as usize), Some(self.width as usize)]
        } else {
            [None, Outputs::PROBES.contains(output).then_some(self.probes as usize)]
        }
    }

    /// Whether a bad camera, pose, vertex or light vector is flagged in [`Output::Diverged`], and so is no error.
    pub fn flags_divergence(&self) -> bool {
        self.outputs.contains(Output::Diverged)
    }

    /// The overlay that a camera sees until any camera is given some: its own if there is one for each, or the only one.
    pub fn default_overlay(&self, camera: u32) -> Option<u32> {
        match self.overlays {
            1 => Some(0),
            overlays => (overlays == self.cameras).then_some(camera),
        }
    }

    /// Whether an output or temporal accumulation needs optical flow.
    pub fn has_flow(&self) -> bool {
        self.temporal || self.outputs.intersects(Outputs::FLOW)
    }

    /// The number of time samples within the exposure.
    pub fn times(&self) -> u32 {
        self.rolling_shutter.map_or(self.blur, |shutter| shutter.steps)
    }

    /// The number of time samples at which the world is placed.
    pub fn time_samples(&self) -> u32 {
        1 + self.times() + u32::from(self.has_flow())
    }
}
