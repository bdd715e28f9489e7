//! The device's table of what is in each slot of the overlays.

use super::overlays::Overlays;
use super::revision::{Revision, Tracked};
use crate::Error;
use crate::backend::Queue;
use bitray_core::lanes::Uint;
use bitray_core::layout::{Buffer, NONE, Quad, Slot, encode, slot_flags};

#[derive(Default)]
pub struct SlotTable {
    /// The revision of the overlays that the device has.
    uploaded: Option<Revision>,
    /// The first slot of each placement there, and its flags.
    uploaded_flags: Vec<[u32; 2]>,
    /// The revision of the flags that those were last compared with.
    compared: Option<Revision>,
    /// Whether any placement there follows a base and joints.
    pub has_joints: bool,
    quads: Vec<Quad>,
}

impl SlotTable {
    /// Uploads the table if it is stale. `flags` has each placement's flags at the index of its first slot.
    pub fn upload(
        &mut self,
        queue: &mut dyn Queue,
        overlays: &Tracked<Overlays>,
        flags: &Tracked<Vec<u32>>,
    ) -> Result<(), Error> {
        // Compare values as well as revisions, because a typical frame clears a flag and sets it again.
        let is_edited = self.compared.replace(flags.changed_at()) != Some(flags.changed_at());
        if is_edited && self.uploaded_flags.iter().any(|&[first, uploaded]| flags[first as usize] != uploaded)
        {
            self.uploaded = None;
        }
        self.upload_rows(queue, overlays, flags)
    }

    /// Like [`upload`](Self::upload), but it may leave stale flags. An import reads only each slot's row indices.
    pub fn upload_rows(
        &mut self,
        queue: &mut dyn Queue,
        overlays: &Tracked<Overlays>,
        flags: &[u32],
    ) -> Result<(), Error> {
        if self.uploaded != Some(overlays.changed_at()) {
            self.encode(overlays, flags);
            queue.write(Buffer::Slots, 0, self.quads.as_flattened())?;
            self.uploaded = Some(overlays.changed_at());
        }
        Ok(())
    }

    fn encode(&mut self, overlays: &Overlays, flags: &[u32]) {
        self.quads.clear();
        self.uploaded_flags.clear();
        let none = Uint(NONE);
        let (mut part_rows, mut joint_rows) = ((0..).map(Uint), (0..).map(Uint));
        for (occupant, row) in overlays.all().zip(0..) {
            let flags = flags[occupant.first as usize];
            self.uploaded_flags.push([occupant.first, flags]);
            self.pad_to(occupant.first as usize);
            let mut joints = occupant.asset.joints.iter().peekable();
            for part in 0..occupant.asset.part_count() as u32 {
                self.quads.extend(encode(Slot {
                    part: Uint(occupant.asset.part_address(part)),
                    first: Uint(occupant.first),
                    flags: Uint(flags),
                    parts: Uint(occupant.asset.part_count() as u32),
                    placement_row: if part == 0 { Uint(row) } else { none },
                    part_row: part_rows.next().unwrap_or(none),
                    joint_row: joints.next_if_eq(&&part).and_then(|_| joint_rows.next()).unwrap_or(none),
                }));
            }
        }
        self.has_joints = self.uploaded_flags.iter().any(|&[_, flags]| flags & slot_flags::DIRECT == 0);
        self.pad_to(overlays.slot_count());
    }

    fn pad_to(&mut self, slot: usize) {
        while self.quads.len() < slot * encode(Slot::EMPTY).len() {
            self.quads.extend(encode(Slot::EMPTY));
        }
    }
}
