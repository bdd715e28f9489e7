//! The numbers that a launch passes to its kernel.

use crate::camera::View;
use crate::film::Job;
use crate::lanes::{Float, Host, Lanes, MAX_WORDS, Mask, State, Uint, lanes};
use crate::layout::{Buffer, Group, NONE, Placed, RIG_ROWS};
use crate::{Output, Outputs};

/// The width and height of the block of pixels that 32 consecutive indices of an image kernel cover.
pub const BLOCK: [u32; 2] = [8, 4];

/// Sizes and settings that can change without a new kernel.
#[derive(Clone, Copy, State)]
pub struct Parameters<L: Lanes> {
    /// The number of indices in this launch.
    pub threads: Uint<L>,
    /// The number of cameras.
    pub cameras: Uint<L>,
    /// The width and height of an image.
    pub size: [Uint<L>; 2],
    /// One over each of those.
    pub pixel_step: [Float<L>; 2],
    /// Hits count beyond this depth.
    pub near: Float<L>,
    /// Hits count up to this depth.
    pub far: Float<L>,
    /// The side of the anti-aliasing grid.
    pub grid: Uint<L>,
    /// One over that.
    pub grid_step: Float<L>,
    /// The number of blur samples, or 0.
    pub blur: Uint<L>,
    /// One over that, or 1.
    pub blur_step: Float<L>,
    /// The number of moments within the exposure: the blur samples, or a rolling shutter's steps.
    pub times: Uint<L>,
    /// One over that, or 1.
    pub time_step: Float<L>,
    /// The share of the time from open to close by which a rolling shutter's last line lags its first.
    pub readout: Float<L>,
    /// 1 if those lines are rows, and 0 if they are columns.
    pub readout_axis: Uint<L>,
    /// The seed of the noise, low word first.
    pub seed: [Uint<L>; 2],
    /// The frame's number.
    pub frame: Uint<L>,
    /// The number of light changes of each camera.
    pub light_changes: Uint<L>,
    /// The number of looks of each camera.
    pub look_groups: Uint<L>,
    /// The number of subjects named by id or slot, and by class.
    pub subjects: [Uint<L>; 2],
    /// The library address of the materials that looks can choose.
    pub palette: Uint<L>,
    /// How many there are.
    pub palette_length: Uint<L>,
    /// The number of probes of each camera.
    pub probes: Uint<L>,
    /// The distance in quads from one rig to the next.
    pub rig_stride: Uint<L>,
    /// The input moment that holds the cameras at shutter open.
    pub open_cameras: Uint<L>,
    /// The input moment that holds the previous cameras.
    pub previous_cameras: Uint<L>,
    /// The number of overlays.
    pub overlays: Uint<L>,
    /// The number of slots in each.
    pub slots_per_overlay: Uint<L>,
    /// The number of groups in each.
    pub groups_per_overlay: Uint<L>,
    /// The first input moment that an import writes.
    pub import_moment: Uint<L>,
    /// The number of rows that it reads for each moment.
    pub import_rows: Uint<L>,
    /// What a stage of the film works on.
    pub job: Job<L>,
}

impl Parameters<Host> {
    /// The words that [`Lanes::parameter`] reads.
    pub fn words(&self) -> [u32; MAX_WORDS] {
        let mut words = [Uint(0); MAX_WORDS];
        self.to_words(&mut words);
        words.map(|word| word.0)
    }
}

#[lanes]
impl<L: Lanes> Parameters<L> {
    /// The parameters of the running launch.
    pub fn read(l: L) -> Self {
        let mut words = [Uint::from(0); MAX_WORDS];
        for (index, word) in words[..Self::WORDS].iter_mut().enumerate() {
            *word = l.parameter(index);
        }
        Self::from_words(&words)
    }

    /// The number of slots in all overlays.
    pub fn slots(&self) -> Uint<L> {
        self.overlays * self.slots_per_overlay
    }

    /// The moment of the previous frame.
    pub fn previous_moment(&self) -> Uint<L> {
        self.times + 1
    }

    /// How far through the exposure a moment within it is.
    pub fn shutter_share(&self, moment: Uint<L>) -> Float<L> {
        (moment.to_float() - 0.5) * self.time_step
    }

    /// The moment nearest to when a pixel's line is a share of the way through its own exposure.
    pub fn rolling_moment(&self, place: [Uint<L>; 2], exposed: Float<L>) -> Uint<L> {
        let (line, step) =
            self.readout_axis.eq(1).select((place[1], self.pixel_step[1]), (place[0], self.pixel_step[0]));
        self.moment_at((line.to_float() + 0.5) * step * self.readout + exposed * (1.0 - self.readout))
    }

    /// The moment nearest to a share of the time from open to close.
    pub fn moment_at(&self, share: Float<L>) -> Uint<L> {
        (share * self.times.to_float()).truncate().signed_min(self.times - 1) + 1
    }

    /// A camera's view at a moment.
    pub fn view(&self, l: L, moment: Uint<L>, camera: Uint<L>) -> View<L> {
        View::load(l, Buffer::Views, (moment * self.cameras + camera) * View::<L>::QUADS)
    }

    /// The index of a camera's image in an output, or `NONE`.
    pub fn row(&self, l: L, camera: Uint<L>, output: Output) -> Uint<L> {
        l.load(Buffer::Rigs, camera * self.rig_stride * 4 + (RIG_ROWS + output as u32))
    }

    /// Whether a camera has any of these outputs.
    pub fn wants(&self, l: L, camera: Uint<L>, outputs: Outputs) -> Mask<L> {
        let mut rows = Uint::from(NONE);
        for output in outputs.iter() {
            rows = rows & self.row(l, camera, output);
        }
        rows.ne(NONE)
    }

    /// The address of a slot's [`Placed`] at a moment.
    pub fn placed_address(&self, moment: Uint<L>, slot: Uint<L>) -> Uint<L> {
        (moment * self.slots() + slot) * Placed::<L>::QUADS
    }

    /// The address of one of an overlay's [`Group`]s at a moment.
    pub fn group_address(&self, moment: Uint<L>, overlay: Uint<L>, group: Uint<L>) -> Uint<L> {
        ((moment * self.overlays + overlay) * self.groups_per_overlay + group) * Group::<L>::QUADS
    }
}
