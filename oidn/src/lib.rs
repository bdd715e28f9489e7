//! [Open Image Denoise](https://www.openimagedenoise.org) 2, loaded when it is first needed, so that building takes
//! no C library. It runs on the CPU, and its bits depend on the processor and on its own release.

mod ffi;

use std::ffi::OsStr;

/// The variable that can name the library's file.
pub const LIBRARY_VARIABLE: &str = "BITRAY_OIDN";

const SYSTEM_LIBRARY: &str = if cfg!(windows) {
    "OpenImageDenoise.dll"
} else if cfg!(target_vendor = "apple") {
    "libOpenImageDenoise.2.dylib"
} else {
    "libOpenImageDenoise.so.2"
};

/// Why nothing was denoised.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The library is missing, or is another.
    #[error(
        "cannot load Open Image Denoise 2 ({0}); install it, or set {LIBRARY_VARIABLE} to its library file"
    )]
    Unavailable(String),

    /// An image is missing, or not of the stated size.
    #[error("Open Image Denoise needs {expected} pixels of {image}, but got {actual}")]
    Length {
        /// The output that it comes from.
        image: &'static str,
        /// The width times the height.
        expected: u64,
        /// What it has.
        actual: usize,
    },

    /// The library's own complaint.
    #[error("Open Image Denoise failed: {0}")]
    Failed(String),
}

/// One camera's outputs, row by row.
#[derive(Clone, Copy, Debug)]
pub struct Images<'a> {
    /// The width and the height.
    pub size: [u32; 2],
    /// Linear light, with noise.
    pub radiance: &'a [[f32; 3]],
    /// The first surfaces' linear base colour.
    pub albedo: &'a [[f32; 3]],
    /// Their shading normals.
    pub shading_normals: &'a [[f32; 3]],
}

/// The library, and a CPU device of it.
#[derive(Debug)]
pub struct Denoiser(ffi::Device);

impl Denoiser {
    /// Loads the file that `BITRAY_OIDN` names, or else the system's library.
    pub fn open() -> Result<Self, Error> {
        let named = std::env::var_os(LIBRARY_VARIABLE).filter(|name| !name.is_empty());
        ffi::Device::open(named.as_deref().unwrap_or(OsStr::new(SYSTEM_LIBRARY))).map(Self)
    }

    /// The radiance without its noise.
    pub fn denoise(&self, images: &Images) -> Result<Vec<[f32; 3]>, Error> {
        self.0.filter(images)
    }
}
