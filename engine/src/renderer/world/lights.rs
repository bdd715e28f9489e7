//! The overlays' own lights. Their values are only on the device.

use super::World;
use super::variations::check_room;
use crate::backend::Queue;
use crate::input::{Rule, first_invalid};
use crate::library::lights;
use crate::{Error, Input};
use bitray_core::Fidelity;
use bitray_core::kernel::{Features, Kernel, LightFlags, Parameters, PhongFeatures, checked_light_vector};
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::{Buffer, LightField, Quad};
use bitray_core::xyz::Xyz;
use bitray_scene::{Light, Scene};
use bytemuck::Pod;
use std::fmt::Debug;

/// The most that a light takes, with its [`LightFlags`].
const QUADS_WITH_FLAGS: usize = lights::MOST_QUADS + 1;

fn first_unsuited(field: LightField, vectors: &[Xyz]) -> Option<usize> {
    first_invalid(vectors, |&vector| checked_light_vector::<Host>(field, vector.into()).0.0)
}

pub const POSITION: Rule<Xyz> = Rule {
    singular: "light position",
    plural: "light positions",
    requirement: "finite, and within 2^24 m of the origin",
    first_invalid: |values| first_unsuited(LightField::Position, values),
};

pub const DIRECTION: Rule<Xyz> = Rule {
    singular: "light direction",
    plural: "light directions",
    requirement: "finite, and not zero",
    first_invalid: |values| first_unsuited(LightField::Direction, values),
};

pub const INTENSITY: Rule<Xyz> = Rule {
    singular: "light intensity",
    plural: "light intensities",
    requirement: "from 0 to 2^30",
    first_invalid: |values| first_unsuited(LightField::Intensity, values),
};

pub const SHADOWS: Rule<i32> =
    Rule { singular: "shadow flag", plural: "shadow flags", requirement: "", first_invalid: |_| None };

impl World {
    pub fn set_lights(&mut self, queue: &mut dyn Queue, count: u32, lights: &[Light]) -> Result<(), Error> {
        self.require_overlays()?;
        if count > 0 && self.settings.fidelity < Fidelity::High {
            return Err(Error::Misuse(
                "the fidelities low and medium ignore lights; choose high or veryhigh",
            ));
        }
        check_room::<[Quad; QUADS_WITH_FLAGS]>(&self.store.info, self.settings.overlays, count)?;
        let total = self.settings.overlays as usize * count as usize;
        if lights.len() != count as usize && lights.len() != total {
            return Err(Error::Length { what: "lights", expected: total, actual: lights.len() });
        }
        Scene { lights: lights.to_vec(), ..Scene::default() }.validate()?;
        let mut quads = crate::host::with_capacity(total * QUADS_WITH_FLAGS, "the lights")?;
        lights::pack(lights.iter().cycle().take(total), &mut quads);
        self.add_features(
            lights.iter().map(|light| light.record().features()).fold(Features::default(), Features::union),
        );
        *self.overlay_lights.edit(&mut self.revision) = 0;
        self.light_quads = quads.len();
        quads.resize(quads.len() + total, [0; 4]);
        if total > 0 {
            queue.reserve(Buffer::Lights, quads.len() * 4)?;
            queue.write(Buffer::Lights, 0, quads.as_flattened())?;
        }
        *self.overlay_lights.edit(&mut self.revision) = count;
        Ok(())
    }

    pub fn set_light_field<T: Pod + Debug>(
        &mut self,
        queue: &mut dyn Queue,
        field: LightField,
        input: Input<T>,
        rule: &Rule<T>,
    ) -> Result<(), Error> {
        let count = *self.overlay_lights as usize;
        if count == 0 {
            return Err(Error::Misuse("the overlays have no lights; call set_lights first"));
        }
        let total = self.settings.overlays as usize * count;
        let locate = |row| format!("world (overlay) {}, light {}", row / count, row % count);
        input.check_simulated(&self.settings, total, rule).map_err(|error| error.located(locate))?;
        self.overlay_lights.edit(&mut self.revision);
        self.add_features(
            PhongFeatures { shadows: field == LightField::Shadows, ..PhongFeatures::default() }.into(),
        );
        queue.reserve(Buffer::Input, total * size_of::<T>() / 4)?;
        input.send(queue, Buffer::Input, 0)?;
        queue.launch(
            Kernel::ImportLights(field),
            &Parameters::new(total as u32, State::zero(), self.light_flags()),
        )
    }

    pub fn light_flags(&self) -> LightFlags<Host> {
        LightFlags { address: Uint(self.light_quads as u32) }
    }
}
