//! Each camera's lens, noise and focus.

use super::revision::{Revision, Tracked};
use crate::backend::Queue;
use crate::{Error, Focus, Lens, Noise, Settings};
use bitray_core::lanes::Host;
use bitray_core::layout::{Buffer, Quad, encode};
use bitray_core::sensor;

pub struct Sensor {
    lens: Lens,
    /// The lens as kernels read it. It is cached, because finding a distortion's valid radius takes a search.
    lens_record: sensor::Lens<Host>,
    pub noise: Noise,
    pub focus: Focus,
    /// Its stream of random numbers.
    pub stream: u32,
}

impl Sensor {
    /// A sharp pinhole with no noise.
    pub fn new(stream: u32) -> Self {
        Self {
            lens: Lens::Pinhole,
            lens_record: Lens::Pinhole.record(),
            noise: Noise::default(),
            focus: Focus::default(),
            stream,
        }
    }

    pub fn lens(&self) -> &Lens {
        &self.lens
    }

    pub fn set_lens(&mut self, lens: &Lens) {
        (self.lens, self.lens_record) = (lens.clone(), lens.record());
    }

    pub fn record(&self) -> sensor::Sensor<Host> {
        sensor::Sensor {
            noise: self.noise.record(self.stream),
            lens: self.lens_record,
            focus: self.focus.record(),
        }
    }
}

/// Fails if a lens is a table of rays, and that has another size than the images.
pub fn check_table_size(lens: &Lens, settings: &Settings) -> Result<(), Error> {
    let Lens::Table(rays) = lens else { return Ok(()) };
    let [width, height] = rays.size();
    Error::require(
        [width, height] == [settings.width, settings.height],
        "the size of the ray table",
        format_args!("{width}x{height}"),
        format_args!("that of the images, {}x{}", settings.width, settings.height),
    )
}

/// The device's copy of the sensors.
#[derive(Default)]
pub struct SensorTable {
    uploaded: Option<Revision>,
    quads: Vec<Quad>,
}

impl SensorTable {
    /// Brings it up to date.
    pub fn upload(&mut self, queue: &mut dyn Queue, sensors: &Tracked<Vec<Sensor>>) -> Result<(), Error> {
        if self.uploaded == Some(sensors.changed_at()) {
            return Ok(());
        }
        self.quads.clear();
        self.quads.extend(sensors.iter().map(Sensor::record).flat_map(encode));
        queue.reserve(Buffer::Sensors, self.quads.len() * 4)?;
        queue.write(Buffer::Sensors, 0, self.quads.as_flattened())?;
        self.uploaded = Some(sensors.changed_at());
        Ok(())
    }
}
