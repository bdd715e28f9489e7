//! A device may run out of memory or be lost at any command.

use crate::spy::{Tamper, spy};
use crate::support::*;
use bitray_core::Integrator;
use bitray_engine::{Atmosphere, LightChange, Look, Subject};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

type Call = fn(&mut Renderer, &Device) -> Result<(), Error>;

/// Between them, these make every kind of buffer grow. Each works whichever other one is left out.
const CALLS: [Call; 14] = [
    |renderer, _| renderer.launch(),
    |renderer, device| renderer.set_scene(0, &device.load(&showcase())?),
    |renderer, _| {
        let dim = Atmosphere { exposure: 0.5, ..Atmosphere::default() };
        renderer.set_atmospheres(&for_each_camera(renderer, dim))
    },
    |renderer, _| {
        let red = LightChange { intensity: RED, ..LightChange::default() };
        renderer.set_light_changes(1, &for_each_camera(renderer, red))
    },
    // The new camera is never set.
    |renderer, _| renderer.resize(6, 5, 3).map(|()| drop(renderer.take_warning())),
    |renderer, _| renderer.define_looks(&[[Subject::Instance(0)]], &[Material::matte(GOLD)]),
    |renderer, _| match renderer
        .set_looks(&for_each_camera(renderer, Look { material: 0.0, ..Look::default() }))
    {
        Err(Error::Misuse(_)) => Ok(()),
        outcome => outcome,
    },
    |renderer, device| renderer.spawn(0, &device.load_asset(&crane())?).map(drop),
    |renderer, _| renderer.set_base(All, &vec![at([-3.0, 0.2, 1.0]); renderer.placements().count()]),
    |renderer, _| renderer.set_noise(1, Noise { read: 0.1, ..Noise::default() }),
    |renderer, _| renderer.launch(),
    |renderer, _| renderer.cast(&[Ray::new(UP, UP); 99]).map(drop),
    |renderer, _| renderer.resize(7, 6, 5),
    |renderer, _| renderer.resize(5, 4, 2),
];

fn for_each_camera<T: Clone>(renderer: &Renderer, value: T) -> Vec<T> {
    vec![value; renderer.settings().cameras as usize]
}

fn both_integrators() -> [Settings; 2] {
    let direct = Settings { width: 4, height: 3, cameras: 2, anti_aliasing: 1, ..with_overlay(everything()) };
    let fidelity = Settings::default().fidelity;
    [direct, Settings { integrator: Integrator::Path, samples: 1, denoise: true, fidelity, ..direct }]
}

fn start(device: &Device, settings: Settings) -> Result<Renderer, Error> {
    let mut renderer = Renderer::new(&device.load(&still_life())?, settings)?;
    renderer.set_cameras(&views())?;
    renderer.set_overlays(0, &[0])?;
    Ok(renderer)
}

/// The frame of a sound device after every call but one.
fn without(settings: Settings, left_out: Option<usize>) -> Snapshot {
    let mut renderer = start(&DEVICE, settings).unwrap();
    let calls = CALLS.iter().enumerate().filter(|&(index, _)| Some(index) != left_out);
    calls.for_each(|(_, call)| call(&mut renderer, &DEVICE).unwrap());
    snapshot(&mut renderer)
}

/// Runs a trial with 0, 1, 2... commands left before the fault, until one ends first. Returns how many met it.
fn at_each_command(
    tamper: fn(&'static AtomicIsize) -> Tamper,
    trial: impl Fn(&Device, &AtomicIsize),
) -> usize {
    let meets_fault = |&commands: &isize| {
        let left = &*Box::leak(Box::new(AtomicIsize::new(commands)));
        let (device, _) = spy(tamper(left));
        trial(&device, left);
        assert_eq!(device.library_usage().bytes, 0, "after {commands} commands");
        left.load(Relaxed) < 0
    };
    (0..).take_while(meets_fault).count()
}

/// Makes a call again if it finds no memory.
fn insist<T>(mut call: impl FnMut() -> Result<T, Error>) -> T {
    match call() {
        Err(Error::OutOfMemory { .. }) => call().unwrap(),
        outcome => outcome.unwrap(),
    }
}

#[test]
fn a_call_that_finds_no_memory_is_an_error_and_leaves_no_trace() {
    for settings in both_integrators() {
        let trials = at_each_command(Tamper::RunOut, |device, left| {
            let mut renderer = insist(|| start(device, settings));
            let mut failed = None;
            for (index, call) in CALLS.iter().enumerate() {
                let was_ahead = left.load(Relaxed) >= 0;
                let outcome = call(&mut renderer, device);
                if was_ahead && left.load(Relaxed) < 0 {
                    assert!(matches!(outcome, Err(Error::OutOfMemory { .. })), "call {index}: {outcome:?}");
                    failed = Some(index);
                } else {
                    outcome.unwrap();
                }
            }
            insist(|| renderer.launch());
            let frame = insist(|| renderer.frame().map(Snapshot::from));
            assert_eq!(without(settings, failed).compare(&frame), Ok(()), "call {failed:?} failed");
        });
        assert!(trials > 100, "{trials}");
    }
}

#[test]
fn a_lost_device_gives_errors_and_no_frame_and_its_renderers_can_be_dropped() {
    let is_reported = |outcome: &Result<(), Error>| matches!(outcome, Ok(()) | Err(Error::Driver { .. }));
    for settings in both_integrators() {
        let trials = at_each_command(Tamper::Lose, |device, left| {
            let outcome = start(device, settings).and_then(|mut renderer| {
                CALLS.iter().for_each(|call| assert!(is_reported(&call(&mut renderer, device))));
                renderer.render().map(drop)
            });
            assert!(is_reported(&outcome));
            assert_eq!(outcome.is_err(), left.load(Relaxed) < 0);
        });
        assert!(trials > 100, "{trials}");
    }
}
