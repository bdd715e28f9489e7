//! The rays of each lens that has a formula.

use crate::optics::*;
use crate::support::*;

/// The angle of a point from the axis, in degrees.
fn off_axis(point: Vector) -> f64 {
    point.unit().0[0].acos().to_degrees()
}

#[test]
fn markers_lie_within_a_tenth_of_a_pixel_of_their_projections() {
    let lens = opencv(&[-0.3, 0.09, 0.002, -0.001]);
    let calibration = Calibration { size: [48, 36], k: [40.0, 36.0, 25.3, 16.1], skew: 0.0, lens };
    let markers = [[2.0, 1.1, 0.7], [2.0, -0.95, -0.9], [2.0, 0.1, 0.3]];
    let colors = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let scene = scene([0, 1, 2].map(|k| panel(0.1, unlit(colors[k]), markers[k])));
    let settings = Settings { anti_aliasing: 16, ..color(Fidelity::Low) };
    let image = radiance(&mut calibration.open(&scene, settings, Pose::IDENTITY));
    for (channel, marker) in markers.into_iter().enumerate() {
        let weighted = image.iter().enumerate().map(|(pixel, color)| {
            let [x, y] = calibration.place(pixel);
            Vector([x, y, 1.0]) * color.0[channel]
        });
        let (sum, [u, v]) = (weighted.fold(grey(0.0), |a, b| a + b), calibration.project(vector(marker)));
        (sum * (1.0 / sum.0[2])).assert_near(Vector([u, v, 1.0]), 0.1);
    }
}

#[test]
fn real_calibrations_have_the_right_ray_at_every_pixel() {
    let fisheye = Lens::Fisheye { coefficients: [0.003482, 0.000715, -0.002053, 0.000203], fov: 250.0 };
    for (size, k, lens) in [
        // EuRoC, TUM RGB-D, KITTI and TUM VI.
        (
            [752, 480],
            [458.654, 457.296, 367.215, 248.375],
            opencv(&[-0.283408, 0.073959, 0.000194, 0.000018]),
        ),
        ([640, 480], [517.3, 516.5, 318.6, 255.3], opencv(&[0.2624, -0.9531, -0.0054, 0.0026, 1.1633])),
        (
            [1392, 512],
            [984.24, 980.81, 690.0, 233.2],
            opencv(&[-0.37288, 0.20373, 0.00222, 0.00138, -0.07234]),
        ),
        ([512, 512], [190.978, 190.973, 254.932, 256.897], fisheye),
        // A thin prism and a tilted sensor.
        (
            [320, 240],
            [260.0, 258.0, 161.0, 118.0],
            opencv(&[-0.2, 0.05, 0.001, -0.002, 0.0, 0.0, 0.0, 0.0, 0.01, -0.003, -0.02, 0.004, 0.06, -0.1]),
        ),
        // Rational models, whose large terms nearly cancel.
        (
            [640, 360],
            [303.0, 302.5, 319.0, 183.0],
            opencv(&[0.5, -2.6, 0.001, -0.0002, 1.5, 0.4, -2.5, 1.45]),
        ),
        (
            [320, 288],
            [252.0, 252.1, 163.0, 167.0],
            opencv(&[5.1, 3.3, 0.0001, -0.0001, 0.17, 5.43, 4.98, 0.9]),
        ),
    ] {
        let calibration = Calibration { size, k, skew: 0.0, lens };
        assert_eq!(calibration.round_trip().iter().position(Option::is_none), None, "{calibration:?}");
    }
}

#[test]
fn every_lens_agrees_with_its_formula_and_its_outputs_with_each_other() {
    let whole = Lens::Equirectangular { fov: [360.0, 180.0] };
    for lens in formulas().into_iter().chain([whole, opencv(&[0.1, 0.0, 0.03, -0.02])]) {
        let (is_parallel, calibration) = (matches!(lens, Lens::Orthographic { .. }), Calibration::wide(lens));
        let points = calibration.round_trip();
        assert!(points.iter().flatten().count() > points.len() * 3 / 4);
        let mut renderer = calibration.open(&room(unlit(WHITE)), sensing(calibration.size), askew());
        let frame = renderer.render().unwrap();
        for (k, point) in points.into_iter().enumerate() {
            let (depth, range) = (frame.depth()[k], frame.range()[k]);
            let Some(point) = point else {
                assert_eq!((frame.rgb()[k], frame.instance()[k]), ([0, 0, 0, 255], MISS));
                assert_eq!(
                    ([depth, range], frame.camera_points()[k]),
                    ([f32::INFINITY; 2], [f32::INFINITY; 3])
                );
                continue;
            };
            vector(frame.camera_points()[k]).assert_near(point, 1e-5);
            let length = if is_parallel { point.0[0] } else { point.length() };
            vector([depth, range, 0.0]).assert_near(Vector([point.0[0], length, 0.0]), 1e-5);
            let [x, y, z] = frame.points()[k].map(f32::abs);
            assert!(((x / 3.0).max(y / 3.5).max(z / 4.0) - 1.0).abs() < 1e-5, "a point is on no wall");
            assert_eq!(frame.rgb()[k], [255; 4]);
        }
    }
}

