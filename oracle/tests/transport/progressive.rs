//! Accumulating samples, planning them, watching them and cancelling them.

use crate::tracing::*;
use bitray_core::Preset;
use bitray_engine::{Atmosphere, Focus, LightChange, Look, Placement, Subject};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

/// A small progressive image with every output of the film.
pub fn progressive(samples: u32) -> Settings {
    Settings { outputs: Outputs::SHADED, progressive: true, ..sized(7, 5, path(samples)) }
}

pub fn in_box(settings: Settings) -> Renderer {
    open(&cornell_box(), settings, &[box_view()])
}

#[test]
fn samples_add_up_to_the_same_bits_in_any_steps_and_replay_after_a_reset() {
    let settings = Settings { denoise: true, ..progressive(64) };
    let expected = snapshot(&mut open(&gallery(), Settings { progressive: false, ..settings }, &views()));
    let mut renderer = open(&gallery(), settings, &views());
    for steps in [&[16; 4][..], &[1, 2, 30, 31], &[64]] {
        for &samples in steps {
            renderer.set_samples(samples).unwrap();
            renderer.launch().unwrap();
        }
        assert_eq!(renderer.accumulated_samples(), 64);
        assert_same(&expected, &renderer.frame().unwrap().into());
        renderer.reset_samples();
    }
}

type Setter = fn(&mut Renderer, Placement) -> Result<(), Error>;

const SETTERS: [Setter; 25] = [
    |it, _| it.set_camera(0, views()[0]),
    |it, _| it.set_cameras(&views()[0]),
    |it, _| it.set_scene(0, &DEVICE.load(&still_life())?),
    |it, _| it.set_environment(0, Some(&DEVICE.load(&still_life())?)),
    |it, _| it.set_outputs(0, [Output::Radiance]),
    |it, _| it.set_overlays(0, &[]),
    |it, _| it.set_exposure(0, 2.0),
    |it, _| it.set_clip(3.0, 9.0),
    |it, _| it.resize(5, 7, 1),
    |it, _| it.set_lens(0, &Lens::Fisheye { coefficients: [0.0; 4], fov: 60.0 }),
    |it, _| it.set_focus(0, Focus { aperture: 0.1, distance: 2.0 }),
    |it, _| it.set_stream(0, 9),
    |it, _| {
        it.set_seed(9);
        Ok(())
    },
    |it, _| {
        it.set_frame_number(9);
        Ok(())
    },
    |it, _| it.set_atmospheres(&[Atmosphere { exposure: 2.0, ..Atmosphere::default() }]),
    |it, _| it.set_light_changes(1, &[LightChange::default()]),
    |it, _| it.set_looks(&[Look { color: RED, ..Look::default() }]),
    |it, _| it.spawn(0, &load(block([1.0; 3], BLUE))).map(drop),
    |it, crane| it.despawn(crane),
    |it, crane| it.replace(crane, &load(block([1.0; 3], BLUE))).map(drop),
    |it, crane| it.set_base(crane, &at(UP)),
    |it, crane| it.set_scale(crane, &[[2.0; 3]]),
    |it, crane| it.set_joints(crane, &[0.5; 4]),
    |it, crane| it.set_part_poses(crane, &[at(UP); 6]),
    |it, crane| it.set_sample_poses(crane, &[at(UP); 12]),
];

#[test]
fn every_setter_starts_the_samples_again() {
    for (index, set) in SETTERS.into_iter().enumerate() {
        let [fresh, used] = [0, 2].map(|frames| {
            let mut renderer = in_box(with_overlay(Settings { blur: 2, ..progressive(2) }));
            let crane = renderer.spawn(0, &load(crane())).unwrap();
            renderer.define_looks(&[[Subject::Instance(2)]], &[]).unwrap();
            (0..frames).for_each(|_| renderer.launch().unwrap());
            assert_eq!(renderer.accumulated_samples(), 2 * frames);
            set(&mut renderer, crane).unwrap();
            assert_eq!(renderer.accumulated_samples(), 0, "setter {index}");
            snapshot(&mut renderer)
        });
        assert_eq!(fresh.compare(&used), Ok(()), "setter {index}");
    }
}

