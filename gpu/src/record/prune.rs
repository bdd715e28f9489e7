//! Dead-code removal, so that a kernel holds only what its outputs need.

use crate::program::{Expression, Phi, Program, Statement, Value, for_each_statement};
use bitray_core::layout::Buffer;

/// Drops every statement that no store or atomic depends on, and lists the buffers and parameters that remain in use.
pub fn prune(mut program: Program) -> Program {
    let mut liveness = Liveness {
        values: vec![false; program.kinds.len()],
        stacks: vec![false; program.stacks],
        grew: true,
    };
    // Liveness flows around a loop's back edge, so marking repeats until nothing changes.
    while std::mem::take(&mut liveness.grew) {
        liveness.mark(&program.body);
    }
    liveness.sweep(&mut program.body);

    let Program { body, buffers, written, parameters, .. } = &mut program;
    for_each_statement(body, &mut |statement| match *statement {
        Statement::Let(_, Expression::Parameter(index)) => note(parameters, index),
        Statement::Let(_, Expression::Load(buffer, _)) | Statement::LoadQuad { buffer, .. } => {
            note(buffers, buffer)
        }
        Statement::Store { buffer, .. } | Statement::StoreQuad { buffer, .. } => note(written, buffer),
        Statement::Let(_, Expression::Texel(..)) => note(buffers, Buffer::Textures),
        Statement::Atomic { .. } => note(written, Buffer::Counters),
        _ => {}
    });
    buffers.retain(|buffer| !(buffer.is_working() && written.contains(buffer)));
    assert!(written.iter().all(|buffer| !buffers.contains(buffer)), "a kernel reads a buffer that it writes");
    buffers.extend_from_slice(written);
    program
}

fn note<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

struct Liveness {
    values: Vec<bool>,
    stacks: Vec<bool>,
    grew: bool,
}

impl Liveness {
    fn has(&self, value: Value) -> bool {
        self.values[value.0 as usize]
    }

    fn add(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            self.grew |= !std::mem::replace(&mut self.values[value.0 as usize], true);
        }
    }

    /// Marks as live the operands of a block's live statements, and returns whether it has any.
    fn mark(&mut self, block: &[Statement]) -> bool {
        block.iter().rev().fold(false, |any, statement| self.mark_statement(statement) | any)
    }

    fn mark_statement(&mut self, statement: &Statement) -> bool {
        match statement {
            Statement::Let(value, expression) if self.has(*value) => {
                self.add(expression.operands());
                if let Expression::Peek(stack, _) = *expression {
                    self.grew |= !std::mem::replace(&mut self.stacks[stack], true);
                }
            }
            Statement::LoadQuad { words, at, .. } if words.iter().any(|&word| self.has(word)) => {
                self.add([*at])
            }
            Statement::Store { word, values, .. } => self.add(values.iter().chain([word]).copied()),
            Statement::StoreQuad { words, at, .. } => self.add(words.iter().chain([at]).copied()),
            Statement::Atomic { word, value, .. } => self.add([*word, *value]),
            Statement::Poke { stack, index, value } if self.stacks[*stack] => self.add([*index, *value]),
            Statement::If { condition, body, phis } => return self.mark_region(*condition, phis, body, &[]),
            Statement::Loop { phis, head, condition, body } => {
                return self.mark_region(*condition, phis, body, head);
            }
            _ => return false,
        }
        true
    }

    fn mark_region(
        &mut self,
        condition: Value,
        phis: &[Phi],
        body: &[Statement],
        head: &[Statement],
    ) -> bool {
        let mut needed = false;
        for phi in phis {
            if self.has(phi.result) {
                self.add([phi.before, phi.after]);
                needed = true;
            }
        }
        needed |= self.mark(body) | self.mark(head);
        if needed {
            self.add([condition]);
            self.mark(head);
        }
        needed
    }

    fn sweep(&mut self, block: &mut Vec<Statement>) {
        block.retain(|statement| self.mark_statement(statement));
        for statement in block {
            if let Statement::Loop { head, .. } = statement {
                self.sweep(head);
            }
            if let Statement::If { body, phis, .. } | Statement::Loop { body, phis, .. } = statement {
                phis.retain(|phi| self.has(phi.result));
                self.sweep(body);
            }
        }
    }
}
