//! Full-size image files of one camera's outputs.
//!
//! | Output | File |
//! |---|---|
//! | `rgb` | PNG, with straight alpha |
//! | `radiance` | 32-bit EXR. With a transparent background it has alpha, by which its colour is premultiplied. |
//! | other images of floats | 32-bit EXR. One channel fills red, green and blue; flow leaves blue at 0. |
//! | ids, statuses and probes | none |
//!
//! ```
//! use bitray::{Backend, Output, Renderer, Settings, images::ImageFile};
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! let scene = bitray::open(Backend::Cpu)?.load(&bitray::house(0))?;
//! let mut renderer = Renderer::new(&scene, Settings::default())?;
//! let frame = renderer.render()?;
//! ImageFile::of(&frame, Output::Rgb, 0)?.save(folder.join("rgb.png"))?;
//! ImageFile::of(&frame, Output::Depth, 0)?.save(folder.join("depth.exr"))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use crate::backend::host;
use crate::{Element, Error, Frame, Output, Outputs, Settings};
use atomic_write_file::AtomicWriteFile;
use image::codecs::{openexr::OpenExrEncoder, png::PngEncoder};
use image::{ExtendedColorType, ImageEncoder, ImageResult};
use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};

/// Why an image was not saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// There is no such image.
    #[error(transparent)]
    Render(#[from] Error),

    /// Neither PNG nor EXR holds an output exactly.
    #[error("{0} has no image file; save it as an array, or save its preview")]
    NoFormat(Output),

    /// A file's name promises another format.
    #[error("{}: {output} is saved as .{extension}, so the name must end in that", path.display())]
    Extension {
        /// The file.
        path: PathBuf,
        /// What it was to hold.
        output: Output,
        /// The right extension.
        extension: &'static str,
    },

    /// A file or folder cannot be written.
    #[error("cannot write {}: {problem}", path.display())]
    Write {
        /// That file or folder.
        path: PathBuf,
        /// What the system said.
        problem: io::Error,
    },
}

/// `png` or `exr`, if an output has an image file.
pub fn extension(output: Output) -> Result<&'static str, SaveError> {
    match output.element() {
        Element::U8 => Ok("png"),
        Element::F32 if !Outputs::PROBES.contains(output) => Ok("exr"),
        _ => Err(SaveError::NoFormat(output)),
    }
}

/// A file's name without its extension: `rgb_cam00`, or in a sequence `rgb_cam00_0012`.
pub fn file_stem(output: Output, camera: u32, frame: Option<u32>) -> String {
    format!("{output}_cam{camera:02}{}", frame.map_or_else(String::new, |frame| format!("_{frame:04}")))
}

/// These settings, with the output `alpha` if the file of their `radiance` needs it.
pub fn with_needed_alpha(settings: Settings) -> Settings {
    if settings.outputs.iter().any(|output| needs_alpha(output, &settings)) {
        Settings { outputs: settings.outputs.union([Output::Alpha].into()), ..settings }
    } else {
        settings
    }
}

fn needs_alpha(output: Output, settings: &Settings) -> bool {
    output == Output::Radiance && settings.transparent_background
}

/// One camera's output, ready to encode. The same pixels give the same bytes.
#[derive(Clone, Copy, Debug)]
pub struct ImageFile<'a> {
    output: Output,
    extension: &'static str,
    size: [u32; 2],
    words: &'a [u32],
    alpha: Option<&'a [u32]>,
}

impl<'a> ImageFile<'a> {
    /// One camera's part of a frame. With a transparent background, `radiance` needs the output `alpha` too.
    pub fn of(frame: &Frame<'a>, output: Output, camera: u32) -> Result<Self, SaveError> {
        Self::new(output, frame.settings(), |output| frame.camera_words(output, camera))
    }

    /// Like [`of`](Self::of), from a function that gives one camera's [words](Frame::camera_words) in each output.
    pub fn new(
        output: Output,
        settings: &Settings,
        words_of: impl Fn(Output) -> Option<&'a [u32]>,
    ) -> Result<Self, SaveError> {
        let plane = |output: Output, absence| {
            let words = words_of(output).ok_or(Error::Misuse(absence))?;
            let (expected, actual) = (settings.elements(output) * output.words(), words.len());
            (actual == expected).then_some(words).ok_or(Error::Length { what: "words", expected, actual })
        };
        let no_alpha = "radiance with a transparent background is saved with alpha; add the output alpha";
        Ok(Self {
            output,
            extension: extension(output)?,
            size: [settings.width, settings.height],
            words: plane(output, "the frame has no such output for that camera")?,
            alpha: needs_alpha(output, settings).then(|| plane(Output::Alpha, no_alpha)).transpose()?,
        })
    }

    /// `png` or `exr`.
    pub fn extension(&self) -> &'static str {
        self.extension
    }

    /// The file's bytes.
    pub fn encode(&self) -> io::Result<Vec<u8>> {
        self.require_room().map_err(|error| io::Error::new(io::ErrorKind::OutOfMemory, error))?;
        let mut bytes = Vec::new();
        let outcome = match self.output {
            Output::Rgb => self.write(PngEncoder::new(&mut bytes), self.words, ExtendedColorType::Rgba8),
            _ => {
                let kind = self.alpha.map_or(ExtendedColorType::Rgb32F, |_| ExtendedColorType::Rgba32F);
                self.write(OpenExrEncoder::new(Cursor::new(&mut bytes)), &self.float_channels(), kind)
            }
        };
        outcome.map(|()| bytes).map_err(io::Error::other)
    }

    /// Writes the file, whose name must end in its [extension](Self::extension). It replaces an old one only
    /// once it is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let (path, Self { output, extension, .. }) = (path.as_ref(), *self);
        if !path.extension().is_some_and(|given| given.eq_ignore_ascii_case(extension)) {
            return Err(SaveError::Extension { path: path.into(), output, extension });
        }
        self.require_room()?;
        let written = self.encode().and_then(|bytes| write_whole(path, &bytes));
        written.map_err(|problem| SaveError::Write { path: path.into(), problem })
    }

    /// The encoders abort when memory runs out. They hold the channels, a copy of them, and a file that may have doubled.
    fn require_room(&self) -> Result<(), Error> {
        let texel_bytes = if self.output == Output::Rgb { 4 } else { 16 };
        host::require_room(
            u128::from(self.size[0]) * u128::from(self.size[1]) * texel_bytes * 4,
            "an image file",
        )
    }

    fn write(&self, encoder: impl ImageEncoder, words: &[u32], kind: ExtendedColorType) -> ImageResult<()> {
        encoder.write_image(bytemuck::cast_slice(words), self.size[0], self.size[1], kind)
    }

    /// Red, green, blue and any alpha, pixel by pixel.
    fn float_channels(&self) -> Vec<u32> {
        let (own, width) = (self.output.words(), if self.alpha.is_some() { 4 } else { 3 });
        let mut channels = vec![0; self.words.len() / own * width];
        let mut fill = |channel: usize, values: &[u32], stride: usize| {
            let pixels = channels.chunks_exact_mut(width).zip(values.chunks(stride));
            pixels.for_each(|(pixel, value)| pixel[channel] = value[0]);
        };
        match own {
            1 => (0..3).for_each(|channel| fill(channel, self.words, 1)),
            _ => (0..own).for_each(|channel| fill(channel, &self.words[channel..], own)),
        }
        self.alpha.into_iter().for_each(|alpha| fill(3, alpha, 1));
        channels
    }
}

/// Writes any file, such as a checkpoint, so that it replaces an old one only once it is whole.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(bytes)?;
    file.commit()
}
