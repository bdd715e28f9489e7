//! The renderer of bitray, and the traits that its backends implement.

pub mod backend;
mod error;
pub mod host;

pub use backend::DeviceInfo;
pub use error::Error;