#[test]
fn a_200_degree_fisheye_at_the_centre_of_a_3_metre_sphere_reads_3_out_to_its_rim() {
    let lens = Lens::Fisheye { coefficients: [0.0; 4], fov: 200.0 };
    let calibration = Calibration { size: [65, 65], k: [18.0, 18.0, 32.0, 32.0], skew: 0.0, lens };
    let sphere = scene([Instance::new(Mesh::sphere(3.0, 256), Material::default())]);
    let mut renderer = calibration.open(&sphere, sensing([65; 2]), askew().with_translation([0.0; 3]));
    let frame = renderer.render().unwrap();
    for (pixel, (&range, &depth)) in frame.range().iter().zip(frame.depth()).enumerate() {
        let [x, y] = calibration.distorted(calibration.place(pixel));
        if x.hypot(y).to_degrees() > 100.0 {
            assert_eq!(range, f32::INFINITY);
        } else {
            vector([range, depth, 0.0]).assert_near(Vector([3.0, 3.0 * x.hypot(y).cos(), 0.0]), 1e-3);
        }
    }
    assert!(frame.depth().iter().any(|&depth| depth < -0.5));
}

/// The angle from the axis at which a lens with no tangential terms first turns back, and its radius there.
fn first_fold(calibration: &Calibration) -> (f64, f64) {
    let most = if is_round(&calibration.lens) { 18_000 } else { 8_900 };
    let mut last = (0.0, 0.0);
    for degrees in (1..most).map(|step| f64::from(step) / 100.0) {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let [radius, _] = calibration.distorted(calibration.project(Vector([cos, -sin, 0.0])));
        if radius <= last.1 {
            break;
        }
        last = (degrees, radius);
    }
    last
}

#[test]
fn rays_end_where_a_model_folds_over() {
    // The second and the last rise again after a narrow fold.
    for lens in [
        opencv(&[-0.3, 0.0, 0.0, 0.0]),
        opencv(&[-0.5, 0.11, 0.0, 0.0]),
        opencv(&[0.4, -0.5, 0.0, 0.0, 0.05]),
        Lens::Fisheye { coefficients: [-0.1, 0.0, 0.0, 0.0], fov: 360.0 },
        Lens::Fisheye { coefficients: [-0.5, 0.11, 0.0, 0.0], fov: 360.0 },
    ] {
        let calibration = Calibration::wide(lens);
        let (_, limit) = first_fold(&calibration);
        assert!(limit < 1.5);
        for (pixel, point) in calibration.round_trip().into_iter().enumerate() {
            let [x, y] = calibration.distorted(calibration.place(pixel));
            let is_close = (x.hypot(y) - limit).abs() < 1e-4;
            assert!(is_close || point.is_some() == (x.hypot(y) < limit), "({x}, {y}) with {calibration:?}");
        }
    }
}

#[test]
fn no_model_gives_a_ray_from_beyond_its_fold() {
    let mut rng = Xorshift32::new(5);
    for trial in 0..100 {
        let [a, b, c, d, e] = [0.8, 0.4, 0.1, 0.02, 0.3].map(|reach| rng.uniform(-reach, reach));
        let calibration = Calibration::wide(match trial % 2 {
            0 => opencv(&[a, b, 0.0, 0.0, c, e.abs(), 0.0, d.abs()]),
            _ => Lens::Fisheye { coefficients: [a, b, c, d], fov: 360.0 },
        });
        let widest = calibration.round_trip().into_iter().flatten().map(off_axis).reduce(f64::max).unwrap();
        assert!(widest < first_fold(&calibration).0 + 0.02, "{widest} degrees with {calibration:?}");
    }
}

#[test]
fn extreme_lenses_give_the_same_bits_on_a_flushing_device() {
    let flushing = Device::new(bitray_oracle::flushing_backend()).unwrap();
    let mut lenses = vec![Lens::Equirectangular { fov: [0.001; 2] }];
    lenses.extend([1e-6, 1e6].map(|side| Lens::Orthographic { size: [side; 2] }));
    for value in [65536.0, -65536.0, 1e-12, 1e-40] {
        lenses.extend([
            opencv(&[value; 8]),
            opencv(&[value; 5]),
            opencv(&[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, value]),
        ]);
        lenses.extend([0.001, 360.0].map(|fov| Lens::Fisheye { coefficients: [value; 4], fov }));
    }
    let settings = Settings { outputs: sensing([5; 2]).outputs.union(Outputs::BACKWARD), ..sensing([5; 2]) };
    for fov in [0.01, 90.0, 179.9] {
        let [before, now] =
            [Pose::IDENTITY, askew()].map(|pose| vec![Camera::from_fov(pose, fov, 1.0); lenses.len()]);
        let [plain, flushed] = [&*DEVICE, &flushing].map(|device| {
            let mut renderer = open_on(device, &room(Material::textured(pattern(8, 8))), settings, &now);
            renderer.set_cameras(Motion::still(&now).after(&before)).unwrap();
            lenses.iter().zip(0..).for_each(|(lens, camera)| renderer.set_lens(camera, lens).unwrap());
            snapshot(&mut renderer)
        });
        assert_same(&plain, &flushed);
    }
}

#[test]
fn a_bad_lens_is_refused_and_changes_nothing() {
    let mut renderer = ahead(&still_life(), sensing([8, 8]));
    let before = snapshot(&mut renderer);
    assert!(Lens::from_opencv(&[0.0; 6]).is_err());
    for lens in [
        opencv(&[f32::NAN, 0.0, 0.0, 0.0]),
        opencv(&[0.0, 0.0, f32::INFINITY, 0.0]),
        Lens::Fisheye { coefficients: [0.0; 4], fov: 361.0 },
        Lens::Equirectangular { fov: [360.0, 181.0] },
        Lens::Orthographic { size: [1.0, 0.0] },
    ] {
        assert!(matches!(renderer.set_lens(0, &lens), Err(Error::OutOfRange { .. })), "{lens:?}");
    }
    assert!(renderer.set_lens(1, &formulas()[1]).is_err());
    assert_same(&before, &snapshot(&mut renderer));
}
