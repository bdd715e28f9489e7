//! Lenses, a rolling shutter and noise.

use crate::workspace::{Workspace, camera_at};
use bitray::{Backend, Noise, Output, Renderer, Settings};
use serde_json::json;

#[track_caller]
fn assert_near(actual: &[f32], expected: &[f32]) {
    let is_near = |(a, b): (&f32, &f32)| a == b || (a - b).abs() < 1e-3;
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_near),
        "{actual:?} is not {expected:?}"
    );
}

#[test]
fn each_lens_points_its_pixels_where_its_numbers_say() {
    let (here, tan) = (Workspace::new(), |degrees: f32| degrees.to_radians().tan());
    let raised =
        |azimuth: f32, elevation| [2.0 * tan(azimuth), 2.0 * tan(elevation) / azimuth.to_radians().cos()];
    // Where one pixel meets the wall, as (left, up). A tangent of 0.4 distorts to 0.4 (1 + 1.5625 x 0.16) = 0.5.
    for (arguments, pixel, [left, up]) in [
        ("pinhole --size 2x1 --fov 90", 0, [1.0, 0.0]),
        ("opencv:1.5625,0,0,0,0 --size 2x1 --fov 90", 0, [0.8, 0.0]),
        ("fisheye:200 --size 2x1", 0, raised(50.0, 0.0)),
        ("fisheye:200 --size 1x2", 0, raised(0.0, 50.0)),
        // The rim at 1 radian has a radius of 1.4, and 0.61143 radians have half of that.
        ("fisheye:114.5916,0.38,0.02,0,0 --size 2x1", 0, [2.0 * 0.61143f32.tan(), 0.0]),
        ("equirectangular --size 6x3", 2, raised(30.0, 60.0)),
        ("equirectangular:80,40 --size 2x2", 0, raised(20.0, 10.0)),
        ("orthographic:8,2 --size 2x2", 0, [2.0, 0.5]),
        ("spinning:15,-25 --size 8x3", 19, raised(45.0, -25.0)),
        ("raster:120,20 --size 3x2", 0, raised(40.0, 5.0)),
    ] {
        here.succeed(&format!("render wall.gltf --eye 0,0,0 --outputs camera_points --lens {arguments}"));
        assert_near(&here.array("camera_points")[3 * pixel..][..3], &[2.0, left, up]);
        assert_eq!(here.manifest()["settings"]["lens"], arguments.split(' ').next().unwrap());
    }
    here.succeed("render wall.gltf --eye 0,0,0 --outputs range --lens rosette:120 --size 1x3");
    assert_near(&here.array("range"), &[4.0; 3]);
}

#[test]
fn a_fisheye_keeps_the_focal_length_of_given_cameras() {
    let here = Workspace::new();
    here.write_cameras("cameras.npy", &[camera_at([0.0; 3])]);
    here.succeed("render wall.gltf --cameras cameras.npy --lens fisheye:200 --size 2x1 --outputs range");
    assert_near(&here.array("range"), &[2.0 / 0.5f32.cos(); 2]);
}

#[test]
fn a_rolling_shutter_reads_lines_between_the_two_cameras() {
    let here = Workspace::new();
    here.write_cameras("open.npy", &[camera_at([0.0; 3])]);
    here.write_cameras("close.npy", &[camera_at([1.0, 0.0, 0.0])]);
    for (arguments, depths) in [
        ("rows", [1.75, 1.75, 1.25, 1.25]),
        ("columns", [1.75, 1.25, 1.75, 1.25]),
        // Exposures end at 0.625 and 0.875, the middles of two of four steps.
        ("rows --blur 2 --readout 0.5", [1.375, 1.375, 1.125, 1.125]),
    ] {
        here.succeed(&format!(
            "render wall.gltf --cameras close.npy --open-cameras open.npy --size 2x2 --rolling-shutter {arguments}"
        ));
        assert_near(&here.array("depth"), &depths);
    }
    assert_eq!(
        here.manifest()["settings"]["rolling_shutter"],
        json!({ "lines": "rows", "steps": 4, "readout": 0.5 })
    );
}

#[test]
fn noise_in_a_render_of_several_parts_is_that_of_one_batch() {
    let (here, cameras) = (Workspace::new(), [camera_at([0.0; 3]); 5]);
    here.write_cameras("cameras.npy", &cameras);
    here.succeed(
        "render wall.gltf --size 600x600 --cameras cameras.npy --seed 3 --frame 8 --backend cpu \
         --read-noise 0.5 --shot-noise 0.25 --range-noise 0.125 --quadratic-range-noise 0.0625 --dropout 0.75",
    );
    let scene = bitray::open(Backend::Cpu)
        .unwrap()
        .load(&bitray::load_scene(here.path("wall.gltf")).unwrap())
        .unwrap();
    let mut renderer =
        Renderer::new(&scene, Settings { width: 600, height: 600, cameras: 5, ..Settings::default() })
            .unwrap();
    let noise = Noise { read: 0.5, shot: 0.25, range: 0.125, range_quadratic: 0.0625, dropout: 0.75 };
    (0..5)
        .try_for_each(|camera| renderer.set_noise(camera, noise))
        .and(renderer.set_cameras(&cameras))
        .unwrap();
    renderer.set_seed(3);
    renderer.set_frame_number(8);
    let (frame, manifest) = (renderer.render().unwrap(), here.manifest());
    for output in [Output::Rgb, Output::Depth] {
        assert_eq!(manifest["outputs"][output.name()]["hash"], format!("{:016x}", frame.hash(output)));
    }
    let recorded =
        json!({ "read": 0.5, "shot": 0.25, "range": 0.125, "range_quadratic": 0.0625, "dropout": 0.75 });
    assert_eq!((&manifest["settings"]["noise"], &manifest["settings"]["frame"]), (&recorded, &json!(8)));
}

#[test]
fn bench_takes_them_too() {
    let report = Workspace::new().succeed(
        "bench wall.gltf --json --seconds 0 --count 2 --size 8x8 --lens spinning:15,-15 --rolling-shutter columns \
         --dropout 0.1 --overlays 2",
    );
    assert!(report.contains(r#""lens":"spinning:15,-15""#), "{report}");
}

#[test]
fn bad_sensors_are_refused() {
    let here = Workspace::new();
    for (arguments, expected) in [
        ("--lens zoom", "orthographic:W,H"),
        ("--lens fisheye", "fisheye:FOV"),
        ("--lens raster:nan,1", "raster:H,V"),
        ("--lens opencv:0.1,0.2", "4, 5, 8, 12 or 14"),
        ("--lens spinning:100,0", "from -90 to 90"),
        ("--lens fisheye:400", "field of view"),
        ("--lens fisheye:200,-1,0,0,0", "no image circle"),
        ("--lens equirectangular --fov 60", "--fov"),
        ("--lens rosette:70 --outputs flow_backward", "no optical flow"),
        ("--rolling-shutter diagonal", "rows"),
        ("--rolling-shutter rows --outputs flow_backward", "optical flow"),
        ("--rolling-shutter rows --readout 0.5", "--blur"),
        ("--rolling-shutter rows --blur 2", "--readout"),
        ("--rolling-shutter rows --blur 2 --readout 1", "readout"),
        ("--read-noise -1", "read noise"),
        ("--dropout 2", "dropout"),
    ] {
        here.fail(&format!("render wall.gltf --size 4x4 {arguments}"), expected);
        assert!(here.files("bitray-out").is_empty(), "{arguments}");
    }
}
