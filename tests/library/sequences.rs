//! An animation's frames are those of its scenes, rendered one by one.

use crate::{cpu, moving_wall, renderer};
use bitray::backend::oracle::Snapshot;
use bitray::{Animation, Background, Camera, Integrator, Output, Player, Preset, Sequence, Settings};

fn animation() -> Animation {
    bitray::load_animation(moving_wall::write(tempfile::tempdir().unwrap().path())).unwrap()
}

fn small() -> Settings {
    Settings { width: 15, height: 15, ..Settings::default() }
}

fn assert_equals_scenes_by_hand(animation: &Animation, clip: usize, settings: Settings) {
    let (device, background) = (cpu(), Background::Solid([0.2, 0.4, 0.8]));
    let sequence =
        Sequence { clip, fps: 8.0, seed: 3, background: Some(background.clone()), ..Sequence::default() };
    let mut player = Player::new(&device, animation, sequence, Settings { cameras: 2, ..settings }).unwrap();
    let mut pictures = std::collections::HashSet::new();
    for frame in [5, 0, 2, 2] {
        let scene = animation.scene_at(clip, frame as f32 / 8.0).unwrap();
        let scene = bitray::Scene { background: background.clone(), ..scene };
        let mut by_hand = renderer(&device, &scene, &player.seek(frame).unwrap(), settings);
        by_hand.set_seed(3);
        bitray::launch_still(&mut by_hand, frame).unwrap();
        let played = player.render(frame).unwrap();
        pictures.insert(played.hash(Output::Depth));
        Snapshot::from(by_hand.frame().unwrap()).compare(&Snapshot::from(played)).unwrap();
    }
    assert_eq!(pictures.len(), 3);
}

#[test]
fn each_integrator_s_frames_equal_scenes_by_hand_in_any_order() {
    let whitted = Settings { integrator: Integrator::Whitted, ..small() };
    let path = Settings { integrator: Integrator::Path, samples: 2, ..small() };
    for settings in [small(), whitted, path, small().with_preset(Preset::Realtime)] {
        assert_equals_scenes_by_hand(&animation(), 0, settings);
    }
}

#[test]
fn so_do_a_skinned_fox_s() {
    let Some(folder) = bitray_testing::data() else { return };
    let fox = bitray::load_animation(folder.join("gltf/Fox/glTF-Binary/Fox.glb")).unwrap();
    let (device, running) = (cpu(), Sequence { clip: 2, ..Sequence::default() });
    let mut player = Player::new(&device, &fox, running, small()).unwrap();
    assert_eq!(player.render(0).unwrap().depth()[0], f32::INFINITY, "the camera is inside the fox");
    assert_equals_scenes_by_hand(&fox, 1, Settings { integrator: Integrator::Whitted, ..small() });
}

#[test]
fn the_file_s_camera_moves_and_placed_ones_stand_still() {
    let (device, animation) = (cpu(), animation());
    let sequence = Sequence { clip: 1, fps: 4.0, ..Sequence::default() };
    let mut player = Player::new(&device, &animation, sequence, Settings { cameras: 2, ..small() }).unwrap();
    assert_eq!((animation.clips()[1].name.as_str(), player.frames()), (moving_wall::ODD_NAME, 0..5));
    let placed = player.seek(0).unwrap()[1];
    for frame in player.frames() {
        assert_eq!(player.seek(frame).unwrap()[1], placed);
        let middle = player.render(frame).unwrap().depth()[7 * 15 + 7];
        assert!((middle - (2.0 - frame as f32 / 4.0)).abs() < 1e-4, "{middle} in frame {frame}");
    }
}

#[test]
fn one_call_writes_numbered_files() {
    let folder = tempfile::tempdir().unwrap();
    let cameras = Some(vec![Camera { position: [1.0, 0.0, 0.0], ..Camera::default() }]);
    let sequence = Sequence { frames: Some(1..3), fps: 4.0, cameras, ..Sequence::default() };
    let paths =
        bitray::render_sequence(&cpu(), &animation(), sequence, small(), folder.path().join("new")).unwrap();
    let names = ["rgb_cam00_0001.png", "depth_cam00_0001.exr", "rgb_cam00_0002.png", "depth_cam00_0002.exr"];
    assert_eq!(paths, names.map(|name| folder.path().join("new").join(name)));
    for (path, depth) in [(&paths[1], 2.0), (&paths[3], 3.0)] {
        assert!((image::open(path).unwrap().into_rgb32f()[(7, 7)][0] - depth).abs() < 1e-4);
    }
}

#[test]
fn bad_requests_write_nothing() {
    let (folder, good) = (tempfile::tempdir().unwrap(), Sequence::default);
    for (sequence, settings, expected) in [
        (Sequence { clip: 2, ..good() }, small(), "no such clip"),
        (Sequence { fps: 0.0, ..good() }, small(), "frame rate"),
        (Sequence { fps: f32::NAN, ..good() }, small(), "frame rate"),
        (Sequence { frames: Some(3..3), ..good() }, small(), "3..3"),
        (Sequence { cameras: Some(Vec::new()), ..good() }, small(), "expected 1 cameras"),
        (good(), Settings { blur: 2, ..small() }, "blur"),
        (good(), Settings { outputs: [Output::FlowForward].into(), ..small() }, "optical flow"),
        (good(), Settings { outputs: [Output::Instance].into(), ..small() }, "no image file"),
    ] {
        let outcome =
            bitray::render_sequence(&cpu(), &animation(), sequence, settings, folder.path().join("new"));
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(expected) && !folder.path().join("new").exists(), "{message}");
    }
}
