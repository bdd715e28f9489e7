//! A camera's pixel, its samples, and where its outputs go.

use crate::camera::View;
use crate::color::quantize;
use crate::context::{Context, FrameConstants};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, NONE};
use crate::parameters::Arguments;
use crate::{Output, Outputs};

/// A pixel of a camera, in one pass.
#[derive(Clone, Copy)]
pub struct Pixel<'a, L: Lanes> {
    /// The camera's index.
    pub camera: Uint<L>,
    /// Its column and row.
    pub place: [Uint<L>; 2],
    /// The pass's outputs.
    pub outputs: Outputs,
    /// The film plane that takes the outputs in place of their own buffers, if any.
    pub film: Option<&'a FilmTarget<L>>,
}

/// A plane of the film that takes a pass's radiance or backward flow, for every camera that has colour.
#[derive(Clone, Copy, State)]
pub struct FilmTarget<L: Lanes> {
    /// The index of the film's first camera.
    pub first_camera: Uint<L>,
    /// The plane's address.
    pub plane: Uint<L>,
}

impl<L: Lanes> Arguments<L> for FilmTarget<L> {}

/// One of the rays that each pixel of a camera takes.
#[derive(Clone, Copy)]
pub struct Sample<L: Lanes> {
    /// The camera at its time sample.
    pub view: View<L>,
    /// Where in the pixel it passes, from 0 to 1.
    pub offset: [Float<L>; 2],
    /// The index of its blur sample.
    pub time: Uint<L>,
    /// The index of its cell in the anti-aliasing grid.
    pub cell: Uint<L>,
}

#[lanes]
impl<L: Lanes> Sample<L> {
    /// The sample through a pixel's centre at a time sample; with a rolling shutter, at the end of its line's exposure.
    pub fn central(l: L, context: &Context<L>, pixel: &Pixel<L>, time_sample: Uint<L>) -> Self {
        let view = Self::view(l, context, pixel, time_sample, 1.0.into());
        Self { view, offset: [0.5.into(); 2], time: 0.into(), cell: 0.into() }
    }

    /// One of the [`stratified_count`](Self::stratified_count) that cover a pixel and its exposure.
    pub fn stratified(l: L, context: &Context<L>, pixel: &Pixel<L>, index: Uint<L>) -> Self {
        let constants = &context.constants;
        let (time, cell) = index.div_rem(constants.grid * constants.grid);
        let (row, column) = cell.div_rem(constants.grid);
        let offset = each([column, row], |k| (k.to_float() + 0.5) * constants.grid_step);
        let time_sample = constants.blur.is_nonzero().select(time + 1, 0);
        let view = Self::view(l, context, pixel, time_sample, (time.to_float() + 0.5) * constants.blur_step);
        Self { view, offset, time, cell }
    }

    /// The number of anti-aliasing samples, times that of blur samples.
    pub fn stratified_count(constants: &FrameConstants<L>) -> Uint<L> {
        constants.blur.signed_max(1) * constants.grid * constants.grid
    }

    fn view(
        l: L,
        context: &Context<L>,
        pixel: &Pixel<L>,
        mut time_sample: Uint<L>,
        exposed: Float<L>,
    ) -> View<L> {
        if context.features.rolling_shutter {
            time_sample = context.constants.rolling_time_sample(pixel.place, exposed);
        }
        context.constants.view(l, time_sample, pixel.camera)
    }

    /// Where it passes through the image, in pixels from the top left corner.
    pub fn position(&self, place: [Uint<L>; 2]) -> [Float<L>; 2] {
        each([0, 1], |axis| place[axis].to_float() + self.offset[axis])
    }
}

#[lanes]
impl<L: Lanes> Pixel<'_, L> {
    /// Computes and writes one output, if this pass and this camera have it.
    pub(crate) fn write<const N: usize>(
        &self,
        l: L,
        constants: &FrameConstants<L>,
        output: Output,
        words: impl FnOnce(L) -> [Uint<L>; N],
    ) {
        if self.outputs.contains(output) {
            let (buffer, (row, word)) = if let Some(film) = self.film {
                let texel =
                    film.plane + pixel_at(constants.size, self.camera - film.first_camera, self.place);
                // Flow's status follows its vector in one texel.
                (Buffer::Film, (self.camera, texel * 4 + if N == 1 { 2 } else { 0 }))
            } else {
                let row = constants.row(l, self.camera, output);
                (Buffer::Output(output), (row, pixel_at(constants.size, row, self.place) * N as u32))
            };
            l.when(row.ne(NONE), (), |l| l.store_words(buffer, word, &words(l)));
        }
    }

    /// Whether its camera has a use for any of these outputs of the pass.
    pub fn wants(&self, l: L, constants: &FrameConstants<L>, outputs: Outputs) -> Mask<L> {
        constants.wants(l, self.camera, if self.film.is_some() { Outputs::SHADED } else { outputs })
    }

    /// Writes a display's values, from 0 to 1.
    pub(crate) fn write_encoded(
        &self,
        l: L,
        constants: &FrameConstants<L>,
        encoded: Vec3<L>,
        alpha: Float<L>,
    ) {
        self.write(l, constants, Output::Rgb, |_| [quantize(encoded, alpha)]);
        self.write(l, constants, Output::RgbFloat, |_| each(encoded.to_array(), |value| value.to_bits()));
    }
}

/// The camera, column and row of a pixel index, among images of one size.
#[lanes]
pub fn locate<L: Lanes>([width, height]: [Uint<L>; 2], pixel: Uint<L>) -> (Uint<L>, [Uint<L>; 2]) {
    let (row, x) = pixel.div_rem(width);
    let (camera, y) = row.div_rem(height);
    (camera, [x, y])
}

/// The inverse of [`locate`].
#[lanes]
pub fn pixel_at<L: Lanes>([width, height]: [Uint<L>; 2], camera: Uint<L>, [x, y]: [Uint<L>; 2]) -> Uint<L> {
    (camera * height + y) * width + x
}
