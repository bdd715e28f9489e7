//! The conformance corpus and reference backend of bitray.
//!
//! A backend conforms if it reproduces the golden hashes of every [`Case`]:
//!
//! ```
//! let device = bitray_engine::Device::new(bitray_oracle::backend())?;
//! for case in &bitray_oracle::corpus()[..2] {
//!     case.verify(&device)?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![deny(unsafe_code)]

mod brute_force;
mod case;
mod corpus;
mod golden;
mod replay;
mod scalar;
mod snapshot;
#[cfg(feature = "proptest")]
mod walks;

pub use brute_force::{BruteForce, Nearest};
pub use case::{Case, Failure};
pub use corpus::corpus;
pub use golden::{GoldenError, Goldens};
pub use scalar::{Flushing, backend, flushing_backend};
pub use snapshot::{Array, Difference, Place, Snapshot, compare};
#[cfg(feature = "proptest")]
pub use walks::{check_swarms, check_walks};
