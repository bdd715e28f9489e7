//! How deep the stack has been. The start-up code paints it, and this finds the last of the paint.

unsafe extern "C" {
    /// The linker's names for its top and its bottom.
    static _stack_start: u32;
    static _stack_end: u32;
}

/// The most bytes that the stack has held, and the bytes that it has room for.
pub fn usage() -> (usize, usize) {
    let (bottom, top) = ((&raw const _stack_end).addr(), (&raw const _stack_start).addr());
    let is_painted = |&address: &usize| {
        // SAFETY: every word between the two is aligned RAM, and nothing else runs.
        let word = unsafe { core::ptr::with_exposed_provenance::<u32>(address).read_volatile() };
        word == cortex_m_rt::STACK_PAINT_VALUE
    };
    let deepest = (bottom..top).step_by(4).find(|address| !is_painted(address)).unwrap_or(top);
    (top - deepest, top - bottom)
}
