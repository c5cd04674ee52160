//! Makes every operand one that its field can hold.
//!
//! Only `b` can be an immediate or a constant. Sources change places where that helps, and what
//! still does not fit is moved to a register first.

use heddle_isa::{Opcode, Slot};

use crate::error::{Error, Result};
use crate::ir::{
    Access, Class, Function, Instruction, Operand, Operation, Place, Values, mirrored,
};

/// For how many instructions a register that holds a constant is reused. Keeping it for longer
/// would trade a `mov` for occupancy.
const REUSE_DISTANCE: usize = 16;

pub(super) fn run(function: &mut Function) -> Result<()> {
    for block in &mut function.blocks {
        let mut output = Output {
            instructions: Vec::new(),
            values: &mut function.values,
        };
        for &instruction in &block.instructions {
            if instruction.operation.access == Access::Parameter {
                let message = "a parameter can only be read at an aligned offset that is constant";
                return Err(Error::at(instruction.place.span, message));
            }
            output.push(instruction);
        }
        block.instructions = output.instructions;
    }
    Ok(())
}

struct Output<'f> {
    instructions: Vec<Instruction>,
    values: &'f mut Values,
}

impl Output<'_> {
    fn push(&mut self, mut instruction: Instruction) {
        let [a, b, _] = instruction.sources;
        if instruction.opcode().has(Slot::Address) {
            (instruction.sources[0], instruction.sources[1]) = self.address(&instruction);
        } else if !a.is_register() && b.is_register() {
            instruction = swapped(instruction).unwrap_or(instruction);
        }
        let (opcode, place) = (instruction.opcode(), instruction.place);
        // The allocator copies all the words of a run to their registers.
        let is_single = opcode.spans().sources.map(|span| span == 1);
        let [a, b, c] = &mut instruction.sources;
        if is_single[0] && (opcode.has(Slot::A) || opcode.has(Slot::Base)) {
            *a = self.in_register(*a, place);
        }
        let misfits = b
            .immediate()
            .is_some_and(|bits| !opcode.takes_immediate(bits));
        if is_single[1] && opcode != Opcode::Branch && (misfits || opcode.has(Slot::RegisterB)) {
            *b = self.in_register(*b, place);
        }
        if is_single[2] && opcode.has(Slot::C) {
            *c = self.in_register(*c, place);
        }
        self.instructions.push(instruction);
    }

    /// A register, and an offset that fits.
    fn address(&mut self, access: &Instruction) -> (Operand, Operand) {
        let [base, offset, _] = access.sources;
        match (base, offset) {
            (Operand::Constant(_), Operand::ZERO) => return (offset, base),
            (Operand::Immediate(base), Operand::Immediate(offset))
                if access.opcode().takes_immediate(base.wrapping_add(offset)) =>
            {
                return (Operand::ZERO, base.wrapping_add(offset).into());
            }
            _ => {}
        }
        let base = self.in_register(base, access.place);
        if offset
            .immediate()
            .is_some_and(|bits| !access.opcode().takes_immediate(bits))
        {
            return (
                self.compute(Opcode::Add, [base, offset, Operand::ZERO], access.place),
                Operand::ZERO,
            );
        }
        (base, offset)
    }

    fn in_register(&mut self, operand: Operand, place: Place) -> Operand {
        if operand.is_register() {
            return operand;
        }
        let sources = [Operand::ZERO, operand, Operand::ZERO];
        let mut recent = self.instructions.iter().rev().take(REUSE_DISTANCE);
        match recent.find(|earlier| earlier.opcode() == Opcode::Move && earlier.sources == sources)
        {
            Some(&Instruction {
                result: Some(held), ..
            }) => Operand::Value(held),
            _ => self.compute(Opcode::Move, sources, place),
        }
    }

    fn compute(&mut self, opcode: Opcode, sources: [Operand; 3], place: Place) -> Operand {
        let result = self.values.create(Class::Word);
        self.instructions
            .push(Instruction::new(opcode, Some(result), sources, place));
        Operand::Value(result)
    }
}

/// The same instruction with `a` and `b` in each other's place, if there is one.
fn swapped(instruction: Instruction) -> Option<Instruction> {
    let Instruction {
        operation,
        sources: [a, b, c],
        ..
    } = instruction;
    let (operation, c) = match operation.opcode {
        Opcode::Subtract => (Opcode::ReverseSubtract.into(), c),
        // `a - b` is `-b + a`.
        Opcode::FloatSubtract if !operation.negate_a => (
            Operation {
                opcode: Opcode::FloatAdd,
                negate_a: true,
                ..operation
            },
            c,
        ),
        Opcode::Select => (operation, !c),
        Opcode::SetPredicate | Opcode::FloatSetPredicate | Opcode::HalfSet => (
            Operation {
                compare: mirrored(operation.compare),
                ..operation
            },
            c,
        ),
        _ if operation.commutes() => (operation, c),
        _ => return None,
    };
    Some(instruction.rewritten(operation, [b, a, c]))
}
