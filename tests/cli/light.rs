//! The options of the Whitted and path tracers.

use crate::errors::assert_each_fails;
use crate::folder::assert_consistent;
use crate::render::assert_all_near;
use crate::workspace::{Workspace, camera_at};
use serde_json::{Value, json};

/// It adds `grey.gltf` and `glow.gltf`, a Lambertian and a glowing wall, and `sky.exr`, whose radiance is 2.
pub fn workspace() -> Workspace {
    let here = Workspace::new();
    let paint = |grey: f32| json!({ "metallicFactor": 0, "baseColorFactor": [grey, grey, grey, 1] });
    let dull = json!({ "KHR_materials_specular": { "specularFactor": 0 } });
    here.write_wall("grey.gltf", json!({ "pbrMetallicRoughness": paint(0.25), "extensions": dull }));
    let glow = json!({
        "pbrMetallicRoughness": paint(0.0), "extensions": dull, "emissiveFactor": [1, 1, 1], "doubleSided": true,
    });
    here.write_wall("glow.gltf", glow);
    image::Rgb32FImage::from_pixel(2, 1, [2.0; 3].into()).save(here.path("sky.exr")).unwrap();
    here.write_cameras("edge.npy", &[camera_at([0.0, 100.0, 0.0])]);
    here
}

/// A grey wall under the sky, whose true radiance is 0.5.
pub const NOISY: &str = "render grey.gltf --environment sky.exr --eye 0,0,0 --outputs rgb,radiance";

/// The glowing wall's edge runs down the middle, with nothing on its left.
const EDGE: &str = "render glow.gltf --cameras edge.npy";

fn squared_error(here: &Workspace, options: &str) -> f32 {
    here.succeed(&format!("{NOISY} --size 32x32 {options}"));
    let radiance = here.array::<f32>("radiance");
    radiance.iter().map(|value| (value - 0.5).powi(2)).sum::<f32>() / radiance.len() as f32
}

fn settings<const N: usize>(here: &Workspace, keys: [&str; N]) -> Value {
    keys.map(|key| here.manifest()["settings"][key].clone()).into()
}

#[test]
fn samples_denoising_and_history_each_lower_the_error() {
    let here = workspace();
    let noisy = squared_error(&here, "--integrator path --spp 1");
    for options in [
        "--integrator path --spp 64",
        "--integrator path --spp 1 --denoise",
        "--preset realtime --denoise none",
    ] {
        let error = squared_error(&here, options);
        assert!(error < noisy / 6.0, "{options}: {error} against {noisy}");
    }
}

#[test]
fn the_seed_chooses_the_paths_and_the_memory_budget_changes_nothing() {
    let here = workspace();
    let [first, tight, other] = ["", "--memory-budget 16KiB", "--seed 1"].map(|options| {
        here.succeed(&format!("{NOISY} --size 16x16 --integrator path --spp 8 {options}"));
        here.array::<f32>("radiance")
    });
    assert!(first == tight && first != other);
}

#[test]
fn without_bounces_only_emitters_show() {
    let here = workspace();
    here.succeed(&format!("{NOISY} --size 2x2 --integrator path --max-bounces 0"));
    assert_all_near(&here.array("radiance"), 0.0);
}

#[test]
fn a_clamp_darkens_a_room() {
    let here = workspace();
    let [free, clamped] = ["", "--clamp 0.001"].map(|options| {
        here.succeed(&format!(
            "render --count 1 --size 8x8 --outputs radiance --integrator path --spp 4 {options}"
        ));
        here.array::<f32>("radiance").iter().sum::<f32>()
    });
    assert!(clamped < 0.98 * free, "{clamped} against {free}");
}

#[test]
fn whitted_samples_a_grid() {
    let here = workspace();
    here.succeed(&format!(
        "{EDGE} --size 1x1 --integrator whitted --spp 16 --transparent --outputs rgb,radiance"
    ));
    assert_eq!(settings(&here, ["spp", "aa", "transparent"]), json!([16, 4, true]));
    assert_eq!(here.array::<u8>("rgb"), [255, 255, 255, 128]);
    assert_eq!((here.array::<f32>("radiance"), here.array::<f32>("alpha")), (vec![0.5; 3], vec![0.5]));
}

