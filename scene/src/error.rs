//! What can go wrong with a scene.

use std::path::PathBuf;

/// A scene or asset that cannot be loaded or rendered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// A value is out of range or inconsistent with another.
    #[error("{subject}: {problem}")]
    Invalid {
        /// The instance, part or light at fault.
        subject: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A file is missing, broken, beyond the limits or of an unsupported kind.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file that was asked for, or `<bytes>` for data in memory.
        path: PathBuf,
        /// What is wrong with it or with a file that it refers to, on one line.
        problem: String,
    },
}
