//! Overlays, blur and flow.

use super::Recorder;
use super::props::*;
use bitray_core::rng::Xorshift32;
use bitray_core::{Camera, Element, Fidelity, Output, Outputs, Pose, xyz};
use bitray_engine::{All, Error, Flatten, Motion, Placement, Renderer, Settings};
use bitray_scene::{Asset, Material, Scene};
use std::f32::consts::PI;

const UP: [f32; 3] = [0.0, 0.0, 1.0];

/// Two cranes over a floor, each in its own overlay.
fn cranes(recorder: &Recorder, settings: Settings) -> Result<(Renderer, [Placement; 2]), Error> {
    let scene = Scene { background: sky(), ..[floor(Material::matte(GREY))].into_iter().collect() };
    let mut renderer =
        recorder.open(&scene, Settings { overlays: 2, slots_per_overlay: 7, ..settings }, &views())?;
    let crane = recorder.device.load_asset(&crane())?;
    let placements = [renderer.spawn(0, &crane)?, renderer.spawn(1, &crane)?];
    renderer.set_base(All, &bases(0.0))?;
    Ok((renderer, placements))
}

fn bases(time: f32) -> [Pose; 2] {
    [turned(UP, time, [-1.0, 0.9 - time, 0.15]), turned([0.3, 1.0, 0.2], -time, [time - 0.5, -0.9, 0.3])]
}

fn coordinates(time: f32) -> [f32; 8] {
    [0.3, 0.5, 0.2, 20.0, -0.6, -0.8, 0.4, -3.0].map(|speed| speed * time)
}

/// A crane's parts in a row.
fn part_poses(time: f32) -> Vec<Pose> {
    (0..6u8)
        .map(f32::from)
        .map(|k| turned([1.0, k, 0.5], time * k, [-1.5, 0.4 * k - 1.0, 0.4 + time]))
        .collect()
}

/// Private and shared overlays of several groups of slots, as they are filled, emptied and replaced.
pub fn overlays(recorder: &mut Recorder) -> Result<(), Error> {
    let settings = Settings { overlays: 3, slots_per_overlay: 37, ..settings(Fidelity::Medium) };
    let mut renderer = recorder.open(&still_life(), settings, &[views()[0]; 3])?;
    renderer.set_overlays(0, &[2, 0])?;
    renderer.set_overlays(1, &[1, 2])?;
    renderer.set_overlays(2, &[])?;
    let cube = recorder.device.load_asset(&block([0.25; 3], GREY).with_class(9).into())?;
    let crane = recorder.device.load_asset(&crane())?;
    let (mut rng, mut placements) = (Xorshift32::new(3), Vec::new());
    for k in 0..42 {
        let placement =
            renderer.spawn(if k < 35 { 0 } else { 1 + k % 2 }, if k < 40 { &cube } else { &crane })?;
        let position = xyz::add(random_point(&mut rng, 1.2), [-0.5, 0.0, 1.0]);
        renderer.set_base(placement, &turned(random_point(&mut rng, 1.0), 1.0, position))?;
        placements.push(placement);
    }
    recorder.render(&mut renderer)?;

    placements[14..32].iter().try_for_each(|&placement| renderer.despawn(placement))?;
    renderer.set_scale(placements[3], &[0.8, -1.0, 0.6])?;
    renderer.replace(placements[3], &crane)?;
    renderer.replace(placements[41], &cube)?;
    renderer.spawn(1, &cube)?;
    recorder.render(&mut renderer)
}

/// Bases, scales and joints, for one placement and for all; then parts posed directly.
pub fn joints(recorder: &mut Recorder) -> Result<(), Error> {
    let (mut renderer, [first, second]) = cranes(recorder, settings(Fidelity::Medium))?;
    renderer.set_joints(All, &coordinates(1.0))?;
    renderer.set_scale(All, &[[1.0; 3], [1.5, -1.0, 1.2]])?;
    recorder.render(&mut renderer)?;
    renderer.set_joints(second, &[-0.0, 1e-40, -0.3, 4e6])?;
    renderer.set_part_poses(first, &part_poses(0.3))?;
    recorder.render(&mut renderer)?;
    renderer.set_part_poses(All, &[part_poses(0.0), part_poses(0.9)].concat())?;
    recorder.render(&mut renderer)
}

pub fn camera_blur(recorder: &mut Recorder) -> Result<(), Error> {
    let outputs = Outputs::DISPLAYED.union([Output::Depth].into());
    let open = [look([-4.5, 0.9, 1.8], [0.0, 0.5, 0.5]), views()[1]];
    [(5, 1), (1, 1), (2, 2)].into_iter().try_for_each(|(blur, anti_aliasing)| {
        let settings = Settings { blur, anti_aliasing, outputs, ..settings(Fidelity::Medium) };
        let mut renderer = recorder.open(&still_life(), settings, &views())?;
        renderer.set_cameras(Motion::between(&open, &views()))?;
        recorder.render(&mut renderer)
    })
}

