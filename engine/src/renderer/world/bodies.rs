//! Poses from a simulator's own arrays: positions, rotations, and the index of the body that each part or camera follows.

use super::World;
use super::cameras::CAMERA;
use super::overlays::Occupant;
use super::poses::POSE;
use crate::backend::Queue;
use crate::input::Rule;
use crate::{Error, Input, Motion, Settings};
use bitray_core::kernel::{FrameConstants, Gather, Kernel, Parameters, RotationFormat, is_valid_pose};
use bitray_core::lanes::{Float, Host, Uint};
use bitray_core::layout::{Buffer, NONE};
use bitray_core::xyz::Xyz;
use bitray_core::{Camera, Pose};
use rayon::prelude::*;

/// Checking poses takes longer than a GPU takes to render them, so it runs in parallel, in tasks of this many.
const PIECE: usize = 1 << 12;

/// The rotations of a simulator's bodies.
#[derive(Clone, Copy, Debug)]
pub enum Rotations<'a> {
    /// 3 x 3 matrices, row by row, as MuJoCo's `xmat`.
    Matrices(Motion<'a, [f32; 9]>),
    /// Quaternions of any length but zero, with the scalar part first, as MuJoCo's `xquat`.
    Wxyz(Motion<'a, [f32; 4]>),
    /// The same with the scalar part last, as in Warp, PyBullet and ROS.
    Xyzw(Motion<'a, [f32; 4]>),
}

/// A simulator's arrays, once they are checked.
pub struct Bodies<'a> {
    pub positions: Motion<'a, Xyz>,
    format: RotationFormat,
    /// The numbers of all the rotations.
    rotations: Motion<'a, f32>,
    /// The body of each follower in a world.
    indices: &'a [u32],
    /// The number of bodies in each world.
    count: usize,
}

/// A rule that only counts, since a body that nothing follows may hold anything.
fn counted<T>(plural: &'static str) -> Rule<T> {
    Rule { singular: "", plural, requirement: "", first_invalid: |_| None }
}

impl World {
    pub fn gather_part_poses(
        &mut self,
        queue: &mut dyn Queue,
        positions: Motion<Xyz>,
        rotations: Rotations,
        indices: &[u32],
    ) -> Result<(), Error> {
        self.require_overlays()?;
        let (worlds, slots) = (self.settings.overlays as usize, self.settings.slots_per_overlay as usize);
        let most = format_args!("from 1 to the number of slots in an overlay, {slots}");
        Error::require(
            (1..=slots).contains(&indices.len()),
            "the number of body indices",
            indices.len(),
            most,
        )?;
        self.check_whole_placements(indices)?;
        let bodies = Bodies::new(&self.settings, positions, rotations, indices, worlds)?;
        let locate = |row: usize| self.overlays.locate_slot(row / indices.len(), row % indices.len());
        bodies.check_poses(&self.settings).map_err(|error| error.located(locate))?;
        self.edit_poses(queue).gather(&bodies)
    }

    /// Fails unless each placement follows with all of its parts or with none, and each slot that follows has a part.
    fn check_whole_placements(&self, indices: &[u32]) -> Result<(), Error> {
        let mut before = vec![0];
        before.extend(indices.iter().scan(0, |count, &index| {
            *count += usize::from(index != NONE);
            Some(*count)
        }));
        let (followers_before, mut all) = (|slot: usize| before[slot.min(indices.len())], 0);
        for Occupant { handle, asset, .. } in self.overlays.all() {
            let (first, parts) = (handle.slot() as usize, asset.part_count());
            let followers = followers_before(first + parts) - followers_before(first);
            let whole = format_args!(
                "all {parts} of the placement at slot {first} of overlay {}, or none",
                handle.overlay()
            );
            Error::require(
                followers == 0 || followers == parts,
                "the number of parts with a body",
                followers,
                whole,
            )?;
            all += followers;
        }
        let each = followers_before(indices.len());
        Error::require(
            each > 0 && all == each * self.settings.overlays as usize,
            "the number of body indices",
            each,
            "above 0, with a part in each overlay for each of them",
        )
    }

    pub fn gather_cameras(
        &mut self,
        queue: &mut dyn Queue,
        positions: Motion<Xyz>,
        rotations: Rotations,
        indices: &[u32],
        cameras: &[Camera],
    ) -> Result<(), Error> {
        let count = self.settings.cameras;
        let (each, all) = (indices.len(), count as usize);
        Error::require(
            all.is_multiple_of(each) && !indices.contains(&NONE),
            "the number of body indices",
            indices.iter().filter(|&&index| index != NONE).count(),
            format_args!("the number of cameras in a world, of the {all} in all"),
        )?;
        Input::from(cameras).check(if cameras.len() == all { all } else { each }, &CAMERA)?;
        let bodies = Bodies::new(&self.settings, positions, rotations, indices, all / each)?;
        bodies
            .check_poses(&self.settings)
            .map_err(|error| error.located(|camera| format!("camera {camera}")))?;
        self.cameras.edit(&mut self.revision).note_given(&positions, false);
        if positions.previous.is_some() {
            self.clear_resets();
        }
        bodies.send(queue, (Kernel::GatherCameras, count), self.settings.constants(), cameras)
    }
}

impl<'a> Bodies<'a> {
    /// Fails unless the arrays' lengths suit so many worlds.
    fn new(
        settings: &Settings,
        positions: Motion<'a, Xyz>,
        rotations: Rotations<'a>,
        indices: &'a [u32],
        worlds: usize,
    ) -> Result<Self, Error> {
        let length = positions.close.length();
        Error::require(
            length.is_multiple_of(worlds) && length <= u32::MAX as usize / 16,
            "the number of positions",
            length,
            format_args!("the same for each of the {worlds} worlds"),
        )?;
        let (count, last) =
            (length / worlds, indices.iter().copied().filter(|&index| index != NONE).fold(0, u32::max));
        Error::require((last as usize) < count, "a body's index", last, format_args!("below {count}"))?;
        let (format, rotations) = match rotations {
            Rotations::Matrices(motion) => (RotationFormat::Matrix, motion.flattened()),
            Rotations::Wxyz(motion) => (RotationFormat::Wxyz, motion.flattened()),
            Rotations::Xyzw(motion) => (RotationFormat::Xyzw, motion.flattened()),
        };
        positions.check(settings, length, &counted("positions"))?;
        rotations.check(settings, length * format.words() as usize, &counted("numbers in the rotations"))?;
        if !positions.inputs().map(|(key, _)| key).eq(rotations.inputs().map(|(key, _)| key)) {
            return Err(Error::Misuse("positions and rotations must be given for the same times"));
        }
        Ok(Self { positions, format, rotations, indices, count })
    }

    /// Whether a world's slot or camera follows a body.
    pub fn is_followed(&self, follower: usize) -> bool {
        self.indices.get(follower).is_some_and(|&index| index != NONE)
    }

    /// Has a kernel with so many indices gather from it, at each of its motion keys.
    pub fn send(
        &self,
        queue: &mut dyn Queue,
        (kernel, threads): (fn(RotationFormat) -> Kernel, u32),
        constants: FrameConstants<Host>,
        cameras: &[Camera],
    ) -> Result<(), Error> {
        let followers = self.indices.len();
        let camera_stride = Uint(if cameras.len() > followers { followers as u32 } else { 0 });
        let cameras = bytemuck::cast_slice(cameras);
        let first = followers + cameras.len();
        let starts = [first, first + self.positions.close.length() * 3];
        queue.reserve(Buffer::Input, starts[1] + self.rotations.close.length())?;
        queue.write(Buffer::Input, 0, self.indices)?;
        if !cameras.is_empty() {
            queue.write(Buffer::Input, followers, cameras)?;
        }
        for ((key, positions), (_, rotations)) in self.positions.inputs().zip(self.rotations.inputs()) {
            positions.send(queue, Buffer::Input, starts[0])?;
            rotations.send(queue, Buffer::Input, starts[1])?;
            let [key, followers, bodies, positions, rotations] =
                [key as usize, followers, self.count, starts[0], starts[1]].map(|number| Uint(number as u32));
            let gather = Gather { key, followers, camera_stride, bodies, positions, rotations };
            queue.launch(kernel(self.format), &Parameters::new(threads, constants, gather))?;
        }
        Ok(())
    }

    /// Fails unless each follower gets a valid pose, as far as the host can see and the settings do not flag divergence.
    fn check_poses(&self, settings: &Settings) -> Result<(), Error> {
        if settings.flags_divergence() {
            return Ok(());
        }
        self.positions.inputs().zip(self.rotations.inputs()).try_for_each(|pair| match pair {
            ((_, Input::Host(positions)), (_, Input::Host(rotations))) => self.check(positions, rotations),
            _ => Ok(()),
        })
    }

    fn check(&self, positions: &[Xyz], rotations: &[f32]) -> Result<(), Error> {
        let words = self.format.words() as usize;
        let rotation = |body: usize| &rotations[body * words..][..words];
        let is_valid = |body: usize| {
            let rotation = rotation(body);
            is_valid_pose::<Host>(self.format.pose(positions[body].into(), |k| Float(rotation[k as usize]))).0
        };
        let first_invalid = |world: usize| {
            let body = |follower: usize| world * self.count + self.indices[follower] as usize;
            let follower = (0..self.indices.len())
                .find(|&follower| self.is_followed(follower) && !is_valid(body(follower)))?;
            Some((world * self.indices.len() + follower, body(follower)))
        };
        let mut worlds = 0..positions.len() / self.count;
        let found = match worlds.len() * self.indices.len() {
            ..=PIECE => worlds.find_map(first_invalid),
            _ => {
                worlds.into_par_iter().with_min_len(PIECE / self.indices.len()).find_map_first(first_invalid)
            }
        };
        found.map_or(Ok(()), |(row, body)| {
            let Rule::<Pose> { singular: what, requirement, .. } = POSE;
            let value = format!("{:?} with the rotation {:?}", positions[body], rotation(body));
            Err(Error::Invalid { what, index: row, place: String::new(), value, requirement })
        })
    }
}
