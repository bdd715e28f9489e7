//! Adding samples to the film, one by one and in order (Welford 1962). Equal samples average to exactly themselves.

use super::{Job, Plane, Texel};
use crate::lanes::{Float, Lanes, State, Uint, each, lanes};
use crate::layout::Buffer;

#[lanes]
impl<L: Lanes> Texel<L> {
    fn toward(self, sample: Self, share: Float<L>) -> Self {
        Self {
            color: self.color.lerp(sample.color, share).tidy(),
            extra: self.extra.lerp(sample.extra, share).tidy(),
        }
    }
}

#[lanes]
pub fn accumulate<L: Lanes>(l: L, job: &Job<L>, guides: bool, index: Uint<L>) {
    const PLANES: [Plane; 4] = [Plane::Mean, Plane::Spread, Plane::Albedo, Plane::Normal];
    let (pixel, used) = (job.first_pixel + index, if guides { 4 } else { 2 });
    let before = l.when(job.first_sample.is_nonzero(), State::zero(), |l| {
        each(PLANES, |plane| if (plane as usize) < used { job.read(l, plane, pixel) } else { Texel::zero() })
    });
    let after = l.fold(job.samples, before, |l, k, [mean, spread, mut albedo, mut normal]| {
        let read =
            |part: u32| Texel::load(l, Buffer::Samples, job.sample_count() * part + index * job.samples + k);
        let (sample, count) = (read(0), spread.extra + 1.0);
        let share = count.eq(1.0).select(count, count.recip());
        let next = mean.toward(sample, share);
        let deviations = spread.color + (sample.color - mean.color) * (sample.color - next.color);
        if guides {
            (albedo, normal) = (albedo.toward(read(1), share), normal.toward(read(2), share));
        }
        [next, Texel { color: deviations.tidy(), extra: count }, albedo, normal]
    });
    for k in 0..used {
        after[k].store(l, Buffer::Film, job.address(PLANES[k], pixel));
    }
}
