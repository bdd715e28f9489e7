//! Randomisation: each camera's own colours, materials, lights and background, with nothing rebuilt.

use super::rows::resize_rows;
use crate::backend::Queue;
use crate::input::{Rule, first_invalid};
use crate::library::{Block, Key, Store, palette};
use crate::{Atmosphere, DeviceInfo, Error, Input, LightChange, Look, Settings, Subject};
use bitray_core::lanes::{Host, MAX_WORDS, Uint};
use bitray_core::layout::Buffer;
use bitray_core::variation::{self, SLOT_KEY, Variation};
use bitray_scene::Material;
use bytemuck::Pod;
use std::collections::HashMap;
use std::sync::Arc;

/// The longest palette, which floats can index exactly.
const MAX_PALETTE: usize = 1 << 20;

fn is_valid<V: Variation<Host>>(value: &impl Pod, palette_length: u32) -> bool {
    let mut words = [Uint(0); MAX_WORDS];
    for (word, &bits) in words.iter_mut().zip(bytemuck::cast_slice::<_, u32>(bytemuck::bytes_of(value))) {
        *word = Uint(bits);
    }
    V::checked(&words, Uint(palette_length)).0.0
}

pub const ATMOSPHERE: Rule<Atmosphere> = Rule {
    singular: "atmosphere",
    plural: "atmospheres",
    requirement: "within 2^20, with no negative factor",
    first_invalid: |values| first_invalid(values, |value| is_valid::<variation::Atmosphere<Host>>(value, 0)),
};

pub const LIGHT_CHANGE: Rule<LightChange> = Rule {
    singular: "light change",
    plural: "light changes",
    requirement: "within 2^20, with no negative intensity",
    first_invalid: |values| first_invalid(values, |value| is_valid::<variation::LightChange<Host>>(value, 0)),
};

pub const LOOK: Rule<Look> = Rule {
    singular: "look",
    plural: "looks",
    requirement: "within 2^20, with no negative factor, metallic and roughness up to 1, and a material in the palette",
    first_invalid: |values| {
        first_invalid(values, |value| is_valid::<variation::Look<Host>>(value, MAX_PALETTE as u32))
    },
};

/// What the host knows about the variations; their values are only on the device.
#[derive(Default)]
pub struct Variations {
    /// Whether any were ever set. Until then they have no buffers.
    pub is_active: bool,
    /// Whether any were ever given that the host could not check.
    pub may_be_invalid: bool,
    /// The number of light changes of each camera.
    pub light_changes: u32,
    pub look_groups: LookGroups,
}

/// Which instances share a look, and the materials that looks can choose.
#[derive(Default)]
pub struct LookGroups {
    pub count: u32,
    /// Sorted (key, group) pairs: of the subjects named by id or slot, and of those named by class.
    pub subjects: [Vec<[u32; 2]>; 2],
    /// Their block, and their content's key.
    pub palette: Option<(Arc<Block>, Key)>,
    pub palette_length: u32,
}

impl LookGroups {
    pub fn new(
        store: &Arc<Store>,
        settings: &Settings,
        groups: &[impl AsRef<[Subject]>],
        palette: &[Material],
    ) -> Result<Self, Error> {
        Error::require(
            palette.len() <= MAX_PALETTE,
            "the palette's length",
            palette.len(),
            format_args!("{MAX_PALETTE} at most"),
        )?;
        let subjects = sorted_subjects(settings, groups)?;
        let block = (!palette.is_empty()).then(|| palette::obtain(store, palette)).transpose()?;
        check_room::<Look>(&store.info, settings.cameras, groups.len() as u32)?;
        Ok(Self {
            count: groups.len() as u32,
            subjects,
            palette: block,
            palette_length: palette.len() as u32,
        })
    }

    /// Fails unless there are groups and, as far as the host can see, each look's material is in the palette.
    pub fn check(&self, looks: &Input<Look>) -> Result<(), Error> {
        if self.count == 0 {
            return Err(Error::Misuse("looks need groups; call define_looks first"));
        }
        if let Input::Host(looks) = looks
            && let Some(index) = looks.iter().position(|look| look.material >= self.palette_length as f32)
        {
            return Err(LOOK.refusal(index, &looks[index]));
        }
        Ok(())
    }
}

