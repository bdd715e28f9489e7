//! Turns the recording of a pure function into a [`ShaderProgram`], by allocating a register to each SSA value.

use super::tape::{Tape, with_tape};
use super::{Recorder, prune::prune};
use crate::program::{Expression, Kind, MAX_NESTING, Phi, Program, Statement, Value, for_each_statement};
use bitray_core::lanes::{State, Uint};
use bitray_core::layout::Buffer;
use bitray_core::shader::{MASK_REGISTERS, MAX_ARGUMENT_WORDS, Operand, ShaderProgram, Step, WORD_REGISTERS};
use bitray_engine::Error;
use std::collections::{HashMap, HashSet};
use std::sync::{LazyLock, Mutex, PoisonError};

const IMPURE: Error = Error::Misuse(
    "a shader program may not use buffers, parameters, stacks or votes; pass what it needs as its input",
);
const TOO_LARGE: Error = Error::Unsupported(
    "a shader program holds more values at once than there are registers; compute each nearer to where it is used",
);
const ESCAPED: Error = Error::Misuse(
    "a shader program uses a value outside the branch or loop that made it; return it from `when` or `repeat`",
);

/// Records a pure function, so that any lanes can run it. It needs no GPU.
///
/// Each distinct shader program stays in memory until the process ends; recording it again takes no more.
///
/// # Errors
///
/// If the function uses buffers, parameters, stacks or votes, holds too many values at once, nests deeper than
/// [`MAX_NESTING`], or takes or returns more than [`MAX_ARGUMENT_WORDS`] words.
pub fn record_shader<I: State<Recorder>, O: State<Recorder>>(
    body: impl FnOnce(Recorder, I) -> O,
) -> Result<ShaderProgram, Error> {
    at_most("the number of words in a shader program's input", I::WORDS, MAX_ARGUMENT_WORDS)?;
    at_most("the number of words in a shader program's output", O::WORDS, MAX_ARGUMENT_WORDS)?;
    let outer = with_tape(|tape| std::mem::replace(tape, Tape::new()));
    let zero = Uint::<Recorder>::from(0);
    let inputs: Vec<_> = (0..I::WORDS).map(|_| Uint(with_tape(|tape| tape.fresh_like(zero.0)))).collect();
    let mut outputs = vec![zero; O::WORDS];
    body(Recorder(()), I::from_words(&inputs)).to_words(&mut outputs);
    let program = with_tape(|tape| std::mem::replace(tape, outer)).finish();
    let [inputs, outputs] =
        [inputs, outputs].map(|words| words.iter().map(|word| word.0).collect::<Vec<_>>());
    assemble(program, zero.0, &inputs, &outputs)
}

fn at_most(name: &'static str, value: usize, most: usize) -> Result<(), Error> {
    if value > most {
        return Err(Error::OutOfRange {
            name,
            value: value.to_string(),
            requirement: format!("{most} at most"),
        });
    }
    Ok(())
}

fn assemble(
    mut program: Program,
    zero: Value,
    inputs: &[Value],
    outputs: &[Value],
) -> Result<ShaderProgram, Error> {
    if !is_pure(&program) {
        return Err(IMPURE);
    }
    // A temporary store keeps the outputs live through dead-code removal.
    program.body.push(Statement::Store { buffer: Buffer::Answers, word: zero, values: outputs.to_vec() });
    let mut program = prune(program);
    program.body.pop();
    let nesting = program.nesting(&program.body);
    at_most("the nesting of a shader program's branches and loops", nesting, MAX_NESTING)?;

    let mut assembler = Assembler::new(&program, inputs, outputs);
    assembler.block(&program.body)?;
    let outputs = outputs.iter().map(|&value| assembler.read(value)).collect::<Result<_, _>>()?;
    let (steps, outputs) = intern((assembler.steps, outputs));
    Ok(ShaderProgram::new(inputs.len(), steps, outputs, nesting))
}

