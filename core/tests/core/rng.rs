//! Random numbers against recorded values and against statistics.

use crate::support::{hyperlux, numbers};
use bitray_core::lanes::{Host, Uint};
use bitray_core::rng::{ArrayEngine, HashedStream, Normal, Xorshift32};
use std::array::from_fn;
use std::f64::consts::{SQRT_2, TAU};

const SAMPLES: u32 = 1_000_000;

#[test]
fn it_reproduces_hyperlux() {
    for entry in hyperlux("rng").unwrap_or_default() {
        let draw = |sample: fn(&mut Xorshift32) -> f64| -> [f64; 6] {
            let mut rng = Xorshift32::new(entry["seed"].as_u64().unwrap().try_into().unwrap());
            from_fn(|_| sample(&mut rng))
        };
        assert_eq!(draw(|rng| rng.next_u32().into()), numbers(&entry["state"]));
        assert_eq!(draw(|rng| rng.uniform_int(-3, 9).into()), numbers(&entry["int_-3_to_9"]));
        let uniforms = numbers(&entry["uniform_-1_to_2"]).map(|printed| f64::from(printed as f32));
        assert_eq!(draw(|rng| rng.uniform(-1.0, 2.0).into()), uniforms);
        let normals = draw(|rng| rng.normal(0.5, 2.0).into());
        for (actual, expected) in normals.into_iter().zip(numbers::<6>(&entry["normal_mean_0.5_std_2"])) {
            assert!((actual - expected).abs() <= 1e-5, "{actual} is not {expected}");
        }
    }
}

#[test]
fn it_is_marsaglias_generator() {
    // The first number that the seed of "Xorshift RNGs" (2003) gives.
    assert_eq!(Xorshift32::from_state(2_463_534_242.try_into().unwrap()).next_u32(), 723_471_715);
    assert_eq!(Xorshift32::new(5).state().get(), 0xAAAA_AAAF);
    assert_eq!(Xorshift32::new(0x5555_5556).state().get(), 0xAAAA_AAAA);
}

/// Whether a million numbers pass as uniform on [0, 1]: chi-square over 100 bins, at a level of 0.01.
fn is_uniform(mut sample: impl FnMut(u32) -> f64) -> bool {
    let mut counts = [0.0; 100];
    for k in 0..SAMPLES {
        let value = sample(k);
        assert!((0.0..=1.0).contains(&value));
        counts[((value * 100.0) as usize).min(99)] += 1.0;
    }
    let expected = f64::from(SAMPLES) / 100.0;
    counts.iter().map(|count: &f64| (count - expected).powi(2) / expected).sum::<f64>() < 134.64
}

#[test]
fn samplers_have_their_distributions_and_not_a_wrong_one() {
    let mut rng = Xorshift32::new(1);
    assert!(is_uniform(|_| (f64::from(rng.uniform(-1.0, 2.0)) + 1.0) / 3.0));
    assert!(is_uniform(|_| (f64::from(rng.uniform_int(-30, 69)) + 30.5) / 100.0));
    let cdf = |x: f32, std: f64| 0.5 + 0.5 * libm::erf((f64::from(x) - 0.5) / std / SQRT_2);
    assert!(is_uniform(|_| cdf(rng.normal(0.5, 2.0), 2.0)));
    assert!(!is_uniform(|_| cdf(rng.normal(0.5, 2.0), 2.04)));
}

#[test]
fn integer_ranges_include_their_ends() {
    let mut rng = Xorshift32::new(2);
    assert_eq!(rng.uniform_int(-7, -7), -7);
    assert!(is_uniform(|_| f64::from(rng.uniform_int(i32::MIN, i32::MAX)) / 2f64.powi(32) + 0.5));
}

#[test]
fn saved_states_resume_and_array_streams_start_from_successive_seeds() {
    let mut engine = ArrayEngine::<4>::new(u32::MAX - 1);
    assert_eq!(engine.0, [u32::MAX - 1, u32::MAX, 0, 1].map(Xorshift32::new));
    let draw = |engine: &mut ArrayEngine<4>| engine.0.each_mut().map(|rng| rng.normal(0.0, 1.0));
    let first = draw(&mut engine);
    let mut restored = ArrayEngine::from_states(engine.states());
    let second = draw(&mut engine);
    assert_eq!(draw(&mut restored), second);
    assert_ne!(first, second);
}

#[test]
fn the_log_probability_and_its_derivatives_match_finite_differences() {
    let log_density = |[mean, log_std, x]: [f64; 3]| {
        ((-0.5 * ((x - mean) / log_std.exp()).powi(2)).exp() / (log_std.exp() * TAU.sqrt())).ln()
    };
    let mut rng = Xorshift32::new(3);
    for _ in 0..1000 {
        let at @ [mean, log_std, x] = crate::support::point(&mut rng, 1.5);
        let (normal, at) = (Normal { mean, log_std }, at.map(f64::from));
        let nudged = |k: usize, step: f64| log_density(from_fn(|i| at[i] + if i == k { step } else { 0.0 }));
        let slope = |k| (nudged(k, 1e-5) - nudged(k, -1e-5)) / 2e-5;
        for (actual, expected) in [
            (normal.log_prob(x), log_density(at)),
            (normal.d_log_prob_d_mean(x), slope(0)),
            (normal.d_log_prob_d_log_std(x), slope(1)),
            (normal.d_log_prob_d_sample(x), slope(2)),
        ] {
            assert!(
                (f64::from(actual) - expected).abs() < 1e-5 * expected.abs().max(1.0),
                "{normal:?} at {x}"
            );
        }
    }
}

fn hashed([seed, key, dimension]: [u32; 3]) -> f64 {
    HashedStream::<Host>::new(Uint(seed)).branch(Uint(key)).uniform(dimension).0.into()
}

#[test]
fn hashed_streams_are_uniform_and_independent_of_their_neighbours() {
    // Two numbers are independent if the cell that they pick in a 10 x 10 grid is uniform.
    let cell = |a: f64, b: f64| ((a * 10.0).floor() + b) / 10.0;
    for axis in 0..3 {
        let along = |k: u32| hashed(from_fn(|i| if i == axis { k } else { 7 }));
        assert!(is_uniform(along), "along key {axis}");
        assert!(is_uniform(|k| cell(along(2 * k), along(2 * k + 1))), "neighbours along key {axis}");
    }
    assert!(
        is_uniform(|k| cell(hashed([1, k + 1, 0]), hashed([2, k, 0]))),
        "neighbouring seeds share streams"
    );
    assert!(!is_uniform(|k| cell(hashed([1, k, 0]), hashed([1, k, 0]))));
}
