//! What can go wrong.

use bitray_core::{Output, SettingsError};
use bitray_scene::SceneError;

/// Why a request could not be met. Unless it says otherwise, the request changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene or asset cannot be loaded or rendered.
    #[error(transparent)]
    Scene(#[from] SceneError),

    /// A packed scene cannot be read or made.
    #[error("{subject}: {problem}")]
    Packed {
        /// Its file, if it has one.
        subject: String,
        /// What is wrong.
        problem: String,
    },

    /// A checkpoint cannot be resumed.
    #[error("the checkpoint cannot be resumed: {0}")]
    Checkpoint(&'static str),

    /// A backend has no device here.
    #[error("the {backend} backend is not available: {reason}")]
    Unavailable {
        /// The backend's name.
        backend: &'static str,
        /// What is missing.
        reason: String,
    },

    /// A device failed the arithmetic self-test.
    #[error(
        "{device} would not give the same bits as other backends: it gets {check} wrong; choose another backend, or allow inexact output"
    )]
    Inexact {
        /// The device.
        device: String,
        /// The first check that failed.
        check: &'static str,
    },

    /// A driver call failed. The device may be lost: drop its renderers and handles, and open it again.
    /// After a fatal CUDA error, only a new process can use CUDA.
    #[error("{backend} failed: {message}")]
    Driver {
        /// The backend's name.
        backend: &'static str,
        /// The call and its error.
        message: String,
    },

    /// There is not enough memory. A renderer goes on working, but may have lost its last frame, its accumulated
    /// samples and its looks.
    #[error("not enough memory for {purpose} ({:.2} GiB); use fewer or smaller images, or a smaller scene", *bytes as f64 / (1u64 << 30) as f64)]
    OutOfMemory {
        /// What it was for.
        purpose: &'static str,
        /// How much was needed.
        bytes: u128,
    },

    /// A setting or an argument is out of range.
    #[error("{name} is {value}, but must be {requirement}")]
    OutOfRange {
        /// What was set.
        name: &'static str,
        /// What it was set to.
        value: String,
        /// What it has to be.
        requirement: String,
    },

    /// A setting would have no effect, or does not fit the others.
    #[error(transparent)]
    Settings(SettingsError),

    /// An array has the wrong number of elements.
    #[error("expected {expected} {what}, but got {actual}")]
    Length {
        /// What the elements are.
        what: &'static str,
        /// How many there should be.
        expected: usize,
        /// How many there are.
        actual: usize,
    },

    /// An element of an input cannot be rendered.
    #[error("{place}{}{what} {index} is not valid: it is {value}, but must be {requirement}", if place.is_empty() { "" } else { ": " })]
    Invalid {
        /// What the element is.
        what: &'static str,
        /// Its index.
        index: usize,
        /// The world and the part, or the camera, that it is for; empty where its index says that.
        place: String,
        /// The element.
        value: String,
        /// What it has to be.
        requirement: &'static str,
    },

    /// A camera turned out to be bad on the device. It saw nothing, and the rest of the frame is good.
    #[error(
        "camera {camera} saw nothing: it is not finite or has no image plane, at shutter close or during the exposure"
    )]
    BlindCamera {
        /// One of the cameras at fault.
        camera: u32,
    },

    /// A pose turned out to be bad on the device. Its part was hidden, and the rest of the frame is good.
    #[error(
        "slot {slot} of overlay {overlay} was hidden: its pose, scale, joint coordinate, size, colour, choice or a vertex is not valid, or flattens its shape, or puts it out of range"
    )]
    HiddenPart {
        /// One of the overlays at fault.
        overlay: u32,
        /// The slot in it.
        slot: u32,
    },

    /// A variation turned out to be bad on the device. It was left out, and the rest of the frame is good.
    #[error(
        "camera {camera} has a look, a light change or an atmosphere that is not valid, and was left out"
    )]
    BadVariation {
        /// One of the cameras at fault.
        camera: u32,
    },

    /// A value for an overlay's light turned out to be bad on the device. The light kept its old one.
    #[error(
        "light {light} of overlay {overlay} was given a position, direction or intensity that is not valid"
    )]
    BadLight {
        /// One of the overlays at fault.
        overlay: u32,
        /// The light in it.
        light: u32,
    },

    /// A ray to cast turned out to be bad on the device. It hit nothing, and the others are good.
    #[error("ray {ray} hit nothing: it is not finite, has no direction, or names no camera")]
    BadRay {
        /// One of the rays at fault.
        ray: u32,
    },

    /// A ray met more than a limit allows, so some of a camera's colour is wrong. The rest of the frame is good.
    #[error("a ray of camera {camera} went through more than {most} {what}, so some of its pixels are wrong")]
    TooDeep {
        /// One of the cameras at fault.
        camera: u32,
        /// What it met.
        what: &'static str,
        /// The limit.
        most: u32,
    },

    /// An overlay has no room for an asset.
    #[error(
        "overlay {overlay} has no {parts} free slots in a row; despawn something or raise slots_per_overlay"
    )]
    OverlayFull {
        /// The overlay's index.
        overlay: u32,
        /// The number of parts in the asset.
        parts: usize,
    },

    /// The flag given to [`Renderer::cancel_on`](crate::Renderer::cancel_on) was set. There is no frame.
    #[error("the work was cancelled")]
    Cancelled,

    /// A placement was used after it was despawned or replaced.
    #[error("the placement was despawned or replaced")]
    StaleHandle,

    /// A handle was used with something that did not make it.
    #[error("the {0}")]
    ForeignHandle(&'static str),

    /// A frame was asked for an output that no camera has.
    #[error(
        "the frame has no output {0}; add it to the outputs in the settings, and leave it among those of at least one camera"
    )]
    MissingOutput(Output),

    /// A call does not fit the settings or the state that it meets. It would fail on every backend.
    #[error("{0}")]
    Misuse(&'static str),

    /// This backend, device or build lacks a capability that the call needs.
    #[error("{0}")]
    Unsupported(&'static str),
}

impl From<SettingsError> for Error {
    fn from(error: SettingsError) -> Self {
        let (name, value, requirement) = match error {
            SettingsError::Count { name, value, least, most } => {
                (name, value.to_string(), format!("from {least} to {most}"))
            }
            SettingsError::Number { name, value, requirement } => {
                (name, value.to_string(), requirement.into())
            }
            SettingsError::Clip { near, far } => {
                ("far", far.to_string(), format!("beyond the near clip, {near}"))
            }
            SettingsError::Unsupported(reason) => return Self::Misuse(reason),
            _ => return Self::Settings(error),
        };
        Self::OutOfRange { name, value, requirement }
    }
}

impl Error {
    /// Whether the device met a bad input or a limit, and finished the frame all the same.
    pub fn is_fault(&self) -> bool {
        matches!(
            self,
            Self::BlindCamera { .. }
                | Self::HiddenPart { .. }
                | Self::BadVariation { .. }
                | Self::BadLight { .. }
                | Self::BadRay { .. }
                | Self::TooDeep { .. }
        )
    }

    /// This error, with what an invalid element is for, given its index.
    pub(crate) fn located(mut self, locate: impl FnOnce(usize) -> String) -> Self {
        if let Self::Invalid { index, place, .. } = &mut self {
            *place = locate(*index);
        }
        self
    }

    /// `Ok` if `holds`, and otherwise that `name` is out of range.
    pub(crate) fn require(
        holds: bool,
        name: &'static str,
        value: impl std::fmt::Display,
        requirement: impl std::fmt::Display,
    ) -> Result<(), Self> {
        if holds {
            return Ok(());
        }
        Err(Self::OutOfRange { name, value: value.to_string(), requirement: requirement.to_string() })
    }
}
