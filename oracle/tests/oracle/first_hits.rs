//! Depth, range, normals and labels.

use crate::support::*;
use bitray_core::xyz;
use bitray_engine::Flatten;

#[test]
fn a_wall_at_2_m_has_a_depth_of_2_and_a_range_of_2_over_the_cosine() {
    let wall = scene([panel(100.0, Material::default(), [2.0, 0.3, 0.1]).with_class(70_000)]);
    for (fov, scale) in [(20.0, 1.0), (90.0, 7.0), (160.0, 0.01)] {
        let mut camera = Camera::from_fov(Pose::IDENTITY, fov, 1.0);
        [camera.dir_00, camera.dir_du, camera.dir_dv] =
            [camera.dir_00, camera.dir_du, camera.dir_dv].map(|way| xyz::scale(way, scale));
        let mut renderer = open(&wall, square(33, Fidelity::Low), &[camera]);
        let frame = renderer.render().unwrap();
        for (k, direction) in directions(camera, 33).enumerate() {
            assert!(frame.depth()[k].to_bits().abs_diff(2f32.to_bits()) <= 4);
            assert!((f64::from(frame.range()[k]) * direction.unit().0[0] - 2.0).abs() < 4e-6);
            vector(frame.normals()[k]).assert_near(vector([-1, 0, 0]), 2e-7);
            assert_eq!((frame.instance()[k], frame.semantic()[k]), (0, 70_000));
        }
    }
}

#[test]
fn a_sheared_plane_matches_its_equation_from_both_sides() {
    let mut rng = Xorshift32::new(1);
    for _ in 0..50 {
        let pose =
            Pose::from_axes([(); 3].map(|()| random_point(&mut rng, 1.0)), random_point(&mut rng, 1.0));
        let plane = Instance::new(Mesh::plane([9.0; 2]), Material::default()).with_transform(pose);
        let normal = vector(pose.axes()[0]).cross(vector(pose.axes()[1])).unit();
        let side = normal * if rng.uniform_int(0, 1) == 0 { 1.0 } else { -1.0 };
        let eye = (vector(pose.translation()) + side * 3.0 + vector(random_point(&mut rng, 1.0))).narrow();
        let camera = Camera::look_at(eye, pose.translation(), 30.0, 1.0);
        let mut renderer = open(&scene([plane]), square(9, Fidelity::Low), &[camera]);
        let frame = renderer.render().unwrap();
        assert_eq!(frame.instance()[40], 0);
        for (k, direction) in directions(camera, 9).enumerate().filter(|&(k, _)| frame.instance()[k] == 0) {
            let depth = (vector(pose.translation()) - vector(eye)).dot(normal) / direction.dot(normal);
            vector([frame.depth()[k], frame.range()[k], 0.0])
                .assert_near(vector([1.0, direction.length(), 0.0]) * depth, 1e-5);
            vector(frame.normals()[k]).assert_near(side, 1e-5);
        }
    }
}

#[test]
fn a_miss_has_its_stated_values() {
    let mut renderer = ahead(&Scene::default(), square(1, Fidelity::Medium));
    let frame = renderer.render().unwrap();
    assert_eq!([frame.depth(), frame.range()], [[f32::INFINITY]; 2]);
    assert_eq!([frame.instance(), frame.semantic()], [[u32::MAX]; 2]);
    assert_eq!((frame.words(Output::Normals), frame.rgb()), (&[0; 3][..], &[[0, 0, 0, 255]][..]));
    assert_eq!(
        [Output::Rgb, Output::Depth].map(|output| frame.shape(output)),
        [vec![1, 1, 1, 4], vec![1; 3]]
    );
}

