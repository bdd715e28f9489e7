//! The rolling shutter.

use super::SettingsError;
use crate::named::named;

/// A shutter that exposes an image line by line, between the cameras and poses at shutter open and close.
///
/// Each line's labels are those at the end of its own exposure, so they stay aligned with its colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RollingShutter {
    /// Which lines it reads out.
    pub lines: Lines,
    /// The number of time samples at which the world is placed; each sample takes the nearest. With one for each
    /// line and no blur, every line is exact. Memory grows with this times the number of cameras and slots.
    pub steps: u32,
    /// The share of the time from open to close that the readout takes. Each line is exposed for the rest, so
    /// this is below 1 with blur samples and 1 without.
    pub readout: f32,
}

named! {
    /// The order of a [`RollingShutter`]'s readout.
    Lines, "kind of lines" {
        /// From the left, as a spinning lidar does.
        Columns = "columns",
        /// From the top, as a camera does.
        Rows = "rows",
    }
}

impl RollingShutter {
    /// The most steps.
    pub const MAX_STEPS: u32 = 1 << 15;

    /// One instant for each row of an image of this height.
    pub fn rows(height: u32) -> Self {
        Self { lines: Lines::Rows, steps: height, readout: 1.0 }
    }

    /// One instant for each column of an image of this width.
    pub fn columns(width: u32) -> Self {
        Self { lines: Lines::Columns, steps: width, readout: 1.0 }
    }

    pub(crate) fn validate(&self, blur: u32) -> Result<(), SettingsError> {
        SettingsError::count("the rolling shutter's steps", self.steps, blur.max(1)..=Self::MAX_STEPS)?;
        let (holds, requirement) = match blur {
            0 => (self.readout == 1.0, "1 without blur samples"),
            _ => ((1e-6..1.0).contains(&self.readout), "between 0 and 1 with blur samples"),
        };
        holds.then_some(()).ok_or(SettingsError::Number {
            name: "the readout",
            value: self.readout,
            requirement,
        })
    }
}
