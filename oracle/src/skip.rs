//! What a test does on a machine that cannot run it.

use std::io::Write;

/// Says that a test was skipped for want of `what`, such as `vulkan`, and why.
///
/// # Panics
/// If the comma-separated list in the environment variable `BITRAY_REQUIRE` names `what`.
pub fn skip(what: &str, reason: &str) {
    let required = std::env::var("BITRAY_REQUIRE").unwrap_or_default();
    assert!(
        required.split(',').all(|name| name.trim() != what),
        "BITRAY_REQUIRE names {what}, but: {reason}"
    );
    let thread = std::thread::current();
    let line = format!("skipped {what} in {}: {reason}\n", thread.name().unwrap_or("a test"));
    // The test harness hides `eprintln!`, but not this.
    std::io::stderr().write_all(line.as_bytes()).expect("standard error is open");
}
