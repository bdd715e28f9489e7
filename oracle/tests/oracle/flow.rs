//! Optical flow and its status.

use crate::support::*;
use bitray_core::FlowStatus::{self, Behind, Miss, Occluded, OutOfFrame, Valid};

/// At a depth of 2 m, a pixel of the default camera is 1/4 m.
fn flowing() -> Settings {
    Settings {
        outputs: Outputs::BACKWARD.union(Outputs::FORWARD),
        ..with_overlay(square(16, Settings::default().fidelity))
    }
}

fn wall() -> Instance {
    panel(99.0, unlit(RED), [2.0, 0.0, 0.0])
}

fn shifted(position: Xyz) -> Camera {
    Camera { position, ..Camera::default() }
}

/// Checks one direction's flow along the middle row, which is level.
#[track_caller]
fn check_row(flow: &[[f32; 2]], status: &[u32], expected: impl Fn(usize) -> (f32, FlowStatus)) {
    for x in 0..16 {
        let ((shift, state), [across, down]) = (expected(x), flow[8 * 16 + x]);
        assert_eq!(status[8 * 16 + x], state as u32, "in column {x}");
        assert!((across - shift).abs() < 1e-3 && down.abs() < 1e-3, "({across}, {down}) in column {x}");
    }
}

fn is_still(frame: &Frame, camera: u32) -> bool {
    let all = |output, test: fn(u32) -> bool| {
        frame.camera_words(output, camera).unwrap().iter().all(|&word| test(word))
    };
    [Output::FlowBackward, Output::FlowForward].into_iter().all(|output| all(output, |bits| bits == 0))
        && [Output::FlowBackwardStatus, Output::FlowForwardStatus]
            .into_iter()
            .all(|output| all(output, |status| status <= Miss as u32))
}

#[test]
fn a_plane_moved_by_3_pixels_has_a_flow_of_3_and_so_has_one_that_the_camera_passes() {
    let mut moving = ahead(&Scene::default(), flowing());
    let placement = moving.spawn(0, &load(wall())).unwrap();
    moving.render().unwrap();
    moving.set_base(placement, &at([0.0, -0.75, 0.0])).unwrap();
    let mut passing = ahead(&scene([wall()]), flowing());
    passing.render().unwrap();
    passing.set_camera(0, shifted([0.0, 0.75, 0.0])).unwrap();
    for mut renderer in [moving, passing] {
        let frame = renderer.render().unwrap();
        check_row(frame.flow_forward(), frame.flow_forward_status(), |x| {
            (3.0, if x < 13 { Valid } else { OutOfFrame })
        });
        check_row(frame.flow_backward(), frame.flow_backward_status(), |x| {
            (-3.0, if x < 3 { OutOfFrame } else { Valid })
        });
        assert!(is_still(&renderer.render().unwrap(), 0), "the previous frame is not the last one");
    }
}

#[test]
fn a_mover_occludes_what_it_left_and_what_it_reached() {
    // The wall fills the left 12 columns; the card moves from columns 2 and 3 to 6 and 7.
    let mut renderer = ahead(&scene([panel(8.0, unlit(RED), [4.0, 2.0, 0.0])]), flowing());
    let card = renderer.spawn(0, &load(panel(0.5, unlit(BLUE), [2.0, 1.25, 0.0]))).unwrap();
    renderer.set_base(card, Motion::still(&at([0.0, -1.0, 0.0])).after(&Pose::IDENTITY)).unwrap();
    let frame = renderer.render().unwrap();
    let expected = |x: usize, card: usize, hidden: usize, shift| match x / 2 {
        pair if pair == card => (shift, Valid),
        pair if pair == hidden => (0.0, Occluded),
        6.. => (0.0, Miss),
        _ => (0.0, Valid),
    };
    check_row(frame.flow_forward(), frame.flow_forward_status(), |x| expected(x, 1, 3, 4.0));
    check_row(frame.flow_backward(), frame.flow_backward_status(), |x| expected(x, 3, 1, -4.0));
}

