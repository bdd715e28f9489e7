//! Clipping, textures, flow and batches, seen through lenses.

use crate::optics::*;
use crate::support::*;
use bitray_core::FlowStatus::{self, Behind, Miss, Occluded, OutOfFrame, Valid};
use std::collections::BTreeSet;

fn all_lenses() -> impl Iterator<Item = Lens> {
    let table = DEVICE.load_rays(&RayTable::spinning_even(36, 48, 40.0, -50.0)).unwrap();
    formulas().into_iter().chain([Lens::Table(table)])
}

#[test]
fn flat_lenses_clip_by_depth_and_round_ones_by_range() {
    for calibration in all_lenses().map(Calibration::wide) {
        let mut renderer = calibration.open(&room(unlit(WHITE)), sensing(calibration.size), askew());
        let frame = renderer.render().unwrap();
        let distances = if is_round(&calibration.lens) { frame.range() } else { frame.depth() }.to_vec();
        renderer.set_clip(3.2, 4.1).unwrap();
        let expected: Vec<_> = distances.iter().map(|distance| (3.2..4.1).contains(distance)).collect();
        let hits = renderer.render().unwrap().instance().iter().map(|&id| id != MISS);
        assert!(hits.eq(expected.iter().copied()), "{calibration:?}");
        assert!(expected.contains(&true) && expected.contains(&false));
    }
}

#[test]
fn a_pixel_filters_textures_as_a_pinhole_with_the_same_spread_of_rays_does() {
    let mut rng = Xorshift32::new(1);
    let speckle = Image::from_fn(128, 128, |_, _| rng.next_u32().to_le_bytes());
    let room = room(Material { unlit: true, ..Material::textured(speckle) });
    for lens in all_lenses().filter(|lens| !matches!(lens, Lens::Orthographic { .. })) {
        let calibration = Calibration::wide(lens);
        let mut renderer = calibration.open(&room, sensing(calibration.size), Pose::IDENTITY);
        let (colors, frame) = (radiance(&mut renderer), renderer.frame().unwrap());
        let distances = if is_round(&calibration.lens) { frame.range() } else { frame.depth() };
        let ray = |k: usize| vector(frame.points()[k]) * (1.0 / f64::from(distances[k]));
        let pixels: Vec<_> = (0..48 * 36).step_by(7).filter(|&k| distances[k].is_finite()).collect();
        let pinhole = |&k: &usize| {
            let neighbours =
                [if k % 48 < 24 { k + 1 } else { k - 1 }, if k / 48 < 18 { k + 48 } else { k - 48 }];
            let [across, down] = neighbours.map(|neighbour| ray(neighbour) - ray(k));
            let [dir_00, dir_du, dir_dv] = [ray(k) - (across + down) * 0.5, across, down].map(Vector::narrow);
            Camera { position: [0.0; 3], dir_00, dir_du, dir_dv }
        };
        let cameras: Vec<_> = pixels.iter().map(pinhole).collect();
        let expected = radiance(&mut open(&room, square(1, Fidelity::Medium), &cameras));
        pixels.iter().zip(expected).for_each(|(&k, expected)| colors[k].assert_near(expected, 1e-3));
    }
}

#[test]
fn parallel_rays_filter_textures_by_their_spacing_at_any_distance() {
    let checker = Image::from_fn(16, 16, |x, y| [((x + y) % 2 * 255) as u8; 4]);
    let material = Material { unlit: true, ..Material::textured(checker) };
    for (side, distance) in [(16, 1.0), (16, 500.0), (5, 0.01), (5, 500.0)] {
        let mut renderer = ahead(
            &scene([panel(2.0, material.clone(), [distance, 0.0, 0.0])]),
            square(side, Fidelity::Medium),
        );
        renderer.set_lens(0, &Lens::Orthographic { size: [2.0; 2] }).unwrap();
        for (pixel, k) in radiance(&mut renderer).into_iter().zip(0u32..) {
            pixel.assert_near(grey(if side == 16 { f64::from((k + k / 16) % 2) } else { 0.5 }), 0.01);
        }
    }
}

/// The x and the side of each square in the scene for flow.
const SQUARES: [(f32, f32); 3] = [(3.0, 7.0), (1.5, 0.9), (-3.0, 7.0)];

