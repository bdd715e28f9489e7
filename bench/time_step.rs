//! The Rust side of `python/bench/time_step.py`: it prints the median microseconds of that shader program's two steps.

mod device_memory;

use anyhow::Result;
use bitray::{All, Backend, Camera, Error, Input, Options, Pose, Renderer, Scene, Settings};
use clap::Parser;
use device_memory::DeviceMemory;
use std::time::Instant;

const STEPS: usize = 20_000;

#[derive(Parser)]
struct Arguments {
    backend: Backend,
    /// Take the inputs from the device's memory
    #[arg(long)]
    on_device: bool,
}

fn median(mut step: impl FnMut() -> Result<(), Error>) -> Result<f64, Error> {
    let mut time = |_| {
        let start = Instant::now();
        step().map(|()| start.elapsed().as_secs_f64() * 1e6)
    };
    let mut times = (0..STEPS).map(&mut time).collect::<Result<Vec<_>, _>>()?;
    Ok(*times.select_nth_unstable_by(STEPS / 2, f64::total_cmp).1)
}

fn main() -> Result<()> {
    let Arguments { backend, on_device } = Arguments::parse();
    let threads = (backend == Backend::Cpu).then_some(1);
    let device = bitray::open_with(Options { threads, ..backend.into() })?;
    let (cameras, bases, joints) = ([Camera::default()], [Pose::IDENTITY], [0.0f32; 4]);
    let mut memory = DeviceMemory::new(&device);
    let (cameras, bases, joints): (Input<_>, Input<_>, Input<_>) = if on_device {
        (memory.hold(&cameras)?.into(), memory.hold(&bases)?.into(), memory.hold(&joints)?.into())
    } else {
        (Input::Host(&cameras), Input::Host(&bases), Input::Host(&joints))
    };
    let settings = Settings { width: 4, height: 4, overlays: 1, slots_per_overlay: 5, ..Settings::default() };
    let mut renderer = Renderer::new(&device.load(&Scene::default())?, settings)?;
    renderer.spawn(0, &device.load_asset(&bitray::quadrotor())?)?;
    for moving in [false, true] {
        let step = || {
            renderer.set_cameras(cameras)?;
            if moving {
                renderer.set_base(All, bases)?;
                renderer.set_joints(All, joints)?;
            }
            renderer.launch()?;
            renderer.sync()
        };
        println!("{}", median(step)?);
    }
    Ok(())
}
