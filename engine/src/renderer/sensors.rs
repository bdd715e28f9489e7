//! Each camera's lens and noise.

use super::Renderer;
use crate::{Error, Focus, Lens, Noise, Settings};
use bitray_core::Integrator;
use bitray_core::lanes::Host;
use bitray_core::layout::{Buffer, Quad, encode};
use bitray_core::sensor;

struct Sensor {
    lens: Lens,
    /// That lens as kernels read it, which takes a search to work out.
    record: sensor::Lens<Host>,
    noise: Noise,
    focus: Focus,
    stream: u32,
}

#[derive(Default)]
pub struct Sensors {
    sensors: Vec<Sensor>,
    /// Whether the device's copy is out of date.
    changed: bool,
    quads: Vec<Quad>,
    pub seed: u64,
    /// The number of the next frame.
    pub frame: u32,
}

fn check_table(lens: &Lens, settings: &Settings) -> Result<(), Error> {
    let Lens::Table(rays) = lens else { return Ok(()) };
    let ([width, height], Settings { width: wanted_width, height: wanted_height, .. }) =
        (rays.size(), *settings);
    let fits = [width, height] == [wanted_width, wanted_height];
    Error::require(
        fits,
        "the size of the ray table",
        format_args!("{width}x{height}"),
        format_args!("that of the images, {wanted_width}x{wanted_height}"),
    )
}

impl Sensors {
    /// Fails unless the cameras that would remain suit these settings.
    pub fn check(&self, settings: &Settings) -> Result<(), Error> {
        self.sensors
            .iter()
            .take(settings.cameras as usize)
            .try_for_each(|sensor| check_table(&sensor.lens, settings))
    }

    pub fn resize(&mut self, cameras: u32) {
        self.sensors.truncate(cameras as usize);
        let newcomers = self.sensors.len() as u32..cameras;
        self.sensors.extend(newcomers.map(|stream| Sensor {
            lens: Lens::Pinhole,
            record: Lens::Pinhole.record(),
            noise: Noise::default(),
            focus: Focus::default(),
            stream,
        }));
        self.changed = true;
    }

    pub fn has_table(&self, camera: u32) -> bool {
        matches!(self.sensors[camera as usize].lens, Lens::Table(_))
    }
}

impl Renderer {
    fn sensor(&mut self, camera: u32) -> Result<&mut Sensor, Error> {
        self.rigs.check(camera)?;
        self.sensors.changed = true;
        self.reset_samples();
        Ok(&mut self.sensors.sensors[camera as usize])
    }

    /// Gives a camera a lens. At first it is a pinhole.
    pub fn set_lens(&mut self, camera: u32, lens: &Lens) -> Result<(), Error> {
        self.rigs.check(camera)?;
        lens.validate()?;
        check_table(lens, &self.settings)?;
        if let Lens::Table(rays) = lens {
            self.require_own(rays.store(), "ray table was loaded on another device")?;
            self.rigs.refuse_flow(camera, None)?;
            if self.settings.temporal {
                return Err(Error::Misuse(
                    "a table of rays has no optical flow, which temporal accumulation needs",
                ));
            }
        }
        let sensor = self.sensor(camera)?;
        (sensor.lens, sensor.record) = (lens.clone(), lens.record());
        self.features.lenses |= *lens != Lens::Pinhole;
        Ok(())
    }

    /// Gives a camera noise. At first it has none.
    pub fn set_noise(&mut self, camera: u32, noise: Noise) -> Result<(), Error> {
        noise.validate()?;
        self.sensor(camera)?.noise = noise;
        self.features.noise |= noise != Noise::default();
        Ok(())
    }

    /// Gives a camera depth of field, in the path tracer's colour. At first everything is sharp.
    pub fn set_focus(&mut self, camera: u32, focus: Focus) -> Result<(), Error> {
        focus.validate()?;
        if focus.aperture > 0.0 && self.settings.integrator != Integrator::Path {
            return Err(Error::Misuse("depth of field needs the path integrator"));
        }
        self.sensor(camera)?.focus = focus;
        Ok(())
    }

    /// Sets the number that tells a camera's noise from others'. At first it is the camera's index.
    ///
    /// Noise and paths depend on the seed, this, the frame's number and the pixel, and on nothing else.
    pub fn set_stream(&mut self, camera: u32, stream: u32) -> Result<(), Error> {
        self.sensor(camera)?.stream = stream;
        Ok(())
    }

    /// Sets the seed of all noise and all paths. At first it is 0.
    pub fn set_seed(&mut self, seed: u64) {
        self.sensors.seed = seed;
        self.reset_samples();
    }

    /// The number of the next frame. It starts at 0, and each launch adds 1 unless the renderer is progressive.
    pub fn frame_number(&self) -> u32 {
        self.sensors.frame
    }

    /// Sets the number of the next frame, to replay its noise.
    pub fn set_frame_number(&mut self, number: u32) {
        self.sensors.frame = number;
        self.reset_samples();
    }

    /// Brings the device's copy of the sensors up to date, if any kernel reads it.
    pub(super) fn upload_sensors(&mut self) -> Result<(), Error> {
        let Sensors { sensors, changed, quads, .. } = &mut self.sensors;
        if *changed && (self.features.lenses || self.features.noise || self.settings.uses_film()) {
            let record = |own: &Sensor| sensor::Sensor {
                noise: own.noise.record(own.stream),
                lens: own.record,
                focus: own.focus.record(),
            };
            quads.clear();
            quads.extend(sensors.iter().map(record).flat_map(encode));
            self.queue.reserve(Buffer::Sensors, quads.len() * 4)?;
            self.queue.write(Buffer::Sensors, 0, quads.as_flattened())?;
            *changed = false;
        }
        Ok(())
    }
}
