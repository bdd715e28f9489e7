//! The limits on renderers in `docs/limits.md`: each is allowed, and a step past it is an error that names it.

use crate::support::*;
use bitray_core::math::pow2;
use bitray_core::{Integrator, RollingShutter};
use bitray_engine::backend::{Backend, Content, Queue};
use bitray_engine::{DeviceInfo, Flatten, Subject};

#[track_caller]
fn assert_names<T>(outcome: Result<T, Error>, words: &[&str]) {
    let message = outcome.map(drop).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)) && message.lines().count() == 1, "{message}");
}

fn create(device: &Device, settings: Settings) -> Result<Renderer, Error> {
    Renderer::new(&device.load(&Scene::default())?, settings)
}

#[test]
fn counts() {
    type Set = fn(&mut Settings, u32);
    let limits: [(&str, u32, Set); 12] = [
        ("width", 32_768, |s, n| s.width = n),
        ("height", 32_768, |s, n| s.height = n),
        ("cameras", 1 << 24, |s, n| s.cameras = n),
        ("overlays", 1 << 24, |s, n| (s.overlays, s.slots_per_overlay) = (n, 1)),
        ("slots", 1 << 24, |s, n| (s.overlays, s.slots_per_overlay) = (1, n)),
        ("probes", 1 << 24, |s, n| (s.probes, s.outputs) = (n, Outputs::PROBES)),
        ("anti_aliasing", 16, |s, n| s.anti_aliasing = n),
        ("blur", 1024, |s, n| s.blur = n),
        ("steps", 32_768, |s, steps| {
            s.rolling_shutter = Some(RollingShutter { lines: bitray_core::Lines::Rows, steps, readout: 1.0 })
        }),
        ("samples", 1 << 20, |s, n| (s.samples, s.integrator) = (n, Integrator::Path)),
        ("bounce", 256, |s, n| (s.max_bounces, s.integrator) = (n, Integrator::Path)),
        ("upscale", 4, |s, n| (s.upscale, s.temporal, s.integrator) = (n, true, Integrator::Path)),
    ];
    for (name, most, set) in limits {
        let with = |count| {
            let mut settings = Settings::default();
            set(&mut settings, count);
            settings
        };
        assert_eq!(with(most).validate(), Ok(()));
        for count in [most + 1, u32::MAX] {
            assert_names(create(&DEVICE, with(count)), &[name, &count.to_string(), &most.to_string()]);
        }
    }
}

/// The scalar backend, claiming so many bytes of memory.
struct Claiming<B>(B, u64);

impl<B: Backend> Backend for Claiming<B> {
    fn info(&self) -> DeviceInfo {
        DeviceInfo { memory: self.1, ..self.0.info() }
    }

    fn store(&self, address: u32, quads: &[[u32; 4]], content: Content) -> Result<(), Error> {
        self.0.store(address, quads, content)
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        self.0.queue()
    }
}

fn with_memory(bytes: u64) -> Device {
    Device::new_inexact(Claiming(bitray_oracle::backend(), bytes))
}

#[test]
fn sizes_that_no_device_can_index() {
    let vast = with_memory(1 << 50);
    let batch = |[width, height, cameras]: [u32; 3], output| {
        create(&vast, Settings { width, height, cameras, outputs: [output].into(), ..Settings::default() })
    };
    assert_names(batch([32_768, 32_768, 2], Output::Normals), &["largest array", "16 GiB"]);
    // Rows are padded to whole blocks of threads.
    assert_names(batch([32_768, 1, 100_000], Output::Depth), &["number of pixels"]);

    let ball = Instance::new(Mesh::sphere(1.0, 128), Material::default());
    let crowd = Scene::from_iter(vec![ball.clone(); (1 << 27) / ball.mesh.triangles.len() + 1]);
    assert_names(vast.load_with(&crowd, Flatten::Always), &["triangles", "134217728"]);
    vast.load(&crowd).unwrap();
}

#[test]
fn sizes_beyond_the_device() {
    let small = with_memory(1 << 16);
    assert_names(create(&small, square(64, Fidelity::Low)), &["not enough memory for a batch"]);
    let ball = Instance::new(Mesh::sphere(1.0, 128), Material::default());
    assert_names(small.load(&scene([ball])), &["not enough memory for the scene"]);
    assert_eq!(small.library_usage().bytes, 0);
    create(&small, square(8, Fidelity::Low)).unwrap().render().unwrap();
}

#[test]
fn scales_joints_and_palettes() {
    let mut renderer = ahead(&Scene::default(), with_overlay(Settings::default()));
    renderer.spawn(0, &load(crane())).unwrap();
    for (last, past) in [(pow2(20), pow2(20).next_up()), (-pow2(-20), -pow2(-20).next_down())] {
        renderer.set_scale(All, &[[1.0, last, 1.0]]).unwrap();
        assert_names(renderer.set_scale(All, &[[1.0, past, 1.0]]), &["scale 0", "2^-20 to 2^20"]);
    }
    renderer.set_joints(All, &[pow2(22); 4]).unwrap();
    assert_names(renderer.set_joints(All, &[pow2(22).next_up(); 4]), &["joint coordinate 0", "2^22"]);

    let palette = vec![Material::default(); (1 << 20) + 1];
    assert_names(renderer.define_looks(&[[Subject::Class(0)]], &palette), &["palette", "1048576"]);
}
