//! The calls that do not block give what those that do give.

use crate::support::*;
use bitray_core::xyz;
use bitray_oracle::{backend, corpus};
use pollster::block_on;

#[test]
fn a_frame_and_a_cast_are_the_same() {
    let device = block_on(Device::new_async(backend())).unwrap();
    let mut renderer = open_on(&device, &still_life(), everything(), &views());
    assert!(matches!(block_on(renderer.frame_async()), Err(Error::Misuse(_))));
    let actual = Snapshot::from(block_on(renderer.render_async()).unwrap());
    Snapshot::from(open(&still_life(), everything(), &views()).render().unwrap()).compare(&actual).unwrap();

    let rays = [1.0, -1.0].map(|up| Ray::new([0.0, 0.0, 5.0], [0.0, 0.0, up]));
    let hits = block_on(renderer.cast_async(&rays)).unwrap();
    assert!(hits[0].is_none() && hits[1].is_some());
    assert_eq!(hits, renderer.cast(&rays).unwrap());
}

#[test]
fn a_fault_is_reported_once() {
    let mut renderer = ahead(&still_life(), Settings { blur: 3, ..square(4, Fidelity::Low) });
    let close = Camera::default();
    let open = Camera { dir_du: xyz::scale(close.dir_du, -1.0), ..close };
    renderer.set_cameras(Motion::between(&[open], &[close])).unwrap();
    assert!(matches!(block_on(renderer.render_async()), Err(Error::BlindCamera { camera: 0 })));
    block_on(renderer.frame_async()).unwrap();
}

/// In the last three, what a case asks next depends on what it was told.
#[test]
fn replayed_cases_have_their_golden_hashes() {
    for name in ["depth", "camera_flow", "faults", "free_space", "resize"] {
        let case = corpus().iter().find(|case| case.name() == name).unwrap();
        block_on(case.verify_async(&mut backend())).unwrap();
    }
}
