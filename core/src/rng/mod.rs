//! Random numbers: the portable xorshift32 of RLtools, and the hashed streams that rendering uses.

mod hashed;
mod normal;
mod xorshift;

pub use hashed::HashedStream;
pub use normal::Normal;
pub use xorshift::{ArrayEngine, Xorshift32};
