//! An image depends on its own camera, scene and overlays alone.

use crate::spy::{Tamper, spy};
use crate::support::*;

#[test]
fn a_camera_alone_equals_that_camera_in_a_shuffled_batch_of_other_scenes() {
    // Each scene needs other features, so the batch's kernels are not those of a camera alone.
    let mut glossy = Scene { lights: vec![sun(0.1)], ..still_life() };
    glossy.add(ball(0.5, Material::metal(GOLD, 0.1), [-1.5, 0.5, 0.5]));
    let scenes = [still_life(), glossy, showcase(), Scene::default()];
    let cameras = |k: usize, time: f32| look([-4.0, k as f32 * 0.4 - time, 1.5], [0.0, 0.0, 0.5]);
    let render = |members: &[usize], fidelity| {
        let each = |time| members.iter().map(|&k| cameras(k, time)).collect::<Vec<_>>();
        let mut renderer = open(&scenes[members[0] % 4], Settings { fidelity, ..everything() }, &each(1.0));
        for (&k, index) in members.iter().zip(0..) {
            renderer.set_scene(index, &DEVICE.load(&scenes[k % 4]).unwrap()).unwrap();
        }
        renderer.set_cameras(Motion::between(&each(0.8), &each(1.0)).after(&each(0.5))).unwrap();
        let frame = renderer.render().unwrap();
        (0..members.len() as u32).map(|index| camera_of(&frame, index)).collect::<Vec<_>>()
    };
    for fidelity in Fidelity::ALL {
        let order = [5, 2, 0, 3, 4, 1];
        for (k, in_batch) in order.into_iter().zip(render(&order, fidelity)) {
            assert_same(&render(&[k], fidelity)[0], &in_batch);
        }
    }
}

#[test]
fn an_output_is_the_same_whichever_others_are_made() {
    const OUTPUTS: usize = Output::Radiance as usize + 1;
    let moving = |settings| {
        let mut renderer = open(&showcase(), settings, &[views()[0]; OUTPUTS]);
        renderer.render().unwrap();
        renderer.set_cameras(&[look([-4.0, 1.0, 2.0], UP); OUTPUTS]).unwrap();
        renderer
    };
    let plain = Settings { blur: 0, anti_aliasing: 1, ..everything() };
    let (all, mut camera_state) = (camera_of(&moving(plain).render().unwrap(), 0), moving(plain));
    for output in Outputs::DIRECT.iter() {
        camera_state.set_outputs(output as u32, [output]).unwrap();
    }
    let camera_state = camera_state.render().unwrap();
    for output in Outputs::DIRECT.iter() {
        let expected = Snapshot { arrays: vec![all.array(output.name()).unwrap().clone()] };
        let probes = if Outputs::PROBES.contains(output) { plain.probes } else { 0 };
        let fidelity =
            if Outputs::COLOR.contains(output) { plain.fidelity } else { Settings::default().fidelity };
        let alone = Settings { outputs: [output].into(), probes, fidelity, ..plain };
        assert_same(&expected, &camera_of(&moving(alone).render().unwrap(), 0));
        assert_same(&expected, &camera_of(&camera_state, output as u32));
        assert_eq!(camera_state.cameras(output), [output as u32]);
    }
}

#[test]
fn every_pixel_of_awkward_sizes_is_written_over_poison_and_a_resize_equals_a_new_renderer() {
    let (poisoned, _) = spy(Tamper::Poison(0xFFC0_DEAD));
    let settings = Settings { blur: 0, anti_aliasing: 1, fidelity: Fidelity::Medium, ..everything() };
    let mut resized = open_on(&poisoned, &still_life(), settings, &views()[..1]);
    let small = [(1, 1), (7, 5)].into_iter().flat_map(|size| [1, 4097, 3].map(|cameras| (size, cameras)));
    for ((width, height), cameras) in small.chain([((65, 33), 3), ((84, 84), 1)]) {
        resized.resize(width, height, cameras).unwrap();
        resized.set_cameras(&vec![views()[0]; cameras as usize]).unwrap();
        let expected =
            snapshot(&mut open(&still_life(), Settings { width, height, ..settings }, &views()[..1]));
        let frame = resized.render().unwrap();
        (0..cameras).for_each(|camera| assert_same(&expected, &camera_of(&frame, camera)));
    }
}

#[test]
fn the_frame_after_a_teleport_and_a_reset_equals_a_fresh_renderers() {
    let pose = |renderer: &mut Renderer, view: usize, time: f32| {
        renderer.set_cameras(&views()[view]).unwrap();
        renderer.set_base(All, &turned(UP, time, [-1.0, time, 0.3])).unwrap();
        renderer.set_joints(All, &[time; 4]).unwrap();
    };
    let [mut fresh, mut used] = [showcase(), still_life()].map(|scene| {
        let mut renderer = ahead(&scene, with_overlay(everything()));
        renderer.spawn(0, &load(crane())).unwrap();
        renderer
    });
    used.set_cameras(Motion::between(&views()[1], &views()[0])).unwrap();
    used.set_base(All, Motion::between(&at(UP), &at(RED))).unwrap();
    used.set_joints(All, Motion::between(&[1.0; 4], &[0.5; 4])).unwrap();
    used.render().unwrap();
    used.set_scene(0, &DEVICE.load(&showcase()).unwrap()).unwrap();
    used.render().unwrap();

    pose(&mut used, 1, -0.5);
    used.reset(0).unwrap();
    pose(&mut fresh, 1, -0.5);
    assert_eq!(bitray_oracle::compare(&fresh.render().unwrap(), &used.render().unwrap()), Ok(()));
}

#[test]
fn settings_changed_after_a_launch_do_not_touch_its_frame() {
    let mut renderer = open(&still_life(), everything(), &views());
    let expected = snapshot(&mut renderer);
    renderer.launch().unwrap();
    renderer.set_outputs(0, [Output::Depth]).unwrap();
    renderer.set_camera(1, views()[0]).unwrap();
    renderer.cast(&[Ray::new(UP, UP)]).unwrap();
    assert_same(&expected, &renderer.frame().unwrap().into());
}
