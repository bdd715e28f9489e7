//! Randomisation: each camera's own colours, materials, lights and background, with nothing rebuilt.

use super::Renderer;
use crate::input::{Rule, first_invalid};
use crate::library::{Block, material_features, palette};
use crate::{Atmosphere, Error, Input, LightChange, Look, Subject};
use bitray_core::kernel::Features;
use bitray_core::lanes::{Host, MAX_WORDS, Uint};
use bitray_core::layout::Buffer;
use bitray_core::shade::variation::{self, SLOT_KEY, Variation};
use bitray_scene::Material;
use bytemuck::Pod;
use std::sync::Arc;

/// The longest palette, which floats can index exactly.
const MAX_PALETTE: usize = 1 << 20;

#[derive(Default)]
pub struct Variations {
    pub light_changes: u32,
    pub groups: u32,
    /// The number of subjects named by id or slot, and by class.
    pub subjects: [u32; 2],
    pub palette: Option<Arc<Block>>,
    pub palette_length: u32,
}

fn is_valid<V: Variation<Host>>(value: &impl Pod, palette_length: u32) -> bool {
    let mut words = [Uint(0); MAX_WORDS];
    for (word, &bits) in words.iter_mut().zip(bytemuck::cast_slice::<_, u32>(bytemuck::bytes_of(value))) {
        *word = Uint(bits);
    }
    V::checked(&words, Uint(palette_length)).0.0
}

const ATMOSPHERE: Rule<Atmosphere> = Rule {
    singular: "atmosphere",
    plural: "atmospheres",
    requirement: "within 2^20, with no negative factor",
    first_invalid: |values| first_invalid(values, |value| is_valid::<variation::Atmosphere<Host>>(value, 0)),
};

const LIGHT_CHANGE: Rule<LightChange> = Rule {
    singular: "light change",
    plural: "light changes",
    requirement: "within 2^20, with no negative intensity",
    first_invalid: |values| first_invalid(values, |value| is_valid::<variation::LightChange<Host>>(value, 0)),
};

const LOOK: Rule<Look> = Rule {
    singular: "look",
    plural: "looks",
    requirement: "within 2^20, with no negative factor, metallic and roughness up to 1, and a material in the palette",
    first_invalid: |values| {
        first_invalid(values, |value| is_valid::<variation::Look<Host>>(value, MAX_PALETTE as u32))
    },
};

