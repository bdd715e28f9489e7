//! Records that are stored as a structure of arrays.

use super::{Lanes, Uint, lanes};

/// One row of a table in [`Buffer::Paths`](crate::layout::Buffer::Paths).
///
/// A table is stored column by column, so lanes that take neighbouring rows touch neighbouring memory. The width of a
/// column is for the lanes to choose, so only [`Lanes::load_row`] and [`Lanes::store_row`] may touch a table.
#[derive(Clone, Copy)]
pub struct TableRow<L: Lanes> {
    /// The address of the table.
    pub table: Uint<L>,
    /// The number of its rows, which is the same in every lane.
    pub rows: Uint<L>,
    /// The index of this row.
    pub index: Uint<L>,
}

#[lanes]
impl<L: Lanes> TableRow<L> {
    /// The rest of the row, after its first `quads` quads.
    pub fn after(self, quads: u32) -> Self {
        Self { table: self.table + self.rows * quads, ..self }
    }

    /// The address of one of its quads, where each column is a quad wide.
    pub(super) fn quad_address(self, quad: usize) -> Uint<L> {
        self.after(quad as u32).table + self.index
    }
}
