//! What happens when something is left out, would have no effect, or has diverged.

use crate::support::*;
use bitray_engine::{Atmosphere, FreeSpace, LightChange, Look, Subject};

fn empty(settings: Settings) -> Renderer {
    Renderer::new(&DEVICE.load(&scene([])).unwrap(), settings).unwrap()
}

fn worlds(cameras: u32, overlays: u32) -> Renderer {
    let outputs = [Output::Instance].into();
    let mut renderer = empty(Settings {
        width: 1,
        height: 1,
        cameras,
        overlays,
        slots_per_overlay: 1,
        outputs,
        ..Settings::default()
    });
    renderer.set_cameras(&vec![Camera::default(); cameras as usize]).unwrap();
    for overlay in 0..overlays {
        renderer.spawn(overlay, &load(panel(1.0, unlit(RED), [2.0, 0.0, 0.0]))).unwrap();
    }
    renderer
}

#[test]
fn the_default_fidelity_shows_emission_transparency_and_shadows() {
    let fidelity = Settings::default().fidelity;
    let through = |material| {
        let sky =
            Scene { background: Background::Solid(GREEN), ..scene([panel(1.0, material, [2.0, 0.1, 0.2])]) };
        seen(&sky, fidelity, [0.0; 3], [1.0, 0.0, 0.0])
    };
    assert!((through(blended(RED, 0.0)) - vector(GREEN)).length() < 0.01);
    assert!(through(Material::emitter([5.0, 0.0, 0.0])).0[0] > 4.9);
    let sealed = Scene { lights: vec![sun(0.0)], ..scene([block([2.0; 3], GREY)]) };
    assert_eq!(seen(&sealed, fidelity, [0.0; 3], [0.1, 0.0, -1.0]).length(), 0.0);
}

#[test]
fn a_variation_that_a_low_fidelity_would_ignore_is_refused() {
    for fidelity in Fidelity::ALL {
        let mut renderer = empty(Settings { fidelity, ..Settings::default() });
        renderer.define_looks(&[[Subject::Class(0)]], &[]).unwrap();
        let (atmosphere, look) = (Atmosphere::default(), Look::default());
        let has_metals = !matches!(fidelity, Fidelity::Low | Fidelity::Phong);
        assert_eq!(
            matches!(renderer.set_looks(&Look { metallic: 1.0, ..look }), Err(Error::Misuse(_))),
            !has_metals
        );
        for (outcome, least) in [
            (renderer.set_light_changes(1, &LightChange::default()), Fidelity::High),
            (renderer.set_atmospheres(&Atmosphere { ambient: [2.0; 3], ..atmosphere }), Fidelity::High),
            (renderer.set_atmospheres(&Atmosphere { exposure: 2.0, ..atmosphere }), Fidelity::Low),
            (renderer.set_looks(&Look { emission: 2.0, ..look }), Fidelity::High),
            (renderer.set_looks(&Look { color: RED, ..look }), Fidelity::Low),
        ] {
            assert_eq!(matches!(outcome, Err(Error::Misuse(_))), fidelity < least, "{fidelity}: {outcome:?}");
        }
    }
}

#[test]
fn what_is_spawned_shows_until_overlays_are_chosen() {
    assert_eq!(worlds(3, 1).render().unwrap().instance(), [0; 3]);
    let mut own = worlds(3, 3);
    assert_eq!(own.take_warning(), None);
    assert_eq!(own.render().unwrap().instance(), [0, 1, 2]);
    own.set_overlays(1, &[2]).unwrap();
    assert_eq!(own.render().unwrap().instance(), [MISS, 2, MISS]);

    let mut unclear = worlds(4, 2);
    assert!(unclear.take_warning().unwrap().contains("no camera sees what was spawned"));
    assert_eq!(unclear.take_warning(), None);
}

