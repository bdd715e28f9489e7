//! How SPIR-V and WGSL shaders spread a launch over workgroups.

/// The number of threads in a workgroup. They have consecutive indices.
pub const WORKGROUP_THREADS: u32 = 128;

/// The columns and rows of workgroups that cover `threads` indices.
pub fn workgroups(threads: u32) -> [u32; 2] {
    // Every device allows rows this long, and with a power of two no index of the grid wraps around.
    const MAX_COLUMNS: u32 = 1 << 15;
    let groups = threads.div_ceil(WORKGROUP_THREADS);
    let rows = groups.div_ceil(MAX_COLUMNS).max(1);
    [groups.div_ceil(rows), rows]
}
