//! Machines with no GPU to be had.

use crate::workspace::{Workspace, assert_failure, success};
use std::fs;
use std::process::{Command, Stdio};

fn without_gpus(here: &Workspace, arguments: &str) -> Command {
    let mut command = here.command(arguments);
    command.env("CUDA_VISIBLE_DEVICES", "");
    command.envs(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, here.path("no-driver.json"))));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[test]
fn sixteen_processes_render_with_a_read_only_home() {
    let here = Workspace::new();
    let home = here.path("home");
    fs::create_dir(&home).unwrap();
    let mut permissions = fs::metadata(&home).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&home, permissions).unwrap();

    let start = |index| {
        let mut command = without_gpus(&here, &format!("render --size 16x16 --count 2 --out out{index}"));
        command.env("HOME", &home).env_remove("XDG_CACHE_HOME").spawn().unwrap()
    };
    for child in (0..16).map(start).collect::<Vec<_>>() {
        assert!(success(child.wait_with_output().unwrap()).contains(" on cpu "));
    }
    assert!(here.files("out0").contains_key("rgb.npy"));
    assert!((1..16).all(|index| here.files(&format!("out{index}")) == here.files("out0")));
    // Permissions do not stop root.
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);
}

#[test]
fn a_missing_backend_says_why() {
    let here = Workspace::new();
    for backend in ["cuda", "vulkan", "webgpu"] {
        for command in ["render", "bench", "verify"] {
            let output = without_gpus(&here, &format!("{command} --backend {backend}")).output().unwrap();
            assert_failure(output, &format!("the {backend} backend is not available: "));
        }
    }
    let listing = success(without_gpus(&here, "devices").output().unwrap());
    let cuda = listing.lines().find(|line| line.starts_with("cuda")).unwrap();
    assert!(cuda.contains("CUDA_VISIBLE_DEVICES") || cuda.contains("not installed"), "{cuda}");
}

#[test]
fn verify_runs_what_there_is_and_names_the_rest() {
    let text = success(without_gpus(&Workspace::new(), "verify").output().unwrap());
    let cpus = bitray::InstructionSet::available().into_iter().map(|set| format!("ok      cpu ({set}"));
    for start in cpus.chain(["skipped cuda: ", "skipped vulkan: ", "ok      oracle"].map(String::from)) {
        assert!(text.lines().any(|line| line.starts_with(&start)), "no {start:?} in:\n{text}");
    }
}
