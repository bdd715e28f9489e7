//! From settings to a frame's buffers and launches, for every renderer.

use super::{BLOCK, Features, FrameConstants, Image, Kernel, PhongFeatures};
use crate::bvh::Node;
use crate::camera::{Pinhole, View};
use crate::hit::{FAR, NEAREST};
use crate::lanes::{Float, Host, Mask, State, Uint};
use crate::layout::{
    Buffer, CAMERA_STATE_OVERLAYS, Fault, MotionKey, NONE, PartFrame, Placed, Quad, Slot, SlotPose,
};
use crate::records::flushed;
use crate::trace::bins;
use crate::{Fidelity, Output, Outputs, Settings};
use core::f64::consts::TAU;

impl Settings {
    /// The number of indices in a launch over every pixel.
    pub fn image_threads(&self) -> u128 {
        let padded = |side: u32, block: u32| u128::from(side.next_multiple_of(block));
        u128::from(self.cameras) * padded(self.width, BLOCK[0]) * padded(self.height, BLOCK[1])
    }

    /// The words in each buffer whose size follows from the settings, with all outputs on all cameras.
    pub fn buffer_words(&self) -> impl Iterator<Item = (Buffer, u128)> + use<> {
        let product = |factors: &[u32]| factors.iter().map(|&factor| u128::from(factor)).product::<u128>();
        let Settings { cameras, overlays, slots_per_overlay: slots, .. } = *self;
        let (time_samples, inputs) = (self.time_samples(), MotionKey::FirstSample as u32);
        let state = [
            (Buffer::Cameras, product(&[inputs, cameras, Pinhole::<Host>::QUADS, 4])),
            (Buffer::Rigs, product(&[cameras, CAMERA_STATE_OVERLAYS])),
            (Buffer::Slots, product(&[overlays, slots, Slot::<Host>::QUADS, 4])),
            (
                Buffer::Poses,
                product(&[self.state_section() + 1, overlays, slots, SlotPose::<Host>::QUADS, 4]),
            ),
            (Buffer::ProbeDirections, product(&[self.probes, 4])),
            (Buffer::Views, product(&[time_samples, cameras, View::<Host>::QUADS, 4])),
            (Buffer::Frames, product(&[time_samples, overlays, slots, PartFrame::<Host>::QUADS, 4])),
            (Buffer::Placed, product(&[time_samples, overlays, slots, Placed::<Host>::STRIDE, 4])),
            (
                Buffer::PartTrees,
                product(&[time_samples, overlays, self.tree_leaves(), Node::<Host>::QUADS, 4]),
            ),
            (Buffer::Faults, Fault::ALL.len() as u128),
        ];
        let settings = *self;
        let words = move |output: Output| {
            product(&[cameras, settings.elements(output) as u32, output.words() as u32])
        };
        state
            .into_iter()
            .chain(self.outputs.iter().map(move |output| (Buffer::Output(output), words(output))))
    }

    /// The section of [`Buffer::Poses`] that holds the parts' states. It follows those of the motion keys.
    pub fn state_section(&self) -> u32 {
        MotionKey::FirstSample as u32 + self.times()
    }

    fn tree_leaves(&self) -> u32 {
        self.slots_per_overlay.next_power_of_two().max(2)
    }

    /// The features of a new renderer, given those of its scene.
    pub fn features(&self, scene: Features) -> Features {
        Features { overlays: self.overlays > 0, rolling_shutter: self.rolling_shutter.is_some(), ..scene }
    }

    /// The features that matter to a kernel that only traces.
    pub fn geometry_features(&self, features: Features) -> Features {
        let alpha_masks = features.alpha_masks && self.alpha_masks;
        Features { alpha_masks, translucency: false, ..features.for_tracing() }
    }

    /// The kernels that write these outputs. Those that share first hits share a pass.
    pub fn output_kernels(
        &self,
        features: Features,
        outputs: Outputs,
    ) -> impl Iterator<Item = Kernel> + use<> {
        let geometry = self.geometry_features(features);
        let pass = |outputs: Outputs, multisampled| {
            let (features, fidelity) = match self.fidelity {
                Fidelity::Phong if outputs.intersects(Outputs::COLOR) => phong_pass(features),
                fidelity => (
                    Features { phong: PhongFeatures::default(), ..features },
                    if outputs.intersects(Outputs::COLOR) { fidelity } else { Fidelity::Low },
                ),
            };
            let features = Features {
                translucency: features.translucency && fidelity >= Fidelity::High,
                mirrors: features.mirrors && fidelity >= Fidelity::Medium,
                rich_materials: features.rich_materials && fidelity >= Fidelity::Medium,
                variations: features.variations && outputs.intersects(Outputs::COLOR),
                paints: features.paints && outputs.intersects(Outputs::COLOR),
                overlay_lights: features.overlay_lights && fidelity >= Fidelity::High,
                light_bins: features.light_bins && fidelity == Fidelity::VeryHigh,
                alpha_masks: geometry.alpha_masks,
                material_extensions: false,
                coats: false,
                volumes: false,
                ..features
            };
            (!outputs.is_empty())
                .then_some(Kernel::Image(features, Image { outputs, fidelity, multisampled, to_film: false }))
        };
        let is_multisampled = self.anti_aliasing > 1 || self.blur > 0;
        let multisampled =
            if is_multisampled { outputs.intersection(Outputs::COLOR) } else { Outputs::default() };
        let (forward, probes) =
            (outputs.intersection(Outputs::FORWARD), outputs.intersection(Outputs::PROBES));
        let kernels = [
            pass(outputs.intersection(Outputs::IMAGES).without(multisampled).without(forward), false),
            pass(multisampled, true),
            pass(forward, false),
            (!probes.is_empty()).then_some(Kernel::Probes(geometry, probes)),
        ];
        kernels.into_iter().flatten()
    }

