//! Machines that are crowded, or have no GPU to be had.

use crate::workspace::{Workspace, assert_failure, success};
use bitray::Backend;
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

#[cfg(target_os = "linux")]
#[test]
fn it_renders_with_no_privileges_and_no_vulkan_loader() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    const NOBODY: u32 = 65_534;

    let here = Workspace::new();
    fs::set_permissions(here.path(""), fs::Permissions::from_mode(0o777)).unwrap();
    // Another user may not reach the program where it was built. A copy made by this process could still be open
    // in another thread's child, and so refuse to run.
    let copy = Command::new("cp").arg(env!("CARGO_BIN_EXE_bitray")).arg(here.path("bitray")).status();
    assert!(copy.unwrap().success());
    // The search for a library ends at the first file of its name.
    here.write("libvulkan.so.1", b"");
    let run = |arguments: &str| {
        let mut command = Command::new(here.path("bitray"));
        command.current_dir(here.path("")).args(arguments.split(' ')).env_clear();
        command.env("HOME", "/").env("LD_LIBRARY_PATH", here.path("")).env("CUDA_VISIBLE_DEVICES", "");
        if fs::metadata(here.path("bitray")).unwrap().uid() == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        success(command.output().unwrap())
    };
    assert!(run("devices").contains("the Vulkan loader is not installed"));
    assert!(run("render wall.gltf --size 4x4").contains(" on cpu "));
    assert_ne!(fs::metadata(here.path("bitray-out/rgb.npy")).unwrap().uid(), 0);
}

#[test]
fn processes_share_a_gpu() {
    let here = Workspace::new();
    let render = "render wall.gltf --size 16x16 --eye 0,0,0 --outputs depth,normals";
    here.succeed(&format!("{render} --backend oracle"));
    for backend in [Backend::Vulkan, Backend::Cuda] {
        if let Err(error) = bitray::list(backend) {
            bitray_testing::skip(backend.name(), error);
            continue;
        }
        let start = |index| {
            let mut command = here.command(&format!("{render} --backend {backend} --out out{index}"));
            (index, command.stdout(Stdio::null()).spawn().unwrap())
        };
        for (index, mut child) in [0, 1, 2, 3].map(start) {
            assert!(child.wait().unwrap().success());
            let files = here.files(&format!("out{index}"));
            assert!(
                ["depth.npy", "normals.npy"]
                    .iter()
                    .all(|&name| files[name] == here.manifest()["files"][name])
            );
        }
    }
}