#[test]
fn a_camera_that_was_never_set_is_named() {
    let mut renderer = empty(Settings { cameras: 2, ..Settings::default() });
    renderer.set_camera(0, Camera::default()).unwrap();
    assert!(renderer.take_warning().unwrap().contains("camera 1 was never set"));
    let mut grown = worlds(1, 1);
    grown.resize(1, 1, 3).unwrap();
    assert!(grown.take_warning().unwrap().contains("camera 1 was never set"));
}

#[test]
fn a_diverged_world_is_named_with_its_part_and_value() {
    let mut renderer = empty(Settings { overlays: 9, slots_per_overlay: 5, ..Settings::default() });
    let drone = bitray_scene::quadrotor();
    (0..9).for_each(|overlay| _ = renderer.spawn(overlay, &load(drone.clone())).unwrap());
    let (mut joints, mut poses) = ([0.0; 36], [Pose::IDENTITY; 45]);
    (joints[7 * 4 + 2], poses[7 * 5 + 3].0[1][3]) = (f32::NAN, f32::NAN);
    for outcome in [renderer.set_joints(All, &joints), renderer.set_part_poses(All, &poses)] {
        let message = outcome.unwrap_err().to_string();
        for part in ["world (overlay) 7,", &format!("part 3 \"{}\"", drone.parts[3].name), "NaN"] {
            assert!(message.contains(part), "{message}");
        }
    }
}

#[test]
fn free_space_is_outside_solids_that_touch_overlap_or_fill_most_of_it() {
    let mut rng = Xorshift32::new(1);
    let scattered =
        (0..30).map(|_| ([(); 3].map(|()| rng.uniform(0.5, 1.5)), random_point(&mut rng, 1.5))).collect();
    let stack =
        (0..27).map(|k| ([1.0; 3], [k % 3, k / 3 % 3, k / 9].map(|step| step as f32 - 1.0))).collect();
    let cases: [Vec<(Xyz, Xyz)>; 4] =
        [scattered, stack, vec![([2.0; 3], [0.0; 3]); 2], vec![([3.2, 3.2, 4.0], [0.0; 3])]];
    for boxes in cases {
        let mut world: Scene = boxes.iter().map(|&(size, center)| block(size, RED).at(center)).collect();
        world.add(block([4.0; 3], GREY));
        let positions = ahead(&world, Settings::default())
            .sample_free_space(&FreeSpace::new([[-2.0; 3], [2.0; 3]], 0.05), 300)
            .unwrap();
        let is_inside = |point: &Xyz| {
            boxes.iter().any(|(size, center)| (0..3).all(|k| (point[k] - center[k]).abs() < size[k] / 2.0))
        };
        assert_eq!(
            positions.iter().filter(|point| is_inside(point)).count(),
            0,
            "among {} boxes",
            boxes.len()
        );
    }
}

#[test]
fn a_panorama_s_flow_takes_the_short_way_over_the_seam() {
    let outputs = Outputs::BACKWARD;
    let mut renderer = ahead(
        &scene([block([4.0; 3], GREY)]),
        Settings { width: 36, height: 4, outputs, ..Settings::default() },
    );
    renderer.set_lens(0, &Lens::Equirectangular { fov: [360.0, 90.0] }).unwrap();
    for degrees in [30.0f32, -30.0] {
        let now = Camera::from_fov(turned(UP, degrees.to_radians(), [0.0; 3]), 90.0, 1.0);
        renderer.set_cameras(Motion::still(&now).after(&Camera::default())).unwrap();
        let frame = renderer.render().unwrap();
        assert!(frame.flow_backward().iter().all(|[x, y]| (x + degrees / 10.0).abs() + y.abs() < 1e-3));
        assert_eq!(frame.flow_backward_status(), [0; 144]);
    }
}

#[test]
fn a_spinning_lidar_looks_ahead_in_its_middle_column() {
    for columns in [1, 8, 9, 1801] {
        assert_eq!(RayTable::spinning(&[0.0], columns).directions[columns as usize / 2], [1.0, 0.0, 0.0]);
    }
}
