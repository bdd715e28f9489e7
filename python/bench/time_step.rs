//! The Rust side of `time_step.py`: it prints the median microseconds of that script's two steps.

use bitray::{All, Backend, Camera, Error, Options, Pose, Renderer, Scene, Settings};
use std::time::Instant;

const STEPS: usize = 20_000;

fn median(mut step: impl FnMut() -> Result<(), Error>) -> Result<f64, Error> {
    let mut time = |_| {
        let start = Instant::now();
        step().map(|()| start.elapsed().as_secs_f64() * 1e6)
    };
    let mut times = (0..STEPS).map(&mut time).collect::<Result<Vec<_>, _>>()?;
    Ok(*times.select_nth_unstable_by(STEPS / 2, f64::total_cmp).1)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let backend: Backend = std::env::args().nth(1).ok_or("name a backend")?.parse()?;
    let threads = (backend == Backend::Cpu).then_some(1);
    let device = bitray::open_with(Options { threads, ..backend.into() })?;
    let settings = Settings { width: 4, height: 4, overlays: 1, slots_per_overlay: 5, ..Settings::default() };
    let mut renderer = Renderer::new(&device.load(&Scene::default())?, settings)?;
    renderer.spawn(0, &device.load_asset(&bitray::quadrotor())?)?;
    for moving in [false, true] {
        let step = || {
            renderer.set_cameras(&Camera::default())?;
            if moving {
                renderer.set_base(All, &Pose::IDENTITY)?;
                renderer.set_joints(All, &[0.0; 4][..])?;
            }
            renderer.launch()?;
            renderer.sync()
        };
        println!("{}", median(step)?);
    }
    Ok(())
}
