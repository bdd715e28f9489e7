//! Deformed meshes on the fast backends, against static scenes of the same vertices.

use crate::{assert_same, cpu, devices, renderer};
use bitray::backend::oracle::Snapshot;
use bitray::rng::Xorshift32;
use bitray::{
    All, Animation, Backend, Camera, Deformation, Framing, Instance, Lens, Material, Mesh, Output, Part,
    Scene, Settings,
};

#[test]
fn every_walk_of_the_cpu_finds_a_cloth_however_it_is_folded() {
    let (rest, rng) =
        (Mesh { normals: Vec::new(), ..Mesh::grid([2.0; 2], [96, 80]) }, &mut Xorshift32::new(1));
    let rolled = rest
        .positions
        .iter()
        .map(|&[x, y, _]| [(x * 9.0).sin() * (1.5 + x) * 0.3, y, (x * 9.0).cos() * (1.5 + x) * 0.3]);
    let mut draw = || (rng.next_u32() >> 8) as f32 / (1 << 23) as f32 - 1.0;
    let scattered = rest.positions.iter().map(|&[x, y, _]| [y + draw() * 0.1, draw() * 0.3, x * x]);
    let shapes: [Vec<_>; 2] = [rolled.collect(), scattered.collect()];
    // From afar a pixel covers many triangles, and from within a triangle many pixels.
    let cameras = [[9.0, 3.0, 4.0], [1.5, -1.5, 1.0], [0.1, 0.2, 0.1]]
        .map(|eye| Camera::look_at(eye, [0.0; 3], 60.0, 1.0));
    let outputs = [Output::Rgb, Output::Depth, Output::Normals, Output::ProbeDistance].into();
    let settings = Settings { width: 70, height: 70, outputs, probes: 64, ..Settings::default() };
    let cloth = |mesh| Instance::new(mesh, Material { double_sided: false, ..Material::default() });
    for device in devices(Backend::Cpu) {
        let mut moving = renderer(
            &device,
            &Scene::default(),
            &cameras,
            Settings { overlays: 1, slots_per_overlay: 1, ..settings },
        );
        moving
            .spawn(
                0,
                &device
                    .load_asset(&Part::deforming(cloth(rest.clone()), Deformation::Vertices).into())
                    .unwrap(),
            )
            .unwrap();
        for (positions, lens) in shapes.iter().flat_map(|shape| {
            [(shape, Lens::Pinhole), (shape, Lens::Equirectangular { fov: [360.0, 180.0] })]
        }) {
            let scene = Scene::from_iter([cloth(Mesh { positions: positions.clone(), ..rest.clone() })]);
            let mut fixed = renderer(&device, &scene, &cameras, settings);
            [&mut fixed, &mut moving].into_iter().for_each(|it| it.set_lens(1, &lens).unwrap());
            moving.set_vertices(All, positions).unwrap();
            assert_same(&Snapshot::from(fixed.render().unwrap()), &mut moving);
        }
    }
}

/// Five frames of a clip in one batch have the colours and the depths of its scenes.
fn assert_plays(animation: &Animation, clip: usize) {
    let (device, asset) = (cpu(), animation.asset());
    let times = [0.0, 0.2, 0.45, 0.7, 1.0].map(|share| share * animation.clips()[clip].duration);
    let settings = Settings {
        width: 48,
        height: 48,
        outputs: [Output::Rgb, Output::Depth].into(),
        ..Settings::default()
    };
    let first = animation.scene_at(clip, 0.0).unwrap();
    let camera =
        bitray::default_cameras(&first, &device.load(&first).unwrap(), &Framing::of(&settings)).unwrap()[0];
    let worlds = Settings { overlays: 5, slots_per_overlay: asset.parts.len() as u32, ..settings };
    let mut batch = renderer(&device, &Scene { instances: Vec::new(), ..first }, &[camera; 5], worlds);
    let asset = device.load_asset(&asset).unwrap();
    (0..5).for_each(|world| _ = batch.spawn(world, &asset).unwrap());
    batch.set_posture(All, &animation.posture(clip, &times).unwrap()).unwrap();
    let frames = batch.render().unwrap();
    for (&seconds, world) in times.iter().zip(0..) {
        let mut still = renderer(&device, &animation.scene_at(clip, seconds).unwrap(), &[camera], settings);
        let still = still.render().unwrap();
        for output in settings.outputs.iter() {
            assert!(
                frames.camera_words(output, world) == Some(still.words(output)),
                "{output} at {seconds} s"
            );
        }
    }
    assert!(
        (1..5)
            .any(|world| frames.camera_words(Output::Depth, world) != frames.camera_words(Output::Depth, 0))
    );
}

#[test]
fn the_frames_of_a_clip_are_one_batch() {
    let Some(folder) = bitray_testing::data() else { return };
    for (file, clip) in [
        ("Fox/glTF-Binary/Fox.glb", 2),
        ("RiggedSimple/glTF-Binary/RiggedSimple.glb", 0),
        ("AnimatedMorphCube/glTF-Binary/AnimatedMorphCube.glb", 0),
        ("AnimatedMorphCube/glTF-Quantized/AnimatedMorphCube.gltf", 0),
        ("BoxAnimated/glTF-Binary/BoxAnimated.glb", 0),
        ("InterpolationTest/glTF-Binary/InterpolationTest.glb", 1),
    ] {
        assert_plays(&bitray::load_animation(folder.join("gltf").join(file)).unwrap(), clip);
    }
}
