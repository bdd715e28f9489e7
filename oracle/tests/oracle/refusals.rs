//! Bad requests are clear errors that leave the world as it was.

use crate::support::*;

fn bad_poses() -> [Pose; 6] {
    let scaled = |factor| Pose::from_scale([1.0, factor, 1.0]);
    [
        at([f32::NAN, 0.0, 0.0]),
        at([0.0, f32::INFINITY, 0.0]),
        at([0.0, 0.0, 1e30]),
        scaled(0.0),
        scaled(-1.0),
        scaled(1.5),
    ]
}

macro_rules! assert_refused {
    ($result:expr, $error:pat) => {
        let error = $result.map(|_| ()).unwrap_err();
        assert!(matches!(error, $error) && error.to_string().lines().count() == 1, "{error}");
    };
}

#[test]
fn stale_and_foreign_handles_are_refused() {
    let cube = load(block([1.0; 3], RED));
    let [mut renderer, mut other] =
        [(); 2].map(|()| ahead(&Scene::default(), with_overlay(Settings::default())));
    let [despawned, replaced] = [(); 2].map(|()| renderer.spawn(0, &cube).unwrap());
    renderer.despawn(despawned).unwrap();
    let live = [renderer.spawn(0, &cube).unwrap(), renderer.replace(replaced, &cube).unwrap()];
    assert_eq!(live.map(|placement| placement.slot()), [despawned.slot(), replaced.slot()]);
    for stale in [despawned, replaced] {
        assert_refused!(renderer.set_base(stale, &Pose::IDENTITY), Error::StaleHandle);
        assert_refused!(renderer.despawn(stale), Error::StaleHandle);
        assert_refused!(renderer.replace(stale, &cube), Error::StaleHandle);
    }
    other.spawn(0, &cube).unwrap();
    assert_refused!(other.despawn(live[0]), Error::ForeignHandle(_));
    let elsewhere = Device::new(bitray_oracle::backend()).unwrap();
    assert_refused!(renderer.spawn(0, &elsewhere.load_asset(&crane()).unwrap()), Error::ForeignHandle(_));
    assert_refused!(
        renderer.set_scene(0, &elsewhere.load(&Scene::default()).unwrap()),
        Error::ForeignHandle(_)
    );
    assert_eq!(renderer.placements().collect::<Vec<_>>(), live);
}

#[test]
fn bad_host_inputs_and_full_overlays_change_nothing() {
    let mut renderer = open(&still_life(), with_overlay(everything()), &views());
    let (crane, good) = (load(crane()), at([-2.0, 0.0, 1.0]));
    let [placement, cube] =
        [&crane, &load(block([0.5; 3], RED))].map(|asset| renderer.spawn(0, asset).unwrap());
    renderer.set_base(placement, &at([-2.0, 0.5, 0.5])).unwrap();
    let before = snapshot(&mut renderer);

    for bad in bad_poses() {
        assert_refused!(renderer.set_base(All, &[good, bad]), Error::Invalid { index: 1, .. });
        assert_refused!(renderer.set_base(cube, Motion::between(&bad, &good)), Error::Invalid { .. });
        assert_refused!(
            renderer.set_part_poses(cube, Motion::still(&good).after(&bad)),
            Error::Invalid { .. }
        );
        assert_refused!(renderer.set_sample_poses(cube, &[good, bad]), Error::Invalid { .. });
    }
    for bad in [f32::NAN, f32::NEG_INFINITY, 1e30] {
        assert_refused!(
            renderer.set_joints(placement, &[1.0, 1.0, bad, 1.0]),
            Error::Invalid { index: 2, .. }
        );
        assert_refused!(renderer.set_scale(All, &[[2.0; 3], [1.0, bad, 1.0]]), Error::Invalid { .. });
        let blind = Camera { position: [bad; 3], ..Camera::default() };
        assert_refused!(renderer.set_cameras(&[Camera::default(), blind]), Error::Invalid { index: 1, .. });
        assert_refused!(renderer.set_camera(0, blind), Error::Invalid { .. });
        assert_refused!(renderer.set_exposure(0, bad), Error::OutOfRange { .. });
        assert_refused!(renderer.set_clip(bad, 5.0), Error::OutOfRange { .. });
        assert_refused!(renderer.cast(&[Ray::new([bad; 3], UP)]), Error::Invalid { .. });
    }
    assert_refused!(renderer.set_scale(cube, &[1.0, 0.0, 1.0]), Error::Invalid { .. });
    assert_refused!(renderer.cast(&[Ray::new(UP, [0.0; 3])]), Error::Invalid { .. });
    assert_refused!(renderer.cast(&[Ray::new(UP, [f32::NAN; 3])]), Error::Invalid { .. });
    assert_refused!(renderer.set_base(All, &[good]), Error::Length { expected: 2, actual: 1, .. });
    assert_refused!(renderer.set_cameras(on_device(&views()[..1])), Error::Length { .. });
    assert_refused!(renderer.spawn(0, &crane), Error::OverlayFull { overlay: 0, parts: 6 });
    assert_refused!(renderer.replace(cube, &crane), Error::OverlayFull { .. });
    assert_refused!(renderer.spawn(1, &crane), Error::OutOfRange { .. });
    assert_refused!(renderer.set_overlays(0, &[0, 1]), Error::OutOfRange { .. });
    assert_refused!(renderer.reset(2), Error::OutOfRange { .. });
    assert_refused!(renderer.resize(0, 5, 1), Error::OutOfRange { .. });
    assert_refused!(renderer.resize(30_000, 30_000, 1 << 20), Error::OutOfMemory { .. });
    assert_same(&before, &renderer.frame().unwrap().into());
    assert_same(&before, &snapshot(&mut renderer));
}

