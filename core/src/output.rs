//! What a renderer can produce.

use crate::named::named;
use core::fmt;

named! {
    /// An array that a frame can hold, for N cameras of H x W pixels and P probes.
    Output, "output" {
        /// `u8` (N, H, W, 4): sRGB colour, and an alpha that is 255 unless the background is transparent.
        Rgb = "rgb",
        /// `f32` (N, H, W, 3): the same sRGB colour from 0 to 1, before quantisation.
        RgbFloat = "rgb_float",
        /// `f32` (N, H, W): metres along the camera's forward axis. A miss is +inf.
        Depth = "depth",
        /// `f32` (N, H, W): metres along the ray. A miss is +inf.
        Range = "range",
        /// `u32` (N, H, W): the [instance id](crate::ids). A miss is `0xFFFFFFFF`.
        Instance = "instance",
        /// `u32` (N, H, W): the instance's class. A miss is `0xFFFFFFFF`.
        Semantic = "semantic",
        /// `f32` (N, H, W, 3): the unit geometric normal in the world, facing the ray. A miss is 0.
        Normals = "normals",
        /// `f32` (N, H, W, 2): previous minus current position in pixels, on the current frame's grid.
        FlowBackward = "flow_backward",
        /// `f32` (N, H, W, 2): current minus previous position in pixels, on the previous frame's grid.
        FlowForward = "flow_forward",
        /// `u32` (N, H, W): the [`FlowStatus`] of `flow_backward`.
        FlowBackwardStatus = "flow_backward_status",
        /// `u32` (N, H, W): the [`FlowStatus`] of `flow_forward`.
        FlowForwardStatus = "flow_forward_status",
        /// `f32` (N, P): metres along each probe. A miss is +inf.
        ProbeDistance = "probe_distance",
        /// `u32` (N, P): 1 where the probe hits, and 0 where it misses.
        ProbeHit = "probe_hit",
        /// `f32` (N, H, W, 3): the hit's position in the world. A miss is +inf.
        Points = "points",
        /// `f32` (N, H, W, 3): the same as (forward, left, up) from the camera. A miss is +inf.
        CameraPoints = "camera_points",
        /// `f32` (N, H, W, 3): linear, exposed light, before bloom, sensor noise and tone mapping.
        Radiance = "radiance",
        /// `f32` (N, H, W): the share of the pixel that is not transparent background.
        Alpha = "alpha",
        /// `f32` (N, H, W, 3): the mean linear base colour of the samples' first surfaces; paths look past mirrors
        /// and clear glass for it. A miss is 0.
        Albedo = "albedo",
        /// `f32` (N, H, W, 3): their mean shading normal in the world, at unit length. A miss is 0.
        ShadingNormals = "shading_normals",
        /// `f32` (N, H, W, 3): the variance of `radiance` before denoising, if its samples were independent.
        Variance = "variance",
        /// `u32` (N,): 1 where a camera, or a part or a light of its overlays, has a bad value. With this output a bad
        /// camera, pose, vertex or light vector is no error, and spoils only the images that it is in.
        Diverged = "diverged",
    }
}

/// The type of an output's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the Rust types of the same names")]
pub enum Element {
    U8,
    U32,
    F32,
}

impl Element {
    /// Its name in NumPy.
    pub const fn dtype(self) -> &'static str {
        match self {
            Self::U8 => "uint8",
            Self::U32 => "uint32",
            Self::F32 => "float32",
        }
    }
}

impl Output {
    /// The type of its elements.
    pub const fn element(self) -> Element {
        match self {
            Self::Rgb => Element::U8,
            Self::Instance | Self::Semantic | Self::ProbeHit | Self::Diverged => Element::U32,
            Self::FlowBackwardStatus | Self::FlowForwardStatus => Element::U32,
            _ => Element::F32,
        }
    }

