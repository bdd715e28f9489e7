//! The updates that threads may make to one word at the same time.

/// An indivisible update of an unsigned word. The word's final value does not depend on the order of the updates,
/// if they are all of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// Wrapping addition.
    Add,
    /// The unsigned minimum.
    Min,
    /// Bitwise or.
    Or,
}

impl Atomic {
    /// What a word that held `old` becomes.
    #[inline]
    pub fn apply(self, old: u32, value: u32) -> u32 {
        match self {
            Self::Add => old.wrapping_add(value),
            Self::Min => old.min(value),
            Self::Or => old | value,
        }
    }
}
