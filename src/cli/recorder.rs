//! Writes one output's files, from the parts of a batch.

use super::folder::Folder;
use super::job::Job;
use super::manifest::{self, Array};
use super::npy;
use super::pictures::Pictures;
use anyhow::Result;
use bitray::Output;
use bitray::preview::ContactSheet;
use image::{ExtendedColorType, ImageEncoder, codecs::png::PngEncoder};
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

/// Writes one output's array, its contact sheet and any full-size images.
pub struct Recorder {
    output: Output,
    shape: Vec<usize>,
    has_images: bool,
    hasher: Xxh3,
    sheet: ContactSheet,
}

impl Recorder {
    pub fn new(output: Output, job: &Job, has_images: bool) -> Self {
        let sheet = ContactSheet::new(output, &job.settings, job.cameras.len());
        let shape = job.settings.shape(output, job.cameras.len()).collect();
        Self { output, shape, has_images, hasher: Xxh3::new(), sheet }
    }

    /// Adds the next part, which starts with camera `first`.
    pub fn add(&mut self, part: &Pictures, first: u32, folder: &mut Folder) -> Result<()> {
        let name = manifest::array_file(self.output);
        if first == 0 {
            folder.append(&name, &npy::header(self.output.element(), &self.shape)?)?;
        }
        let mut images = Vec::new();
        for (words, camera) in part.cameras(self.output).zip(0..) {
            self.sheet.add_camera(words);
            if self.has_images
                && let Some(name) = manifest::image_file(self.output, first + camera)
            {
                images.push((name, part.file(self.output, camera)?));
            }
        }
        folder.shelve(images)?;
        let bytes = bytemuck::cast_slice(part.words(self.output));
        self.hasher.update(bytes);
        folder.append(&name, bytes)
    }

    /// Writes each recorder's contact sheet. They are drawn at the same time.
    pub fn finish_all(recorders: Vec<Self>, folder: &mut Folder) -> Result<Vec<Array>> {
        let sheets: Vec<_> = recorders.par_iter().map(Self::sheet_file).collect::<Result<_>>()?;
        let finish = |(Self { output, shape, hasher, .. }, sheet): (Self, Vec<u8>)| {
            folder.append(&manifest::preview_file(output), &sheet)?;
            Ok(Array { output, shape, hash: hasher.digest() })
        };
        recorders.into_iter().zip(sheets).map(finish).collect()
    }

    fn sheet_file(&self) -> Result<Vec<u8>> {
        let (image, mut png) = (self.sheet.image(), Vec::new());
        let bytes = image.texels.as_flattened();
        PngEncoder::new(&mut png).write_image(bytes, image.width, image.height, ExtendedColorType::Rgba8)?;
        Ok(png)
    }
}