    /// The number of elements for each pixel or probe.
    pub const fn channels(self) -> usize {
        match self {
            Self::Rgb => 4,
            Self::RgbFloat | Self::Normals | Self::Points | Self::CameraPoints => 3,
            Self::Radiance | Self::Albedo | Self::ShadingNormals | Self::Variance => 3,
            Self::FlowBackward | Self::FlowForward => 2,
            _ => 1,
        }
    }

    /// The number of 32-bit words for each pixel or probe.
    pub const fn words(self) -> usize {
        if matches!(self, Self::Rgb) { 1 } else { self.channels() }
    }
}

/// A set of [`Output`]s.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Outputs(u32);

impl Outputs {
    /// Colour for a display.
    pub const DISPLAYED: Self = Self::of(&[Output::Rgb, Output::RgbFloat]);
    /// Colour, linear or not.
    pub const COLOR: Self = Self::DISPLAYED.union(Self::of(&[Output::Radiance]));
    /// What guides a denoiser.
    pub const GUIDES: Self = Self::of(&[Output::Albedo, Output::ShadingNormals]);
    /// The outputs that only the Whitted and path tracers have.
    pub const TRACED: Self = Self::GUIDES.union(Self::of(&[Output::Alpha, Output::Variance]));
    /// The outputs that an integrator makes.
    pub const SHADED: Self = Self::COLOR.union(Self::TRACED);
    /// Every image and probe of the direct integrator.
    pub const DIRECT: Self = Self::IMAGES.union(Self::PROBES).without(Self::TRACED);
    /// Flow on the current grid, and its status.
    pub const BACKWARD: Self = Self::of(&[Output::FlowBackward, Output::FlowBackwardStatus]);
    /// Flow on the previous grid, and its status.
    pub const FORWARD: Self = Self::of(&[Output::FlowForward, Output::FlowForwardStatus]);
    /// Flow on either grid, and its status.
    pub const FLOW: Self = Self::BACKWARD.union(Self::FORWARD);
    /// The outputs with an element for each probe.
    pub const PROBES: Self = Self::of(&[Output::ProbeDistance, Output::ProbeHit]);
    /// The outputs with one element for each camera.
    pub const FLAGS: Self = Self::of(&[Output::Diverged]);
    /// The outputs with an element for each pixel.
    pub const IMAGES: Self = Self::of(&Output::ALL).without(Self::PROBES).without(Self::FLAGS);
    /// The outputs in which a miss is +inf.
    pub const DISTANCES: Self = Self::of(&[
        Output::Depth,
        Output::Range,
        Output::ProbeDistance,
        Output::Points,
        Output::CameraPoints,
    ]);

    /// The set of the given outputs.
    pub const fn of(outputs: &[Output]) -> Self {
        match outputs {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    /// Whether it holds `output`.
    #[inline(always)]
    pub const fn contains(self, output: Output) -> bool {
        self.0 >> output as u32 & 1 != 0
    }

    /// Whether it holds any of `others`.
    #[inline(always)]
    pub const fn intersects(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    /// Whether it holds none.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The outputs in either set.
    pub const fn union(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }

    /// The outputs in both sets.
    pub const fn intersection(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }

    /// The outputs that are not among `others`.
    pub const fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// Its outputs, in the order of [`Output::ALL`].
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = Output> + Clone {
        Output::ALL.into_iter().filter(move |&output| self.contains(output))
    }
}

impl FromIterator<Output> for Outputs {
    fn from_iter<I: IntoIterator<Item = Output>>(outputs: I) -> Self {
        outputs.into_iter().fold(Self(0), |set, output| set.union(Self::of(&[output])))
    }
}

impl<const N: usize> From<[Output; N]> for Outputs {
    fn from(outputs: [Output; N]) -> Self {
        Self::of(&outputs)
    }
}

impl fmt::Debug for Outputs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// What became of a pixel's surface point in the other frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowStatus {
    /// It is visible there.
    Valid,
    /// The pixel shows nothing. Its vector is 0.
    Miss,
    /// It is behind the other camera. Its vector is 0.
    Behind,
    /// It is outside the other image, or clipped.
    OutOfFrame,
    /// Something hides it.
    Occluded,
}
