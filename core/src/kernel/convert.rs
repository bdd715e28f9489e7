//! Rewrites a finished output in the caller's [`OutputFormat`].

use crate::lanes::{Float, Lanes, State, Uint, lanes};
use crate::layout::Buffer;
use crate::math::pow2;
use crate::parameters::Arguments;
use crate::{ColorType, Output, OutputFormat, Outputs};

/// What a format changes in one output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversion {
    output: Output,
    channels: u32,
    /// The type of colour. Any other output has elements of a word each.
    color: Option<ColorType>,
    transposes: bool,
    replaces_misses: bool,
}

/// The arguments of [`Kernel::Convert`](super::Kernel::Convert).
#[derive(Clone, Copy, State)]
pub struct Convert<L: Lanes> {
    /// The number of elements in the result.
    pub elements: Uint<L>,
    /// The number of each camera's pixels or probes.
    pub plane: Uint<L>,
    /// The bits that replace +inf.
    pub miss: Uint<L>,
}

impl<L: Lanes> Arguments<L> for Convert<L> {}

impl Conversion {
    /// `None` if the format leaves the output as it is.
    pub fn new(format: &OutputFormat, output: Output) -> Option<Self> {
        let of = |format: &OutputFormat| Self {
            output,
            channels: format.channels(output) as u32,
            color: (output == Output::Rgb).then_some(format.color),
            transposes: format.channels_first && output.channels() > 1,
            replaces_misses: Outputs::DISTANCES.contains(output) && format.miss != f32::INFINITY,
        };
        Some(of(format)).filter(|&conversion| conversion != of(&OutputFormat::default()))
    }
}

#[lanes]
impl Conversion {
    pub(super) fn run<L: Lanes>(self, l: L, index: Uint<L>) {
        let word = self.word(&Convert::read(l), index, |word| l.load(Buffer::Output(self.output), word));
        l.store_words(Buffer::Formatted, index, &[word]);
    }

    /// One word of the result, from the words that `load` reads. Elements beyond the last repeat it.
    pub fn word<L: Lanes>(
        self,
        arguments: &Convert<L>,
        index: Uint<L>,
        load: impl Fn(Uint<L>) -> Uint<L>,
    ) -> Uint<L> {
        let bits = 8 * self.color.map_or(4, ColorType::bytes) as u32;
        let mut word = Uint::from(0);
        for k in 0..32 / bits {
            let element = index * (32 / bits) + k;
            let element = element.lt(arguments.elements).select(element, arguments.elements - 1);
            let (pixel, channel) = self.locate(arguments, element);
            let value = match self.color {
                Some(color) => encode(color, (load(pixel) >> (channel * 8)) & 0xFF),
                None => load(pixel * self.channels + channel),
            };
            let is_miss = value.eq(f32::INFINITY.to_bits()) & self.replaces_misses;
            word = word | (is_miss.select(arguments.miss, value) << (k * bits));
        }
        word
    }

    /// The pixel, among those of all cameras, and the channel that an element of the result holds.
    fn locate<L: Lanes>(self, arguments: &Convert<L>, element: Uint<L>) -> (Uint<L>, Uint<L>) {
        if !self.transposes {
            return element.div_rem(self.channels.into());
        }
        let (plane, pixel) = element.div_rem(arguments.plane);
        let (camera, channel) = plane.div_rem(self.channels.into());
        (camera * arguments.plane + pixel, channel)
    }
}

#[lanes]
fn encode<L: Lanes>(color: ColorType, byte: Uint<L>) -> Uint<L> {
    match color {
        ColorType::U8 => byte,
        ColorType::F32 => over_255(byte.to_float()).to_bits(),
        ColorType::F16 => {
            // Drops 13 bits of the significand, and lowers the exponent's bias from 127 to 15. No value is a tie.
            let half = ((over_255(byte.to_float()).to_bits() + (1 << 12)) >> 13) - ((127 - 15) << 10);
            byte.is_nonzero().select(half, 0)
        }
    }
}

/// The correctly rounded quotient, with no division: the first product is exact, and the second is its remainder.
#[lanes]
fn over_255<L: Lanes>(byte: Float<L>) -> Float<L> {
    byte * (0x01_0101 as f32 * pow2(-24)) + byte * (pow2(-24) / 255.0)
}
