//! Finding and opening devices.

use crate::skip::or_skip;
use bitray_engine::Error;
use bitray_engine::backend::Backend;
use bitray_gpu::vulkan::Vulkan;
use std::process::Command;

#[test]
fn each_listed_device_opens_and_no_other() {
    let Some(devices) = or_skip(Vulkan::devices()) else { return };
    assert!(devices.is_sorted_by_key(|device| device.emulated));
    for (index, device) in devices.iter().enumerate() {
        assert!(device.backend == "vulkan" && !device.name.is_empty() && device.memory > 0, "{device:?}");
        assert_eq!(&Vulkan::open(index).unwrap().info(), device);
    }
    assert!(matches!(Vulkan::open(devices.len()), Err(Error::Unavailable { .. })));
}

/// The loader reads its environment, so this runs the test above in a process of its own.
#[test]
fn with_no_driver_tests_skip_aloud_unless_vulkan_is_required() {
    let empty = tempfile::tempdir().unwrap();
    let run = |required| {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.arg("each_listed_device_opens").env("BITRAY_REQUIRE", required);
        test.envs(
            ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, empty.path().join("absent.json"))),
        );
        test.output().unwrap()
    };
    let skipped = run("cuda");
    let said = String::from_utf8_lossy(&skipped.stderr);
    assert!(skipped.status.success() && said.contains("the vulkan backend is not available"), "{said}");
    assert!(!run("cuda,vulkan").status.success());
}
