//! Which of a camera's pixels or probes each pixel of its picture shows.

use crate::{Output, Outputs, Settings, probe_direction, xyz};
use std::f32::consts::{PI, TAU};

const PANORAMA: [u32; 2] = [128, 64];

/// A nearest-neighbour resampling. Values are never averaged, so a picture of ids shows only ids.
#[derive(Debug)]
pub struct Tile {
    sources: Vec<usize>,
    words: usize,
}

impl Tile {
    pub fn natural_size(output: Output, settings: &Settings) -> [u32; 2] {
        if Outputs::PROBES.contains(output) { PANORAMA } else { [settings.width, settings.height] }
    }

    pub fn new(output: Output, settings: &Settings, size: [u32; 2]) -> Self {
        let natural = Self::natural_size(output, settings);
        let along = |axis: usize| {
            let (from, to) = (u64::from(natural[axis]), u64::from(size[axis]));
            (0..to).map(move |pixel| ((2 * pixel + 1) * from / (2 * to)) as usize)
        };
        let pixels = along(1).flat_map(|y| along(0).map(move |x| y * natural[0] as usize + x));
        let sources = if Outputs::PROBES.contains(output) {
            let panorama = panorama(settings.probes);
            pixels.map(|pixel| panorama[pixel]).collect()
        } else if Outputs::FLAGS.contains(output) {
            pixels.map(|_| 0).collect()
        } else {
            pixels.collect()
        };
        Self { sources, words: output.words() }
    }

    /// The words of each of its pixels, from one camera's.
    pub fn sample(&self, words: &[u32]) -> impl Iterator<Item = u32> {
        self.sources.iter().flat_map(move |source| &words[source * self.words..][..self.words]).copied()
    }
}

/// The nearest probe to each pixel of an equirectangular image with the camera's axis in its middle.
fn panorama(probes: u32) -> Vec<usize> {
    let [width, height] = PANORAMA;
    let row = |y: u32| {
        let (radius, up) = libm::sincosf(PI * (y as f32 + 0.5) / height as f32);
        // All but the first probe are ordered by height, so only a band of them can be nearest.
        let (level, reach) = (((1.0 - up) / 2.0 * probes as f32) as u32, 2 * probes.isqrt() + 2);
        let band = [0].into_iter().chain(level.saturating_sub(reach).max(1)..(level + reach).min(probes));
        let band: Vec<_> = band.map(|probe| (probe as usize, probe_direction(probe, probes))).collect();
        (0..width).map(move |x| {
            let (left, forward) = libm::sincosf(TAU * (0.5 - (x as f32 + 0.5) / width as f32));
            let closeness = |direction| xyz::dot(direction, [radius * forward, radius * left, up]);
            band.iter()
                .max_by(|a, b| closeness(a.1).total_cmp(&closeness(b.1)))
                .map_or(0, |nearest| nearest.0)
        })
    };
    (0..height).flat_map(row).collect()
}