fn is_pure(program: &Program) -> bool {
    use Expression::{Binary, LooseFma, Select, Unary};
    !program.has_statement(|statement| match statement {
        Statement::Let(_, Unary(..) | Binary(..) | LooseFma(..) | Select(..)) => false,
        _ => !matches!(statement, Statement::If { .. } | Statement::Loop { .. }),
    })
}

/// A shader program's steps and outputs.
type Code = (Vec<Step>, Vec<Operand>);

fn intern(code: Code) -> &'static Code {
    static KEPT: LazyLock<Mutex<HashSet<&'static Code>>> = LazyLock::new(Mutex::default);
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.get(&code).copied().unwrap_or_else(|| {
        let code = &*Box::leak(Box::new(code));
        kept.insert(code);
        code
    })
}

struct Assembler<'a> {
    program: &'a Program,
    /// How many places in the program read each value.
    reads: HashMap<Value, usize>,
    /// The register of each value that is in scope.
    registers: HashMap<Value, u8>,
    /// For each word register and then each mask register, the reads still to come. With none it is free.
    pending: [usize; WORD_REGISTERS + MASK_REGISTERS],
    steps: Vec<Step>,
}

impl<'a> Assembler<'a> {
    fn new(program: &'a Program, inputs: &[Value], outputs: &[Value]) -> Self {
        let mut reads = HashMap::new();
        let mut count = |value| *reads.entry(value).or_default() += 1;
        outputs.iter().copied().for_each(&mut count);
        for_each_statement(&program.body, &mut |statement| match statement {
            Statement::Let(_, expression) => expression.operands().for_each(&mut count),
            Statement::If { condition, phis, .. } | Statement::Loop { condition, phis, .. } => {
                phis.iter().flat_map(|phi| [phi.before, phi.after]).chain([*condition]).for_each(&mut count);
            }
            _ => {}
        });
        let pending =
            std::array::from_fn(|k| inputs.get(k).and_then(|input| reads.get(input)).map_or(0, |&n| n));
        Self {
            program,
            reads,
            registers: inputs.iter().copied().zip(0..).collect(),
            pending,
            steps: Vec::new(),
        }
    }

    fn is_mask(&self, value: Value) -> bool {
        self.program.kind(value) == Kind::Bool
    }

    /// The part of `pending` for the registers that can hold a value.
    fn bank(&mut self, value: Value) -> &mut [usize] {
        let is_mask = self.is_mask(value);
        let (words, masks) = self.pending.split_at_mut(WORD_REGISTERS);
        if is_mask { masks } else { words }
    }

    /// Allocates a register that can hold `value`, until it has been read `reads` times.
    fn reserve(&mut self, value: Value, reads: usize) -> Result<u8, Error> {
        let bank = self.bank(value);
        let register = bank.iter().position(|&pending| pending == 0).ok_or(TOO_LARGE)?;
        bank[register] = reads;
        Ok(register as u8)
    }

    fn define(&mut self, value: Value) -> Result<u8, Error> {
        let register = self.reserve(value, self.reads[&value])?;
        self.registers.insert(value, register);
        Ok(register)
    }

    fn read(&mut self, value: Value) -> Result<Operand, Error> {
        if let Some(bits) = self.program.constant(value) {
            return Ok(Operand::Constant(bits));
        }
        let register = *self.registers.get(&value).ok_or(ESCAPED)?;
        Ok(self.release(value, register))
    }

    /// Counts one read of a register.
    fn release(&mut self, value: Value, register: u8) -> Operand {
        self.bank(value)[usize::from(register)] -= 1;
        Operand::Register(register)
    }

    fn copy(&mut self, value: Value, to: u8, from: Operand) {
        if from != Operand::Register(to) {
            self.steps.push(if self.is_mask(value) {
                Step::CopyMask(to, from)
            } else {
                Step::CopyWord(to, from)
            });
        }
    }

