//! Images as files of their own.

use super::images::EncodedImage;
use super::{Loader, Report, Source};
use crate::{Image, SceneError};

impl Image {
    /// Loads a texture's image, to the same bytes on every platform. Its contents tell its format.
    pub fn load(source: Source) -> Result<Self, SceneError> {
        Loader::default()
            .load(source, |bytes, files| EncodedImage::new(bytes.into(), &files.budget)?.decode())
            .map(Report::printed)
    }
}
