//! Steps that compute. They are drawn from the instruction table, so a new opcode is covered at once.

use heddle_isa::abi::{PARAMETER_OFFSET, WARP_SIZE};
use heddle_isa::{
    Instruction, Opcode, Operand, Predicate, Register, ShuffleMode, Slot, Special, Unit,
};

use super::SCALARS;
use super::plan::Registers;
use super::writer::{Writer, emit};
use crate::fuzz::{pick, value};

/// The offset in the constant bank of the first scalar, which follows two pointers.
const FIRST_SCALAR: u32 = PARAMETER_OFFSET + 16;

impl Writer<'_> {
    pub fn compute(&mut self, unit: Unit) {
        let plan = self.plan;
        let is_allowed = |opcode: Opcode| match opcode {
            Opcode::Branch | Opcode::Exit | Opcode::Trap | Opcode::Synchronize => false,
            Opcode::Join | Opcode::Wait => plan.has_own_barriers,
            _ => plan.has_independent_threads || !opcode.needs_independent_threads(),
        };
        let mut instruction = self.draw(|it| it.unit() == unit && is_allowed(it));
        // The model cannot know the clock, nor by itself which core has a block. So those go where nothing reads it.
        if matches!(
            instruction.opcode,
            Opcode::ClockLow | Opcode::ClockHigh | Opcode::Core
        ) {
            instruction.dest = self.plan.registers.scratch;
        }
        emit!(self, "{instruction}");
    }

    pub fn shuffle(&mut self) {
        let mut instruction = self.draw(|it| it == Opcode::Shuffle);
        // A lane that has no thread has no value.
        let (scratch, last) = (
            self.plan.registers.scratch,
            (self.plan.threads() - 1) % WARP_SIZE,
        );
        if last < WARP_SIZE - 1 {
            emit!(self, "and {scratch}, {}, 31", self.data());
            emit!(self, "min.u32 {scratch}, {scratch}, {last}");
            instruction.b = Operand::Register(scratch);
            if instruction.shuffle != ShuffleMode::Up {
                instruction.shuffle = ShuffleMode::Index;
            }
        }
        emit!(self, "{instruction}");
    }

    /// Arithmetic on uniform and affine values, which can take the scalar path.
    pub fn addressing(&mut self) {
        use Opcode::*;
        let registers = [(); 3].map(|()| self.data());
        for register in registers {
            match pick(
                &mut self.rng,
                &["", "", "tid.x", "tid.x", "tid.y", "tid.z", "laneid"],
            ) {
                "" => emit!(
                    self,
                    "mov {register}, {}",
                    self.rng.u32(..) >> self.rng.u32(..32)
                ),
                special => emit!(self, "s2r {register}, %{special}"),
            }
        }
        let linear = [
            Add,
            Subtract,
            ReverseSubtract,
            ShiftAdd,
            ShiftLeft,
            Multiply,
            MultiplyAdd,
        ];
        let others = [
            Move,
            Xor,
            Select,
            SetPredicate,
            AddCarry,
            FloatMultiply,
            PopulationCount,
        ];
        for _ in 0..self.rng.u32(2..12) {
            let opcodes = pick(&mut self.rng, &[linear, linear, others]);
            let mut instruction = self.draw(|it| opcodes.contains(&it));
            for slot in instruction.opcode.slots() {
                let register = pick(&mut self.rng, &registers);
                match slot {
                    Slot::Dest => instruction.dest = register,
                    Slot::A => instruction.a = register,
                    Slot::C => instruction.c = register,
                    _ => {}
                }
            }
            if let Operand::Register(b) = &mut instruction.b {
                *b = pick(&mut self.rng, &registers);
            }
            emit!(self, "{instruction}");
        }
    }

    pub fn refresh(&mut self) {
        if self.rng.bool() {
            let (register, thread) = (self.data(), self.plan.registers.thread);
            let from = [thread, thread, self.data()][self.rng.usize(..3)];
            self.refresh_register(register, from);
        } else {
            let predicate = self.condition().predicate;
            self.refresh_predicate(predicate);
        }
    }

    /// Fills a register with a hash of `from`, or with the table's corner cases.
    pub fn refresh_register(&mut self, register: Register, from: Register) {
        let Registers {
            scratch, thread, ..
        } = self.plan.registers;
        if self.rng.bool() {
            emit!(self, "xor {scratch}, {from}, {:#x}", self.rng.u32(..));
            emit!(
                self,
                "mul {register}, {scratch}, {:#x}",
                self.rng.u32(..) | 1
            );
        } else {
            let bytes = self.plan.table_bytes;
            emit!(
                self,
                "lea {scratch}, {thread}, 2, {}",
                self.rng.u32(..bytes)
            );
            emit!(self, "and {scratch}, {scratch}, {}", bytes - 4);
            emit!(self, "ld.b32 {register}, [{scratch} + c[table]]");
        }
    }

    /// Sets a predicate by the thread's data, by its lane, or by its warp.
    pub fn refresh_predicate(&mut self, predicate: Predicate) {
        let Registers {
            scratch, thread, ..
        } = self.plan.registers;
        let (from, mask) = match self.rng.u8(..3) {
            0 => (self.data(), 1 << self.rng.u8(..32)),
            1 => (thread, self.rng.u32(1..WARP_SIZE)),
            _ => (thread, WARP_SIZE << self.rng.u8(..3)),
        };
        emit!(self, "and {scratch}, {from}, {mask:#x}");
        emit!(self, "setp.ne.u32 {predicate}, {scratch}, 0");
    }

    /// One of the `wanted` opcodes with random operands and modifiers. It has no address yet.
    pub fn draw(&mut self, wanted: impl Fn(Opcode) -> bool) -> Instruction {
        let opcodes = Vec::from_iter(Opcode::ALL.iter().copied().filter(|&it| wanted(it)));
        let mut instruction = Instruction::new(pick(&mut self.rng, &opcodes));
        if self.rng.u8(..4) == 0 {
            instruction.guard = self.condition();
        }
        for &slot in instruction.opcode.slots() {
            self.fill(slot, &mut instruction);
        }
        instruction
    }

    fn fill(&mut self, slot: Slot, instruction: &mut Instruction) {
        let (opcode, spans) = (instruction.opcode, instruction.opcode.spans());
        match slot {
            Slot::Dest => instruction.dest = self.run(spans.dest),
            Slot::A => instruction.a = self.run(spans.sources[0]),
            Slot::RegisterB => instruction.b = Operand::Register(self.run(spans.sources[1])),
            Slot::WideB | Slot::NarrowB | Slot::FloatB => instruction.b = self.operand(opcode),
            Slot::C => instruction.c = self.run(spans.sources[2]),
            Slot::PredicateDest => instruction.predicate_dest = self.condition().predicate,
            Slot::PredicateA => instruction.predicate_a = self.condition(),
            Slot::PredicateB => instruction.predicate_b = self.condition(),
            Slot::Shift => instruction.shift = self.rng.u8(..32),
            Slot::Barrier => instruction.barrier = pick(&mut self.rng, &[0, 0, 1, 1, 2, 7, 15]),
            Slot::Special => instruction.special = pick(&mut self.rng, Special::ALL),
            Slot::Address | Slot::Base | Slot::Constant => {}
            // Most floats would be lost in the clamp.
            Slot::Saturate => instruction.saturate = self.rng.u8(..8) == 0,
            modifier => {
                while (instruction.set_modifier(modifier, self.rng.usize(..16))).is_none() {}
            }
        }
    }

    /// The first of `span` data registers in a row.
    pub fn run(&mut self, span: u8) -> Register {
        match usize::from(span) {
            1 => self.register(),
            _ if self.rng.u8(..24) == 0 => Register::ZERO,
            span => {
                pick(&mut self.rng, &self.plan.registers.groups)[self.rng.usize(..4) / span * span]
            }
        }
    }

    fn operand(&mut self, opcode: Opcode) -> Operand {
        let number = value(&mut self.rng);
        let forms = [number, (number as i32 >> 12) as u32, number & !0xfff];
        let immediate = forms.into_iter().find(|&it| opcode.takes_immediate(it));
        match (self.rng.u8(..12), immediate) {
            (0..3, Some(number)) => Operand::Immediate(number),
            (3, _) => Operand::Constant(4 * self.rng.u32(..7)),
            (4, _) => Operand::Constant(FIRST_SCALAR + 4 * self.rng.u32(..SCALARS as u32)),
            _ => Operand::Register(self.register()),
        }
    }
}
