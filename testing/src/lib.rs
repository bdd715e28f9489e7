//! What a test does on a machine that lacks a device, a tool or the public test files.

use std::env;
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

/// Whether the comma-separated list in the environment variable `BITRAY_REQUIRE` names `what`.
pub fn is_required(what: &str) -> bool {
    env::var("BITRAY_REQUIRE").unwrap_or_default().split(',').any(|name| name.trim() == what)
}

/// Says that a test was skipped for want of `what`, such as `vulkan`, and why.
///
/// # Panics
/// If `what` [is required](is_required).
pub fn skip(what: &str, reason: impl Display) {
    assert!(!is_required(what), "BITRAY_REQUIRE names {what}, but: {reason}");
    let thread = std::thread::current();
    let line = format!("skipped {what} in {}: {reason}\n", thread.name().unwrap_or("a test"));
    // The test harness hides `eprintln!`, but not this.
    std::io::stderr().write_all(line.as_bytes()).expect("standard error is open");
}

/// The folder of public test files that `BITRAY_TEST_DATA` names, or `None` after a [`skip`] for want of `data`.
///
/// A file that is missing from that folder is a failure, not a skip.
pub fn data() -> Option<PathBuf> {
    let folder = env::var_os("BITRAY_TEST_DATA").filter(|folder| !folder.is_empty());
    if folder.is_none() {
        skip("data", "BITRAY_TEST_DATA is not set");
    }
    folder.map(PathBuf::from)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    const CHILD: &str = "BITRAY_TEST_CHILD";

    /// It runs itself, since only another process shows what the harness lets through.
    #[test]
    fn absent_data_skips_aloud_unless_it_is_required() {
        if std::env::var_os(CHILD).is_some() {
            return assert_eq!(super::data(), None);
        }
        let run = |required: &str| {
            let mut test = Command::new(std::env::current_exe().unwrap());
            test.env(CHILD, "1").env("BITRAY_REQUIRE", required).env_remove("BITRAY_TEST_DATA");
            test.output().unwrap()
        };
        let skipped = run("vulkan");
        let said = String::from_utf8_lossy(&skipped.stderr);
        assert!(skipped.status.success() && said.starts_with("skipped data in "), "{said}");
        assert!(!run("vulkan, data").status.success());
    }
}