#[test]
fn a_marker_shows_in_the_pixel_where_opencv_projects_it() {
    let k @ [[fx, _, cx], [_, fy, cy], _] = [[40.0, 0.0, 11.25], [0.0, 31.0, 25.5], [0.0, 0.0, 1.0]];
    // It is a fifth of a pixel across.
    let marker =
        panel(0.2 * 3.0 / fx, Material::default(), [3.0, -(52.0 - cx) * 3.0 / fx, -(7.0 - cy) * 3.0 / fy]);
    let camera = Camera::from_intrinsics(Pose::IDENTITY, k, [70, 42]);
    let mut renderer = open(&scene([marker]), settings(Fidelity::Low), &[camera]);
    let ids = renderer.render().unwrap().instance();
    assert_eq!((0..ids.len()).filter(|&k| ids[k] == 0).collect::<Vec<_>>(), [7 * 70 + 52]);
}

#[test]
fn clipping_is_by_depth_beyond_near_and_up_to_far() {
    let walls = scene([1.0, 2.0, 4.0].map(|x| panel(20.0, Material::default(), [x, 0.0, 0.0])));
    let mut renderer = ahead(&walls, square(8, Fidelity::Low));
    for (near, far, id) in [(0.0, 1.0, 0), (0.99, 9.0, 0), (1.0, 2.0, 1), (2.01, 4.01, 2), (2.01, 3.99, MISS)]
    {
        renderer.set_clip(near, far).unwrap();
        assert_eq!(renderer.render().unwrap().instance(), [id; 64], "from {near} to {far}");
    }
}

#[test]
fn the_later_id_wins_a_tie_however_the_instances_are_stored() {
    let pose = turned([1.0, 2.0, 3.0], 0.7, [1.2, 0.0, 0.0]);
    let boxes = scene([RED, GREEN, BLUE].map(|color| block([1.0; 3], color).with_transform(pose)));
    let decals =
        scene([(9.0, 0.3), (5.0, -0.1), (30.0, 2.0)].map(|(side, y)| panel(side, unlit(RED), [1.7, y, 0.0])));
    for (scene, flatten) in
        [&boxes, &decals].into_iter().flat_map(|scene| [(scene, Flatten::Always), (scene, Flatten::Never)])
    {
        let mut renderer =
            Renderer::new(&DEVICE.load_with(scene, flatten).unwrap(), square(32, Fidelity::Low)).unwrap();
        renderer.set_camera(0, Camera::look_at([0.0; 3], [1.0, 0.3, 0.2], 70.0, 1.0)).unwrap();
        let ids = renderer.render().unwrap().instance();
        assert!(ids.contains(&2) && ids.iter().all(|&id| id == 2 || id == MISS));
    }
}

#[test]
fn flattened_instanced_and_moving_copies_have_the_same_bits() {
    let scene = showcase();
    let expected = snapshot(&mut open(&scene, settings(Fidelity::VeryHigh), &views()));
    let settings = Settings { cameras: 2, ..settings(Fidelity::VeryHigh) };
    let mut instanced = Renderer::new(&DEVICE.load_with(&scene, Flatten::Never).unwrap(), settings).unwrap();
    instanced.set_cameras(&views()).unwrap();
    assert_same(&expected, &snapshot(&mut instanced));

    let bare = Scene { instances: Vec::new(), ..scene.clone() };
    let mut moving = open(&bare, Settings { overlays: 1, slots_per_overlay: 20, ..settings }, &views());
    moving.spawn(0, &load(Asset { parts: scene.instances.into_iter().map(Into::into).collect() })).unwrap();
    assert_same(&expected, &snapshot(&mut moving));
}

#[test]
fn a_camera_that_lies_on_the_floor_does_not_see_it() {
    let cameras = [[-3.0, 0.7, 0.0], [0.0; 3], [1.0, 1.0, 0.0]].map(|eye| look(eye, [3.0, -1.0, 0.4]));
    let mut renderer = open(&scene([floor(Material::default())]), settings(Fidelity::Low), &cameras);
    assert!(renderer.render().unwrap().instance().iter().all(|&id| id == MISS));
}
