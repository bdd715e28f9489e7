//! After any calls, good or bad, a renderer must give the frame of a fresh one that is told only the final state.
#![no_main]

mod calls;
mod library;
mod session;

use bitray_core::Output;
use bitray_engine::Settings;
use bitray_fuzz::Short;
use calls::Call;
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use session::Session;

#[derive(Arbitrary, Debug)]
struct Episode {
    blurred: bool,
    calls: Short<Call, 64>,
}

libfuzzer_sys::fuzz_target!(|episode: Episode| {
    let mut session = Session::new(Settings {
        width: 3,
        height: 2,
        cameras: 2,
        outputs: Output::ALL.into(),
        blur: episode.blurred.into(),
        probes: 2,
        overlays: 2,
        slots_per_overlay: 5,
        ..Settings::default()
    });
    for call in episode.calls.0 {
        // A call that fails must change nothing, so it is left out of the state.
        session.apply(call).ok();
    }
    session.compare_with_fresh();
});
