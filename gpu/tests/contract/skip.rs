//! What a test does on a machine that lacks its device.

use bitray_engine::Error;

/// The device, or `None` after saying why there is none. That is a failure if `BITRAY_REQUIRE` lists its backend.
pub fn or_skip<T>(device: Result<T, Error>) -> Option<T> {
    let report = |error: &Error| match error {
        Error::Unavailable { backend, .. } => bitray_testing::skip(backend, error),
        _ => panic!("{error}"),
    };
    device.inspect_err(report).ok()
}