impl Renderer {
    /// Sets every camera's change to its ambient light, background and exposure.
    pub fn set_atmospheres<'a>(
        &mut self,
        atmospheres: impl Into<Input<'a, Atmosphere>>,
    ) -> Result<(), Error> {
        self.set_variations(Buffer::Atmospheres, 1, &atmospheres.into(), &ATMOSPHERE)
    }

    /// Sets every camera's changes to its first `lights` lights, camera by camera. A scene with no lights has
    /// one, its headlight; changes to lights that a scene lacks do nothing.
    pub fn set_light_changes<'a>(
        &mut self,
        lights: u32,
        changes: impl Into<Input<'a, LightChange>>,
    ) -> Result<(), Error> {
        self.set_variations(Buffer::LightChanges, lights, &changes.into(), &LIGHT_CHANGE)?;
        self.variations.light_changes = lights;
        Ok(())
    }

    /// Says which instances share a [`Look`], and which opaque materials looks can choose. Every look starts
    /// as the default. Call this once, and [`set_looks`](Self::set_looks) at each step.
    pub fn define_looks(
        &mut self,
        groups: &[impl AsRef<[Subject]>],
        palette: &[Material],
    ) -> Result<(), Error> {
        Error::require(
            palette.len() <= MAX_PALETTE,
            "the palette's length",
            palette.len(),
            format_args!("{MAX_PALETTE} at most"),
        )?;
        let [by_id, by_class] = self.sorted_subjects(groups)?;
        let block = (!palette.is_empty()).then(|| palette::obtain(&self.store, palette)).transpose()?;
        let count = groups.len() as u32;
        self.check_variation_room::<Look>(count)?;
        self.set_variations(
            Buffer::Looks,
            count,
            &Input::from(&vec![Look::default(); self.settings.cameras as usize * groups.len()]),
            &LOOK,
        )?;

        let pairs = [by_id.as_flattened(), by_class.as_flattened()].concat();
        if !pairs.is_empty() {
            self.queue.reserve(Buffer::Subjects, pairs.len())?;
            self.queue.write(Buffer::Subjects, 0, &pairs)?;
        }
        // A look can polish any surface.
        self.features.mirrors = true;
        self.features = palette.iter().map(material_features).fold(self.features, Features::union);
        self.variations = Variations {
            groups: count,
            subjects: [by_id.len() as u32, by_class.len() as u32],
            palette: block,
            palette_length: palette.len() as u32,
            ..self.variations
        };
        Ok(())
    }

    /// Sets every camera's look for each [group](Self::define_looks), camera by camera.
    pub fn set_looks<'a>(&mut self, looks: impl Into<Input<'a, Look>>) -> Result<(), Error> {
        let (looks, length) = (looks.into(), self.variations.palette_length as f32);
        if self.variations.groups == 0 {
            return Err(Error::Misuse("looks need groups; call define_looks first"));
        }
        if let Input::Host(looks) = looks
            && let Some(index) = looks.iter().position(|look| look.material >= length)
        {
            return Err(Error::Invalid { what: LOOK.singular, index, requirement: LOOK.requirement });
        }
        self.set_variations(Buffer::Looks, self.variations.groups, &looks, &LOOK)
    }

    /// The (key, group) pairs of the subjects named by id or slot, and of those named by class.
    fn sorted_subjects(&self, groups: &[impl AsRef<[Subject]>]) -> Result<[Vec<[u32; 2]>; 2], Error> {
        let (mut lists, mut owners) = ([Vec::new(), Vec::new()], std::collections::HashMap::new());
        for (subjects, group) in groups.iter().zip(0..) {
            for &subject in subjects.as_ref() {
                let (list, key, exists) = match subject {
                    Subject::Instance(id) => (0, id, id < SLOT_KEY),
                    Subject::Slot(slot) => (0, slot | SLOT_KEY, slot < self.settings.slots_per_overlay),
                    Subject::Class(class) => (1, class, true),
                };
                let is_own = *owners.entry(subject).or_insert(group) == group;
                Error::require(
                    exists && is_own,
                    "a subject",
                    format_args!("{subject:?}"),
                    "something that can exist, and in one group only",
                )?;
                lists[list].push([key, group]);
            }
        }
        lists.iter_mut().for_each(|list| list.sort_unstable());
        Ok(lists)
    }

    fn check_variation_room<T>(&self, per_camera: u32) -> Result<usize, Error> {
        let bytes = u128::from(self.settings.cameras) * u128::from(per_camera) * size_of::<T>() as u128;
        let fits = bytes <= self.store.info.memory.min(u32::MAX.into()).into();
        if fits {
            Ok(bytes as usize / 4)
        } else {
            Err(Error::OutOfMemory { purpose: "the variations", bytes })
        }
    }

    fn set_variations<T: Pod>(
        &mut self,
        buffer: Buffer,
        per_camera: u32,
        input: &Input<T>,
        rule: &Rule<T>,
    ) -> Result<(), Error> {
        input.check(self.settings.cameras as usize * per_camera as usize, rule)?;
        let words = self.check_variation_room::<T>(per_camera)?;
        self.reset_samples();
        if !self.features.variations {
            self.lay_out(Buffer::Atmospheres, 1, &[Atmosphere::default()], 0)?;
            for buffer in [Buffer::LightChanges, Buffer::Looks, Buffer::Subjects] {
                self.queue.reserve(buffer, 1)?;
            }
            self.features.variations = true;
        }
        self.has_unchecked_inputs |= matches!(input, Input::Device(_));
        self.queue.reserve(buffer, words)?;
        if words == 0 { Ok(()) } else { input.send(&mut *self.queue, buffer, 0) }
    }

    /// Gives new cameras variations that change nothing.
    pub(super) fn lay_out_variations(&mut self, old_count: u32) -> Result<(), Error> {
        if self.features.variations {
            self.lay_out(Buffer::Atmospheres, 1, &[Atmosphere::default()], old_count)?;
            self.lay_out(
                Buffer::LightChanges,
                1,
                &vec![LightChange::default(); self.variations.light_changes as usize],
                old_count,
            )?;
            self.lay_out(
                Buffer::Looks,
                1,
                &vec![Look::default(); self.variations.groups as usize],
                old_count,
            )?;
        }
        Ok(())
    }
}
