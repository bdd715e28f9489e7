//! The errors that `core::math` states, against `f64`.

use bitray_core::color::{decode_srgb, encode_srgb, linearize, quantize};
use bitray_core::lanes::{Float, Host, Vec3};
use bitray_core::math::{GRID, TINY, pow2};
use bitray_core::rng::Xorshift32;
use std::ops::RangeInclusive;

fn float(value: f32) -> Float<Host> {
    Float(value)
}

/// The spacing of `f32`s around a value.
fn ulp(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & 0x7FF << 52).max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON)
}

fn ulps(actual: Float<Host>, exact: f64) -> f64 {
    (f64::from(actual.0) - exact).abs() / ulp(exact)
}

fn sin_cos_error(x: f32) -> f64 {
    let ((sin, cos), (exact_sin, exact_cos)) = (float(x).sin_cos(), f64::from(x).sin_cos());
    (f64::from(sin.0) - exact_sin).abs().max((f64::from(cos.0) - exact_cos).abs())
}

fn atan2_error(y: f32, x: f32) -> f64 {
    (f64::from(float(y).atan2(float(x)).0) - (f64::from(y) + 0.0).atan2(f64::from(x) + 0.0)).abs()
}

fn rough_power_error(x: f32) -> f64 {
    let error = |power: f32| {
        (f64::from(float(x).rough_power(float(power)).0) - f64::from(x).powf(power.into())).abs()
    };
    [0.0, 0.01, 1.0, 10.0, 128.0, 65536.0].map(error).into_iter().fold(0.0, f64::max)
}

