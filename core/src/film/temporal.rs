//! Temporal accumulation and upscaling (Karis 2014). Each pixel blends the jittered samples near it into its history,
//! which is reprojected by optical flow.

use super::{Film, Texel, fold_taps};
use crate::FlowStatus;
use crate::context::FrameConstants;
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, NONE};
use crate::parameters::Arguments;
use crate::sensor::{locate, pixel_at};

/// The number of frames after which the jitter repeats, and over which the history decays.
const PERIOD: u32 = 16;

/// The reconstruction filter is the Gaussian `2^(-SHARPNESS * d²)`, at a distance of d pixels.
const SHARPNESS: f32 = 4.0;

/// The weight of a wider Gaussian, which fills in pixels that no sample has landed near.
const FILL: f32 = 1.0 / 64.0;

/// A frame's subpixel sample position: the Halton sequence in bases 2 and 3.
pub fn jitter(frame: u32) -> [f32; 2] {
    [2, 3].map(|base| {
        let (mut digits, mut numerator, mut denominator) = (frame % PERIOD + 1, 0, 1);
        while digits > 0 {
            (digits, numerator, denominator) =
                (digits / base, numerator * base + digits % base, denominator * base);
        }
        numerator as f32 / denominator as f32
    })
}

/// The arguments of the stage.
#[derive(Clone, Copy, State)]
pub struct Temporal<L: Lanes> {
    /// The film.
    pub film: Film<L>,
    /// This frame's [`jitter`].
    pub jitter: [Float<L>; 2],
    /// The address of this frame's colour.
    pub source: Uint<L>,
    /// The address of the backward flow, and its status.
    pub flow: Uint<L>,
    /// The address of the last frame's history, or `NONE`.
    pub history: Uint<L>,
    /// The address of the new history.
    pub target: Uint<L>,
}

impl<L: Lanes> Arguments<L> for Temporal<L> {}

#[lanes]
impl<L: Lanes> Temporal<L> {
    pub(super) fn run(&self, l: L, constants: &FrameConstants<L>, pixel: Uint<L>) {
        let (film, (camera, place)) = (&self.film, locate(constants.size, pixel));
        let (cell, scale) = (each(place, |k| k / film.upscale), film.upscale.to_float());
        let (middle, density) = (pixel_at(film.size, camera, cell), (scale * scale).recip());
        let nearest = Texel::load(l, Buffer::Film, self.source + middle).color;
        let (sum, [least, most]) = fold_taps(
            l,
            film.size,
            middle,
            (1, 1.into()),
            (Texel::zero(), [nearest; 2]),
            |l, tap, (sum, [least, most])| {
                let color = Texel::load(l, Buffer::Film, self.source + tap.pixel).color;
                let [x, y] = each([0, 1], |axis| {
                    (cell[axis].to_float() + tap.offset[axis] + self.jitter[axis]) * scale
                        - (place[axis].to_float() + 0.5)
                });
                let falloff = (x * x + y * y) * SHARPNESS;
                let weight =
                    (-falloff).exp2().flush_to_zero() + (-falloff * 0.5 * density).exp2() * density * FILL;
                (
                    Texel { color: sum.color + color * weight, extra: sum.extra + weight },
                    [least.min(color), most.max(color)],
                )
            },
        );

        let camera_state = constants.camera_state(l, film.first_camera + camera);
        let is_wanted = constants.wants(l, film.first_camera + camera, crate::Outputs::SHADED);
        let past = l.when(self.history.ne(NONE) & camera_state.reset.eq(0) & is_wanted, Texel::zero(), |l| {
            let [[across, down, status, _]] = l.load_quads::<1>(Buffer::Film, self.flow + pixel);
            let is_sky = status.eq(FlowStatus::Miss as u32);
            let is_known = status.eq(FlowStatus::Valid as u32) | is_sky;
            l.when(is_known & !borders_disocclusion(l, constants, self.flow, pixel), Texel::zero(), |l| {
                let flow = [Float::from_bits(across), Float::from_bits(down)];
                let [x, y] = each([0, 1], |axis| place[axis].to_float() + 0.5 + flow[axis]);
                // Only a panorama's valid flow leaves the image, at its seam.
                let x = x.wrap(0.0.into(), constants.size[0].to_float());
                let past = sample_history(l, constants, self.history, camera, [x, y]);
                // The background has no flow and no noise, so its history is clamped to the current neighbourhood.
                Texel { color: is_sky.select(past.color.max(least).min(most), past.color), ..past }
            })
        });
        let kept = past.extra * (1.0 - 1.0 / PERIOD as f32);
        let color: Vec3<L> = (past.color * kept + sum.color) * Float::from(1.0).over(kept + sum.extra);
        let weight = is_wanted.select((kept + sum.extra).flush_to_zero(), 0.0);
        Texel { color: color.flush_to_zero(), extra: weight }.store(l, Buffer::Film, self.target + pixel);
    }
}

/// Whether a pixel's neighbour was occluded in the last frame. The occluder then bleeds into the pixel's history.
#[lanes]
fn borders_disocclusion<L: Lanes>(
    l: L,
    constants: &FrameConstants<L>,
    flow: Uint<L>,
    pixel: Uint<L>,
) -> Mask<L> {
    fold_taps(l, constants.size, pixel, (1, 1.into()), Mask::from(false), |l, tap, found| {
        let [[_, _, status, _]] = l.load_quads::<1>(Buffer::Film, flow + tap.pixel);
        found | status.eq(FlowStatus::Occluded as u32)
    })
}

/// The history at a position in the last frame: its colour and its accumulated weight.
///
/// Catmull-Rom filtering keeps it sharp over many frames. A clamp to the four nearest pixels prevents ringing.
#[lanes]
fn sample_history<L: Lanes>(
    l: L,
    constants: &FrameConstants<L>,
    history: Uint<L>,
    camera: Uint<L>,
    position: [Float<L>; 2],
) -> Texel<L> {
    let place = each([0, 1], |axis| position[axis].max(0.0).truncate().signed_min(constants.size[axis] - 1));
    let middle = pixel_at(constants.size, camera, place);
    let read = |l: L, pixel: Uint<L>| Texel::load(l, Buffer::Film, history + pixel);
    let nearest = read(l, middle);
    let start = (Texel::zero(), [nearest.color; 2]);
    let (sum, [least, most]) =
        fold_taps(l, constants.size, middle, (2, 1.into()), start, |l, tap, (sum, range)| {
            let [x, y] =
                each([0, 1], |axis| (place[axis].to_float() + 0.5 - position[axis] + tap.offset[axis]).abs());
            let weight = (catmull_rom(x) * catmull_rom(y)).flush_to_zero();
            l.when(weight.abs().gt(0.0), (sum, range), |l| {
                let color = read(l, tap.pixel).color;
                let range = x.max(y).lt(1.0).select([range[0].min(color), range[1].max(color)], range);
                (Texel { color: sum.color + color * weight, extra: sum.extra + weight }, range)
            })
        });
    Texel { color: (sum.color * sum.extra.max(0.125).recip()).max(least).min(most), ..nearest }
}

#[lanes]
fn catmull_rom<L: Lanes>(distance: Float<L>) -> Float<L> {
    let (near, far) = (1.0 - distance, (2.0 - distance).max(0.0));
    distance.lt(1.0).select(near * (1.0 + distance - distance * distance * 1.5), near * far * far * 0.5)
}
