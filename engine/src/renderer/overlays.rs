//! What occupies the slots of the overlays.

use super::Renderer;
use crate::{AssetHandle, Error, Settings};
use bitray_core::lanes::Uint;
use bitray_core::layout::{Buffer, Field, InputMoment, NONE, Quad, Slot, encode, slot_flags};
use std::sync::atomic::{AtomicU64, Ordering};

/// An asset in an overlay. It stops working once that is despawned or replaced.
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
    /// Its [`Slot::flags`].
    pub flags: u32,
    /// Those that the device has.
    sent_flags: u32,
}

pub struct Overlays {
    renderer: u64,
    slots_per_overlay: u32,
    /// Each overlay's placements, in the order of their slots.
    pub occupants: Vec<Vec<Occupant>>,
    /// Whether the device's copy of the slots is out of date.
    pub changed: bool,
    quads: Vec<Quad>,
}

impl Overlays {
    pub fn new(settings: &Settings) -> Self {
        let occupants = (0..settings.overlays).map(|_| Vec::new()).collect();
        Self {
            renderer: unique(),
            slots_per_overlay: settings.slots_per_overlay,
            occupants,
            changed: true,
            quads: Vec::new(),
        }
    }

    /// Marks the slots as changed if any flags differ from the device's. A step may clear a flag and set it again.
    pub fn compare_flags(&mut self) {
        self.changed |= self.occupants.iter().flatten().any(|occupant| occupant.flags != occupant.sent_flags);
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
    pub fn find(&self, placement: Placement) -> Result<(usize, usize), Error> {
        if placement.renderer != self.renderer {
            return Err(Error::ForeignHandle("placement belongs to another renderer"));
        }
        let occupants = &self.occupants[placement.overlay as usize];
        let position = occupants.binary_search_by_key(&placement.slot, |occupant| occupant.handle.slot).ok();
        let position = position.filter(|&k| occupants[k].handle == placement).ok_or(Error::StaleHandle)?;
        Ok((placement.overlay as usize, position))
    }

    /// The first slot of a free run for an asset, counting the slots of `leaving` as free and preferring them.
    fn find_room(&self, overlay: u32, parts: usize, leaving: Option<Placement>) -> Result<u32, Error> {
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

    fn insert(&mut self, overlay: u32, slot: u32, asset: &AssetHandle, flags: u32) -> Placement {
        let handle = Placement { renderer: self.renderer, serial: unique(), overlay, slot };
        let occupants = &mut self.occupants[overlay as usize];
        let position = occupants.partition_point(|occupant| occupant.handle.slot < slot);
        let first = overlay * self.slots_per_overlay + slot;
        occupants
            .insert(position, Occupant { handle, asset: asset.clone(), first, flags, sent_flags: flags });
        self.changed = true;
        handle
    }
}

impl Renderer {
    /// Places an asset in the first free run of an overlay's slots: at the origin, with a scale of 1 and
    /// joint coordinates of 0. Its parts' [ids](Self::ids) follow from those slots, and never change.
    pub fn spawn(&mut self, overlay: u32, asset: &AssetHandle) -> Result<Placement, Error> {
        self.overlays.check(overlay)?;
        self.check_asset(asset)?;
        let slot = self.overlays.find_room(overlay, asset.part_count(), None)?;
        self.features = self.features.union(asset.features);
        let placement = self.overlays.insert(overlay, slot, asset, 0);
        self.rest(placement, &[Field::Base, Field::Scale, Field::Joint])?;
        Ok(placement)
    }

    /// Removes a placement.
    pub fn despawn(&mut self, placement: Placement) -> Result<(), Error> {
        let (overlay, position) = self.overlays.find(placement)?;
        self.overlays.occupants[overlay].remove(position);
        self.reset_samples();
        self.overlays.changed = true;
        Ok(())
    }

    /// Swaps a placement's asset, and returns the new placement. That keeps the old one's first slot if it fits
    /// there, and its scale and base (or its first part's pose). Its joint coordinates are 0.
    pub fn replace(&mut self, placement: Placement, asset: &AssetHandle) -> Result<Placement, Error> {
        let (overlay, position) = self.overlays.find(placement)?;
        self.check_asset(asset)?;
        let slot = self.overlays.find_room(placement.overlay, asset.part_count(), Some(placement))?;
        let old = &self.overlays.occupants[overlay][position];
        let joint_flags = Field::Joint.given(InputMoment::Open) | Field::Joint.given(InputMoment::Previous);
        let flags = old.flags & !(joint_flags | slot_flags::DIRECT | slot_flags::SAMPLED);
        self.move_slot(old.first, old.first - placement.slot + slot)?;

        self.despawn(placement)?;
        self.features = self.features.union(asset.features);
        let placement = self.overlays.insert(placement.overlay, slot, asset, flags);
        self.rest(placement, &[Field::Joint])?;
        Ok(placement)
    }

    /// Every placement, by overlay and then by slot: the order of the rows that [`All`](super::All) takes.
    pub fn placements(&self) -> impl Iterator<Item = Placement> {
        self.overlays.occupants.iter().flatten().map(|occupant| occupant.handle)
    }

    fn check_asset(&self, asset: &AssetHandle) -> Result<(), Error> {
        self.require_own(asset.store(), "asset was loaded on another device")
    }

    /// Brings the device's copy of the slots up to date.
    pub(super) fn upload_slots(&mut self) -> Result<(), Error> {
        let Overlays { occupants, changed: true, quads, slots_per_overlay, .. } = &mut self.overlays else {
            return Ok(());
        };
        let none = Uint(NONE);
        let pad_to = |quads: &mut Vec<Quad>, slot: usize| {
            while quads.len() < slot * encode(Slot::EMPTY).len() {
                quads.extend(encode(Slot::EMPTY));
            }
        };
        quads.clear();
        let (mut part_rows, mut joint_rows) = ((0..).map(Uint), (0..).map(Uint));
        for (occupant, row) in occupants.iter().flatten().zip(0..) {
            pad_to(quads, occupant.first as usize);
            let mut joints = occupant.asset.joints.iter().peekable();
            for part in 0..occupant.asset.part_count() as u32 {
                quads.extend(encode(Slot {
                    part: Uint(occupant.asset.part_address(part)),
                    first: Uint(occupant.first),
                    flags: Uint(occupant.flags),
                    placement_row: if part == 0 { Uint(row) } else { none },
                    part_row: part_rows.next().unwrap_or(none),
                    joint_row: joints.next_if_eq(&&part).and_then(|_| joint_rows.next()).unwrap_or(none),
                }));
            }
        }
        pad_to(quads, occupants.len() * *slots_per_overlay as usize);
        self.queue.write(Buffer::Slots, 0, quads.as_flattened())?;
        occupants.iter_mut().flatten().for_each(|occupant| occupant.sent_flags = occupant.flags);
        self.overlays.changed = false;
        Ok(())
    }
}
