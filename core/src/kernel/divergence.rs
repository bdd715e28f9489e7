//! Flags the cameras whose worlds have a bad value: [`Output::Diverged`].

use super::views;
use crate::Output;
use crate::context::FrameConstants;
use crate::lanes::{Lanes, Mask, State, Stride, Uint, lanes};
use crate::layout::{Buffer, LightField, NONE, Placed};
use crate::parameters::Arguments;

const FLAGS: Buffer = Buffer::Output(Output::Diverged);

/// Where [`Buffer::Lights`] records which of each light's vectors were bad when they were last set: a quad for each
/// light, with a word for each vector.
#[derive(Clone, Copy, State)]
pub struct LightFlags<L: Lanes> {
    /// The first quad.
    pub address: Uint<L>,
}

impl<L: Lanes> Arguments<L> for LightFlags<L> {}

#[lanes]
impl<L: Lanes> LightFlags<L> {
    pub(super) fn set(&self, l: L, light: Uint<L>, field: LightField, is_invalid: Mask<L>) {
        let own = match field {
            LightField::Position => 0,
            LightField::Direction => 1,
            _ => 2,
        };
        l.store_words(Buffer::Lights, (self.address + light) * 4 + own, &[is_invalid.to_uint()]);
    }

    fn is_invalid(&self, l: L, light: Uint<L>) -> Mask<L> {
        let [[position, direction, intensity, _]] = l.load_quads(Buffer::Lights, self.address + light);
        (position | direction | intensity).is_nonzero()
    }
}

/// The arguments of [`Kernel::Divergence`](super::Kernel::Divergence).
#[derive(Clone, Copy, State)]
pub struct Divergence<L: Lanes> {
    /// The number of the frame's time samples.
    pub time_samples: Uint<L>,
    /// Which lights are bad.
    pub lights: LightFlags<L>,
}

impl<L: Lanes> Arguments<L> for Divergence<L> {}

/// A pass over the cameras, once they and the parts are placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DivergenceStage {
    /// Writes each flag, from the camera alone.
    Cameras,
    /// Raises the flags of the cameras that see a bad part or light.
    Overlays,
}

#[lanes]
impl DivergenceStage {
    /// All of them, in order.
    pub const ALL: [Self; 2] = [Self::Cameras, Self::Overlays];

    /// The number of indices that share each camera.
    pub fn indices(self) -> u32 {
        if self == Self::Cameras { 1 } else { 32 }
    }

    pub(super) fn run<L: Lanes>(self, l: L, constants: &FrameConstants<L>, index: Uint<L>) {
        let Divergence { time_samples, lights } = Divergence::read(l);
        let (camera, lane) = index.div_rem(self.indices().into());
        let row = constants.row(l, camera, Output::Diverged);
        l.when(row.ne(NONE), (), |l| {
            let has_diverged = l.fold(time_samples, Mask::from(false), |l, time_sample, so_far| {
                so_far
                    | match self {
                        Self::Cameras => !views::is_valid(l, constants, [time_sample, camera]),
                        Self::Overlays => sees_bad_value(l, constants, lights, [time_sample, camera], lane),
                    }
            });
            l.when(has_diverged | (self == Self::Cameras), (), |l| {
                l.store_words(FLAGS, row, &[has_diverged.to_uint()])
            });
        });
    }
}

/// Whether any of one lane's share of a view's slots and lights is bad.
#[lanes]
fn sees_bad_value<L: Lanes>(
    l: L,
    constants: &FrameConstants<L>,
    lights: LightFlags<L>,
    [time_sample, camera]: [Uint<L>; 2],
    lane: Uint<L>,
) -> Mask<L> {
    let world = constants.view(l, time_sample, camera).world;
    l.fold(world.overlay_count, Mask::from(false), |l, nth, so_far| {
        let overlay = world.overlay(l, nth);
        let share = |count: Uint<L>| Stride {
            start: overlay * count + lane,
            end: (overlay + 1) * count,
            step: DivergenceStage::Overlays.indices().into(),
        };
        let has_bad_part = any(l, share(constants.slots_per_overlay), |l, slot| {
            Placed::load(l, Buffer::Placed, constants.placed_address(world.time_sample, slot)).is_invalid
        });
        so_far
            | has_bad_part
            | any(l, share(constants.overlay_lights), |l, light| lights.is_invalid(l, light))
    })
}

#[lanes]
fn any<L: Lanes>(l: L, indices: Stride<L>, holds: impl Fn(L, Uint<L>) -> Mask<L>) -> Mask<L> {
    let step = |l: L, (index, found): (Uint<L>, Mask<L>)| (index + indices.step, found | holds(l, index));
    l.repeat((indices.start, Mask::from(false)), |(index, _)| index.lt(indices.end), step).1
}
