//! No bit depends on how the work is divided: into tiles, parts or batches.

use crate::tracing::*;
use crate::wrapper::device_with;
use bitray_core::{OutputFormat, Preset, ToneMapping};
use bitray_engine::DeviceArray;

/// Every output of each way to the film, with blur and bloom.
fn every_way() -> [Settings; 3] {
    let outputs = Outputs::DIRECT.union(Outputs::SHADED);
    let all = |settings| Settings { outputs, blur: 2, probes: 5, bloom: 0.2, ..sized(13, 7, settings) };
    let direct = Settings { tone_mapping: ToneMapping::Aces, ..all(Settings::default()) };
    [
        Settings { denoise: true, ..all(path(3)) },
        bouncing(3, all(whitted())),
        Settings { outputs: outputs.without(Outputs::TRACED), ..direct },
    ]
}

fn circle(count: u32, start: f64) -> Vec<Camera> {
    let eye = |k| (polar(1.2, start + f64::from(k)) * 4.0).narrow();
    (0..count).map(|k| look(eye(k), [0.0, 0.0, 0.5])).collect()
}

/// Two frames of a moving crane, for five moving cameras of which some lack some outputs.
fn episode(device: &Device, settings: Settings) -> (u32, [Snapshot; 2]) {
    let mut renderer = open_on(device, &gallery(), with_overlay(settings), &circle(5, 0.0));
    renderer.spawn(0, &device.load_asset(&crane()).unwrap()).unwrap();
    renderer.set_outputs(1, [Output::Depth]).unwrap();
    renderer.set_outputs(3, [Output::Rgb, Output::FlowBackward]).unwrap();
    renderer.set_noise(4, Noise { read: 0.05, ..Noise::default() }).unwrap();
    let frames = [0.0, 0.2].map(|time| {
        let [open, close] = [time, time + 0.1].map(|y| at([-1.5, y, 1.0]));
        renderer.set_base(All, Motion::between(&open, &close)).unwrap();
        renderer.set_cameras(&circle(5, time.into())).unwrap();
        snapshot(&mut renderer)
    });
    (renderer.plan().unwrap().parts, frames)
}

#[test]
fn any_memory_budget_gives_the_same_bits() {
    for settings in &every_way()[..2] {
        let (_, expected) = episode(&DEVICE, *settings);
        for budget in [30_000, 77_777, 1 << 20] {
            let tight = Settings { memory_budget: Some(budget), ..*settings };
            let (_, actual) = episode(&device_with(1 << 30).0, tight);
            expected.iter().zip(&actual).for_each(|(expected, actual)| assert_same(expected, actual));
        }
    }
    let scene = DEVICE.load(&cornell_box()).unwrap();
    let refusal = Renderer::new(&scene, Settings { memory_budget: Some(15), ..path(9) }).unwrap_err();
    assert_eq!(refusal.to_string(), "the memory budget is 15 bytes, but must be 560 or more");
}

/// A device on which a renderer that `open` makes has just too little room for its whole batch, less some bytes.
fn cramped(lack: u64, open: impl Fn(&Device) -> Option<Renderer>) -> Device {
    let is_whole = |memory| open(&device_with(memory).0).is_some_and(|it| it.plan().unwrap().parts == 1);
    let (mut low, mut high) = (0, 1 << 23);
    while high - low > 256 {
        let middle = (low + high) / 2;
        (low, high) = if is_whole(middle) { (low, middle) } else { (middle, high) };
    }
    device_with(low - lack).0
}

#[test]
fn a_batch_in_parts_equals_the_whole() {
    let stage = gallery();
    for settings in every_way() {
        let memory_budget = (settings.integrator != Integrator::Direct).then_some(30_000);
        let settings = with_overlay(Settings { memory_budget, cameras: 5, ..settings });
        let plan = open(&stage, settings, &circle(5, 0.0)).plan().unwrap();
        let device = cramped((plan.output_bytes + plan.film_bytes) / 2, |device| {
            let mut renderer = Renderer::new(&device.load(&stage).ok()?, settings).ok()?;
            renderer.spawn(0, &device.load_asset(&crane()).ok()?).ok()?;
            renderer.plan().is_ok().then_some(renderer)
        });
        let ((one, expected), (parts, actual)) = (episode(&DEVICE, settings), episode(&device, settings));
        assert_eq!((one, parts), (1, 3));
        expected.iter().zip(&actual).for_each(|(expected, actual)| assert_same(expected, actual));
    }
}