#[test]
fn a_setter_with_no_effect_is_the_same_error_as_its_setting() {
    use bitray_core::Integrator::{Direct, Path, Whitted};
    type Setter = fn(&mut Renderer, Settings) -> Result<(), Error>;
    let fidelity: Setter = |renderer, to| renderer.set_fidelity(to.fidelity);
    let samples: Setter = |renderer, to| renderer.set_samples(to.samples);
    let clip: Setter = |renderer, to| renderer.set_clip(to.near, to.far);
    let [direct, whitted, path] =
        [Direct, Whitted, Path].map(|integrator| Settings { integrator, ..Settings::default() });
    let depth = Settings { outputs: [Output::Depth].into(), ..direct };
    let probes = Settings { outputs: Outputs::PROBES, probes: 4, ..direct };
    let scene = DEVICE.load(&Scene::default()).unwrap();
    for (set, from, to) in [
        (fidelity, path, Settings { fidelity: Fidelity::High, ..path }),
        (fidelity, whitted, Settings { fidelity: Fidelity::Low, ..whitted }),
        (fidelity, depth, Settings { fidelity: Fidelity::Low, ..depth }),
        (samples, direct, Settings { samples: 4, ..direct }),
        (samples, whitted, Settings { samples: 4, ..whitted }),
        (clip, probes, Settings { near: 1.0, ..probes }),
    ] {
        let Err(Error::Settings(expected)) = Renderer::new(&scene, to) else { panic!("{to:?} is taken") };
        let mut renderer = Renderer::new(&scene, from).unwrap();
        for value in [to, from] {
            let outcome = set(&mut renderer, value);
            assert!(matches!(outcome, Err(Error::Settings(error)) if error == expected), "{outcome:?}");
        }
        assert_eq!(*renderer.settings(), from);
    }
}

#[test]
fn a_frame_refuses_an_output_that_no_camera_has() {
    let mut renderer = ahead(&Scene::default(), Settings::default());
    // An earlier frame's depths are still in memory.
    assert_eq!(renderer.render().unwrap().try_words(Output::Depth).unwrap().len(), 64 * 64);
    renderer.set_outputs(0, [Output::Rgb]).unwrap();
    renderer.launch().unwrap();
    assert_refused!(renderer.output_on_device(Output::Depth), Error::MissingOutput(Output::Depth));
    let frame = renderer.frame().unwrap();
    assert_refused!(frame.try_words(Output::Depth), Error::MissingOutput(Output::Depth));
    assert_refused!(frame.try_words(Output::Normals), Error::MissingOutput(Output::Normals));
    assert_eq!(frame.camera_words(Output::Depth, 0), None);
}

#[test]
#[should_panic(expected = "the frame has no output normals; add it to the outputs in the settings")]
fn the_accessor_of_a_missing_output_panics_with_the_remedy() {
    ahead(&Scene::default(), Settings::default()).render().unwrap().normals();
}

