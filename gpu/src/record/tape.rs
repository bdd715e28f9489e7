//! The program being recorded, with value numbering. Drivers do the real optimisation.

use crate::program::{Binary, Expression, Kind, Program, Statement, Unary, Value};
use bitray_core::layout::Buffer;
use std::cell::RefCell;
use std::collections::HashMap;

thread_local! {
    static TAPE: RefCell<Tape> = RefCell::default();
}

/// Runs `action` on this thread's tape. It is thread-local because operators take no argument that could carry it.
pub fn with_tape<T>(action: impl FnOnce(&mut Tape) -> T) -> T {
    TAPE.with_borrow_mut(action)
}

#[derive(Default)]
pub struct Tape {
    program: Program,
    constants: HashMap<(Kind, u32), Value>,
    /// For each result of a bit cast or a `Not`: the operation that undoes it, and the original value.
    inverses: HashMap<(Unary, Value), Value>,
    /// For each result of a `BitAnd` with a constant, that constant.
    masks: HashMap<Value, u32>,
    /// The blocks that are open, outermost first.
    scopes: Vec<Scope>,
    free_stacks: Vec<usize>,
}

#[derive(Default)]
struct Scope {
    statements: Vec<Statement>,
    values: HashMap<Expression, Value>,
    quads: HashMap<(Buffer, Value, u32), [Value; 4]>,
}

impl Tape {
    pub fn new() -> Self {
        Self { scopes: vec![Scope::default()], ..Self::default() }
    }

    pub fn finish(&mut self) -> Program {
        let body = self.close();
        Program { body, ..std::mem::take(self).program }
    }

    pub fn open(&mut self) {
        self.scopes.push(Scope::default());
    }

    pub fn close(&mut self) -> Vec<Statement> {
        self.scopes.pop().expect("a block is open").statements
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("recorded values are only used while recording")
    }

    pub fn push(&mut self, statement: Statement) {
        if matches!(statement, Statement::Loop { .. }) {
            self.scope().quads.clear();
        }
        self.scope().statements.push(statement);
    }

    pub fn fresh_like(&mut self, value: Value) -> Value {
        self.program.new_value(self.program.kind(value), None)
    }

    pub fn known(&self, value: Value) -> Option<u32> {
        self.program.constant(value)
    }

    pub fn constant(&mut self, kind: Kind, bits: u32) -> Value {
        if let Some(&value) = self.constants.get(&(kind, bits)) {
            return value;
        }
        let value = self.program.new_value(kind, Some(bits));
        self.constants.insert((kind, bits), value);
        value
    }

    pub fn define(&mut self, kind: Kind, expression: Expression) -> Value {
        let earlier = self.scopes.iter().find_map(|scope| scope.values.get(&expression)).copied();
        if let Some(value) = earlier.or_else(|| self.simplify(kind, expression)) {
            return value;
        }
        let value = self.program.new_value(kind, None);
        self.push(Statement::Let(value, expression));
        // Read-only buffers never change during a kernel, so their loads can be reused. Stacks and working memory do
        // change, and so does the set of threads in a vote.
        let may_change = match expression {
            Expression::Load(buffer, _) => buffer.is_working(),
            _ => matches!(expression, Expression::Peek(..) | Expression::Vote(_)),
        };
        if !may_change {
            self.scope().values.insert(expression, value);
        }
        if let Expression::Binary(Binary::BitAnd, _, mask) = expression {
            self.masks.extend(self.known(mask).map(|mask| (value, mask)));
        }
        match expression {
            Expression::Unary(Unary::ToBits, source) => {
                self.inverses.insert((Unary::FromBits, value), source)
            }
            Expression::Unary(Unary::FromBits, source) => {
                self.inverses.insert((Unary::ToBits, value), source)
            }
            Expression::Unary(Unary::Not, source) => self.inverses.insert((Unary::Not, value), source),
            _ => None,
        };
        value
    }

    /// Folds logic on constants, so that branches which settings rule out are never recorded.
    fn simplify(&mut self, kind: Kind, expression: Expression) -> Option<Value> {
        match expression {
            Expression::Unary(operation, a) => match (operation, self.known(a)) {
                (Unary::Not, Some(bit)) => Some(self.constant(kind, bit ^ 1)),
                (Unary::ToBits | Unary::FromBits, Some(bits)) => Some(self.constant(kind, bits)),
                _ => self.inverses.get(&(operation, a)).copied(),
            },
            Expression::Binary(operation @ (Binary::And | Binary::Or), a, b) => {
                let decisive = u32::from(operation == Binary::Or);
                let [from_a, from_b] = [(a, b), (b, a)].map(|(this, other)| {
                    self.known(this).map(|bit| if bit == decisive { this } else { other })
                });
                from_a.or(from_b)
            }
            Expression::Binary(operation, a, b) => self.fold(kind, operation, a, b),
            Expression::Select(_, a, b) if a == b => Some(a),
            Expression::Select(mask, a, b) => self.known(mask).map(|bit| if bit == 1 { a } else { b }),
            _ => None,
        }
    }

    /// Arithmetic whose result a constant decides. No output depends on a NaN or on the sign of a zero.
    fn fold(&mut self, kind: Kind, operation: Binary, a: Value, b: Value) -> Option<Value> {
        const ONE: u32 = 1f32.to_bits();
        let bits = match (operation, self.known(a), self.known(b)) {
            (Binary::Add, Some(0), _) | (Binary::Mul, Some(ONE), _) => return Some(b),
            (Binary::Add | Binary::Sub, _, Some(0)) | (Binary::Mul, _, Some(ONE)) => return Some(a),
            (Binary::Mul, Some(0), _) | (Binary::Mul, _, Some(0)) => 0,
            (Binary::Less, Some(a), Some(b)) => (f32::from_bits(a) < f32::from_bits(b)).into(),
            (Binary::AtMost, Some(a), Some(b)) => (f32::from_bits(a) <= f32::from_bits(b)).into(),
            (Binary::Same, Some(a), Some(b)) => (a == b).into(),
            (Binary::BitAnd, _, Some(mask)) if self.masks.get(&a).is_some_and(|kept| kept & mask == 0) => 0,
            _ => return None,
        };
        Some(self.constant(kind, bits))
    }

    pub fn load_quad(&mut self, buffer: Buffer, at: Value, offset: u32) -> [Value; 4] {
        // A block reads for itself, since reading again is cheaper than holding a register all that while.
        if let Some(&words) = self.scope().quads.get(&(buffer, at, offset)) {
            return words;
        }
        let words = [(); 4].map(|()| self.program.new_value(Kind::U32, None));
        self.push(Statement::LoadQuad { words, buffer, at, offset });
        if !buffer.is_working() {
            self.scope().quads.insert((buffer, at, offset), words);
        }
        words
    }

    pub fn take_stack(&mut self) -> usize {
        self.free_stacks.pop().unwrap_or_else(|| {
            self.program.stacks += 1;
            self.program.stacks - 1
        })
    }

    pub fn return_stack(&mut self, stack: usize) {
        self.free_stacks.push(stack);
    }
}
