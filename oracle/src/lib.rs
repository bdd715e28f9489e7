//! The conformance corpus and reference backend of bitray.

mod scalar;

pub use scalar::{Flushing, backend, flushing_backend};
