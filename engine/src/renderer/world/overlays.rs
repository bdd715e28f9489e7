//! What occupies the slots of the overlays.

use crate::{AssetHandle, Error, Settings};
use bitray_core::layout::Field;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

/// An asset in an overlay. The handle is stale once it is despawned or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    renderer: u64,
    serial: u64,
    overlay: u32,
    slot: u32,
}

impl Placement {
    /// The index of its overlay.
    pub fn overlay(self) -> u32 {
        self.overlay
    }

    /// The slot of its first part; the others follow.
    pub fn slot(self) -> u32 {
        self.slot
    }
}

/// Every placement, in the order of [`Renderer::placements`](crate::Renderer::placements).
#[derive(Clone, Copy, Debug)]
pub struct All;

/// The placements that a call poses. [`All`] and a [`Placement`] convert into it.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// One of them.
    One(Placement),
    /// All of them, with one launch however many there are.
    All,
}

impl From<Placement> for Target {
    fn from(placement: Placement) -> Self {
        Self::One(placement)
    }
}

impl From<All> for Target {
    fn from(_: All) -> Self {
        Self::All
    }
}

/// Some parts. A [`Placement`] converts into all of its own, and a placement with an index into one.
#[derive(Clone, Copy, Debug)]
pub enum Selection {
    /// All of a placement's parts.
    Whole(Placement),
    /// The part of this index.
    Part(Placement, u32),
}

impl From<Placement> for Selection {
    fn from(placement: Placement) -> Self {
        Self::Whole(placement)
    }
}

impl From<(Placement, u32)> for Selection {
    fn from((placement, part): (Placement, u32)) -> Self {
        Self::Part(placement, part)
    }
}

/// A number that no other renderer or placement has.
fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub struct Occupant {
    pub handle: Placement,
    pub asset: AssetHandle,
    /// Its first slot among those of all overlays.
    pub first: u32,
}

impl Occupant {
    /// The number of elements that it takes in an input array of a field.
    pub fn row_count(&self, field: Field) -> usize {
        match field {
            Field::Base | Field::Scale => 1,
            Field::Joint => self.asset.joint_count(),
            _ => self.asset.part_count(),
        }
    }

    /// The slot that one of those elements belongs to.
    pub fn row_slot(&self, field: Field, row: usize) -> u32 {
        self.first + if field == Field::Joint { self.asset.joints[row] } else { row as u32 }
    }
}

pub struct Overlays {
    renderer: u64,
    slots_per_overlay: u32,
    /// Each overlay's placements, in the order of their slots.
    occupants: Vec<Vec<Occupant>>,
}

impl Overlays {
    pub fn new(settings: &Settings) -> Self {
        let occupants = (0..settings.overlays).map(|_| Vec::new()).collect();
        Self { renderer: unique(), slots_per_overlay: settings.slots_per_overlay, occupants }
    }

    /// The number of slots in all overlays.
    pub fn slot_count(&self) -> usize {
        self.occupants.len() * self.slots_per_overlay as usize
    }

    /// Every placement, by overlay and then by slot.
    pub fn all(&self) -> impl Iterator<Item = &Occupant> {
        self.occupants.iter().flatten()
    }

    pub fn get(&self, placement: Placement) -> Result<&Occupant, Error> {
        self.find(placement).map(|(overlay, position)| &self.occupants[overlay][position])
    }

    /// A selection's placement, and its slots in that one's overlay.
    pub fn slots_of(&self, selection: Selection) -> Result<(Placement, Range<u32>), Error> {
        let (Selection::Whole(placement) | Selection::Part(placement, _)) = selection;
        let count = self.get(placement)?.asset.part_count() as u32;
        let Selection::Part(_, part) = selection else {
            return Ok((placement, placement.slot..placement.slot + count));
        };
        Error::require(part < count, "the part's index", part, format_args!("below {count}"))?;
        Ok((placement, placement.slot + part..placement.slot + part + 1))
    }

    /// The placements that a target names, by overlay and then by slot.
    pub fn select(&self, target: Target) -> Result<impl Iterator<Item = &Occupant>, Error> {
        let (one, overlays) = match target {
            Target::One(placement) => (Some(self.get(placement)?), &[][..]),
            Target::All => (None, &self.occupants[..]),
        };
        Ok(one.into_iter().chain(overlays.iter().flatten()))
    }

