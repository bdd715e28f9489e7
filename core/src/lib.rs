//! The part of bitray that decides every output bit, with no std and no allocator.
#![no_std]
#![forbid(unsafe_code)]

pub mod pose;
pub mod xyz;

pub use pose::Pose;

/// The largest magnitude of a world coordinate, in metres.
pub const MAX_COORDINATE: f32 = 16_777_216.0;
