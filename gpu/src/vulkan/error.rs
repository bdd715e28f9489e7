//! Vulkan's results as bitray's errors.

use super::BACKEND;
use ash::vk;
use bitray_engine::Error;

pub fn unavailable(reason: impl Into<String>) -> Error {
    Error::Unavailable { backend: BACKEND, reason: reason.into() }
}

pub fn driver(message: String) -> Error {
    Error::Driver { backend: BACKEND, message }
}

/// Makes the error of a call that failed.
pub fn failed(call: &'static str) -> impl Fn(vk::Result) -> Error {
    move |result| driver(format!("{call} returned {result:?}"))
}
