//! Statements, as structured control flow.

use super::module::{Emitter, Result};
use crate::program::{Phi, Statement, Value};
use rspirv::spirv::{LoopControl, SelectionControl, Word};

impl Emitter<'_> {
    pub fn block(&mut self, block: &[Statement]) -> Result {
        block.iter().try_for_each(|statement| match statement {
            Statement::Let(value, expression) => self.expression(*value, *expression),
            Statement::LoadQuad { words, buffer, at, offset } => {
                self.load_quad(*words, *buffer, *at, *offset)
            }
            Statement::Store { buffer, word, values } => self.store(*buffer, *word, values),
            Statement::StoreQuad { words, buffer, at, offset } => {
                self.store_quad(*words, *buffer, *at, *offset)
            }
            Statement::Atomic { old, operation, word, value } => self.atomic(*old, *operation, *word, *value),
            Statement::Poke { stack, index, value } => self.poke(*stack, *index, *value),
            Statement::If { condition, body, phis } => self.when(*condition, body, phis),
            Statement::Loop { phis, head, condition, body } => self.repeat(phis, head, *condition, body),
        })
    }

    fn when(&mut self, condition: Value, body: &[Statement], phis: &[Phi]) -> Result {
        let (before, condition) = (self.label, self.id(condition));
        let [taken, end] = self.labels();
        self.builder.selection_merge(end, SelectionControl::NONE)?;
        self.builder.branch_conditional(condition, taken, end, [])?;
        self.begin(taken)?;
        self.block(body)?;
        let after = self.label;
        self.fall_into(end)?;
        self.phis(phis, before, after)
    }

    fn repeat(&mut self, phis: &[Phi], head: &[Statement], condition: Value, body: &[Statement]) -> Result {
        let before = self.label;
        let [header, test, round, again, end] = self.labels();
        self.fall_into(header)?;
        self.phis(phis, before, again)?;
        // Bodies are large and trip counts vary, so unrolling would only cost registers.
        self.builder.loop_merge(end, again, LoopControl::DONT_UNROLL, [])?;
        self.fall_into(test)?;
        self.block(head)?;
        let condition = self.id(condition);
        self.builder.branch_conditional(condition, round, end, [])?;
        self.begin(round)?;
        self.block(body)?;
        self.fall_into(again)?;
        self.builder.branch(header)?;
        self.begin(end)
    }

    /// Defines phis in a block that is entered from the blocks `before` and `after`.
    fn phis(&mut self, phis: &[Phi], before: Word, after: Word) -> Result {
        for phi in phis {
            let (result, sources) =
                (self.id(phi.result), [(self.id(phi.before), before), (self.id(phi.after), after)]);
            self.builder.phi(self.type_of(phi.result), Some(result), sources)?;
        }
        Ok(())
    }

    fn labels<const N: usize>(&mut self) -> [Word; N] {
        std::array::from_fn(|_| self.builder.id())
    }

    fn begin(&mut self, label: Word) -> Result {
        self.label = self.builder.begin_block(Some(label))?;
        Ok(())
    }

    fn fall_into(&mut self, label: Word) -> Result {
        self.builder.branch(label)?;
        self.begin(label)
    }
}
