//! What a test does on a machine that cannot run it.

use bitray_engine::Error;
use std::io::Write;

/// The device, or `None` after saying why there is none. That is a failure if `BITRAY_REQUIRE` lists its backend.
pub fn or_skip<T>(device: Result<T, Error>) -> Option<T> {
    match device {
        Ok(device) => Some(device),
        Err(error @ Error::Unavailable { backend, .. }) if !is_required(backend) => {
            // The test harness hides `eprintln!`, but not this.
            let test = std::thread::current();
            let _ = writeln!(std::io::stderr(), "skipped {}: {error}", test.name().unwrap_or("a test"));
            None
        }
        Err(error) => panic!("{error}"),
    }
}

pub fn is_required(backend: &str) -> bool {
    std::env::var("BITRAY_REQUIRE").unwrap_or_default().split(',').any(|name| name.trim() == backend)
}
