//! A world with a bad value spoils only its own images, and `diverged` names them.

use crate::support::*;
use bitray_core::Integrator;
use bitray_engine::{Input, Rotations};
use bitray_scene::{Deformation, Part};

const WORLDS: usize = 3;
/// More than the indices that share a camera.
const BALLS: usize = 40;
const LOST: Xyz = [f32::NAN, 0.0, f32::INFINITY];

fn sheet() -> Mesh {
    Mesh::grid([1.0; 2], [2; 2])
}

fn worlds(settings: Settings) -> Renderer {
    let count = WORLDS as u32;
    let settings = Settings {
        width: 12,
        height: 9,
        cameras: count,
        overlays: count,
        slots_per_overlay: BALLS as u32 + 1,
        ..settings
    };
    let mut renderer = Renderer::new(&DEVICE.load(&still_life()).unwrap(), settings).unwrap();
    let cloth = Part::deforming(Instance::new(sheet(), Material::matte(RED)), Deformation::Vertices);
    let balls =
        vec![Part::from(Instance::of_shape(Shape::Sphere { radius: 0.4 }, Material::matte(BLUE))); BALLS];
    let asset = load(Asset { parts: [cloth].into_iter().chain(balls).collect() });
    (0..count).for_each(|world| assert!(renderer.spawn(world, &asset).is_ok()));
    renderer.set_lights(2, &[sun(0.0), bulb(UP, 0.0)]).unwrap();
    WAYS.iter().for_each(|way| way(&mut renderer, false).unwrap());
    renderer
}

fn flagging() -> Settings {
    Settings { outputs: [Output::Rgb, Output::Depth, Output::Diverged].into(), ..Settings::default() }
}

/// `each` of a value for every world, of which the middle world's last is lost if `diverges`.
fn vectors(each: usize, value: Xyz, diverges: bool) -> Vec<Xyz> {
    (0..WORLDS * each).map(|k| if diverges && k == 2 * each - 1 { LOST } else { value }).collect()
}

/// A way for a bad value to come in. It sets sound ones unless it is told to diverge.
type Way = fn(&mut Renderer, bool) -> Result<(), Error>;

const WAYS: [Way; 8] = [
    |renderer, diverges| {
        let positions = vectors(1, views()[0].position, diverges);
        renderer.set_cameras(
            &positions.iter().map(|&position| Camera { position, ..views()[0] }).collect::<Vec<_>>(),
        )
    },
    |renderer, diverges| {
        renderer
            .set_camera(1, Camera { position: vectors(1, views()[0].position, diverges)[1], ..views()[0] })
    },
    |renderer, diverges| {
        renderer
            .set_part_poses(All, &vectors(BALLS + 1, UP, diverges).into_iter().map(at).collect::<Vec<_>>())
    },
    |renderer, diverges| {
        let (turns, bodies) =
            (vec![[1.0, 0.0, 0.0, 0.0]; WORLDS * (BALLS + 1)], Vec::from_iter(0..=BALLS as u32));
        let positions = vectors(BALLS + 1, UP, diverges);
        renderer.gather_part_poses(&positions, Rotations::Wxyz(Motion::still(&turns)), &bodies)
    },
    |renderer, diverges| {
        let mut corners = sheet().positions.repeat(WORLDS);
        corners[5][0] += if diverges { f32::NAN } else { 0.0 };
        renderer.set_vertices(All, &corners)
    },
    |renderer, diverges| renderer.set_light_positions(&vectors(2, [0.0, 0.0, 3.0], diverges)),
    |renderer, diverges| renderer.set_light_directions(&vectors(2, [0.0, 0.0, -1.0], diverges)),
    |renderer, diverges| renderer.set_light_intensities(&vectors(2, WHITE, diverges)),
];

#[test]
fn a_bad_value_is_flagged_until_it_is_set_again_and_spoils_no_other_world() {
    for settings in [flagging(), Settings { integrator: Integrator::Path, samples: 1, ..flagging() }] {
        let mut renderer = worlds(settings);
        let frame = renderer.render().unwrap();
        assert_eq!((frame.diverged(), frame.shape(Output::Diverged)), (&[0; WORLDS][..], vec![WORLDS]));
        let sound = [0, 1, 2].map(|camera| camera_of(&frame, camera));
        for (nth, way) in WAYS.iter().enumerate() {
            for diverges in [true, false] {
                way(&mut renderer, diverges).unwrap();
                renderer.set_frame_number(0);
                let frame = renderer.render().unwrap();
                assert_eq!(frame.diverged(), [0, diverges.into(), 0], "way {nth}");
                for camera in (0..WORLDS).filter(|&camera| camera != 1 || !diverges) {
                    assert_same(&sound[camera], &camera_of(&frame, camera as u32));
                }
            }
        }
    }
}

#[test]
fn without_the_output_each_is_an_error() {
    let mut renderer = worlds(Settings::default());
    for (nth, way) in WAYS.iter().enumerate() {
        assert!(matches!(way(&mut renderer, true), Err(Error::Invalid { .. })), "way {nth}");
    }
}

#[test]
fn flags_follow_the_overlays_that_each_camera_sees() {
    let mut renderer = worlds(flagging());
    let bases: Vec<_> = vectors(1, UP, true).into_iter().map(at).collect();
    renderer.set_base(All, Input::from(on_device(&bases))).unwrap();
    renderer.set_overlays(0, &[2, 1]).unwrap();
    renderer.set_overlays(1, &[]).unwrap();
    assert_eq!(renderer.render().unwrap().diverged(), [1, 0, 0]);
    renderer.set_outputs(1, [Output::Depth]).unwrap();
    assert_eq!(renderer.render().unwrap().diverged(), [1, 0]);
}

#[test]
fn flow_from_a_diverged_frame_is_flagged_unless_the_camera_is_reset() {
    let outputs = [Output::FlowBackward, Output::Diverged].into();
    for (way, resets) in [(WAYS[0], false), (WAYS[0], true), (WAYS[2], false), (WAYS[2], true)] {
        let mut renderer = worlds(Settings { outputs, ..Settings::default() });
        way(&mut renderer, true).and_then(|()| renderer.launch()).unwrap();
        way(&mut renderer, false).unwrap();
        if resets {
            renderer.reset(1).unwrap();
        }
        assert_eq!(renderer.render().unwrap().diverged(), [0, (!resets).into(), 0]);
        assert_eq!(renderer.render().unwrap().diverged(), [0; WORLDS]);
    }
}

#[test]
fn a_wrong_length_is_still_an_error() {
    let mut renderer = worlds(flagging());
    assert!(matches!(renderer.set_cameras(&views()), Err(Error::Length { .. })));
    assert!(matches!(renderer.set_light_positions(&[UP]), Err(Error::Length { .. })));
}
