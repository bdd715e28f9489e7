//! How many samples a launch may take. A desktop resets a GPU whose launch runs for two seconds.

use crate::Error;
use std::time::{Duration, Instant};

/// The time that a launch should take. A scene must become forty times slower to reach the reset.
const TARGET: Duration = Duration::from_millis(50);

/// The samples of the first tile: few enough for any device. A browser cannot time a launch, and keeps to this.
const FIRST: u32 = 1 << 16;
const FEWEST: u32 = 1 << 8;

/// The largest factor by which one timing makes tiles grow.
const MAX_GROWTH: f64 = 8.0;

/// Adapts the size of tiles to the time that they take.
pub struct TilePacer {
    /// The most samples in the next tile.
    pub samples: u32,
}

impl Default for TilePacer {
    fn default() -> Self {
        Self { samples: FIRST }
    }
}

/// Times a launch.
pub struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub fn start() -> Self {
        Self((!cfg!(target_arch = "wasm32")).then(Instant::now))
    }
}

impl TilePacer {
    /// Learns from a launch of so many samples, by waiting for it.
    pub fn learn(
        &mut self,
        samples: u32,
        watch: Stopwatch,
        wait: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(start) = watch.0 else { return Ok(()) };
        wait()?;
        let factor = TARGET.div_duration_f64(start.elapsed()).min(MAX_GROWTH);
        let fitting = ((f64::from(samples) * factor) as u32).max(FEWEST);
        // A small tile at the end of a frame says little about a large one, unless it was too slow.
        self.samples = if factor < 1.0 { fitting } else { fitting.max(self.samples) };
        Ok(())
    }
}
