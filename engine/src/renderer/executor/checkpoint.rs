//! Saving a progressive render, and resuming it on any backend. `docs/light-transport.md` gives the format.

use super::Executor;
use super::stages::FilmStages;
use super::waves::finite_clamp;
use crate::renderer::plan::{FilmLayout, FramePlan, Tiling};
use crate::renderer::world::World;
use crate::{Error, Settings};
use bitray_core::PIXEL_VERSION;
use bitray_core::layout::Buffer;
use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

const MAGIC: [u8; 8] = *b"\x89bitfilm";
const FORMAT_VERSION: u32 = 1;

/// The checksum covers every byte from here on.
const CHECKED_FROM: usize = 16;

const IN_PARTS: Error =
    Error::Unsupported("checkpoints need a batch that fits the device whole; use fewer cameras");

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    checksum: u64,
    version: u32,
    pixel_version: u32,
    /// The width, the height and the number of cameras.
    size: [u32; 3],
    samples: u32,
    fingerprint: u64,
}

impl Executor {
    pub fn checkpoint(&mut self, world: &mut World, plan: &FramePlan) -> Result<Vec<u8>, Error> {
        let (tiling, layout) = whole_film(world, plan)?;
        let (samples, words) = (self.film.samples_of(world), layout.means as usize * 4);
        if samples == 0 {
            return Err(Error::Misuse(
                "there are no samples to save; render first, and set nothing after that",
            ));
        }
        if self.layout.is_in_parts() {
            return Err(IN_PARTS);
        }
        let Settings { width, height, cameras, .. } = plan.settings;
        let header = Header {
            magic: MAGIC,
            checksum: 0,
            version: FORMAT_VERSION,
            pixel_version: PIXEL_VERSION,
            size: [width, height, cameras],
            samples,
            fingerprint: self.fingerprint(world, plan, &tiling)?,
        };
        self.queue.download(Buffer::Film, words)?;
        let film = bytemuck::cast_slice(&self.queue.downloaded(Buffer::Film)[..words]);
        let mut bytes = [bytemuck::bytes_of(&header), film].concat();
        let checksum = xxh3_64(&bytes[CHECKED_FROM..]);
        bytes[MAGIC.len()..CHECKED_FROM].copy_from_slice(&checksum.to_le_bytes());
        Ok(bytes)
    }

    pub fn resume(&mut self, world: &mut World, plan: &FramePlan, checkpoint: &[u8]) -> Result<(), Error> {
        let (tiling, layout) = whole_film(world, plan)?;
        let (header, film) = open(checkpoint).map_err(Error::Checkpoint)?;
        let Settings { width, height, cameras, .. } = plan.settings;
        if header.size != [width, height, cameras] {
            return Err(Error::Checkpoint("it has another size or number of cameras"));
        }
        let lacks_guides = Error::Checkpoint("it has no albedo and normals, which these settings need");
        let film: Vec<u32> =
            bytemuck::pod_collect_to_vec(film.get(..layout.means as usize * 16).ok_or(lacks_guides)?);
        let counts = film
            .chunks_exact(4)
            .skip(layout.traced as usize)
            .take(layout.traced as usize)
            .map(|texel| texel[3]);
        let is_sound =
            |&word: &u32| f32::from_bits(word).abs() < 1e32 && !f32::from_bits(word).is_subnormal();
        if !film.iter().all(is_sound)
            || !counts.into_iter().all(|count| f32::from_bits(count) == header.samples as f32)
        {
            return Err(Error::Checkpoint("its pixels are not those of any render"));
        }
        if header.fingerprint != self.fingerprint(world, plan, &tiling)? {
            return Err(Error::Checkpoint(
                "it was rendered with another scene, other cameras, another seed or other settings",
            ));
        }
        self.reserve_outputs(world)?;
        self.queue.reserve(Buffer::Film, layout.quads as usize * 4)?;
        self.queue.write(Buffer::Film, 0, &film)?;
        self.film.keep_samples(world, header.samples);
        self.launch(world, plan, 0)
    }

    /// A hash of each pixel's first sample. It tells worlds apart without reading them back from the device.
    fn fingerprint(&mut self, world: &mut World, plan: &FramePlan, tiling: &Tiling) -> Result<u64, Error> {
        self.place(world, plan)?;
        let (launcher, film) = self.launcher(world, plan);
        let FilmStages { mut launcher, film: planes, .. } =
            FilmStages::new(launcher, 0..plan.settings.cameras);
        let ([low, high], frame) = (launcher.constants.seed.map(|word| word.0), launcher.constants.frame.0);
        let mut hasher = Xxh3::new();
        hasher.update(bytemuck::bytes_of(&[
            plan.settings.max_bounces,
            finite_clamp(&plan.settings).0.to_bits(),
            low,
            high,
            frame,
        ]));
        film.tiles.read_first_samples(&mut launcher, tiling, planes, |words| {
            hasher.update(bytemuck::cast_slice(words))
        })?;
        Ok(hasher.digest())
    }
}

/// The tiling and the layout of a film that can be saved: a progressive one, which the device holds whole.
fn whole_film(world: &World, plan: &FramePlan) -> Result<(Tiling, FilmLayout), Error> {
    let (tiling, layout) =
        (Tiling::new(plan, world.store())?, FilmLayout::new(&plan.settings, plan.settings.cameras));
    if !plan.settings.progressive || layout.means == 0 {
        Err(Error::Misuse("checkpoints need a progressive renderer with colour"))
    } else if tiling.parts > 1 {
        Err(IN_PARTS)
    } else {
        Ok((tiling, layout))
    }
}

/// A checkpoint's header and its planes.
fn open(bytes: &[u8]) -> Result<(Header, &[u8]), &'static str> {
    let parts = bytes.split_at_checked(size_of::<Header>()).filter(|_| bytes.starts_with(&MAGIC));
    let (header, film) = parts.ok_or("it is not a checkpoint")?;
    let header: Header = bytemuck::pod_read_unaligned(header);
    if header.version != FORMAT_VERSION || header.pixel_version != PIXEL_VERSION {
        Err("a later release wrote it; upgrade")
    } else if header.checksum != xxh3_64(&bytes[CHECKED_FROM..])
        || !(1..=Settings::MAX_SAMPLES).contains(&header.samples)
    {
        Err("it is damaged or cut short")
    } else {
        Ok((header, film))
    }
}
