//! Other libraries' arrays, kept alive until a GPU has finished with them.

use crate::array::Memory;
use crate::error::Outcome;
use crate::process::Local;
use bitray_gpu::cuda::{Exchange, Fence};
use std::collections::VecDeque;
use std::sync::Arc;

/// The most calls for which a borrowed array is kept before the host waits for the GPU.
const DEPTH: usize = 32;

struct Loan {
    /// Frames keep this after it is reused. That only moves it later, so it still follows their launch.
    fence: Arc<Local<Fence>>,
    arrays: Vec<Arc<Memory>>,
}

pub struct Loans {
    pub exchange: Exchange,
    /// Oldest first.
    ring: VecDeque<Loan>,
}

impl Loans {
    pub fn new(exchange: Exchange) -> Outcome<Self> {
        let loan = |_| Ok(Loan { fence: Arc::new(Local::new(exchange.fence()?)), arrays: Vec::new() });
        Ok(Self { ring: (0..DEPTH).map(loan).collect::<Outcome<_>>()?, exchange })
    }

    /// Follows the renderer's work so far with a fence. Until then, borrowed ones of these arrays stay alive and
    /// their owners' later work waits.
    pub fn close<'a>(
        &mut self,
        arrays: impl Iterator<Item = &'a Arc<Memory>>,
    ) -> Outcome<&Arc<Local<Fence>>> {
        if !self.ring[0].arrays.is_empty() {
            self.ring[0].fence.get()?.wait()?;
        }
        self.release()?;
        self.ring.rotate_left(1);
        let loan = &mut self.ring[DEPTH - 1];
        loan.arrays.extend(arrays.filter(|array| array.is_borrowed).cloned());
        let fence = loan.fence.get()?;
        self.exchange.place(fence)?;
        if !loan.arrays.is_empty() {
            self.exchange.hold_others(fence)?;
        }
        Ok(&loan.fence)
    }

    /// The fence behind the latest work.
    pub fn latest(&self) -> Outcome<&Fence> {
        Ok(self.ring[DEPTH - 1].fence.get()?)
    }

    /// Lets go of the arrays that the GPU has finished with.
    pub fn release(&mut self) -> Outcome<()> {
        for loan in self.ring.iter_mut().filter(|loan| !loan.arrays.is_empty()) {
            if loan.fence.get()?.is_pending()? {
                break;
            }
            loan.arrays.clear();
        }
        Ok(())
    }
}
