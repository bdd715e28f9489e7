//! A recorded kernel: structured control flow over values that are each assigned once.

pub use bitray_core::lanes::Atomic;
use bitray_core::layout::Buffer;
pub use bitray_core::shader::{Binary, Unary};

/// A value. It is visible after its definition, within the block that defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub u32);

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the Rust types of the same names")]
pub enum Kind {
    F32,
    U32,
    Bool,
}

/// How a value is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expression {
    /// The thread's index in the launch. It may lie beyond the launch's end; the program checks that itself.
    Index,
    /// A word of the launch's parameters.
    Parameter(usize),
    /// An operation on one value.
    Unary(Unary, Value),
    /// An operation on two values.
    Binary(Binary, Value, Value),
    /// `a * b + c`, which the device should fuse if that is faster.
    LooseFma(Value, Value, Value),
    /// The second where the first is true, and otherwise the third. They are not `Bool`.
    Select(Value, Value, Value),
    /// The word of a buffer at an index.
    Load(Buffer, Value),
    /// The word of [`Buffer::Textures`] that lies so many words (the second) beyond a quad (the first).
    Texel(Value, Value),
    /// The word of one of the thread's stacks at an index.
    Peek(usize, Value),
    /// The number of running threads of the subgroup in which a `Bool` is true.
    Vote(Value),
}

/// A step of a program.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Statement {
    /// Defines a value.
    Let(Value, Expression),
    /// Defines four values as the words of quad `at + offset` of a buffer.
    LoadQuad { words: [Value; 4], buffer: Buffer, at: Value, offset: u32 },
    /// Writes `values` to a buffer, from index `word` on.
    Store { buffer: Buffer, word: Value, values: Vec<Value> },
    /// Writes four values as quad `at + offset` of a buffer.
    StoreQuad { words: [Value; 4], buffer: Buffer, at: Value, offset: u32 },
    /// Updates the word of [`Buffer::Counters`] at index `word` with `value`, and defines `old` as what it held.
    Atomic { old: Value, operation: Atomic, word: Value, value: Value },
    /// Writes a word of one of the thread's stacks.
    Poke { stack: usize, index: Value, value: Value },
    /// Runs `body` where `condition` holds, and then defines each phi.
    If { condition: Value, body: Vec<Statement>, phis: Vec<Phi> },
    /// Defines each phi, runs `head`, and while `condition` holds runs `body` and starts again.
    /// The phis stay visible after the loop.
    Loop { phis: Vec<Phi>, head: Vec<Statement>, condition: Value, body: Vec<Statement> },
}

/// A value that depends on whether a body has just run. All phis of a statement change at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Phi {
    /// The value that it defines.
    pub result: Value,
    /// What that is if the body has not run.
    pub before: Value,
    /// What that is if it has.
    pub after: Value,
}

/// A kernel, ready for an emitter.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The type of each value.
    pub kinds: Vec<Kind>,
    /// The bits of each value that is a constant, which no statement defines. A `Bool` is 0 or 1.
    pub constants: Vec<Option<u32>>,
    /// What each thread does.
    pub body: Vec<Statement>,
    /// The number of private arrays of [`STACK_WORDS`](bitray_core::lanes::STACK_WORDS) in each thread.
    pub stacks: usize,
    /// The buffers that it uses. Of those in [`written`](Self::written), it reads only working memory.
    pub buffers: Vec<Buffer>,
    /// The buffers that it writes.
    pub written: Vec<Buffer>,
    /// The indices of the parameter words that it uses.
    pub parameters: Vec<usize>,
}

impl Program {
    /// The type of a value.
    pub fn kind(&self, value: Value) -> Kind {
        self.kinds[value.0 as usize]
    }

    /// The bits of a value, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<u32> {
        self.constants[value.0 as usize]
    }

    /// A new value: a constant with these bits, or else one for a statement to define.
    pub fn new_value(&mut self, kind: Kind, constant: Option<u32>) -> Value {
        self.kinds.push(kind);
        self.constants.push(constant);
        Value(self.kinds.len() as u32 - 1)
    }

    /// Whether any statement, however deeply nested, passes a test.
    pub fn has_statement(&self, test: impl Fn(&Statement) -> bool) -> bool {
        let mut found = false;
        for_each_statement(&self.body, &mut |statement| found |= test(statement));
        found
    }

    /// Whether it takes a subgroup vote.
    pub fn votes(&self) -> bool {
        self.has_statement(|statement| matches!(statement, Statement::Let(_, Expression::Vote(_))))
    }

    /// The program for a device without subgroup ballots, where each thread is a subgroup of one.
    pub fn without_subgroups(&self) -> Self {
        fn replace_votes(block: &mut [Statement], one: Value, zero: Value) {
            for statement in block {
                match statement {
                    Statement::Let(_, expression) => {
                        if let Expression::Vote(condition) = *expression {
                            *expression = Expression::Select(condition, one, zero);
                        }
                    }
                    Statement::If { body, .. } => replace_votes(body, one, zero),
                    Statement::Loop { head, body, .. } => {
                        replace_votes(head, one, zero);
                        replace_votes(body, one, zero);
                    }
                    _ => {}
                }
            }
        }
        let mut program = self.clone();
        let [one, zero] = [1, 0].map(|bits| program.new_value(Kind::U32, Some(bits)));
        replace_votes(&mut program.body, one, zero);
        program
    }
}

/// The deepest nesting of branches and loops that a kernel may have.
///
/// NVIDIA's compiler has 12 convergence barrier registers, and each level takes one. A kernel's two outermost checks
/// and its loop over samples, which count as 4 levels, take none. Beyond that, driver 580 spills the barriers, and
/// under both CUDA and Vulkan some threads can then run ahead and overwrite the warp's uniform registers.
pub const MAX_NESTING: usize = 16;

impl Program {
    /// How deeply a block's branches and loops nest. A loop that may not run at all is a branch and a loop.
    pub fn nesting(&self, block: &[Statement]) -> usize {
        let depth = |statement: &Statement| match statement {
            Statement::If { body, .. } => 1 + self.nesting(body),
            Statement::Loop { phis, condition, body, .. } => {
                let always_runs =
                    phis.iter().any(|phi| phi.result == *condition && self.constant(phi.before) == Some(1));
                2 - usize::from(always_runs) + self.nesting(body)
            }
            _ => 0,
        };
        block.iter().map(depth).max().unwrap_or(0)
    }
}

impl Expression {
    /// The values that it reads.
    pub fn operands(self) -> impl Iterator<Item = Value> {
        let operands = match self {
            Self::Index | Self::Parameter(_) => [None; 3],
            Self::Unary(_, a) | Self::Load(_, a) | Self::Peek(_, a) | Self::Vote(a) => [Some(a), None, None],
            Self::Binary(_, a, b) | Self::Texel(a, b) => [Some(a), Some(b), None],
            Self::LooseFma(a, b, c) | Self::Select(a, b, c) => [Some(a), Some(b), Some(c)],
        };
        operands.into_iter().flatten()
    }
}

/// Calls `visit` on every statement of a block and of the blocks within it.
pub fn for_each_statement(block: &[Statement], visit: &mut impl FnMut(&Statement)) {
    for statement in block {
        visit(statement);
        match statement {
            Statement::If { body, .. } => for_each_statement(body, visit),
            Statement::Loop { head, body, .. } => {
                for_each_statement(head, visit);
                for_each_statement(body, visit);
            }
            _ => {}
        }
    }
}
