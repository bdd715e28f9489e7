//! After any calls, good or bad, a renderer must give the frame of a fresh one that is told only the final state.
#![no_main]

mod calls;
mod library;
mod session;

use bitray_core::{Integrator, Output, Outputs};
use bitray_engine::Settings;
use bitray_fuzz::Short;
use calls::Call;
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use session::Session;

#[derive(Arbitrary, Debug)]
enum Light {
    Direct,
    Whitted,
    Path { filtered: bool },
}

impl Light {
    fn settings(self) -> Settings {
        let traced = Settings { outputs: Output::ALL.into(), max_bounces: 3, ..Settings::default() };
        match self {
            Self::Direct => Settings { outputs: Outputs::DIRECT, ..Settings::default() },
            Self::Whitted => Settings { integrator: Integrator::Whitted, ..traced },
            Self::Path { filtered } => Settings {
                integrator: Integrator::Path,
                samples: 2,
                denoise: filtered,
                bloom: if filtered { 0.1 } else { 0.0 },
                ..traced
            },
        }
    }
}

#[derive(Arbitrary, Debug)]
struct Episode {
    light: Light,
    blurred: bool,
    calls: Short<Call, 64>,
}

libfuzzer_sys::fuzz_target!(|episode: Episode| {
    let mut session = Session::new(Settings {
        width: 3,
        height: 2,
        cameras: 2,
        blur: episode.blurred.into(),
        probes: 2,
        overlays: 2,
        slots_per_overlay: 5,
        ..episode.light.settings()
    });
    for call in episode.calls.0 {
        // A call that fails must change nothing, so it is left out of the state.
        session.apply(call).ok();
    }
    session.compare_with_fresh();
});
