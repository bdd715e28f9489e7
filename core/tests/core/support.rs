//! Random inputs and recorded values.

use bitray_core::Pose;
use bitray_core::rng::Xorshift32;
use bitray_core::xyz::Xyz;
use serde_json::Value;

pub fn point(rng: &mut Xorshift32, reach: f32) -> Xyz {
    [(); 3].map(|()| rng.uniform(-reach, reach))
}

pub fn pose(rng: &mut Xorshift32, reach: f32) -> Pose {
    Pose::from_quaternion_xyzw([(); 4].map(|()| rng.normal(0.0, 1.0))).with_translation(point(rng, reach))
}

/// One list of the values that HyperLux printed, or `None` after saying that the test is skipped.
pub fn hyperlux(list: &str) -> Option<Vec<Value>> {
    let text = std::fs::read_to_string(bitray_testing::data()?.join("../vectors/hyperlux.json")).unwrap();
    let entries = serde_json::from_str::<Value>(&text).unwrap()[list].as_array().unwrap().clone();
    assert!(!entries.is_empty());
    Some(entries)
}

pub fn numbers<const N: usize>(list: &Value) -> [f64; N] {
    serde_json::from_value::<Vec<f64>>(list.clone()).unwrap().try_into().unwrap()
}
