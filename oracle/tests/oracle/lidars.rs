//! Tables of rays.

use crate::optics::*;
use crate::support::*;

fn scanner(table: &RayTable) -> Renderer {
    let camera = Camera::from_fov(askew(), 37.0, 2.5);
    let mut renderer = open(&room(unlit(WHITE)), sensing([table.width, table.height]), &[camera]);
    renderer.set_lens(0, &Lens::Table(DEVICE.load_rays(table).unwrap())).unwrap();
    renderer
}

/// The unit vector toward each point of a scan, in the lidar's frame.
fn scan(table: &RayTable) -> Vec<Vector> {
    scanner(table)
        .render()
        .unwrap()
        .points()
        .iter()
        .map(|&point| local(askew(), vector(point)).unit())
        .collect()
}

fn toward(azimuth: f64, elevation: f64) -> Vector {
    let raised = vector([1.0, 0.0, 0.0]).turned(vector([0.0, -1.0, 0.0]), elevation.to_radians());
    raised.turned(vector(UP), azimuth.to_radians())
}

#[test]
fn a_spinning_lidar_turns_clockwise_from_behind_with_a_row_for_each_beam() {
    for (table, elevations) in [
        (RayTable::spinning(&[2.0, -24.5, 10.0], 8), [2.0, -24.5, 10.0]),
        (RayTable::spinning_even(3, 8, 15.0, -25.0), [15.0, -5.0, -25.0]),
    ] {
        let azimuths = [180.0, 135.0, 90.0, 45.0, 0.0, -45.0, -90.0, -135.0];
        for (k, ray) in scan(&table).into_iter().enumerate() {
            ray.assert_near(toward(azimuths[k % 8], elevations[k / 8]), 1e-6);
        }
    }
    scan(&RayTable::spinning_even(1, 2, 5.0, -5.0))[1].assert_near(toward(0.0, 5.0), 1e-6);
}

#[test]
fn a_raster_has_equal_angles_from_the_top_left() {
    for (k, ray) in scan(&RayTable::raster(3, 2, [120.0, 20.0])).into_iter().enumerate() {
        ray.assert_near(toward([40.0, 0.0, -40.0][k % 3], [5.0, -5.0][k / 3]), 1e-6);
    }
}

#[test]
fn a_rosette_fills_its_cone_with_petals_that_start_and_end_on_the_axis() {
    let rays = scan(&RayTable::rosette(101, 60, 70.0));
    for petal in rays.chunks(101) {
        let angles: Vec<_> = petal.iter().map(|ray| ray.0[0].acos().to_degrees()).collect();
        assert!(angles[0] < 1.0 && angles[100] < 1.0 && (angles[50] - 35.0).abs() < 1e-3);
        assert!(angles[..=50].is_sorted() && angles[50..].iter().rev().is_sorted());
    }
    for (azimuth, elevation) in (-4..=4).flat_map(|x| (-4..=4).map(move |y| (6 * x, 6 * y))) {
        let target = toward(azimuth.into(), elevation.into());
        assert!(
            rays.iter().any(|&ray| ray.dot(target) > 2f64.to_radians().cos()),
            "({azimuth}, {elevation})"
        );
    }
}

#[test]
fn rays_start_at_their_own_origins_at_any_length_and_zero_is_no_ray() {
    let mut rng = Xorshift32::new(2);
    let lengths = [1e-30, 1.0, 0.0, 7.0, 1e30];
    let directions =
        (0..60).map(|k| random_point(&mut rng, 1.0).map(|value| value * lengths[k % 5])).collect();
    let origins = (0..60).map(|_| random_point(&mut rng, 1.0)).collect();
    let table = RayTable { width: 12, height: 5, directions, origins };
    let mut renderer = scanner(&table);
    let frame = renderer.render().unwrap();
    for k in 0..60 {
        if k % 5 == 2 {
            assert_eq!((frame.range()[k], frame.rgb()[k]), (f32::INFINITY, [0, 0, 0, 255]));
            continue;
        }
        let (origin, unit) = (vector(table.origins[k]), vector(table.directions[k]).unit());
        let (start, along) = (vector(askew().point(origin.narrow())), vector(askew().vector(unit.narrow())));
        let to_wall =
            |axis: usize| ([3.0f64, 3.5, 4.0][axis].copysign(along.0[axis]) - start.0[axis]) / along.0[axis];
        let range = to_wall(0).min(to_wall(1)).min(to_wall(2));
        vector([frame.range()[k], frame.depth()[k], 0.0])
            .assert_near(Vector([range, range * unit.0[0], 0.0]), 1e-5);
        vector(frame.points()[k]).assert_near(start + along * range, 1e-5);
        vector(frame.camera_points()[k]).assert_near(origin + unit * range, 1e-5);
    }
}

#[test]
fn a_table_must_be_whole_and_fit_its_renderer() {
    let table = RayTable::raster(4, 2, [90.0; 2]);
    for broken in [
        RayTable { width: 3, ..table.clone() },
        RayTable { origins: vec![UP], ..table.clone() },
        RayTable { origins: vec![[2e6; 3]; 8], ..table.clone() },
        RayTable { directions: vec![[f32::NAN; 3]; 8], ..table.clone() },
    ] {
        assert!(matches!(DEVICE.load_rays(&broken), Err(Error::Length { .. } | Error::Invalid { .. })));
    }
    let (mut renderer, lens) =
        (scanner(&table), |device: &Device, table| Lens::Table(device.load_rays(table).unwrap()));
    let (before, tall) = (snapshot(&mut renderer), RayTable::raster(2, 4, [90.0; 2]));
    assert!(renderer.set_lens(0, &lens(&DEVICE, &tall)).is_err() && renderer.resize(2, 4, 1).is_err());
    let foreign = lens(&Device::new_inexact(bitray_oracle::backend()), &table);
    assert!(matches!(renderer.set_lens(0, &foreign), Err(Error::ForeignHandle(_))));
    assert_same(&before, &snapshot(&mut renderer));

    let outputs = [Output::Range, Output::FlowForward].into();
    let mut flowing = ahead(&still_life(), Settings { width: 4, height: 2, outputs, ..Settings::default() });
    assert!(matches!(flowing.set_lens(0, &lens(&DEVICE, &table)), Err(Error::Misuse(_))));
    flowing.set_outputs(0, [Output::Range]).unwrap();
    flowing.set_lens(0, &lens(&DEVICE, &table)).unwrap();
    assert!(matches!(flowing.set_outputs(0, outputs), Err(Error::Misuse(_))));
}