#[test]
fn tone_mapping_follows_exposure() {
    let here = workspace();
    // Neutral takes 0.04 from mid grey, and the fit of ACES takes it to 0.374.
    for (mapping, code) in [("clamp", 188), ("neutral", 181), ("aces", 165)] {
        here.succeed(&format!("render glow.gltf --eye 0,0,0 --size 1x1 --integrator whitted --exposure 0.5 --tone-mapping {mapping}"));
        assert_eq!(here.array::<u8>("rgb")[..3], [code; 3], "{mapping}");
    }
}

#[test]
fn bloom_and_a_wide_aperture_spread_light_over_an_edge() {
    let here = workspace();
    image::Rgb32FImage::new(2, 1).save(here.path("night.exr")).unwrap();
    for (options, spreads) in [
        ("", false),
        ("--bloom 0.5", true),
        ("--aperture 0.5 --focus-distance 2", false),
        ("--aperture 0.5 --focus-distance 1", true),
    ] {
        here.succeed(&format!(
            "{EDGE} --size 15x15 --environment night.exr --exposure 8 --integrator path {options}"
        ));
        assert_eq!(here.array::<u8>("rgb")[4 * (7 * 15 + 6)] > 0, spreads, "{options}");
    }
}

#[test]
fn options_win_over_a_preset_and_the_manifest_has_them() {
    let here = workspace();
    let keys =
        ["integrator", "preset", "spp", "max_bounces", "clamp", "denoise", "temporal_frames", "upscale"];
    for (options, expected) in [
        ("offline", json!(["path", "offline", 256, 16, null, "none", null, 1])),
        ("offline --spp 3 --clamp 5 --denoise", json!(["path", "offline", 3, 16, 5.0, "atrous", null, 1])),
        ("realtime", json!(["path", "realtime", 1, 4, 16.0, "atrous", 16, 2])),
        (
            "realtime --max-bounces 2 --clamp inf --denoise none",
            json!(["path", "realtime", 1, 2, null, "none", 16, 2]),
        ),
    ] {
        here.succeed(&format!("{NOISY} --size 2x2 --preset {options}"));
        assert_eq!(settings(&here, keys), expected);
    }
    let options = "--tone-mapping aces --bloom 0.25 --aperture 0.5 --focus-distance 3 --memory-budget 2MB";
    here.succeed(&format!("{NOISY} --size 2x2 --integrator path {options}"));
    let keys = ["tone_mapping", "bloom", "aperture", "focus_distance", "memory_budget"];
    assert_eq!(settings(&here, keys), json!(["aces", 0.25, 0.5, 3.0, 2_000_000]));
}

#[test]
fn a_plan_renders_nothing() {
    let here = workspace();
    let plan = here.succeed("render grey.gltf --preset offline --backend cpu --memory-budget 1MiB --plan");
    for part in [
        "backend:    cpu",
        "integrator: path",
        "256 for each pixel of 480x360",
        "2 x 6 cameras",
        "1.0 MiB for a tile",
    ] {
        assert!(plan.contains(part), "{plan}");
    }
    assert!(!here.path("bitray-out").exists());
}

#[test]
fn images_are_written_for_each_camera_and_go_with_their_render() {
    let here = workspace();
    here.write_cameras("three.npy", &[0.0, 1.0, -1.0].map(|x| camera_at([x, 0.0, 0.0])));
    here.succeed(
        "render wall.gltf --cameras three.npy --size 2100x200 --outputs rgb,depth,instance --images",
    );
    assert_consistent(&here, &[]);
    let open = |name: &str| image::open(here.path("bitray-out").join(name)).unwrap();
    assert_eq!(
        open("rgb_cam01.png").as_bytes(),
        here.array::<u8>("rgb").chunks(2100 * 200 * 4).nth(1).unwrap()
    );
    assert_all_near(&open("depth_cam02.exr").into_rgb32f(), 3.0);

    here.succeed(&format!(
        "{EDGE} --size 1x1 --integrator whitted --spp 4 --transparent --outputs radiance --images"
    ));
    assert_consistent(&here, &[]);
    assert_eq!(open("radiance_cam00.exr").into_rgba32f().into_raw(), [0.5; 4]);
}