    fn block(&mut self, block: &[Statement]) -> Result<(), Error> {
        block.iter().try_for_each(|statement| match statement {
            Statement::Let(value, expression) => self.compute(*value, *expression),
            Statement::If { condition, body, phis } => self.branch(*condition, body, phis),
            Statement::Loop { phis, head, condition, body } => self.repeat(phis, head, *condition, body),
            _ => Err(IMPURE),
        })
    }

    fn compute(&mut self, value: Value, expression: Expression) -> Result<(), Error> {
        // Reading first lets the result take an operand's register.
        let operands = expression.operands().map(|value| self.read(value)).collect::<Result<Vec<_>, _>>()?;
        let to = self.define(value)?;
        self.steps.push(match (expression, &operands[..]) {
            (Expression::Unary(operation, _), &[a]) => Step::Unary(to, operation, a),
            (Expression::Binary(operation, ..), &[a, b]) => Step::Binary(to, operation, a, b),
            (Expression::LooseFma(..), &[a, b, c]) => Step::LooseFma(to, a, b, c),
            (Expression::Select(..), &[mask, a, b]) => Step::Select(to, mask, a, b),
            _ => return Err(IMPURE),
        });
        Ok(())
    }

    fn branch(&mut self, condition: Value, body: &[Statement], phis: &[Phi]) -> Result<(), Error> {
        self.enter(phis)?;
        let (condition, start) = (self.read(condition)?, self.steps.len());
        self.scoped(body, |this| this.advance(phis))?;
        self.steps.insert(start, Step::When { condition, body: self.steps.len() - start });
        Ok(())
    }

    fn repeat(
        &mut self,
        phis: &[Phi],
        head: &[Statement],
        condition: Value,
        body: &[Statement],
    ) -> Result<(), Error> {
        self.enter(phis)?;
        // The next iteration reads live values again, so they keep their registers until the loop ends.
        let held: Vec<_> = (0..self.pending.len()).filter(|&k| self.pending[k] > 0).collect();
        held.iter().for_each(|&k| self.pending[k] += 1);
        let start = self.steps.len();
        let condition = self.scoped(head, |this| this.read(condition))?;
        let middle = self.steps.len();
        self.scoped(body, |this| this.advance(phis))?;
        self.steps
            .insert(start, Step::Repeat { head: middle - start, condition, body: self.steps.len() - middle });
        held.iter().for_each(|&k| self.pending[k] -= 1);
        Ok(())
    }

    /// Assembles a block, and runs `end` before the block's values go out of scope.
    fn scoped<T>(
        &mut self,
        block: &[Statement],
        end: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let outside = self.registers.clone();
        self.block(block)?;
        let result = end(self);
        self.registers = outside;
        result
    }

    /// Gives each phi a register, initialised to its value before the body.
    fn enter(&mut self, phis: &[Phi]) -> Result<(), Error> {
        for phi in phis {
            let (from, to) = (self.read(phi.before)?, self.define(phi.result)?);
            self.copy(phi.result, to, from);
        }
        Ok(())
    }

    /// Sets all phis to their values after the body, as a parallel copy.
    fn advance(&mut self, phis: &[Phi]) -> Result<(), Error> {
        // A phi whose source is another phi goes through a temporary, since that source is about to be overwritten.
        let mut aside = HashMap::new();
        for phi in phis {
            if phi.after != phi.result && phis.iter().any(|other| other.result == phi.after) {
                let (to, from) = (self.reserve(phi.result, 1)?, self.read(phi.after)?);
                self.copy(phi.result, to, from);
                aside.insert(phi.result, to);
            }
        }
        for phi in phis {
            let from = match aside.get(&phi.result) {
                Some(&register) => self.release(phi.result, register),
                None => self.read(phi.after)?,
            };
            self.copy(phi.result, self.registers[&phi.result], from);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_code_is_kept_once() {
        let kept = |bits| intern((Vec::new(), vec![Operand::Constant(bits)]));
        assert!(std::ptr::eq(kept(1), kept(1)));
        assert_ne!(kept(1), kept(2));
    }
}
