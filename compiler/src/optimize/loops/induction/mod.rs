//! Chooses the variables that an innermost loop steps, so that a turn takes the fewest instructions.
//!
//! `recurrence` finds the values that change evenly, `plan` chooses what to do with them, and this
//! file does it. What the changes leave unused goes with `dead_code`.

mod plan;
mod recurrence;

use heddle_isa::Opcode;
use plan::{Change, Plan, Survey};
use recurrence::{Count, Distance, Recurrence};
use rustc_hash::FxHashMap;

use super::{Loop, Nest, edge_to};
use crate::error::Result;
use crate::ir::{BlockId, Class, Function, Instruction, Operand, Operation, Place, Terminator};
use crate::optimize::sums::{NEGATED, Sum};

pub(in crate::optimize) fn run(function: &mut Function) -> Result<()> {
    let Some(nest) = Nest::open(function) else {
        return Ok(());
    };
    let survey = Survey::new(function, &nest)?;
    let mut last_values = FxHashMap::default();
    for it in nest.simple.iter().filter(|it| survey.is_innermost(it)) {
        let (changes, count) = Plan::new(function, it, &nest.loops, &survey).choose();
        let mut editor = Editor {
            place: function.blocks[it.latch].end,
            function,
            it,
        };
        let counted = count.map(|count| (editor.distance(&count), count.stride));
        let counted = || counted.expect("only a counted loop has such a change");
        for change in changes {
            match change {
                Change::Pointer(address, accesses) => editor.add_pointer(&address, &accesses),
                Change::CountDown => editor.count_down(counted()),
                Change::LastValue(value, start, factor) => {
                    let last = editor.before(&start.plus(factor, &counted().0.into()));
                    last_values.insert(value, (it.header, last));
                }
            }
        }
    }

    for (id, block) in function.blocks.iter_mut().enumerate() {
        let seen_from = |block: BlockId, operand: Operand| {
            operand.replaced(|value| {
                let &(header, last) = last_values.get(&value)?;
                (nest.loops.innermost(block) != Some(header)).then_some(last)
            })
        };
        for instruction in &mut block.instructions {
            instruction.map_operands(|operand| seen_from(id, operand));
        }
        for edge in block.terminator.edges_mut() {
            for argument in &mut edge.arguments {
                *argument = seen_from(edge.target, *argument);
            }
        }
    }
    nest.close(function);
    Ok(())
}

/// Adds instructions to one loop, and to its preheader.
struct Editor<'a> {
    function: &'a mut Function,
    it: &'a Loop,
    place: Place,
}

impl Editor<'_> {
    fn append(
        &mut self,
        block: BlockId,
        operation: impl Into<Operation>,
        class: Class,
        [a, b]: [Operand; 2],
    ) -> Operand {
        let result = self.function.values.create(class);
        let instruction =
            Instruction::new(operation, Some(result), [a, b, Operand::ZERO], self.place);
        self.function.blocks[block].instructions.push(instruction);
        Operand::Value(result)
    }

    fn prepare(&mut self, operation: impl Into<Operation>, sources: [Operand; 2]) -> Operand {
        self.append(self.it.preheader, operation, Class::Word, sources)
    }

    /// Computes a sum before the loop. `simplify` removes the factors of 1 and the zeros.
    fn before(&mut self, sum: &Sum) -> Operand {
        let (negative, positive): (Vec<_>, Vec<_>) =
            sum.terms.iter().partition(|term| term.1 == NEGATED);
        let mut total = Operand::ZERO;
        for (operand, factor) in positive {
            let term = self.prepare(Opcode::Multiply, [operand, Operand::Immediate(factor)]);
            total = self.prepare(Opcode::Add, [total, term]);
        }
        total = self.prepare(Opcode::Add, [total, sum.constant.into()]);
        for (operand, _) in negative {
            total = self.prepare(Opcode::Subtract, [total, operand]);
        }
        total
    }

    fn distance(&mut self, count: &Count) -> Operand {
        match &count.distance {
            Distance::Exactly(sum) => self.before(sum),
            Distance::UpTo(ends) => {
                let [from, to] = ends.each_ref().map(|end| self.before(end));
                let greater = Operation::with_sign(Opcode::Maximum, count.test.operation.signed);
                let end = self.prepare(greater, [from, to]);
                self.prepare(Opcode::Subtract, [end, from])
            }
        }
    }

    /// A new variable, which is stepped at the end of each turn.
    fn variable(&mut self, start: Operand, step: Operand) -> Operand {
        let Loop {
            header,
            preheader,
            latch,
            ..
        } = *self.it;
        let present = self.function.values.create(Class::Word);
        self.function.blocks[header].parameters.push(present);
        let present = Operand::Value(present);
        let next = self.append(latch, Opcode::Add, Class::Word, [present, step]);
        for (from, argument) in [(preheader, start), (latch, next)] {
            let edge = edge_to(&mut self.function.blocks[from], header);
            edge.arguments.push(argument);
        }
        present
    }

    fn add_pointer(&mut self, address: &Recurrence, accesses: &[(plan::Site, u32)]) {
        let (start, step) = (self.before(&address.start), self.before(&address.step));
        let pointer = self.variable(start, step);
        for &((block, index), offset) in accesses {
            let sources = &mut self.function.blocks[block].instructions[index].sources;
            (sources[0], sources[1]) = (pointer, offset.into());
        }
    }

    /// Adding `-stride` carries for as long as at least `stride` is left.
    fn count_down(&mut self, (distance, stride): (Operand, u32)) {
        let (latch, step) = (self.it.latch, stride.wrapping_neg().into());
        let left = self.variable(distance, step);
        let again = self.append(latch, Opcode::AddCarry, Class::Predicate, [left, step]);
        if let Terminator::Branch(condition, [taken, _]) =
            &mut self.function.blocks[latch].terminator
        {
            *condition = if taken.target == self.it.header {
                again
            } else {
                !again
            };
        }
    }
}
