//! Nothing about a process, its threads or a batch's size reaches an output.

use crate::packed::sample;
use crate::{assert_same, cpu, fast_devices, renderer};
use bitray::backend::oracle::{self, Snapshot};
use bitray::backend::{Backend, Content, Queue, layout::Quad};
use bitray::{
    Camera, Device, DeviceInfo, Error, Fidelity, Flatten, House, Integrator, Motion, Pose, Settings,
};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;
use std::sync::{Arc, Mutex};

/// Set in the processes that only run the episode and print its hash.
const CHILD: &str = "BITRAY_TEST_EPISODE";

/// The hash of every output of 100 steps behind a drone, with resets.
fn episode() -> u64 {
    let (house, device) = (House::new(3), cpu());
    let settings = Settings {
        width: 24,
        height: 16,
        outputs: bitray::Outputs::DIRECT,
        fidelity: Fidelity::High,
        blur: 2,
        probes: 8,
        overlays: 1,
        slots_per_overlay: 5,
        ..Settings::default()
    };
    let mut renderer = renderer(&device, &house.scene, &[Camera::default()], settings);
    let drone = renderer.spawn(0, &device.load_asset(&bitray::quadrotor()).unwrap()).unwrap();
    renderer.set_overlays(0, &[0]).unwrap();
    let frames = (0..100).map(|step| {
        let waypoint = |ahead: usize| house.tour[(step + ahead) % house.tour.len()];
        renderer.set_cameras(&Camera::look_at(waypoint(0), waypoint(3), 80.0, 1.5)).unwrap();
        renderer.set_base(drone, &Pose::looking_at(waypoint(3), waypoint(4))).unwrap();
        renderer.set_joints(drone, Motion::between(&[step as f32; 4], &[step as f32 + 0.5; 4])).unwrap();
        if step % 30 == 0 {
            renderer.reset(0).unwrap();
        }
        let frame = renderer.render().unwrap();
        frame.outputs().iter().map(|output| frame.hash(output)).collect::<Vec<_>>()
    });
    let frames: Vec<_> = frames.collect();
    assert!(frames.windows(2).all(|pair| pair[0] != pair[1]), "every step must show something new");
    hash(&frames)
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[test]
fn an_episode_hashes_the_same_in_fresh_processes() {
    let line = format!("the episode's hash is {:016x}", episode());
    if std::env::var_os(CHILD).is_some() {
        return println!("{line}");
    }
    for threads in ["1", "3"] {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "determinism::an_episode_hashes_the_same_in_fresh_processes", "--nocapture"]);
        let printed = child.env(CHILD, "1").env("RAYON_NUM_THREADS", threads).output().unwrap().stdout;
        let printed = String::from_utf8(printed).unwrap();
        assert!(printed.contains(&line), "expected \"{line}\" in:\n{printed}");
    }
}

/// The oracle, noting the length and the hash of each tree that it is given.
struct TreeSpy<B>(B, Arc<Mutex<Vec<(usize, u64)>>>);

impl<B: Backend> Backend for TreeSpy<B> {
    fn info(&self) -> DeviceInfo {
        self.0.info()
    }

    fn store(&self, address: u32, quads: &[Quad], content: Content) -> Result<(), Error> {
        if matches!(content, Content::TriangleTree | Content::InstanceTree) {
            self.1.lock().unwrap().push((quads.len(), hash(&quads)));
        }
        self.0.store(address, quads, content)
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        self.0.queue()
    }
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn trees_do_not_depend_on_the_threads_that_build_them() {
    let scene = bitray::house(0);
    let trees = |flatten| {
        let seen = Arc::default();
        Device::new(TreeSpy(oracle::backend(), Arc::clone(&seen)))
            .unwrap()
            .load_with(&scene, flatten)
            .unwrap();
        let mut trees = seen.lock().unwrap().clone();
        trees.sort_unstable();
        trees
    };
    let [one, two] = [1, 2].map(|threads| on_threads(threads, || trees(Flatten::Always)));
    assert!(one.iter().any(|&(quads, _)| quads as u64 > scene.triangle_count()));
    assert_eq!(one, two);

    // Meshes' own trees hold their addresses, which go to whichever is built first.
    let sizes = || trees(Flatten::Never).into_iter().map(|(quads, _)| quads).collect::<Vec<_>>();
    assert_eq!(on_threads(1, sizes), on_threads(2, sizes));
}

#[test]
fn frames_do_not_depend_on_the_threads_that_built_the_scene() {
    let scene = bitray::house(0);
    let cameras: Vec<_> =
        scene.viewpoints.iter().map(|view| Camera::from_fov(view.pose, 80.0, 1.0)).collect();
    let settings = Settings { outputs: bitray::Outputs::DIRECT, probes: 16, ..Settings::default() };
    let [mut one, mut two] =
        [1, 2].map(|threads| on_threads(threads, || renderer(&cpu(), &scene, &cameras, settings)));
    assert_same(&Snapshot::from(one.render().unwrap()), &mut two);
}

fn overlooking(device: &Device, cameras: usize, settings: Settings) -> bitray::Renderer {
    let camera = |k: usize| Camera::look_at([-3.0, (k % 64) as f32 / 32.0, 2.0], [0.0; 3], 60.0, 1.0);
    renderer(device, &sample(), &(0..cameras).map(camera).collect::<Vec<_>>(), settings)
}

#[test]
fn fifteen_thread_counts_give_the_oracles_frame() {
    let direct = Settings { width: 70, height: 66, ..Settings::default() };
    for settings in [direct, Settings { integrator: Integrator::Path, samples: 1, ..direct }] {
        let oracle = Device::new(oracle::backend()).unwrap();
        let expected = Snapshot::from(overlooking(&oracle, 3, settings).render().unwrap());
        for threads in 1..=15 {
            let options = bitray::Options { threads: Some(threads), ..bitray::Backend::Cpu.into() };
            assert_same(&expected, &mut overlooking(&bitray::open_with(options).unwrap(), 3, settings));
        }
    }
}

#[test]
fn sizes_that_fill_no_tile_give_the_oracles_frame() {
    let devices = fast_devices();
    for (width, height, cameras) in [(1, 1, 4097), (7, 5, 4097), (65, 33, 3), (84, 84, 1)] {
        let settings = Settings { width, height, fidelity: Fidelity::Low, ..Settings::default() };
        let oracle = Device::new(oracle::backend()).unwrap();
        let expected = Snapshot::from(overlooking(&oracle, cameras, settings).render().unwrap());
        devices.iter().for_each(|device| assert_same(&expected, &mut overlooking(device, cameras, settings)));
    }
}