    /// The number of indices that a kernel is launched with in each frame; 0 if the settings do not determine it.
    pub fn threads(&self, kernel: Kernel) -> u32 {
        match kernel {
            Kernel::Views => self.time_samples() * self.cameras,
            Kernel::Kinematics | Kernel::Place => {
                self.time_samples() * self.overlays * self.slots_per_overlay
            }
            Kernel::Image(..) => self.image_threads() as u32,
            Kernel::Probes(..) => self.cameras * self.probes,
            Kernel::Divergence(stage) => self.cameras * stage.indices(),
            _ => 0,
        }
    }

    /// The constants that follow from the settings. The others are 0.
    pub fn constants(&self) -> FrameConstants<Host> {
        let step = |count: u32| Float(1.0 / count.max(1) as f32);
        let [across, down] = [self.width.div_ceil(BLOCK[0]), self.height.div_ceil(BLOCK[1])];
        let shifts = [across, across * down].map(u32::trailing_zeros);
        FrameConstants {
            block_shifts: if (across * down).is_power_of_two() { shifts } else { [NONE, 0] }.map(Uint),
            bin_shifts: [self.width, self.height]
                .map(|side| Uint(side.div_ceil(bins::SIDE).next_power_of_two().ilog2())),
            cameras: Uint(self.cameras),
            size: [self.width, self.height].map(Uint),
            pixel_step: [self.width, self.height].map(step),
            near: Float(self.near.clamp(NEAREST, FAR)),
            far: Float(self.far.clamp(NEAREST, FAR)),
            two_sided: Mask(self.two_sided),
            grid: Uint(self.anti_aliasing),
            grid_step: step(self.anti_aliasing),
            blur: Uint(self.blur),
            blur_step: step(self.blur),
            times: Uint(self.times()),
            time_step: step(self.times()),
            readout: Float(self.rolling_shutter.map_or(0.0, |shutter| shutter.readout)),
            readout_axis: Uint(self.rolling_shutter.map_or(0, |shutter| shutter.lines as u32)),
            probes: Uint(self.probes),
            overlays: Uint(self.overlays),
            slots_per_overlay: Uint(self.slots_per_overlay),
            tree_leaves: Uint(self.tree_leaves()),
            ..State::zero()
        }
    }

    /// The content of [`Buffer::ProbeDirections`].
    pub fn probe_directions(&self) -> impl Iterator<Item = Quad> + use<> {
        let count = self.probes;
        let quad = |[x, y, z]: [f32; 3]| [x, y, z, 0.0].map(|value| flushed(value).to_bits().0);
        (0..count).map(move |index| quad(probe_direction(index, count)))
    }
}

/// Phong shading runs through the stages of `high`, or with shadows of `veryhigh`.
fn phong_pass(features: Features) -> (Features, Fidelity) {
    let PhongFeatures { shadows, mirrors, .. } = features.phong;
    let phong = PhongFeatures { is_on: true, ..features.phong };
    // Any plane is translucent from behind.
    let features = Features { phong, mirrors, translucency: true, ..features };
    (features, if shadows { Fidelity::VeryHigh } else { Fidelity::High })
}

/// The unit direction of one of `count` probes, as (forward, left, up) in its camera's frame.
///
/// Probe 0 is the camera's axis. The rest lie on a Fibonacci sphere, from straight up to straight down.
pub fn probe_direction(index: u32, count: u32) -> [f32; 3] {
    if index == 0 {
        return [1.0, 0.0, 0.0];
    }
    let golden_ratio = (1.0 + libm::sqrt(5.0)) / 2.0;
    let (sin, cos) = libm::sincos(TAU * libm::fmod(f64::from(index) / golden_ratio, 1.0));
    let up = 1.0 - 2.0 * (f64::from(index) + 0.5) / f64::from(count);
    let radius = libm::sqrt(1.0 - up * up);
    [radius * cos, radius * sin, up].map(|value| value as f32)
}