#[test]
fn requests_that_the_settings_cannot_meet_are_errors() {
    let mut renderer = ahead(&Scene::default(), Settings::default());
    let camera = Camera::default();
    assert_refused!(renderer.frame(), Error::Misuse(_));
    assert_refused!(renderer.set_cameras(Motion::between(&camera, &camera)), Error::Misuse(_));
    assert_refused!(renderer.set_cameras(Motion::still(&camera).after(&camera)), Error::Misuse(_));
    assert_refused!(renderer.set_outputs(0, [Output::Normals]), Error::OutOfRange { .. });
    renderer.render().unwrap();
    renderer.resize(9, 9, 1).unwrap();
    assert_refused!(renderer.frame(), Error::Misuse(_));
    let scene = DEVICE.load(&Scene::default()).unwrap();
    assert_refused!(
        Renderer::new(&scene, Settings { outputs: Outputs::PROBES, ..Settings::default() }),
        Error::OutOfRange { .. }
    );
    assert_refused!(DEVICE.load(&Scene::from_iter([ball(f32::NAN, unlit(RED), UP)])), Error::Scene(_));
}

#[test]
fn bad_device_poses_hide_that_part_and_raise_one_error_at_the_next_sync() {
    // These lanes also panic if a NaN reaches any arithmetic.
    let device = Device::new(bitray_oracle::flushing_backend()).unwrap();
    let settings = Settings { overlays: 2, blur: 2, ..with_overlay(square(16, Fidelity::VeryHigh)) };
    let mut renderer = open_on(&device, &still_life(), settings, &views());
    let (cube, good) = (
        device.load_asset(&block([0.5; 3], RED).into()).unwrap(),
        [at([-2.0, 0.0, 1.0]), at([0.0, 0.0, 1.5])],
    );
    let first = renderer.spawn(0, &cube).unwrap();
    renderer.set_base(first, &good[0]).unwrap();
    let alone = snapshot(&mut renderer);
    renderer.spawn(1, &cube).unwrap();
    renderer.set_base(All, &good).unwrap();
    let both = snapshot(&mut renderer);
    assert!(alone.compare(&both).is_err());

    let bad_scales = [0.0, f32::NAN, 1e30].map(|factor| (good[1], [factor; 3]));
    for (pose, scale) in bad_poses().map(|pose| (pose, WHITE)).into_iter().chain(bad_scales) {
        renderer.set_base(All, on_device(&[good[0], pose])).unwrap();
        renderer.set_scale(All, on_device(&[WHITE, scale])).unwrap();
        renderer.launch().unwrap();
        assert_refused!(renderer.sync(), Error::HiddenPart { overlay: 1, slot: 0 });
        assert_same(&alone, &renderer.frame().unwrap().into());
        renderer.set_base(All, on_device(&good)).unwrap();
        renderer.set_scale(All, on_device(&[WHITE; 2])).unwrap();
        assert_same(&both, &snapshot(&mut renderer));
    }
}

#[test]
fn a_bad_device_joint_hides_the_parts_that_hang_from_it() {
    let mut renderer = open(&Scene::default(), with_overlay(settings(Fidelity::Low)), &views());
    let crane = renderer.spawn(0, &load(crane())).unwrap();
    renderer.set_joints(crane, on_device(&[0.0, 0.0, f32::NAN, 0.0])).unwrap();
    assert_refused!(renderer.render(), Error::HiddenPart { overlay: 0, slot: 3..=5 });
    let ids: std::collections::BTreeSet<_> = renderer.frame().unwrap().instance().iter().copied().collect();
    assert_eq!(ids, [0, 2, MISS].into());
}

#[test]
fn a_bad_device_camera_sees_nothing_and_leaves_the_others_alone() {
    let device = Device::new(bitray_oracle::flushing_backend()).unwrap();
    let mut renderer = open_on(&device, &showcase(), everything(), &views());
    let expected = camera_of(&renderer.render().unwrap(), 0);
    for value in [f32::NAN, f32::INFINITY, 3e38, 0.0, 1e-40, 1e7] {
        renderer.set_cameras(on_device(&[views()[0], Camera::from([value; 12])])).unwrap();
        assert_refused!(renderer.render(), Error::BlindCamera { camera: 1 });
        let frame = renderer.frame().unwrap();
        assert_same(&expected, &camera_of(&frame, 0));
        assert!(frame.camera_words(Output::Instance, 1).unwrap().iter().all(|&id| id == MISS));
    }
    renderer.set_cameras(&views()).unwrap();
    renderer.reset(1).unwrap();
    renderer.render().unwrap();
}
