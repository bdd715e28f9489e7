//! Finite differences over replayed paths recover a material's colour.

#[expect(dead_code, reason = "the example's main")]
#[path = "../../examples/recover_colour.rs"]
mod example;

use example::{improve, picture, renderer};

const SECRET: [f32; 3] = [0.9, 0.3, 0.15];

fn error_after_search(seed: u64) -> f32 {
    let renderer = &mut renderer(&crate::cpu(), 24).unwrap();
    let target = picture(renderer, SECRET).unwrap();
    renderer.set_seed(seed);
    let found = (0..6).fold([0.5; 3], |color, _| improve(renderer, &target, color).unwrap());
    (0..3).map(|k| (found[k] - SECRET[k]).abs()).sum()
}

#[test]
fn the_target_s_own_paths_give_the_colour_exactly() {
    let error = error_after_search(0);
    assert!(error < 1e-3, "{error}");
}

#[test]
fn other_paths_give_it_within_their_noise() {
    let error = error_after_search(1);
    assert!(error > 0.0 && error < 0.05, "{error}");
}
