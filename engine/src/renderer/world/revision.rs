//! Change tracking. No part of a world can be changed without advancing the world's revision.

use std::ops::Deref;

/// Counts the changes to a world. Whatever is derived from it notes a revision, and is stale once that differs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revision(u64);

/// A part of a world. It can be read freely, but written only through [`edit`](Self::edit).
#[derive(Default)]
pub struct Tracked<T> {
    value: T,
    changed_at: Revision,
}

impl<T> Tracked<T> {
    pub fn new(value: T) -> Self {
        Self { value, changed_at: Revision::default() }
    }

    /// Advances the world's revision, and stamps this part with it.
    pub fn edit(&mut self, revision: &mut Revision) -> &mut T {
        revision.0 += 1;
        self.changed_at = *revision;
        &mut self.value
    }

    /// The world's revision when this part was last edited.
    pub fn changed_at(&self) -> Revision {
        self.changed_at
    }
}

impl<T> Deref for Tracked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
