//! Rays that belong to no pixel.

use super::Recorder;
use super::props::*;
use bitray_core::rng::Xorshift32;
use bitray_core::{Element, Output, Outputs, xyz};
use bitray_engine::{Error, Flatten, FreeSpace, Ray, Renderer, Settings};

/// The plain still life; and the showcase, instanced, with a crane that only the first camera sees.
fn worlds(recorder: &Recorder) -> Result<[Renderer; 2], Error> {
    let settings = Settings { outputs: Outputs::PROBES, probes: 101, ..Settings::default() };
    let cameras = [look([-1.0, 0.7, 0.8], [0.0, 1.3, 0.5]), look([0.6, 0.3, 0.6], [0.0, 0.0, -1.0])];
    let with_overlay = Settings { overlays: 1, slots_per_overlay: 6, ..settings };
    let mut busy = recorder.open_with(&showcase(), Flatten::Never, with_overlay, &cameras)?;
    let crane = busy.spawn(0, &recorder.device.load_asset(&crane())?)?;
    busy.set_base(crane, &turned([0.0, 1.0, 1.0], 0.4, [-1.2, 0.3, 0.3]))?;
    busy.set_overlays(1, &[])?;
    Ok([recorder.open(&still_life(), settings, &cameras)?, busy])
}

pub fn probes(recorder: &mut Recorder) -> Result<(), Error> {
    for mut renderer in worlds(recorder)? {
        recorder.render(&mut renderer)?;
        renderer.set_outputs(0, [Output::ProbeHit])?;
        recorder.render(&mut renderer)?;
    }
    Ok(())
}

/// Random rays, some of limited reach; and rays along the axes, of any length, from odd places.
pub fn casts(recorder: &mut Recorder) -> Result<(), Error> {
    let mut rng = Xorshift32::new(4);
    let mut random = |k: u32| {
        let (origin, target) = (random_point(&mut rng, 2.5), random_point(&mut rng, 1.5));
        let (near, far) = if k.is_multiple_of(3) { (0.5, 2.0) } else { (0.0, f32::INFINITY) };
        Ray { near, far, camera: k % 2, ..Ray::new(origin, xyz::sub(target, origin)) }
    };
    let mut rays: Vec<_> = (0..1001).map(&mut random).collect();
    for origin in [[-0.4, 0.0, 0.5], [1e-40, -0.0, 0.0], [0.0, 0.0, 16e6]] {
        for (axis, length) in (0..3).flat_map(|axis| [1.0, -1.0, -1e-42, 3e38].map(|length| (axis, length))) {
            rays.push(Ray::new(origin, [0, 1, 2].map(|k| if k == axis { length } else { -0.0 })));
        }
    }
    rays.push(Ray { near: 1e-40, far: 1e-39, ..rays[0] });
    worlds(recorder)?.into_iter().try_for_each(|mut renderer| recorder.cast(&mut renderer, &rays))
}

pub fn free_space(recorder: &mut Recorder) -> Result<(), Error> {
    let mut rng = Xorshift32::new(5);
    let points: Vec<_> =
        (0..500).map(|_| random_point(&mut rng, 2.0)).chain([[0.0; 3], [1e-40, 0.0, 1e-11]]).collect();
    for mut renderer in worlds(recorder)? {
        for clearance in [0.0, 1e-10, 0.3] {
            let clear = renderer.is_clear(0, &points, clearance)?;
            recorder.note("clear", Element::U32, clear.into_iter().map(|clear| [clear.into()]));
        }
        let space = FreeSpace { seed: 7, ..FreeSpace::new([[-2.0, -2.0, 0.0], [2.0, 2.0, 1.2]], 0.1) };
        let positions = renderer.sample_free_space(&space, 300)?;
        recorder.note(
            "positions",
            Element::F32,
            positions.into_iter().map(|position| position.map(f32::to_bits)),
        );
    }
    Ok(())
}