impl Variations {
    /// Replaces one kind of variation, of all cameras, with an input that is already checked.
    pub fn write<T: Pod>(
        &mut self,
        queue: &mut dyn Queue,
        cameras: u32,
        buffer: Buffer,
        input: &Input<T>,
    ) -> Result<(), Error> {
        if !self.is_active {
            resize_rows(queue, Buffer::Atmospheres, 1, &[Atmosphere::default()], [0, cameras])?;
            for buffer in [Buffer::LightChanges, Buffer::Looks, Buffer::Subjects] {
                queue.reserve(buffer, 1)?;
            }
            self.is_active = true;
        }
        self.may_be_invalid |= matches!(input, Input::Device(_));
        let words = input.length() * size_of::<T>() / 4;
        queue.reserve(buffer, words)?;
        if words == 0 { Ok(()) } else { input.send(queue, buffer, 0) }
    }

    /// Replaces the look groups, and resets every look to the default.
    pub fn define_looks(
        &mut self,
        queue: &mut dyn Queue,
        cameras: u32,
        groups: LookGroups,
    ) -> Result<(), Error> {
        let looks = vec![Look::default(); cameras as usize * groups.count as usize];
        self.write(queue, cameras, Buffer::Looks, &Input::<Look>::from(&looks))?;
        let pairs = groups.subjects.concat();
        if !pairs.is_empty() {
            queue.reserve(Buffer::Subjects, pairs.len() * 2)?;
            queue.write(Buffer::Subjects, 0, pairs.as_flattened())?;
        }
        self.look_groups = groups;
        Ok(())
    }

    /// Goes from an old number of cameras to a new one. New cameras get variations that change nothing.
    pub fn resize(&mut self, queue: &mut dyn Queue, cameras: [u32; 2]) -> Result<(), Error> {
        if !self.is_active {
            return Ok(());
        }
        let light_changes = vec![LightChange::default(); self.light_changes as usize];
        let looks = vec![Look::default(); self.look_groups.count as usize];
        resize_rows(queue, Buffer::Atmospheres, 1, &[Atmosphere::default()], cameras)?;
        resize_rows(queue, Buffer::LightChanges, 1, &light_changes, cameras)?;
        resize_rows(queue, Buffer::Looks, 1, &looks, cameras)
    }
}

/// Fails if some rows change only what `neutralise` undoes, which is what the shading in use would ignore.
pub fn require_effect<T: Copy + Default + PartialEq>(
    input: &Input<T>,
    neutralise: impl Fn(T) -> T,
    complaint: &'static str,
) -> Result<(), Error> {
    let Input::Host(rows) = input else { return Ok(()) };
    let has_effect = rows.iter().any(|&row| neutralise(row) != T::default());
    if has_effect || rows.iter().all(|&row| row == T::default()) {
        Ok(())
    } else {
        Err(Error::Misuse(complaint))
    }
}

/// Fails unless a device can hold so many variations for each camera.
pub fn check_room<T>(device: &DeviceInfo, cameras: u32, per_camera: u32) -> Result<(), Error> {
    let bytes = u128::from(cameras) * u128::from(per_camera) * size_of::<T>() as u128;
    if bytes > device.memory.min(u32::MAX.into()).into() {
        return Err(Error::OutOfMemory { purpose: "the variations", bytes });
    }
    Ok(())
}

fn sorted_subjects(
    settings: &Settings,
    groups: &[impl AsRef<[Subject]>],
) -> Result<[Vec<[u32; 2]>; 2], Error> {
    let (mut lists, mut owners) = ([Vec::new(), Vec::new()], HashMap::new());
    for (subjects, group) in groups.iter().zip(0..) {
        for &subject in subjects.as_ref() {
            let (list, key, exists) = match subject {
                Subject::Instance(id) => (0, id, id < SLOT_KEY),
                Subject::Slot(slot) => (0, slot | SLOT_KEY, slot < settings.slots_per_overlay),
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