#[test]
fn bench_counts_samples_in_one_long_frame() {
    let line = workspace()
        .succeed("bench grey.gltf --integrator path --spp 50 --count 2 --size 10x10 --seconds 0 --json");
    let report: Value = serde_json::from_str(&line).unwrap();
    let samples = 1e6 * report["msamples_per_s"].as_f64().unwrap() * report["seconds"].as_f64().unwrap();
    assert_eq!((&report["frames"], samples.round()), (&json!(1), 10_000.0));
}

#[test]
fn errors() {
    let cases = [
        ("render --integrator photon", "direct whitted path"),
        ("render --preset best", "realtime"),
        ("render --tone-mapping filmic", "neutral"),
        ("render --integrator path --denoise wall.gltf", "atrous"),
        ("render --integrator path --spp 0", "--spp"),
        ("render --integrator path --max-bounces 257", "--max-bounces"),
        ("render --integrator path --clamp -1", "above 0"),
        ("render --bloom 2", "from 0 to 1"),
        ("render --integrator path --aperture 0.1", "--focus-distance"),
        ("render --integrator path --focus-distance 1", "--aperture"),
        ("render wall.gltf --integrator path --aperture -1 --focus-distance 1", "aperture is -1"),
        ("render --integrator path --memory-budget lots", "512MiB"),
        ("render wall.gltf --integrator path --memory-budget 1", "memory budget"),
        ("render --integrator whitted --spp 8", "square number"),
        ("render --integrator whitted --spp 289", "up to 256"),
        ("render --integrator whitted --spp 4 --aa 2", "only one"),
        ("render --spp 4", "no use for --spp, which needs --integrator whitted or path"),
        ("bench --max-bounces 2", "no use for --max-bounces"),
        ("render --transparent", "no use for --transparent"),
        ("render --memory-budget 1GB", "no use for --memory-budget"),
        ("render --outputs albedo", "whitted or path"),
        ("render --integrator whitted --fidelity high", "no use for --fidelity"),
        ("render --integrator whitted --clamp 1", "no use for --clamp"),
        ("render --integrator whitted --denoise", "no use for --denoise"),
        ("render --integrator whitted --preset offline", "no use for --preset"),
        ("render --integrator whitted --aperture 1 --focus-distance 1", "no use for --aperture"),
        ("render --preset offline --aa 2", "no use for --aa"),
        ("render --preset realtime --previous-cameras edge.npy", "--previous-cameras"),
        ("render --integrator path --denoise oidn --bloom 0.1", "rules out --bloom"),
        ("bench --integrator path --denoise oidn", "cannot time"),
    ];
    assert_each_fails(&workspace(), &cases);
}

#[cfg(not(feature = "oidn"))]
#[test]
fn oidn_needs_its_feature() {
    assert_each_fails(&workspace(), &[("render --integrator path --denoise oidn", "--features oidn")]);
}

#[cfg(feature = "oidn")]
#[test]
fn with_oidn_the_noise_goes() {
    use bitray::oidn::{Denoiser, LIBRARY_VARIABLE};
    let here = workspace();
    let mut command = here.command("render --integrator path --denoise oidn");
    crate::workspace::assert_failure(
        command.env(LIBRARY_VARIABLE, "missing.so").output().unwrap(),
        "missing.so",
    );
    if let (Err(error), None) = (Denoiser::open(), std::env::var_os(LIBRARY_VARIABLE)) {
        return bitray_testing::skip("oidn", error);
    }
    let [noisy, clean] = ["none", "oidn"].map(|denoiser| {
        squared_error(
            &here,
            &format!("--integrator path --spp 2 --tone-mapping neutral --denoise {denoiser}"),
        )
    });
    assert!(clean < noisy / 10.0, "{clean} against {noisy}");
    assert!(here.array::<u8>("rgb").chunks(4).all(|pixel| pixel[0].abs_diff(181) < 12 && pixel[3] == 255));
    assert_eq!(settings(&here, ["denoise", "outputs"]), json!(["oidn", ["rgb", "radiance"]]));
}
