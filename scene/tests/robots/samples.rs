//! The Panda and the Crazyflie, from the folder named by `BITRAY_TEST_DATA`.

use crate::builder::{assert_close, world_triangles};
use crate::support::renderer;
use bitray_core::{Pose, xyz};
use bitray_engine::{Ray, Settings};
use bitray_scene::{Robot, RobotGeometry, RobotOptions, Scene, load_robot, load_robot_with, load_scene};
use std::array::from_fn;
use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};
use std::path::PathBuf;

type Matrix = [[f64; 4]; 4];

/// Franka's published (a, d, alpha) in Craig's convention, for the seven joints and the flange.
const DH: [[f64; 3]; 8] = [
    [0.0, 0.333, 0.0],
    [0.0, 0.0, -FRAC_PI_2],
    [0.0, 0.316, FRAC_PI_2],
    [0.0825, 0.0, FRAC_PI_2],
    [-0.0825, 0.384, -FRAC_PI_2],
    [0.0, 0.0, FRAC_PI_2],
    [0.088, 0.0, FRAC_PI_2],
    [0.0, 0.107, 0.0],
];

fn data(path: &str) -> Option<PathBuf> {
    Some(bitray_testing::data()?.join("robots").join(path))
}

fn step(frame: Matrix, [a, d, alpha]: [f64; 3], theta: f64) -> Matrix {
    let ((sa, ca), (st, ct)) = (alpha.sin_cos(), theta.sin_cos());
    let next = [
        [ct, -st, 0.0, a],
        [st * ca, ct * ca, -sa, -d * sa],
        [st * sa, ct * sa, ca, d * ca],
        [0.0, 0.0, 0.0, 1.0],
    ];
    from_fn(|row| from_fn(|column| (0..4).map(|k| frame[row][k] * next[k][column]).sum()))
}

/// The frame of each link that can be seen, for seven angles and the fingers' opening.
fn panda_frames(q: [f32; 8]) -> Vec<(String, Pose)> {
    let mut frame: Matrix = from_fn(|row| from_fn(|column| f64::from(row == column)));
    let mut frames = vec![("link0".to_owned(), frame)];
    for joint in 0..7 {
        frame = step(frame, DH[joint], q[joint].into());
        frames.push((format!("link{}", joint + 1), frame));
    }
    let hand = step(frame, DH[7], -FRAC_PI_4);
    frames.push(("hand".into(), hand));
    for (name, side) in [("leftfinger", FRAC_PI_2), ("rightfinger", -FRAC_PI_2)] {
        frames
            .push((name.into(), step(step(hand, [0.0, 0.0584, 0.0], side), [q[7].into(), 0.0, 0.0], -side)));
    }
    let pose = |frame: Matrix| Pose(from_fn(|row| frame[row].map(|value| value as f32)));
    frames.into_iter().map(|(name, frame)| (format!("panda_{name}"), pose(frame))).collect()
}

/// One link's shape in its own frame.
fn link(robot: &Robot, name: &str) -> (usize, Scene) {
    let part = robot.asset.parts.iter().position(|part| part.name == name).unwrap();
    (part, robot.asset.parts[part].visual.clone().into_iter().collect())
}

#[test]
fn the_rendered_panda_follows_its_dh_parameters() {
    let Some(path) = data("panda_urdf/panda.urdf") else { return };
    let robot = load_robot(path).unwrap();
    assert_eq!(
        (robot.joints.len(), robot.asset.joint_count(), robot.joints[3].limits),
        (8, 9, [-3.0718, -0.0698])
    );
    let (device, mut renderer) =
        renderer(&Scene::default(), Settings { overlays: 1, slots_per_overlay: 16, ..Settings::default() });
    let placement = renderer.spawn(0, &device.load_asset(&robot.asset).unwrap()).unwrap();
    renderer.set_overlays(0, &[0]).unwrap();
    for q in
        [[0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785, 0.04], [1.1, 0.6, -2.0, -1.2, 2.4, 3.0, -1.7, 0.015]]
    {
        renderer.set_joints(placement, &robot.expand(&q).unwrap()).unwrap();
        for (name, frame) in panda_frames(q) {
            // A ray from 20 microns above each of the largest triangles must meet that very triangle.
            let (part, shape) = link(&robot, &name);
            let normal = |[a, b, c]: [[f32; 3]; 3]| xyz::cross(xyz::sub(b, a), xyz::sub(c, a));
            let mut triangles: Vec<_> = world_triangles(&shape).into_iter().enumerate().collect();
            triangles.sort_by(|a, b| xyz::length(normal(b.1)).total_cmp(&xyz::length(normal(a.1))));
            let rays = triangles[..100].iter().map(|&(_, corners)| {
                let centre = frame.point(xyz::scale(corners.into_iter().fold([0.0; 3], xyz::add), 1.0 / 3.0));
                let up = frame.vector(xyz::normalize(normal(corners)));
                Ray::new(xyz::add(centre, xyz::scale(up, 2e-5)), xyz::scale(up, -1.0))
            });
            let hits = renderer.cast(&rays.collect::<Vec<_>>()).unwrap();
            let exact = hits.iter().zip(&triangles).filter(|(hit, (triangle, _))| {
                hit.is_some_and(|hit| {
                    (hit.instance, hit.triangle) == (part as u32, *triangle as u32)
                        && (hit.distance - 2e-5).abs() < 1e-6
                })
            });
            // Where two shells touch, the other one may be hit first.
            let exact = exact.count();
            assert!(exact >= 99, "{name} at {q:?}: {exact} of 100");
        }
    }
}

#[test]
fn the_panda_s_glb_and_collada_visuals_lie_on_its_stl_hulls() {
    let Some(path) = data("panda_urdf/panda.urdf") else { return };
    let [visual, collision] = [RobotGeometry::Visual, RobotGeometry::Collision].map(|geometry| {
        load_robot_with(&path, &RobotOptions { geometry, ..RobotOptions::default() }).unwrap()
    });
    for (name, _) in panda_frames([0.0; 8]) {
        let [seen, hull] = [&visual, &collision].map(|robot| link(robot, &name).1.bounds().unwrap());
        assert_close(seen.as_flattened(), hull.as_flattened(), 0.01);
    }
}

#[test]
fn the_crazyflie_s_meshes_lie_where_trimesh_puts_them() {
    let Some(folder) = data("crazyflie") else { return };
    let robot = load_robot(folder.join("crazyflie.urdf")).unwrap();
    assert_eq!(robot.joints.iter().map(|joint| joint.limits[1]).collect::<Vec<_>>(), [f32::INFINITY; 4]);
    let centroid = |path: String| {
        let corners = world_triangles(&load_scene(folder.join(path)).unwrap()).concat();
        xyz::scale(corners.iter().copied().fold([0.0; 3], xyz::add), 1.0 / corners.len() as f32)
    };
    // The mean of all triangles' corners, from the Python package trimesh.
    for (mesh, expected) in [
        ("collada_files/cf2_assembly.dae", [17e-6, -15e-6, -2538e-6]),
        ("collada_files/cw_prop.dae", [-25e-6, 108e-6, -24e-6]),
        ("collada_files/ccw_prop.dae", [-147e-6, -109e-6, -24e-6]),
        ("stl_files/cf2_assembly.stl", [15e-6, -9e-6, 16294e-6]),
        ("stl_files/cw_prop.stl", [-143e-6, -212e-6, -20e-6]),
        ("stl_files/ccw_prop.stl", [-25e-6, 105e-6, -21e-6]),
    ] {
        assert_close(&centroid(format!("meshes/{mesh}")), &expected, 1e-6);
    }
}