#[test]
fn points_behind_the_other_camera_have_no_vector_and_clipped_ones_are_out_of_frame() {
    let mut renderer = ahead(&scene([wall()]), Settings { far: 2.5, ..flowing() });
    renderer.set_cameras(Motion::still(&Camera::default()).after(&shifted([3.0, 0.0, 0.0]))).unwrap();
    let frame = renderer.render().unwrap();
    check_row(frame.flow_backward(), frame.flow_backward_status(), |_| (0.0, Behind));
    check_row(frame.flow_forward(), frame.flow_forward_status(), |_| (0.0, Miss));
    renderer.set_cameras(Motion::still(&Camera::default()).after(&shifted([-1.0, 0.0, 0.0]))).unwrap();
    assert_eq!(renderer.render().unwrap().flow_backward_status(), [OutOfFrame as u32; 256]);
}

#[test]
fn flow_through_a_joint_and_a_turning_camera_matches_an_f64_projection() {
    let joint = bitray_scene::Joint::Revolute { axis: [1.0, 0.2, 0.1] };
    let mut renderer = ahead(&Scene::default(), flowing());
    renderer.spawn(0, &load(Asset { parts: vec![bitray_scene::Part { joint, ..wall().into() }] })).unwrap();
    let before = turned([0.1, 0.5, 1.0], 0.2, [-0.4, 0.2, 0.1]);
    renderer
        .set_cameras(Motion::still(&Camera::default()).after(&Camera::from_fov(before, 90.0, 1.0)))
        .unwrap();
    renderer.set_joints(All, Motion::still(&0.0).after(&0.3)).unwrap();
    let frame = renderer.render().unwrap();
    for (k, direction) in directions(Camera::default(), 16).enumerate() {
        let offset = (direction * 2.0).turned(vector([1.0, 0.2, 0.1]), 0.3) - vector(before.translation());
        let [depth, left, up] = before.axes().map(|axis| vector(axis).dot(offset));
        let (x, y) = (8.0 - 8.0 * left / depth, 8.0 - 8.0 * up / depth);
        let [across, down] = frame.flow_backward()[k];
        vector([across, down, 0.0])
            .assert_near(vector([x - (k % 16) as f64 - 0.5, y - (k / 16) as f64 - 0.5, 0.0]), 1e-3);
        let inside = (0.0..16.0).contains(&x) && (0.0..16.0).contains(&y);
        assert_eq!(frame.flow_backward_status()[k], if inside { Valid } else { OutOfFrame } as u32);
    }
}

#[test]
fn a_world_that_stands_still_has_no_flow_and_hides_nothing_from_itself() {
    for offset in [0.0, 1e4] {
        let mut scene = showcase();
        scene
            .instances
            .iter_mut()
            .for_each(|instance| instance.transform = at([offset; 3]) * instance.transform);
        let cameras =
            views().map(|camera| Camera { position: camera.position.map(|value| value + offset), ..camera });
        let mut renderer = open(&scene, Settings { width: 96, height: 96, ..flowing() }, &cameras);
        for _ in 0..2 {
            let frame = renderer.render().unwrap();
            assert!(is_still(&frame, 0) && is_still(&frame, 1), "{offset} m out");
        }
    }
}

#[test]
fn a_reset_or_a_new_scene_stills_one_camera_for_one_frame() {
    let mut renderer = open(&still_life(), flowing(), &[views()[0]; 3]);
    renderer.spawn(0, &load(crane())).unwrap();
    renderer.render().unwrap();
    renderer.reset(0).unwrap();
    renderer.set_scene(1, &DEVICE.load(&showcase()).unwrap()).unwrap();
    for (step, expected) in [(1.0, [true, true, false]), (2.0, [false; 3])] {
        renderer.set_cameras(&[look([-4.0, step, 2.0], UP); 3]).unwrap();
        renderer.set_base(All, &at([-1.5, 0.2 * step, 1.0])).unwrap();
        // A cast is no frame, and must not use up the reset.
        renderer.cast(&[Ray::new(UP, UP)]).unwrap();
        let frame = renderer.render().unwrap();
        assert_eq!([0, 1, 2].map(|camera| is_still(&frame, camera)), expected);
    }
}
