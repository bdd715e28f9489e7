//! Cameras against the pinhole formulas.

use crate::support::pose;
use bitray_core::camera::Pinhole;
use bitray_core::lanes::{Host, Vec3};
use bitray_core::rng::Xorshift32;
use bitray_core::{Camera, Pose, xyz};

#[test]
fn intrinsics_project_as_opencv_does() {
    let k @ [[fx, skew, cx], [_, fy, cy], _] = [[520.0, 3.0, 301.5], [0.0, 480.0, 260.25], [0.0, 0.0, 1.0]];
    let mut rng = Xorshift32::new(1);
    for _ in 0..1000 {
        let pose = pose(&mut rng, 5.0);
        let camera = Camera::from_intrinsics(pose, k, [640, 480]);
        // OpenCV's axes are right, down and forward.
        let [x, y, z] = [rng.uniform(-1.0, 1.0), rng.uniform(-1.0, 1.0), rng.uniform(1.0, 4.0)];
        let (column, row) = ((fx * x + skew * y) / z + cx, fy * y / z + cy);
        let offset = pose.vector([z, -x, -y]);
        let (u, v) = ((column + 0.5) / 640.0, (row + 0.5) / 480.0);
        assert!(xyz::length(xyz::sub(xyz::scale(camera.direction(u, v), z), offset)) < 1e-5);

        let rows = Pinhole::<Host>::from(camera).normalized().1.projection();
        let projected = rows.map(|row| row.dot(Vec3::from(offset)).0);
        assert!(xyz::length(xyz::sub(projected, [u * z, v * z, z])) < 1e-5);
    }
}

#[test]
fn the_field_of_view_is_horizontal_and_row_0_is_on_top() {
    let camera = Camera::look_at([1.0, 2.0, 3.0], [1.0, 7.0, 3.0], 60.0, 2.0);
    let half = 1.0 / 3f32.sqrt();
    for (place, expected) in [
        ([0.5, 0.5], [0.0, 1.0, 0.0]),
        ([0.0, 0.0], [-half, 1.0, half / 2.0]),
        ([1.0, 1.0], [half, 1.0, -half / 2.0]),
    ] {
        assert!(xyz::length(xyz::sub(camera.direction(place[0], place[1]), expected)) < 1e-6);
    }
    assert_eq!(camera.position, [1.0, 2.0, 3.0]);
}

#[test]
fn only_cameras_that_can_be_rendered_are_valid() {
    let with_fov = |degrees| Camera::from_fov(Pose::IDENTITY, degrees, 1.0);
    assert!([0.01, 90.0, 179.0].map(with_fov).iter().all(Camera::is_valid));
    assert!(Camera::look_at([0.0; 3], [0.0, 0.0, -1.0], 60.0, 1.0).is_valid());
    assert!(![0.0, -5.0, 180.0, 400.0, f32::NAN].map(with_fov).iter().any(Camera::is_valid));
    assert!(!Camera::look_at([1.0; 3], [1.0; 3], 60.0, 1.0).is_valid());
    let good = Camera::default();
    assert!(!Camera { dir_dv: good.dir_du, ..good }.is_valid());
    assert!(!Camera { dir_00: good.dir_du, ..good }.is_valid());
    for (index, bad) in (0..12).flat_map(|index| [f32::NAN, f32::INFINITY, -1e30].map(|bad| (index, bad))) {
        let mut floats: [f32; 12] = bytemuck::cast(good);
        floats[index] = bad;
        assert!(!Camera::from(floats).is_valid());
    }
}

#[test]
fn the_quick_check_passes_only_what_kernels_accept() {
    let (mut rng, mut verdicts) = (Xorshift32::new(7), [0; 2]);
    for _ in 0..200_000 {
        let mut unit = || rng.next_u32() as f32 / u32::MAX as f32;
        let scale = (unit() * 60.0 - 32.0).exp2();
        let [position, corner, dir_du, dir_dv] = [(); 4].map(|()| {
            let length = scale * (unit() * -16.0).exp2();
            [(); 3].map(|()| (unit() - 0.5) * length)
        });
        let camera =
            Camera { position, dir_00: xyz::sub(corner, xyz::scale(dir_du, unit())), dir_du, dir_dv };
        let expected = Pinhole::<Host>::from(camera).is_valid().0;
        assert_eq!(camera.is_valid(), expected, "{camera:?}");
        verdicts[usize::from(expected)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 20_000), "{verdicts:?}");
}
