//! A rolling shutter, as a user gives it.

use super::by_name;
use crate::{Lines, RollingShutter};
use serde::{Deserialize, Serialize};

/// A shutter that exposes an image line by line, between shutter open and close.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a rolling shutter")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "RollingShutter", optional_fields))]
pub struct ShutterRequest {
    /// Rows go from the top, as in a camera, and columns from the left, as in a spinning lidar.
    #[serde(with = "by_name")]
    #[cfg_attr(test, ts(type = "Lines"))]
    pub lines: Lines,
    /// The number of time samples at which the world is placed. With one for each line, every line is exact.
    pub steps: u32,
    /// The share of the time that the readout takes: below 1 with blur samples. Default: 1.
    pub readout: Option<f32>,
}

impl From<ShutterRequest> for RollingShutter {
    fn from(ShutterRequest { lines, steps, readout }: ShutterRequest) -> Self {
        Self { lines, steps, readout: readout.unwrap_or(1.0) }
    }
}

impl From<RollingShutter> for ShutterRequest {
    fn from(RollingShutter { lines, steps, readout }: RollingShutter) -> Self {
        Self { lines, steps, readout: Some(readout) }
    }
}
