//! Notices when a driver cuts a kernel's loops short.
//!
//! Old versions of lavapipe, 22.3 among them, allow a group of threads 65,535 loop iterations in all, and then
//! silently leave every loop after one iteration. A final loop of two or three iterations detects that.

use crate::program::{Binary, Expression, Kind, Phi, Program, Statement, Unary};
use bitray_core::Output;
use bitray_core::layout::Buffer;
use bitray_engine::DeviceInfo;
use bitray_engine::backend::WaveControl;

/// The error message for a raised alarm.
pub const CUT_SHORT: &str = "the driver cut a long kernel short, so its results are wrong; \
    update Mesa, take fewer samples or use the cpu backend";

/// On an emulated device, wavefronts are polled to keep each launch below that limit. A browser's emulator has no such
/// limit, and could not be polled.
pub fn wave_control(device: &DeviceInfo) -> WaveControl {
    if device.emulated && !cfg!(target_family = "wasm") {
        WaveControl::Polled
    } else {
        WaveControl::Asynchronous
    }
}

/// Buffers whose argument the alarm can take over. No kernel uses both.
const SPARES: [Buffer; 2] = [Buffer::Answers, Buffer::Output(Output::Rgb)];

/// Appends the detection loop to a program. Returns a buffer that the program did not use, whose first word it now sets
/// if its loops were cut short.
pub fn install(program: &mut Program) -> Option<Buffer> {
    let spare = SPARES.into_iter().find(|buffer| !program.buffers.contains(buffer))?;
    let [zero, one, two] = [0, 1, 2].map(|bits| program.new_value(Kind::U32, Some(bits)));
    let [index, parity, rounds, done, next] = [(); _].map(|()| program.new_value(Kind::U32, None));
    let [unfinished, finished, cut_short] = [(); _].map(|()| program.new_value(Kind::Bool, None));
    let binary = |result, operation, a, b| Statement::Let(result, Expression::Binary(operation, a, b));
    program.body.extend([
        // The trip count depends on the index, so that no compiler can fold the loop.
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
