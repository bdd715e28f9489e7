//! What each part is like in its own world: its size, geometry, colour, material and visibility.

use super::{Target, World};
use crate::backend::Queue;
use crate::input::{Rule, first_invalid};
use crate::library::{Block, Key, material_features, palette};
use crate::{AssetHandle, Error, Input};
use bitray_core::kernel::{Choices, Features, Place, Span, is_valid_color};
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::Field;
use bitray_core::xyz::Xyz;
use bitray_scene::Material;
use bytemuck::Pod;
use std::fmt::Debug;
use std::sync::Arc;

const SIZE: Rule<Xyz> = Rule { singular: "size", plural: "sizes", ..super::poses::SCALE };

const COLOR: Rule<Xyz> = Rule {
    singular: "colour",
    plural: "colours",
    requirement: "from 0 to 1, or with a negative first number for the part's own",
    first_invalid: |values| first_invalid(values, |&color| is_valid_color::<Host>(color.into()).0),
};

const VISIBILITY: Rule<i32> =
    Rule { singular: "visibility", plural: "visibilities", requirement: "", first_invalid: |_| None };

const GEOMETRY: Rule<i32> = Rule {
    singular: "geometry",
    plural: "geometries",
    requirement: "the index of one that was defined, or negative for the part's own",
    ..VISIBILITY
};

const MATERIAL: Rule<i32> = Rule { singular: "material", plural: "materials", ..GEOMETRY };

/// What parts can choose among.
#[derive(Default)]
pub struct PartChoices {
    pub geometries: Option<AssetHandle>,
    /// Their block, their content's key, and their number.
    pub materials: Option<(Arc<Block>, Key, u32)>,
}

impl World {
    pub fn define_part_geometries(&mut self, geometries: &AssetHandle) -> Result<(), Error> {
        self.check_asset(geometries)?;
        self.require_overlays()?;
        self.add_features(Features { deformation: false, ..geometries.features });
        self.part_choices.edit(&mut self.revision).geometries = Some(geometries.clone());
        Ok(())
    }

    pub fn define_part_materials(&mut self, materials: &[Material]) -> Result<(), Error> {
        self.require_overlays()?;
        let (block, key) = palette::obtain(&self.store, materials)?;
        self.add_features(
            materials
                .iter()
                .map(material_features)
                .fold(Features { paints: true, ..Features::default() }, Features::union),
        );
        self.part_choices.edit(&mut self.revision).materials = Some((block, key, materials.len() as u32));
        Ok(())
    }

    pub fn set_part_sizes(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        sizes: Input<Xyz>,
    ) -> Result<(), Error> {
        self.set_state(queue, target, Field::Size, sizes, &SIZE, |_| true)
    }

    pub fn set_part_colors(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        colors: Input<Xyz>,
    ) -> Result<(), Error> {
        self.set_state(queue, target, Field::Color, colors, &COLOR, |_| true)
    }

    pub fn set_part_visibility(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        shown: Input<i32>,
    ) -> Result<(), Error> {
        self.set_state(queue, target, Field::Visibility, shown, &VISIBILITY, |_| true)
    }

    pub fn set_part_geometries(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        indices: Input<i32>,
    ) -> Result<(), Error> {
        let geometries = self.part_choices.geometries.as_ref();
        let count = geometries
            .ok_or(Error::Misuse("there are no geometries to choose; call define_part_geometries first"))?;
        let count = count.part_count() as i32;
        self.set_state(queue, target, Field::Geometry, indices, &GEOMETRY, |&index| index < count)
    }

    pub fn set_part_materials(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        indices: Input<i32>,
    ) -> Result<(), Error> {
        let materials = self.part_choices.materials.as_ref();
        let &(.., count) = materials
            .ok_or(Error::Misuse("there are no materials to choose; call define_part_materials first"))?;
        self.set_state(queue, target, Field::Material, indices, &MATERIAL, |&index| index < count as i32)
    }

    pub fn has_geometry_choices(&self) -> bool {
        self.part_choices.geometries.is_some()
    }

    /// The arguments with which some overlays' parts are placed.
    pub fn place_arguments(&self, span: Span<Host>) -> Place<Host> {
        let choices = |address, count| Choices { address: Uint(address), count: Uint(count) };
        let PartChoices { geometries, materials } = &*self.part_choices;
        Place {
            span,
            geometries: geometries
                .as_ref()
                .map_or(State::zero(), |it| choices(it.part_address(0), it.part_count() as u32)),
            materials: materials
                .as_ref()
                .map_or(State::zero(), |(block, _, count)| choices(block.address(), *count)),
        }
    }

    pub(super) fn require_overlays(&self) -> Result<(), Error> {
        match self.settings.overlays {
            0 => Err(Error::Misuse("this needs overlays, and the settings have none")),
            _ => Ok(()),
        }
    }

    /// Sets one field of each of the targets' parts, if the values that the host can see pass `rule` and `exists`.
    fn set_state<T: Pod + Debug>(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        field: Field,
        input: Input<T>,
        rule: &Rule<T>,
        exists: impl Fn(&T) -> bool,
    ) -> Result<(), Error> {
        let rows = self.overlays.row_count(target, field)?;
        let checked = input.check(rows, rule).and_then(|()| match input {
            Input::Host(values) => {
                first_invalid(values, exists).map_or(Ok(()), |k| Err(rule.refusal(k, &values[k])))
            }
            Input::Device(_) => Ok(()),
        });
        checked.map_err(|error| error.located(|row| self.overlays.locate(target, field, row)))?;
        self.add_features(Features {
            paints: matches!(field, Field::Color | Field::Material),
            ..Features::default()
        });
        self.edit_poses(queue).set_state(target, field, rows, &input)
    }
}
