//! What can go wrong with a scene.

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
}
