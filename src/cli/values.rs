//! Parsers of options' values.

use bitray::MAX_COORDINATE;
use bitray::xyz::Xyz;
use clap::builder::RangedI64ValueParser;
use std::time::Duration;

pub fn within(least: u32, most: u32) -> RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(i64::from(least)..=i64::from(most))
}

pub fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let sides = text.split_once(['x', 'X']);
    let size = sides.and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]));
    size.ok_or("expected a size such as 64x48")
}

pub fn point(text: &str) -> Result<Xyz, &'static str> {
    let coordinate =
        |text: &str| text.trim().parse().ok().filter(|value: &f32| value.abs() <= MAX_COORDINATE);
    let coordinates: Option<Vec<_>> = text.split(',').map(coordinate).collect();
    coordinates.and_then(|all| all.try_into().ok()).ok_or("expected a point such as 1,-2,0.5 within 2^24 m")
}

pub fn fov(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|&degrees| degrees > 0.0 && degrees < 180.0)
        .ok_or("expected an angle between 0 and 180")
}

pub fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|&value: &f32| value > 0.0 && value.is_finite())
        .ok_or("expected a number above 0")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a time of 0 or more")
}

pub fn bytes(text: &str) -> Result<u64, &'static str> {
    parse_size::parse_size(text).map_err(|_| "expected a size such as 512MiB or 2GB")
}

#[cfg(feature = "xacro")]
pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim_end_matches(':').into(), value.into()))
}
