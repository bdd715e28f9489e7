//! The bytes of a saved progressive render. `docs/light-transport.md` gives the format.

use super::Renderer;
use super::plan::FramePlan;
use crate::{Device, Error, Settings, host};
use bitray_core::{Integrator, Output, Outputs, PIXEL_VERSION};
use bitray_scene::Scene;
use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

const MAGIC: [u8; 8] = *b"\x89bitfilm";
const FORMAT_VERSION: u32 = 1;

/// The checksum covers every byte from here on.
const CHECKED_FROM: usize = 16;

/// The bytes of one pixel in a plane.
const TEXEL_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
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

/// The checked bytes of a [checkpoint](Renderer::checkpoint), from this release or an earlier one.
#[derive(Clone, Copy)]
pub struct Checkpoint<'a> {
    header: Header,
    /// Two planes, or four with the guides.
    pub(super) film: &'a [u8],
}

impl<'a> Checkpoint<'a> {
    /// Checks the bytes.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let parts = bytes.split_at_checked(size_of::<Header>()).filter(|_| bytes.starts_with(&MAGIC));
        let (header, film) = parts.ok_or(Error::Checkpoint("it is not a checkpoint"))?;
        let checkpoint @ Self { header, .. } = Self { header: bytemuck::pod_read_unaligned(header), film };
        Err(Error::Checkpoint(if header.version != FORMAT_VERSION {
            "a later release wrote it; upgrade"
        } else if header.checksum != xxh3_64(&bytes[CHECKED_FROM..])
            || !(1..=Settings::MAX_SAMPLES).contains(&header.samples)
        {
            "it is damaged or cut short"
        } else if !checkpoint.is_sound() {
            "its pixels are not those of any render"
        } else {
            return Ok(checkpoint);
        }))
    }

    /// The number of samples in each pixel.
    pub fn samples(&self) -> u32 {
        self.header.samples
    }

    /// The [`PIXEL_VERSION`] that it was rendered under. Only the same one can add samples to it.
    pub fn pixel_version(&self) -> u32 {
        self.header.pixel_version
    }

    /// Shows it with no world: the result's [`frame`](Renderer::frame) has `rgb`, `rgb_float`, `radiance`, `alpha` and
    /// `variance`, and `albedo` and `shading_normals` if they were kept.
    ///
    /// ```
    /// # use bitray_engine::{Checkpoint, Device, Error};
    /// fn radiance(device: &Device, bytes: &[u8]) -> Result<Vec<[f32; 3]>, Error> {
    ///     Ok(Checkpoint::open(bytes)?.develop(device)?.frame()?.radiance().to_vec())
    /// }
    /// ```
    pub fn develop(&self, device: &Device) -> Result<Renderer, Error> {
        let [width, height, cameras] = self.size();
        let has_guides = self.film.len() == 4 * self.plane_bytes();
        let guides =
            if has_guides { Outputs::default() } else { [Output::Albedo, Output::ShadingNormals].into() };
        let settings = Settings {
            width,
            height,
            cameras,
            outputs: Outputs::SHADED.without(guides),
            integrator: Integrator::Path,
            samples: self.samples(),
            progressive: true,
            transparent_background: self.extras(0).any(|alpha| alpha < 1.0),
            ..Settings::default()
        };
        let mut renderer = Renderer::new(&device.load(&Scene::default())?, settings)?;
        let plan = FramePlan::new(&renderer.world);
        renderer.executor.restore(&mut renderer.world, &plan, self)?;
        renderer.reset_samples();
        Ok(renderer)
    }

    pub(super) fn size(&self) -> [u32; 3] {
        self.header.size
    }

    pub(super) fn fingerprint(&self) -> u64 {
        self.header.fingerprint
    }

    /// The bytes of a film with so many samples, of the world with this fingerprint.
    pub(super) fn encode(
        settings: &Settings,
        samples: u32,
        fingerprint: u64,
        film: &[u32],
    ) -> Result<Vec<u8>, Error> {
        let (version, size) = (FORMAT_VERSION, [settings.width, settings.height, settings.cameras]);
        let header = Header {
            magic: MAGIC,
            checksum: 0,
            version,
            pixel_version: PIXEL_VERSION,
            size,
            samples,
            fingerprint,
        };
        let mut bytes = host::with_capacity(size_of::<Header>() + size_of_val(film), "a checkpoint")?;
        bytes.extend_from_slice(bytemuck::bytes_of(&header));
        bytes.extend_from_slice(bytemuck::cast_slice(film));
        let checksum = xxh3_64(&bytes[CHECKED_FROM..]);
        bytes[MAGIC.len()..CHECKED_FROM].copy_from_slice(&checksum.to_le_bytes());
        Ok(bytes)
    }

    fn plane_bytes(&self) -> usize {
        self.size().iter().fold(TEXEL_BYTES, |bytes, &side| bytes.saturating_mul(side as usize))
    }

    /// Each pixel's fourth float in a plane.
    fn extras(&self, plane: usize) -> impl Iterator<Item = f32> {
        floats(&self.film[plane * self.plane_bytes()..][..self.plane_bytes()]).skip(3).step_by(4)
    }

    /// Whether kernels can take its planes.
    fn is_sound(&self) -> bool {
        [2, 4].iter().any(|planes| self.plane_bytes().checked_mul(*planes) == Some(self.film.len()))
            && floats(self.film).all(|value| value.abs() < 1e32 && !value.is_subnormal())
            && self.extras(1).all(|count| count == self.samples() as f32)
    }
}

impl std::fmt::Debug for Checkpoint<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Checkpoint")
            .field("size", &self.size())
            .field("samples", &self.samples())
            .finish_non_exhaustive()
    }
}

fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word))
}