fn srgb(linear: f64) -> f64 {
    if linear < 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// A function's name, its domain, its error at a point, and the bound on that.
type Claim = (&'static str, RangeInclusive<f32>, fn(f32) -> f64, f64);

const CLAIMS: [Claim; 14] = [
    ("recip", pow2(-124)..=pow2(124), |x| ulps(float(x).recip(), 1.0 / f64::from(x)), 1.5),
    ("recip", -pow2(124)..=-pow2(-124), |x| ulps(float(x).recip(), 1.0 / f64::from(x)), 1.5),
    ("rsqrt", pow2(-124)..=pow2(124), |x| ulps(float(x).rsqrt(), 1.0 / f64::from(x).sqrt()), 1.5),
    (
        "rough_rsqrt",
        pow2(-124)..=pow2(124),
        |x| (f64::from(float(x).rough_rsqrt().0) * f64::from(x).sqrt() - 1.0).abs(),
        5e-6,
    ),
    ("sqrt", pow2(-100)..=pow2(124), |x| ulps(float(x).sqrt(), f64::from(x).sqrt()), 2.5),
    ("exp2", -124.0..=127.0, |x| ulps(float(x).exp2(), f64::from(x).exp2()), 1.5),
    ("log2", f32::MIN_POSITIVE..=f32::MAX, |x| ulps(float(x).log2(), f64::from(x).log2()), 5.0),
    ("sin_cos", -8192.0..=8192.0, sin_cos_error, 2e-7),
    (
        "sin_cos of many turns",
        8192.0..=pow2(22),
        |x| sin_cos_error(x).max(sin_cos_error(-x)) / ulp(x.into()),
        1.0,
    ),
    ("atan2", -pow2(100)..=pow2(100), |y| atan2_error(y, 1.0).max(atan2_error(y, -3.0)), 4e-7),
    ("encode_srgb", 0.0..=1.0, |x| (f64::from(encode_srgb(float(x)).0) - srgb(x.into())).abs(), 3e-7),
    ("linearize", 0.0..=1.0, |x| (srgb(linearize(float(x)).0.into()) - f64::from(x)).abs(), 1e-6),
    ("rough_power", pow2(-60)..=1.0, rough_power_error, 5e-4),
    ("snap", -pow2(25)..=pow2(25), snap_error, 1.0),
];

fn snap_error(x: f32) -> f64 {
    let (snapped, grid) = (f64::from(float(x).snap(GRID).0), f64::from(GRID));
    let error = (snapped - f64::from(x)).abs() / grid.max(ulp(x.into()));
    if (snapped / grid).fract() == 0.0 { error } else { f64::INFINITY }
}

/// Checks each claim on some bit patterns, and on the ends of its domain.
fn check_claims(patterns: impl Iterator<Item = u32> + Clone) {
    let mut broken = Vec::new();
    for (name, domain, error, bound) in CLAIMS {
        let inputs = patterns.clone().map(f32::from_bits).filter(|x| domain.contains(x));
        let errors = inputs.chain([*domain.start(), *domain.end()]).map(|x| (error(x).abs(), x));
        let (worst, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{name}: {worst:.3e} at {at:e}");
        if worst.total_cmp(&bound).is_gt() {
            broken.push(name);
        }
    }
    assert!(broken.is_empty(), "{broken:?} exceed their stated errors");
}

#[test]
fn stated_errors_hold_on_a_sample() {
    // The errors of quotients and roots repeat every two octaves, and the logarithm is hardest around 1.
    check_claims((0..=u32::MAX).step_by(1021).chain(0.5f32.to_bits()..2f32.to_bits()));
}

#[test]
#[ignore = "takes minutes"]
fn stated_errors_hold_on_every_input() {
    check_claims(0..=u32::MAX);
}

#[test]
fn atan2_is_accurate_in_every_octant_and_at_every_scale() {
    let mut rng = Xorshift32::new(1);
    for _ in 0..1_000_000 {
        let scale = pow2(rng.uniform_int(-60, 60));
        let [y, x] = [(); 2].map(|()| rng.uniform(-1.0, 1.0) * scale);
        assert!(atan2_error(y, x) <= 4e-7, "atan2({y:e}, {x:e})");
    }
    for zero in [0.0, -0.0] {
        assert_eq!(float(zero).atan2(float(zero)).0, 0.0);
        assert_eq!(float(zero).atan2(float(-2.0)).0, std::f32::consts::PI);
    }
}

#[test]
fn values_that_keep_still_things_still_are_exact() {
    for exponent in -100..=100 {
        assert_eq!(float(pow2(exponent)).recip().0, pow2(-exponent));
        assert_eq!(float(exponent as f32).exp2().0, pow2(exponent));
        assert_eq!(float(pow2(exponent)).log2().0, exponent as f32);
    }
    let (sin, cos) = float(0.0).sin_cos();
    assert_eq!((sin.0, cos.0), (0.0, 1.0));
    assert_eq!([-1.0, 0.0, 1e-31].map(|x| float(x).sqrt().0), [0.0; 3]);
    assert_eq!([-1e9, 1e9].map(|x| float(x).exp2().0), [pow2(-124), pow2(127)]);
    assert_eq!([-1.0, 0.0, 1.0, 1e9].map(|x| encode_srgb(float(x)).0), [0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn every_srgb_code_survives_a_round_trip() {
    for code in 0..=255 {
        let word = quantize(Vec3::splat(encode_srgb(float(decode_srgb(code)))), float(1.0)).0;
        assert_eq!(word.to_le_bytes(), [code, code, code, 255]);
    }
}

#[test]
fn vectors_of_any_length_normalise() {
    let mut rng = Xorshift32::new(2);
    for exponent in (-60..=100).cycle().take(100_000) {
        let vector = crate::support::point(&mut rng, pow2(exponent));
        let length = vector.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>().sqrt();
        let (unit, inverse) = Vec3::<Host>::from(vector).direction_and_inverse_length();
        assert!((f64::from(inverse.0) * length - 1.0).abs() < 3e-7);
        for (actual, x) in unit.to_array().into_iter().zip(vector) {
            assert!((f64::from(actual.0) - f64::from(x) / length).abs() < 3e-7);
        }
    }
    assert_eq!(<[f32; 3]>::from(Vec3::<Host>::from([1e-30, 0.0, -1e-40]).normalize()), [0.0; 3]);
}

#[test]
fn entry_checks_read_the_bits() {
    assert_eq!([-0.0, 1e-40, -TINY.next_down()].map(|x| float(x).flush_to_zero().0.to_bits()), [0; 3]);
    assert_eq!(float(-TINY).flush_to_zero().0, -TINY);
    let values = [-2.0, 2f32.next_up(), f32::NAN, -f32::NAN, f32::NEG_INFINITY];
    assert_eq!(values.map(|x| float(x).is_within(2.0).0), [true, false, false, false, false]);
}
