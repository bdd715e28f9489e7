//! The options that turn cameras into sensors: a lens, a rolling shutter and noise.

use super::lens::{FORMS, LensArgument};
use anyhow::{Result, ensure};
use bitray::{Lines, Noise, RollingShutter};
use clap::Args;

#[derive(Args)]
pub struct SensorArguments {
    #[arg(long, value_name = "LENS", default_value = "pinhole", help = FORMS)]
    pub lens: LensArgument,
    /// Expose rows or columns one after the other, between shutter open and close
    #[arg(long, value_name = "LINES")]
    rolling_shutter: Option<Lines>,
    /// The share of that time that the readout takes; each line is exposed for the rest
    #[arg(long, value_name = "SHARE", requires_all = ["rolling_shutter", "blur"], allow_hyphen_values = true)]
    readout: Option<f32>,
    /// The deviation of linear colour in the dark, where 1 is white
    #[arg(long, value_name = "SIGMA", default_value_t = 0.0, allow_hyphen_values = true)]
    read_noise: f32,
    /// The variance that each unit of linear colour adds
    #[arg(long, value_name = "FACTOR", default_value_t = 0.0, allow_hyphen_values = true)]
    shot_noise: f32,
    /// The deviation of a range
    #[arg(long, value_name = "METRES", default_value_t = 0.0, allow_hyphen_values = true)]
    range_noise: f32,
    /// What each square metre of squared range adds to that
    #[arg(long, value_name = "FACTOR", default_value_t = 0.0, allow_hyphen_values = true)]
    quadratic_range_noise: f32,
    /// The chance that a range is lost
    #[arg(long, value_name = "CHANCE", default_value_t = 0.0, allow_hyphen_values = true)]
    dropout: f32,
    /// The frame's number, which chooses the noise along with --seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub frame: u32,
}

impl SensorArguments {
    pub fn noise(&self) -> Noise {
        Noise {
            read: self.read_noise,
            shot: self.shot_noise,
            range: self.range_noise,
            range_quadratic: self.quadratic_range_noise,
            dropout: self.dropout,
        }
    }

    /// A shutter with a step for each line, or more where a line's blur samples would otherwise share one.
    pub fn rolling_shutter(&self, [width, height]: [u32; 2], blur: u32) -> Result<Option<RollingShutter>> {
        let sharp = match self.rolling_shutter {
            None => return Ok(None),
            Some(Lines::Rows) => RollingShutter::rows(height),
            Some(Lines::Columns) => RollingShutter::columns(width),
        };
        ensure!(blur == 0 || self.readout.is_some(), "--rolling-shutter with --blur needs --readout");
        Ok(Some(self.readout.map_or(sharp, |readout| {
            let apart = (blur as f32 / (1.0 - readout)).ceil() as u32;
            RollingShutter {
                readout,
                steps: apart.max(blur).max(sharp.steps).min(RollingShutter::MAX_STEPS),
                ..sharp
            }
        })))
    }
}