/// Screw motions through no angle, tiny angles and half turns about each axis; joints; scales; per-sample poses.
pub fn overlay_blur(recorder: &mut Recorder) -> Result<(), Error> {
    let (mut renderer, [first, second]) = cranes(recorder, Settings { blur: 3, ..color(Fidelity::Medium) })?;
    renderer.set_base(All, Motion::between(&bases(0.0), &bases(0.3)))?;
    renderer.set_joints(All, Motion::between(&coordinates(0.5), &coordinates(1.0)))?;
    renderer.set_scale(second, Motion::between(&[1.0; 3], &[1.0, 1.5, 1.2]))?;
    recorder.render(&mut renderer)?;

    let turns = [
        ([1.0, 0.2, 0.1], PI),
        (UP, 0.0),
        ([0.1, -1.0, 0.2], 3.1),
        (UP, 1e-7),
        ([0.0, 0.1, 1.0], 3.2),
        (UP, 1e-3),
    ];
    let open = part_poses(0.0);
    let close: Vec<_> = open
        .iter()
        .zip(turns)
        .map(|(&pose, (axis, angle))| pose * turned(axis, angle, [0.0, 0.0, 0.3]))
        .collect();
    renderer.set_part_poses(first, Motion::between(&open, &close))?;
    renderer.set_sample_poses(second, &[0.9, 1.0, 1.2].map(part_poses).concat())?;
    recorder.render(&mut renderer)?;
    renderer.set_sample_poses(All, &[0.0, 0.9, 0.1, 1.0, 0.3, 1.2].map(part_poses).concat())?;
    recorder.render(&mut renderer)
}

fn flow() -> Settings {
    Settings { outputs: Outputs::FLOW, ..settings(Settings::default().fidelity) }
}

/// Camera flow with no previous frame, the last frame, a given one with the scene behind it, a reset, and clipping.
pub fn camera_flow(recorder: &mut Recorder) -> Result<(), Error> {
    let mut renderer = recorder.open(&still_life(), flow(), &views())?;
    recorder.render(&mut renderer)?;
    let moved = [look([-4.0, 1.0, 1.6], [0.0, -0.3, 0.5]), look([2.0, -3.4, 2.5], [0.0, 0.2, 0.3])];
    renderer.set_cameras(&moved)?;
    recorder.render(&mut renderer)?;
    renderer
        .set_cameras(Motion::still(&views()).after(&[look([-0.5, 0.6, 1.2], [2.0, 0.0, 0.0]), moved[0]]))?;
    renderer.reset(1)?;
    recorder.render(&mut renderer)?;
    renderer.set_cameras(&moved)?;
    renderer.set_clip(3.5, 5.0)?;
    recorder.render(&mut renderer)
}

/// Moving bases and joints, a reset, given previous poses, and a newly spawned placement.
pub fn overlay_flow(recorder: &mut Recorder) -> Result<(), Error> {
    let (mut renderer, [first, second]) = cranes(recorder, flow())?;
    for step in 0..3u8 {
        renderer.set_base(All, &bases(f32::from(step) * 0.2))?;
        renderer.set_joints(All, &coordinates(f32::from(step) * 0.1))?;
        if step == 2 {
            renderer.reset(0)?;
        }
        recorder.render(&mut renderer)?;
    }
    renderer.set_part_poses(first, Motion::still(&part_poses(0.3)).after(&part_poses(0.1)))?;
    renderer.set_scale(second, Motion::still(&[1.3; 3]).after(&[0.9; 3]))?;
    renderer.spawn(1, &recorder.device.load_asset(&block([0.6; 3], RED).into())?)?;
    recorder.render(&mut renderer)
}

/// Faults that only the device can detect: a camera with no image plane mid-exposure, and a part out of range.
pub fn faults(recorder: &mut Recorder) -> Result<(), Error> {
    let (mut renderer, _) = cranes(recorder, Settings { blur: 3, ..color(Fidelity::Medium) })?;
    let [steady, close] = views();
    let open = Camera { dir_du: xyz::scale(close.dir_du, -1.0), ..close };
    renderer.set_cameras(Motion::between(&[steady, open], &[steady, close]))?;
    let giant = renderer.spawn(1, &recorder.device.load_asset(&block([100.0; 3], RED).into())?)?;
    renderer.set_scale(giant, &[1e6; 3])?;
    renderer.launch()?;
    let mut reports = Vec::new();
    for _ in 0..2 {
        match renderer.sync() {
            Err(Error::BlindCamera { camera }) => reports.push([0, camera, 0]),
            Err(Error::HiddenPart { overlay, slot }) => reports.push([1, overlay, slot]),
            other => other?,
        }
    }
    recorder.note("faults", Element::U32, reports);
    recorder.frames.push(renderer.frame()?.into());
    Ok(())
}

/// Every output and every feature at once, with translucent and masked moving parts in shadows and mirrors.
pub fn everything(recorder: &mut Recorder) -> Result<(), Error> {
    let settings = Settings {
        width: 45,
        height: 27,
        outputs: Outputs::DIRECT,
        fidelity: Fidelity::VeryHigh,
        anti_aliasing: 2,
        blur: 2,
        probes: 20,
        overlays: 2,
        slots_per_overlay: 7,
        ..Settings::default()
    };
    // Soft lights under this many samples would pass the limit that lavapipe puts on a kernel's loops.
    let scene = Scene { lights: vec![sun(0.0)], ..showcase() };
    let mut renderer = recorder.open_with(&scene, Flatten::Never, settings, &views())?;
    renderer.set_overlays(1, &[1])?;
    let parts = [panel(0.8, masked(0.5), [0.0, 0.0, 1.5]), ball(0.4, glass(GREEN), [0.0, 0.0, 0.7])];
    renderer.spawn(0, &recorder.device.load_asset(&crane())?)?;
    renderer.spawn(1, &recorder.device.load_asset(&Asset { parts: parts.map(Into::into).into() })?)?;
    let earlier = [look([-4.5, 0.5, 1.8], [0.0, 0.1, 0.5]), views()[1]];
    renderer.set_cameras(Motion::between(&earlier, &views()).after(&earlier))?;
    renderer.set_base(All, Motion::between(&bases(0.1), &bases(0.2)).after(&bases(0.0)))?;
    renderer.set_joints(All, Motion::between(&coordinates(0.9)[..4], &coordinates(1.0)[..4]))?;
    recorder.render(&mut renderer)
}
