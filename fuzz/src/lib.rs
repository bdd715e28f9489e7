//! What the fuzz targets share.

mod files;
mod values;

pub use files::{check_error, check_model, write};
pub use values::{Number, Place, Point, Short};
