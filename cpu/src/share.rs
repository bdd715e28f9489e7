//! Splitting frames between devices that have no memory in common, such as a browser's workers.

use crate::tile::SIDE;
use bitray_core::kernel::Kernel;
use bitray_engine::{Error, Settings};
use std::ops::Range;

/// Every `count`th tile of a batch's images, so that each share gets a similar amount of work.
///
/// Probes, casts and colour that goes by way of the film are not split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    index: u32,
    count: u32,
}

impl Share {
    /// Every tile.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// One of `count` shares.
    pub fn new(index: u32, count: u32) -> Result<Self, Error> {
        (index < count).then_some(Self { index, count }).ok_or_else(|| Error::OutOfRange {
            name: "the share's index",
            value: index.to_string(),
            requirement: format!("below the number of shares, {count}"),
        })
    }

    pub(crate) fn has_job(self, kernel: Kernel, job: u32) -> bool {
        !matches!(kernel, Kernel::Image(_, image) if !image.to_film) || job % self.count == self.index
    }

    /// Its pixels, as runs of indices into an output that every camera has.
    pub fn pixels(self, settings: &Settings) -> impl Iterator<Item = Range<usize>> + use<> {
        let [width, height, side] = [settings.width, settings.height, SIDE].map(|value| value as usize);
        let [across, down] = [width, height].map(|length| length.div_ceil(side));
        let tiles = self.index as usize..settings.cameras as usize * across * down;
        tiles.step_by(self.count as usize).flat_map(move |tile| {
            let (camera, left, top) =
                (tile / (across * down), tile % across * side, tile / across % down * side);
            (top..height.min(top + side)).map(move |y| {
                let row = (camera * height + y) * width;
                row + left..row + width.min(left + side)
            })
        })
    }
}
