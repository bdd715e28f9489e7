//! How a frame is divided to fit a device.

use super::{FilmLayout, FramePlan};
use crate::library::Store;
use crate::{DeviceInfo, Error, Settings};
use bitray_core::Integrator;
use bitray_core::layout::{Buffer, MAX_QUADS, Quad};
use std::fmt;

const QUAD_BYTES: u64 = size_of::<Quad>() as u64;

/// The most memory that samples take unless the settings say otherwise, if that is under an eighth of the device's.
const DEFAULT_BUDGET: u64 = 1 << 32;

/// The most samples in one launch.
const MAX_TILE: u64 = 1 << 25;

/// The division of a batch into parts, and of their samples into tiles. [`Plan`] reports it, and explains its fields.
pub struct Tiling {
    pub cameras_per_part: u32,
    pub parts: u32,
    pub tile_samples: u32,
    pub output_bytes: u64,
    pub film_bytes: u64,
    pub tile_bytes: u64,
    /// The words of those that hold its results, and its slots in a wave.
    pub sample_words: usize,
    pub slot_words: usize,
    /// The number of threads that keep the device busy.
    pub concurrency: u32,
}

impl Tiling {
    /// The largest parts and tiles that fit beside a device's library.
    pub fn new(plan: &FramePlan, store: &Store) -> Result<Self, Error> {
        let (settings, device, used) = (&plan.settings, &store.info, store.usage().bytes);
        let is_output = |(buffer, _): &(Buffer, u128)| matches!(buffer, Buffer::Output(_));
        let bytes = |(_, words): (Buffer, u128)| words as u64 * 4;
        let state: u64 = settings.buffer_words().filter(|buffer| !is_output(buffer)).map(bytes).sum();
        let outputs: u64 =
            Settings { cameras: 1, ..*settings }.buffer_words().filter(is_output).map(bytes).sum();
        let layout = FilmLayout::new(settings, 1);
        let [results, slot] = plan.sample_quads().map(u64::from);
        let (film, sample) = (layout.quads * QUAD_BYTES, (results + slot) * QUAD_BYTES);

        let most = u64::from(MAX_QUADS - (1 << 14)) * QUAD_BYTES;
        let budget = settings
            .memory_budget
            .unwrap_or(DEFAULT_BUDGET.min(device.memory / 8))
            .min(device.memory / 2)
            .min(most);

        Error::require(
            budget >= sample,
            "the memory budget",
            format_args!("{budget} bytes"),
            format_args!("{sample} or more"),
        )?;
        let all_samples =
            (layout.traced * u64::from(settings.cameras)).saturating_mul(settings.samples_per_pixel().into());
        let tile_samples = budget.checked_div(sample).unwrap_or(0).min(all_samples).min(MAX_TILE);

        let mut cameras_per_part = u64::from(settings.cameras);
        if film > 0 {
            // Drivers and other programs need some of the memory too.
            let room =
                (device.memory - device.memory / 8).saturating_sub(used + state + tile_samples * sample);
            let fitting = (room / (film + outputs)).min(most / film);
            let fewest = if settings.temporal { cameras_per_part } else { 1 };
            if fitting < fewest {
                return Err(Error::OutOfMemory {
                    purpose: "the film",
                    bytes: ((film + outputs) * fewest).into(),
                });
            }
            cameras_per_part = cameras_per_part.min(fitting);
        }
        Ok(Self {
            cameras_per_part: cameras_per_part as u32,
            parts: settings.cameras.div_ceil(cameras_per_part as u32),
            tile_samples: tile_samples as u32,
            output_bytes: outputs * cameras_per_part,
            film_bytes: film * cameras_per_part,
            tile_bytes: tile_samples * sample,
            sample_words: (tile_samples * results * 4) as usize,
            slot_words: (tile_samples * slot * 4) as usize,
            concurrency: store.backend.concurrency(),
        })
    }
}

/// How a renderer will make its next frame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The backend and its device.
    pub device: DeviceInfo,
    /// The integrator.
    pub integrator: Integrator,
    /// The samples of colour that each pixel takes.
    pub samples: u32,
    /// The width and height at which those are traced.
    pub traced_size: [u32; 2],
    /// The cameras that are rendered together. If the device cannot hold all, the frame gathers in host memory.
    pub cameras_per_part: u32,
    /// The number of those parts.
    pub parts: u32,
    /// The most samples in a tile, or 0 without tiles. On a slow device tiles shrink, to keep each launch short.
    pub tile_samples: u32,
    /// The device memory for one part's outputs, in bytes.
    pub output_bytes: u64,
    /// Likewise for its film: the running means, and the pictures between them and the outputs.
    pub film_bytes: u64,
    /// Likewise for one tile's samples and waiting rays.
    pub tile_bytes: u64,
}

impl Plan {
    pub(in crate::renderer) fn new(plan: &FramePlan, store: &Store) -> Result<Self, Error> {
        let Tiling { cameras_per_part, parts, tile_samples, output_bytes, film_bytes, tile_bytes, .. } =
            Tiling::new(plan, store)?;
        Ok(Self {
            device: store.info.clone(),
            integrator: plan.settings.integrator,
            samples: plan.settings.samples_per_pixel(),
            traced_size: FilmLayout::new(&plan.settings, 1).size,
            cameras_per_part,
            parts,
            tile_samples,
            output_bytes,
            film_bytes,
            tile_bytes,
        })
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            device, integrator, samples, traced_size: [width, height], cameras_per_part, parts, ..
        } = self;
        let mib = |bytes: u64| bytes as f64 / f64::from(1 << 20);
        writeln!(f, "backend:    {device}")?;
        writeln!(f, "integrator: {integrator}")?;
        writeln!(f, "samples:    {samples} for each pixel of {width}x{height}")?;
        write!(f, "tiling:     {parts} x {cameras_per_part} cameras")?;
        if self.tile_samples > 0 {
            write!(f, ", in tiles of up to {} samples", self.tile_samples)?;
        }
        let [outputs, film, tile] = [self.output_bytes, self.film_bytes, self.tile_bytes].map(mib);
        write!(
            f,
            "\nmemory:     {outputs:.1} MiB of outputs, {film:.1} MiB of film, {tile:.1} MiB for a tile"
        )
    }
}
