//! The names of the buffers that kernels read and write.

use crate::Output;

/// A buffer that a kernel can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Buffer {
    /// Scenes, assets, meshes, trees and materials. Every renderer on a device shares it.
    Library,
    /// The texels of images and environment maps, shared likewise. It may be the same memory as the library.
    Textures,
    /// Cameras as the user gave them: shutter close, shutter open, then previous.
    Cameras,
    /// A [`CameraState`](crate::layout::CameraState) for each camera.
    Rigs,
    /// A [`Slot`](crate::layout::Slot) for each slot of each overlay.
    Slots,
    /// A [`SlotPose`](crate::layout::SlotPose) for each motion key and slot, and then a
    /// [`PartState`](crate::layout::PartState) for each slot.
    Poses,
    /// The input of one launch: poses to import, words to patch or rays to cast.
    Input,
    /// A unit vector for each probe, in a camera's frame.
    ProbeDirections,
    /// A [`View`](crate::camera::View) for each time sample and camera.
    Views,
    /// A [`Placed`](crate::layout::Placed) for each time sample and slot.
    Placed,
    /// A [`PartFrame`](crate::layout::PartFrame) for each time sample and slot.
    Frames,
    /// A tree over the parts, for each time sample and overlay.
    PartTrees,
    /// The keys by which those parts are sorted.
    PartOrder,
    /// For each slot, the address of its part's first tree in the next buffer; and then [`DeformTask`](crate::layout::DeformTask)s.
    DeformTasks,
    /// The vertices and the trees of the parts that deform.
    Deformed,
    /// The [bins](crate::trace::bins) of each view.
    Bins,
    /// The [`Light`](crate::layout::Light)s of each overlay, and last of all their [`LightFlags`](crate::kernel::LightFlags).
    Lights,
    /// Words that kernels set on bad input; see [`Fault`](crate::layout::Fault).
    Faults,
    /// The result of a ray cast.
    Answers,
    /// A [`Sensor`](crate::sensor::Sensor) for each camera.
    Sensors,
    /// An [`Atmosphere`](crate::variation::Atmosphere) for each camera.
    Atmospheres,
    /// A [`LightChange`](crate::variation::LightChange) for each camera and light.
    LightChanges,
    /// A [`Look`](crate::variation::Look) for each camera and group.
    Looks,
    /// Sorted pairs of an instance id or a slot and its group, then likewise of a class.
    Subjects,
    /// The planes of the [`film`](crate::film).
    Film,
    /// The samples of one tile.
    Samples,
    /// The [`Media`](crate::material::Media) around each view.
    Media,
    /// The records that the stages of a wavefront pass to one another.
    Paths,
    /// Words for [atomics](crate::lanes::Lanes::atomic), such as the lengths of work queues.
    Counters,
    /// One output, in the caller's [format](crate::OutputFormat).
    Formatted,
    /// An output, for the cameras that have it.
    Output(Output),
}

impl Buffer {
    /// The number of different buffers.
    pub const COUNT: usize = 30 + Output::ALL.len();

    /// Whether one kernel may both read and write it.
    pub const fn is_working(self) -> bool {
        matches!(self, Self::Film | Self::Samples | Self::Paths | Self::Counters)
            || matches!(self, Self::Frames | Self::PartTrees | Self::PartOrder | Self::Bins | Self::Deformed)
    }

    /// A different number below [`COUNT`](Self::COUNT) for each buffer.
    #[inline(always)]
    pub const fn index(self) -> usize {
        match self {
            Self::Library => 0,
            Self::Cameras => 1,
            Self::Rigs => 2,
            Self::Slots => 3,
            Self::Poses => 4,
            Self::Input => 5,
            Self::ProbeDirections => 6,
            Self::Views => 7,
            Self::Placed => 8,
            Self::PartTrees => 9,
            Self::Faults => 10,
            Self::Answers => 11,
            Self::Sensors => 12,
            Self::Atmospheres => 13,
            Self::LightChanges => 14,
            Self::Looks => 15,
            Self::Subjects => 16,
            Self::Film => 17,
            Self::Samples => 18,
            Self::Media => 19,
            Self::Paths => 20,
            Self::Counters => 21,
            Self::Textures => 22,
            Self::Frames => 23,
            Self::PartOrder => 24,
            Self::Bins => 25,
            Self::Lights => 26,
            Self::DeformTasks => 27,
            Self::Deformed => 28,
            Self::Formatted => 29,
            Self::Output(output) => 30 + output as usize,
        }
    }
}