    /// The number of elements that a target takes in an input array of a field.
    pub fn row_count(&self, target: Target, field: Field) -> Result<usize, Error> {
        Ok(self.select(target)?.map(|occupant| occupant.row_count(field)).sum())
    }

    /// The world, and the part in it, that an element of such an array is for.
    pub fn locate(&self, target: Target, field: Field, mut row: usize) -> String {
        for occupant in self.select(target).into_iter().flatten() {
            let Some(later) = row.checked_sub(occupant.row_count(field)) else {
                let (Placement { overlay, slot, .. }, part) =
                    (occupant.handle, occupant.row_slot(field, row) - occupant.first);
                let placement = format!("world (overlay) {overlay}, placement at slot {slot}");
                return match (field, occupant.asset.part_names[part as usize].as_str()) {
                    (Field::Base | Field::Scale, _) => placement,
                    (_, "") => format!("{placement}, part {part}"),
                    (_, name) => format!("{placement}, part {part} \"{name}\""),
                };
            };
            row = later;
        }
        String::new()
    }

    /// The same for a slot that has a part.
    pub fn locate_slot(&self, overlay: usize, slot: usize) -> String {
        let occupant = self.occupants[overlay].iter().rfind(|occupant| occupant.handle.slot as usize <= slot);
        occupant.map_or(String::new(), |it| {
            self.locate(it.handle.into(), Field::PartPose, slot - it.handle.slot as usize)
        })
    }

    pub fn check(&self, overlay: u32) -> Result<(), Error> {
        let count = self.occupants.len();
        Error::require(
            (overlay as usize) < count,
            "the overlay's index",
            overlay,
            format_args!("below the number of overlays, {count}"),
        )
    }

    /// A placement's overlay, and its position there.
    fn find(&self, placement: Placement) -> Result<(usize, usize), Error> {
        if placement.renderer != self.renderer {
            return Err(Error::ForeignHandle("placement belongs to another renderer"));
        }
        let occupants = &self.occupants[placement.overlay as usize];
        let position = occupants.binary_search_by_key(&placement.slot, |occupant| occupant.handle.slot).ok();
        let position = position.filter(|&k| occupants[k].handle == placement).ok_or(Error::StaleHandle)?;
        Ok((placement.overlay as usize, position))
    }

    /// The first slot of a free run for an asset, counting the slots of `leaving` as free and preferring them.
    pub fn find_room(&self, overlay: u32, parts: usize, leaving: Option<Placement>) -> Result<u32, Error> {
        let staying =
            self.occupants[overlay as usize].iter().filter(|occupant| Some(occupant.handle) != leaving);
        let ends = staying.clone().map(|occupant| occupant.handle.slot + occupant.asset.part_count() as u32);
        let limits = staying.map(|occupant| occupant.handle.slot).chain([self.slots_per_overlay]);
        let gaps = [0].into_iter().chain(ends).zip(limits).map(|(start, end)| start..end);
        let in_place = leaving
            .and_then(|old| gaps.clone().find(|gap| gap.contains(&old.slot)).map(|gap| old.slot..gap.end));
        let room = in_place.into_iter().chain(gaps).find(|gap| gap.len() >= parts);
        room.map(|gap| gap.start).ok_or(Error::OverlayFull { overlay, parts })
    }

    pub fn insert(&mut self, overlay: u32, slot: u32, asset: &AssetHandle) -> Placement {
        let handle = Placement { renderer: self.renderer, serial: unique(), overlay, slot };
        let occupants = &mut self.occupants[overlay as usize];
        let position = occupants.partition_point(|occupant| occupant.handle.slot < slot);
        let first = overlay * self.slots_per_overlay + slot;
        occupants.insert(position, Occupant { handle, asset: asset.clone(), first });
        handle
    }

    pub fn remove(&mut self, placement: Placement) -> Result<(), Error> {
        let (overlay, position) = self.find(placement)?;
        self.occupants[overlay].remove(position);
        Ok(())
    }
}
