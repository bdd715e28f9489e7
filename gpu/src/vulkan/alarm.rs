//! Notices when a driver cuts a kernel's loops short.
//!
//! Old versions of lavapipe, 22.3 among them, allow a group of threads 65,535 rounds of all its loops together,
//! and then silently leave every loop after one round. A last loop of two or three rounds shows whether they did.

use super::device::Device;
use super::error::driver;
use super::memory::{Allocation, Place};
use crate::program::{Binary, Expression, Kind, Phi, Program, Statement, Unary, Value};
use bitray_core::layout::Buffer;
use bitray_engine::Error;
use std::sync::Arc;

/// A word that kernels set and the host reads.
pub struct Alarm(Allocation);

impl Alarm {
    pub fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let mut alarm = Self(Allocation::new(device, Place::Download, 1, "a queue")?);
        // SAFETY: no kernel has its address yet.
        unsafe { alarm.word().write(0) };
        Ok(alarm)
    }

    pub fn address(&self) -> u64 {
        self.0.address
    }

    fn word(&mut self) -> *mut u32 {
        self.0.mapping().cast().as_ptr()
    }

    /// Fails if it was set, and resets it.
    ///
    /// # Safety
    /// Every kernel that has its address must have finished.
    pub unsafe fn take(&mut self) -> Result<(), Error> {
        const CUT_SHORT: &str = "the driver cut a long kernel short, so its results are wrong; \
            update Mesa, take fewer samples or use the cpu backend";
        // SAFETY: the caller vouches that the device is not using the word.
        let was_set = unsafe { self.word().replace(0) } != 0;
        if was_set { Err(driver(CUT_SHORT.into())) } else { Ok(()) }
    }
}

/// Appends the last loop to a program. Returns a buffer that it did not use, whose name now means the alarm.
pub fn install(program: &mut Program) -> Option<Buffer> {
    let spare =
        [Buffer::Answers, Buffer::Cameras].into_iter().find(|buffer| !program.buffers.contains(buffer))?;
    let [zero, one, two] = [0, 1, 2].map(|bits| value(program, Kind::U32, Some(bits)));
    let [index, parity, rounds, done, next] = [(); _].map(|()| value(program, Kind::U32, None));
    let [unfinished, finished, cut_short] = [(); _].map(|()| value(program, Kind::Bool, None));
    let binary = |result, operation, a, b| Statement::Let(result, Expression::Binary(operation, a, b));
    program.body.extend([
        // The number of rounds depends on the index, so that no compiler can work the loop out.
        Statement::Let(index, Expression::Index),
        binary(parity, Binary::BitAnd, index, one),
        binary(rounds, Binary::WrappingAdd, parity, two),
        Statement::Loop {
            phis: vec![Phi { result: done, before: zero, after: next }],
            head: vec![binary(unfinished, Binary::Below, done, rounds)],
            condition: unfinished,
            body: vec![binary(next, Binary::WrappingAdd, done, one)],
        },
        binary(finished, Binary::Same, done, rounds),
        Statement::Let(cut_short, Expression::Unary(Unary::Not, finished)),
        Statement::If {
            condition: cut_short,
            body: vec![Statement::Store { buffer: spare, word: zero, values: vec![one] }],
            phis: Vec::new(),
        },
    ]);
    program.buffers.push(spare);
    program.written.push(spare);
    Some(spare)
}

fn value(program: &mut Program, kind: Kind, constant: Option<u32>) -> Value {
    program.kinds.push(kind);
    program.constants.push(constant);
    Value(program.kinds.len() as u32 - 1)
}
