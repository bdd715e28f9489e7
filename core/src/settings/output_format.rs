//! How outputs are laid out for a neural network.

use super::Settings;
use crate::Output;
use crate::named::named;

named! {
    /// The type of `rgb`'s channels. A float is the one nearest to the byte over 255.
    ColorType, "colour type" {
        /// From 0 to 255.
        U8 = "uint8",
        /// Half precision, from 0 to 1.
        F16 = "float16",
        /// Single precision, from 0 to 1.
        F32 = "float32",
    }
}

impl ColorType {
    /// Its size.
    #[inline(always)]
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::F16 => 2,
            Self::F32 => 4,
        }
    }
}

/// The layout and the types in which a renderer hands out its outputs. The default is as [`Output`] describes them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OutputFormat {
    /// Whether `rgb` has its fourth channel.
    pub alpha: bool,
    /// The type of `rgb`.
    pub color: ColorType,
    /// Whether an image of several channels is (N, C, H, W), in place of (N, H, W, C).
    pub channels_first: bool,
    /// The value of a miss in the [distances](crate::Outputs::DISTANCES).
    pub miss: f32,
}

impl Default for OutputFormat {
    fn default() -> Self {
        Self { alpha: true, color: ColorType::U8, channels_first: false, miss: f32::INFINITY }
    }
}

impl OutputFormat {
    /// The number of an output's elements for each pixel or probe.
    pub fn channels(&self, output: Output) -> usize {
        output.channels() - usize::from(output == Output::Rgb && !self.alpha)
    }

    /// The type of an output's elements, by its name in NumPy.
    pub fn dtype(&self, output: Output) -> &'static str {
        if output == Output::Rgb { self.color.name() } else { output.element().dtype() }
    }

    /// The shape of an output for so many cameras.
    pub fn shape(
        &self,
        settings: &Settings,
        output: Output,
        cameras: usize,
    ) -> impl Iterator<Item = usize> + use<> {
        let [rows, columns] = settings.extent(output);
        let channels = Some(self.channels(output)).filter(|&channels| channels > 1);
        let axes = if self.channels_first { [channels, rows, columns] } else { [rows, columns, channels] };
        [cameras].into_iter().chain(axes.into_iter().flatten())
    }

    /// Its size.
    pub fn bytes(&self, settings: &Settings, output: Output, cameras: usize) -> usize {
        let element = if output == Output::Rgb { self.color.bytes() } else { 4 };
        self.shape(settings, output, cameras).product::<usize>() * element
    }
}
