//! A rendered frame, in host memory.

use crate::backend::Queue;
use crate::{Error, Settings};
use bitray_core::layout::Buffer;
use bitray_core::{Output, Outputs};
use std::ops::Range;

/// The outputs of the last launch. Each is dense, camera by camera and row by row; see [`Output`].
///
/// An output holds only the cameras that have it, in order. The accessors panic on one that no camera has; where
/// that is not a bug, look in [`outputs`](Self::outputs) first, or use [`try_words`](Self::try_words).
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub(crate) queue: &'a dyn Queue,
    pub(crate) settings: &'a Settings,
    pub(crate) layout: &'a FrameLayout,
}

/// Which cameras the last launch put into each output.
#[derive(Default)]
pub(crate) struct FrameLayout {
    pub cameras: [Vec<u32>; Output::ALL.len()],
    /// The outputs in host memory, if the batch was rendered in parts and they are no longer on the device.
    pub gathered: Option<[Vec<u32>; Output::ALL.len()]>,
}

impl FrameLayout {
    pub fn words(&self, settings: &Settings, output: Output) -> usize {
        self.cameras[output as usize].len() * settings.elements(output) * output.words()
    }

    /// The range of an output's words that belongs to a range of cameras.
    pub fn words_of(&self, settings: &Settings, output: Output, cameras: Range<u32>) -> Range<usize> {
        let rows = |end: u32| self.cameras[output as usize].partition_point(|&camera| camera < end);
        let length = settings.elements(output) * output.words();
        rows(cameras.start) * length..rows(cameras.end) * length
    }

    /// Whether the device holds only the last part of the frame, and of its film.
    pub fn is_in_parts(&self) -> bool {
        self.gathered.is_some()
    }

    /// The buffers that hold the outputs on the device, and their lengths.
    pub fn on_device(&self, settings: &Settings) -> impl Iterator<Item = (Buffer, usize)> {
        let outputs = if self.is_in_parts() { Outputs::default() } else { self.outputs() };
        outputs.iter().map(|output| (Buffer::Output(output), self.words(settings, output)))
    }

    pub fn outputs(&self) -> Outputs {
        Output::ALL.into_iter().filter(|&output| !self.cameras[output as usize].is_empty()).collect()
    }
}

macro_rules! accessors {
    ($($name:ident: $output:ident as $type:ty,)*) => {$(
        #[doc = concat!("[`Output::", stringify!($output), "`].")]
        ///
        /// # Panics
        /// If no camera has it.
        #[track_caller]
        pub fn $name(&self) -> &'a [$type] {
            bytemuck::cast_slice(self.words(Output::$output))
        }
    )*};
}

impl<'a> Frame<'a> {
    accessors! {
        rgb: Rgb as [u8; 4],
        rgb_float: RgbFloat as [f32; 3],
        depth: Depth as f32,
        range: Range as f32,
        instance: Instance as u32,
        semantic: Semantic as u32,
        normals: Normals as [f32; 3],
        flow_backward: FlowBackward as [f32; 2],
        flow_forward: FlowForward as [f32; 2],
        flow_backward_status: FlowBackwardStatus as u32,
        flow_forward_status: FlowForwardStatus as u32,
        probe_distance: ProbeDistance as f32,
        probe_hit: ProbeHit as u32,
        points: Points as [f32; 3],
        camera_points: CameraPoints as [f32; 3],
        radiance: Radiance as [f32; 3],
        alpha: Alpha as f32,
        albedo: Albedo as [f32; 3],
        shading_normals: ShadingNormals as [f32; 3],
        variance: Variance as [f32; 3],
        diverged: Diverged as u32,
    }

    /// The settings that it was rendered with.
    pub fn settings(&self) -> &'a Settings {
        self.settings
    }

    /// The outputs that any camera has.
    pub fn outputs(&self) -> Outputs {
        self.layout.outputs()
    }

    /// The cameras in an output, in order.
    pub fn cameras(&self, output: Output) -> &'a [u32] {
        &self.layout.cameras[output as usize]
    }

    /// An output as 32-bit words.
    ///
    /// # Panics
    /// If no camera has it.
    #[track_caller]
    pub fn words(&self, output: Output) -> &'a [u32] {
        match self.try_words(output) {
            Ok(words) => words,
            // A closure would hide the caller's location.
            Err(error) => panic!("{error}"),
        }
    }

    /// An output as 32-bit words, or [`Error::MissingOutput`] if no camera has it.
    pub fn try_words(&self, output: Output) -> Result<&'a [u32], Error> {
        if self.cameras(output).is_empty() {
            return Err(Error::MissingOutput(output));
        }
        let words = match &self.layout.gathered {
            Some(gathered) => &gathered[output as usize],
            None => self.queue.downloaded(Buffer::Output(output)),
        };
        Ok(&words[..self.layout.words(self.settings, output)])
    }

    /// One camera's part of an output, if it has one.
    pub fn camera_words(&self, output: Output, camera: u32) -> Option<&'a [u32]> {
        let row = self.cameras(output).binary_search(&camera).ok()?;
        self.words(output).chunks_exact(self.settings.elements(output) * output.words()).nth(row)
    }

    /// An output's shape as an array of its [elements](Output::element).
    pub fn shape(&self, output: Output) -> Vec<usize> {
        self.settings.shape(output, self.cameras(output).len()).collect()
    }

    /// The 64-bit XXH3 hash of an output's bytes.
    ///
    /// # Panics
    /// If no camera has it.
    #[track_caller]
    pub fn hash(&self, output: Output) -> u64 {
        xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(self.words(output)))
    }
}

impl std::fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Frame").field("settings", self.settings).finish_non_exhaustive()
    }
}