#[test]
fn refused_calls_queries_and_optical_flow_keep_the_samples() {
    let outputs = Outputs::SHADED.union(Outputs::FLOW);
    let [mut quiet, mut busy] =
        [(); 2].map(|()| in_box(with_overlay(Settings { outputs, ..progressive(2) })));
    let [_, crane] = [&mut quiet, &mut busy].map(|renderer| {
        let placement = renderer.spawn(0, &load(crane())).unwrap();
        renderer.reset(0).unwrap();
        renderer.launch().unwrap();
        placement
    });
    let refusals = [
        busy.set_camera(1, box_view()),
        busy.set_exposure(0, -1.0),
        busy.set_stream(1, 0),
        busy.set_clip(2.0, 1.0),
        busy.resize(0, 1, 1),
        busy.spawn(0, &load(crate::support::crane())).map(drop),
        busy.set_joints(crane, &[0.0]),
        busy.set_atmospheres(&[Atmosphere::default(); 2]),
    ];
    assert!(refusals.iter().all(Result::is_err), "{refusals:?}");
    busy.prepare().unwrap();
    busy.cast(&[Ray::new(UP, UP)]).unwrap();
    assert_same(&snapshot(&mut quiet), &snapshot(&mut busy));
    assert_eq!(busy.accumulated_samples(), 4);
}

#[test]
fn the_plan_counts_samples_and_bytes() {
    // A sample has a quad for its result, 18 for its rays and hits, and 16 for its path.
    let budget = 256 * 35 * 16;
    let plan = in_box(Settings { memory_budget: Some(budget), ..sized(10, 6, path(50)) }).plan().unwrap();
    assert_eq!(
        (plan.integrator, plan.samples, plan.parts, plan.tile_samples),
        (Integrator::Path, 50, 1, 256)
    );
    assert_eq!([plan.output_bytes, plan.film_bytes, plan.tile_bytes], [60 * 12, 60 * 32, budget]);
    assert!(plan.to_string().contains("50 for each pixel of 10x6"), "{plan}");
    let realtime = in_box(sized(11, 6, path(50)).with_preset(Preset::Realtime)).plan().unwrap();
    assert_eq!((realtime.samples, realtime.traced_size), (1, [6, 3]));
    assert_eq!(in_box(Settings { anti_aliasing: 3, blur: 2, ..whitted() }).plan().unwrap().samples, 18);
}

fn in_small_tiles() -> Renderer {
    in_box(Settings { memory_budget: Some(4096), ..progressive(20) })
}

#[test]
fn progress_rises_to_its_total_in_each_frame() {
    let (mut renderer, (sender, reports)) = (in_small_tiles(), mpsc::channel());
    renderer.on_progress(move |progress| sender.send(progress).unwrap());
    for _ in 0..2 {
        renderer.launch().unwrap();
        let done: Vec<_> =
            reports.try_iter().inspect(|it| assert_eq!(it.total, 700)).map(|it| it.done).collect();
        assert!(done.len() > 5 && done.is_sorted_by(|a, b| a < b), "{done:?}");
        assert_eq!(done.last(), Some(&700));
    }
}

#[test]
fn a_cancelled_renderer_starts_again() {
    let (mut renderer, flag) = (in_small_tiles(), Arc::new(AtomicBool::new(false)));
    let expected = snapshot(&mut renderer);
    renderer.cancel_on(flag.clone());
    let raised = flag.clone();
    renderer.on_progress(move |progress| raised.store(progress.done > 300, Relaxed));
    assert!(matches!(renderer.render(), Err(Error::Cancelled)));
    assert!(renderer.frame().is_err() && renderer.accumulated_samples() == 0);
    renderer.on_progress(|_| ());
    flag.store(false, Relaxed);
    assert_same(&expected, &snapshot(&mut renderer));
}