/// More samples take a larger tile, which leaves less room for the film.
#[test]
fn samples_accumulate_while_a_batch_goes_in_and_out_of_parts() {
    let settings =
        Settings { progressive: true, cameras: 4, memory_budget: Some(1 << 20), ..sized(16, 16, path(2)) };
    // Tiles take half of a device at most, so the library must be large for their size to decide the parts.
    let stage = Scene { background: panorama(512, 256, |_| grey(0.5)), ..cornell_box() };
    let device = cramped(0, |device| Renderer::new(&device.load(&stage).ok()?, settings).ok());
    let [mut whole, mut divided] =
        [&*DEVICE, &device].map(|device| open_on(device, &stage, settings, &[box_view(); 4]));
    let mut was_whole = false;
    for samples in [1, 2, 2, 1, 1] {
        [&mut whole, &mut divided].into_iter().for_each(|renderer| renderer.set_samples(samples).unwrap());
        assert_eq!(divided.plan().unwrap().parts, samples);
        assert_eq!(divided.output_on_device(Output::Radiance).is_ok(), was_whole);
        assert!(divided.checkpoint().ok() == whole.checkpoint().ok().filter(|_| was_whole && samples == 1));
        was_whole = samples == 1;
        assert_same(&snapshot(&mut whole), &snapshot(&mut divided));
        let [expected, actual] = [&mut whole, &mut divided].map(|renderer| {
            renderer.set_output_format(OutputFormat { channels_first: true, ..OutputFormat::default() });
            let bytes = renderer.formatted(Output::Radiance).unwrap().to_vec();
            renderer.set_output_format(OutputFormat::default());
            bytes
        });
        assert!(expected == actual);
    }

    // The same from parts straight into the caller's memory.
    let (mut expected, mut lent) = (Vec::new(), vec![0u32; 4 * 16 * 16 * 3]);
    for samples in [2, 1] {
        [&mut whole, &mut divided].into_iter().for_each(|renderer| renderer.set_samples(samples).unwrap());
        expected = whole.render().unwrap().words(Output::Radiance).to_vec();
        if samples == 2 {
            divided.launch().unwrap();
        }
    }
    // SAFETY: the words outlive the launch, which on the CPU ends before the call returns.
    unsafe {
        let words = DeviceArray::new(lent.as_mut_ptr().expose_provenance() as u64, lent.len());
        divided.launch_into(&[(Output::Radiance, words)]).unwrap();
    }
    assert!(lent == expected);
}

#[test]
fn a_camera_alone_equals_that_camera_in_a_batch_at_any_size() {
    let ([path, whitted, _], cameras, stage) = (every_way(), circle(3, 0.0), gallery());
    for settings in [path, whitted, path.with_preset(Preset::Realtime)] {
        for (width, height) in [(1, 1), (7, 5), (33, 2)] {
            let settings = sized(width, height, settings);
            let (mut batch, mut alone) =
                (open(&stage, settings, &cameras), open(&stage, settings, &cameras[2..]));
            alone.set_stream(0, 2).unwrap();
            for _ in 0..2 {
                assert_same(&camera_of(&batch.render().unwrap(), 2), &snapshot(&mut alone));
            }
        }
    }
}

#[test]
fn streams_seeds_and_frames_each_take_other_paths() {
    let mut renderer = open(&cornell_box(), sized(4, 4, path(2)), &[box_view(); 2]);
    let first = image(&mut renderer);
    assert_ne!(first[..16], first[16..]);
    assert_ne!(first, image(&mut renderer));
    for seed in [1, 1 << 32, 0] {
        renderer.set_seed(seed);
        renderer.set_frame_number(0);
        assert_eq!(first == image(&mut renderer), seed == 0);
    }
}

#[test]
fn flushing_lanes_give_the_same_finite_bits() {
    let device = Device::new(bitray_oracle::flushing_backend()).unwrap();
    let [path, whitted, _] = every_way();
    for settings in [Settings { samples: 16, ..path }, whitted, path.with_preset(Preset::Realtime)] {
        let ((_, expected), (_, actual)) = (episode(&DEVICE, settings), episode(&device, settings));
        expected.iter().zip(&actual).for_each(|(expected, actual)| assert_same(expected, actual));
    }
}