/// The status of a point in the frame of a camera at `pose`.
fn status(calibration: &Calibration, pose: Pose, point: Vector) -> FlowStatus {
    let (seen, lens) = (local(pose, point), &calibration.lens);
    let place = calibration.project(seen);
    let in_image = (0..2).all(|k| (0.0..=f64::from(calibration.size[k])).contains(&(place[k] + 0.5)));
    let angle = seen.unit().0[0].acos().to_degrees();
    let (eye, in_field) = match *lens {
        Lens::Orthographic { .. } => (point - vector(pose.axes()[0]) * seen.0[0], true),
        Lens::Fisheye { fov, .. } => (vector(pose.translation()), angle < f64::from(fov) / 2.0),
        // With k1 alone, the model folds over where the tangent's square is -1 / (3 k1).
        Lens::RadialTangential { radial: [k1, 0.0, ..], .. } => {
            (vector(pose.translation()), angle.to_radians().tan().powi(2) < -1.0 / f64::from(3.0 * k1))
        }
        _ => (vector(pose.translation()), true),
    };
    let hides = |&(x, side): &(f32, f32)| {
        let share = (f64::from(x) - eye.0[0]) / (point - eye).0[0];
        let [_, y, z] = eye.mix(point, share).0;
        (0.0..0.999).contains(&share) && y.abs().max(z.abs()) < f64::from(side) / 2.0
    };
    match () {
        () if !is_round(lens) && seen.0[0] <= 0.0 => Behind,
        () if !in_image || !in_field => OutOfFrame,
        () if SQUARES.iter().any(hides) => Occluded,
        () => Valid,
    }
}

#[test]
fn flow_follows_each_lens_with_every_status() {
    let scene = scene(SQUARES.map(|(x, side)| panel(side, unlit(RED), [x, 0.0, 0.0])));
    let outputs = Outputs::BACKWARD.union(Outputs::FORWARD).union([Output::Points].into());
    let now = turned(UP, -0.3, [0.0, -2.6, 0.1]);
    for calibration in formulas().into_iter().chain([opencv(&[-0.1, 0.0, 0.0, 0.0])]).map(Calibration::wide) {
        let mut renderer = calibration.open(&scene, Settings { outputs, ..Settings::default() }, now);
        let mut statuses = BTreeSet::new();
        for before in
            [turned(GOLD, 0.1, [0.1, 0.3, 0.0]), turned(UP, -0.9, [0.4, 1.1, 0.1]), turned(UP, 2.0, GREY)]
        {
            let cameras = [now, before].map(|pose| calibration.camera(pose));
            renderer.set_cameras(Motion::still(&cameras[0]).after(&cameras[1])).unwrap();
            let frame = renderer.render().unwrap();
            for (k, &point) in frame.points().iter().enumerate() {
                let expected =
                    if point[0].is_finite() { status(&calibration, before, vector(point)) } else { Miss };
                assert_eq!(
                    frame.flow_backward_status()[k],
                    expected as u32,
                    "pixel {k} with {calibration:?}"
                );
                let ([x, y], [across, down]) = (calibration.place(k), frame.flow_backward()[k]);
                let [u, v] = calibration.project(local(before, vector(point)));
                match expected {
                    Valid | Occluded => {
                        vector([across, down, 0.0]).assert_near(Vector([u - x, v - y, 0.0]), 2e-3)
                    }
                    Miss | Behind => assert_eq!([across, down], [0.0; 2]),
                    OutOfFrame => assert!(across.is_finite() && down.is_finite()),
                }
                statuses.insert(expected as u32);
            }
            let backward = (frame.flow_backward().to_vec(), frame.flow_backward_status().to_vec());
            renderer.set_cameras(Motion::still(&cameras[1]).after(&cameras[0])).unwrap();
            let frame = renderer.render().unwrap();
            assert!((frame.flow_forward(), frame.flow_forward_status()) == (&backward.0, &backward.1));
        }
        assert_eq!(
            statuses.len(),
            5 - usize::from(is_round(&calibration.lens)),
            "{statuses:?} with {calibration:?}"
        );
        let still = renderer.render().unwrap();
        assert!(still.words(Output::FlowBackward).iter().all(|&bits| bits == 0));
        assert!(still.flow_backward_status().iter().all(|&status| status <= Miss as u32), "{calibration:?}");
    }
}

#[test]
fn a_camera_among_other_lenses_equals_that_camera_alone() {
    let (lenses, pose) = (Vec::from_iter(all_lenses()), Pose::looking_at([-3.0, 0.3, 1.2], [0.0; 3]));
    let settings = Settings { fidelity: Fidelity::VeryHigh, anti_aliasing: 2, ..sensing([48, 36]) };
    let mut batch = open(&showcase(), settings, &[Calibration::wide(Lens::Pinhole).camera(pose); 6]);
    lenses.iter().zip(0..).for_each(|(lens, camera)| batch.set_lens(camera, lens).unwrap());
    let frame = batch.render().unwrap();
    for (lens, camera) in lenses.into_iter().zip(0..) {
        assert_same(
            &snapshot(&mut Calibration::wide(lens).open(&showcase(), settings, pose)),
            &camera_of(&frame, camera),
        );
    }
}
