//! Temporal accumulation and upscaling (Karis 2014). Each pixel blends the jittered samples near it into what its
//! surface point showed in the frames before, which optical flow finds.

use super::{Texel, fold_taps, locate, pixel_at};
use crate::FlowStatus;
use crate::kernel::Parameters;
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, NONE, Rig};

/// The number of frames after which the jitter repeats, and over which the past fades.
const PERIOD: u32 = 16;

/// A sample's weight halves this many times at the distance of one pixel.
const SHARPNESS: f32 = 4.0;

/// The weight of a blurry estimate that fills in where no sample has come near.
const FILL: f32 = 1.0 / 64.0;

/// The place in a pixel that a frame samples: Halton's sequence in bases 2 and 3.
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

/// Reads the film's colour at `source`, the history at `other` and the flow at `step`.
#[lanes]
pub fn blend_history<L: Lanes>(l: L, parameters: &Parameters<L>, pixel: Uint<L>) {
    let (job, (camera, place)) = (&parameters.job, locate(parameters.size, pixel));
    let (cell, scale) = (each(place, |k| k / job.upscale), job.upscale.to_float());
    let (middle, density) = (pixel_at(job.film_size, camera, cell), (scale * scale).recip());
    let nearest = Texel::load(l, Buffer::Film, job.source + middle).color;
    let (sum, [least, most]) = fold_taps(
        l,
        job.film_size,
        middle,
        (1, 1.into()),
        (Texel::zero(), [nearest; 2]),
        |l, tap, (sum, [least, most])| {
            let color = Texel::load(l, Buffer::Film, job.source + tap.pixel).color;
            let [x, y] = each([0, 1], |axis| {
                (cell[axis].to_float() + tap.offset[axis] + job.jitter[axis]) * scale
                    - (place[axis].to_float() + 0.5)
            });
            let halvings = (x * x + y * y) * SHARPNESS;
            let weight = (-halvings).exp2().tidy() + (-halvings * 0.5 * density).exp2() * density * FILL;
            (
                Texel { color: sum.color + color * weight, extra: sum.extra + weight },
                [least.min(color), most.max(color)],
            )
        },
    );

    let rig = Rig::load(l, Buffer::Rigs, (job.first_camera + camera) * parameters.rig_stride);
    let is_wanted = parameters.wants(l, job.first_camera + camera, crate::Outputs::SHADED);
    let past = l.when(job.other.ne(NONE) & rig.reset.eq(0) & is_wanted, Texel::zero(), |l| {
        let [[across, down, status, _]] = l.load_quads::<1>(Buffer::Film, job.step + pixel);
        let is_sky = status.eq(FlowStatus::Miss as u32);
        let is_known = status.eq(FlowStatus::Valid as u32) | is_sky;
        l.when(is_known & !borders_uncovered(l, parameters, pixel), Texel::zero(), |l| {
            let flow = [Float::from_bits(across), Float::from_bits(down)];
            let past =
                recall(l, parameters, camera, each([0, 1], |axis| place[axis].to_float() + 0.5 + flow[axis]));
            // The background has no flow, but no noise either, so it must look like what is there now.
            Texel { color: is_sky.select(past.color.max(least).min(most), past.color), ..past }
        })
    });
    let kept = past.extra * (1.0 - 1.0 / PERIOD as f32);
    let color: Vec3<L> = (past.color * kept + sum.color) * Float::from(1.0).over(kept + sum.extra);
    let weight = is_wanted.select((kept + sum.extra).tidy(), 0.0);
    Texel { color: color.tidy(), extra: weight }.store(l, Buffer::Film, job.target + pixel);
}

/// Whether a pixel's neighbour was hidden in the last frame. Its own history then holds some of what hid that.
#[lanes]
fn borders_uncovered<L: Lanes>(l: L, parameters: &Parameters<L>, pixel: Uint<L>) -> Mask<L> {
    fold_taps(l, parameters.size, pixel, (1, 1.into()), Mask::from(false), |l, tap, found| {
        let [[_, _, status, _]] = l.load_quads::<1>(Buffer::Film, parameters.job.step + tap.pixel);
        found | status.eq(FlowStatus::Occluded as u32)
    })
}

/// The history at a position in the last frame: its colour, and the weight behind that.
///
/// A Catmull-Rom spline keeps it sharp over many frames. It stays between the four nearest pixels, so it cannot ring.
#[lanes]
fn recall<L: Lanes>(l: L, parameters: &Parameters<L>, camera: Uint<L>, position: [Float<L>; 2]) -> Texel<L> {
    let place = each([0, 1], |axis| position[axis].max(0.0).truncate().signed_min(parameters.size[axis] - 1));
    let middle = pixel_at(parameters.size, camera, place);
    let read = |l: L, pixel: Uint<L>| Texel::load(l, Buffer::Film, parameters.job.other + pixel);
    let nearest = read(l, middle);
    let start = (Texel::zero(), [nearest.color; 2]);
    let (sum, [least, most]) =
        fold_taps(l, parameters.size, middle, (2, 1.into()), start, |l, tap, (sum, range)| {
            let [x, y] =
                each([0, 1], |axis| (place[axis].to_float() + 0.5 - position[axis] + tap.offset[axis]).abs());
            let weight = (catmull_rom(x) * catmull_rom(y)).tidy();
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
