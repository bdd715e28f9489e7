//! The corpus on the reference backends, and answers that owe nothing to the renderer's own code.
//!
//! Equal hashes show that backends agree. These closed forms and `f64` models show that they are right.

mod corpus;
mod spy;
