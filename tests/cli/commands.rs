//! The commands other than `render`.

use crate::workspace::Workspace;
use serde_json::Value;

fn bench(arguments: &str) -> Value {
    let text = Workspace::new().succeed(&format!("bench --json --seconds 0 --backend cpu {arguments}"));
    assert_eq!(text.lines().count(), 1);
    serde_json::from_str(&text).unwrap()
}

#[test]
fn bench_counts_pixels() {
    let report = bench("wall.gltf --size 10x5 --count 4 --aa 2 --threads 1");
    let number = |key: &str| report[key].as_f64().unwrap();
    assert!((number("mrays_per_s") * 1e6 / number("frames_per_s") - 200.0).abs() < 1e-6);
    assert!(number("build_s") > 0.0);
    assert_eq!((&report["backend"], number("threads")), (&"cpu".into(), 1.0));
    assert!(report["device"].as_str().unwrap().ends_with(" 1 thread"));
}

#[test]
fn overlays_cover_a_tenth_of_the_image() {
    for arguments in [
        "--overlays 16",
        "--overlays 1 --size 32x18 --blur 2",
        "--overlays 40 --fov 50 --outputs flow_backward",
    ] {
        let coverage = bench(&format!("--count 8 {arguments}"))["overlay_coverage"].as_f64().unwrap();
        assert!((0.09..0.11).contains(&coverage), "{coverage} with {arguments}");
    }
}

#[test]
fn info_shows_names_as_text() {
    let text = Workspace::new().succeed("info wall.gltf");
    assert!(text.contains("triangles  2\n") && text.contains(r"../\u001b[31mwall\u009b\u000a"), "{text}");
}

#[test]
fn devices_names_every_backend() {
    let text = Workspace::new().succeed("devices");
    for backend in ["cuda", "vulkan", "webgpu", "cpu", "oracle", "auto"] {
        assert!(text.lines().any(|line| line.starts_with(backend)), "{text}");
    }
}

#[test]
fn verify_takes_one_backend() {
    let text = Workspace::new().succeed("verify --backend oracle");
    assert!(text.starts_with("ok      oracle") && text.contains("1 device gave"), "{text}");
}

#[test]
fn help_and_version_succeed() {
    let here = Workspace::new();
    assert!(here.succeed("render --help").contains("--previous-cameras"));
    assert!(here.succeed("--version").contains(env!("CARGO_PKG_VERSION")));
}
